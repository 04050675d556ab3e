//! A sample's stack, and what the thread was in.

use super::code::{Code, Owner};
use crate::arch::Registers;
use crate::arch::signal::is_system_call;
use crate::recorder::Process;
use crate::recorder::unwind::{End, Walk, own_stack};
use crate::thread::Seen;
use alloc::boxed::Box;
use core::ops::Range;
use purlin_format::records::{Frame, NodeId};
use purlin_format::samples::Activity;

const MAX_FRAMES: usize = 256;

/// Where a thread was.
#[derive(Clone, Copy)]
pub struct Interrupted {
    /// The return address is the instruction's own plus one.
    pub at: Registers,
    /// The signal's context, if that holds the program's other registers.
    pub context: Option<usize>,
    /// In the code that the translator adds to that instruction.
    pub is_branching: bool,
}

pub struct Stack<'a> {
    pub activity: Activity,
    pub node: NodeId,
    /// Innermost first.
    pub frames: &'a [Frame],
    pub is_whole: bool,
}

pub struct Unwinder {
    code: Code,
    own_stack: Range<usize>,
    frames: Box<[Frame; MAX_FRAMES]>,
}

impl Unwinder {
    pub fn new() -> Option<Self> {
        let frames = alloc::vec![Frame::default(); MAX_FRAMES].try_into().ok()?;
        Some(Self { code: Code::new()?, own_stack: 0..0, frames })
    }

    pub fn move_to_this_thread(&mut self) {
        self.own_stack = own_stack();
    }

    pub fn is_on_own_stack(&self, address: usize) -> bool {
        self.own_stack.contains(&address)
    }

    /// `None` if a module cannot be recorded just now.
    pub fn stack(
        &mut self,
        process: &Process,
        interrupted: Option<Interrupted>,
        seen: &Seen,
    ) -> Option<Stack<'_>> {
        let mut node = seen.recorder.node;
        let Some(Interrupted { at, context, is_branching }) = interrupted else {
            return Some(Stack { activity: Activity::Purlin, node, frames: &[], is_whole: false });
        };
        let mut walk = Walk::new(at, context, self.own_stack.clone());
        let is_under_way = |&(call, returns_to): &(crate::arch::CallFrame, usize)| {
            at.stack <= call.address() && walk.word(call.return_place()) == Some(returns_to)
        };
        let mut activity = Activity::Compute;
        // Whether the frames so far lie within the recorder, and are left out.
        let mut is_within = false;
        // Whether they are all the C library's, in a system call that its caller answers for.
        let mut is_on_behalf = false;
        if let Some((call, _)) = seen.call.filter(is_under_way) {
            walk = Walk::new(call.caller(), None, self.own_stack.clone());
            activity = if seen.recorder.site.is_some() { Activity::Mpi } else { Activity::Purlin };
            node = seen.recorder.site.unwrap_or(node);
        } else {
            match self.code.at(process, at.return_address)?.owner {
                Owner::Purlin => activity = Activity::Purlin,
                Owner::OpenMp => activity = Activity::OpenMp,
                Owner::CLibrary => is_on_behalf = follows_system_call(at),
                Owner::Other => {}
            }
            if activity == Activity::Compute && seen.recording_at.is_some_and(|it| at.stack <= it) {
                (activity, is_within, is_on_behalf) = (Activity::Purlin, true, false);
            }
        }

        let (mut count, mut end) = (0, End::Unknown);
        for _ in 0..2 * MAX_FRAMES {
            let known = self.code.at(process, walk.at.return_address)?;
            if is_on_behalf && known.owner != Owner::CLibrary {
                is_on_behalf = false;
                if known.owner == Owner::OpenMp {
                    activity = Activity::OpenMp;
                }
            }
            if known.owner == Owner::Purlin {
                is_within = false;
            } else if !is_within {
                let Some(slot) = self.frames.get_mut(count) else { break };
                *slot = known.frame;
                count += 1;
            }
            if let Err(why) = walk.step(&known.step) {
                end = why;
                break;
            }
        }
        if is_within && end == End::Bottom {
            // A signal handler has jumped out of the recorder, which has not noticed yet.
            return self.stack(process, interrupted, &Seen { recording_at: None, ..*seen });
        }
        if is_branching && activity == Activity::Compute {
            activity = Activity::Branching;
        }
        let frames = self.frames.get(..count)?;
        Some(Stack { activity, node, frames, is_whole: end == End::Bottom })
    }
}

/// For an instruction of the C library's.
fn follows_system_call(at: Registers) -> bool {
    // SAFETY: that library's code is readable, and does not start its mapping.
    is_system_call(unsafe { ((at.return_address - 3) as *const [u8; 2]).read() })
}
