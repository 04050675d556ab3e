//! Sends, receives and probes.

use super::PerThread;
use super::call::{Call, element};
use super::channels::{Channel, Direction};
use super::comm::{Comm, endpoint, or_adopt};
use super::job::job;
use super::requests::{self, Incoming, Operation, Outgoing, Request};
use crate::recorder::Moved;
use alloc::sync::Arc;
use purlin_format::event::{Message, Post, Receive, Send};
use purlin_format::live::Endpoint;
use purlin_format::records::Flow;
use purlin_format::write::Waiting;

#[inline(always)]
fn waiting_for(endpoints: &[u64]) -> Waiting<'_> {
    Waiting::Peers { endpoints, complete: true }
}

impl Outgoing {
    #[inline(always)]
    pub fn channel(&self) -> Channel {
        Channel { direction: Direction::Out, peer: self.peer, tag: self.tag, lane: self.lane }
    }
}

/// Records that a message is on its way, and gives its sequence number.
#[inline(always)]
pub fn sent(call: &mut Call, comm: &Comm, message: Outgoing, request: u64) -> u64 {
    let Outgoing { tag, bytes, lane, .. } = message;
    let peer = comm.world_rank(message.peer);
    if let Some(peer) = peer {
        call.recorder.count_message(peer, bytes);
    }
    if !call.keeps_books() {
        return 0;
    }
    let sequence = comm.channels.lock().next(message.channel());
    let message = Message { comm: comm.id, peer, tag: tag as u32, bytes, sequence, request, lane };
    call.event_at_start(&Send { message });
    sequence
}

/// Records that a receive is posted which a later call will complete.
#[inline(always)]
pub fn posted(call: &mut Call, comm: &Arc<Comm>, receive: Incoming, request: u64) {
    let Endpoint { rank: peer, tag, .. } = endpoint(Some(comm), receive.source, receive.tag);
    call.event_at_start(&Post { comm: comm.id, peer, tag, order: receive.order, request });
}

/// A status's source and tag.
#[inline(always)]
fn envelope(call: &Call, status: usize) -> [i32; 2] {
    if status == 0 {
        [-1; 2]
    } else {
        element(status + call.arguments.library.abi.status_source, 0)
    }
}

/// Records a completed receive, whose status is at this address.
#[inline(always)]
pub fn received(call: &mut Call, comm: &Comm, receive: Incoming, request: u64, status: usize) {
    let [source, tag] = envelope(call, status);
    let known = |posted: i32, found| if posted >= 0 { posted } else { found };
    let (source, tag, lane) =
        (known(receive.source, source), known(receive.tag, tag), receive.lane);
    if source >= 0 && tag >= 0 && status != 0 {
        let sequence = comm.channels.lock().next(Channel {
            direction: Direction::In,
            peer: source,
            tag,
            lane,
        });
        // A partitioned receive need not set its status, and must be as long as its send.
        let bytes = receive.bytes.unwrap_or_else(|| call.arguments.library.received_bytes(status));
        let message = Message {
            comm: comm.id,
            peer: comm.world_rank(source),
            tag: tag as u32,
            bytes,
            sequence,
            request,
            lane,
        };
        call.event_at_end(&Receive { order: receive.order, message });
    }
}

/// Partitioned requests pair up in the order in which they were made, so each gets a lane.
#[inline(always)]
fn lane(call: &Call, comm: &Comm, direction: Direction, peer: i32, tag: i32) -> u32 {
    if !call.arguments.at.parts.exists() {
        return 0;
    }
    let number =
        comm.channels.lock().next(Channel { direction, peer, tag, lane: Channel::PARTITIONED });
    number.clamp(1, u64::from(Channel::PARTITIONED - 1)) as u32
}

/// The message that a call sends, unless it goes to `MPI_PROC_NULL`.
#[inline(always)]
fn outgoing(call: &Call) -> Option<Outgoing> {
    let (arguments, at) = (&call.arguments, call.arguments.at);
    let peer = arguments.int(at.peer);
    if peer < 0 {
        return None;
    }
    Some(Outgoing { peer, tag: arguments.int(at.tag), bytes: arguments.send_bytes(), lane: 0 })
}

