//! strace, which sees the system calls, must agree on the bytes of each file.

use std::collections::BTreeMap;
use std::fs;

use super::{INPUT, bytes, path_of, with_input};
use crate::support::{Scratch, compile, require_program};
use crate::words;

type Files = BTreeMap<String, [u64; 2]>;

fn by_strace(program: &std::path::Path) -> Files {
    let (scratch, mut files) = (Scratch::new(), Files::new());
    let strace = require_program("strace", "strace");
    let calls = "trace=/^(p?(read|write)(v|v2|64)?|sendfile|copy_file_range)$";
    let command = words![strace, "-ff", "-y", "-s0", "-e", calls, "-o", "log", program];
    scratch.job(command).input(INPUT).succeed();
    let folder = format!("<{}", path_of(&scratch, ""));
    for log in scratch.names().iter().filter(|name| name.starts_with("log.")) {
        for line in fs::read_to_string(scratch.join(log)).unwrap().lines() {
            let columns: &[usize] = match line.split('(').next().unwrap() {
                "sendfile" => &[1, 0],
                "copy_file_range" => &[0, 1],
                call if call.contains("read") => &[0],
                _ => &[1],
            };
            for (rest, &column) in line.split(&folder).skip(1).zip(columns) {
                let moved: u64 = line.rsplit("= ").next().unwrap().parse().unwrap();
                files.entry(rest.split('>').next().unwrap().into()).or_default()[column] += moved;
            }
        }
    }
    files
}

#[test]
fn strace_sees_the_same_bytes() {
    for (name, flags, files) in
        [("io/families.c", &["-O0"][..], 10), ("io/records.f90", &[], 2), ("io/streams.cc", &[], 1)]
    {
        let (scratch, program) = (Scratch::new(), compile(name, flags));
        let table = with_input(&scratch, "run --io", &program).table("io");
        let folder = path_of(&scratch, "");
        let ours: Files = table
            .iter()
            .filter_map(|row| Some((row.text("path").strip_prefix(&folder)?.into(), bytes(row))))
            .collect();
        assert_eq!(ours.len(), files, "{name}");
        assert_eq!(ours, by_strace(&program), "{name}");
    }
}
