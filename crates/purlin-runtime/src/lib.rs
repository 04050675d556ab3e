//! Purlin's preloaded recorder (internal: no stable API).
