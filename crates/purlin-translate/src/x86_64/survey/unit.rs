//! Decoding a function together with its cold parts.

use super::{calls, is_padding, reach, switches};
use crate::Map;
use crate::functions::{Function, Piece};
use crate::host::{CallSite, Host};
use crate::x86_64::block::Source;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use iced_x86::{FlowControl, Instruction};

/// The code of one machine frame.
#[derive(Default)]
pub struct Unit {
    pub start: usize,
    /// The function's addresses, and those of the cold parts that it leads to.
    pub parts: Vec<Range<usize>>,
    /// In order.
    pub instructions: Vec<Instruction>,
    /// Where each `switch` leads, by the address of its jump.
    cases: Map<u64, Vec<usize>>,
    /// In order.
    call_sites: Vec<CallSite>,
    /// Ascending: where control arrives other than from the instruction before.
    targets: Vec<usize>,
}

pub fn jump_target(instruction: &Instruction) -> Option<usize> {
    let target = instruction.near_branch_target() as usize;
    (target != 0 && instruction.flow_control() != FlowControl::Call).then_some(target)
}

impl Unit {
    /// `None` if some of its instructions, or of their targets, cannot be known.
    pub fn decode(host: &mut dyn Host, source: &Source, function: &Function) -> Option<Self> {
        let part_at = |address| {
            let cold = source
                .functions
                .around(address)
                .filter(|other| other.piece == Piece::Cold && other.family == function.family);
            cold.or(function.range.contains(&address).then_some(function)).map(|part| &part.range)
        };
        // A case that cannot happen may be given the address after the code.
        let is_own = |at: usize| part_at(at).or_else(|| part_at(at.wrapping_sub(1))).is_some();
        let mut unit = Self { start: function.range.start, ..Self::default() };
        let mut pending = vec![unit.start];
        while let Some(address) = pending.pop() {
            let Some(part) = part_at(address).filter(|part| !unit.parts.contains(part)) else {
                continue;
            };
            let (code, sites) = (source.instructions(part)?, host.call_sites(part.start));
            let cases = switches::cases(&code, is_own)?;
            pending.extend(code.iter().filter_map(jump_target));
            pending.extend(sites.iter().map(|site| site.landing_pad));
            pending.extend(cases.iter().flat_map(|(_, targets)| targets));
            unit.parts.push(part.clone());
            unit.instructions.extend(code);
            unit.call_sites.extend(sites);
            unit.cases.extend(cases);
        }
        unit.instructions.sort_unstable_by_key(Instruction::ip);
        unit.call_sites.sort_unstable_by_key(|site| site.range.start);
        unit.end_tables();

        let targets = unit.instructions.iter().flat_map(|one| unit.targets_of(one));
        let mut targets: Vec<_> = targets.chain([unit.start]).collect();
        targets.sort_unstable();
        targets.dedup();
        let is_followed = |&target: &usize| match unit.holds(target) {
            true => unit.index_of(target).is_some(),
            // A cold part without a symbol looks like a tail call.
            false => {
                source.functions.entered_at(target).is_some()
                    || !reach::comes_back(source, target, &unit)
            }
        };
        targets.iter().all(is_followed).then_some(Self { targets, ..unit })
    }

    /// Nothing says how long a table is, so it ends where it leads to no instruction.
    fn end_tables(&mut self) {
        let mut cases = core::mem::take(&mut self.cases);
        for targets in cases.values_mut() {
            targets.retain(|&target| self.holds(target));
            let valid = targets.iter().take_while(|&&target| self.index_of(target).is_some());
            targets.truncate(valid.count());
        }
        self.cases = cases;
    }

    fn index_of(&self, address: usize) -> Option<usize> {
        self.instructions.binary_search_by_key(&(address as u64), Instruction::ip).ok()
    }

    pub fn holds(&self, address: usize) -> bool {
        self.parts.iter().any(|part| part.contains(&address))
    }

    /// Where an instruction may lead, besides to the next one.
    pub fn targets_of(&self, instruction: &Instruction) -> impl Iterator<Item = usize> {
        let cases = self.cases.get(&instruction.ip()).into_iter().flatten().copied();
        let pad = calls(instruction).then(|| {
            let last_byte = instruction.next_ip() as usize - 1;
            let after = self.call_sites.partition_point(|site| site.range.start <= last_byte);
            self.call_sites[..after].last().filter(|site| site.range.contains(&last_byte))
        });
        cases.chain(jump_target(instruction)).chain(pad.flatten().map(|site| site.landing_pad))
    }

    pub fn is_target(&self, address: usize) -> bool {
        self.targets.binary_search(&address).is_ok()
    }

    pub fn is_target_after_padding(&self, address: usize) -> bool {
        let from = self.index_of(address).map_or(&[][..], |index| &self.instructions[index..]);
        let padding = from.iter().take_while(|one| is_padding(one)).count();
        from.iter().take(padding + 1).any(|one| self.is_target(one.ip() as usize))
    }
}
