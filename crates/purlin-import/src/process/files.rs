//! Operations on files: MPI's as accesses, all others as `--io` would have recorded them.

use super::Converter;
use super::comms::On;
use super::requests::Requests;
use super::thread::Moved;
use crate::otf2::FileEvent;
use crate::otf2::encoding::{event, io_access, io_flag, io_mode, io_status};
use purlin_format::event::{Access, Cancel, Complete};
use purlin_format::io::{FileId, FileOperation, FileTotals, Operation};
use purlin_format::records::{Flow, Paradigm};
use std::collections::HashMap;

/// The result of an operation that failed.
const FAILED: u64 = u64::MAX;
const O_APPEND: u64 = 0o2000;

#[derive(Clone, Copy)]
struct Begun {
    operation: Operation,
    asked: u64,
    time: u64,
}

#[derive(Default)]
pub struct Files<'a> {
    pub list: Vec<(&'a [u8], FileTotals)>,
    by_path: HashMap<&'a [u8], FileId>,
    /// The open ones, by their numbers in the trace.
    handles: HashMap<u32, (FileId, u64)>,
    opened: u64,
    begun: HashMap<u32, Requests<Begun>>,
    mpi_requests: HashMap<u32, Requests<u64>>,
}

impl Files<'_> {
    #[inline]
    fn totals(&mut self, file: FileId) -> Option<&mut FileTotals> {
        self.list.get_mut((file.0 as usize).checked_sub(1)?).map(|(_, totals)| totals)
    }

    #[inline]
    pub fn add_time(&mut self, file: FileId, ticks: u64) {
        if let Some(totals) = self.totals(file) {
            totals.ticks = totals.ticks.saturating_add(ticks);
        }
    }
}

impl Converter<'_> {
    pub(super) fn file_event(&mut self, handle: u32, event: FileEvent) {
        let all = &self.trace.definitions;
        let paradigm = all.handles.get(&handle).and_then(|it| all.io_paradigms.get(&it.paradigm));
        if paradigm.is_some_and(|&name| all.text(name) == b"MPI-IO") {
            return self.mpi_file_event(handle, event);
        }
        let plain = |operation, detail| FileOperation { operation, detail, ..Default::default() };
        let (done, since) = match event {
            FileEvent::Open { access, status } => {
                self.files.handles.remove(&handle);
                let append = if status & io_status::APPEND == 0 { 0 } else { O_APPEND };
                let access = if access <= io_access::READ_WRITE { access.into() } else { 0 };
                (plain(Operation::Open, access | append), None)
            }
            FileEvent::Close => (plain(Operation::Close, 0), None),
            FileEvent::Duplicate { original } => {
                self.files.handles.remove(&handle);
                (plain(Operation::Duplicate, self.handle(original).1), None)
            }
            FileEvent::Seek { position: FAILED } => {
                (FileOperation { failed: true, ..plain(Operation::Seek, 0) }, None)
            }
            FileEvent::Seek { position } => (plain(Operation::Seek, position), None),
            FileEvent::Begin { mode, bytes, id, .. } => {
                let operation = match mode {
                    io_mode::READ => Operation::Read,
                    io_mode::WRITE => Operation::Write,
                    _ => Operation::Flush,
                };
                let begun = Begun { operation, asked: bytes, time: self.now };
                return self.files.begun.entry(handle).or_default().insert(id, self.current, begun);
            }
            FileEvent::Complete { bytes, id } => {
                let Some(Begun { operation, asked, time }) = self.take_begun(handle, id) else {
                    return self.doubts.leave_out(event::IO_OPERATION_COMPLETE);
                };
                // A flush has no size, whether or not it fails.
                let failed =
                    bytes == FAILED && operation != Operation::Flush || self.attributes.failed;
                let bytes = if bytes == FAILED { 0 } else { bytes };
                let asked = if asked == FAILED { bytes } else { asked };
                (FileOperation { failed, bytes, ..plain(operation, asked) }, Some(time))
            }
            FileEvent::Cancel { id } => {
                self.take_begun(handle, id);
                return self.doubts.leave_out(event::IO_OPERATION_CANCELLED);
            }
        };
        let (file, ours) = self.handle(handle);
        if done.operation == Operation::Close {
            self.files.handles.remove(&handle);
        }
        self.add_operation(FileOperation { file, handle: ours, ..done }, since);
    }

    fn take_begun(&mut self, handle: u32, id: u64) -> Option<Begun> {
        self.files.begun.get_mut(&handle)?.take(id, self.current)
    }

    /// The time is that of the call around it, or without one the operation's own.
    fn add_operation(&mut self, done: FileOperation, since: Option<u64>) {
        let around = self.threads[self.current].stack.last_mut();
        match around.filter(|call| self.tree.entry(call.node).paradigm == Paradigm::Io) {
            Some(call) => call.file = done.file,
            None => self.files.add_time(done.file, since.map_or(0, |since| self.now - since)),
        }
        if let Some(totals) = self.files.totals(done.file) {
            let add = |calls: &mut u64, bytes: &mut u64| {
                (*calls, *bytes) = (*calls + 1, bytes.saturating_add(done.bytes));
            };
            match done.operation {
                Operation::Open => totals.opens += 1,
                Operation::Read => add(&mut totals.reads, &mut totals.bytes_read),
                Operation::Write => add(&mut totals.writes, &mut totals.bytes_written),
                _ => {}
            }
            totals.failures += u64::from(done.failed);
        }
        self.emit(&done);
    }

    /// Its file, and our number for it.
    fn handle(&mut self, handle: u32) -> (FileId, u64) {
        let (all, files) = (&self.trace.definitions, &mut self.files);
        *files.handles.entry(handle).or_insert_with(|| {
            let name =
                all.handles.get(&handle).map(|it| *all.files.get(&it.file).unwrap_or(&it.name));
            self.doubts.undefined += u64::from(name.is_none());
            let path = name.map(|name| all.text(name)).filter(|path| !path.is_empty());
            let path = path.unwrap_or(b"<unknown>");
            let file = *files.by_path.entry(path).or_insert_with(|| {
                files.list.push((path, FileTotals::default()));
                FileId(files.list.len() as u32)
            });
            files.opened += 1;
            (file, files.opened)
        })
    }

    fn mpi_file_event(&mut self, handle: u32, event: FileEvent) {
        let requests = self.files.mpi_requests.entry(handle).or_default();
        match event {
            FileEvent::Begin {
                mode: mode @ (io_mode::READ | io_mode::WRITE),
                flags,
                bytes,
                id,
            } => {
                let is_blocking = flags & io_flag::NON_BLOCKING == 0;
                let request = if is_blocking { 0 } else { self.mpi.new_request() };
                if !is_blocking {
                    requests.insert(id, self.current, request);
                }
                let flow = if mode == io_mode::READ { Flow::Read } else { Flow::Written };
                let (comm, bytes) =
                    (self.comm(On::File, handle), if bytes == FAILED { 0 } else { bytes });
                let members = self.comms.get(comm).size;
                self.charge(Moved { flow, bytes, members });
                self.emit(&Access { comm, target: None, flow, bytes, request });
            }
            FileEvent::Complete { id, .. } => {
                if let Some(request) = requests.take(id, self.current) {
                    self.emit(&Complete { request });
                }
            }
            FileEvent::Cancel { id } => {
                if let Some(request) = requests.take(id, self.current) {
                    self.emit(&Cancel { request });
                }
            }
            // The MPI call around it says as much.
            _ => {}
        }
    }
}
