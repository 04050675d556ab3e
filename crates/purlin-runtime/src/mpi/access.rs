//! One-sided communication and file I/O.

use super::call::Call;
use super::comm::endpoint;
use super::table::Handler;
use super::{PerThread, collective, requests};
use crate::recorder::Moved;
use purlin_format::event::Access;
use purlin_format::records::Flow;
use purlin_format::write::Waiting;

pub fn access(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, at) = (call.arguments, call.arguments.at);
    let comm = state.comms.of(&arguments);
    let peer = at.peer.exists().then(|| arguments.int(at.peer));
    let target = endpoint(comm, peer.unwrap_or(-1), -1);
    let (flow, sequence) = match arguments.function.handler {
        Handler::AccessAll(flow) => match collective::run_together(call, comm) {
            Some(sequence) => (flow, Some(sequence)),
            None => return Moved::default(),
        },
        handler => {
            let waiting = Waiting::Peers { endpoints: &[target.to_word()], complete: true };
            if !call.run(if peer.is_some() { waiting } else { Waiting::Unknown }) {
                return Moved::default();
            }
            if at.request.exists() {
                requests::set_hint(call.new_request(), target);
            }
            (if let Handler::Access(flow) = handler { flow } else { Flow::None }, None)
        }
    };
    if peer == Some(arguments.library.abi.proc_null) {
        return Moved::default();
    }

    let only_fetches = at.op.exists() && arguments.handle(at.op) == arguments.library.no_op;
    let flow = if only_fetches { Flow::Fetched } else { flow };
    let bytes = if flow == Flow::None { 0 } else { arguments.send_bytes() };
    if let Some(comm) = comm.filter(|_| call.keeps_books()) {
        let request = match sequence {
            Some(sequence) => collective::trace(call, comm, sequence, [0, 0]),
            None => requests::track(call, comm),
        };
        call.event_at_start(&Access { comm: comm.id, target: target.rank, flow, bytes, request });
    }
    Moved { flow, bytes, members: comm.map_or(0, |comm| comm.size()) }
}
