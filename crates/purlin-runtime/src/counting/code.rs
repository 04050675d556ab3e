//! Where the process has code, from the kernel's list of mappings. The loader is not asked:
//! the thread that holds its lock may be waiting for the translator.

use crate::guest::loader::{self, Object};
use crate::recorder::{Loaded, Process, unwind};
use alloc::vec::Vec;
use core::ops::Range;
use core::str;
use purlin_format::records::ModuleId;
use purlin_format::system;
use purlin_translate::{Code, Functions, Region};

/// One line of `/proc/self/maps`.
struct Line<'a> {
    range: Range<usize>,
    permissions: &'a [u8],
    offset: usize,
    /// The device and the inode.
    file: (&'a [u8], &'a [u8]),
    path: &'a [u8],
}

impl<'a> Line<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let hex = |text| usize::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut ends = fields.next()?.split(|&byte| byte == b'-');
        let range = hex(ends.next()?)?..hex(ends.next()?)?;
        let (permissions, offset, file) =
            (fields.next()?, hex(fields.next()?)?, (fields.next()?, fields.next()?));
        let path = fields.next().unwrap_or_default().trim_ascii_start();
        Some(Self {
            range,
            permissions,
            offset,
            file,
            path: path.strip_suffix(b" (deleted)").unwrap_or(path),
        })
    }

    fn has(&self, permission: u8) -> bool {
        self.permissions.contains(&permission)
    }
}

struct Mapping {
    range: Range<usize>,
    /// Its range, with those of its file's other parts.
    reach: Range<usize>,
    readable: bool,
    volatile: bool,
    near_stack: bool,
    /// The start of the ELF file that it is part of, with that file's other mappings.
    file: Option<File>,
    /// With its bias, once it has a record.
    module: Option<(ModuleId, usize)>,
}

struct File {
    path: Vec<u8>,
    /// Readable ones, each with its offset in the file. One of the first has the file's header.
    parts: Vec<(Range<usize>, usize)>,
}

impl Mapping {
    /// `None` for generated code, and for a file that no loader has laid out.
    fn object(&self) -> Option<Object<'_>> {
        // Small segments share the file's first page, and the program may have mapped that too.
        let parts = &self.file.as_ref()?.parts;
        let headers = parts
            .iter()
            .take_while(|(part, offset)| *offset == 0 && part.start <= self.range.start);
        // SAFETY: these parts are mapped: the translator has them forgotten when that ends.
        let object = |header| unsafe { Object::from_mappings(&parts[header..]) };
        (0..headers.count()).rev().filter_map(object).find(|object| object.has_code_in(&self.range))
    }
}

/// The executable mappings, in order, as far as they are known.
#[derive(Default)]
pub struct CodeMap {
    mappings: Vec<Mapping>,
    context: unwind::Context,
}

unsafe extern "C" {
    /// The linker's bounds of the entry points and dispatchers.
    static __start_purlin_entry: u8;
    static __stop_purlin_entry: u8;
}

impl CodeMap {
    fn index(&self, address: usize) -> Option<usize> {
        let index = self.mappings.partition_point(|mapping| mapping.range.end <= address);
        self.mappings
            .get(index)
            .is_some_and(|mapping| mapping.range.contains(&address))
            .then_some(index)
    }

