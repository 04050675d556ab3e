//! Folded stacks for flame-graph tools: a line for each call path, with its exclusive nanoseconds
//! over all threads.

use purlin_analysis::regions::Tree;
use purlin_analysis::{Analysis, text};
use purlin_format::records::Node;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::rc::Rc;

const ROOT: usize = 0;

/// A stack, as an element of a list in which each names those one frame longer.
#[derive(Default)]
struct Stack {
    nanoseconds: u64,
    callees: BTreeMap<Rc<str>, usize>,
}

/// Writes the file `path`. It is empty if no call was timed.
pub fn write(analysis: &Analysis, path: &Path) -> io::Result<()> {
    let stacks = merge(analysis);
    let mut out = BufWriter::new(File::create(path)?);
    let mut line = String::new();
    // No recursion: a tree may be thousands of levels deep.
    let mut levels = vec![(0, stacks[ROOT].callees.iter())];
    while let Some((length, callees)) = levels.last_mut() {
        let Some((name, &index)) = callees.next() else {
            levels.pop();
            continue;
        };
        line.truncate(*length);
        line.push_str(name);
        if stacks[index].nanoseconds > 0 {
            writeln!(out, "{line} {}", stacks[index].nanoseconds)?;
        }
        line.push(';');
        levels.push((line.len(), stacks[index].callees.iter()));
    }
    out.flush()
}

fn merge(analysis: &Analysis) -> Vec<Stack> {
    let regions = analysis.regions();
    // A path's label is its region's number, or after those, its MPI site's.
    let site_label = |number: u32| regions.list.len() + number as usize;
    let own = regions.list.iter().map(|region| vec![frame(&region.name)]);
    let sites = analysis.sites.iter().map(|site| {
        let callers = site.stack.iter().rev().map(|place| frame(&place.function));
        (site_label(site.number), callers.chain([frame(&site.call)]).collect())
    });
    let frames: HashMap<usize, Vec<Rc<str>>> = own.enumerate().chain(sites).collect();

    let mut stacks = vec![Stack::default()];
    for (number, process) in analysis.processes() {
        // Within a region, the tree already says where a call comes from.
        let label = |node: &Node| match analysis.sites.of(number, node.id) {
            Some(site) if process.region_of(node.parent).is_none() => Some(site_label(site.number)),
            _ => regions.index_of(number, node.region),
        };
        for tree in Tree::labelled(number, process, label) {
            let mut places = Vec::with_capacity(tree.paths.len());
            for path in &tree.paths {
                let caller = path.parent.map_or(ROOT, |parent| places[parent]);
                let names = frames[&path.region].iter();
                let place = names.fold(caller, |caller, name| callee(&mut stacks, caller, name));
                let ticks = path.figures.times.map_or(0, |times| times.exclusive);
                let own = (process.clock.seconds(ticks) * 1e9).round() as u64;
                stacks[place].nanoseconds = stacks[place].nanoseconds.saturating_add(own);
                places.push(place);
            }
        }
    }
    stacks
}

fn callee(stacks: &mut Vec<Stack>, caller: usize, name: &Rc<str>) -> usize {
    let fresh = stacks.len();
    let index = *stacks[caller].callees.entry(name.clone()).or_insert(fresh);
    stacks.extend((index == fresh).then(Stack::default));
    index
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
