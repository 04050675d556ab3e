//! Messages of the program's own. They are events, and so only in a trace.

use super::call::Call;
use super::definitions::{Definition, Kind};
use super::mistakes::Mistake;
use crate::thread;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::user::{UserComm, UserCommId, UserMessage};

pub fn define_comm(call: &mut Call) {
    let id = Definition::id_of(Kind::Comm, call.name());
    call.give(id);
}

pub fn send(call: &mut Call) {
    record(call, false);
}

pub fn receive(call: &mut Call) {
    record(call, true);
}

fn record(call: &mut Call, received: bool) {
    let (id, tag, bytes) = (call.int(), call.int(), call.int());
    let Some(comm) = Definition::of_kind(Kind::Comm, id) else {
        return Mistake::CommId.unknown_id(id, "VT_MSG_COMM_DEF", "its messages are dropped");
    };
    thread::with(|state| {
        let recorder = &mut state.recorder;
        if !recorder.is_tracing() {
            return;
        }
        let (id, process) = (UserCommId(comm.id), &raw const *recorder.process as usize);
        if comm.recorded_by.load(Relaxed) != process {
            recorder.process.append(&UserComm { id, name: comm.name.into() });
            comm.recorded_by.store(process, Relaxed);
        }
        recorder.event(recorder.now(), &UserMessage { comm: id, tag, bytes, received });
    });
}
