//! What the trees hold, how neighbours add up, and how each is stored.

use crate::tree::{Node, put};
use purlin_analysis::regions::Category;
use purlin_format::codec::Decoder;
use std::ops::Range;

fn numbers<const N: usize>(input: &mut Decoder) -> Option<[u64; N]> {
    let mut numbers = [0; N];
    for number in &mut numbers {
        *number = input.number()?;
    }
    Some(numbers)
}

fn extent_of<N: Node>(nodes: &[N]) -> [u64; 2] {
    let widen = |[start, end]: [u64; 2], [from, to]: [u64; 2]| [start.min(from), end.max(to)];
    nodes.iter().map(Node::extent).fold([u64::MAX, 0], widen)
}

fn total<N>(nodes: &[N], figure: impl Fn(&N) -> u64) -> u64 {
    nodes.iter().map(figure).fold(0, u64::saturating_add)
}

/// A stay in a region, a wait, like samples in a row, or a piece of the critical path.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// Of a sum, about the one with the most time,
    pub name: u32,
    /// which is this.
    weight: u64,
    pub spans: u64,
    pub calls: u64,
    /// The time between the spans of a sum.
    pub idle: u64,
    /// What its row needs to know of a leaf.
    pub note: u64,
}

impl Span {
    #[inline]
    pub fn single(Range { start, end }: Range<u64>, name: u32, calls: u64, note: u64) -> Span {
        Span { start, end, name, weight: end - start, spans: 1, calls, idle: 0, note }
    }

    pub fn busy(&self) -> u64 {
        self.end - self.start - self.idle
    }
}

impl Node for Span {
    #[inline]
    fn extent(&self) -> [u64; 2] {
        [self.start, self.end]
    }

    fn sum(nodes: &[Self]) -> Self {
        let [start, end] = extent_of(nodes);
        let weight_of = |name| total(nodes, |it| if it.name == name { it.weight } else { 0 });
        let (weight, name) =
            nodes.iter().map(|it| (weight_of(it.name), it.name)).max().unwrap_or_default();
        let (spans, calls) = (total(nodes, |it| it.spans), total(nodes, |it| it.calls));
        let idle = (end - start).saturating_sub(total(nodes, Span::busy));
        let note = if let [only] = nodes { only.note } else { 0 };
        Span { start, end, name, weight, spans, calls, idle, note }
    }

    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        let is_plain = (self.spans, self.calls) == (1, 1);
        put(out, [u64::from(self.name) << 1 | u64::from(is_plain), self.note]);
        if !is_plain {
            put(out, [self.weight, self.spans, self.calls, self.idle]);
        }
    }

    #[inline]
    fn get([start, end]: [u64; 2], input: &mut Decoder) -> Option<Self> {
        let [head, note] = numbers(input)?;
        let mut span = Span::single(start..end, (head >> 1) as u32, 1, note);
        if head & 1 == 0 {
            [span.weight, span.spans, span.calls, span.idle] = numbers(input)?;
        }
        Some(span)
    }
}

/// How a thread spends a stretch of time.
#[derive(Clone)]
pub struct Load {
    pub start: u64,
    pub end: u64,
    /// By category.
    pub times: [u64; Category::ALL.len()],
}

impl Node for Load {
    #[inline]
    fn extent(&self) -> [u64; 2] {
        [self.start, self.end]
    }

    fn sum(nodes: &[Self]) -> Self {
        let [start, end] = extent_of(nodes);
        Load { start, end, times: std::array::from_fn(|kind| total(nodes, |it| it.times[kind])) }
    }

    /// A bit for each category that has time, and then those times, unless one has it all.
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        let used = self.times.iter().rev().fold(0, |bits, &time| bits << 1 | u8::from(time > 0));
        let is_whole = self.times.contains(&(self.end - self.start));
        out.push(used << 1 | u8::from(is_whole));
        for &time in self.times.iter().filter(|&&time| time > 0 && !is_whole) {
            put(out, [time]);
        }
    }

    #[inline]
    fn get([start, end]: [u64; 2], input: &mut Decoder) -> Option<Self> {
        let (head, mut times) = (input.byte()?, [0; _]);
        let mut used = head >> 1;
        while used != 0 {
            let time = if head & 1 == 1 { end - start } else { input.number()? };
            *times.get_mut(used.trailing_zeros() as usize)? = time;
            used &= used - 1;
        }
        Some(Load { start, end, times })
    }
}

/// A message, or several of which the one that took longest stands for all.
#[derive(Clone)]
pub struct Arrow {
    pub sent: u64,
    pub received: u64,
    /// A slot.
    pub sender: u64,
    pub bytes: u64,
    pub tag: u64,
    pub messages: u64,
    extent: [u64; 2],
    first_received: u64,
}

impl Arrow {
    pub fn single([sent, received]: [u64; 2], [sender, bytes, tag]: [u64; 3]) -> Arrow {
        let extent = [sent.min(received), sent.max(received)];
        Arrow { sent, received, sender, bytes, tag, messages: 1, extent, first_received: received }
    }
}

impl Node for Arrow {
    fn extent(&self) -> [u64; 2] {
        self.extent
    }

    fn since(&self) -> u64 {
        self.first_received
    }

