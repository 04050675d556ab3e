//! Purlin's symbols and tables (internal: no stable API).
