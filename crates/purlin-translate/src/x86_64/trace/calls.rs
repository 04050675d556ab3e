//! The code that reports calls and returns.

use super::Builder;
use crate::cache::{ExitKind, Place};
use crate::hooks::{self, Hook};
use crate::host::Mode;
use crate::loops::Approach;
use crate::points::PointKind;
use crate::x86_64::assembler::JRCXZ;
use crate::x86_64::block::Decoded;
use crate::x86_64::glue;
use crate::x86_64::state::MARKS;
use crate::x86_64::state::register::RCX;
use core::sync::atomic::Ordering::Relaxed;
use iced_x86::{FlowControl, Instruction, Mnemonic, Register};

impl Builder<'_> {
    pub(super) fn reports_calls(&self) -> bool {
        self.mode == Mode::Program && hooks::installed().is_some()
    }

    /// Where a branch of the instruction at `from` leads.
    pub(super) fn destination(&self, from: usize, to: usize, is_call: bool) -> Place {
        let approach = if is_call { Approach::Unknown } else { self.functions.approach(from, to) };
        self.place(to).past_entry(self.functions.continues(from, to, is_call)).approached(approach)
    }

    /// RAX and RCX must have been spilled.
    fn hook(&mut self, hook: Hook) {
        let code = &mut self.work.code;
        // lea rax, [the code after the jump]
        code.put(&[0x48, 0x8d, 0x05, 0, 0, 0, 0]);
        let end = code.here();
        code.jump(glue::hook(hook));
        code.aim(end, code.here());
    }

    /// Calls a hook, and keeps all registers.
    pub(super) fn report(&mut self, hook: Hook, argument: usize) {
        self.work.code.spill_both();
        self.work.code.constant(RCX, argument);
        self.hook(hook);
        self.work.code.restore_both();
    }

    /// Starts a trace. No point lies before the hook, so a signal cannot make it run twice.
    pub(super) fn report_entry(&mut self, place: Place) {
        let Some(token) = self.functions.entered_at(place.address).map(|found| found.token) else {
            return;
        };
        self.entered = Some(place.address);
        if !place.is_past_entry() {
            self.mark(place.address, PointKind::Overhead);
            self.report(Hook::Entered, token);
        }
    }

    /// Within the `ret` at `from`, whose target is in RAX.
    pub(super) fn report_return(&mut self, from: usize) {
        if self.reports_calls() {
            // movzx ecx, sp; mov rcx, gs:[rcx + MARKS]
            self.work.code.put(&[0x0f, 0xb7, 0xcc, 0x65, 0x48, 0x8b, 0x89]);
            self.work.code.put32(MARKS);
            let unmarked = self.work.code.forward(JRCXZ);
            self.mark(from, PointKind::Overhead);
            self.hook(Hook::Returned);
            // mov rax, [rsp]
            self.work.code.put(&[0x48, 0x8b, 0x04, 0x24]);
            self.work.code.land(unmarked);
            self.mark(from, PointKind::Branching);
        }
    }

    /// Before a block's branch, by when an unwinder has popped all that it is going to. The
    /// instruction at `next` follows.
    pub(super) fn report_move(&mut self, block: &[Decoded], next: usize) {
        let instructions = || block.iter().map(|decoded| &decoded.instruction);
        if instructions().any(|one| matches!(one.mnemonic(), Mnemonic::Std | Mnemonic::Popfq)) {
            glue::MAY_RUN_DOWNWARDS.store(true, Relaxed);
        }
        let end = block.last().map(|last| last.instruction.flow_control());
        let jumps = end == Some(FlowControl::IndirectBranch);
        // A function that only gives its arrays back goes on afterwards.
        let leaves = |one: &Instruction| {
            jumps
                || end == Some(FlowControl::Return)
                || ![Register::None, Register::RBP].contains(&one.memory_base())
        };
        if self.reports_calls() && instructions().any(|one| loads_stack(one) && leaves(one)) {
            self.mark(next, PointKind::Overhead);
            self.report(Hook::Moved, jumps.into());
            self.mark(next, PointKind::Serving);
        }
    }

    /// Emits `jump`, the end of an indirect jump to RAX, but keeps a `switch` whose case is its
    /// function's first instruction from being taken for a call.
    pub(super) fn unless_loop(&mut self, block: &[Decoded], jump: impl FnOnce(&mut Self)) {
        let from = block.last().map_or(0, Decoded::address);
        let start = self.functions.around(from).map(|function| function.range.start);
        let Some(start) = start.filter(|_| is_switch(block)) else { return jump(self) };
        let (loops, _) = self.work.code.if_rax_is(start);
        jump(self);
        self.work.code.land(loops);
        self.work.code.restore_both();
        self.exit(&[0xe9], ExitKind::Branch(self.destination(from, start, false), false));
    }
}

/// Whether it may take the stack pointer out of the current frame.
fn loads_stack(instruction: &Instruction) -> bool {
    let operands = [instruction.op0_register(), instruction.op1_register()];
    match instruction.mnemonic() {
        Mnemonic::Mov | Mnemonic::Pop => {
            operands[0] == Register::RSP && operands[1] != Register::RBP
        }
        Mnemonic::Xchg => operands.contains(&Register::RSP),
        _ => false,
    }
}

/// Whether a block ends with a jump through a table of addresses, or of distances.
fn is_switch(block: &[Decoded]) -> bool {
    let Some((jump, before)) = block.split_last() else { return false };
    let jump = &jump.instruction;
    let adds_to_target = |Decoded { instruction, .. }: &Decoded| {
        instruction.mnemonic() == Mnemonic::Add
            && instruction.op0_register() == jump.op0_register()
            && instruction.op1_register().is_gpr64()
    };
    jump.memory_base() == Register::None && jump.memory_index() != Register::None
        || before.last().is_some_and(adds_to_target)
}