    fn sum(nodes: &[Self]) -> Self {
        let longest = nodes.iter().max_by_key(|it| it.sent.abs_diff(it.received));
        Arrow {
            messages: total(nodes, |it| it.messages),
            extent: extent_of(nodes),
            first_received: nodes.iter().map(Node::since).min().unwrap_or(0),
            ..*longest.unwrap_or(&nodes[0])
        }
    }

    fn put(&self, out: &mut Vec<u8>) {
        let is_usual = self.messages == 1 && self.sent <= self.received;
        put(out, [if is_usual { 0 } else { self.messages }, self.sender, self.bytes, self.tag]);
        if !is_usual {
            put(out, [self.sent, self.received, self.first_received].map(|it| it - self.extent[0]));
        }
    }

    fn get(extent: [u64; 2], input: &mut Decoder) -> Option<Self> {
        let [messages, sender, bytes, tag] = numbers(input)?;
        if messages == 0 {
            return Some(Arrow::single(extent, [sender, bytes, tag]));
        }
        let [sent, received, first_received] = numbers(input)?.map(|it| extent[0] + it);
        Some(Arrow { sent, received, sender, bytes, tag, messages, extent, first_received })
    }
}

/// A marker, or several of which the first of the gravest stands for all.
#[derive(Clone)]
pub struct Mark {
    pub extent: [u64; 2],
    pub time: u64,
    pub markers: u64,
    /// 0 for the gravest kind.
    pub rank: u64,
    /// Its name, and its text.
    pub texts: [String; 2],
}

impl Mark {
    /// Of each text, so that a block of them fits.
    pub const MOST_CHARACTERS: usize = 400;
}

impl Node for Mark {
    fn extent(&self) -> [u64; 2] {
        self.extent
    }

    fn sum(nodes: &[Self]) -> Self {
        let gravest = nodes.iter().min_by_key(|it| it.rank).unwrap_or(&nodes[0]);
        Mark { extent: extent_of(nodes), markers: total(nodes, |it| it.markers), ..gravest.clone() }
    }

    fn put(&self, out: &mut Vec<u8>) {
        put(out, [self.time, self.markers, self.rank]);
        for text in &self.texts {
            put(out, [text.len() as u64]);
            out.extend(text.as_bytes());
        }
    }

    fn get(extent: [u64; 2], input: &mut Decoder) -> Option<Self> {
        let [time, markers, rank] = numbers(input)?;
        let mut text = || Some(String::from_utf8_lossy(input.sized()?).into_owned());
        Some(Mark { extent, time, markers, rank, texts: [text()?, text()?] })
    }
}

/// A counter's value for as long as it holds, or several.
#[derive(Clone)]
pub struct Level {
    pub extent: [u64; 2],
    pub least: f64,
    pub most: f64,
    pub last: f64,
}

impl Node for Level {
    fn extent(&self) -> [u64; 2] {
        self.extent
    }

    fn sum(nodes: &[Self]) -> Self {
        Level {
            extent: extent_of(nodes),
            least: nodes.iter().map(|it| it.least).fold(f64::NAN, f64::min),
            most: nodes.iter().map(|it| it.most).fold(f64::NAN, f64::max),
            last: nodes[nodes.len() - 1].last,
        }
    }

    /// Round numbers end in zeros, and most nodes have only one value.
    fn put(&self, out: &mut Vec<u8>) {
        let [last, least, most] = [self.last, self.least, self.most].map(f64::to_bits);
        put(out, [last, least ^ last, most ^ last].map(u64::swap_bytes));
    }

    fn get(extent: [u64; 2], input: &mut Decoder) -> Option<Self> {
        let [last, least, most] = numbers(input)?.map(u64::swap_bytes);
        let [last, least, most] = [last, least ^ last, most ^ last].map(f64::from_bits);
        Some(Level { extent, least, most, last })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// What a node reads back as, for each of these and for their sum.
    fn keeps<N: Node, T: PartialEq>(nodes: &[N], figures: impl Fn(&N) -> T) -> bool {
        nodes.iter().chain([&N::sum(nodes)]).all(|node| {
            let mut bytes = Vec::new();
            node.put(&mut bytes);
            let mut input = Decoder::new(&bytes);
            let read = N::get(node.extent(), &mut input).unwrap();
            input.remaining() == 0
                && read.since() == node.since()
                && figures(&read) == figures(node)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn nodes_read_back(raw in any::<[([u32; 2], [u64; 3], f64, String); 3]>()) {
            let arrows = raw.clone().map(|(times, rest, ..)| Arrow::single(times.map(u64::from), rest));
            prop_assert!(keeps(&arrows, |it| [it.sent, it.received, it.sender, it.bytes, it.tag, it.messages]));
            let levels = raw.clone().map(|(_, _, last, _)| Level { extent: [1, 2], least: last, most: last, last });
            prop_assert!(keeps(&levels, |it| [it.least, it.most, it.last].map(f64::to_bits)));
            let mut time = 0;
            let loads = raw.clone().map(|([length, kind], ..)| {
                let (start, mut times) = (time, [0; 6]);
                (times[kind as usize % 6], time) = (length.into(), time + u64::from(length));
                Load { start, end: time, times }
            });
            prop_assert!(keeps(&loads, |it| it.times));
            let marks = raw.map(|(_, [time, rank, _], _, text)| {
                Mark { extent: [time; 2], time, markers: 1, rank, texts: [String::new(), text] }
            });
            prop_assert!(keeps(&marks, |it| (it.time, it.markers, it.rank, it.texts.clone())));
        }
    }
}
