//! What outstanding requests stand for.
//!
//! Without a trace only persistent requests are kept, for their bytes. Other requests then leave
//! just a hint for the table of pending calls, which takes no lock.

use super::abi::Handle;
use super::call::Call;
use super::comm::Comm;
use super::job::job;
use crate::guest::hash::{Map, spread};
use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use hashbrown::hash_map::Entry;
use purlin_format::event::Collective;
use purlin_format::live::Endpoint;

/// A message to send. Ranks are the communicator's.
#[derive(Clone, Copy)]
pub struct Outgoing {
    pub peer: i32,
    pub tag: i32,
    pub bytes: u64,
    pub lane: u32,
}

/// A receive. A negative source or tag is a wildcard.
#[derive(Clone, Copy)]
pub struct Incoming {
    pub source: i32,
    pub tag: i32,
    pub lane: u32,
    /// Its place among the communicator's receives, once it is posted.
    pub order: u64,
    /// Its size, if the status will not have it.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// With its sequence number, once it has begun.
    Send(Outgoing, u64),
    Receive(Incoming),
    /// A persistent collective, as its next start will be recorded.
    Collective(Collective),
    /// Anything of which only the completion is left to record.
    Other,
}

#[derive(Clone)]
pub struct Request {
    pub comm: Arc<Comm>,
    pub operation: Operation,
    /// Its name in events; 0 while a persistent request is inactive.
    pub number: u64,
    pub persistent: bool,
    pub cancelled: bool,
}

impl Request {
    pub fn new(comm: &Arc<Comm>, operation: Operation, number: u64) -> Self {
        Self { comm: comm.clone(), operation, number, persistent: number == 0, cancelled: false }
    }
}

/// Counts the requests that have been made or started.
static SERIAL: AtomicU64 = AtomicU64::new(0);

pub fn next_number() -> u64 {
    SERIAL.fetch_add(1, Release) + 1
}

/// Read before a call: a request made later cannot be one that the call was given, though another
/// thread may get the same handle as soon as the library has freed it.
#[inline(always)]
pub fn watermark() -> u64 {
    SERIAL.load(Acquire)
}

/// The requests with one handle, oldest first, each with its serial number. Libraries give all
/// sends that complete at once the same handle.
struct Holders {
    oldest: (u64, Request),
    rest: VecDeque<(u64, Request)>,
}

#[derive(Default)]
pub struct Requests {
    /// Requests that are neither persistent nor cancelled, and have their handle to themselves.
    /// Most never leave this table, which is much faster than the next.
    simple: Simple,
    by_handle: Map<Handle, Holders>,
    /// Messages that a probe has matched.
    pub messages: Map<Handle, (Arc<Comm>, Incoming)>,
}

const SIMPLE: usize = 128;

/// It is too large to be built on the program's stack.
struct Simple(Box<[Option<(Handle, Request)>]>);

impl Default for Simple {
    fn default() -> Self {
        Self(alloc::vec![None; SIMPLE].into())
    }
}

impl Simple {
    #[inline(always)]
    fn place(&mut self, handle: Handle) -> &mut Option<(Handle, Request)> {
        &mut self.0[spread(handle, SIMPLE)]
    }
}

impl Requests {
    fn append(&mut self, handle: Handle, request: Request) {
        let entry = (if request.persistent { next_number() } else { request.number }, request);
        match self.by_handle.entry(handle) {
            Entry::Occupied(holders) => holders.into_mut().rest.push_back(entry),
            Entry::Vacant(place) => {
                _ = place.insert(Holders { oldest: entry, rest: VecDeque::new() })
            }
        }
    }

    /// Empties the place of `handle` in the simple table.
    fn demote(&mut self, handle: Handle) {
        if let Some((holder, request)) = self.simple.place(handle).take() {
            self.append(holder, request);
        }
    }
}

/// Remembers a new request.
#[inline(always)]
pub fn insert(handle: Handle, request: Request) {
    let requests = &mut *job().requests.lock();
    let alone = requests.by_handle.is_empty() || !requests.by_handle.contains_key(&handle);
    match requests.simple.place(handle) {
        place @ None if alone && !request.persistent => *place = Some((handle, request)),
        _ => {
            requests.demote(handle);
            requests.append(handle, request);
        }
    }
}

