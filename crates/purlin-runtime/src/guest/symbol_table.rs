//! The function symbols in an ELF file, read with raw system calls. Any contents are safe.

use super::loader::build_id_in;
use alloc::vec::Vec;
use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym};
use purlin_format::{Errno, system};
use rustix::fd::OwnedFd;
use rustix::fs::OFlags;
use rustix::io::{Result, retry_on_intr};

const SHT_SYMTAB: u32 = 2;
const SHT_DYNSYM: u32 = 11;
const STT_FUNC: u8 = 2;
const STT_FILE: u8 = 4;
const STB_LOCAL: u8 = 0;

/// The error for a file that is damaged, or is another build.
pub const NOT_THAT_BUILD: Errno = Errno::NOEXEC;

/// The functions of `.symtab`, or else of `.dynsym`, by ascending address in the file.
#[derive(Default)]
pub struct SymbolTable {
    symbols: Vec<Elf64_Sym>,
    imports: Vec<Elf64_Sym>,
    strings: Vec<u8>,
    /// Some of it was compiled from Fortran, whose symbols end in an underscore.
    pub has_fortran: bool,
}

impl SymbolTable {
    /// Reads the file at `path`, if it has this build id.
    pub fn read(path: &[u8], build_id: &[u8]) -> Result<Self> {
        let file = File::open(path)?;
        let header: Elf64_Ehdr = file.read(0, 1)?[0];
        if !header.e_ident.starts_with(b"\x7fELF\x02") || file.build_id(&header)? != build_id {
            return Err(NOT_THAT_BUILD);
        }
        let sections = file.sections(&header)?;
        let of_kind = |kind| sections.iter().find(|section| section.sh_type == kind);
        let Some(symbols) = of_kind(SHT_SYMTAB).or_else(|| of_kind(SHT_DYNSYM)) else {
            return Ok(Self::default());
        };
        let strings = sections.get(symbols.sh_link as usize).ok_or(NOT_THAT_BUILD)?;
        let mut table = Self {
            symbols: file.contents(symbols)?,
            strings: file.contents(strings)?,
            ..Self::default()
        };
        table.has_fortran = table.symbols.iter().any(|symbol| table.betrays_fortran(symbol));
        let undefined = table.symbols.iter().filter(|symbol| symbol.st_shndx == 0);
        table.imports = undefined.copied().collect();
        table.symbols.retain(|symbol| symbol.st_info & 15 == STT_FUNC && symbol.st_value != 0);
        table.symbols.sort_unstable_by_key(|symbol| symbol.st_value);
        Ok(table)
    }

    fn betrays_fortran(&self, symbol: &Elf64_Sym) -> bool {
        if symbol.st_info & 15 == STT_FILE {
            let extension = self.name(symbol).rsplit(|&byte| byte == b'.').next();
            return matches!(extension, Some([b'f' | b'F', ..]));
        }
        symbol.st_shndx == 0 && self.name(symbol).starts_with(b"_gfortran_")
    }

    /// A symbol's name, less its version.
    pub fn name(&self, symbol: &Elf64_Sym) -> &[u8] {
        let rest = self.strings.get(symbol.st_name as usize..).unwrap_or_default();
        rest.split(|&byte| byte == 0 || byte == b'@').next().unwrap_or_default()
    }

    /// Whether the file refers to a symbol that it leaves to another.
    pub fn imports(&self, name: &[u8]) -> bool {
        self.imports.iter().any(|symbol| self.name(symbol) == name)
    }

    /// The functions that the file defines.
    pub fn defined(&self) -> impl Iterator<Item = &Elf64_Sym> {
        self.symbols.iter().filter(|symbol| symbol.st_shndx != 0)
    }

    /// The function that holds `address`; among aliases, the one that the tables print. An
    /// executable's stub counts where it stands for the address of a library's function.
    pub fn covering(&self, address: u64) -> Option<&Elf64_Sym> {
        let before =
            &self.symbols[..self.symbols.partition_point(|symbol| symbol.st_value <= address)];
        let start = before.last()?.st_value;
        let aliases = before.iter().rev().take_while(|symbol| symbol.st_value == start);
        aliases.filter(|symbol| address - start < symbol.st_size.max(1)).min_by_key(|symbol| {
            let name = self.name(symbol);
            let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
            let is_local = symbol.st_info >> 4 == STB_LOCAL;
            (symbol.st_size.wrapping_sub(1), is_local, underscores, name)
        })
    }
}

/// A type that is made of integers alone.
///
/// # Safety
/// Any bytes must be a value of it.
unsafe trait Plain: Copy {}

// SAFETY: it is an integer.
unsafe impl Plain for u8 {}
// SAFETY: it has only integers.
unsafe impl Plain for Elf64_Ehdr {}
// SAFETY: as above.
unsafe impl Plain for Elf64_Phdr {}
// SAFETY: as above.
unsafe impl Plain for Elf64_Shdr {}
// SAFETY: as above.
unsafe impl Plain for Elf64_Sym {}

struct File {
    descriptor: OwnedFd,
    length: u64,
}

impl File {
    fn open(path: &[u8]) -> Result<Self> {
        // Opening a FIFO would block.
        let descriptor = system::open(path, OFlags::RDONLY | OFlags::NONBLOCK)?;
        Ok(Self { length: rustix::fs::fstat(&descriptor)?.st_size as u64, descriptor })
    }

    fn read<T: Plain>(&self, mut offset: u64, count: usize) -> Result<Vec<T>> {
        let size = count.saturating_mul(size_of::<T>());
        if offset.saturating_add(size as u64) > self.length {
            return Err(NOT_THAT_BUILD);
        }
        let mut values: Vec<T> = Vec::new();
        values.try_reserve_exact(count).map_err(|_| Errno::NOMEM)?;
        // SAFETY: that many bytes are reserved, and the slice's type lets them be uninitialised.
        let mut rest: &mut [core::mem::MaybeUninit<u8>] =
            unsafe { core::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size) };
        while !rest.is_empty() {
            let read = || Ok(rustix::io::pread(&self.descriptor, &mut *rest, offset)?.0.len());
            let length = retry_on_intr(read)?;
            if length == 0 {
                return Err(NOT_THAT_BUILD);
            }
            rest = &mut rest[length..];
            offset += length as u64;
        }
        // SAFETY: all bytes have been read, and any bytes are a `T`.
        unsafe { values.set_len(count) };
        Ok(values)
    }

    fn contents<T: Plain>(&self, section: &Elf64_Shdr) -> Result<Vec<T>> {
        self.read(section.sh_offset, section.sh_size as usize / size_of::<T>())
    }

    fn build_id(&self, header: &Elf64_Ehdr) -> Result<Vec<u8>> {
        for segment in self.read::<Elf64_Phdr>(header.e_phoff, header.e_phnum.into())? {
            if segment.p_type == libc::PT_NOTE
                && let Some(id) =
                    build_id_in(&self.read(segment.p_offset, segment.p_filesz as usize)?)
            {
                return Ok(id.into());
            }
        }
        Ok(Vec::new())
    }

    fn sections(&self, header: &Elf64_Ehdr) -> Result<Vec<Elf64_Shdr>> {
        let count = match (header.e_shoff, header.e_shnum) {
            (0, _) => 0,
            // A count that the header has no room for is in the first section.
            (offset, 0) => self.read::<Elf64_Shdr>(offset, 1)?[0].sh_size as usize,
            (_, count) => count.into(),
        };
        self.read(header.e_shoff, count)
    }
}
