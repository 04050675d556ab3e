//! Starting, completing, cancelling and freeing requests.

use super::PerThread;
use super::abi::Handle;
use super::call::{Arguments, Call};
use super::channels::{Channel, Direction};
use super::comm::endpoint;
use super::point_to_point::{posted, received, sent};
use super::requests::{self, Incoming, Operation, Request};
use crate::recorder::Moved;
use purlin_format::event::{Cancel, Collective, Complete};
use purlin_format::live::Endpoint;
use purlin_format::live::thread::MAX_DETAILS;
use purlin_format::records::Flow;
use purlin_format::write::Waiting;

/// A test that leaves its requests as they are.
#[inline(always)]
pub fn poll(call: &mut Call, _: &mut PerThread) -> Moved {
    if !call.run_poll() || call.arguments.int_at(call.arguments.at.flag, 0) > 0 {
        call.enter();
    }
    Moved::default()
}

pub fn start(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, mut moved) = (call.arguments, Moved::default());
    // Open MPI may put a new handle in the place of the one that it starts.
    let handles = || {
        (0..arguments.request_count())
            .map(|index| arguments.handle_at(arguments.at.requests, index))
    };
    state.requests.clear();
    state.requests.extend(handles());
    let watermark = requests::watermark();
    if !call.run(Waiting::Unknown) {
        return moved;
    }
    for (&before, handle) in state.requests.iter().zip(handles()) {
        if before != handle {
            requests::rename(before, watermark, handle);
        }
        let Some(mut request) = requests::update(handle, u64::MAX, |_| false) else { continue };
        let comm = &request.comm;
        request.number = if call.keeps_books() { requests::next_number() } else { 0 };
        let (flow, bytes) = match &mut request.operation {
            Operation::Send(message, sequence) => {
                let to = endpoint(Some(comm), message.peer, message.tag);
                requests::set_hint(handle, Endpoint { is_send: true, ..to });
                *sequence = sent(call, comm, *message, request.number);
                (Flow::Sent, message.bytes)
            }
            Operation::Receive(receive) => {
                requests::set_hint(handle, endpoint(Some(comm), receive.source, receive.tag));
                *receive = Incoming { order: comm.next_receive(), ..*receive };
                posted(call, comm, *receive, request.number);
                (Flow::None, 0)
            }
            Operation::Collective(event) => {
                *event = Collective {
                    request: request.number,
                    repetition: event.repetition + 1,
                    ..*event
                };
                call.event_at_start(event);
                (Flow::Contributed, event.sent)
            }
            Operation::Other => (Flow::None, 0),
        };
        if flow != Flow::None {
            let flow = if moved.flow == Flow::Sent { Flow::Sent } else { flow };
            moved = Moved { flow, bytes: moved.bytes.wrapping_add(bytes), members: comm.size() };
        }
        if call.keeps_books() {
            requests::update(handle, u64::MAX, |kept| {
                (kept.operation, kept.number) = (request.operation, request.number);
                false
            });
        }
    }
    moved
}

/// Makes a blocking completion call, showing whom its requests wait for.
#[inline(always)]
fn wait(call: &mut Call, count: usize) -> bool {
    let arguments = call.arguments;
    let (mut endpoints, mut found, mut complete) = ([0; MAX_DETAILS], 0, count <= MAX_DETAILS);
    for index in 0..count.min(MAX_DETAILS) {
        let handle = arguments.handle_at(arguments.at.requests, index);
        match requests::hint(handle) {
            _ if handle == arguments.library.request_null => {}
            Some(endpoint) => {
                endpoints[found % MAX_DETAILS] = endpoint;
                found += 1;
            }
            None => complete = false,
        }
    }
    call.run(Waiting::Peers { endpoints: endpoints.get(..found).unwrap_or_default(), complete })
}

