//! Walking the stack by the call-frame information, so that frame pointers are not needed.
//!
//! Each return address's rule is worked out once. Where there is no rule, or one that this
//! cannot follow, the walk ends: it never guesses a frame.

mod interrupted;

pub use interrupted::{Step, Walk};

use crate::arch::{
    DWARF_BASES, DWARF_RETURN_ADDRESS, DWARF_STACK_POINTER, PAGE, Registers, thread_identity,
};
use crate::guest::hash::Map;
use crate::guest::{is_readable, loader, on_spare_stack};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use gimli::UnwindContextStorage as Storage;
use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, NativeEndian, Operation, Register, RegisterRule,
};
use gimli::{EndianSlice, FrameDescriptionEntry, UnwindContext, UnwindExpression, UnwindSection};

/// The rules that a thread remembers before it starts afresh.
const MAX_RULES: usize = 3500;
const RECENT: usize = 1024;

/// What an address is counted from.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    First,
    Second,
    StackPointer,
    /// The canonical frame address: the caller's stack pointer.
    Frame,
}

#[derive(Clone, Copy)]
struct Place {
    base: Base,
    offset: i32,
}

impl Place {
    fn new(register: Register, offset: i64) -> Option<Self> {
        let known = [
            (DWARF_BASES[0], Base::First),
            (DWARF_BASES[1], Base::Second),
            (DWARF_STACK_POINTER, Base::StackPointer),
        ];
        let (_, base) = known.into_iter().find(|&(number, _)| number == register.0)?;
        Some(Self { base, offset: offset.try_into().ok()? })
    }

    #[inline(always)]
    fn address(self, at: &Registers, frame: usize) -> usize {
        let base = match self.base {
            Base::First => at.bases[0],
            Base::Second => at.bases[1],
            Base::StackPointer => at.stack,
            Base::Frame => frame,
        };
        base.wrapping_add_signed(self.offset as isize)
    }
}

/// How to get from a function to its caller.
#[derive(Clone, Copy)]
struct Rule {
    frame: Place,
    /// The frame address is stored at `frame`, as in a function that realigns its stack.
    indirect: bool,
    /// Where the caller's base registers are, if they were saved.
    saved: [Option<Place>; 2],
}

/// Room to work out a rule in.
pub type Context = UnwindContext<usize>;

type Bytes<'a> = EndianSlice<'a, NativeEndian>;

/// The entry for the function that holds `address`, and what it takes to read that.
fn entry_for<'a>(
    object: &'a loader::Object,
    address: usize,
) -> Option<(FrameDescriptionEntry<Bytes<'a>>, EhFrame<Bytes<'a>>, BaseAddresses)> {
    let index_address = object.segments(libc::PT_GNU_EH_FRAME).next()?.start;
    let bases = BaseAddresses::default().set_eh_frame_hdr(index_address as u64);
    let index =
        EhFrameHdr::new(object.memory_from(index_address)?, NativeEndian).parse(&bases, 8).ok()?;
    let section_address = index.eh_frame_ptr().direct().ok()?;
    let section = EhFrame::new(object.memory_from(section_address as usize)?, NativeEndian);
    let bases = bases.set_eh_frame(section_address);
    let entry = index
        .table()?
        .fde_for_address(&section, &bases, address as u64, EhFrame::cie_from_offset)
        .ok()?;
    Some((entry, section, bases))
}

/// Whether `address` is a function's first.
pub fn starts_function(object: &loader::Object, address: usize) -> bool {
    entry_for(object, address).is_some_and(|(entry, ..)| entry.initial_address() == address as u64)
}

/// The start of the code around `address`, and the address of its table for exceptions.
pub fn exception_table(object: &loader::Object, address: usize) -> Option<(usize, usize)> {
    let (entry, ..) = entry_for(object, address)?;
    Some((entry.initial_address() as usize, entry.lsda()?.direct().ok()? as usize))
}

/// Whether a call that returns to `address` is made near the start of `function`'s own code, and
/// not by a copy of it that was inlined.
pub fn is_in_prologue(address: usize, function: usize) -> bool {
    const NEAR: usize = 512;
    let start = |object: &loader::Object, call, _: &mut Context| {
        Some(entry_for(object, call)?.0.initial_address() as usize)
    };
    address.wrapping_sub(function) < NEAR && at_call(address, start) == Some(function)
}

