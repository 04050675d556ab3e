//! Translating a block's other instructions, with the code that counts them.

use super::Builder;
use crate::cost::{Units, Work};
use crate::host::{Host, Mode, Region};
use crate::points::PointKind;
use crate::stream::Held;
use crate::x86_64::block::{Decoded, Obstacle, Source, kills_flags};
use crate::x86_64::probes;
use iced_x86::{Code, FlowControl, Instruction};
use purlin_format::work::{BlockEnd, Counter, Flops};

/// A way out of an unrolled loop, whose code is still to be written.
pub(super) struct LoopExit {
    /// The end of its branch in the cache.
    end: usize,
    /// The address of the program's branch.
    branch: usize,
    /// Stands for the rounds since the loop's top.
    counter: u32,
    flags_are_dead: bool,
    target: usize,
    held: Option<Held>,
}

/// The work of several runs of a block.
pub(super) fn times(mut counter: Counter<'static>, runs: usize) -> Counter<'static> {
    let runs = runs as u32;
    counter.rounds *= runs;
    counter.instructions *= runs;
    counter.bytes *= runs;
    counter.stack_bytes *= runs;
    counter.flops.to_mut().iter_mut().for_each(|flops| flops.count *= runs);
    counter
}

impl Builder<'_> {
    /// Stands for a loop's closing branch in all its copies but the last.
    pub(super) fn leave_loop(&mut self, branch: &Instruction, counter: u32, flags_are_dead: bool) {
        let opposite = (branch.condition_code() as u8 - 1) ^ 1;
        self.work.code.put(&[0x0f, 0x80 | opposite, 0, 0, 0, 0]);
        let (end, target) = (self.work.code.here(), branch.next_ip() as usize);
        self.loop_exits.push(LoopExit {
            end,
            branch: branch.ip() as usize,
            counter,
            flags_are_dead,
            target,
            held: self.held,
        });
    }

    pub(super) fn count_loop_exit(&mut self, exit: LoopExit) {
        self.mark(exit.branch, PointKind::Serving);
        let code = &mut self.work.code;
        code.aim(exit.end, code.here());
        exit.held.into_iter().for_each(|held| code.release(held));
        match exit.flags_are_dead {
            true => code.increment(exit.counter),
            false => code.increment_by_spill(exit.counter),
        }
        self.jump(exit.target - 1, exit.target);
    }

    pub(super) fn next_counter(&self) -> u32 {
        self.first_counter + self.work.counters.len() as u32
    }

    pub(super) fn add_counter(&mut self, counter: Counter<'static>) -> u32 {
        let (within_mpi, simulated) = (self.mode == Mode::Apart, self.simulates());
        self.work.counters.push(Counter { within_mpi, simulated, ..counter });
        self.next_counter() - 1
    }

    pub(super) fn cost_of(&mut self, host: &mut dyn Host, block: &[Decoded]) -> Counter<'static> {
        let address = block.first().map_or(0, Decoded::address) as u64;
        let mut counter =
            Counter { address, instructions: block.len() as u32, ..Counter::default() };
        if let Some(Decoded { instruction: last, .. }) = block.last() {
            (counter.length, counter.rounds) = ((last.next_ip() - address) as u32, 1);
            counter.end = end_of(last);
            if matches!(counter.end, BlockEnd::Jump | BlockEnd::Branch | BlockEnd::Call) {
                counter.target = last.near_branch64().wrapping_sub(last.next_ip()) as i64;
            }
        }
        let mut has_frame = None;
        for decoded in block {
            add_work(&mut counter, &decoded.cost.fixed, || {
                *has_frame.get_or_insert_with(|| host.is_frame_pointer(decoded.address()))
            });
            has_frame.take_if(|_| decoded.writes_rbp);
            self.work.incomplete |= decoded.cost.incomplete;
        }
        counter
    }

    /// Translates a block up to its branch. Gives the counter back if that is left to the branch.
    pub(super) fn body(
        &mut self,
        host: &mut dyn Host,
        region: &Region,
        source: &Source,
        block: &[Decoded],
        mut counter: Option<u32>,
    ) -> Result<Option<u32>, Obstacle> {
        let cheap = block.iter().position(|decoded| kills_flags(&decoded.instruction));

        for (index, decoded) in block.iter().enumerate() {
            let (instruction, is_last) = (&decoded.instruction, index + 1 == block.len());
            self.point(decoded.address());
            self.record(index, decoded);
            let spills = matches!(
                instruction.flow_control(),
                FlowControl::Return | FlowControl::IndirectBranch
            );
            let flags_are_dead = || {
                let is_direct = matches!(
                    instruction.code(),
                    Code::Call_rel32_64 | Code::Jmp_rel8_64 | Code::Jmp_rel32_64
                );
                is_direct
                    && !region.volatile
                    && source.flags_are_dead(instruction.near_branch64() as usize)
            };
            match (
                counter,
                counter.filter(|_| cheap.is_none()).and_then(|_| decoded.dead_register()),
            ) {
                (Some(number), Some(register)) => {
                    // No point follows: a handler would see the count in the register.
                    self.work.code.increment_through(register, number);
                    counter = None;
                }
                (Some(number), _) if cheap == Some(index) || is_last && !spills => {
                    match cheap.is_some() || flags_are_dead() {
                        true => self.work.code.increment(number),
                        false => self.work.code.increment_by_spill(number),
                    }
                    counter = None;
                    self.point(decoded.address());
                }
                _ => {}
            }
            if instruction.flow_control() == FlowControl::Next {
                self.plain(host, index, decoded, region.counted)?;
            }
        }
        Ok(counter)
    }

    /// An instruction that goes on to the next, with its probe if it needs one.
    fn plain(
        &mut self,
        host: &mut dyn Host,
        index: usize,
        decoded: &Decoded,
        counted: bool,
    ) -> Result<(), Obstacle> {
        if let Some((units, work)) = decoded.cost.variable.filter(|_| counted) {
            let mut counter = Counter { address: decoded.address() as u64, ..Counter::default() };
            add_work(&mut counter, &work, || host.is_frame_pointer(decoded.address()));
            let counter = self.add_counter(counter);
            if units == Units::Repetitions
                && probes::needs_loop(&decoded.instruction, decoded.bytes())
            {
                self.string_loop(index, decoded, counter);
                return Ok(());
            }
            self.work.code.probe(units, counter);
            self.point(decoded.address());
        }
        if let Some(register) = self.work.code.copy(decoded).ok_or(Obstacle::Unsupported)? {
            self.cache.set_spilled(register);
        }
        Ok(())
    }
}