/// The receive that a call asks for, unless it is from `MPI_PROC_NULL`.
#[inline(always)]
fn incoming(call: &Call) -> Option<Incoming> {
    let (arguments, at) = (&call.arguments, call.arguments.at);
    let (source, tag) = (arguments.int(at.source), arguments.int(at.rtag));
    (source != arguments.library.abi.proc_null).then_some(Incoming {
        source,
        tag,
        lane: 0,
        order: 0,
        bytes: None,
    })
}

#[inline(always)]
fn source(call: &Call, comm: Option<&Arc<Comm>>) -> Endpoint {
    endpoint(
        comm,
        call.arguments.int(call.arguments.at.source),
        call.arguments.int(call.arguments.at.rtag),
    )
}

#[inline(always)]
fn destination(call: &Call, comm: Option<&Arc<Comm>>) -> Endpoint {
    let at = call.arguments.at;
    let to = endpoint(comm, call.arguments.int(at.peer), call.arguments.int(at.tag));
    Endpoint { is_send: true, ..to }
}

#[inline(always)]
fn moved(comm: &Comm, bytes: u64) -> Moved {
    Moved { flow: Flow::Sent, bytes, members: comm.size() }
}

/// Where the status of a blocking receive will be, if it is needed.
#[inline(always)]
fn status_for_trace(call: &Call, spare: &mut alloc::vec::Vec<super::abi::Status>) -> Option<usize> {
    let status = call.arguments.at.status;
    if call.keeps_books() && status.exists() {
        Some(call.arguments.keep_statuses(status, 1, spare))
    } else {
        None
    }
}

/// Remembers the receive that the call's new request stands for.
#[inline(always)]
fn post(call: &mut Call, comm: &Arc<Comm>, receive: Incoming) {
    let number = requests::next_number();
    posted(call, comm, receive, number);
    requests::insert(call.new_request(), Request::new(comm, Operation::Receive(receive), number));
}

#[inline(always)]
pub fn send(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, mut spare) = (call.arguments, None);
    let known = state.comms.of(&arguments);
    let to = destination(call, known);
    if !call.run(waiting_for(&[to.to_word()])) {
        return Moved::default();
    }
    if !arguments.function.blocks {
        requests::set_hint(call.new_request(), to);
    }
    let (Some(mut message), Some(comm)) =
        (outgoing(call), or_adopt(known, &mut spare, call.recorder.process, arguments))
    else {
        return Moved::default();
    };
    if arguments.function.persistent {
        if arguments.at.parts.exists() {
            message.bytes = message.bytes.wrapping_mul(arguments.int(arguments.at.parts) as u64);
        }
        message.lane = lane(call, comm, Direction::Out, message.peer, message.tag);
        requests::insert(call.new_request(), Request::new(comm, Operation::Send(message, 0), 0));
        return Moved::default();
    }
    let number =
        if call.keeps_books() && !arguments.function.blocks { requests::next_number() } else { 0 };
    let sequence = sent(call, comm, message, number);
    if number != 0 {
        requests::insert(
            call.new_request(),
            Request::new(comm, Operation::Send(message, sequence), number),
        );
    }
    moved(comm, message.bytes)
}

#[inline(always)]
pub fn receive(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, mut spare) = (call.arguments, None);
    let known = state.comms.of(&arguments);
    let from = source(call, known);
    let status = status_for_trace(call, &mut state.statuses);
    let succeeded = call.run(waiting_for(&[from.to_word()]));
    if succeeded && !arguments.function.blocks {
        requests::set_hint(call.new_request(), from);
    }
    if (call.keeps_books() || arguments.function.persistent)
        && (succeeded || status.is_some() && call.failed_after_matching())
        && let Some(mut receive) = incoming(call)
        && let Some(comm) = or_adopt(known, &mut spare, call.recorder.process, arguments)
    {
        if arguments.function.persistent {
            receive.lane = lane(call, comm, Direction::In, receive.source, receive.tag);
            let parts =
                arguments.at.parts.exists().then(|| arguments.int(arguments.at.parts) as u64);
            receive.bytes = parts.map(|parts| parts.wrapping_mul(arguments.send_bytes()));
            requests::insert(
                call.new_request(),
                Request::new(comm, Operation::Receive(receive), 0),
            );
        } else {
            finish_or_post(call, comm, Incoming { order: comm.next_receive(), ..receive }, status);
        }
    }
    Moved::default()
}