fn rule_in(object: &loader::Object, address: usize, context: &mut Context) -> Option<Rule> {
    let (rule, register) = any_rule_in(object, address, context)?;
    register.is_none().then_some(rule)
}

/// Also gives the register that the frame is counted from, if [`Registers`] lacks it.
fn any_rule_in(
    object: &loader::Object,
    address: usize,
    context: &mut UnwindContext<usize, impl Storage<usize>>,
) -> Option<(Rule, Option<Register>)> {
    let (entry, section, bases) = entry_for(object, address)?;
    let row = entry.unwind_info_for_address(&section, &bases, context, address as u64).ok()?;
    if entry.is_signal_trampoline()
        || row.register(Register(DWARF_RETURN_ADDRESS)) != Some(RegisterRule::Offset(-8))
    {
        return None;
    }

    // Compilers use two expressions: a register plus an offset, and the word stored there.
    let simple = |expression: &UnwindExpression<usize>| {
        let mut steps = expression.get(&section).ok()?.operations(entry.cie().encoding());
        let Operation::RegisterOffset { register, offset, .. } = steps.next().ok()?? else {
            return None;
        };
        let indirect = match (steps.next().ok()?, steps.next().ok()?) {
            (None, _) => false,
            (Some(Operation::Deref { size: 8, .. }), None) => true,
            _ => return None,
        };
        Some((Place::new(register, offset)?, indirect))
    };
    let stub = |expression: &UnwindExpression<usize>| {
        let mut steps = expression.get(&section).ok()?.operations(entry.cie().encoding());
        let Operation::RegisterOffset { register, offset, .. } = steps.next().ok()?? else {
            return None;
        };
        let rest = || steps.next().ok().flatten();
        Some((interrupted::in_stub(Place::new(register, offset)?, rest, address)?, false))
    };
    let ((frame, indirect), other) = match *row.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => match Place::new(register, offset) {
            Some(place) => ((place, false), None),
            None => {
                let place = Place { base: Base::Frame, offset: offset.try_into().ok()? };
                ((place, false), Some(register))
            }
        },
        CfaRule::Expression(ref it) => (simple(it).or_else(|| stub(it))?, None),
    };
    let saved = |register| match row.register(Register(register)) {
        None | Some(RegisterRule::SameValue) => Some(None),
        Some(RegisterRule::Offset(offset)) => {
            Some(Some(Place { base: Base::Frame, offset: offset.try_into().ok()? }))
        }
        Some(RegisterRule::Expression(expression)) => {
            simple(&expression).filter(|(_, indirect)| !indirect).map(|(place, _)| Some(place))
        }
        Some(_) => None,
    };
    let saved = [saved(DWARF_BASES[0])?, saved(DWARF_BASES[1])?];
    Some((Rule { frame, indirect, saved }, other))
}

/// Whether the frame of the instruction at `address` is found through the frame pointer.
pub fn is_frame_pointer(object: &loader::Object, address: usize, context: &mut Context) -> bool {
    rule_in(object, address, context).is_some_and(|rule| rule.frame.base == Base::First)
}

/// This thread's stack; empty if that cannot be told. `pthread_getattr_np` would allocate, which a
/// signal handler must not.
pub fn own_stack() -> Range<usize> {
    unsafe extern "C" {
        static __libc_stack_end: usize;
    }
    /// glibc's descriptor of a thread is longer than this, and lies at the end of its stack.
    const DESCRIPTOR_WORDS: usize = 256;
    let descriptor = thread_identity();
    // SAFETY: these words are the descriptor's, and any value is a valid one.
    let word = |index| unsafe { (descriptor as *const usize).add(index).read_volatile() };
    let is_block = |block: &Range<usize>| {
        (PAGE..descriptor).contains(&block.start)
            && (8 * DESCRIPTOR_WORDS..=8 * PAGE).contains(&block.end.wrapping_sub(descriptor))
            // The thread's id lies before an address, and may add up with it to such an end.
            && (libc::PTHREAD_STACK_MIN..1 << 40).contains(&block.len())
    };
    // It holds the stack's start and size side by side, but not in the first thread.
    let mut pairs =
        (1..DESCRIPTOR_WORDS).map(|at| word(at - 1)..word(at - 1).wrapping_add(word(at)));
    if let Some(block) = pairs.find(is_block) {
        return block;
    }
    if !purlin_format::system::is_first_thread() {
        return 0..0;
    }
    let limit = rustix::process::getrlimit(rustix::process::Resource::Stack).current;
    // SAFETY: the loader sets it once.
    let end = unsafe { __libc_stack_end }.next_multiple_of(PAGE);
    end.saturating_sub(limit.unwrap_or(u64::MAX).min(1 << 40) as usize)..end
}

