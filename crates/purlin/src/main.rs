//! A performance tool for parallel programs.
fn main() {}
