//! What a sample of the exchanges says about each pair of hosts' clocks.

use super::Places;
use super::crossings::Crossing;
use purlin_format::read::Process;
use purlin_format::records::{MarkKind, NodeId, Role};
use std::collections::BTreeMap;

/// Of messages, and of collectives: the crossings kept of all processes, and the bounds for one.
const SAMPLES: usize = 1 << 20;
const LEAST_SAMPLES: usize = 64;
const MOST_SAMPLES: usize = 2048;

/// In a shorter job, drift is less than the scatter of the ranks' returns from `MPI_Finalize`.
const LONG_JOB_S: f64 = 200.0;

/// A time of the second host's clock, and what to add there to get the first's; in nanoseconds.
pub type Point = (f64, f64);

/// About two hosts.
#[derive(Default)]
pub struct Evidence {
    /// At least so much must be added, and at most so much.
    pub bounds: [Vec<Point>; 2],
    /// Those bounds that are off by only a message's time in flight.
    pub prompt: [Vec<Point>; 2],
    /// From the collectives that both left.
    pub together: Vec<Point>,
    /// From starting and ending MPI, which may be milliseconds apart on the two.
    pub anchors: Vec<Point>,
}

/// By the hosts' numbers, the lower first.
#[derive(Default)]
pub struct Pairs(pub BTreeMap<[usize; 2], Evidence>);

/// A host, and a time of its clock.
type Moment = (usize, f64);

impl Pairs {
    /// Also gives the index of the bound that holds if `earlier` does come first.
    fn entry(&mut self, earlier: Moment, later: Moment) -> Option<(&mut Evidence, Point, usize)> {
        let bound = usize::from(earlier.0 > later.0);
        let [first, second] = [[earlier, later], [later, earlier]][bound];
        let point = (second.1, first.1 - second.1);
        (first.0 != second.0)
            .then(|| (self.0.entry([first.0, second.0]).or_default(), point, bound))
    }

    fn precedes(&mut self, earlier: Moment, later: Moment, is_prompt: bool) {
        if let Some((evidence, point, bound)) = self.entry(earlier, later) {
            evidence.bounds[bound].push(point);
            evidence.prompt[bound].extend(is_prompt.then_some(point));
        }
    }

    fn coincide(&mut self, one: Moment, other: Moment) {
        if let Some((evidence, point, _)) = self.entry(one, other) {
            evidence.together.push(point);
        }
    }

    /// One exchange's crossings, by host. Each host is compared with one, so as not to be quadratic.
    fn add_exchange(&mut self, parts: &[(usize, Crossing)]) {
        let hosts = parts.chunk_by(|a, b| a.0 == b.0).map(|own| {
            let parts = |is_take| own.iter().map(|it| it.1).filter(move |it| it.is_take == is_take);
            (own[0].0, parts(false).max_by_key(|it| it.time), parts(true).min_by_key(|it| it.time))
        });
        let Crossing { givers, takers, .. } = parts[0].1;
        let hub = hosts.clone().find(|(_, give, take)| match (givers, takers) {
            (1, _) => give.is_some(),
            _ => take.is_some(),
        });
        let Some(hub) = hub else { return };
        for other in hosts {
            for ((giver, give, _), (taker, _, take)) in [(hub, other), (other, hub)] {
                if let Some((give, take)) = give.zip(take) {
                    let is_prompt = give.is_prompt && take.is_prompt;
                    self.precedes((giver, give.time as f64), (taker, take.time as f64), is_prompt);
                }
            }
            if let Some((own, take)) = hub.2.zip(other.2).filter(|(own, _)| own.is_prompt) {
                self.coincide((hub.0, own.time as f64), (other.0, take.time as f64));
            }
        }
    }

