//! Definitions of files, and of the handles through which they are used.

use super::definitions::Definitions;
use super::encoding::{UNDEFINED, definition, io_access, io_status};
use super::survey::Handle;
use purlin_analysis::text;
use purlin_format::read::Process;
use std::collections::HashMap;

/// The flag of a handle whose opening is no event.
const PRE_CREATED: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Interface {
    Posix,
    Mpi,
}

/// The files that are defined so far.
#[derive(Default)]
pub struct Files {
    interfaces: Vec<Interface>,
    by_host_and_name: HashMap<(u32, u32), u32>,
}

impl Files {
    /// Defines the handles of a process on this host, and gives the number of the first.
    pub fn define_handles(
        &mut self,
        definitions: &mut Definitions,
        process: &Process,
        host: u32,
        handles: &[Handle],
    ) -> u32 {
        let first = definitions.next_id(definition::IO_HANDLE);
        for handle in handles {
            let path = process.files.get(&handle.file).map(|(file, _)| &*file.path);
            let name = definitions.string(&text::from_bytes(path.unwrap_or_default()));
            let file = *self.by_host_and_name.entry((host, name)).or_insert_with(|| {
                definitions.define(definition::IO_REGULAR_FILE, |out| _ = out.u32(name).u32(host))
            });
            let access =
                handle.is_inherited.then_some(match (handle.was_read, handle.was_written) {
                    (true, false) => io_access::READ_ONLY,
                    (false, true) => io_access::WRITE_ONLY,
                    _ => io_access::READ_WRITE,
                });
            self.define_handle(definitions, Interface::Posix, [name, file, UNDEFINED], access);
        }
        first
    }

    /// Defines a file that MPI opened. Its path, and what it was opened for, are not recorded.
    pub fn define_mpi_handle(&mut self, all: &mut Definitions, name: &str, comm: u32) -> u32 {
        let references = [all.string(name), UNDEFINED, comm];
        self.define_handle(all, Interface::Mpi, references, Some(io_access::READ_WRITE))
    }

    /// `access` is for a handle that is open from the start.
    fn define_handle(
        &mut self,
        definitions: &mut Definitions,
        interface: Interface,
        [name, file, comm]: [u32; 3],
        access: Option<u8>,
    ) -> u32 {
        let interface = self.interface(definitions, interface);
        let (flags, parent) = (access.map_or(0, |_| PRE_CREATED), UNDEFINED);
        let id = definitions.define(definition::IO_HANDLE, |out| {
            out.u32(name).u32(file).u8(interface).u32(flags).u32(comm).u32(parent);
        });
        if let Some(access) = access {
            definitions.add(definition::IO_PRE_CREATED_HANDLE_STATE, |out| {
                out.u32(id).u8(access).u32(io_status::NONE);
            });
        }
        id
    }

    fn interface(&mut self, definitions: &mut Definitions, interface: Interface) -> u8 {
        if let Some(id) = self.interfaces.iter().position(|&known| known == interface) {
            return id as u8;
        }
        let (names, is_parallel, is_system) = match interface {
            Interface::Posix => (["POSIX", "POSIX I/O"], false, true),
            Interface::Mpi => (["MPI-IO", "MPI I/O"], true, false),
        };
        let [key, name] = names.map(|name| definitions.string(name));
        let (id, properties) = (self.interfaces.len() as u8, 0);
        self.interfaces.push(interface);
        definitions.add(definition::IO_PARADIGM, |out| {
            out.u8(id).u32(key).u32(name).u8(is_parallel.into()).u32(is_system.into());
            out.u8(properties);
        });
        id
    }
}
