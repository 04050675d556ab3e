//! A parent's word on how its child ended, which a killed child cannot give.

use crate::directory::{LIVE, PROCESSES, image_stem};
use crate::live::{Ending, check, header, words_of};
use crate::system::{self, Task};
use rustix::fd::OwnedFd;
use rustix::fs::{Dir, OFlags};
use xxhash_rust::xxh3::xxh3_64;

/// The newest live file of the process `pid` on this host, the words of its
/// [`header::IDENTITY`], and whether it has an ending.
fn newest_file(directory: &[u8], pid: u32) -> Option<(OwnedFd, [u64; 3], bool)> {
    let open = |image| {
        let path = [&image_stem(directory, pid, image)[..], LIVE.as_bytes()].concat();
        system::open(&path, OFlags::RDWR).ok()
    };
    let file = (0..).map_while(open).last()?;

    let mut bytes = [0; 8 * (header::OBSERVED_ENDING + 1)];
    _ = rustix::io::pread(&file, &mut bytes, 0);
    let identity = words_of(&bytes[8 * header::IDENTITY..])?;
    let is_set = |index: usize| words_of(&bytes[8 * index..]) != Some([0]);
    Some((file, identity, is_set(header::OWN_ENDING) || is_set(header::OBSERVED_ENDING)))
}

/// The newest live file of this process's child `pid`, if that started no earlier than `since`.
/// Also says whether it has an ending.
fn file_of_child(directory: &[u8], pid: u32, since: u64) -> Option<(OwnedFd, bool)> {
    let (file, [parent, started, boot], has_ending) = newest_file(directory, pid)?;
    // An older run may have had the same numbers.
    let our_child = parent == u64::from(system::pid())
        && started >= since.max(Task::of("self").unwrap_or_default().started)
        && boot == xxh3_64(&system::boot_id());
    our_child.then_some((file, has_ending))
}

fn write_ending(file: &OwnedFd, ending: Ending) -> bool {
    let value = [ending.to_word(), system::monotonic(), system::wall()];
    let words = [value[0], value[1], value[2], check(&value)].map(u64::to_le_bytes);
    system::write_at(file, words.as_flattened(), 8 * header::OBSERVED_ENDING as u64).is_ok()
}

/// Notes the ending of this process's child `pid` in its newest image, and collects what it has
/// left in scratch. Says whether `directory` had an image.
pub fn note_ending(directory: &[u8], pid: u32, ending: Ending) -> bool {
    let Some((file, _)) = file_of_child(directory, pid, 0) else { return false };
    let is_noted = write_ending(&file, ending);
    // After a failure, readers name the command that tries again.
    _ = super::collect(directory, pid);
    is_noted
}

/// Whether the process that recorded as `pid` on this host is alive.
pub fn is_running(directory: &[u8], pid: u32) -> bool {
    let is_it = |task: Task| newest_file(directory, pid).is_none_or(|it| it.1[1] == task.started);
    Task::of(pid).is_some_and(|task| !task.ended && is_it(task))
}

/// The same for a child whose id is not known: the only one that started no earlier than `since`,
/// as in [`Task::started`], and is gone without an ending.
pub fn note_ending_of_unnamed(directory: &[u8], since: u64, ending: Ending) -> Option<()> {
    let pids = recorded_pids(directory)?;
    let children = pids.filter(|&pid| Task::of(pid).is_none());
    let is_silent = |&pid: &u32| matches!(file_of_child(directory, pid, since), Some((_, false)));
    let mut silent = children.filter(is_silent);
    let pid = silent.next().filter(|_| silent.next().is_none())?;
    note_ending(directory, pid, ending).then_some(())
}

/// The ids of the processes of this host that have a live file.
pub fn recorded_pids(directory: &[u8]) -> Option<impl Iterator<Item = u32>> {
    let folder = [directory, PROCESSES.as_bytes()].join(&b'/');
    let entries = Dir::new(system::open(&folder, OFlags::RDONLY).ok()?).ok()?.map_while(Result::ok);
    Some(entries.filter_map(|entry| {
        let name = entry.file_name().to_bytes();
        let pid = system::number(name.split(|&byte| byte == b'.').nth(1)?)?;
        let first_image = image_stem(directory, pid, 0);
        (name.strip_suffix(LIVE.as_bytes())? == system::base_name(&first_image)).then_some(pid)
    }))
}

/// Notes the last monotonic time at which the process `pid`, which is gone, was seen alive,
/// unless it has an ending.
pub fn note_last_seen(directory: &[u8], pid: u32, monotonic: u64) -> Option<()> {
    let (file, [.., boot], has_ending) = newest_file(directory, pid)?;
    let file = (!has_ending && boot == xxh3_64(&system::boot_id())).then_some(file)?;
    let words = [monotonic, check(&[monotonic])].map(u64::to_le_bytes);
    system::write_at(&file, words.as_flattened(), 8 * header::LAST_SEEN as u64).ok()
}
