//! Filter files and group files, from the command line to the tables.

use std::fs;

use super::tree::assert_rows;
use super::*;

fn filtered(scratch: &Scratch, rules: impl AsRef<[u8]>, command: &[OsString]) -> Run {
    fs::write(scratch.join("rules"), rules).unwrap();
    traced(scratch, &["--filter", "rules"], command)
}

/// Unfiltered, `main` calls `norm`, `solve` and `exchange`; `solve` calls `norm` and `exchange` 10
/// times; `norm` calls `add` twice.
#[track_caller]
fn check_solver(rules: &str, tree: &str) {
    assert_tree(&filtered(&Scratch::new(), rules, &words![optimised("solver.c")]), tree);
}

#[test]
fn the_callees_of_a_filtered_function_move_up() {
    check_solver("norm;ex* -- 0", "main 1\n add 2\n solve 1\n  add 20");
    check_solver("main;solve;add -- 0", "norm 11\nexchange 11");
}

#[test]
fn r_hides_the_callees_too() {
    check_solver("solve -- 0 R", "main 1\n norm 1\n  add 2\n exchange 1");
    check_solver("norm -- 1 R\nexchange -- 0", "main 1\n norm 1\n  add 2\n solve 1");
}

#[test]
fn a_limit_counts_a_functions_calls_on_all_paths() {
    let scratch = Scratch::new();
    let run = filtered(&scratch, "norm -- 4\nexchange -- 0", &words![optimised("solver.c")]);
    let tree = "
        main 1
          norm 1
            add 2
          solve 1
            norm 3
              add 6
            add 14";
    assert_tree(&run, tree);
    let marker = run.table("markers").only();
    assert!(marker["kind"] == "hint" && marker.text("text").contains("norm"), "{marker:?}");
}

#[test]
fn each_thread_has_a_limit_of_its_own() {
    let scratch = Scratch::new();
    let run = filtered(&scratch, "tiny -- 7\n* -- 0", &words![optimised("tiny.c")]);
    assert_tree(&run, "tiny 14");
}

#[test]
fn the_first_rule_that_matches_wins() {
    check_solver("main;norm -- -1\n* -- 0\nsolve -- -1", "main 1\n norm 11");
}

#[test]
fn s_keeps_only_some_levels() {
    check_solver("* -- -1 S:2", "main 1\n norm 1\n solve 1\n exchange 1");
    let tree = "
        main 1
          norm 1
            add 2
          solve 1
            norm 10
            exchange 10";
    check_solver("add;exchange -- -1 S:3-3", tree);
}

#[test]
fn c_names_one_path_and_goes_before_the_names() {
    let tree = "main 1\n norm 1\n  add 2\n solve 1\n  exchange 10";
    check_solver("exchange -- 0\nmain;solve;norm -- 0 C\nmain;solve;exchange -- -1 C", tree);
    let tree = "main 1\n norm 1\n  add 2\n solve 1\n  norm 2\n   add 4";
    check_solver("main;solve;norm -- 2 C\nexchange -- 0", tree);
}

#[test]
fn groups_are_shown_and_can_be_filtered() {
    let (scratch, command) = (Scratch::new(), words![optimised("solver.c")]);
    fs::write(scratch.join("groups"), "\u{feff}MATH = add;n*\r\n\r\nDRIVER=*o*;main\r\n").unwrap();
    let regions = scratch.measure(&["--groups", "groups"], &command).table("regions");
    let groups = ["add", "norm", "solve", "main", "exchange"]
        .map(|name| regions.with("region", name).only().text("group").to_owned());
    assert_eq!(groups, ["MATH", "MATH", "DRIVER", "DRIVER", "Application"]);

    fs::write(scratch.join("rules"), "MATH;App* -- 0 G").unwrap();
    let run = traced(&scratch, &["--groups", "groups", "--filter", "rules"], &command);
    assert_tree(&run, "main 1\n solve 1");
}

#[test]
fn ranks_have_their_own_rules_and_may_be_switched_off() {
    let rules =
        "add;MPI_Init;MPI_Finalize -- 0\n@1\nMPI -- 0 G\n@0, 2-7\nsolve -- 0 R\n@2 -- OFF\n";
    let scratch = Scratch::new();
    let run = filtered(&scratch, rules, &solver_on(3));
    let is_between = |row: &crate::support::Row| {
        !row.text("region").starts_with("MPI_") || row["region"] == "MPI_Sendrecv"
    };
    let trees = [
        "main 1\n norm 1\n exchange 1\n  MPI_Sendrecv 1",
        "main 1\n norm 1\n solve 1\n  norm 10\n  exchange 10\n exchange 1",
    ];
    for (rank, tree) in trees.into_iter().enumerate() {
        assert_rows(&run, |row| row["rank"] == rank && is_between(row), tree);
    }
    // Before MPI_Init, the process had no rank.
    assert_rows(&run, |row| row["rank"] == 2 && is_between(row) && row["path"] != "main", "");
}

