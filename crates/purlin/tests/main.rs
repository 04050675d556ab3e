//! Every end-to-end test of `purlin`, in one binary, because linking is slow.
//!
//! This file is the crate's only test target (`autotests = false`). To add a topic, write
//! `tests/<topic>.rs` and add its `mod` line below. Run one topic with
//! `cargo test -p purlin --test main <topic>::`. The programs under test are in the workspace's
//! `tests/programs/`; [`support`] builds and runs them.

mod support;

mod caches;
mod cli_run;
mod cli_signals;
mod cluster;
mod compiler;
mod counts;
mod damage;
mod demo;
mod diff;
mod export;
mod faults;
mod findings;
mod functions;
mod fuzz;
mod harness;
mod heap;
mod hotspots;
mod import;
mod install;
mod io;
mod loops;
mod machine;
mod mpip;
mod recorder;
mod regions;
mod released;
mod sampled_counters;
mod sampling;
mod status;
mod symbols;
mod tables;
mod threads;
mod traffic;
mod translator;
mod user;
mod verdict;
mod waits;
