//! A trace's events by thread, checked for nesting.

use purlin_format::event::Event;
use purlin_format::read::Run;

pub struct Thread {
    pub tid: u32,
    /// With their times in seconds. Enters and leaves are left out.
    pub events: Vec<(f64, Event)>,
    /// The regions that were never left.
    pub open: usize,
    pub is_idle: bool,
}

/// The threads of the first process.
pub fn read(run: &crate::support::Run) -> Vec<Thread> {
    let process = Run::open(&run.directory).unwrap().processes.swap_remove(0);
    let threads = process.threads.iter().zip(process.trace().threads).map(|(info, trace)| {
        let (mut events, mut open) = (Vec::new(), 0usize);
        let lost = trace.for_each(|ticks, event| match event {
            Event::Enter(_) => open += 1,
            Event::Leave => open = open.checked_sub(1).expect("an open region"),
            Event::Sample(_) => {}
            _ => events.push((process.clock.seconds(ticks - process.start()), event)),
        });
        assert_eq!(lost, 0);
        Thread { tid: info.record.tid, events, open, is_idle: info.idle_since.is_some() }
    });
    threads.collect()
}

/// The fields of a thread's events of one kind.
macro_rules! all {
    ($thread:expr, $kind:ident) => {
        Vec::from_iter($thread.events.iter().filter_map(|(_, event)| match event {
            purlin_format::event::Event::$kind(fields) => Some(*fields),
            _ => None,
        }))
    };
}
pub(super) use all;