    fn refresh(&mut self) -> Option<()> {
        // The process's own list is empty once its first thread has ended.
        let text = system::read(b"/proc/thread-self/maps").ok()?;
        let lines: Vec<_> = text.split(|&byte| byte == b'\n').filter_map(Line::parse).collect();
        let executable = lines.iter().enumerate().filter(|(_, line)| line.has(b'x'));
        let mappings = executable.map(|(index, line)| {
            let same_file = |other: &&Line| (other.file, other.path) == (line.file, line.path);
            let file = (!line.path.is_empty()).then(|| {
                let last = lines[..=index]
                    .iter()
                    .rposition(|other| same_file(&other) && other.offset == 0)?;
                let may_come_first =
                    |other: &&Line| same_file(other) && (other.offset == 0 || !other.has(b'r'));
                let header = last - lines[..last].iter().rev().take_while(may_come_first).count();
                let parts =
                    lines[header..].iter().take_while(same_file).filter(|part| part.has(b'r'));
                Some(File {
                    path: line.path.into(),
                    parts: parts.map(|part| (part.range.clone(), part.offset)).collect(),
                })
            });
            let (file, volatile) = (file.flatten(), line.has(b'w') || line.has(b's'));
            let parts = file.iter().flat_map(|file| &file.parts);
            let reach = parts.fold(line.range.clone(), |all, (part, _)| {
                all.start.min(part.start)..all.end.max(part.end)
            });
            Mapping {
                range: line.range.clone(),
                readable: line.has(b'r'),
                volatile,
                near_stack: line.has(b'w') || line.path == b"[vdso]",
                reach,
                file,
                module: None,
            }
        });
        self.mappings = mappings.collect();
        Some(())
    }

    pub fn at(&mut self, address: usize) -> Code {
        let entry_points =
            &raw const __start_purlin_entry as usize..&raw const __stop_purlin_entry as usize;
        if entry_points.contains(&address) {
            return Code::Program(Region {
                range: entry_points,
                volatile: false,
                near_stack: false,
                counted: false,
                is_executable: false,
                functions: Functions::default(),
            });
        }
        if self.index(address).is_none() && self.refresh().is_none() {
            return Code::Hidden("/proc cannot be read to find the code");
        }
        let Some(mapping) = self.index(address).map(|index| &self.mappings[index]) else {
            return Code::Absent;
        };
        // SAFETY: it has no preconditions, and takes no lock.
        let program_entry = unsafe { libc::getauxval(libc::AT_ENTRY) } as usize;
        match mapping {
            Mapping { range, .. } if range.contains(&loader::own_address()) => Code::Host,
            Mapping { readable: false, .. } => {
                Code::Hidden("the program runs code that cannot be read")
            }
            &Mapping { ref range, volatile, near_stack, .. } => Code::Program(Region {
                range: range.clone(),
                volatile,
                near_stack,
                counted: true,
                is_executable: range.contains(&program_entry),
                functions: Functions::default(),
            }),
        }
    }

    pub fn forget(&mut self, range: Range<usize>) {
        let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
        self.mappings.retain(|mapping| !overlaps(&mapping.reach));
    }

    pub fn is_frame_pointer(&mut self, address: usize) -> bool {
        let object = self.index(address).and_then(|index| self.mappings[index].object());
        object.is_some_and(|object| unwind::is_frame_pointer(&object, address, &mut self.context))
    }

    pub fn starts_function(&self, address: usize) -> bool {
        let object = self.index(address).and_then(|index| self.mappings[index].object());
        object.is_some_and(|object| unwind::starts_function(&object, address))
    }

    /// The loaded file that holds an address, and its path.
    pub fn file(&self, address: usize) -> Option<(Object<'_>, &[u8])> {
        let mapping = &self.mappings[self.index(address)?];
        let (object, path) = (mapping.object()?, &mapping.file.as_ref()?.path);
        path.starts_with(b"/").then_some((object, &path[..]))
    }

    /// The module of an address, and its bias; `None` if recording has failed.
    pub fn module(&mut self, process: &Process, address: usize) -> Option<(ModuleId, usize)> {
        let Some(mapping) = self.index(address).map(|index| &mut self.mappings[index]) else {
            return Some((ModuleId::NONE, 0));
        };
        if mapping.module.is_none() {
            mapping.module = Some(match (mapping.object(), &mapping.file) {
                (Some(object), Some(file)) => {
                    (process.module(&Loaded::new(&object, &file.path))?, object.bias)
                }
                _ => (ModuleId::NONE, 0),
            });
        }
        mapping.module
    }
}
