//! Folded stacks for flame-graph tools: a line for each call path, with its exclusive nanoseconds
//! over all threads.
//!
//! So that no time counts twice, a thread with regions of the program's own is drawn from those,
//! and from its samples only outside them. Any other is drawn from its samples and its MPI calls.

use purlin_analysis::mpi::Site;
use purlin_analysis::regions::Tree;
use purlin_analysis::samples::{Amount, Code, Sampled, StackId, ThreadSamples};
use purlin_analysis::{Analysis, text};
use purlin_format::read::Process;
use purlin_format::records::{Node, Paradigm};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::rc::Rc;

const ROOT: usize = 0;
/// Up to this CPU time outside its regions, a process was only starting and ending.
const STARTING_NS: u64 = 50_000_000;

/// A stack, as an element of a list in which each names those one frame longer.
#[derive(Default)]
struct Stack {
    nanoseconds: u64,
    callees: BTreeMap<Rc<str>, usize>,
}

/// An MPI call site in the threads that are drawn from samples.
#[derive(Default)]
struct SiteTime {
    measured: u64,
    /// Whether some of its calls were only counted.
    is_partial: bool,
    /// The CPU time of the samples in it, by their places in the graph.
    sampled: BTreeMap<usize, u64>,
}

struct Graph<'a> {
    analysis: &'a Analysis,
    code: &'a Code,
    stacks: Vec<Stack>,
    places: HashMap<StackId, usize>,
}

/// Writes the file `path`. It is empty if no call was timed and no sample was taken.
pub fn write(analysis: &Analysis, path: &Path) -> io::Result<()> {
    let (mut graph, mut sites) = (Graph::new(analysis), HashMap::new());
    let frames = labels(analysis);
    for (number, process) in analysis.processes() {
        let with_regions = threads_with_regions(process);
        let has_samples = adds_samples(analysis.samples().of_process(number), &with_regions);
        let is_sampled = |thread| has_samples && !with_regions.contains(&thread);
        graph.add_regions(number, &frames, |thread| !is_sampled(thread));
        if has_samples {
            graph.add_sampled(number, &mut sites, is_sampled);
        }
    }
    for site in analysis.sites.iter() {
        sites.get(&site.number).into_iter().for_each(|time| graph.add_site(site, time));
    }
    graph.write(path)
}

/// Like [`write`], but of every thread's samples alone.
pub fn write_samples(analysis: &Analysis, path: &Path) -> io::Result<()> {
    let mut graph = Graph::new(analysis);
    let threads = analysis.samples().threads.iter();
    threads.flat_map(|thread| &thread.stacks).for_each(|sampled| graph.add_sample(sampled));
    graph.write(path)
}

/// Whether a process's samples show something that its regions do not.
fn adds_samples(threads: &[ThreadSamples], with_regions: &HashSet<usize>) -> bool {
    let outside = threads.iter().flat_map(|thread| {
        let has_regions = with_regions.contains(&thread.thread);
        thread.stacks.iter().filter(move |sampled| !(has_regions && sampled.is_in_region))
    });
    let outside: Amount = outside.map(|sampled| sampled.amount).sum();
    outside.nanoseconds > if with_regions.is_empty() { 0 } else { STARTING_NS }
}

/// The numbers of the threads that entered regions of the program's own.
fn threads_with_regions(process: &Process) -> HashSet<usize> {
    let is_own = |node: &&Node| {
        let paradigm = process.region_of(node.id).map(|region| region.paradigm);
        matches!(paradigm, Some(Paradigm::User | Paradigm::Compiler))
    };
    let ids = HashSet::<_>::from_iter(process.nodes.values().filter(is_own).map(|it| it.thread));
    let threads = process.threads.iter().enumerate();
    threads.filter(|(_, info)| ids.contains(&info.record.id)).map(|(number, _)| number).collect()
}

/// A path's label is its region's number, or after those, its MPI site's.
fn site_label(analysis: &Analysis, site: &Site) -> usize {
    analysis.regions().list.len() + site.number as usize
}

/// The frames that each label stands for.
fn labels(analysis: &Analysis) -> HashMap<usize, Vec<Rc<str>>> {
    let own = analysis.regions().list.iter().map(|region| vec![frame(&region.name)]);
    let sites = analysis.sites.iter().map(|site| (site_label(analysis, site), frames_of(site)));
    own.enumerate().chain(sites).collect()
}

fn frames_of(site: &Site) -> Vec<Rc<str>> {
    let callers = site.stack.iter().rev().map(|place| frame(&place.function));
    callers.chain([frame(&site.call)]).collect()
}

fn nanoseconds(process: &Process, ticks: u64) -> u64 {
    (process.clock.seconds(ticks) * 1e9).round() as u64
}