fn end_of(last: &Instruction) -> BlockEnd {
    match (last.code(), last.flow_control()) {
        (Code::Call_rel32_64, _) => BlockEnd::Call,
        // A transaction always aborts.
        (Code::Xbegin_rel16 | Code::Xbegin_rel32, _) => BlockEnd::Jump,
        (_, FlowControl::Next) => BlockEnd::Next,
        (_, FlowControl::UnconditionalBranch) => BlockEnd::Jump,
        (_, FlowControl::ConditionalBranch) => BlockEnd::Branch,
        (_, FlowControl::IndirectBranch) => BlockEnd::IndirectJump,
        (_, FlowControl::Return) => BlockEnd::Return,
        _ => BlockEnd::IndirectCall,
    }
}

fn add_work(counter: &mut Counter, work: &Work, has_frame: impl FnOnce() -> bool) {
    counter.bytes += work.bytes;
    counter.stack_bytes += work.stack_bytes;
    if work.frame_bytes > 0 && has_frame() {
        counter.stack_bytes += work.frame_bytes;
    }
    if let Some(flops) = work.flops {
        let list = counter.flops.to_mut();
        let same_kind =
            |known: &&mut Flops| (known.precision, known.width) == (flops.precision, flops.width);
        match list.iter_mut().find(same_kind) {
            Some(known) => known.count += flops.count,
            None => list.push(flops),
        }
    }
}
