//! Choosing the functions that `--functions` records.

use super::hooks::{IN_EXECUTABLE, WRAPPED};
use crate::arch::{Constant, constants_in};
use crate::guest::hash::{Map, hash_of};
use crate::guest::loader::{self, Object};
use crate::guest::message::printable;
use crate::guest::symbols;
use crate::heap;
use crate::recorder::{Loaded, Process, modules_changed};
use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;
use purlin_format::functions::Glob;
use purlin_format::{loops, system};
use purlin_translate::{Function, Functions, Piece};

/// The C library and the compilers' own, by their names up to a dot or a dash.
const SYSTEM_LIBRARIES: [&str; 22] = [
    "libc",
    "libm",
    "libmvec",
    "libpthread",
    "libdl",
    "librt",
    "libgcc_s",
    "libstdc++",
    "libc++",
    "libc++abi",
    "libunwind",
    "libatomic",
    "libgfortran",
    "libquadmath",
    "libgomp",
    "libomp",
    "libiomp5",
    "libasan",
    "libtsan",
    "liblsan",
    "libubsan",
    "libhwasan",
];

/// What the linker and the compiler add to every program. No source has it.
const SCAFFOLDING: [&str; 11] = [
    "_start",
    "_init",
    "_fini",
    "__libc_csu_init",
    "__libc_csu_fini",
    "frame_dummy",
    "register_tm_clones",
    "deregister_tm_clones",
    "__do_global_dtors_aux",
    "__cyg_profile_func_enter",
    "__cyg_profile_func_exit",
];
const THUNKS: [&str; 3] = ["__x86_indirect_thunk", "__x86_return_thunk", "__llvm_retpoline"];

/// A process names this many functions whose loops are unknown: each name takes reading a file.
const MOST_NAMED: u32 = 3;

/// The globs, and what they have matched in each module whose code has run.
#[derive(Default)]
pub struct Selection {
    globs: Vec<Glob<'static>>,
    modules: Vec<(Range<usize>, Functions)>,
    /// The hashes of the symbols that a wrapper may stand in front of.
    wrapped_symbols: Map<u64, ()>,
    /// The functions whose loops are unknown.
    without_loops: u32,
}

impl Selection {
    pub fn new(process: &Process) -> Self {
        let globs = process.options.functions.iter();
        let globs = globs.map(|text| Glob { text: text.clone().into(), matched: false });
        let mut selection = Self { globs: globs.collect(), ..Self::default() };
        if !selection.globs.is_empty()
            && let Some(own) = Loaded::at(loader::own_address())
        {
            symbols::each_function(&own, b"", |_, _, names| {
                selection.wrapped_symbols.insert(hash_of(names.symbol()), ());
            });
            selection.wrapped_symbols.extend(heap::symbols().map(|symbol| (hash_of(symbol), ())));
        }
        selection.globs.iter().for_each(|glob| process.append(glob));
        selection
    }

