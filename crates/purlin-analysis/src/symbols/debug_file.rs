//! The search for separate debug files, in the places where GDB looks.

use super::elf::Elf;
use super::hex;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

/// The trees that hold debug files: those in `PURLIN_DEBUG_PATH`, then the system's.
pub fn debug_roots() -> Vec<PathBuf> {
    let extra = std::env::var_os("PURLIN_DEBUG_PATH").unwrap_or_default();
    let extra = std::env::split_paths(&extra).filter(|root| !root.as_os_str().is_empty());
    extra.chain([PathBuf::from("/usr/lib/debug")]).collect()
}

/// The debug file that carries this build id.
pub fn by_build_id(build_id: &[u8], roots: &[PathBuf]) -> Option<Elf> {
    let (folder, name) = build_id.split_at_checked(1)?;
    let relative = format!(".build-id/{}/{}.debug", hex(folder), hex(name));
    roots
        .iter()
        .filter_map(|root| Elf::open(&root.join(&relative)).ok())
        .find(|file| file.build_id == build_id)
}

/// The debug file that `binary` names, if its checksum is the one recorded there.
pub fn by_debug_link(binary: &Elf, roots: &[PathBuf]) -> Option<Elf> {
    let (name, crc) = binary.debug_link.as_ref()?;
    let real_path = binary.path.canonicalize().ok()?;
    let folder = real_path.parent()?;
    let mirrored = folder.strip_prefix("/").ok()?;
    [folder.to_owned(), folder.join(".debug")]
        .into_iter()
        .chain(roots.iter().flat_map(|root| [root.join(mirrored), root.clone()]))
        .filter_map(|folder| Elf::open(&folder.join(name)).ok())
        .find(|file| file.has_dwarf && checksum(&file.path).is_ok_and(|found| found == *crc))
}

/// The file into which dwz moved a part of `debug`'s DWARF.
pub fn shared_dwarf(debug: &Elf, roots: &[PathBuf]) -> Option<PathBuf> {
    let (name, build_id) = debug.shared_dwarf.as_ref()?;
    let named = Elf::open(&debug.path.canonicalize().ok()?.parent()?.join(name)).ok();
    let found =
        named.filter(|file| file.build_id == *build_id).or_else(|| by_build_id(build_id, roots))?;
    Some(found.path)
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut hasher = crc32fast::Hasher::new();
    while let block @ [_, ..] = reader.fill_buf()? {
        hasher.update(block);
        let length = block.len();
        reader.consume(length);
    }
    Ok(hasher.finalize())
}
