//! Loops in random programs, against what a walk through them counted.
