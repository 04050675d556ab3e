//! Gives each of a process's receives the sequence number of its send.
//!
//! Receives are numbered as they complete, but MPI matches them as they were posted. So one is
//! held back while an earlier one that may be of its channel is still open.

use purlin_format::event::{Cancel, Complete, Event, Receive};
use purlin_format::records::CommId;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::io;

/// Past this many, a channel's receives lose their numbers rather than fill the memory.
const MOST_HELD: usize = 1 << 17;

/// Communicator, source and tag. In a posted receive, none stands for any.
type Channel = (CommId, Option<u32>, Option<u32>);

/// A receive, with its thread's number and its time. Its sequence number is 0 if it is not known.
pub type Received = (usize, u64, Receive);

#[derive(Default)]
struct Held {
    by_order: BTreeMap<u64, Received>,
    sequences: BTreeSet<u64>,
    /// The numbers have been given up, until no receive is out of turn.
    lost_until: Option<u64>,
}

struct Sorter<F> {
    /// With the order of posting.
    open: BTreeSet<(Channel, u64)>,
    by_request: HashMap<u64, (Channel, u64)>,
    held: BTreeMap<Channel, Held>,
    count: usize,
    deliver: F,
}

fn channel_of(Receive { message, .. }: &Receive) -> Channel {
    (message.comm, message.peer, Some(message.tag))
}

/// Whether [`number`] needs this event.
pub fn concerns(event: &Event) -> bool {
    matches!(
        event,
        Event::Post(_) | Event::Receive(_) | Event::Cancel(_) | Event::Complete(_) | Event::Gap(_)
    )
}

/// Reads the threads' events side by side, and delivers each receive once.
pub fn number(
    mut threads: Vec<(usize, impl Iterator<Item = (u64, Event)>)>,
    deliver: impl FnMut(Received) -> io::Result<()>,
) -> io::Result<()> {
    let (open, by_request, held) = Default::default();
    let mut sorter = Sorter { open, by_request, held, count: 0, deliver };
    let mut heads = vec![None; threads.len()];
    let mut due = BinaryHeap::from_iter((0..threads.len()).map(|it| Reverse((None, it))));
    while let Some(Reverse((_, index))) = due.pop() {
        let (thread, events) = &mut threads[index];
        if let Some((time, event)) = heads[index].take() {
            sorter.take(*thread, time, event)?;
        }
        heads[index] = events.next();
        if let Some((time, event)) = &heads[index] {
            due.push(Reverse((Some(*time), index)));
            // A blocking receive has no event at its start, and another thread's may overtake it.
            if let Event::Receive(receive) = event {
                sorter.open.insert((channel_of(receive), receive.order));
            }
        }
    }
    sorter.give_up()
}

impl<F: FnMut(Received) -> io::Result<()>> Sorter<F> {
    fn take(&mut self, thread: usize, time: u64, event: Event) -> io::Result<()> {
        match event {
            Event::Post(post) => {
                let posted = ((post.comm, post.peer, post.tag), post.order);
                self.close(post.request)?;
                self.by_request.insert(post.request, posted);
                self.open.insert(posted);
                Ok(())
            }
            Event::Receive(receive) => {
                let channel = channel_of(&receive);
                self.open.remove(&(channel, receive.order));
                self.hold(channel, (thread, time, receive))?;
                self.close(receive.message.request)?;
                self.release(channel)
            }
            Event::Cancel(Cancel { request }) | Event::Complete(Complete { request }) => {
                self.close(request)
            }
            // What is open may complete unseen.
            Event::Gap(_) => {
                for (_, posted) in self.by_request.drain() {
                    self.open.remove(&posted);
                }
                self.give_up()
            }
            _ => Ok(()),
        }
    }

    fn hold(&mut self, channel: Channel, received: Received) -> io::Result<()> {
        let Receive { order, message } = received.2;
        // A lane has one request, which cannot overtake itself.
        if message.lane > 0 || message.sequence == 0 {
            return (self.deliver)(received);
        }
        let held = self.held.entry(channel).or_default();
        held.sequences.insert(message.sequence);
        match held.by_order.insert(order, received) {
            Some(twin) => (self.deliver)(unnumbered(twin))?,
            None => self.count += 1,
        }
        if self.count > MOST_HELD || held.lost_until.is_some() {
            held.lost_until = held.lost_until.max(held.by_order.keys().next_back().copied());
            held.sequences.clear();
            self.count -= held.by_order.len();
            let mut all = std::mem::take(&mut held.by_order).into_values();
            all.try_for_each(|received| (self.deliver)(unnumbered(received)))?;
        }
        Ok(())
    }

