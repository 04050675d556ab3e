//! What happens around a call of the allocator.

use super::blocks::{self, Block};
use super::functions::{Shape, Slot, is_made_by_new};
use super::ledger::Ledger;
use super::{events, is_watching, with_ledger};
use crate::arch::heap::{allocator_words, call_marked};
use crate::arch::{CallFrame, Position};
use crate::{regions, thread};
use core::sync::atomic::Ordering::Relaxed;
use purlin_translate::{Mode, through};

#[derive(Clone, Copy)]
struct Call<'a> {
    frame: CallFrame,
    slot: &'a Slot,
    /// Purlin makes it, or a library on Purlin's behalf.
    is_own: bool,
    /// A block that it makes is not counted. One that it frees always is.
    is_hidden: bool,
}

/// Every entry point's handler.
pub extern "C" fn handle(frame: CallFrame, slot: &Slot) -> usize {
    let words = allocator_words();
    let is_own = words.own_calls.get() > 0;
    let is_hidden = is_own || words.switched_off.get() > 0;
    let call = Call { frame, slot, is_own, is_hidden };
    if words.inside.get() || !is_watching() || is_made_by_new(frame.return_address()) {
        return call.forward();
    }
    if events::are_traced() && !is_hidden { call.run_as_region() } else { call.run() }
}

impl Call<'_> {
    #[inline(never)]
    fn run_as_region(self) -> usize {
        regions::within(self.slot.function.region, || self.run())
    }

    #[inline(always)]
    fn run(self) -> usize {
        let [a, b, c] = self.arguments();
        let (result, address, bytes) = match self.slot.function.shape {
            Shape::Malloc => block_is(self.forward_alone(), a),
            Shape::Aligned => block_is(self.forward_alone(), b),
            Shape::Calloc => block_is(self.forward_alone(), a.wrapping_mul(b)),
            Shape::PosixMemalign => match self.forward_alone() {
                // SAFETY: the call has just stored the block's address there.
                result if result as i32 == 0 => (result, unsafe { *(a as *const usize) }, c),
                result => (result, 0, 0),
            },
            Shape::Realloc => self.reallocate(a, b),
            Shape::ReallocArray => self.reallocate(a, b.saturating_mul(c)),
            Shape::New => self.construct(a),
            Shape::Free => {
                if let Some(block) = blocks::remove(a) {
                    self.count_free(block);
                }
                return self.forward_alone();
            }
        };
        if address != 0 && !self.is_hidden {
            let count = |ledger: &mut Ledger| {
                ledger.allocate(address, bytes as u64, self.frame)?;
                events::changed(ledger, bytes as u64, true, !self.is_hidden);
                Some(())
            };
            with_ledger(count);
        }
        result
    }

    #[inline(always)]
    fn count_free(self, block: Block) {
        with_ledger(|ledger| {
            if ledger.owns(block) {
                ledger.free(block)?;
                events::changed(ledger, block.bytes, false, !self.is_hidden);
            }
            Some(())
        });
    }

    /// Counts as a `free` and then an allocation.
    fn reallocate(self, address: usize, bytes: usize) -> (usize, usize, usize) {
        let old = blocks::remove(address);
        let result = self.forward_alone();
        match old {
            // It failed, and the block is as it was. For no bytes, null says that it was freed.
            Some(block) if result == 0 && bytes != 0 => _ = blocks::insert(address, block),
            Some(block) => self.count_free(block),
            None => {}
        }
        block_is(result, bytes)
    }

    /// A `new` that reaches `malloc` through a function of its own has been counted there.
    #[inline(always)]
    fn construct(self, bytes: usize) -> (usize, usize, usize) {
        let newest = || with_ledger(|ledger| Some(ledger.newest));
        let (before, result, after) = (newest(), self.forward(), newest());
        let is_counted = before != after && after.is_some_and(|(_, address)| address == result);
        (result, if is_counted { 0 } else { result }, bytes)
    }

    #[inline(always)]
    fn arguments(self) -> [usize; 3] {
        const POSITIONS: [Position; 3] = [Position::new(0), Position::new(1), Position::new(2)];
        let [a, b, c] = POSITIONS;
        [self.frame.get(a), self.frame.get(b), self.frame.get(c)]
    }

    /// Forwards the call, and only forwards those that the allocator makes within it.
    #[inline(always)]
    fn forward_alone(self) -> usize {
        let inside = &allocator_words().inside;
        inside.set(true);
        let result = self.forward();
        inside.set(false);
        result
    }

    #[inline(always)]
    fn forward(self) -> usize {
        let ([a, b, c], mut real) = (self.arguments(), self.slot.start.load(Relaxed));
        if purlin_translate::is_active() && !self.is_own {
            real = through(real, if thread::is_in_mpi() { Mode::Apart } else { Mode::Program });
        }
        // SAFETY: the arguments go to the function that the caller meant, which takes at most three.
        unsafe { call_marked(a, b, c, real) }
    }
}

/// For a function whose result is the new block: the result, the block's address, and its bytes.
#[inline(always)]
fn block_is(result: usize, bytes: usize) -> (usize, usize, usize) {
    (result, result, bytes)
}
