//! From a module's pieces to its loops.

use super::Loop;
use super::flow::{Flow, Node, Sum};
use super::nest;
use super::pieces::{Piece, Pieces};
use crate::symbols::{IndirectJump, LoopCache, ModuleId, STUBS};
use crate::work::Function;
use purlin_format::loops::{self, LoopCode, Natural};
use purlin_format::work::BlockEnd;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Appends the loops of `pieces`, with the jump tables and lines of `file`.
pub fn add_loops(
    loops: &mut Vec<Loop>,
    pieces: &mut Pieces,
    functions: &[Function],
    file: Option<(&mut LoopCache, &ModuleId)>,
) {
    let Some((cache, module)) = file else {
        find(loops, pieces, functions, |_| BTreeMap::new());
        return;
    };
    let first = loops.len();
    let code = find(loops, pieces, functions, |jumps| cache.tables(module, jumps));
    for (found, source) in loops[first..].iter_mut().zip(cache.sources(module, code)) {
        let Some(source) = source else { continue };
        found.file = Some(source.file.into());
        (found.line, found.last_line) = (Some(source.line), Some(source.last_line));
        found.inlined_from = source.inlined_from.map(Arc::from);
    }
}

/// Appends the loops of `pieces`, and tells each piece its innermost.
pub fn find(
    loops: &mut Vec<Loop>,
    pieces: &mut Pieces,
    functions: &[Function],
    tables_of: impl FnOnce(&[IndirectJump]) -> BTreeMap<u64, Vec<u64>>,
) -> Vec<LoopCode> {
    let units = units(pieces, functions);
    let jumps = units.iter().flatten().map(|&index| &pieces.list[index]);
    let jumps = jumps.filter(|piece| piece.cost.end == BlockEnd::IndirectJump).map(|piece| {
        let function = functions[piece.function].start.unwrap_or(piece.start());
        IndirectJump { function, end: piece.end() }
    });
    let tables = tables_of(&jumps.collect::<Vec<_>>());
    let calls = pieces.list.iter().filter(|piece| piece.cost.end == BlockEnd::Call);
    let called: FxHashSet<u64> = calls.map(Piece::target).collect();

    let mut code = Vec::new();
    for unit in &units {
        let mut flow = graph(unit, pieces, functions, &called, &tables);
        for natural in nest::loops(&mut flow) {
            let Some((mut found, lines)) = describe(&natural, &flow, &pieces.list) else {
                continue;
            };
            found.parent = pieces.list[found.header_piece].innermost;
            found.depth = found.parent.map_or(1, |parent| loops[parent].depth + 1);
            for &node in &natural.body {
                pieces.list[unit[node]].innermost = Some(loops.len());
            }
            loops.push(found);
            code.push(lines);
        }
    }
    code
}

/// The ascending pieces of each function. One that jumps into the middle of another, as a `.cold`
/// part does, is a part of that.
fn units(pieces: &Pieces, functions: &[Function]) -> Vec<Vec<usize>> {
    let mut joined = BTreeMap::<usize, usize>::new();
    let unit_of = |joined: &BTreeMap<usize, usize>, function| {
        std::iter::successors(Some(function), |one| joined.get(one).copied())
            .fold(0, |_, last| last)
    };
    for piece in pieces.list.iter().filter(|piece| jumps(piece)) {
        let Some(target) = pieces.starting_at(piece.target()) else { continue };
        let function = pieces.list[target].function;
        if functions[function].start.is_some_and(|start| start != piece.target()) {
            let [one, other] = [piece.function, function].map(|one| unit_of(&joined, one));
            if one != other {
                joined.insert(one.max(other), one.min(other));
            }
        }
    }
    let mut units = BTreeMap::<usize, Vec<usize>>::new();
    for (index, piece) in pieces.list.iter().enumerate() {
        if *functions[piece.function].name != *STUBS {
            units.entry(unit_of(&joined, piece.function)).or_default().push(index);
        }
    }
    for &function in &pieces.rewritten {
        units.remove(&unit_of(&joined, function));
    }
    units.into_values().collect()
}

fn jumps(piece: &Piece) -> bool {
    matches!(piece.cost.end, BlockEnd::Jump | BlockEnd::Branch)
}