    fn add_time_syncs(&mut self, places: &Places) {
        let moment = |number: usize, monotonic| {
            (
                places.host_of[number],
                places.run.processes[number].clock.monotonic_s(monotonic) * 1e9,
            )
        };
        for (number, process) in places.run.processes.iter().enumerate() {
            for sync in &process.time_syncs {
                let Some(peer) = places.process_of(process, sync.peer) else { continue };
                let answer = moment(peer, sync.answer);
                self.precedes(moment(number, sync.asked), answer, true);
                self.precedes(answer, moment(number, sync.answered), true);
            }
        }
    }

    /// Any two hosts of a job pass these ticks at about one time.
    fn add_anchors(&mut self, places: &Places, ticks: fn(&Process) -> Option<u64>) {
        let mut jobs = BTreeMap::<u32, BTreeMap<usize, f64>>::new();
        for (process, &host) in places.run.processes.iter().zip(&places.host_of) {
            if let Some(time) = ticks(process).map(|ticks| process.clock.time_s(ticks) * 1e9) {
                jobs.entry(process.job).or_default().entry(host).or_insert(time);
            }
        }
        for job in jobs.values() {
            let Some((&first, _)) = job.first_key_value() else { continue };
            job.keys().skip(1).for_each(|&host| _ = self.0.entry([first, host]).or_default());
            for (&host, own) in job {
                for ([_, other], evidence) in self.0.range_mut([host, 0]..[host + 1, 0]) {
                    evidence.anchors.extend(job.get(other).map(|&time| (time, own - time)));
                }
            }
        }
    }
}

fn start_of_mpi(process: &Process) -> Option<u64> {
    process.first_mark(MarkKind::MpiStarted)
}

fn late_end_of_mpi(process: &Process) -> Option<u64> {
    let is_final =
        |node: NodeId| process.region_of(node).is_some_and(|it| it.role == Role::Shutdown);
    let (_, last_call) = process.totals.iter().rfind(|(bucket, _)| is_final(bucket.node))?;
    let end = process.first_mark(MarkKind::MpiFinishing)?.checked_add(last_call.ticks)?;
    (process.clock.seconds(end.checked_sub(start_of_mpi(process)?)?) > LONG_JOB_S).then_some(end)
}

/// Those with the least keys. So all parts of an exchange are chosen alike, without a word.
pub fn sample(crossings: impl Iterator<Item = Crossing>, processes: usize) -> Vec<Crossing> {
    let count = (SAMPLES / processes).clamp(LEAST_SAMPLES, MOST_SAMPLES);
    let trim = |(kept, limit): &mut (Vec<Crossing>, u64)| {
        if kept.len() > count {
            *limit = kept.select_nth_unstable_by_key(count, |it| it.key).1.key;
            kept.retain(|it| it.key < *limit);
        }
    };
    // Messages must not crowd the collectives out.
    let mut kinds = [(); 2].map(|()| (Vec::new(), u64::MAX));
    for crossing in crossings {
        let kind = &mut kinds[usize::from(crossing.givers.max(crossing.takers) > 1)];
        kind.0.extend((crossing.key < kind.1).then_some(crossing));
        if kind.0.len() >= 2 * count {
            trim(kind);
        }
    }
    kinds.iter_mut().for_each(trim);
    kinds.map(|(kept, _)| kept).concat()
}

/// `samples` has one list for each process.
pub(super) fn pairs(places: &Places, samples: Vec<Vec<Crossing>>) -> Pairs {
    let own = samples.into_iter().zip(&places.host_of);
    let mut all =
        Vec::from_iter(own.flat_map(|(own, &host)| own.into_iter().map(move |it| (host, it))));
    all.sort_unstable_by_key(|(host, crossing)| (crossing.key, *host));
    let mut pairs = Pairs::default();
    all.chunk_by(|a, b| a.1.key == b.1.key).for_each(|parts| pairs.add_exchange(parts));
    pairs.add_time_syncs(places);
    pairs.add_anchors(places, start_of_mpi);
    pairs.add_anchors(places, late_end_of_mpi);
    pairs
}
