//! Finding a function's loops before it runs.

mod reach;
mod switches;
mod unit;

use super::block::Source;
use crate::cost;
use crate::functions::{Function, Piece};
use crate::host::Host;
use crate::loops::{Loop, Nest};
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::ptr;
use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic};
use purlin_format::loops::{Graph, Node};
use reach::Callees;
use unit::{Unit, jump_target};

/// Finds the loops of the function at `address`, if they are wanted and have not been looked for.
pub fn survey(host: &mut dyn Host, source: &Source, address: usize) {
    let Some(function) = source.functions.begin_survey(address) else { return };
    let unit = Unit::decode(host, source, function);
    let Some(flow) = unit.as_ref().and_then(|unit| Flow::of(host, source, unit)) else {
        return host.unknown_loops(function.range.start);
    };
    if let Some(nest) = flow.nest(source, function) {
        source.functions.set_nest(&flow.unit.parts, Box::leak(Box::new(nest)));
    }
}

/// A unit's graph.
struct Flow<'a> {
    unit: &'a Unit,
    /// In order. Control enters each only at its start, and leaves only at its end.
    blocks: Vec<&'a [Instruction]>,
    successors: Vec<Vec<usize>>,
    graph: Graph,
}

fn start(block: &[Instruction]) -> usize {
    block[0].ip() as usize
}

fn last(block: &[Instruction]) -> &Instruction {
    &block[block.len() - 1]
}

fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3 | Mnemonic::Ud2)
}

fn calls(instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
}

impl<'a> Flow<'a> {
    /// `None` if it may lack edges.
    fn of(host: &mut dyn Host, source: &Source, unit: &'a Unit) -> Option<Self> {
        let goes_on = |one: &Instruction, next: &Instruction| {
            one.flow_control() == FlowControl::Next
                && one.next_ip() == next.ip()
                && !unit.is_target(next.ip() as usize)
        };
        let blocks: Vec<_> = unit.instructions.chunk_by(goes_on).collect();
        let block_at = |address| blocks.binary_search_by_key(&address, |block| start(block)).ok();
        let mut callees = Callees::new(host, source, unit.start);
        let successors = blocks.iter().map(|block| {
            let (end, next) = (last(block), last(block).next_ip() as usize);
            // What only a call leads to would be dead code if that did not return.
            let falls = reach::may_fall(end)
                && !unit.parts.iter().any(|part| part.end == next)
                && (!calls(end) || !unit.is_target_after_padding(next) || callees.returns(end));
            let targets = unit.targets_of(end).chain(falls.then_some(next));
            let mut nodes: Vec<_> = targets.filter_map(block_at).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        });
        let successors: Vec<_> = successors.collect();
        let graph = Graph::new(&successors, block_at(unit.start)?);

        // Code that nothing is known to lead to may be what an indirect jump leads to.
        let jumps_unseen = blocks.iter().map(|block| last(block)).any(|end| {
            end.flow_control() == FlowControl::IndirectBranch && !end.is_ip_rel_memory_operand()
        });
        let is_orphan = |(node, block): (usize, &&[Instruction])| {
            !graph.reaches(node) && !block.iter().all(is_padding)
        };
        let is_known = !(jumps_unseen && blocks.iter().enumerate().any(is_orphan));
        is_known.then_some(Self { unit, blocks, successors, graph })
    }

    /// `None` without loops.
    fn nest(&self, source: &Source, function: &Function) -> Option<Nest> {
        let naturals = Some(self.graph.loops()).filter(|found| !found.is_empty())?;
        let mut factory = InstructionInfoFactory::new();
        let mut has_flops =
            |one: &Instruction| cost::of(one, factory.info(one)).fixed.flops.is_some();
        let have_flops =
            Vec::from_iter(self.blocks.iter().map(|all| all.iter().any(&mut has_flops)));
        let node = |node: usize| {
            let (block, end) = (self.blocks[node], last(self.blocks[node]));
            Node {
                range: start(block) as u64..end.next_ip(),
                instructions: block.len() as u32,
                has_flops: have_flops[node],
                branches: end.flow_control() == FlowControl::ConditionalBranch,
                is_exit: jump_target(end).is_some_and(|target| !self.unit.holds(target)),
                successors: &self.successors[node],
                predecessors: &self.graph.predecessors[node],
            }
        };

        let callers = &*source.functions.starts_in_family(function).leak();
        let is_in_rest = function.piece == Piece::Rest;
        let make = |parent: Option<&'static Loop>, code| -> &'static Loop {
            let depth = parent.map_or(0, |parent| parent.depth + 1);
            Box::leak(Box::new(Loop { parent, depth, code, callers, is_in_rest }))
        };
        let outside = make(None, Default::default());
        let mut innermost = vec![outside; self.blocks.len()];
        for natural in naturals {
            let parent = innermost[natural.header];
            if parent.depth < source.functions.loop_depth() {
                let inner = make(Some(parent), natural.code(&node));
                natural.body.iter().for_each(|&node| innermost[node] = inner);
            }
        }

        let starts = self.blocks.iter().map(|block| start(block));
        let mut borders: Vec<_> = starts.zip(innermost.iter().copied()).collect();
        let cases = (0..self.blocks.len()).filter(|&node| self.is_inner_case(node, &innermost));
        let inner_cases = cases.map(|node| borders[node].0).collect();
        borders.dedup_by_key(|(_, inner)| ptr::from_ref(*inner));
        Some(Nest { outside, borders, inner_cases })
    }

    /// Whether a `switch` leads to a block, and no indirect jump or return from another loop does.
    fn is_inner_case(&self, node: usize, innermost: &[&'static Loop]) -> bool {
        let from = || self.graph.predecessors[node].iter().map(|&at| (at, last(self.blocks[at])));
        let switches = |end: &Instruction| end.flow_control() == FlowControl::IndirectBranch;
        from().any(|(_, end)| switches(end))
            && from().all(|(at, end)| {
                !switches(end) && !calls(end) || ptr::eq(innermost[at], innermost[node])
            })
    }
}
