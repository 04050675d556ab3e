//! The Rust crate and the Python module.

use std::path::Path;

use super::{assert_paths, config, lines};
use crate::support::{Scratch, line_of, require_file, source};
use crate::words;

#[test]
fn rust_guards_record_when_measured_and_need_no_library() {
    let scratch = Scratch::new();
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("../purlin-user/src/lib.rs");
    let rustc = || scratch.job(["rustc", "--edition=2024", "-Dwarnings"]);
    rustc().args(words!["--crate-type=rlib", "--crate-name=purlin_user", library]).succeed();
    rustc().args(words!["--extern=purlin_user", "-L.", source("user/guards.rs")]).succeed();
    assert_eq!(scratch.job(["./guards"]).succeed().stdout, "false\n");
    assert_eq!(scratch.names(), ["guards", "libpurlin_user.rlib"]);

    let run = scratch.measure(&[], ["./guards"]);
    assert_eq!((&*run.output.stdout, &*run.output.stderr), ("true\n", ""));
    let expected = [("whole", 1), ("whole;hot", 3), ("whole;failing", 1), ("whole;after", 1)];
    assert_paths(&run.table("calltree"), &expected);
    let hot = run.table("regions").with("region", "hot").only();
    assert_eq!(hot.text("group"), "Numerics");
    assert_eq!(hot.int("line"), line_of("user/guards.rs", "let hot ="));
    assert_eq!(lines(&run.table("counters"), &["counter", "value"]), ["signed|-3", "float|1.5"]);
    assert_eq!(lines(&run.table("markers"), &["text"]), ["at step 3", "the end"]);
}

#[test]
fn python_regions_follow_generators_and_tasks_and_vanish_when_not_measured() {
    let scratch = Scratch::new();
    let command = words![require_file("/usr/bin/python3", "python3"), source("user/annotated.py")];
    let folder = config(&scratch, &["--python"]).remove(0);
    let alone = scratch.job(&command).env("PYTHONPATH", folder).succeed();
    assert_eq!(alone.stdout, "False False False\n");

    let run = scratch.measure(&[], &command);
    assert_eq!((&*run.output.stdout, &*run.output.stderr), ("True True True\n", ""));
    // A call is a stretch of running between two suspensions.
    let expected = [
        ("whole", 1),
        ("whole;plain", 2),
        ("whole;echo", 4),
        ("whole;task", 4),
        ("whole;task;plain", 2),
        ("whole;stream", 3),
    ];
    assert_paths(&run.table("calltree"), &expected);
    let echo = run.table("regions").with("region", "echo").only();
    assert_eq!(echo.text("group"), "Generators");
    assert_eq!(echo.int("line"), line_of("user/annotated.py", "region(\"echo\""));
    let values = lines(&run.table("counters"), &["counter", "value"]);
    assert_eq!(values, ["big|1152921504606846977", "real|0.25"]);
    assert_eq!(lines(&run.table("markers"), &["text"]), ["größer", "the end"]);
}

#[test]
fn the_users_own_python_path_comes_first() {
    let scratch = Scratch::new();
    let ours = config(&scratch, &["--python"]).remove(0).into_string().unwrap();
    for (own, start) in [("", ""), ("/mine", "/mine:")] {
        let job = scratch.purlin(["run", "-q", "printenv", "PYTHONPATH"]).env("PYTHONPATH", own);
        assert_eq!(job.succeed().stdout, format!("{start}{ours}\n"));
    }
}
