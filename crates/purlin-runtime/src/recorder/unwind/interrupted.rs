//! Walking a stack from any instruction, within a signal handler: no lock and no allocation.

use super::{Base, End, Place, Readable, Rule, any_rule_in, end_in};
use crate::arch::signal::{RED_ZONE, interrupted, register_place};
use crate::arch::{DWARF_RETURN_ADDRESS, PAGE, Registers};
use crate::guest::loader::Object;
use core::ops::Range;
use gimli::{Operation, Reader, Register, RegisterRule};
use gimli::{UnwindContext, UnwindContextStorage, UnwindTableRow};

/// Keeps the room for working out a rule on the stack.
struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); 48];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}

/// What the unwind tables say of one instruction.
#[derive(Clone, Copy)]
pub struct Step(Way);

#[derive(Clone, Copy)]
enum Way {
    /// With a register, the frame is counted from that, as in a prologue that realigns the stack.
    Rule(Rule, Option<Register>),
    End(End),
}

impl Step {
    /// For code that no object holds.
    pub const UNKNOWN: Self = Self(Way::End(End::Unknown));

    pub fn at(object: &Object, address: usize) -> Self {
        let mut context = UnwindContext::<usize, OnStack>::new_in();
        Self(match any_rule_in(object, address, &mut context) {
            Some((rule, register)) => Way::Rule(rule, register),
            None => Way::End(end_in(object, address, &mut context).unwrap_or(End::Unknown)),
        })
    }
}

/// The frame of a lazy PLT stub, which has pushed a word from some byte of its sixteen on.
/// `rest` follows the expression's first operation, which gave `place`.
pub(super) fn in_stub<R: Reader>(
    place: Place,
    mut rest: impl FnMut() -> Option<Operation<R>>,
    address: usize,
) -> Option<Place> {
    use Operation::*;
    let [
        Some(RegisterOffset { register: Register(DWARF_RETURN_ADDRESS), offset: 0, .. }),
        Some(UnsignedConstant { value: 15 }),
        Some(And),
        Some(UnsignedConstant { value: pushed_from }),
        Some(Ge),
        Some(UnsignedConstant { value: 3 }),
        Some(Shl),
        Some(Plus),
        None,
    ] = core::array::from_fn(|_| rest())
    else {
        return None;
    };
    let pushed = if address as u64 & 15 >= pushed_from { 8 } else { 0 };
    let offset = place.offset.checked_add(pushed)?;
    (place.base == Base::StackPointer).then_some(Place { offset, ..place })
}

/// A walk under way.
pub struct Walk {
    /// An interrupted instruction is given as if a call ended with its first byte.
    pub at: Registers,
    /// The signal's context that has all of this frame's registers, if there is one.
    context: Option<usize>,
    own_stack: Range<usize>,
    readable: Readable,
}

impl Walk {
    pub fn new(at: Registers, context: Option<usize>, own_stack: Range<usize>) -> Self {
        // An epilogue's rule still names the words that it has popped.
        let start = at.stack.saturating_sub(RED_ZONE).max(at.stack & !(PAGE - 1));
        let known = if own_stack.contains(&at.stack) { start..own_stack.end } else { 0..0 };
        Self { at, context, own_stack, readable: Readable(known) }
    }

    /// A word of the stack, or of any memory that proves readable.
    pub fn word(&mut self, address: usize) -> Option<usize> {
        self.readable.word(address)
    }

    /// Moves to the caller, by the step for the present address.
    pub fn step(&mut self, step: &Step) -> Result<(), End> {
        let context = self.context.take();
        match step.0 {
            Way::Rule(ref rule, register) => {
                let value =
                    |Register(number)| Readable(0..0).word(register_place(context?, number)?);
                let base = register.map_or(Some(0), value).ok_or(End::Unknown)?;
                let caller = rule.caller_by(&self.at, base, &mut self.readable);
                self.at = caller.ok_or(End::Unknown)?;
            }
            Way::End(End::Signal) => {
                let context = self.at.stack;
                let at = interrupted(context, |address| self.word(address)).ok_or(End::Unknown)?;
                *self = Self::new(at, Some(context), self.own_stack.clone());
            }
            Way::End(end) => return Err(end),
        }
        Ok(())
    }
}
