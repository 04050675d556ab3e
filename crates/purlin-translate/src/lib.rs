//! Purlin's x86-64 translator, and the cost of each instruction. Internal: no item here is a
//! stable API.
#![no_std]

pub mod cost;
