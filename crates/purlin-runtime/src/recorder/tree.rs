//! A thread's call tree. A path is open at most once, so its node also is its stack frame.

use super::admission::Usage;
use super::unwind::Unwinder;
use crate::guest::hash::Map;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use alloc::{rc::Rc, vec};
use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, AtomicUsize, compiler_fence};
use core::{iter, ptr};
use purlin_format::calls;
use purlin_format::records::{NodeId, RegionId};
use purlin_format::write::CallWords;

const RECENT: usize = 512;
const CHECKED: usize = 64;
/// Some programs take ever new paths. Past this many in the living threads of a process, new
/// ones are only counted.
const MAX_FRAMES: usize = 200_000;
/// Each thread may have this many whatever the others have.
const OWN_FRAMES: usize = 256;
/// A distance that no two stack pointers have.
pub(super) const UNCHECKED: usize = 1;

static FRAMES: AtomicUsize = AtomicUsize::new(0);

/// A frame, which lasts as long as its thread's tree.
pub(super) type Link = &'static Frame;

/// What it takes to enter and leave a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// A count.
    Count,
    /// The clock, and an event.
    Time,
    /// The slow path.
    Care,
}

/// How a frame is tied to the machine's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    /// To the function that called a hook, into which it may have been inlined.
    Hook,
    /// To a function that the translator saw being called or jumped to.
    Call,
    /// To one of our wrappers. Its size is not known.
    Wrapper,
    /// Not at all: it shares its parent's place.
    Loose,
    /// To its parent's place, as a loop of that function.
    Loop,
    /// The same once the program has left the loop. It waits for a region that began within it.
    LeftLoop,
    /// It is the root of a stack.
    Root,
}

#[repr(C)]
pub(super) struct Frame {
    pub key: Cell<usize>,
    pub parent: Cell<Option<Link>>,
    /// The stack pointer when it was entered; 0 for a root.
    pub stack: Cell<usize>,
    /// How far below its parent's that was when the stack was last walked. While the distance
    /// stays, the parent is still the caller.
    pub drop: Cell<usize>,
    pub words: Cell<CallWords>,
    pub returns_to: Cell<usize>,
    /// From `stack` to the caller's stack pointer; 0 if not known.
    pub size: Cell<usize>,
    pub effort: Cell<Effort>,
    pub tie: Cell<Tie>,
    pub timed: Cell<bool>,
    /// Its callees are filtered.
    pub hides: Cell<bool>,
    /// Its own node, or if it has none, that of the nearest caller with one.
    pub node: Cell<NodeId>,
    pub entered: Cell<u64>,
    pub usage: Cell<&'static Usage>,
    /// Where the hook returns to.
    pub hook: Cell<usize>,
    /// From 1 below a root.
    pub level: Cell<u32>,
    /// It has no node: it is filtered, or was entered while recording was off.
    pub hidden: Cell<bool>,
    /// It is outside the tree, and serves another call once it is left.
    pub spare: Cell<bool>,
    /// It is the outermost call of a user's region, for which work is being counted.
    pub counted: Cell<bool>,
}

impl Frame {
    /// The caller's stack pointer, as far as it is known.
    pub fn end(&self) -> usize {
        self.stack.get() + self.size.get()
    }

    pub fn is_root(&self) -> bool {
        self.tie.get() == Tie::Root
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.tie.get(), Tie::Loop | Tie::LeftLoop)
    }

    /// It and its callers, without the root.
    pub fn outwards(&'static self) -> impl Iterator<Item = Link> {
        iter::successors(Some(self), |frame| frame.parent.get()).filter(|frame| !frame.is_root())
    }

    pub fn root(&'static self) -> Link {
        iter::successors(Some(self), |frame| frame.parent.get()).last().unwrap_or(self)
    }

    #[inline(always)]
    pub fn is_child_of(&self, parent: Link) -> bool {
        self.parent.get().is_some_and(|own| ptr::eq(own, parent))
    }

    /// What lies where its return address belongs.
    ///
    /// # Safety
    /// Its place on the stack must be readable.
    #[inline(always)]
    pub unsafe fn return_slot(&self) -> usize {
        // SAFETY: the caller vouches for it.
        unsafe { (self.end().wrapping_sub(8) as *const usize).read_volatile() }
    }
}

