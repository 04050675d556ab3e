//! Reports of runs too large to make in a test.

use super::*;
use purlin_analysis::regions::Sum;
use purlin_analysis::tables::calltree::{Merged, MergedPath};
use purlin_analysis::tables::markers::MarkerTotal;
use purlin_analysis::tables::mpi_ranks::RankRow;
use purlin_analysis::tables::pending::PendingRow;
use purlin_analysis::tables::region_totals::{Paradigm, RegionTotalRow};
use purlin_analysis::tables::warnings::WarningRow;
use unicode_width::UnicodeWidthStr;

const RANKS: u32 = 10_000;
const LATE: u32 = 4321;

/// A killed job in which every rank but one waits in a barrier.
fn hung_job() -> Tables {
    let job = JobRow {
        job: 0,
        command: format!("./app \x1b[2J {}", " argument".repeat(40)),
        ranks: Some(RANKS),
        processes: RANKS as usize,
        hosts: Some(100),
        wall_s: 7200.0,
        app_s: Some(1.0),
        mpi_s: Some(0.8),
        mpi_share: Some(0.8),
        depth: 1,
    };
    let rank = |rank| RankRow {
        job: 0,
        rank,
        process: rank as usize,
        host: "node".into(),
        app_s: Some(1.0),
        paused_s: Some(0.0),
        mpi_s: None,
        pending_s: None,
        mpi_share: Some(if rank == LATE { 0.01 } else { 0.8 }),
        threads: 1,
        calls: 1,
        bytes_sent: 0,
    };
    let pending = |rank| PendingRow {
        rank: Some(rank),
        thread: 0,
        call: if rank == LATE { "MPI_Recv" } else { "MPI_Barrier" }.into(),
        file: Some("/src/solver.cc".into()),
        line: Some(21),
        peer: (rank == LATE).then_some(7),
        tag: None,
        since_s: 60.0,
        at_least: true,
        function: Some(format!("app::Solver<{}>::step(int)", "Cell, ".repeat(50)).into()),
        module: None,
        process: rank as usize,
        job: 0,
    };
    let killed = |rank| WarningRow {
        process: Some(rank as usize),
        rank: Some(rank),
        kind: "killed".into(),
        text: "killed by signal 9".into(),
        job: Some(0),
    };
    Tables {
        jobs: vec![job],
        ranks: (0..RANKS).map(rank).collect(),
        pending: (0..RANKS).map(pending).collect(),
        warnings: (0..RANKS).map(killed).collect(),
        ..Tables::default()
    }
}

#[test]
fn ten_thousand_ranks_fit_one_screen_and_the_odd_one_is_named() {
    let text =
        render(&hung_job(), "app.purlin", Length::Summary, Style { width: 80, colour: false });
    assert!(text.lines().count() <= 24 && text.lines().all(|line| line.width() <= 80), "{text}");
    let starts_with = |words: &[&str]| {
        text.lines().any(|line| line.split_whitespace().take(words.len()).eq(words.iter().copied()))
    };
    assert!(starts_with(&["4321", "1.0%"]), "{text}");
    assert!(starts_with(&["4321", "≥60.0", "s", "MPI_Recv", "7"]), "{text}");
    assert!(
        text.contains("ranks 0-9999: killed by signal 9") && text.contains("solver.cc:21"),
        "{text}"
    );
    assert!(!text.contains('\x1b'));
}

#[test]
fn a_crowded_summary_gives_up_its_gaps() {
    let mut tables = hung_job();
    tables.jobs.extend(hung_job().jobs);
    for (call, line) in tables.pending.iter_mut().zip(1..9) {
        call.line = Some(line);
    }
    for (warning, signal) in tables.warnings.iter_mut().zip(1..9) {
        warning.text = format!("killed by signal {signal}");
    }
    let text = render(&tables, "app.purlin", Length::Summary, Style { width: 100, colour: false });
    assert!(text.lines().count() <= super::SCREEN && !text.contains("\n\n"), "{text}");
}

/// A hung job that also has regions, threads and markers, and many of each.
fn everything() -> Tables {
    let region = |index: u32| RegionTotalRow {
        region: format!("app::Solver<{}>::part{index}(int)", "Cell, ".repeat(50)).into(),
        group: "Application".into(),
        paradigm: [Paradigm::Compiler, Paradigm::OpenMp][index as usize % 2],
        file: Some("/src/a_file_with_a_rather_long_name.cc".into()),
        line: Some(index),
        calls: 123_456_789_012,
        inclusive_s: Some(2.0),
        exclusive_s: Some(1.0),
        share: Some(0.01),
        muted_calls: 1,
        untimed_calls: 1,
        threads: RANKS as usize,
        thread_min_s: Some(0.001),
        thread_max_s: Some(0.002),
    };
    let path = |depth: usize| MergedPath {
        category: purlin_analysis::regions::Category::Compute,
        region: region(0).region,
        depth,
        sum: Sum { calls: 1, inclusive_s: Some(1.0), ..Sum::default() },
        share: Some(1.0),
        order: depth,
    };
    let marker = |index| MarkerTotal {
        kind: "warning",
        name: Some(format!("marker {index}")),
        count: 1,
        first_s: 1.0,
        first_text: "text\n".repeat(1000),
    };
    Tables {
        regions: (0..100).map(region).collect(),
        calltree: Merged { paths: (0..40).map(path).collect(), all: 200_000 },
        markers: (0..100).map(marker).collect(),
        ..hung_job()
    }
}

#[test]
fn a_summary_of_everything_fits_and_names_what_it_leaves_out() {
    for width in [80, 100, 160] {
        let text = render(&everything(), "d", Length::Summary, Style { width, colour: false });
        assert!(text.lines().count() <= SCREEN, "{text}");
        assert!(text.lines().all(|line| line.width() <= width), "{text}");
        let last = text.lines().last().unwrap();
        assert!(last.contains("purlin report d") && last.contains("call tree"), "{text}");
        for kept in ["MPI_Recv", "killed by signal 9", "part0", "Muted"] {
            assert!(text.contains(kept), "no {kept} in {text}");
        }
        for (heading, name) in [("Threads and", "threads"), ("Markers", "markers")] {
            assert_ne!(text.contains(heading), last.contains(name), "{text}");
        }
    }
}

#[test]
fn colour_changes_nothing_but_colour() {
    let [plain, mut coloured] = [false, true]
        .map(|colour| render(&hung_job(), "d", Length::Full, Style { width: 100, colour }));
    assert_ne!(plain, coloured);
    for code in ["0", "1", "2", "36", "1;33"] {
        coloured = coloured.replace(&format!("\x1b[{code}m"), "");
    }
    assert_eq!(plain, coloured);
}

#[test]
fn an_empty_run_says_what_to_do() {
    let text = render(&Tables::default(), "d", Length::Summary, Style { width: 80, colour: false });
    assert!(
        text.contains("Nothing was recorded") && text.contains("purlin run -- ./app"),
        "{text}"
    );
}

#[test]
fn a_scattered_list_of_ranks_is_cut() {
    assert_eq!(rank_list(&Vec::from_iter((0..1000).step_by(2))), "0,2,4,6,8,10,12,… (500)");
}
