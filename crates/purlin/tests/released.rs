//! Runs that released versions wrote open whole. An archive in `tests/runs/` never changes.
//!
//! Each has runs of `tests/programs/fuzz/every_record.c`, and as `RUN.TABLE.json` what their
//! version read from them.

use std::fs;

use serde_json::{Map, Value};

use crate::support::{Scratch, source};
use crate::words;

fn is_same(then: &Value, now: &Value) -> bool {
    match (then.as_f64(), now.as_f64()) {
        (Some(old), Some(new)) if then.is_f64() => (old - new).abs() <= 1e-9 * old.abs().max(1.0),
        _ => then == now,
    }
}

#[test]
fn every_figure_of_a_stored_run_reads_as_it_did() {
    for version in 1..=purlin_format::VERSION {
        let (scratch, archive) =
            (Scratch::new(), source(&format!("../runs/version-{version}.tar.gz")));
        scratch.job(words!["tar", "--no-same-owner", "-xzf", archive]).succeed();
        let names = scratch.names();
        let tables = Vec::from_iter(names.iter().filter_map(|it| it.strip_suffix(".json")));
        assert!(tables.len() > 10, "{names:?}");
        for name in tables {
            let (run, table) = name.split_once('.').unwrap();
            let stored = fs::read(scratch.join(format!("{name}.json"))).unwrap();
            let then: Vec<Map<String, Value>> = serde_json::from_slice(&stored).unwrap();
            let now = scratch.table(run, table);
            assert_eq!(now.len(), then.len(), "{name}");
            for (then, now) in then.iter().zip(now.iter()) {
                let is_kept = then.iter().all(|(column, value)| is_same(value, &now[column]));
                assert!(is_kept, "{name}: {then:?} has become {now:?}");
            }
        }
        for run in names.iter().filter(|name| !name.ends_with(".json")) {
            let lost = ["damage", "lost-events", "stale-binary"];
            let warnings = scratch.table(run, "warnings");
            assert!(warnings.iter().all(|row| !lost.contains(&row.text("kind"))), "{warnings:?}");
        }
    }
}