/// Takes an active request that a call has completed. A persistent one stays, inactive.
#[inline(always)]
pub fn complete(handle: Handle, watermark: u64) -> Option<Request> {
    {
        let requests = &mut *job().requests.lock();
        let place = requests.simple.place(handle);
        if matches!(place, Some((holder, request)) if *holder == handle && request.number <= watermark)
        {
            return place.take().map(|(_, request)| request);
        }
    }
    let request = update(handle, watermark, |request| {
        (request.number, request.cancelled) = (0, false);
        !request.persistent
    });
    request.filter(|request| request.number != 0)
}

impl Holders {
    /// Which one a call means: the newest that it can have seen, but of plain sends the oldest.
    /// That may be newer than the call, if another thread has taken the call's own for its oldest.
    fn choose(&self, watermark: u64) -> Option<usize> {
        let all = || core::iter::once(&self.oldest).chain(&self.rest);
        let is_send = |request: &Request| {
            !request.persistent && matches!(request.operation, Operation::Send(..))
        };
        if self.rest.is_empty() {
            return (self.oldest.0 <= watermark || is_send(&self.oldest.1)).then_some(0);
        }
        match all().rev().enumerate().find(|(_, (serial, _))| *serial <= watermark) {
            Some((newer, (_, newest))) if !is_send(newest) => Some(self.rest.len() - newer),
            _ => all().position(|(_, request)| is_send(request)),
        }
    }
}

/// Shows `change` the request that a call was given, and forgets it if that returns true.
/// Gives the request as it was before.
#[inline(never)]
pub fn update(
    handle: Handle,
    watermark: u64,
    change: impl FnOnce(&mut Request) -> bool,
) -> Option<Request> {
    let mut requests = job().requests.lock();
    requests.demote(handle);
    let Entry::Occupied(mut entry) = requests.by_handle.entry(handle) else { return None };
    let holders = entry.get_mut();
    let index = holders.choose(watermark)?.checked_sub(1);
    let (_, request) =
        index.map_or(Some(&mut holders.oldest), |index| holders.rest.get_mut(index))?;
    let (operation, number, cancelled) = (request.operation, request.number, request.cancelled);
    let request = if !change(request) {
        request.clone()
    } else if let Some(index) = index {
        holders.rest.remove(index)?.1
    } else if let Some(next) = holders.rest.pop_front() {
        core::mem::replace(&mut holders.oldest, next).1
    } else {
        entry.remove().oldest.1
    };
    Some(Request { operation, number, cancelled, ..request })
}

/// Each holds a handle combined with an endpoint, then the endpoint. So an entry that two threads
/// wrote at once, or that another request has taken over, matches no handle.
static HINTS: [[AtomicU64; 2]; 1024] = [const { [const { AtomicU64::new(0) }; 2] }; _];

#[inline(always)]
fn hint_entry(handle: Handle) -> &'static [AtomicU64; 2] {
    &HINTS[spread(handle, HINTS.len())]
}

#[inline(always)]
pub fn set_hint(handle: Handle, endpoint: Endpoint) {
    let ([check, value], word) = (hint_entry(handle), endpoint.to_word());
    check.store(handle as u64 ^ word.rotate_left(16), Relaxed);
    value.store(word, Relaxed);
}

/// The other side of a request, as an [`Endpoint`]'s word.
#[inline(always)]
pub fn hint(handle: Handle) -> Option<u64> {
    let [check, word] = hint_entry(handle).each_ref().map(|word| word.load(Relaxed));
    (check ^ word.rotate_left(16) == handle as u64).then_some(word)
}

/// Moves a persistent request to the handle that the library has given it instead.
#[cold]
pub fn rename(old: Handle, watermark: u64, new: Handle) {
    if let Some(request) = update(old, watermark, |_| true) {
        insert(new, request);
    }
}

/// If the call has made a request, has its completion traced and gives its number; else 0.
#[inline(always)]
pub fn track(call: &Call, comm: &Arc<Comm>) -> u64 {
    if !call.arguments.at.request.exists() {
        return 0;
    }
    let number = next_number();
    insert(call.new_request(), Request::new(comm, Operation::Other, number));
    number
}
