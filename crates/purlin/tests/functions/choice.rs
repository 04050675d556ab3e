//! Which functions a glob chooses, and that none is counted twice.

use super::{ALL, assert_tree, calls, paths};
use crate::support::{Mpi, Scratch, compile, require_file};
use crate::words;

#[test]
fn plugins_at_one_address_keep_their_names_and_a_star_leaves_the_c_library_out() {
    let plugin = |name| compile("functions/plugin.c", &["-O2", "-shared", "-fPIC", name]);
    let host = compile("functions/plugin_host.c", &[]);
    let scratch = Scratch::new();
    let run = scratch.measure(ALL, words![host, plugin("-DNAME=one"), plugin("-DNAME=two")]);
    let expected = "main 1\nmain;run 3\nmain;run;one 1\nmain;run;two 2\nmain;compare 1";
    assert_tree(&run.table("calltree"), expected);

    let run = scratch.measure(&["--functions", "qsort", "--functions", "*are"], [host]);
    assert_tree(&run.table("calltree"), "qsort 1\nqsort;compare 1");
}

#[test]
fn only_a_glob_that_no_process_matched_gets_a_warning() {
    let (scratch, program) = (Scratch::new(), compile("functions/plugin_host.c", &[]));
    let options = words!["run", "-o", "run", "--functions", "compare", "--functions", "no_such*"];
    let script = words!["--", "sh", "-c", "\"$0\"; true", program];
    let output = scratch.purlin(options).args(script).succeed();
    assert!(output.stderr.contains("'no_such*' matched no function"), "{output}");
    scratch.table("run", "warnings").with("kind", "unmatched-glob").only();
}

#[test]
fn hooks_and_wrappers_do_not_count_a_call_again() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let globs = ["--functions", "*", "--functions", "malloc"];
    for (position, heap) in [("-pie", &[][..]), ("-no-pie", &["--heap", "--trace"])] {
        let code = position.replacen('-', "-f", 1);
        let program =
            mpi.compile("functions/mixed.c", &["-O3", "-finstrument-functions", &code, position]);
        let run = scratch.measure(&[&globs, heap].concat(), mpi.launch(2, program));
        let tree = run.table("calltree").with("rank", 1).with("thread", 0);
        assert_eq!(paths(&tree)["main"], 1);
        assert_tree(
            &tree.filter(|row| {
                row.text("path").contains("left_out") && !row.text("path").ends_with("free")
            }),
            "main;left_out 10
            main;left_out;MPI_Barrier 10
            main;left_out;instrumented 10
            main;left_out;instrumented;malloc 30",
        );
    }
}

#[test]
fn a_stripped_interpreter_shows_the_functions_that_it_exports() {
    let python = require_file("/usr/bin/python3", "python3");
    let script =
        "import ctypes\nfor _ in range(1234): ctypes.pythonapi.Py_GetCopyright()\nprint('ok')";
    let scratch = Scratch::new();
    let alone = scratch.measure(&["--functions", "Py_GetCopyright"], words![python, "-c", "pass"]);
    let run = scratch.measure(ALL, words![python, "-c", script]);
    assert_eq!(run.output.stdout, "ok\n");
    assert_eq!(calls(&run, "Py_GetCopyright"), calls(&alone, "Py_GetCopyright") + 1234);
}