/// Why a walk cannot go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It has reached the thread's first function.
    Bottom,
    /// It has reached the return from a signal handler.
    Signal,
    /// There is no rule that it can follow.
    Unknown,
}

fn end_in(
    object: &loader::Object,
    address: usize,
    context: &mut UnwindContext<usize, impl Storage<usize>>,
) -> Option<End> {
    let (entry, section, bases) = entry_for(object, address)?;
    if entry.is_signal_trampoline() {
        return Some(End::Signal);
    }
    // `makecontext` plants a function's first address as a return address.
    if starts_function(object, address + 1) {
        return None;
    }
    let row = entry.unwind_info_for_address(&section, &bases, context, address as u64).ok()?;
    let rule = row.register(Register(DWARF_RETURN_ADDRESS));
    matches!(rule, None | Some(RegisterRule::Undefined)).then_some(End::Bottom)
}

/// Reads the tables at the call before a return address, which takes some 20 KB of stack.
fn at_call<T>(
    return_address: usize,
    read: fn(&loader::Object, usize, &mut Context) -> Option<T>,
) -> Option<T> {
    let call = return_address.wrapping_sub(1);
    on_spare_stack(|| {
        loader::with_object_at(call, |object| read(object, call, &mut Context::new()))
    })??
}

/// The part of the stack that is known to be readable.
struct Readable(Range<usize>);

impl Readable {
    #[inline(always)]
    fn word(&mut self, address: usize) -> Option<usize> {
        if !address.is_multiple_of(8) {
            return None;
        }
        if !self.0.contains(&address) {
            // On a coroutine's stack, whose end is not known, each new page is tried first.
            let page = address & !(PAGE - 1);
            self.0 =
                (page != 0 && is_readable(address)).then_some(page..page.saturating_add(PAGE))?;
        }
        // SAFETY: the word is aligned, and lies in the live part of the stack or a tried page.
        Some(unsafe { (address as *const usize).read_volatile() })
    }
}

impl Rule {
    #[inline(always)]
    fn caller(&self, at: &Registers, stack: &mut Readable) -> Option<Registers> {
        self.caller_by(at, 0, stack)
    }

    /// `other` is the value of the register that [`any_rule_in`] gave.
    #[inline(always)]
    fn caller_by(&self, at: &Registers, other: usize, stack: &mut Readable) -> Option<Registers> {
        let place = self.frame.address(at, other);
        let frame = if self.indirect { stack.word(place)? } else { place };
        if frame <= at.stack {
            return None;
        }
        let mut bases = at.bases;
        for (base, saved) in bases.iter_mut().zip(&self.saved) {
            if let Some(place) = saved {
                *base = stack.word(place.address(at, frame))?;
            }
        }
        let return_address = stack.word(frame - 8).filter(|&address| address != 0)?;
        Some(Registers { return_address, stack: frame, bases })
    }
}

/// All that a walk depended on. While that is unchanged another walk would give the same, and
/// checking it takes loads that need not wait for each other.
#[derive(Default)]
pub struct Trail {
    /// The first return address and stack pointer; zeros if the walk cannot be repeated.
    start: (usize, usize),
    /// The first base registers, where they mattered.
    bases: [Option<usize>; 2],
    /// Addresses on the stack and their words, in the order of the walk.
    words: Vec<(usize, usize)>,
}

impl Trail {
    #[inline(always)]
    pub fn holds_from(&self, at: &Registers) -> bool {
        // SAFETY: all before it have matched, so a walk would now read this word of our own stack.
        let is_same =
            |&(address, word)| unsafe { (address as *const usize).read_volatile() } == word;
        self.start == (at.return_address, at.stack)
            && self.bases[0].is_none_or(|base| base == at.bases[0])
            && self.bases[1].is_none_or(|base| base == at.bases[1])
            && self.words.iter().all(is_same)
    }
}

/// One thread's unwinder.
pub struct Unwinder {
    /// In front of `rules`, because one load is faster than any probe.
    recent: Vec<(usize, Option<Rule>)>,
    rules: Map<usize, Option<Rule>>,
    ends: Map<usize, End>,
    stack: Range<usize>,
}

impl Unwinder {
    /// For the calling thread.
    pub fn new() -> Self {
        Self::remembering(RECENT)
    }