    /// The chosen functions of the module that holds `address`.
    pub fn at<'a>(
        &mut self,
        process: &Process,
        address: usize,
        module: impl FnOnce() -> Option<(Object<'a>, &'a [u8])>,
    ) -> Functions {
        if let Some((_, known)) = self.modules.iter().find(|(span, _)| span.contains(&address)) {
            return known.clone();
        }
        let Some((object, path)) = (!self.globs.is_empty()).then(module).flatten() else {
            return Functions::default();
        };
        let functions =
            Functions::new(self.choose(process, &object, path), process.options.loop_depth);
        self.modules.push((object.span(), functions.clone()));
        functions
    }

    /// Says that these addresses are being remapped. What stays loaded keeps its first page.
    pub fn forget(&mut self, range: &Range<usize>) {
        let before = self.modules.len();
        self.modules.retain(|(span, _)| !range.contains(&span.start));
        // The C library unloads some modules without the `dlclose` that we see.
        if self.modules.len() < before {
            modules_changed();
        }
    }

    /// Says that the loops of the function at `start` cannot be found.
    pub fn warn_of_loops(
        &mut self,
        process: &Process,
        start: usize,
        file: Option<(Object, &[u8])>,
    ) {
        self.without_loops = self.without_loops.saturating_add(1);
        let mut name = None;
        if let Some((object, path)) = file.filter(|_| self.without_loops <= MOST_NAMED) {
            symbols::each_function(&Loaded::new(&object, path), b"", |address, _, names| {
                if address == start {
                    name = Some(printable(names.name()));
                }
            });
        }
        let name = name.as_deref().unwrap_or("further functions");
        let text = format!("--loops records no loops of {name}, whose jumps cannot be followed");
        process.note(loops::MISSED, &text);
    }

    fn choose(&mut self, process: &Process, object: &Object, path: &[u8]) -> Vec<Function> {
        let name = system::base_name(path);
        let stem = name.split(|byte| b".-".contains(byte)).next().unwrap_or_default();
        let is_library = name.windows(3).any(|part| part == b".so");
        let is_system = is_library && SYSTEM_LIBRARIES.iter().any(|known| known.as_bytes() == stem);
        let applies = |glob: &Glob| !is_system || !matches!(*glob.text, [b'*' | b'?' | b'[', ..]);
        // The recorder asks the loader, which must not be in the middle of its own work.
        if is_library && stem == b"ld" || !self.globs.iter().any(applies) {
            return Vec::new();
        }

        let (mut chosen, mut wrapped, mut families) = (Vec::new(), Map::default(), Map::default());
        let (loaded, hook) = (Loaded::new(object, path), b"__cyg_profile_func_enter");
        let has_hooks = symbols::each_function(&loaded, hook, |address, size, names| {
            let symbol = names.symbol();
            if self.wrapped_symbols.contains_key(&hash_of(symbol)) {
                wrapped.insert(address, ());
            }
            let (original, piece) = split(symbol);
            if SCAFFOLDING.iter().any(|name| name.as_bytes() == original)
                || THUNKS.iter().any(|name| original.starts_with(name.as_bytes()))
            {
                return;
            }
            let (whole, mut matches) = (names.respelled(original), false);
            for glob in self.globs.iter_mut().filter(|glob| applies(glob)) {
                if *glob.text == *b"*"
                    || whole.matches(&glob.text)
                    || symbol != original && *glob.text == *symbol
                {
                    matches = true;
                    if !core::mem::replace(&mut glob.matched, true) {
                        process.append(glob);
                    }
                }
            }
            if matches {
                let family = hash_of(original);
                chosen.push(Function { range: address..address + size, family, piece, token: 0 });
                families.insert((family, address), ());
            }
        });
        if has_hooks {
            let all = chosen.len();
            // An instrumented function hands the hooks its own address, or its original's.
            chosen.retain(|Function { range, family, .. }| {
                !addresses_in(object, range)
                    .any(|address| families.contains_key(&(*family, address)))
            });
            if process.options.loop_depth > 0 && chosen.len() < all {
                let text =
                    "--loops records no loops of functions built with -finstrument-functions";
                process.note(loops::MISSED, text);
            }
        }
        // SAFETY: it has no preconditions, and takes no lock.
        let is_executable = object.contains(unsafe { libc::getauxval(libc::AT_ENTRY) } as usize);
        for function in &mut chosen {
            let start = function.range.start;
            function.token = start
                | if wrapped.contains_key(&start) { WRAPPED } else { 0 }
                | if is_executable { IN_EXECUTABLE } else { 0 };
        }
        chosen
    }
}

/// The addresses that some code seems to put into registers.
fn addresses_in<'a>(object: &'a Object, code: &Range<usize>) -> impl Iterator<Item = usize> + 'a {
    let bytes = object.memory_from(code.start).and_then(|bytes| bytes.get(..code.len()));
    constants_in(bytes.unwrap_or_default()).filter_map(|constant| match constant {
        Constant::Value(address) => Some(address),
        Constant::At(slot) => Some(usize::from_ne_bytes(*object.memory_from(slot)?.first_chunk()?)),
    })
}

/// The symbol of the source's function, and what the compiler has made of that in this one.
fn split(mut symbol: &[u8]) -> (&[u8], Piece) {
    /// The start, and the word after the last dot.
    fn last_word(symbol: &[u8]) -> Option<(&[u8], &[u8])> {
        let dot = symbol.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > 0)?;
        Some((&symbol[..dot], &symbol[dot + 1..]))
    }
    let mut piece = Piece::Whole;
    loop {
        let numbered = last_word(symbol).filter(|(_, word)| word.iter().all(u8::is_ascii_digit));
        let Some((start, word)) = last_word(numbered.map_or(symbol, |(start, _)| start)) else {
            return (symbol, piece);
        };
        match word {
            b"cold" => piece = Piece::Cold,
            b"part" if piece != Piece::Cold => piece = Piece::Rest,
            b"part" | b"constprop" | b"isra" | b"llvm" | b"localalias" | b"lto_priv"
            | b"specialized" => {}
            _ => return (symbol, piece),
        }
        symbol = start;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_leads_back_to_its_function() {
        for (symbol, original, piece) in [
            ("f", "f", Piece::Whole),
            ("cold", "cold", Piece::Whole),
            (".part.0", ".part.0", Piece::Whole),
            ("f.constprop.0.isra.12", "f", Piece::Whole),
            ("f.localalias", "f", Piece::Whole),
            ("f.part.0.constprop.1", "f", Piece::Rest),
            ("f.part.0.cold", "f", Piece::Cold),
            ("f.cold.3", "f", Piece::Cold),
            ("nested.0.isra.0", "nested.0", Piece::Whole),
            ("main._omp_fn.1", "main._omp_fn.1", Piece::Whole),
            ("main._omp_fn.1.cold", "main._omp_fn.1", Piece::Cold),
        ] {
            assert_eq!(split(symbol.as_bytes()), (original.as_bytes(), piece), "{symbol}");
        }
    }
}
