//! Purlin's writers for other tools' formats (internal: no stable API).
