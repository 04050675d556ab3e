//! Purlin's reports (internal: no stable API).