#[inline(always)]
fn finish_or_post(call: &mut Call, comm: &Arc<Comm>, receive: Incoming, status: Option<usize>) {
    match status {
        Some(status) => received(call, comm, receive, 0, status),
        None => post(call, comm, receive),
    }
}

/// `MPI_Sendrecv` and its forms. The request of a nonblocking one stands for the receive.
#[inline(always)]
pub fn exchange(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, mut spare) = (call.arguments, None);
    let known = state.comms.of(&arguments);
    let receive = incoming(call);
    let sides = [source(call, known), destination(call, known)];
    let words = sides.map(Endpoint::to_word);
    let (first, last) =
        (usize::from(receive.is_none()), usize::from(arguments.int(arguments.at.peer) >= 0));
    let status = status_for_trace(call, &mut state.statuses);
    let succeeded = call.run(waiting_for(words.get(first..=last).unwrap_or_default()));
    if !(succeeded || arguments.function.blocks && call.failed_after_matching()) {
        return Moved::default();
    }
    if !arguments.function.blocks {
        requests::set_hint(call.new_request(), sides[first]);
    }
    let Some(comm) = or_adopt(known, &mut spare, call.recorder.process, arguments) else {
        return Moved::default();
    };
    let message = outgoing(call);
    if let Some(message) = message {
        sent(call, comm, message, 0);
    }
    if let Some(mut receive) = receive.filter(|_| call.keeps_books()) {
        if !arguments.function.blocks && !arguments.library.abi.exchange_sets_status {
            receive = without_status(call, receive);
        }
        finish_or_post(call, comm, Incoming { order: comm.next_receive(), ..receive }, status);
    }
    message.map_or(Moved::default(), |message| moved(comm, message.bytes))
}

/// The receive of an `MPI_Isendrecv` whose status will say nothing: its arguments must do.
#[cold]
fn without_status(call: &Call, receive: Incoming) -> Incoming {
    let (arguments, at) = (&call.arguments, call.arguments.at);
    if receive.source < 0 || receive.tag < 0 {
        let text = "This MPI library does not say what an MPI_Isendrecv with a wildcard received, \
            so the trace may pair messages wrongly.";
        call.recorder.process.note("unknown-source", text);
    }
    let bytes = match at.rcount.exists() {
        true => arguments.library.bytes(arguments.count(at.rcount), arguments.handle(at.rtype)),
        false => arguments.send_bytes(),
    };
    Incoming { bytes: Some(bytes), ..receive }
}

/// A probe that gives a message handle has matched that message, as posting a receive does.
#[inline(always)]
pub fn probe(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, at, mut spare) = (call.arguments, call.arguments.at, None);
    let status = at.message.exists().then(|| status_for_trace(call, &mut state.statuses)).flatten();
    let found = if arguments.function.blocks {
        let from = source(call, state.comms.of(&arguments));
        call.run(waiting_for(&[from.to_word()]))
    } else {
        let succeeded = call.run_poll();
        let found = succeeded && arguments.int_at(at.flag, 0) != 0;
        if found || !succeeded {
            call.enter();
        }
        found
    };
    if let Some(status) = status.filter(|_| found)
        && let Some(receive) = incoming(call)
        && let Some(comm) =
            or_adopt(state.comms.of(&arguments), &mut spare, call.recorder.process, arguments)
    {
        let [source, tag] = envelope(call, status);
        let receive = Incoming { source, tag, order: comm.next_receive(), ..receive };
        job()
            .requests
            .lock()
            .messages
            .insert(arguments.handle_at(at.message, 0), (comm.clone(), receive));
    }
    Moved::default()
}

pub fn receive_matched(call: &mut Call, state: &mut PerThread) -> Moved {
    let arguments = call.arguments;
    let message = arguments.handle_at(arguments.at.message, 0);
    let matched =
        call.keeps_books().then(|| job().requests.lock().messages.remove(&message)).flatten();
    let status = status_for_trace(call, &mut state.statuses);
    let succeeded = call.run(Waiting::Unknown);
    if succeeded && !arguments.function.blocks {
        requests::set_hint(call.new_request(), Endpoint::default());
    }
    if let Some((comm, receive)) = matched
        && (succeeded || status.is_some() && call.failed_after_matching())
    {
        finish_or_post(call, &comm, receive, status);
    }
    Moved::default()
}
