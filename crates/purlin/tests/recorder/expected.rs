//! Compares a run with what its program said of itself (see `tests/programs/expect.h`).

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Debug;
use std::fs;

use super::timeline::Timeline;
use crate::support::{Mpi, Row, Run, Scratch, Table};

/// Rank, file, line and call.
type Site = (u64, String, u64, String);
/// Calls, then bytes sent, moved one-sidedly, and read or written.
type Figures = [u64; 4];
/// Messages and bytes by sender and receiver.
pub type Traffic = BTreeMap<(u64, u64), [u64; 2]>;

/// What the ranks wrote to `expected.<rank>`.
#[derive(Default)]
pub struct Expected {
    sites: BTreeMap<Site, Figures>,
    functions: BTreeMap<Site, String>,
    traffic: Traffic,
}

impl Expected {
    /// Reads the files and removes them, so that the next run must write its own.
    pub fn take(scratch: &Scratch, ranks: usize) -> Self {
        let mut expected = Self::default();
        for rank in 0..ranks as u64 {
            let path = scratch.join(format!("expected.{rank}"));
            let text = fs::read_to_string(&path).expect("each rank reaches its end");
            text.lines().for_each(|line| expected.add(rank, line));
            fs::remove_file(path).unwrap();
        }
        expected
    }

    fn add(&mut self, rank: u64, line: &str) {
        let number = |text: &str| text.parse::<u64>().unwrap();
        match line.split('|').collect::<Vec<_>>()[..] {
            ["site", call, file, line, function, calls, sent, rma, io] => {
                let site = (rank, normal(file), number(line), call.to_owned());
                self.functions.insert(site.clone(), function.to_owned());
                add_to(&mut self.sites, site, [calls, sent, rma, io].map(number));
            }
            ["messages", receiver, messages, bytes] => {
                add_to(&mut self.traffic, (rank, number(receiver)), [messages, bytes].map(number));
            }
            _ => panic!("unexpected line {line:?}"),
        }
    }

    /// Each expected site has its figures and its function, and there is no other site.
    #[track_caller]
    pub fn assert_sites(&self, table: &Table) {
        let mut found = BTreeMap::new();
        for row in table.iter() {
            let columns = ["calls", "bytes_sent", "rma_bytes", "io_bytes"];
            add_to(&mut found, site_of(row), columns.map(|column| row.int(column)));
        }
        assert_same("[calls, sent, rma, io]", &self.sites, &found);
        for row in table.iter() {
            let function = &self.functions[&site_of(row)];
            let mut names =
                row.text("function").split(|c: char| !c.is_alphanumeric() && !"_~".contains(c));
            assert!(names.any(|name| name == function), "expected function {function}: {row:?}");
        }
    }

    /// Everything that a profile of depth 1 says.
    #[track_caller]
    pub fn assert_profile(&self, run: &Run) {
        let sites = run.table("mpi-sites");
        self.assert_sites(&sites);
        assert_eq!(sites.len(), self.sites.len(), "calls on one line share a row");
        let mut numbers = BTreeMap::new();
        for row in sites.iter() {
            let (_, file, line, call) = site_of(row);
            let number = *numbers.entry((file, line, call)).or_insert(row.int("site"));
            assert_eq!(row.int("site"), number, "a site has one number on all ranks: {row:?}");
            if row["time_s"].is_null() {
                assert!(
                    row.text("file").ends_with(".cc"),
                    "only a call that throws has no time: {row:?}"
                );
                continue;
            }
            let [least, most, all] = ["min_s", "max_s", "time_s"].map(|column| row.real(column));
            assert!(0.0 <= least && least <= most && most <= all + 1e-9, "{row:?}");
        }
        assert_same("[messages, bytes]", &self.traffic, &traffic(&run.table("messages")));
        assert!(run.table("pending").is_empty(), "{:?}", run.table("pending"));
    }
}

fn normal(path: &str) -> String {
    fs::canonicalize(path).map_or_else(|_| path.into(), |path| path.display().to_string())
}

fn site_of(row: &Row) -> Site {
    (row.int("rank"), normal(row.text("file")), row.int("line"), row.text("call").to_owned())
}

/// The `messages` table.
pub fn traffic(table: &Table) -> Traffic {
    let pair = |row: &Row| (row.int("sender"), row.int("receiver"));
    table.iter().map(|row| (pair(row), [row.int("messages"), row.int("bytes")])).collect()
}

pub fn add_to<K: Ord, const N: usize>(map: &mut BTreeMap<K, [u64; N]>, key: K, figures: [u64; N]) {
    let totals = map.entry(key).or_insert([0; N]);
    totals.iter_mut().zip(figures).for_each(|(total, figure)| *total += figure);
}

/// Like `assert_eq!`, but prints only the entries that differ.
#[track_caller]
pub fn assert_same<K: Ord + Debug, V: PartialEq + Debug>(
    what: &str,
    expected: &BTreeMap<K, V>,
    found: &BTreeMap<K, V>,
) {
    let keys = expected.keys().chain(found.keys().filter(|key| !expected.contains_key(key)));
    let wrong: Vec<String> = keys
        .filter(|key| expected.get(key) != found.get(key))
        .map(|key| format!("{key:?}: expected {:?}, found {:?}", expected.get(key), found.get(key)))
        .collect();
    let shown = wrong[..wrong.len().min(30)].join("\n");
    assert!(wrong.is_empty(), "{} differences in {what}:\n{shown}", wrong.len());
}

/// Runs a self-describing program without and with a trace, and checks all that was recorded.
#[track_caller]
pub fn check_program(mpi: &Mpi, ranks: usize, name: &str, flags: &[&str]) {
    let command: Vec<OsString> = mpi.launch(ranks, mpi.compile(name, flags));
    for options in [&[][..], &["--trace"]] {
        eprintln!("{name} {flags:?} on {} with {options:?}", mpi.name);
        let scratch = Scratch::new();
        let run = scratch.measure(options, &command);
        Expected::take(&scratch, ranks).assert_profile(&run);
        assert!(run.table("warnings").is_empty(), "{:?}", run.table("warnings"));
        if !options.is_empty() {
            Timeline::read(&run.directory).assert_whole(&run);
        }
    }
}
