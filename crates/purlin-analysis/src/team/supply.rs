//! Many streams that the leader reads side by side, while the other members decode them.

use super::{LEADER, Link, Team, encode, receive};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::sync::mpsc;
use std::{mem, thread};

/// The most batches in one message, so that the first is not held up for long.
const MOST_BATCHES: usize = 64;

/// The batches by which a thread may be ahead.
const AHEAD: usize = 8;

/// A stream that is read in batches.
pub trait Feed {
    type Batch: Default + Send + Serialize + DeserializeOwned;

    /// Replaces the contents with the next ones, and says whether there were any.
    fn fill(&mut self, batch: &mut Self::Batch) -> bool;
}

/// Does [`Feed::fill`] for the stream with this number. After its end, it must not be asked again.
pub type Refill<'a, Batch> = &'a mut dyn FnMut(usize, &mut Batch) -> bool;

impl Team<'_> {
    /// How many members decode streams.
    pub(crate) fn suppliers(self) -> usize {
        self.0.map_or(1, |link| link.size() - 1)
    }

    /// Opens `count` streams, and gives the leader what `consume` makes of them.
    pub(crate) fn supply<F: Feed, R>(
        self,
        count: usize,
        open: impl Fn(usize) -> F + Sync,
        consume: impl FnOnce(Refill<F::Batch>) -> R,
    ) -> Option<R> {
        let Some(link) = self.0 else {
            return Some(supply_alone(count, open, consume));
        };
        let suppliers = self.suppliers();
        if !self.is_leader() {
            let own = (link.member() - 1..count).step_by(suppliers);
            serve(link, Vec::from_iter(own.map(open)));
            return None;
        }
        let own = |index: usize| count.saturating_sub(index).div_ceil(suppliers);
        let supplier = |index| Supplier::new(link, index + 1, own(index));
        let mut all = Vec::from_iter((0..suppliers).map(supplier));
        let outcome = consume(&mut |stream, batch| {
            all[stream % suppliers].take(stream / suppliers).map(|next| *batch = next).is_some()
        });
        all.into_iter().for_each(Supplier::dismiss);
        Some(outcome)
    }
}

/// A single stream is decoded by a thread of its own, if there is a core for that.
fn supply_alone<F: Feed, R>(
    count: usize,
    open: impl Fn(usize) -> F + Sync,
    consume: impl FnOnce(Refill<F::Batch>) -> R,
) -> R {
    thread::scope(|scope| {
        let ((give, full), (give_back, used)) = (mpsc::sync_channel(AHEAD), mpsc::channel());
        let open = &open;
        let decode = move || {
            let (mut feed, mut batch) = (open(0), F::Batch::default());
            while feed.fill(&mut batch) && give.send(batch).is_ok() {
                batch = used.try_recv().unwrap_or_default();
            }
        };
        let has_core = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if count == 1 && has_core && thread::Builder::new().spawn_scoped(scope, decode).is_ok() {
            return consume(&mut |_, batch| {
                full.recv().map(|next| _ = give_back.send(mem::replace(batch, next))).is_ok()
            });
        }
        let mut feeds = Vec::from_iter((0..count).map(open));
        consume(&mut |stream, batch| feeds[stream].fill(batch))
    })
}

/// Answers each list of streams with their next batches, until a list is empty.
fn serve<F: Feed>(link: &dyn Link, mut feeds: Vec<F>) {
    while let wanted @ [_, ..] = &receive::<Vec<usize>>(link, LEADER)[..] {
        let next = |&stream: &usize| {
            let mut batch = F::Batch::default();
            feeds[stream].fill(&mut batch).then_some(batch)
        };
        link.send(LEADER, &encode(&Vec::from_iter(wanted.iter().map(next))));
    }
}

/// The leader's view of one member. It keeps a batch of each stream in stock. There is only ever
/// one open order, so that the two never both wait to send.
struct Supplier<'a, Batch> {
    link: &'a dyn Link,
    member: usize,
    /// `Some(None)`: the stream has ended.
    stock: Vec<Option<Option<Batch>>>,
    wanted: VecDeque<usize>,
    ordered: Vec<usize>,
}

impl<'a, Batch: DeserializeOwned> Supplier<'a, Batch> {
    fn new(link: &'a dyn Link, member: usize, streams: usize) -> Self {
        let (stock, wanted) = (0..streams).map(|stream| (None, stream)).unzip();
        let mut supplier = Supplier { link, member, stock, wanted, ordered: Vec::new() };
        supplier.order();
        supplier
    }

    fn order(&mut self) {
        if self.ordered.is_empty() && !self.wanted.is_empty() {
            self.ordered.extend(self.wanted.drain(..self.wanted.len().min(MOST_BATCHES)));
            self.link.send(self.member, &encode(&self.ordered));
        }
    }

    fn accept(&mut self) {
        let batches: Vec<Option<Batch>> = receive(self.link, self.member);
        for (stream, batch) in self.ordered.drain(..).zip(batches) {
            self.stock[stream] = Some(batch);
        }
    }

    fn take(&mut self, stream: usize) -> Option<Batch> {
        if !self.ordered.is_empty() && self.link.has_mail(self.member) {
            self.accept();
        }
        while self.stock[stream].is_none() {
            self.order();
            self.accept();
        }
        let batch = self.stock[stream].take().flatten();
        self.wanted.extend(batch.is_some().then_some(stream));
        self.order();
        batch
    }

    fn dismiss(mut self) {
        if !self.ordered.is_empty() {
            self.accept();
        }
        self.link.send(self.member, &encode(&self.ordered));
    }
}
