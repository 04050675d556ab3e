//! Operations on files, through POSIX and through MPI.

use super::Writer;
use crate::otf2::calls::Call;
use crate::otf2::comms::Comm;
use crate::otf2::definitions::Attribute;
use crate::otf2::encoding::{collective, event, io_access, io_flag, io_mode, io_status};
use purlin_format::event::Access;
use purlin_format::io::{FileOperation, Operation};
use purlin_format::records::{Flow, Paradigm};

/// The flags of `F_GETFL` on Linux, and OTF2's.
const STATUS: [(u64, u32); 7] = [
    (0o2000, io_status::APPEND),
    (0o4000, io_status::NON_BLOCKING),
    (0o10000, io_status::DATA_SYNC),
    (0o20000, io_status::ASYNC),
    (0o40000, io_status::AVOID_CACHING),
    (0o1000000, io_status::NO_ACCESS_TIME),
    (0o4000000, io_status::SYNC),
];
const FROM_START: u8 = 0;

impl Writer<'_> {
    pub(super) fn file_operation(&mut self, operation: &FileOperation) -> Option<()> {
        let FileOperation { operation, failed, bytes, detail, .. } = *operation;
        let first = self.own.first_handle;
        let [handle, original] = self.notes.take()?.map(|index| u32::try_from(index).ok());
        let (handle, original) = (first + handle?, first + original?);
        let (mode, asked) = match operation {
            Operation::Read => (io_mode::READ, detail),
            Operation::Write => (io_mode::WRITE, detail),
            Operation::Flush | Operation::Sync => (io_mode::FLUSH, 0),
            _ => return self.handle_operation(operation, [handle, original], failed, detail),
        };
        // A filter may have hidden the call's region.
        let (end, matching) = (self.now, self.matching_id(0));
        if self.is_in(Paradigm::Io) {
            self.now = self.out.time();
        }
        self.begin_transfer(handle, mode, io_flag::NONE, asked, matching);
        self.now = end;
        let attributes = &[(Attribute::Failed, 1)][..usize::from(failed)];
        self.put_with(attributes, event::IO_OPERATION_COMPLETE, |out| {
            out.u32(handle).u64(bytes).u64(matching);
        });
        Some(())
    }

    fn handle_operation(
        &mut self,
        operation: Operation,
        [handle, original]: [u32; 2],
        failed: bool,
        detail: u64,
    ) -> Option<()> {
        match operation {
            Operation::Open => {
                let access = (detail as u8 & 3).min(io_access::READ_WRITE);
                let status = STATUS.iter().filter(|flag| detail & flag.0 != 0).map(|flag| flag.1);
                self.put(event::IO_CREATE_HANDLE, |out| {
                    let creation_flags = 0;
                    out.u32(handle).u8(access).u32(creation_flags).u32(status.sum());
                });
            }
            Operation::Duplicate => self.put(event::IO_DUPLICATE_HANDLE, |out| {
                out.u32(original).u32(handle).u32(io_status::NONE);
            }),
            Operation::Close => self.put(event::IO_DESTROY_HANDLE, |out| _ = out.u32(handle)),
            Operation::Seek if !failed => self.put(event::IO_SEEK, |out| {
                out.u32(handle).i64(detail as i64).u8(FROM_START).u64(detail);
            }),
            _ => return None,
        }
        Some(())
    }

    fn begin_transfer(&mut self, handle: u32, mode: u8, flags: u32, bytes: u64, matching: u64) {
        self.put(event::IO_OPERATION_BEGIN, |out| {
            out.u32(handle).u8(mode).u32(flags).u64(bytes).u64(matching);
        });
    }

    fn mpi_transfer(&mut self, file: &Comm, mode: u8, mut flags: u32, bytes: u64, request: u64) {
        let (id, matching) = (file.id, self.matching_id(request));
        if request != 0 {
            flags |= io_flag::NON_BLOCKING;
        }
        self.begin_transfer(id, mode, flags, bytes, matching);
        match request {
            0 => self.put_on_return(event::IO_OPERATION_COMPLETE, |out| {
                out.u32(id).u64(bytes).u64(matching);
            }),
            _ => self.put_on_return(event::IO_OPERATION_ISSUED, |out| {
                out.u32(id).u64(matching);
            }),
        }
    }

    pub(super) fn file_access(&mut self, file: &Comm, access: &Access) -> Option<()> {
        let mode = match access.flow {
            Flow::Read => io_mode::READ,
            Flow::Written => io_mode::WRITE,
            _ => return None,
        };
        let is_together = self.call() == Call::TransferTogether;
        let flags = if is_together { io_flag::COLLECTIVE } else { io_flag::NONE };
        self.mpi_transfer(file, mode, flags, access.bytes, access.request);
        Some(())
    }

    pub(super) fn file_collective(&mut self, file: &Comm, call: Call) {
        match call {
            Call::SyncFile => self.mpi_transfer(file, io_mode::FLUSH, io_flag::COLLECTIVE, 0, 0),
            Call::Collective(collective::DESTROY_HANDLE) => {
                self.put_on_return(event::IO_DESTROY_HANDLE, |out| _ = out.u32(file.id));
            }
            _ => {}
        }
    }
}
