//! Parquet, as pyarrow and DuckDB read it.

use std::ffi::OsString;
use std::fs::{self, File};

use purlin_analysis::table::{Column, Kind, Table, Value};
use purlin_analysis::tables;
use purlin_generate::Plan;

use super::samples::*;
use crate::support::{PURLIN, Run, Scratch, compile, pypi, require_program, source};
use crate::words;

fn python(scratch: &Scratch, arguments: Vec<OsString>) -> String {
    let command = words![pypi("pyarrow").join("bin/python"), source("export/read_parquet.py")];
    scratch.job(command).args(arguments).succeed().stdout
}

/// Writes a table as Parquet and as JSON, and gives the former's name.
fn both(scratch: &Scratch, run: &Run, name: &str) -> OsString {
    for file in ["json", "parquet"].map(|format| format!("{name}.{format}")) {
        scratch.purlin(words!["table", run.directory, name, "-o", file]).succeed();
    }
    format!("{name}.parquet").into()
}

#[test]
fn every_table_reads_back_as_its_json() {
    let scratch = Scratch::new();
    let mpi =
        on_two_ranks(&scratch, &["--trace"], "regions/with_mpi.c", &["-finstrument-functions"]);
    let ring = on_two_ranks(&scratch, &["--trace"], "ring.c", &[]);
    let api = scratch.measure(&["--trace", "--heap", "--io"], [marked(&scratch, "user/api.c")]);
    let directory = scratch.join("counted");
    let job =
        scratch.purlin(words!["roofline", "-q", "--peak-gflops=8", "--peak-bw=4", "-o", directory]);
    let counted = Run { output: job.args([compile("hello.c", &[])]).succeed(), directory };
    let late = on_two_ranks(&scratch, &["--trace"], "findings/late.c", &["-fopenmp"]);
    let directory = scratch.join("hosts");
    Plan { hosts: 2, ..Plan::new(2, 1000) }.write(&directory).unwrap();
    let hosts = Run { output: scratch.job(["true"]).succeed(), directory };
    let files = tables::ALL.iter().map(|listing| {
        let run = match listing.name {
            "counters" | "markers" | "heap" | "heap-totals" | "io" | "events" => &api,
            "work" | "loops" | "roofline" | "roofs" => &counted,
            "messages" => &ring,
            "clocks" => &hosts,
            "findings" | "waits" | "critical-path" | "efficiency" => &late,
            name if name.starts_with("hotspot") => &late,
            _ => &mpi,
        };
        both(&scratch, run, listing.name)
    });
    let report = python(&scratch, files.collect());
    assert_eq!(report.lines().count(), tables::ALL.len());
    let empty = Vec::from_iter(report.lines().filter_map(|line| line.split_once(" 0 ")));
    assert_eq!(Vec::from_iter(empty.iter().map(|(name, _)| *name)), ["pending"], "{report}");
    assert!(empty[0].1.starts_with("rank:int64 thread:int64 call:string"), "{report}");
    assert!(report.contains("value:double value_integer:decimal128(38, 0)"), "{report}");
}

#[test]
fn awkward_names_stay_text() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--trace"], [marked(&scratch, "export/awkward_texts.c")]);
    python(&scratch, vec![both(&scratch, &run, "events")]);
    let query = "select region, text from 'events.parquet' where kind = 'marker' and name = region";
    let names = ["=1+1", "say \"a,b\"", r"two\nlines", r"bad\\xff", "semi;colon", "step 1"];
    let wanted = names.map(|name| format!("('{name}', '{name}')")).join(", ");
    assert_eq!(python(&scratch, words!["--sql", query]), format!("[{wanted}]\n"));
}

/// Row `n` has `n`, and numbers beyond what a signed and an unsigned word hold.
struct Long(i128);

impl Table for Long {
    fn columns(&self) -> &'static [Column] {
        const fn whole(name: &'static str) -> Column {
            Column { name, kind: Kind::Integer }
        }
        const { &[whole("n"), whole("unsigned"), whole("wide")] }
    }

    fn is_empty(&self) -> bool {
        false
    }

    fn for_each_row(
        &self,
        visit: &mut dyn FnMut(&[Value]) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        (0..self.0).try_for_each(|n| {
            let rare = |number| if n == self.0 - 1 { Value::Integer(number) } else { Value::Null };
            visit(&[Value::Integer(n), rare(u64::MAX.into()), rare((1 << 70) + 1)])
        })
    }
}

#[test]
fn a_long_table_has_several_compressed_row_groups_and_exact_numbers() {
    let scratch = Scratch::new();
    let mut file = File::create(scratch.join("long.parquet")).unwrap();
    purlin_export::parquet::write(&Long(1_100_000), &mut file).unwrap();
    let query = "select count(*), sum(n), max(unsigned), max(wide)::text, count(wide), \
        (select list(distinct compression) || list(distinct row_group_id::text order by row_group_id::text) \
        from parquet_metadata('long.parquet')) from 'long.parquet'";
    let wanted = "[(1100000, 604999450000, 18446744073709551615, '1180591620717411303425', 1, \
        ['SNAPPY', '0', '1'])]\n";
    assert_eq!(python(&scratch, words!["--sql", query]), wanted);
}

#[test]
fn it_goes_into_a_pipe_and_never_onto_a_terminal() {
    let scratch = Scratch::new();
    let run = stages(&scratch, 2);
    both(&scratch, &run, "regions");
    let command = format!("{PURLIN} table regions --format parquet");
    scratch.job(["sh", "-c", &format!("{command} | cat > piped")]).succeed();
    let [piped, stored] =
        ["piped", "regions.parquet"].map(|name| fs::read(scratch.join(name)).unwrap());
    assert_eq!(piped, stored);
    for command in [command.clone(), command + " -o /dev/stdout"] {
        let script = words![require_program("script", "bsdutils"), "-qec", command, "/dev/null"];
        let shown = scratch.job(script).run().expect_code(1).stdout;
        assert!(shown.contains("not for a terminal") && !shown.contains("PAR1"), "{shown}");
    }
}
