//! One thread's time by category, for the heat map.

use crate::nodes::{Load, Span};
use crate::store::Store;
use crate::tree::{Builder, Tree};
use purlin_analysis::regions::Category;
use purlin_analysis::waits::Kind;
use std::iter::Peekable;

pub struct Loads<'a> {
    store: &'a Store,
    builder: Builder<Load>,
    /// What the thread has done since this time; none if it is idle, or that is not known.
    current: Option<Category>,
    since: u64,
    mpi_waits: Peekable<Box<dyn Iterator<Item = Span> + 'a>>,
}

impl<'a> Loads<'a> {
    pub fn new(store: &'a Store, waits: &'a Tree<Span>) -> Self {
        let in_mpi = waits.leaves(store).filter(|wait| Kind::ALL[wait.name as usize].is_mpi());
        let mpi_waits = (Box::new(in_mpi) as Box<dyn Iterator<Item = Span>>).peekable();
        Loads { store, builder: Builder::default(), current: None, since: 0, mpi_waits }
    }

    #[inline]
    pub fn change(&mut self, time: u64, next: Option<Category>) {
        if next != self.current {
            if self.current == Some(Category::Mpi) {
                self.add_waits(time);
            }
            self.current.into_iter().for_each(|category| self.add(time, category));
            (self.current, self.since) = (next, time);
        }
    }

    fn add_waits(&mut self, until: u64) {
        while let Some(wait) = self.mpi_waits.next_if(|wait| wait.start < until) {
            self.add(wait.start, Category::Mpi);
            self.add(wait.end.min(until), Category::Waiting);
        }
    }

    fn add(&mut self, end: u64, category: Category) {
        if end > self.since {
            let (start, mut times) = (std::mem::replace(&mut self.since, end), [0; _]);
            times[category as usize] = end - start;
            self.builder.push(self.store, Load { start, end, times });
        }
    }

    pub fn finish(mut self, time: u64) -> Tree<Load> {
        self.change(time, None);
        self.builder.finish(self.store)
    }
}
