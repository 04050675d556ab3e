//! Tying a return address to the file that it came from, while that is still loaded.

use super::process::Process;
use crate::arch::PAGE;
use crate::guest::ShortPath;
use crate::guest::hash::{Map, hash_of};
use crate::guest::loader;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::Range;
use purlin_format::records::{Frame, Module, ModuleId};
use purlin_format::system;
use rustix::fs::CWD;

/// The modules that have a record, by a hash of their place, name and contents.
pub(super) struct Modules(Map<u64, ModuleId>);

impl Default for Modules {
    /// With room for those that a signal handler adds, which cannot make more.
    fn default() -> Self {
        Self(Map::with_capacity_and_hasher(1500, Default::default()))
    }
}

/// A loaded object, copied out from under the loader's lock.
pub struct Loaded {
    name: Vec<u8>,
    pub build_id: Vec<u8>,
    pub bias: usize,
    span: Range<usize>,
}

impl Loaded {
    pub fn at(address: usize) -> Option<Self> {
        loader::with_object_at(address, |object| Self::new(object, object.name.to_bytes()))
    }

    pub fn new(object: &loader::Object, name: &[u8]) -> Self {
        Self {
            name: name.into(),
            build_id: object.build_id().into(),
            bias: object.bias,
            span: object.span(),
        }
    }

    /// The loader has no name for the executable, and may have one that is relative to a
    /// directory that the program has left. The kernel knows both.
    pub fn path(&self) -> Vec<u8> {
        let mapped = || {
            let path = self.mapped_path()?;
            Some(Vec::from(path.strip_suffix(b" (deleted)").unwrap_or(&path)))
        };
        match self.name.first() {
            Some(b'/') => self.name.clone(),
            Some(_) => mapped().unwrap_or_else(|| self.name.clone()),
            None => mapped().unwrap_or_else(crate::guest::environment::executable),
        }
    }

    /// The kernel's name for its file, which ends in ` (deleted)` once that has been replaced.
    pub fn mapped_path(&self) -> Option<Vec<u8>> {
        let maps = system::read(b"/proc/thread-self/maps").ok()?;
        let start = alloc::format!("{:08x}-", self.span.start & !(PAGE - 1));
        let line =
            maps.split(|&byte| byte == b'\n').find(|line| line.starts_with(start.as_bytes()))?;
        Some(line[line.iter().position(|&byte| byte == b'/')?..].into())
    }

    /// A hash of its place, name and contents.
    pub fn key(&self) -> u64 {
        key_of(&self.span, &self.name, &self.build_id, || size_and_time(&self.name[..]))
    }
}

fn key_of(
    span: &Range<usize>,
    name: &[u8],
    build_id: &[u8],
    version: impl FnOnce() -> (u64, u64),
) -> u64 {
    let reloadable_without_id = build_id.is_empty() && !name.is_empty();
    hash_of((span, name, build_id, reloadable_without_id.then(version)))
}

/// As [`Loaded::path`], without opening or allocating anything.
fn path_in<'a>(object: &'a loader::Object, room: &'a mut [u8; 4096]) -> &'a CStr {
    let first = object.segments(libc::PT_LOAD).next().unwrap_or_default();
    let (start, end) = (first.start & !(PAGE - 1), first.end.next_multiple_of(PAGE));
    let mapping = ShortPath::new(format_args!("/proc/self/map_files/{start:x}-{end:x}"));
    let mut read = |link: &CStr| rustix::fs::readlinkat_raw(CWD, link, &mut room[..4095]).ok();
    let length = match object.name.to_bytes() {
        [b'/', ..] => None,
        [] => read(mapping.get()).or_else(|| read(c"/proc/thread-self/exe")),
        _ => read(mapping.get()),
    };
    let Some(length) = length else { return object.name };
    let end = room[..length].strip_suffix(b" (deleted)").map_or(length, <[u8]>::len);
    room[end] = 0;
    CStr::from_bytes_until_nul(room).unwrap_or(object.name)
}

fn size_and_time(path: impl rustix::path::Arg) -> (u64, u64) {
    rustix::fs::stat(path).map_or((0, 0), |stat| {
        (
            stat.st_size as u64,
            (stat.st_mtime as u64).wrapping_mul(1_000_000_000).wrapping_add(stat.st_mtime_nsec),
        )
    })
}

impl Process {
    pub fn frame(&self, return_address: usize) -> Option<Frame> {
        // A call may be the last instruction of its segment.
        let (module, call) = self.place(return_address.wrapping_sub(1))?;
        Some(Frame { module, return_address: call.wrapping_add(1) })
    }

    /// The module that holds `address`, and the address in its file.
    pub fn place(&self, address: usize) -> Option<(ModuleId, u64)> {
        let Some(loaded) = Loaded::at(address) else {
            return Some((ModuleId::NONE, address as u64));
        };
        Some((self.module(&loaded)?, address.wrapping_sub(loaded.bias) as u64))
    }

    /// As [`Self::module`], for a signal handler with room on its stack.
    pub fn module_now(&self, object: &loader::Object) -> Option<ModuleId> {
        let (span, build_id) = (object.span(), object.build_id());
        let key = key_of(&span, object.name.to_bytes(), build_id, || size_and_time(object.name));
        self.write_now(|shared| {
            let modules = &mut shared.modules.0;
            if let Some(&id) = modules.get(&key) {
                return Ok(id);
            }
            if modules.len() == modules.capacity() {
                return Ok(ModuleId::NONE);
            }
            let mut room = [0; 4096];
            let (id, path) = (ModuleId(modules.len() as u32 + 1), path_in(object, &mut room));
            let (file_size, file_modified) = size_and_time(path);
            let record = Module {
                id,
                path: path.to_bytes().into(),
                build_id: build_id.into(),
                bias: object.bias as u64,
                start: span.start as u64,
                end: span.end as u64,
                seen_at: self.clock.now(),
                file_size,
                file_modified,
            };
            shared.live.append(&record, 0)?;
            modules.insert(key, id);
            Ok(id)
        })
    }

    pub fn module(&self, loaded: &Loaded) -> Option<ModuleId> {
        let key = loaded.key();
        self.write(|shared| {
            if let Some(&id) = shared.modules.0.get(&key) {
                return Ok(id);
            }
            let (id, path) = (ModuleId(shared.modules.0.len() as u32 + 1), loaded.path());
            let (file_size, file_modified) = size_and_time(&path[..]);
            let record = Module {
                id,
                path: path.into(),
                build_id: loaded.build_id[..].into(),
                bias: loaded.bias as u64,
                start: loaded.span.start as u64,
                end: loaded.span.end as u64,
                seen_at: self.clock.now(),
                file_size,
                file_modified,
            };
            shared.live.append(&record, 0)?;
            shared.modules.0.insert(key, id);
            Ok(id)
        })
    }
}