/// The wait and test functions.
#[inline(always)]
pub fn complete(call: &mut Call, state: &mut PerThread) -> Moved {
    let (arguments, at) = (call.arguments, call.arguments.at);
    let (count, blocks) = (arguments.request_count(), arguments.function.blocks);
    let (mut statuses, mut watermark) = (0, 0);
    if call.keeps_books() {
        state.requests.resize(count, 0);
        for (index, handle) in state.requests.iter_mut().enumerate() {
            *handle = arguments.handle_at(at.requests, index);
        }
        let (position, room) =
            if at.statuses.exists() { (at.statuses, count) } else { (at.status, 1) };
        statuses = arguments.keep_statuses(position, room, &mut state.statuses);
        watermark = requests::watermark();
    }
    let succeeded = if blocks { wait(call, count) } else { call.run_poll() };
    let found_nothing = succeeded && at.flag.exists() && arguments.int_at(at.flag, 0) == 0;
    if call.keeps_books() && !found_nothing {
        settle(call, succeeded, &state.requests, statuses, watermark);
    }
    Moved::default()
}

/// Records the requests that a call has completed. `handles` are as it was given them.
#[inline(always)]
fn settle(call: &mut Call, succeeded: bool, handles: &[Handle], statuses: usize, watermark: u64) {
    let Arguments { at, library, .. } = call.arguments;
    if !succeeded {
        call.enter();
        if !call.failed_after_matching() {
            return;
        }
    }
    let completed = match (at.outcount.exists(), at.index.exists()) {
        (true, _) => (call.arguments.int_at(at.outcount, 0).max(0) as usize).min(handles.len()),
        (false, true) => 1,
        (false, false) => handles.len(),
    };
    for nth in 0..completed {
        let index =
            if at.index.exists() { call.arguments.int_at(at.index, nth) as usize } else { nth };
        let Some(&handle) = handles.get(index).filter(|&&handle| handle != library.request_null)
        else {
            continue;
        };
        if !succeeded && call.arguments.handle_at(at.requests, index) == handle {
            continue;
        }
        call.enter();
        if let Some(request) = requests::complete(handle, watermark) {
            ended(call, &request, statuses + nth * library.abi.status_bytes);
        }
    }
}

#[inline(always)]
fn ended(call: &mut Call, request: &Request, status: usize) {
    let Request { ref comm, operation, number, .. } = *request;
    if request.cancelled && status != 0 && call.arguments.library.was_cancelled(status) {
        if let Operation::Send(message, sequence) = operation {
            comm.channels.lock().cancel(message.channel(), sequence);
        }
        call.event_at_end(&Cancel { request: number });
    } else if let Operation::Receive(receive) = operation {
        received(call, comm, receive, number, status);
    } else {
        call.event_at_end(&Complete { request: number });
    }
}

pub fn cancel(call: &mut Call, _: &mut PerThread) -> Moved {
    // Marked first: another thread may be waiting for it.
    if call.keeps_books() {
        requests::update(
            call.arguments.handle_at(call.arguments.at.requests, 0),
            u64::MAX,
            |request| {
                request.cancelled = true;
                false
            },
        );
    }
    call.run(Waiting::Unknown);
    Moved::default()
}

pub fn free(call: &mut Call, _: &mut PerThread) -> Moved {
    let (handle, watermark) =
        (call.arguments.handle_at(call.arguments.at.requests, 0), requests::watermark());
    if call.run(Waiting::Unknown)
        && let Some(request) =
            requests::update(handle, watermark, |_| true).filter(|request| request.number != 0)
    {
        match request.operation {
            Operation::Receive(_) if request.cancelled => {
                call.event_at_end(&Cancel { request: request.number })
            }
            // It will still take a message, unseen.
            Operation::Receive(Incoming { source: peer @ 0.., tag: tag @ 0.., lane, .. }) => {
                request.comm.channels.lock().next(Channel {
                    direction: Direction::In,
                    peer,
                    tag,
                    lane,
                });
                call.event_at_end(&Complete { request: request.number });
            }
            _ => call.event_at_end(&Complete { request: request.number }),
        }
    }
    Moved::default()
}
