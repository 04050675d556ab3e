//! Each thread's totals, as `VT_MODE=STAT` left them. They also count calls that have no events.

use super::Output;
use super::definitions::function;
use super::lines::{Key, Lines};
use purlin_analysis::Analysis;
use purlin_analysis::job::rank_of;
use purlin_analysis::mpi::Interval;
use purlin_analysis::tables::messages;
use purlin_analysis::timeline::Timeline;
use purlin_format::read::Process;
use purlin_format::records::{Flow, ThreadId};
use std::collections::{BTreeMap, HashMap};
use std::io;

/// The totals know only the sending side.
pub const REMARK: &str = "in summaries, a rank has received the messages that were sent to it, \
    and a collective counts as sent, with the rank's own contribution";

/// A count, and bytes.
type Amount = [u64; 2];

fn add(sum: &mut Amount, more: Amount) {
    *sum = [sum[0].saturating_add(more[0]), sum[1].saturating_add(more[1])];
}

#[derive(Default)]
struct MpiSums {
    /// Sent and received, by the peer's rank.
    messages: BTreeMap<u32, [Amount; 2]>,
    /// By region.
    collectives: BTreeMap<usize, Amount>,
}

fn mpi_sums(analysis: &Analysis, number: usize, process: &Process) -> HashMap<ThreadId, MpiSums> {
    let (mut sums, interval) = (HashMap::<_, MpiSums>::new(), Interval::whole(process));
    let traffic = process.traffic.iter();
    for (peer, traffic) in traffic.filter(|(peer, _)| interval.epochs.contains(&peer.epoch)) {
        let [sent, _] = sums.entry(peer.thread).or_default().messages.entry(peer.rank).or_default();
        add(sent, [traffic.messages, traffic.bytes]);
    }
    for (bucket, totals) in interval.totals(process) {
        let Some(node) = process.nodes.get(&bucket.node) else { continue };
        let region = analysis.regions().index_of(number, node.region);
        if let Some(region) = region.filter(|&it| analysis.regions()[it].role.is_collective()) {
            let bytes = if bucket.flow == Flow::Contributed { totals.bytes } else { 0 };
            let sum = sums.entry(node.thread).or_default().collectives.entry(region).or_default();
            add(sum, [totals.calls, bytes]);
        }
    }
    sums
}

pub fn write(analysis: &Analysis, processes: &[usize], output: &Output) -> io::Result<()> {
    let mut inbound = messages::rows(analysis);
    inbound.sort_by_key(|row| (row.job, row.receiver));
    let mut trees = analysis.trees().peekable();
    for &number in processes {
        let process = &analysis.run.processes[number];
        let mut sums = mpi_sums(analysis, number, process);
        let nanoseconds = |ticks| (process.clock.seconds(ticks) * 1e9).round() as u64;
        for (thread, &id) in output.locations.threads(number).iter().enumerate() {
            let mut out = output.create(id, "stats")?;
            out.at(Timeline::of(analysis).lifetime(number).1);
            while trees.next_if(|tree| (tree.process, tree.thread) < (number, thread)).is_some() {}
            let tree = trees.next_if(|tree| (tree.process, tree.thread) == (number, thread));
            for (region, figures) in BTreeMap::from_iter(tree.iter().flat_map(|it| it.by_region()))
            {
                let untimed = if figures.times.is_some() { figures.untimed } else { figures.calls };
                if untimed > 0 {
                    out.attach(Key::UntimedCalls, untimed);
                }
                let times = figures.times.unwrap_or_default();
                out.number("SF", function(region)).number("N", figures.calls);
                out.number("E", nanoseconds(times.exclusive));
                out.number("I", nanoseconds(times.inclusive)).end()?;
            }

            let own = process.threads.get(thread).and_then(|info| sums.remove(&info.record.id));
            let mut own = own.unwrap_or_default();
            let speaks = |&rank: &u32| output.locations.rank(process.job, Some(rank)) == Some(id);
            if let Some(key) = rank_of(process).filter(speaks).map(|rank| (process.job, rank)) {
                let rows = &inbound[inbound.partition_point(|it| (it.job, it.receiver) < key)..];
                for row in rows.iter().take_while(|row| (row.job, row.receiver) == key) {
                    own.messages.entry(row.sender).or_default()[1] = [row.messages, row.bytes];
                }
            }
            for (rank, amounts) in own.messages {
                let Some(peer) = output.locations.rank(process.job, Some(rank)) else { continue };
                end_with(amounts, out.number("SM", peer).word("C0T0"))?;
            }
            for (region, amount) in own.collectives {
                end_with([amount, [0, 0]], out.word("SCO0").number("CL", function(region)))?;
            }
            out.finish()?;
        }
    }
    Ok(())
}

fn end_with([sent, received]: [Amount; 2], out: &mut Lines) -> io::Result<()> {
    out.number("NS", sent[0]).number("NR", received[0]);
    out.number("S", sent[1]).number("R", received[1]).end()
}
