//! A parent's word on how its child ended, which a killed child cannot give.

use crate::directory::{LIVE, image_stem};
use crate::live::{Ending, check, header, words_of};
use crate::system::{self, Task};
use rustix::fs::OFlags;
use xxhash_rust::xxh3::xxh3_64;

/// Notes the ending of this process's child `pid` in its newest image.
/// Says whether `directory` had one.
pub fn note_ending(directory: &[u8], pid: u32, ending: Ending) -> bool {
    let open = |image| {
        let path = [&image_stem(directory, pid, image)[..], LIVE.as_bytes()].concat();
        system::open(&path, OFlags::RDWR).ok()
    };
    let Some(file) = (0..).map_while(open).last() else { return false };

    let mut bytes = [0; 8 * (header::IDENTITY + 3)];
    _ = rustix::io::pread(&file, &mut bytes, 0);
    let Some([parent, started, boot]) = words_of(&bytes[8 * header::IDENTITY..]) else {
        return false;
    };
    // An older run may have had the same numbers.
    let our_child = parent == u64::from(system::pid())
        && started >= Task::of("self").unwrap_or_default().started
        && boot == xxh3_64(&system::boot_id());

    let value = [ending.to_word(), system::monotonic(), system::wall()];
    let words = [value[0], value[1], value[2], check(&value)].map(u64::to_le_bytes);
    let offset = 8 * header::OBSERVED_ENDING as u64;
    our_child && system::write_at(&file, words.as_flattened(), offset).is_ok()
}
