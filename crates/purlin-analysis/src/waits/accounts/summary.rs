//! Turns the accounts into results, with names and in seconds.

use super::{Accounts, blame};
use crate::Analysis;
use crate::job::Job;
use crate::samples::{Code, FunctionId, LineId, StackId};
use crate::waits::call::Item;
use crate::waits::matching::Members;
use crate::waits::spots::SpotId;
use crate::waits::{Excess, JobWaits, PathPart, Replay, Root, Source, Wait};
use purlin_format::records::Paradigm;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// With more of its runtime lost to clocks that disagree, a job is not replayed.
const MOST_SKEW: f64 = 0.01;

/// What the critical path is told in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Function(FunctionId),
    Spot(SpotId),
}

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// Splits each spot's time among the lines sampled in it. It keeps what they do not account for,
/// such as sleep. Sorted items have a spot's own time before its samples.
fn by_name(
    code: &Code,
    mut items: Vec<(Item, u64)>,
    mut add: impl FnMut(Name, Option<LineId>, f64),
) {
    items.sort_unstable();
    for items in items.chunk_by(|a, b| a.0.spot == b.0.spot) {
        let samples = || items.iter().filter_map(|(it, time)| Some((it.stack?, seconds(*time))));
        let time_s = if items[0].0.stack.is_none() { seconds(items[0].1) } else { continue };
        let sampled_s: f64 = samples().map(|(_, time_s)| time_s).sum();
        for (stack, own_s) in samples() {
            let line = code.program_line(stack);
            add(
                Name::Function(code[line].function),
                Some(line),
                own_s * (time_s / sampled_s).min(1.0),
            );
        }
        add(Name::Spot(items[0].0.spot), None, (time_s - sampled_s).max(0.0));
    }
}

/// The positive ones as shares of a delay, the greatest first.
fn shares<T>(excess: Vec<(T, f64)>, delay: u64) -> Vec<Excess<T>> {
    let whole = excess.iter().map(|(_, time)| time.max(0.0)).sum::<f64>().max(delay as f64);
    let positive = excess.into_iter().filter(|(_, time)| *time > 0.0);
    let mut all = Vec::from_iter(positive.map(|(what, it)| Excess { what, share: it / whole }));
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
    all
}

/// Samples fall on a function's lines by chance, so its stacks share what it has in excess as a whole.
fn net_stacks(code: &Code, root: &blame::Root) -> Vec<(StackId, f64)> {
    let mut functions = BTreeMap::<FunctionId, BTreeMap<StackId, f64>>::new();
    for (stack, time) in root.excess.iter().filter_map(|(item, time)| Some((item.stack?, *time))) {
        let stacks = functions.entry(code[code.program_line(stack)].function).or_default();
        *stacks.entry(stack).or_default() += time as f64;
    }
    let stacks = functions.into_values().flat_map(|stacks| {
        let net = stacks.values().sum::<f64>().max(0.0);
        let positive: f64 = stacks.values().map(|time| time.max(0.0)).sum();
        let stacks = stacks.into_iter().filter(|(_, time)| *time > 0.0);
        stacks.map(move |(stack, time)| (stack, time * net / positive))
    });
    stacks.collect()
}

