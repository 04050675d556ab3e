//! Tying a return address to the file that it came from, while that is still loaded.

use super::process::Process;
use crate::guest::hash::{Map, hash_of};
use crate::guest::loader;
use alloc::vec::Vec;
use core::ops::Range;
use purlin_format::records::{Frame, Module, ModuleId};
use purlin_format::system;

/// The modules that have a record, by a hash of their place, name and contents.
#[derive(Default)]
pub(super) struct Modules(Map<u64, ModuleId>);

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
        let start = alloc::format!("{:08x}-", self.span.start & !(crate::arch::PAGE - 1));
        let line =
            maps.split(|&byte| byte == b'\n').find(|line| line.starts_with(start.as_bytes()))?;
        Some(line[line.iter().position(|&byte| byte == b'/')?..].into())
    }

    /// A hash of its place, name and contents.
    pub fn key(&self) -> u64 {
        let reloadable_without_id = self.build_id.is_empty() && !self.name.is_empty();
        let version = reloadable_without_id.then(|| size_and_time(&self.name));
        hash_of((&self.span, &self.name, &self.build_id, version))
    }
}

fn size_and_time(path: &[u8]) -> (u64, u64) {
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

    pub fn module(&self, loaded: &Loaded) -> Option<ModuleId> {
        let key = loaded.key();
        self.write(|shared| {
            if let Some(&id) = shared.modules.0.get(&key) {
                return Ok(id);
            }
            let (id, path) = (ModuleId(shared.modules.0.len() as u32 + 1), loaded.path());
            let (file_size, file_modified) = size_and_time(&path);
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
