//! Purlin's run directory (internal: no stable API).
