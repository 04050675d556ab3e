//! Translating the instruction that ends a block.

use super::Builder;
use crate::cache::{ExitKind, Place};
use crate::points::PointKind;
use crate::x86_64::assembler::{JMP_SHORT, JRCXZ, distance};
use crate::x86_64::block::{Decoded, Obstacle};
use crate::x86_64::state::register::{RAX, RCX};
use crate::x86_64::state::{FILTER, LAST_SYSCALL, SPILL_A, SPILL_C};
use iced_x86::{Code, FlowControl, Instruction};

/// A call whose thunk is still to be written.
pub(super) struct Call {
    /// The end of the `call` instruction in the cache.
    end: usize,
    address: usize,
    returns_to: usize,
    /// `None` if it is in RAX.
    target: Option<Place>,
}

impl Builder<'_> {
    /// The last instruction of a block. An indirect branch may still have the counting to do.
    pub(super) fn transfer(
        &mut self,
        block: &[Decoded],
        counter: Option<u32>,
        volatile: bool,
    ) -> Result<bool, Obstacle> {
        let decoded = block.last().ok_or(Obstacle::Unknown)?;
        let (instruction, from) = (&decoded.instruction, decoded.address());
        let (target, next) = (instruction.near_branch64() as usize, instruction.next_ip() as usize);
        match instruction.code() {
            Code::Jmp_rel8_64 | Code::Jmp_rel32_64 => self.jump(from, target),
            Code::Call_rel32_64 | Code::Call_rm64 => return Ok(self.call(instruction, volatile)),
            Code::Jmp_rm64 => {
                self.indirect(instruction, counter);
                let table = self.jumps().offset();
                self.unless_loop(block, |this| {
                    this.work.code.with_table_entry(&[0xff, 0x24], table)
                });
            }
            Code::Retnq | Code::Retnq_imm16 => {
                self.indirect(instruction, counter);
                self.report_return(from);
                // mov rcx, entry; mov [rsp], rcx. A real `ret` keeps the processor's predictions paired.
                let table = self.returns().offset();
                self.work.code.with_table_entry(&[0x48, 0x8b, 0x0c], table);
                self.work.code.put(&[0x48, 0x89, 0x0c, 0x24]);
                self.mark(from, PointKind::Returning);
                self.work.code.put(decoded.bytes());
            }
            Code::Syscall => {
                self.syscall(decoded.address(), next);
                return Ok(true);
            }
            // A transaction may always abort, so it does: mov eax, 0
            Code::Xbegin_rel16 | Code::Xbegin_rel32 => {
                self.work.code.put(&[0xb8, 0, 0, 0, 0]);
                self.jump(from, target);
            }
            _ if instruction.is_jcc_short_or_near() && self.left_behind(from, target).is_some() => {
                let opposite = (instruction.condition_code() as u8 - 1) ^ 1;
                let not_taken = self.work.code.forward(0x70 | opposite);
                self.jump(from, target);
                self.work.code.land(not_taken);
                return Ok(true);
            }
            _ if instruction.is_jcc_short_or_near() => {
                let condition = instruction.condition_code() as u8 - 1;
                self.exit(
                    &[0x0f, 0x80 | condition],
                    ExitKind::Branch(self.destination(from, target, false), target < next),
                );
                return Ok(true);
            }
            // `jrcxz` and `loop` have only a short form.
            _ if instruction.flow_control() == FlowControl::ConditionalBranch => {
                let (_, opcode) = decoded.bytes().split_last().ok_or(Obstacle::Unknown)?;
                self.work.code.put(opcode);
                self.work.code.put(&[2]);
                let not_taken = self.work.code.forward(JMP_SHORT);
                self.jump(from, target);
                self.work.code.land(not_taken);
                return Ok(true);
            }
            // Traps, and what only may trap. What follows is seldom code.
            _ => {
                self.work.code.copy(decoded).ok_or(Obstacle::Unsupported)?;
                self.fall_to(next);
            }
        }
        Ok(false)
    }

    /// Spills RAX and RCX, and loads the branch's target into RAX.
    fn indirect(&mut self, branch: &Instruction, counter: Option<u32>) {
        self.cache.set_spilled(RAX);
        let code = &mut self.work.code;
        code.store(SPILL_A, RAX);
        match branch.flow_control() {
            // mov rax, [rsp]
            FlowControl::Return => code.put(&[0x48, 0x8b, 0x04, 0x24]),
            _ => code.load_target(branch),
        }
        code.store(SPILL_C, RCX);
        if let Some(counter) = counter {
            code.increment_through(RCX, counter);
        }
    }

    /// A real `call`, to a thunk that puts the program's own return address on the stack.
    /// Says whether the code after it follows.
    fn call(&mut self, call: &Instruction, volatile: bool) -> bool {
        let (place, returns_to) =
            (self.place(call.ip() as usize).call_site(), call.next_ip() as usize);
        // A return is predicted only if it goes to its own call's entry, so a call has one copy.
        if let Some(existing) = self
            .cache
            .translation(place)
            .filter(|&at| !volatile && distance(self.work.code.here(), at).is_some())
        {
            self.work.code.jump(existing);
            return false;
        }
        if !volatile {
            self.blocks.push((place, self.work.code.here()));
        }
        let target = (call.code() == Code::Call_rel32_64)
            .then(|| self.destination(place.address, call.near_branch64() as usize, true));
        if target.is_none() {
            self.indirect(call, None);
        }
        self.work.code.put(&[0xe8, 0, 0, 0, 0]);
        self.calls.push(Call {
            end: self.work.code.here(),
            address: place.address,
            returns_to,
            target,
        });
        self.entry(self.returns(), returns_to);
        true
    }

    pub(super) fn thunk(&mut self, Call { end, address, returns_to, target }: Call) {
        self.mark(address, PointKind::Pushed);
        let code = &mut self.work.code;
        let is_low = i32::try_from(returns_to).is_ok();
        if target.is_some() && !is_low {
            code.put(&returns_to.to_le_bytes());
        }
        code.aim(end, code.here());
        if is_low {
            // mov qword ptr [rsp], returns_to
            code.put(&[0x48, 0xc7, 0x04, 0x24]);
            code.put32(returns_to);
        } else if target.is_some() {
            // lea rsp, [rsp + 8]; push the word above
            code.put(&[0x48, 0x8d, 0x64, 0x24, 0x08]);
            self.mark(address, PointKind::Branching);
            self.work.code.put(&[0xff, 0x35]);
            self.work.code.put32(19usize.wrapping_neg());
            self.mark(address, PointKind::Pushed);
        } else {
            // mov [rsp], rcx
            code.constant(RCX, returns_to);
            code.put(&[0x48, 0x89, 0x0c, 0x24]);
        }
        match target {
            Some(target) => self.exit(&[0xe9], ExitKind::Branch(target, false)),
            None => {
                let table = self.jumps().offset();
                self.work.code.with_table_entry(&[0xff, 0x24], table)
            }
        }
    }

    /// Most system calls are made from the cache. RCX is free, since they overwrite it.
    fn syscall(&mut self, address: usize, next: usize) {
        let code = &mut self.work.code;
        // mov gs:[LAST_SYSCALL], eax; movzx ecx, al; movzx ecx, byte ptr gs:[rcx + FILTER]
        code.put(&[0x65, 0x89, 0x04, 0x25]);
        code.put32(LAST_SYSCALL);
        code.put(&[0x0f, 0xb6, 0xc8, 0x65, 0x0f, 0xb6, 0x89]);
        code.put32(FILTER);
        let harmless = code.forward(JRCXZ);
        let after = self.place(next).approached(self.functions.approach(address, next));
        self.exit(&[0xe9], ExitKind::Syscall(after));
        self.work.code.land(harmless);
        self.point(address);
        self.work.code.put(&[0x0f, 0x05]);
        self.cache.add_point(self.work.code.here(), after, PointKind::AfterSyscall, self.held);
        self.work.code.constant(RCX, next);
    }
}
