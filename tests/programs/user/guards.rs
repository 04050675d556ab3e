//! Uses the crate `purlin-user`.

use purlin_user::{Counter, Region, Severity, comment, is_measured, marker, off, region};

fn main() {
    let _whole = region("whole");
    let hot = Region::in_group(&"hot loop"[..3], "Numerics");
    for _ in 0..3 {
        let _hot = hot.enter();
    }
    let _ = std::panic::catch_unwind(|| {
        let _failing = region("failing");
        std::panic::resume_unwind(Box::new(()));
    });
    {
        let _outer = off();
        drop(off());
        let _unseen = region("unseen");
    }
    let _after = region("after");
    Counter::<i64>::new("signed", "m").record(-3);
    Counter::<f32>::new("float", "").record(1.5);
    marker(Severity::Warning, "diverged", "at step 3");
    comment("the end");
    println!("{}", is_measured());
}