    /// One for walks that are few.
    pub fn small() -> Self {
        Self::remembering(RECENT / 8)
    }

    fn remembering(recent: usize) -> Self {
        let (rules, ends) = Default::default();
        Self { recent: vec![(0, None); recent], rules, ends, stack: own_stack() }
    }

    /// The registers of the caller of the function that has these.
    pub fn step(&mut self, at: &Registers) -> Option<Registers> {
        // The function's own page is in use, and so readable.
        let page = at.stack & !(PAGE - 1);
        let end = if self.stack.contains(&at.stack) { self.stack.end } else { page + PAGE };
        self.rule(at.return_address)?.caller(at, &mut Readable(at.stack..end))
    }

    /// Why [`Self::step`] has failed.
    pub fn end_at(&mut self, at: &Registers) -> End {
        *self
            .ends
            .entry(at.return_address)
            .or_insert_with(|| at_call(at.return_address, end_in).unwrap_or(End::Unknown))
    }

    #[inline(always)]
    fn rule(&mut self, address: usize) -> Option<&Rule> {
        let slot = (address ^ address >> 10) & (self.recent.len() - 1);
        if self.recent[slot].0 != address {
            self.recent[slot] = (address, self.learn(address));
        }
        self.recent[slot].1.as_ref()
    }

    /// Hands it on to the calling thread.
    pub fn move_to_this_thread(&mut self) {
        self.stack = own_stack();
    }

    pub fn forget_rules(&mut self) {
        self.recent.fill((0, None));
        self.ends.clear();
        self.rules.clear();
    }

    #[cold]
    fn learn(&mut self, return_address: usize) -> Option<Rule> {
        if let Some(&rule) = self.rules.get(&return_address) {
            return rule;
        }
        let rule = at_call(return_address, rule_in);
        if self.rules.len() >= MAX_RULES {
            self.rules.clear();
        }
        self.rules.insert(return_address, rule);
        rule
    }

    /// As [`Self::walk`], and leaves its trail.
    pub fn walk_with_trail(
        &mut self,
        mut at: Registers,
        depth: usize,
        trail: &mut Trail,
        mut visit: impl FnMut(usize),
    ) {
        (trail.start, trail.bases) = ((0, 0), [None; 2]);
        trail.words.clear();
        if !self.stack.contains(&at.stack) {
            return self.walk(at, depth, visit);
        }
        let (start, own) = ((at.return_address, at.stack), at.stack..self.stack.end);
        let mut stack = Readable(own.clone());
        // Where each base register was last loaded from, or 0.
        let mut sources = [0; 2];
        for left in (0..depth).rev() {
            visit(at.return_address);
            let Some(rule) = self.rule(at.return_address).filter(|_| left > 0) else { break };
            let Some(caller) = rule.caller(&at, &mut stack) else { return };
            for (index, base) in [(0, Base::First), (1, Base::Second)] {
                let uses = |place: Option<Place>| place.is_some_and(|place| place.base == base);
                if rule.frame.base == base || uses(rule.saved[0]) || uses(rule.saved[1]) {
                    match sources[index] {
                        0 => trail.bases[index] = Some(at.bases[index]),
                        source => trail.words.push((source, at.bases[index])),
                    }
                }
                if let Some(place) = rule.saved[index] {
                    sources[index] = place.address(&at, caller.stack);
                }
            }
            if rule.indirect {
                trail.words.push((rule.frame.address(&at, 0), caller.stack));
            }
            trail.words.push((caller.stack - 8, caller.return_address));
            at = caller;
        }
        if trail.words.iter().all(|(address, _)| own.contains(address)) {
            trail.start = start;
        }
    }

    /// Gives up to `depth` return addresses, innermost first.
    #[inline(always)]
    pub fn walk(&mut self, mut at: Registers, depth: usize, mut visit: impl FnMut(usize)) {
        let mut stack =
            Readable(if self.stack.contains(&at.stack) { at.stack..self.stack.end } else { 0..0 });
        let mut left = depth;
        while left > 0 {
            let address = at.return_address;
            // Our wrappers lie between an OpenMP runtime and the program's code.
            if !crate::guest::loader::is_own_code(address) {
                visit(address);
                left -= 1;
            }
            if left == 0 {
                return;
            }
            let Some(rule) = self.rule(address) else { return };
            let Some(caller) = rule.caller(&at, &mut stack) else { return };
            at = caller;
        }
    }
}
