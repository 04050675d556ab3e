//! Processes that analyse one run together. All make the same calls in the same order; each reads
//! the events of some of the run's processes, and the first gets the results.

mod supply;

pub(crate) use supply::{Feed, Refill};

use crate::{Analysis, spread};
use purlin_format::read::Process;
use serde::Serialize;
use serde::de::DeserializeOwned;

const LEADER: usize = 0;

/// Ordered, reliable messages between a team's members.
pub trait Link {
    /// This member's number.
    fn member(&self) -> usize;
    /// How many there are.
    fn size(&self) -> usize;
    /// It may wait for the receiver.
    fn send(&self, to: usize, message: &[u8]);
    /// Waits for the next message.
    fn receive(&self, from: usize) -> Vec<u8>;
    /// Whether that has begun to arrive.
    fn has_mail(&self, from: usize) -> bool;
}

/// A team, or by default one process alone.
#[derive(Clone, Copy, Default)]
pub struct Team<'a>(Option<&'a dyn Link>);

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("all that is sent has a known length")
}

fn receive<T: DeserializeOwned>(link: &dyn Link, from: usize) -> T {
    postcard::from_bytes(&link.receive(from)).expect("all members run the same build")
}

impl<'a> Team<'a> {
    /// All whom `link` reaches.
    pub fn over(link: &'a dyn Link) -> Self {
        Team(Some(link).filter(|link| link.size() > 1))
    }

    /// Whether this member gets the results.
    pub fn is_leader(self) -> bool {
        self.0.is_none_or(|link| link.member() == LEADER)
    }

    /// Gives all members the value that the leader, and it alone, has.
    pub fn share<T: Serialize + DeserializeOwned>(self, value: Option<T>) -> T {
        let Some(value) = value else {
            return receive(self.0.expect("one who is alone leads"), LEADER);
        };
        if let Some(link) = self.0 {
            let message = encode(&value);
            (1..link.size()).for_each(|member| link.send(member, &message));
        }
        value
    }

    /// Gives the leader each member's value, in order.
    pub fn gather<T: Serialize + DeserializeOwned>(self, own: T) -> Option<Vec<T>> {
        match self.0 {
            None => Some(vec![own]),
            Some(link) if self.is_leader() => {
                let others = (1..link.size()).map(|member| receive(link, member));
                Some([own].into_iter().chain(others).collect())
            }
            Some(link) => {
                link.send(LEADER, &encode(&own));
                None
            }
        }
    }

    /// Gives the leader the outcome of `read` for each process of the run, in order.
    pub(crate) fn read_each<T: Send + Serialize + DeserializeOwned>(
        self,
        analysis: &Analysis,
        task: &'static str,
        read: impl Fn(usize, &Process) -> T + Sync,
    ) -> Option<Vec<T>> {
        let (member, size) = self.0.map_or((0, 1), |link| (link.member(), link.size()));
        let own = Vec::from_iter(analysis.processes().skip(member).step_by(size));
        let own = spread(task, &own, &analysis.progress, |_, &(number, it)| read(number, it));
        let mut shares = Vec::from_iter(self.gather(own)?.into_iter().map(Vec::into_iter));
        (0..analysis.run.processes.len()).map(|number| shares[number % size].next()).collect()
    }
}