impl<'a> Graph<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        let (code, stacks) = (&analysis.samples().code, vec![Stack::default()]);
        Self { analysis, code, stacks, places: HashMap::new() }
    }

    fn add_regions(
        &mut self,
        number: usize,
        frames: &HashMap<usize, Vec<Rc<str>>>,
        is_wanted: impl Fn(usize) -> bool,
    ) {
        let (analysis, process) = (self.analysis, &self.analysis.run.processes[number]);
        // Within a region, the tree already says where a call comes from.
        let label = |node: &Node| match analysis.sites.of(number, node.id) {
            Some(site) if process.region_of(node.parent).is_none() => {
                Some(site_label(analysis, site))
            }
            _ => analysis.regions().index_of(number, node.region),
        };
        for tree in Tree::labelled(number, process, label).iter().filter(|it| is_wanted(it.thread))
        {
            let mut places = Vec::with_capacity(tree.paths.len());
            for path in &tree.paths {
                let caller = path.parent.map_or(ROOT, |parent| places[parent]);
                let place = self.descend(caller, &frames[&path.region]);
                let ticks = path.figures.times.map_or(0, |times| times.exclusive);
                self.add(place, nanoseconds(process, ticks));
                places.push(place);
            }
        }
    }

    /// Adds the wanted threads' samples, and the others' outside regions. The wanted threads' MPI
    /// calls go to `sites` instead.
    fn add_sampled(
        &mut self,
        number: usize,
        sites: &mut HashMap<u32, SiteTime>,
        is_wanted: impl Fn(usize) -> bool,
    ) {
        let (analysis, process) = (self.analysis, &self.analysis.run.processes[number]);
        let stacks = analysis.samples().of_process(number).iter().flat_map(|thread| {
            let is_wanted = is_wanted(thread.thread);
            thread.stacks.iter().filter(move |sampled| is_wanted || !sampled.is_in_region)
        });
        for sampled in stacks {
            let Some(site) = &sampled.site else {
                self.add_sample(sampled);
                continue;
            };
            let place = self.place_of(sampled.stack);
            let sum = sites.entry(site.number).or_default().sampled.entry(place).or_default();
            *sum = sum.saturating_add(sampled.amount.nanoseconds);
        }
        let label = |node: &Node| Some(analysis.sites.of(number, node.id)?.number as usize);
        let trees = Tree::labelled(number, process, label);
        for path in trees.iter().filter(|it| is_wanted(it.thread)).flat_map(|it| &it.paths) {
            let site = sites.entry(path.region as u32).or_default();
            let ticks = path.figures.times.map_or(path.measured, |times| times.exclusive);
            site.measured = site.measured.saturating_add(nanoseconds(process, ticks));
            site.is_partial |= path.figures.times.is_none();
        }
    }

    /// A site's measured time goes to the stacks that its samples have, in their proportions.
    fn add_site(&mut self, site: &Site, time: &SiteTime) {
        let mut weight = time.sampled.values().copied().fold(0, u64::saturating_add);
        let mut rest = if time.is_partial { time.measured.max(weight) } else { time.measured };
        for (&place, &sampled) in &time.sampled {
            let part = (u128::from(rest) * u128::from(sampled) / u128::from(weight.max(1))) as u64;
            self.add(place, part);
            (rest, weight) = (rest.saturating_sub(part), weight.saturating_sub(sampled));
        }
        let place = self.descend(ROOT, &frames_of(site));
        self.add(place, rest);
    }

    fn add_sample(&mut self, sampled: &Sampled) {
        let place = self.place_of(sampled.stack);
        self.add(place, sampled.amount.nanoseconds);
    }

    fn place_of(&mut self, stack: StackId) -> usize {
        if let Some(&place) = self.places.get(&stack) {
            return place;
        }
        let names = self.code.frames(stack).map(|line| frame(&self.code.function(line).name));
        let mut names = Vec::from_iter(names);
        names.reverse();
        let place = self.descend(ROOT, &names);
        self.places.insert(stack, place);
        place
    }

    fn descend(&mut self, caller: usize, names: &[Rc<str>]) -> usize {
        names.iter().fold(caller, |caller, name| {
            let fresh = self.stacks.len();
            let index = *self.stacks[caller].callees.entry(name.clone()).or_insert(fresh);
            self.stacks.extend((index == fresh).then(Stack::default));
            index
        })
    }

    fn add(&mut self, place: usize, nanoseconds: u64) {
        self.stacks[place].nanoseconds = self.stacks[place].nanoseconds.saturating_add(nanoseconds);
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        let mut line = String::new();
        // No recursion: a tree may be thousands of levels deep.
        let mut levels = vec![(0, self.stacks[ROOT].callees.iter())];
        while let Some((length, callees)) = levels.last_mut() {
            let Some((name, &index)) = callees.next() else {
                levels.pop();
                continue;
            };
            line.truncate(*length);
            line.push_str(name);
            if self.stacks[index].nanoseconds > 0 {
                writeln!(out, "{line} {}", self.stacks[index].nanoseconds)?;
            }
            line.push(';');
            levels.push((line.len(), self.stacks[index].callees.iter()));
        }
        out.flush()
    }
}

/// The format has no escapes, so whatever it would take for syntax is replaced.
fn frame(name: &str) -> Rc<str> {
    let mut name = text::printable(name.trim()).replace(';', ",");
    // Tools read `step 1 500` as the two counts of a differential graph, and `# a` as a comment.
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if let Some((start, count)) = name.rsplit_once(char::is_whitespace)
        && is_count(count)
    {
        name = format!("{start}_{count}");
    }
    if let Some(rest) = name.strip_prefix("# ") {
        name = format!("#_{rest}");
    }
    if name.is_empty() { "[unnamed]".into() } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_taken_for_syntax() {
        let names = ["f(int, int)", "a;b\nc", "step 1", "v 1.5 ", "# x", " ", "12"];
        let wanted = ["f(int, int)", r"a,b\nc", "step_1", "v_1.5", "#_x", "[unnamed]", "12"];
        assert_eq!(names.map(frame), wanted.map(Rc::from));
    }
}
