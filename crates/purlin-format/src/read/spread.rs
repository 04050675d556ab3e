//! Work on many processes' files, several at a time.

use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// A login node has many cores, and many users.
const MOST_THREADS: usize = 8;

/// The outcome of `work` for each item, in order. `go_on` hears of each as it comes, with how many
/// are done; once it says no, no further item is begun.
pub fn spread<I: Iterator + Send, T: Send>(
    items: I,
    work: impl Fn(I::Item) -> T + Sync,
    mut go_on: impl FnMut(usize, &T) -> bool,
) -> Vec<T> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let workers = cores.min(MOST_THREADS).min(items.size_hint().1.unwrap_or(usize::MAX));
    let items = Mutex::new(Some(items.enumerate()));
    let remaining = || items.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || {
        let (number, item) = remaining().as_mut()?.next()?;
        Some((number, work(item)))
    };
    let (sender, receiver) = mpsc::channel();
    let mut outcomes = Vec::new();
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers.saturating_sub(1)) {
            let work = move || std::iter::from_fn(take).try_for_each(|one| sender.send(one));
            // Where no thread can be started, this one does it all.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        while let Some(one) =
            receiver.try_recv().ok().or_else(take).or_else(|| receiver.recv().ok())
        {
            if !go_on(outcomes.len() + 1, &one.1) {
                *remaining() = None;
            }
            outcomes.push(one);
        }
    });
    outcomes.sort_by_key(|(number, _)| *number);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// The same for work that can fail. The first failure ends it.
pub fn try_spread<I: Iterator + Send, T: Send, E: Send>(
    items: I,
    work: impl Fn(I::Item) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    spread(items, work, |_, outcome| outcome.is_ok()).into_iter().collect()
}
