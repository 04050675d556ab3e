//! Where code outside a unit leads.

use super::unit::{Unit, jump_target};
use crate::Map;
use crate::host::Host;
use crate::x86_64::block::Source;
use alloc::vec;
use iced_x86::{FlowControl, Instruction};

/// A search gives up after this many instructions,
const MOST_STEPS: usize = 400;
/// and follows calls this deep.
const DEEPEST_CALL: u32 = 3;

enum Step {
    Found,
    DeadEnd,
    GoesOn,
}

/// Whether direct branches lead from `start` to what `judge` looks for; `None` if that is not known.
fn search(
    source: &Source,
    start: usize,
    mut judge: impl FnMut(&Instruction) -> Step,
) -> Option<bool> {
    let (mut pending, mut seen) = (vec![start], Map::default());
    while let Some(address) = pending.pop() {
        if seen.insert(address, ()).is_some() {
            continue;
        }
        let instruction = source.decoder(address).decode();
        if instruction.is_invalid() || seen.len() > MOST_STEPS {
            return None;
        }
        match judge(&instruction) {
            Step::Found => return Some(true),
            Step::DeadEnd => continue,
            Step::GoesOn => pending.extend(jump_target(&instruction)),
        }
        pending.extend(may_fall(&instruction).then_some(instruction.next_ip() as usize));
    }
    Some(false)
}

/// Whether the next instruction may run after it, if any call returns.
pub fn may_fall(instruction: &Instruction) -> bool {
    use FlowControl::*;
    !matches!(instruction.flow_control(), UnconditionalBranch | IndirectBranch | Return | Exception)
}

/// Whether the code at `start` is seen to jump into the middle of a unit.
pub fn comes_back(source: &Source, start: usize, unit: &Unit) -> bool {
    let judge = |instruction: &Instruction| match instruction.ip() as usize {
        address if address == unit.start => Step::DeadEnd,
        address if unit.holds(address) => Step::Found,
        _ => Step::GoesOn,
    };
    search(source, start, judge) == Some(true)
}

/// Tells calls such as that of `abort`, after which a compiler puts unrelated code.
pub struct Callees<'a> {
    host: &'a mut dyn Host,
    source: &'a Source<'a>,
    /// An address in the module.
    caller: usize,
    /// Whether each returns, by its address or that of its slot.
    known: Map<usize, bool>,
    depth: u32,
}

impl<'a> Callees<'a> {
    pub fn new(host: &'a mut dyn Host, source: &'a Source<'a>, caller: usize) -> Self {
        Self { host, source, caller, known: Map::default(), depth: 0 }
    }

    /// Whether the target of a call or of an indirect jump may return.
    pub fn returns(&mut self, branch: &Instruction) -> bool {
        let slot = branch.is_ip_rel_memory_operand().then(|| branch.ip_rel_memory_address());
        let target = slot.unwrap_or(branch.near_branch_target()) as usize;
        if let Some(&known) = self.known.get(&target) {
            return known;
        }
        let returns = match slot {
            Some(_) => !self.host.never_returns(self.caller, target),
            None if target == 0 || self.depth == DEEPEST_CALL => return true,
            None => self.reaches_return(target),
        };
        self.known.insert(target, returns);
        returns
    }

    fn reaches_return(&mut self, start: usize) -> bool {
        self.depth += 1;
        let found = search(self.source, start, |instruction| match instruction.flow_control() {
            FlowControl::Return => Step::Found,
            FlowControl::IndirectBranch if self.returns(instruction) => Step::Found,
            _ if super::calls(instruction) && !self.returns(instruction) => Step::DeadEnd,
            _ => Step::GoesOn,
        });
        self.depth -= 1;
        found != Some(false)
    }
}
