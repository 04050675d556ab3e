//! The tables and the text reports.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Job, Mpi, PURLIN, Scratch, line_of, require_program};
use crate::words;

const RUN: &str = "run.purlin";
const SCRIPTED: &str = "profile/scripted.c";

fn run(scratch: &Scratch, ranks: usize, program: &str) -> Job {
    let mpi = Mpi::open_mpi();
    scratch.purlin(["run", "-o", RUN, "--"]).args(mpi.launch(ranks, mpi.compile(program, &[])))
}

#[track_caller]
fn assert_has_line(text: &str, words: &[&str]) {
    assert!(
        text.lines().any(|line| words.iter().all(|word| line.contains(word))),
        "no {words:?} in\n{text}"
    );
}

#[test]
fn scripts_find_their_columns_first() {
    let scratch = Scratch::new();
    run(&scratch, 2, "ring.c").succeed();
    for (name, columns) in [
        ("processes", "process,parent,job,host,pid,rank,command,cpus,peak_rss_bytes,wall_s,ending"),
        (
            "regions",
            "process,rank,thread,region,group,file,line,calls,inclusive_s,exclusive_s,muted",
        ),
        (
            "mpi-sites",
            "rank,site,call,function,file,line,stack,calls,time_s,min_s,max_s,bytes_sent",
        ),
        ("messages", "sender,receiver,messages,bytes"),
        ("pending", "rank,thread,call,file,line,peer,tag,since_s"),
        ("warnings", "process,rank,kind,text"),
    ] {
        let csv = scratch.purlin(["table", RUN, name]).succeed().stdout;
        assert!(csv.starts_with(columns), "{csv}");
        assert_eq!(csv.lines().count(), 1 + scratch.table(RUN, name).len());
    }
    let messages = scratch.purlin(["table", "messages"]).succeed().stdout;
    assert_eq!(messages, "sender,receiver,messages,bytes,job\n0,1,10,8000,0\n1,0,10,8000,0\n");
    assert!(scratch.purlin(["table", "traces"]).succeed().stderr.contains("--trace"));
    assert!(
        scratch.purlin(["table", RUN, "sites"]).run().expect_code(2).stderr.contains("mpi-sites")
    );
}

#[test]
fn the_manual_lists_every_table_with_its_columns() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tables.md"))
            .unwrap();
    let scratch = Scratch::new();
    scratch.measure(&[], ["true"]);
    for listing in purlin_analysis::tables::ALL {
        let (_, rest) = manual.split_once(&format!("### {}\n", listing.name)).expect(listing.name);
        let section = rest.split("\n#").next().unwrap();
        let csv = scratch.purlin(["table", listing.name]).succeed().stdout;
        for column in csv.lines().next().unwrap().split(',') {
            assert!(section.contains(&format!("`{column}`")), "{column} of {}", listing.name);
        }
    }
}

#[test]
fn totals_by_rank_site_and_function_agree() {
    let scratch = Scratch::new();
    run(&scratch, 2, "profile/sections.c").succeed();
    let table = |name| scratch.table(RUN, name);
    for name in ["mpi-sites", "mpi-site-totals", "mpi-calls"] {
        let rows = table(name);
        assert_eq!(
            ["bytes_sent", "io_bytes", "rma_bytes"].map(|column| rows.sum(column)),
            [10_640 + 384, 3000, 384]
        );
        assert_eq!(rows.sum("calls"), table("regions").sum("calls"));
        assert_eq!(rows.with("call", "MPI_Init").sum("calls"), 2);
    }
    let calls = table("mpi-calls");
    assert_eq!(calls.with("call", "MPI_Win_fence").only().int("sites"), 2);
    let outside = calls.filter(|row| row["share_of_mpi"].is_null());
    assert_eq!((outside.len(), outside.sum("calls")), (2, 4), "{outside:?}");
    assert_eq!(table("mpi-ranks").sum("calls"), calls.sum("calls") - 4);
    let shares: f64 = calls.iter().filter_map(|row| row["share_of_mpi"].as_f64()).sum();
    assert!((shares - 1.0).abs() < 1e-9);
}