impl Accounts<'_> {
    pub fn summary(&self, analysis: &Analysis, job: &Job, members: &Members) -> JobWaits<SpotId> {
        let code = &analysis.samples().code;
        let mut on_path = vec![Vec::new(); self.locations.len()];
        let profile = self.finish.iter().flat_map(|(_, path)| path.profile());
        profile.for_each(|((thread, item), time)| on_path[thread as usize].push((item, time)));

        let mut roots = Vec::from_iter(self.roots(code, &on_path).into_iter().enumerate());
        roots.sort_by(|(_, a), (_, b)| {
            b.gain_s.total_cmp(&a.gain_s).then(b.total_s.total_cmp(&a.total_s))
        });
        let mut places = vec![0; roots.len()];
        roots.iter().enumerate().for_each(|(place, (number, _))| places[*number] = place);

        let mut sums = Vec::from_iter(&self.blame.sums);
        sums.sort_unstable_by_key(|&(key, (_, time))| (Reverse(*time), *key));
        let waits = sums.into_iter().map(|(key, &(calls, time))| Wait {
            kind: key.kind,
            waiter: self.locations[key.waiter as usize],
            spot: key.spot,
            cause: key.cause.map(|cause| self.locations[cause as usize]),
            root: key.root.map(|root| places[root as usize]),
            calls,
            time_s: seconds(time),
        });
        JobWaits {
            job: job.number,
            waits: waits.collect(),
            roots: roots.into_iter().map(|(_, root)| root).collect(),
            path: self.path(code, on_path),
            replay: self.replay(job, members),
            messages: self.messages,
            unmatched: members.unmatched(),
            reversed: members.reversed,
        }
    }

    fn replay(&self, job: &Job, members: &Members) -> Option<Replay> {
        let start = self.starts[0].or(self.starts[1])?;
        let runtime = self.finish.as_ref()?.0.checked_sub(start)?;
        let ideal = self.ideal_finish.checked_sub(start)?.min(runtime);
        let is_sound =
            members.are_whole(job.size?) && members.skew as f64 <= MOST_SKEW * runtime as f64;
        is_sound.then(|| Replay { runtime_s: seconds(runtime), ideal_s: seconds(ideal) })
    }

    fn roots(&self, code: &Code, on_path: &[Vec<(Item, u64)>]) -> Vec<Root<SpotId>> {
        let callers = self.accounts.iter().filter(|account| account.uses_mpi).count();
        let mut teams = BTreeMap::<usize, usize>::new();
        for (location, account) in self.locations.iter().zip(&self.accounts) {
            *teams.entry(location.process).or_default() += usize::from(account.is_in_team);
        }
        // A rank is late for the work of any of its threads.
        let mut critical = BTreeMap::<usize, u64>::new();
        for (location, items) in self.locations.iter().zip(on_path) {
            let times = items.iter().filter(|(item, _)| item.stack.is_none());
            *critical.entry(location.process).or_default() += times.map(|it| it.1).sum::<u64>();
        }
        let roots = self.blame.roots.iter().map(|root| {
            let location = self.locations[root.thread];
            let peers = if root.is_mpi { callers } else { teams[&location.process] };
            let mean = root.among_peers / peers.max(1) as u64;
            let spots = root.excess.iter().filter(|(item, _)| item.stack.is_none());
            let spots = BTreeMap::from_iter(spots.map(|(item, time)| (item.spot, *time as f64)));
            Root {
                location,
                spot: root.spot,
                is_mpi: root.is_mpi,
                direct_s: seconds(root.direct),
                total_s: seconds(root.total),
                gain_s: seconds(mean.min(critical[&location.process])),
                stacks: shares(net_stacks(code, root), root.direct),
                spots: shares(spots.into_iter().collect(), root.direct),
            }
        });
        roots.collect()
    }

    /// Each name's mean time over the threads that share the job's work.
    fn means(&self, code: &Code, on_path: &[Vec<(Item, u64)>]) -> BTreeMap<Name, f64> {
        let threads = self.accounts.iter().zip(&self.locations).zip(on_path);
        let threads = Vec::from_iter(threads.filter(|((account, location), on_path)| {
            let works = account.uses_mpi || account.is_in_team || !on_path.is_empty();
            works && location.rank.is_some() == self.is_mpi
        }));
        let mut means = BTreeMap::<Name, f64>::new();
        for ((account, _), _) in &threads {
            let items = account.totals.by_item().into_iter().collect();
            by_name(code, items, |name, _, time_s| {
                *means.entry(name).or_default() += time_s / threads.len() as f64
            });
        }
        means
    }

    fn path(&self, code: &Code, on_path: Vec<Vec<(Item, u64)>>) -> Vec<PathPart> {
        let means = self.means(code, &on_path);
        let mut lines = BTreeMap::<(usize, Name), BTreeMap<Option<LineId>, f64>>::new();
        let mut wholes = BTreeMap::<Name, f64>::new();
        for (thread, items) in on_path.into_iter().enumerate() {
            by_name(code, items, |name, line, time_s| {
                *lines.entry((thread, name)).or_default().entry(line).or_default() += time_s;
                *wholes.entry(name).or_default() += time_s;
            });
        }
        let parts = lines.into_iter().filter_map(|((thread, name), lines)| {
            let time_s = Some(lines.values().sum::<f64>()).filter(|&time_s| time_s > 0.0)?;
            let (function, file, line, source) = match name {
                Name::Function(function) => {
                    let line = &code[(*lines.iter().max_by(|a, b| a.1.total_cmp(b.1))?.0)?];
                    (
                        Some(code[function].name.clone()),
                        line.file.clone(),
                        line.line,
                        Source::Samples,
                    )
                }
                Name::Spot(id) => {
                    let (spot, paradigm) = (self.spots.get(id), self.spots.traits(id).paradigm);
                    let other = if id == SpotId::NONE { Source::None } else { Source::Region };
                    let source = if paradigm == Paradigm::Mpi { Source::Mpi } else { other };
                    (spot.name.clone(), spot.file.clone(), spot.line, source)
                }
            };
            let mean_s = means.get(&name).copied().unwrap_or(0.0);
            let imbalance_s = time_s * (1.0 - mean_s / wholes[&name]).max(0.0);
            let location = self.locations[thread];
            Some(PathPart { location, function, file, line, source, time_s, imbalance_s })
        });
        let mut parts = Vec::from_iter(parts);
        parts.sort_by(|a, b| b.time_s.total_cmp(&a.time_s));
        parts
    }
}
