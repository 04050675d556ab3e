//! Making and freeing communicators, windows and files.
//!
//! Every member works out the same key for a new one without a message: from its members, its
//! parent's key, and the number of the collective call on the parent that made it. Threads that
//! make communicators at once therefore agree too.

use super::PerThread;
use super::abi::Handle;
use super::call::{Arguments, Call};
use super::collective::{run_together, trace};
use super::comm::{Comm, Lineage, Membership, or_adopt};
use super::job::job;
use super::table::{Handler, Origin};
use crate::guest::hash::hash_of;
use crate::recorder::Moved;
use core::ffi::CStr;
use purlin_format::records::CommKind;
use purlin_format::write::Waiting;

/// Past this many kinds of parentless communicators, new kinds are not counted.
const MAX_CREATIONS: usize = 14_000;

/// The handle that `new` points to. Files are pointers in every family.
fn pointed_to(arguments: &Arguments, kind: CommKind) -> Handle {
    match kind {
        CommKind::File => super::call::element(arguments.word(arguments.at.new), 0),
        _ => arguments.handle_at(arguments.at.new, 0),
    }
}

/// The lineage of a communicator whose members made no common call on a parent: how many with
/// the same members, parent and tag came before it.
fn counted(arguments: &Arguments, members: &Membership, parent: Option<&Comm>) -> Lineage {
    let at = arguments.at;
    let tag = at.tag.exists().then(|| arguments.int(at.tag));
    let label = at.label.exists().then(|| arguments.word(at.label)).filter(|&label| label != 0);
    // SAFETY: the library has just accepted it as a string.
    let label = label.map(|label| unsafe { CStr::from_ptr(label as *const _) });
    let (parent, ambiguous) = parent.map_or((0, false), |parent| (parent.key, parent.ambiguous));
    let kind = hash_of((members.hash(), parent, tag, label));

    let creations = &mut job().objects.lock().creations;
    if creations.len() >= MAX_CREATIONS && !creations.contains_key(&kind) {
        return Lineage { parent, birth: kind, ambiguous: true };
    }
    let count = creations.entry(kind).or_default();
    *count += 1;
    Lineage { parent, birth: hash_of((kind, *count)), ambiguous }
}

pub fn create(call: &mut Call, state: &mut PerThread) -> Moved {
    made(call, state);
    Moved::default()
}

fn made(call: &mut Call, state: &mut PerThread) -> Option<()> {
    let (arguments, process, mut spare) = (call.arguments, call.recorder.process, None);
    let origin = if let Handler::Create(origin) = arguments.function.handler {
        origin
    } else {
        Origin::Group
    };
    let known = state.comms.of(&arguments);
    let mut sequence = run_together(call, known.filter(|_| origin != Origin::Group))?;
    let parent = or_adopt(known, &mut spare, process, arguments);
    if let Some(parent) = parent.filter(|_| origin != Origin::Group) {
        sequence = if known.is_some() { sequence } else { parent.next_collective() };
        trace(call, parent, sequence, [0, 0]);
    }

    let kind = match origin {
        Origin::Window => CommKind::Window,
        Origin::File => CommKind::File,
        _ => CommKind::Communicator,
    };
    let handle = pointed_to(&arguments, kind);
    if kind == CommKind::Communicator && handle == arguments.library.comm_null {
        return None;
    }
    let members = match origin {
        // A nonblocking duplicate may not be asked about yet.
        Origin::Copy | Origin::Window | Origin::File => parent?.members.clone(),
        Origin::Part | Origin::Bridge | Origin::Group => {
            Membership::of(process, arguments.library, handle)?
        }
    };
    let lineage = match origin {
        Origin::Bridge => counted(&arguments, &members, None),
        Origin::Group => counted(&arguments, &members, parent.map(|parent| &**parent)),
        _ => Lineage { parent: parent?.key, birth: sequence, ambiguous: parent?.ambiguous },
    };
    Comm::register(process, kind, handle, members, lineage);
    Some(())
}

pub fn free(call: &mut Call, state: &mut PerThread) -> Moved {
    let kind = if let Handler::Free(kind) = call.arguments.function.handler {
        kind
    } else {
        CommKind::Communicator
    };
    let handle = pointed_to(&call.arguments, kind);
    match state.comms.get(kind, handle) {
        Some(comm) => {
            if let Some(sequence) = run_together(call, Some(comm)) {
                trace(call, comm, sequence, [0, 0]);
                comm.retire(kind, handle);
            }
        }
        None => _ = call.run(Waiting::Unknown),
    }
    Moved::default()
}