pub(super) struct Tree {
    /// The innermost open frame of the stack that the thread is on.
    pub top: Cell<Link>,
    /// By a hash of parent and key. Unused entries hold `home`.
    recent: Box<[Cell<Link>; RECENT]>,
    /// Frames, and distances below them, at which they were found to be the caller.
    checked: Box<[(usize, usize); CHECKED]>,
    /// The root of the thread's own stack.
    pub home: Link,
    /// Its innermost frame, while the thread is on another stack.
    pub home_top: Option<Link>,
    /// The innermost frames of other stacks that the thread has left, by their outermost's end.
    pub suspended: BTreeMap<usize, Link>,
    pub own_stack: Range<usize>,
    /// The translator has seen the thread change stacks.
    pub switches: bool,
    pub unwinder: Option<Unwinder>,
    /// By parent, region, and whether the frame is hidden and hides.
    pub children: Map<(usize, RegionId, u8), Link>,
    /// The nodes that count the calls for which the tree has no room.
    pub overflow: Map<(NodeId, RegionId), CallWords>,
    pub spare_frames: Vec<Link>,
    pub spare_roots: Vec<Link>,
    pub usages_by_key: Map<usize, &'static Usage>,
    pub usages: Map<RegionId, Rc<Usage>>,
    /// Counts the calls that are not recorded.
    pub nowhere: CallWords,
    frames: Vec<Rc<Frame>>,
    _owned: Rc<(Usage, [AtomicU64; calls::WORDS])>,
}

/// # Safety
/// The result must not be used after the tree that keeps `owner` is dropped.
pub(super) unsafe fn lend<T>(owner: &Rc<T>) -> &'static T {
    // SAFETY: the caller vouches for it.
    unsafe { &*Rc::as_ptr(owner) }
}

fn boxed<T: Clone, const N: usize>(item: T) -> Option<Box<[T; N]>> {
    vec![item; N].into_boxed_slice().try_into().ok()
}

fn new_root(usage: &'static Usage, words: CallWords) -> Rc<Frame> {
    FRAMES.fetch_add(1, Relaxed);
    Rc::new(Frame {
        key: Cell::new(0),
        parent: Cell::new(None),
        stack: Cell::new(0),
        drop: Cell::new(UNCHECKED),
        words: Cell::new(words),
        returns_to: Cell::new(0),
        size: Cell::new(0),
        effort: Cell::new(Effort::Care),
        tie: Cell::new(Tie::Root),
        timed: Cell::new(false),
        hides: Cell::new(false),
        node: Cell::new(NodeId::NONE),
        entered: Cell::new(0),
        usage: Cell::new(usage),
        hook: Cell::new(0),
        level: Cell::new(0),
        hidden: Cell::new(false),
        spare: Cell::new(false),
        counted: Cell::new(false),
    })
}

impl Tree {
    pub fn new(own_stack: Range<usize>) -> Option<Self> {
        let owned: Rc<(Usage, [AtomicU64; calls::WORDS])> = Rc::default();
        // SAFETY: the tree keeps it, and hands no reference to anything that outlasts it.
        let (usage, words) = unsafe { lend(&owned) };
        let root = new_root(usage, CallWords(words));
        // SAFETY: as above.
        let home = unsafe { lend(&root) };
        Some(Self {
            top: Cell::new(home),
            recent: boxed(Cell::new(home))?,
            checked: boxed((0, 0))?,
            home,
            home_top: None,
            suspended: BTreeMap::new(),
            own_stack,
            switches: false,
            unwinder: None,
            children: Map::default(),
            overflow: Map::default(),
            spare_frames: Vec::new(),
            spare_roots: Vec::new(),
            usages_by_key: Map::default(),
            usages: Map::default(),
            nowhere: CallWords(words),
            frames: vec![root],
            _owned: owned,
        })
    }