#[test]
fn cpp_names_match_as_the_tables_print_them() {
    let (scratch, command) = (Scratch::new(), words![build("gcc", "names.cc", &["-O0"])]);
    let unfiltered = scratch.measure(&[], &command).table("regions").with("group", "Application");
    assert_eq!(unfiltered.len(), 7, "{unfiltered:?}");
    let rules: String =
        unfiltered.iter().map(|row| format!("{} -- 0\n", row.text("region"))).collect();
    assert_tree(&filtered(&scratch, rules, &command), "");

    let rules = "grid::scale;_ZN4grid3RowmmEv -- -1\n* -- 0";
    let tree = "grid::scale(int) 1\ngrid::scale(double) 1\ngrid::Row::operator--() 1";
    assert_tree(&filtered(&scratch, rules, &command), tree);
}

#[test]
fn fortran_names_match_by_their_symbols_too() {
    let command = words![build("gfortran", "procedures.f90", &["-O2"])];
    for rules in ["sweep;solver::step;prepare -- -1", "sweep_;__solver_MOD_step;prepare.* -- -1"] {
        let scratch = Scratch::new();
        let run = filtered(&scratch, format!("{rules}\n* -- 0"), &command);
        assert_tree(&run, "sweep 1\n solver::step 4\nprepare 1\n sweep 1\n  solver::step 2");
    }
}

#[test]
fn a_plugin_does_not_inherit_the_rule_of_its_address() {
    for flags in [&["-Wl,--build-id"][..], &["-Wl,--build-id=none"], &["-s"]] {
        let scratch = Scratch::new();
        add_plugin(&scratch, "alpha", flags);
        add_plugin(&scratch, "omega", flags);
        let host = build("gcc", "plugin_user.c", &["-Wl,-rpath,."]);
        let run = filtered(&scratch, "omega -- -1\n* -- 0", &words![host]);
        assert_tree(&run, "omega 10");
    }
}

#[test]
fn another_build_at_a_plugins_path_lends_it_no_names() {
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        add_plugin(&scratch, "alpha", &[build_id]);
        add_plugin(&scratch, "omega", &[build_id]);
        let run = filtered(&scratch, "omega -- 0", &words![optimised("replaced_plugin.c")]);
        assert_eq!(run.table("regions").with("group", "Application").len(), 3);
        assert_eq!(
            run.output.stderr.matches("libalpha.so: it has changed").count(),
            1,
            "{}",
            run.output
        );
    }
}

#[test]
fn a_file_from_windows_holds_in_a_child_that_starts_elsewhere() {
    let scratch = Scratch::new();
    let rules = "\u{feff}# small ones\r\n\r\nnorm;\texchange\t--\t0\tR\r\n";
    fs::write(
        scratch.join("rules"),
        Vec::from_iter(rules.encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    let directory = scratch.join("run.purlin");
    let command = words!["run", "-q", "-o", directory, "env", "-C", "/", optimised("solver.c")];
    let output = scratch.purlin(command).env("VT_FILTER_SPEC", "rules").succeed();
    assert_tree(&Run { directory, output }, "main 1\n solve 1");
}

#[test]
fn a_bad_line_is_named_before_the_program_starts() {
    let scratch = Scratch::new();
    fs::write(scratch.join("bad"), "# comment\r\n\r\nnorm - 0\r\n").unwrap();
    let run = |words: &[&str]| scratch.purlin(words).args(["--", "touch", "started"]);
    let bad_line = "bad, line 3: `norm - 0`";
    for (job, message) in [
        (run(&["run", "--filter", "bad"]), bad_line),
        (run(&["roofline", "--filter", "bad"]), bad_line),
        (run(&["run", "--groups", "bad"]), bad_line),
        (run(&["run"]).env("VT_FILTER_SPEC", "bad"), bad_line),
        (run(&["run"]).env("VT_GROUPS_SPEC", "bad"), bad_line),
        (run(&["run", "--filter", "missing"]), "cannot read the filter file missing"),
    ] {
        let output = job.run().expect_code(2);
        assert!(output.stderr.contains(message) && output.stderr.lines().count() == 1, "{output}");
        assert_eq!(scratch.names(), ["bad"]);
    }
}

#[test]
fn a_program_on_its_own_names_a_bad_line_and_goes_on_with_the_others() {
    let scratch = Scratch::new();
    fs::write(scratch.join("rules"), "norm -- 0 R\nsolve -- never\nexchange -- 0\n").unwrap();
    let directory = scratch.join("run.purlin");
    let job = scratch.job([optimised("solver.c")]).env("LD_PRELOAD", scratch.runtime_library());
    let output = job.env("PURLIN_OUTPUT", &directory).env("VT_FILTER_SPEC", "rules").succeed();
    assert_eq!(output.stderr.matches("line 2").count(), 1, "{output}");
    assert_tree(&Run { directory, output }, "main 1\n solve 1");
}
