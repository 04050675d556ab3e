//! Telling whether a program that is about to be executed will escape counting.

use purlin_format::system;
use rustix::fs::{Access, FileType, OFlags};

const ELF_64: &[u8] = b"\x7fELF\x02";
const PT_INTERP: u32 = 3;

/// Whether the file is a program that starts without the loader, and so without this library.
pub fn is_static(path: &[u8]) -> bool {
    // The loader has none itself, but preloads all the same.
    !system::base_name(path).starts_with(b"ld-") && has_loader(path) == Some(false)
}

/// `None` unless it is a 64-bit ELF file that may be executed.
fn has_loader(path: &[u8]) -> Option<bool> {
    // Opening a device or a pipe could have effects.
    let kind = FileType::from_raw_mode(rustix::fs::stat(path).ok()?.st_mode);
    if kind != FileType::RegularFile || rustix::fs::access(path, Access::EXEC_OK).is_err() {
        return None;
    }
    let mut start = [0; 4096];
    let length = rustix::io::read(system::open(path, OFlags::RDONLY).ok()?, &mut start).ok()?;
    let file = Some(&start[..length]).filter(|file| file.starts_with(ELF_64))?;
    let first = usize::from_le_bytes(*file.get(32..)?.first_chunk()?);
    let count = usize::from(u16::from_le_bytes(*file.get(56..)?.first_chunk()?));
    let segments = file.get(first..)?.as_chunks::<56>().0.get(..count)?;
    Some(segments.iter().any(|segment| segment.starts_with(&PT_INTERP.to_le_bytes())))
}
