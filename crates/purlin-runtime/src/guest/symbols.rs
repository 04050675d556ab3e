//! The names of loaded functions, for filters and `--functions`. Nothing else needs names before
//! the run is over, so nothing here runs without one of those.

use super::lock::Once;
use super::symbol_table::{NOT_THAT_BUILD, SymbolTable};
use super::{hash, message, on_spare_stack};
use crate::recorder::Loaded;
use alloc::string::String;
use core::cell::OnceCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};
use purlin_format::demangle::{
    demangle, demangle_fortran, without_clone_suffix, without_parameters,
};
use purlin_format::{Errno, glob, system};

/// The spellings of one function's name.
pub struct Names<'a> {
    symbol: &'a [u8],
    may_be_fortran: bool,
    name: OnceCell<String>,
}

impl<'a> Names<'a> {
    fn new(table: &'a SymbolTable, symbol: &libc::Elf64_Sym) -> Self {
        Self {
            symbol: table.name(symbol),
            may_be_fortran: table.has_fortran,
            name: OnceCell::new(),
        }
    }

    /// As the linker knows it.
    pub fn symbol(&self) -> &'a [u8] {
        self.symbol
    }

    /// The names of another symbol of the same file.
    pub fn respelled(&self, symbol: &'a [u8]) -> Self {
        Self { symbol, may_be_fortran: self.may_be_fortran, name: OnceCell::new() }
    }

    /// As the tables print it.
    pub fn name(&self) -> &[u8] {
        let Ok(symbol) = str::from_utf8(self.symbol) else { return self.symbol };
        let demangled = || match without_clone_suffix(symbol) {
            symbol if self.may_be_fortran && !symbol.starts_with('_') => demangle_fortran(symbol),
            symbol => demangle(symbol),
        };
        self.name.get_or_init(demangled).as_bytes()
    }

    /// The tables' name, that name without its parameter list, and the symbol.
    pub fn all(&self) -> [&[u8]; 3] {
        [self.name(), without_parameters(self.name()), self.symbol]
    }

    /// Whether `pattern` matches any of them.
    pub fn matches(&self, pattern: &[u8]) -> bool {
        glob::matches_function(pattern, &[self.name(), self.symbol])
    }
}

/// The names of the function that holds `address`. It must stay loaded during the call.
pub fn names_at(address: usize) -> Option<Names<'static>> {
    on_spare_stack(|| {
        let loaded = Loaded::at(address)?;
        let table = kept_table(&loaded);
        let names = Names::new(table, table.covering(address.wrapping_sub(loaded.bias) as u64)?);
        // The caller's stack may have no room to demangle it.
        names.name();
        Some(names)
    })?
}

/// Visits the address in memory, size and names of each function, by ascending address and once
/// for each alias. The file is read anew, and nothing is kept. `visit` runs with signals blocked.
/// Says whether the file imports the function `import`.
pub fn each_function(
    loaded: &Loaded,
    import: &[u8],
    mut visit: impl FnMut(usize, usize, &Names),
) -> bool {
    let imports = on_spare_stack(|| {
        let table = table_of(loaded);
        for symbol in table.defined() {
            let address = loaded.bias.wrapping_add(symbol.st_value as usize);
            visit(address, symbol.st_size as usize, &Names::new(&table, symbol));
        }
        table.imports(import)
    });
    imports == Some(true)
}

/// An empty table, and a message, if the file cannot be read.
fn table_of(loaded: &Loaded) -> SymbolTable {
    read_table(loaded).unwrap_or_else(|error| {
        let path = loaded.path();
        // The vDSO has no file.
        if path.starts_with(b"/") {
            let why = match error {
                NOT_THAT_BUILD => "it has changed since it was loaded".into(),
                error => message::describe(error),
            };
            let path = message::printable(&path);
            message::say(format_args!("no pattern can match the functions of {path}: {why}"));
        }
        SymbolTable::default()
    })
}

fn read_table(loaded: &Loaded) -> Result<SymbolTable, Errno> {
    if loaded.build_id.is_empty() {
        // Only the kernel can tell that the path still leads to the file that was loaded.
        let path = loaded.mapped_path().ok_or(Errno::NOENT)?;
        if path.ends_with(b" (deleted)") {
            return Err(NOT_THAT_BUILD);
        }
        return SymbolTable::read(&path, &[]);
    }
    let read = |path: &[u8]| SymbolTable::read(path, &loaded.build_id);
    // The executable can be read even after a new build has taken its place.
    read(&loaded.path()).or_else(|error| read(b"/proc/self/exe").map_err(|_| error))
}

/// A list that only grows, so that it needs no lock to be read, and lasts across `fork`.
struct Kept {
    key: u64,
    table: SymbolTable,
    next: Once<Kept>,
}

fn kept_table(loaded: &Loaded) -> &'static SymbolTable {
    static FIRST: Once<Kept> = Once::new();
    /// The process in which a thread is reading a table. A forked child ignores its parent's.
    static READING: AtomicU32 = AtomicU32::new(0);

    // A plug-in that comes back at another address has the same table.
    let key =
        if loaded.build_id.is_empty() { loaded.key() } else { hash::hash_of(&loaded.build_id) };
    let mut link = &FIRST;
    loop {
        match link.get() {
            Some(kept) if kept.key == key => return &kept.table,
            Some(kept) => link = &kept.next,
            None => {
                let pid = system::pid();
                if READING.swap(pid, Acquire) == pid {
                    let pause = rustix::time::Timespec { tv_sec: 0, tv_nsec: 100_000 };
                    _ = rustix::thread::nanosleep(&pause);
                    continue;
                }
                if link.get().is_none() {
                    link.set(Kept { key, table: table_of(loaded), next: Once::new() });
                }
                READING.store(0, Release);
            }
        }
    }
}
