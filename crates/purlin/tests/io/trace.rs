//! The events that exports of file operations are made from.

use std::collections::BTreeMap;

use purlin_format::event::Event;
use purlin_format::io::{FileId, FileOperation, Operation};
use purlin_format::read::Run;

use super::{path_of, with_input};
use crate::support::{Scratch, compile};
use crate::words;

/// Each operation, with its region and its file.
fn operations(directory: &std::path::Path) -> Vec<(String, String, FileOperation)> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut all = Vec::new();
    for process in &Run::open(directory).unwrap().processes {
        for thread in &process.trace().threads {
            let mut open = Vec::new();
            let lost = thread.for_each(|_, event| match event {
                Event::Enter(node) => open.push(text(&process.region_of(node).unwrap().name)),
                Event::Leave => _ = open.pop(),
                Event::FileOperation(operation) => {
                    let path = (operation.file != FileId::NONE)
                        .then(|| text(&process.files[&operation.file].0.path));
                    all.push((open.last().unwrap().clone(), path.unwrap_or_default(), operation));
                }
                _ => {}
            });
            assert_eq!(lost, 0);
        }
    }
    all
}

#[test]
fn events_tell_each_operation_and_add_up_to_the_table() {
    let scratch = Scratch::new();
    let run = with_input(&scratch, "run --io --trace", &compile("io/families.c", &["-O0"]));
    let all = operations(&run.directory);
    let plain = all.iter().filter(|(_, path, _)| *path == path_of(&scratch, "plain"));
    let seen: Vec<_> = plain
        .map(|(region, _, it)| {
            let detail = if it.operation == Operation::Open { it.detail & 3 } else { it.detail };
            (region.as_str(), it.operation, it.handle, it.bytes, detail)
        })
        .collect();
    use Operation::*;
    let expected = [
        ("creat", Open, 1, 0, libc::O_WRONLY as u64),
        ("write", Write, 1, 1000, 1000),
        ("pwrite", Write, 1, 200, 200),
        ("lseek", Seek, 1, 0, 1200),
        ("dprintf", Write, 1, 7, 7),
        ("fsync", Sync, 1, 0, 0),
        ("fdatasync", Sync, 1, 0, 0),
        ("close", Close, 1, 0, 0),
        ("open", Open, 2, 0, libc::O_RDONLY as u64),
        ("read", Read, 2, 100, 100),
        ("pread", Read, 2, 1107, 5000),
        ("close", Close, 2, 0, 0),
    ];
    assert_eq!(seen, expected);

    let mut sums = BTreeMap::<&str, [u64; 2]>::new();
    for (_, path, it) in all.iter().filter(|(.., it)| it.bytes > 0) {
        sums.entry(path).or_default()[usize::from(it.operation == Write)] += it.bytes;
    }
    let table = run.table("io");
    assert_eq!(sums, table.iter().map(|row| (row.text("path"), super::bytes(row))).collect());
}

#[test]
fn events_tell_failures() {
    let scratch = Scratch::new();
    let command = words!["sh", "-c", "exec \"$0\" 9>9", compile("io/descriptors.c", &[])];
    let all = operations(&scratch.measure(&["--io", "--trace"], command).directory);
    let failed = all.iter().filter(|(.., it)| it.failed && it.operation != Operation::Close);
    let failed: Vec<_> = failed.map(|(region, path, it)| (&**region, &**path, it.bytes)).collect();
    assert_eq!(
        failed,
        [("open", "", 0), ("write", "", 0), ("write", "/dev/full", 0), ("read", "/dev/full", 0)]
    );
}