    fn close(&mut self, request: u64) -> io::Result<()> {
        let Some((pattern, order)) = self.by_request.remove(&request) else { return Ok(()) };
        self.open.remove(&(pattern, order));
        let last = match pattern {
            (_, Some(_), Some(_)) => return self.release(pattern),
            (comm, ..) => (comm, Some(u32::MAX), Some(u32::MAX)),
        };
        let channels = self.held.range((pattern.0, None, None)..=last).map(|(channel, _)| *channel);
        Vec::from_iter(channels).into_iter().try_for_each(|channel| self.release(channel))
    }

    /// Delivers those of a channel that no open receive precedes.
    fn release(&mut self, channel: Channel) -> io::Result<()> {
        let Some(held) = self.held.get_mut(&channel) else { return Ok(()) };
        let (comm, peer, tag) = channel;
        let patterns = [channel, (comm, None, tag), (comm, peer, None), (comm, None, None)];
        let first = |it| self.open.range((it, 0)..=(it, u64::MAX)).next().map(|open| open.1);
        let first_open = patterns.into_iter().filter_map(first).min().unwrap_or(u64::MAX);
        while let Some(entry) = held.by_order.first_entry().filter(|it| *it.key() < first_open) {
            let mut received = entry.remove();
            received.2.message.sequence = held.sequences.pop_first().unwrap_or(0);
            self.count -= 1;
            (self.deliver)(received)?;
        }
        if held.by_order.is_empty() && held.lost_until.is_none_or(|last| last < first_open) {
            self.held.remove(&channel);
        }
        Ok(())
    }

    fn give_up(&mut self) -> io::Result<()> {
        self.count = 0;
        let held = std::mem::take(&mut self.held).into_values();
        held.flat_map(|it| it.by_order.into_values())
            .map(unnumbered)
            .try_for_each(&mut self.deliver)
    }
}

fn unnumbered(mut received: Received) -> Received {
    received.2.message.sequence = 0;
    received
}

#[cfg(test)]
mod tests {
    use super::*;
    use purlin_format::event::{Message, Post};

    fn post(order: u64, tag: Option<u32>) -> Event {
        Event::Post(Post { comm: CommId(1), peer: Some(0), tag, order, request: order })
    }

    fn receive(order: u64, sequence: u64, request: u64) -> Event {
        let message = Message { comm: CommId(1), peer: Some(0), ..Default::default() };
        Event::Receive(Receive { order, message: Message { sequence, request, ..message } })
    }

    /// The sequence numbers, in order of posting.
    fn numbers(threads: Vec<Vec<(u64, Event)>>) -> Vec<u64> {
        let mut found = BTreeMap::new();
        let threads = threads.into_iter().map(Vec::into_iter).enumerate().collect();
        number(threads, |(.., it)| {
            assert_eq!(found.insert(it.order, it.message.sequence), None);
            Ok(())
        })
        .unwrap();
        found.into_values().collect()
    }

    fn in_turn(events: impl IntoIterator<Item = Event>) -> Vec<u64> {
        numbers(vec![(0..).zip(events).collect()])
    }

    #[test]
    fn every_order_of_completion_gives_the_order_of_posting() {
        for choice in 0..120 * 32 {
            let posts =
                (1..=5).map(|order| post(order, (choice >> (order - 1) & 1 == 0).then_some(0)));
            let (mut left, mut rest) = (Vec::from_iter(1..=5), choice / 32);
            let receives = (1..=5).map(|sequence| {
                let index = rest % left.len();
                rest /= left.len();
                let order = left.remove(index);
                receive(order, sequence, order)
            });
            assert_eq!(in_turn(posts.chain(receives)), [1, 2, 3, 4, 5]);
        }
    }

    #[test]
    fn a_blocking_receive_that_another_thread_overtakes_keeps_its_turn() {
        assert_eq!(numbers(vec![vec![(5, receive(2, 1, 0))], vec![(9, receive(1, 2, 0))]]), [1, 2]);
    }

    #[test]
    fn a_receive_that_never_completes_casts_doubt_only_on_its_own_channel() {
        assert_eq!(in_turn([post(1, Some(7)), receive(2, 1, 0)]), [1]);
        assert_eq!(in_turn([post(1, None), receive(2, 1, 0)]), [0]);
        let cancel = Event::Cancel(Cancel { request: 1 });
        assert_eq!(in_turn([post(1, None), receive(2, 1, 0), cancel]), [1]);
    }

    #[test]
    fn too_many_out_of_turn_lose_their_numbers_and_later_ones_do_not() {
        let many = MOST_HELD as u64 + 5;
        let overtaking = (1..=many).map(|sequence| receive(sequence + 1, sequence, 0));
        let last = [receive(1, many + 1, 1), receive(many + 2, many + 2, 0)];
        let mut found = in_turn([post(1, None)].into_iter().chain(overtaking).chain(last));
        assert_eq!(found.pop(), Some(many + 2));
        assert_eq!(found, vec![0; many as usize + 1]);
    }
}