    /// A root, for the caller to fill in.
    pub fn new_frame(&mut self) -> Link {
        let frame = new_root(self.home.usage.get(), self.nowhere);
        // SAFETY: the tree keeps it.
        let link = unsafe { lend(&frame) };
        self.frames.push(frame);
        link
    }

    pub fn is_full(&self) -> bool {
        self.frames.len() > OWN_FRAMES && FRAMES.load(Relaxed) > MAX_FRAMES
    }

    #[inline(always)]
    fn slot(&self, parent: Link, key: usize) -> &Cell<Link> {
        &self.recent[(ptr::from_ref(parent) as usize >> 7 ^ key >> 4) % RECENT]
    }

    /// The frame that was entered here before, if nothing has changed since.
    #[inline(always)]
    pub fn known_child(&self, key: usize) -> Option<Link> {
        let top = self.top.get();
        let frame = self.slot(top, key).get();
        (frame.key.get() == key && frame.is_child_of(top)).then_some(frame)
    }

    /// The same for a call with this stack pointer.
    #[inline(always)]
    pub fn known_callee(&self, key: usize, stack: usize) -> Option<Link> {
        let drop = self.top.get().stack.get().wrapping_sub(stack);
        self.known_child(key).filter(|frame| frame.drop.get() == drop)
    }

    pub fn remember(&self, frame: Link) {
        self.slot(self.top.get(), frame.key.get()).set(frame);
    }

    /// Sends each frame's next call through the slow path.
    pub fn forget_recent(&self) {
        self.recent.iter().for_each(|slot| slot.set(self.home));
    }

    /// After a library is unloaded, an address may be another function's.
    pub fn forget_addresses(&mut self) {
        self.forget_recent();
        self.usages_by_key.clear();
        self.unwinder.iter_mut().for_each(Unwinder::forget_rules);
    }

    #[inline(always)]
    fn check(&self, stack: usize) -> (usize, (usize, usize)) {
        let top = self.top.get();
        let (frame, drop) = (ptr::from_ref(top) as usize, top.stack.get().wrapping_sub(stack));
        ((frame >> 7 ^ drop >> 4) % CHECKED, (frame, drop))
    }

    /// Whether code with this stack pointer is known to run within the top frame.
    #[inline(always)]
    pub fn is_checked(&self, stack: usize) -> bool {
        let (slot, entry) = self.check(stack);
        self.checked[slot] == entry
    }

    pub fn set_checked(&mut self, stack: usize) {
        let (slot, entry) = self.check(stack);
        self.checked[slot] = entry;
    }

    /// Makes a child of the top frame, whose size is set, the top.
    #[inline(always)]
    pub fn push(&self, frame: Link, stack: usize) {
        frame.stack.set(stack);
        // SAFETY: the function is running, so its return address is on the stack.
        frame.returns_to.set(unsafe { frame.return_slot() });
        compiler_fence(SeqCst);
        self.top.set(frame);
    }

    /// The top frame, if it is the one that a function with this stack pointer leaves. An exit
    /// hook may be jumped to after the function's own frame is gone.
    #[inline(always)]
    pub fn leaving(&self, key: usize, stack: usize) -> Option<Link> {
        let top = self.top.get();
        (top.key.get() == key && stack.wrapping_sub(top.stack.get()) <= top.size.get())
            .then_some(top)
    }

    #[inline(always)]
    pub fn pop(&self, top: Link) {
        if let Some(parent) = top.parent.get() {
            self.top.set(parent);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        FRAMES.fetch_sub(self.frames.len(), Relaxed);
    }
}
