//! An address's inlined frames, from DWARF where there is some, else from the symbol table.

use super::Frame;
use super::elf::Symbol;
use addr2line::{Loader, gimli};
use purlin_format::demangle::{demangle, demangle_fortran, without_clone_suffix};

/// The frames at `address`, innermost first; empty if nothing names it.
pub fn frames_at(address: u64, dwarf: Option<&Loader>, symbol: Option<&Symbol>) -> Vec<Frame> {
    let frames = dwarf.and_then(|dwarf| source_frames(address, dwarf, symbol));
    or_symbol(frames.filter(|frames| frames[0].line.is_some()), address, symbol)
}

/// Like [`frames_at`], but an instruction that the compiler gave no line stays in its function.
pub fn sampled_frames_at(
    address: u64,
    dwarf: Option<&Loader>,
    symbol: Option<&Symbol>,
) -> Vec<Frame> {
    or_symbol(dwarf.and_then(|dwarf| source_frames(address, dwarf, symbol)), address, symbol)
}

fn or_symbol(frames: Option<Vec<Frame>>, address: u64, symbol: Option<&Symbol>) -> Vec<Frame> {
    let from_symbol = |symbol: &Symbol| Frame {
        function: Some(demangle(&symbol.name)),
        offset: Some(address - symbol.start),
        ..Frame::default()
    };
    let mut frames = frames.unwrap_or_else(|| symbol.map(from_symbol).into_iter().collect());
    if let Some(outermost) = frames.last_mut() {
        let names = [outermost.function.as_deref(), symbol.map(|symbol| &*symbol.name)];
        outermost.is_main |= names.iter().any(|name| matches!(name, Some("main" | "MAIN__")));
    }
    frames
}

/// Whether the DWARF for `address` is that of the code there. The linker moves the DWARF of the
/// functions that it discards to address 0, from where it may reach over code that has none.
pub fn describes(dwarf: &Loader, address: u64, symbol: Option<&Symbol>) -> bool {
    const LONGEST_FUNCTION: u64 = 1 << 20;
    if address >= LONGEST_FUNCTION || !matches!(dwarf.find_location(0), Ok(Some(_))) {
        return true;
    }
    let Some(symbol) = symbol else { return false };
    let outermost = inlined_frames(address, dwarf).and_then(|mut frames| frames.pop()?.function);
    let bare = without_clone_suffix(&symbol.name);
    let spellings = [demangle(bare), demangle_fortran(bare)];
    let fits = |name: String| spellings.iter().any(|spelling| spelling.contains(&name));
    matches!(bare, "main" | "MAIN__") || outermost.is_none_or(fits)
}

fn source_frames(address: u64, dwarf: &Loader, symbol: Option<&Symbol>) -> Option<Vec<Frame>> {
    let mut frames = inlined_frames(address, dwarf).or_else(|| {
        // The line table is often readable when the rest is not.
        Some(vec![frame(None, dwarf.find_location(address).ok()?)])
    })?;
    let outermost = frames.last_mut()?;
    match symbol.map(|symbol| symbol.name.as_str()) {
        Some(name) if outermost.function.is_none() => outermost.function = Some(demangle(name)),
        // GCC's DWARF gives C++ functions with internal linkage only their bare name.
        Some(name) if name.starts_with("_Z") => {
            let full = demangle(name.split('.').next().unwrap_or(name));
            if outermost.function.as_ref().is_some_and(|bare| full.contains(bare)) {
                outermost.function = Some(full);
            }
        }
        _ => {}
    }
    Some(frames)
}

fn inlined_frames(address: u64, dwarf: &Loader) -> Option<Vec<Frame>> {
    let mut found = dwarf.find_frames(address).ok()?;
    let mut frames: Vec<Frame> = Vec::new();
    while let Some(next) = found.next().ok()? {
        let fortran =
            next.function.as_ref().and_then(|function| function.language).is_some_and(is_fortran);
        let name = next.function.as_ref().and_then(|function| function.raw_name().ok());
        let name = name.map(|name| if fortran { demangle_fortran(&name) } else { demangle(&name) });
        match frames.last_mut() {
            // The program was inlined into the `main` that the compiler wrote for it.
            Some(program) if fortran && name.as_deref() == Some("main") => program.is_main = true,
            _ => frames.push(frame(name, next.location)),
        }
    }
    Some(frames)
}

fn frame(function: Option<String>, location: Option<addr2line::Location>) -> Frame {
    let file = location.as_ref().and_then(|location| location.file).map(str::to_owned);
    let line =
        location.and_then(|location| location.line).filter(|&line| line > 0 && file.is_some());
    Frame { function, file, line, ..Frame::default() }
}

/// Whether the function at `address` was written in Fortran.
pub fn is_fortran_at(address: u64, dwarf: &Loader) -> bool {
    let language = || dwarf.find_frames(address).ok()?.next().ok()??.function?.language;
    language().is_some_and(is_fortran)
}

fn is_fortran(language: gimli::DwLang) -> bool {
    language.static_string().is_some_and(|name| name.starts_with("DW_LANG_Fortran"))
}