fn graph(
    unit: &[usize],
    pieces: &Pieces,
    functions: &[Function],
    called: &FxHashSet<u64>,
    tables: &BTreeMap<u64, Vec<u64>>,
) -> Flow {
    let piece_of = |node: usize| &pieces.list[unit[node]];
    let node_at = |address| unit.binary_search_by_key(&address, |&at| pieces.list[at].start()).ok();
    let nodes = unit.iter().map(|&piece| {
        let Piece { runs, cost, .. } = &pieces.list[piece];
        Node { piece, runs: *runs, end: cost.end, ..Node::default() }
    });
    let (mut flow, mut switches) = (Flow::new(nodes.collect()), Vec::<(_, Vec<_>)>::new());
    for node in 0..unit.len() {
        let piece = piece_of(node);
        let falls = matches!(piece.cost.end, BlockEnd::Next | BlockEnd::Branch);
        let ways = [jumps(piece).then(|| piece.target()), falls.then(|| piece.end())];
        for address in ways.into_iter().flatten() {
            match node_at(address) {
                Some(next) => flow.connect(node, next),
                // Where no piece starts, no thread went.
                None => flow.nodes[node].is_exit |= pieces.starting_at(address).is_some(),
            }
        }
        match piece.cost.end {
            BlockEnd::Call | BlockEnd::IndirectCall => {
                let is_own = |&next: &usize| piece_of(next).function == piece.function;
                if let Some(next) = node_at(piece.end()).filter(is_own) {
                    flow.connect(node, next);
                }
            }
            BlockEnd::IndirectJump => {
                let targets = tables.get(&piece.end()).into_iter().flatten();
                switches.push((node, targets.filter_map(|&target| node_at(target)).collect()));
            }
            _ => {}
        }
    }
    let mut cold_cases = FxHashSet::<usize>::default();
    for (jump, targets) in &switches {
        let function = piece_of(*jump).function;
        cold_cases.extend(targets.iter().filter(|&&case| piece_of(case).function != function));
    }
    for node in 0..unit.len() {
        let piece = piece_of(node);
        let is_start = functions[piece.function].start == Some(piece.start());
        let is_from_another = |&from: &usize| piece_of(from).function != piece.function;
        let is_part =
            cold_cases.contains(&node) || flow.nodes[node].predecessors.iter().any(is_from_another);
        flow.nodes[node].is_entry = is_start && !is_part || called.contains(&piece.start());
    }
    flow.settle(&switches);
    flow
}

/// None if the loop never went round, or nothing shows that it did.
fn describe(natural: &Natural, flow: &Flow, pieces: &[Piece]) -> Option<(Loop, LoopCode)> {
    let header = &flow.nodes[natural.header];
    let piece_of = |node: usize| &pieces[flow.nodes[node].piece];
    let entries = flow.arrivals_but_from(natural.header, &natural.latches);
    let in_all = entries.as_ref().and_then(|sum| sum.value(|piece| pieces[piece].runs));
    // Each handler of an interpreter could jump to itself, as far as its table tells.
    let is_indirect = |&latch: &usize| flow.nodes[latch].end == BlockEnd::IndirectJump;
    let is_unproven = in_all.is_none() && natural.latches.iter().all(is_indirect);
    if is_unproven || header.runs <= in_all.unwrap_or(1) {
        return None;
    }

    let node = |at: usize| loops::Node {
        range: piece_of(at).start()..piece_of(at).end(),
        instructions: piece_of(at).cost.instructions,
        has_flops: !piece_of(at).cost.flops.is_empty(),
        branches: flow.nodes[at].end == BlockEnd::Branch,
        is_exit: flow.nodes[at].is_exit,
        successors: &flow.nodes[at].successors,
        predecessors: &flow.nodes[at].predecessors,
    };
    let iterations = natural.test_at_top(&node).and_then(|(test, first)| {
        let mut others = flow.nodes[first].predecessors.clone();
        others.retain(|&from| from != test);
        flow.arrivals_but_from(first, &others)
    });
    let code = natural.code(&node);
    let found = Loop {
        function: piece_of(natural.header).function,
        header: code.header,
        ranges: code.ranges.clone(),
        entries,
        iterations: iterations.unwrap_or_else(|| Sum::runs_of(header)),
        header_piece: header.piece,
        ..Loop::default()
    };
    Some((found, code))
}
