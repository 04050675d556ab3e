//! Leading the program's calls of a library function to an entry point of ours.
//!
//! An exported `malloc` or `new` would be there without `--heap` too: it would displace a
//! plug-in's own `new`, make linkers drop an allocator that is named after us, and miss one that
//! is named before. So the definition's symbol is given our address, which serves all later
//! look-ups, and the references that the loader has already filled in are rewritten.

use crate::guest::dynamic::Dynamic;
use crate::guest::loader;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::{ControlFlow, Range};
use purlin_format::live::words_of;

/// The definition that the loader gives the program for a name.
pub struct Definition {
    pub code: Range<usize>,
    /// False in the executable, whose own calls use no symbol, and for an indirect function.
    pub can_be_diverted: bool,
}

/// A function, and the address that is to take its place.
pub struct Diversion {
    pub name: &'static CStr,
    pub from: usize,
    pub to: usize,
}

/// Looks `name` up as the loader does. `dlsym` may give a stub in the executable instead.
pub fn find(name: &CStr) -> Option<Definition> {
    let mut found = None;
    loader::each_object(|object| {
        let symbol = Dynamic::of(object).and_then(|dynamic| dynamic.definitions(name).last());
        found = symbol.map(|symbol| Definition {
            code: symbol.code,
            can_be_diverted: symbol.is_function && !object.name.is_empty(),
        });
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}

/// Says whether every word could be written.
pub fn divert(diversions: &[Diversion]) -> bool {
    let mut complete = true;
    loader::each_object(|object| {
        let Some(dynamic) = Dynamic::of(object) else { return ControlFlow::Continue(()) };
        let mut changes = Vec::new();
        for Diversion { name, from, to } in diversions {
            let symbols = dynamic.definitions(name).filter(|symbol| symbol.code.start == *from);
            changes.extend(symbols.map(|symbol| (symbol.value_at, to.wrapping_sub(object.bias))));
        }
        changes.extend(dynamic.references().filter_map(|(place, symbol)| {
            let [target] = words_of(object.memory_from(place)?)?;
            let is_meant = |diversion: &&Diversion| {
                diversion.from == target as usize && dynamic.name_of(symbol) == Some(diversion.name)
            };
            Some((place, diversions.iter().find(is_meant)?.to))
        }));
        for (place, word) in changes {
            // SAFETY: our entry points do what the functions do whose addresses these words hold.
            complete &= unsafe { object.overwrite(place, word) }.is_some();
        }
        ControlFlow::Continue(())
    });
    complete
}
