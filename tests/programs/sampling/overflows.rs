//! Works for a while, and then overflows its stack.

use std::hint::black_box;
use std::time::{Duration, Instant};

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(descend(depth + 1)) }
}

fn main() {
    let work = || {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(200) {}
        descend(0)
    };
    std::thread::spawn(work).join().unwrap();
}
