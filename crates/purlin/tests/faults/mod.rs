//! Faults, each in every mode: the program's output and exit status never change, and the report
//! is right or says what it lacks.

mod kills;
mod limits;
mod modes;
mod operations;
mod programs;
mod storage;