#[test]
fn the_summary_is_one_screen_that_names_the_costliest_line() {
    let scratch = Scratch::new();
    let summary = run(&scratch, 2, SCRIPTED).args(["lbs"]).succeed().stderr;
    assert!(summary.lines().count() <= 24 && !summary.contains('\x1b'), "{summary}");
    let share = |rank| {
        format!(
            "{:.1}%",
            100.0 * scratch.table(RUN, "mpi-ranks").with("rank", rank).only().real("mpi_share")
        )
    };
    assert_has_line(&summary, &["wall time", "2 ranks"]);
    assert_has_line(&summary, &[" 1 ", &share(1), "█"]);
    let costliest = summary.lines().skip_while(|line| !line.contains("Costliest")).nth(2).unwrap();
    assert_has_line(
        costliest,
        &["MPI_Barrier", "main", &format!("scripted.c:{}", line_of(SCRIPTED, "MPI_Barrier"))],
    );
    assert_eq!(
        scratch.purlin(["report", "--format", "summary"]).succeed().stdout.trim(),
        summary.trim()
    );

    // How many commands there is room for depends on the findings.
    let next = summary.lines().skip_while(|line| !line.starts_with("Next"));
    let suggested = next.filter_map(|line| line.split_once("  purlin ")?.1.split("  ").next());
    let readers: Vec<_> = suggested.filter(|command| command.contains(RUN)).collect();
    assert!(!readers.is_empty(), "{summary}");
    for command in readers {
        assert!(scratch.purlin(command.split(' ')).succeed().stdout.contains("MPI_Init"));
    }
}

#[test]
fn the_summary_of_a_dead_job_says_who_waited_for_whom() {
    let scratch = Scratch::new();
    let summary = run(&scratch, 2, SCRIPTED).args(["bw"]).run().stderr;
    assert_has_line(
        &summary,
        &["MPI_Recv", " 0 ", " 42 ", &format!("scripted.c:{}", line_of(SCRIPTED, ", 42,"))],
    );
    assert_eq!(scratch.table(RUN, "warnings").with("kind", "killed").len(), 2);
    assert_has_line(&summary, &["rank", "killed"]);
    let waiting = scratch.table(RUN, "mpi-ranks").with("rank", 1).only();
    assert!(waiting.real("pending_s") > 0.5 && waiting.real("mpi_share") > 0.5, "{waiting:?}");
}

#[test]
fn a_terminal_gets_colour_and_its_own_width() {
    let scratch = Scratch::new();
    run(&scratch, 2, "profile/names.cc").succeed();
    let on_terminal = |no_colour| {
        let command = r#"stty cols 72; "$TOOL" report --format summary"#;
        let job = scratch.job(words![
            require_program("script", "bsdutils"),
            "-qec",
            command,
            "/dev/null"
        ]);
        let job = job.env("TOOL", PURLIN).env("SHELL", "/bin/sh").env("TERM", "xterm");
        job.env("NO_COLOR", no_colour).succeed().stdout
    };
    assert!(on_terminal("").contains("\x1b[36mMPI_Barrier\x1b[0m"));
    let plain = on_terminal("1");
    assert!(!plain.contains('\x1b') && plain.contains("::swap"), "{plain}");
    assert!(plain.lines().all(|line| line.chars().count() <= 72), "{plain}");
}

#[test]
fn a_missing_finalize_is_a_warning() {
    let scratch = Scratch::new();
    run(&scratch, 1, SCRIPTED).args(["bx"]).run();
    assert_eq!(scratch.table(RUN, "warnings").only().text("kind"), "no-finalize");
}

#[test]
fn the_jobs_of_one_script_stay_apart() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let script = words!["sh", "-c", r#""$@" 3 && "$@" 5"#, "sh"];
    let run = scratch.measure(&[], [script, mpi.launch(2, mpi.compile("ring.c", &[]))].concat());
    let messages = run.table("messages");
    assert_eq!([0, 1].map(|job| messages.with("job", job).sum("messages")), [6, 10]);
    assert_eq!(run.table("jobs").with("ranks", 2).len(), 2);
    assert!(scratch.purlin(["report"]).succeed().stdout.contains("Job 1: "));
    let reports = |options: &[&str]| {
        scratch
            .purlin(["report", "--format", "mpip"])
            .args(options)
            .succeed()
            .stdout
            .matches("@ mpiP\n")
            .count()
    };
    assert_eq!((reports(&[]), reports(&["--job", "1"])), (2, 1));
}

#[test]
fn awkward_text_stays_text() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("/bin/true", scratch.join("=true")).unwrap();
    let argument = OsStr::from_bytes(b"a,\"b\"\n\x1b[2J\xff");
    let path = format!("{}:/bin:/usr/bin", scratch.path().display());
    let output = scratch
        .purlin(words!["run", "-o", "my run", "--", "=true", argument])
        .env("PATH", path)
        .succeed();
    assert!(
        output.stderr.contains("No MPI calls were recorded") && !output.stderr.contains('\x1b'),
        "{output}"
    );
    assert!(output.stderr.contains("purlin table 'my run' processes"), "{output}");

    let process = scratch.table("my run", "processes").only();
    assert_eq!(process.text("command"), "=true 'a,\"b\"\n\x1b[2J\\xff'");
    assert!(process["rank"].is_null());
    let csv = scratch.purlin(["table", "processes"]).succeed().stdout;
    assert!(csv.contains(",,\"'=true 'a,\"\"b\"\"\n\x1b[2J\\xff'\","), "{csv}");
}
