//! Other compilers' entry points, driven by C programs that make the calls which they emit.

use super::tree::assert_rows;
use super::*;
use crate::support::{compile, line_of};

fn driver(scratch: &Scratch, name: &str, flags: &[&str]) -> PathBuf {
    let library = scratch.runtime_library();
    let name = format!("compiler/vendors/{name}");
    compile(&name, &[&[library.to_str().unwrap(), "-O2"], flags].concat())
}

/// The tree of `driver.h`, in a parent with two threads and its child.
#[track_caller]
fn check(name: &str, flags: &[&str], skips_generated: bool) {
    let callees = if skips_generated { "leaf 4" } else { "leaf 3\n    generated 1\n     leaf 1" };
    let work = format!("work 1\n    {callees}");
    let tree = format!(
        "{work}\ndrive 1\n  {work}\n  attempt 1\n    escape 1\n  in_parent 1\nin_child 1\n  {work}"
    );
    let scratch = Scratch::new();
    let command = words![driver(&scratch, name, flags)];
    check_every_mode(&scratch, &command, &tree);
    let run = scratch.measure(&[], &command);
    assert_rows(&run, |row| row["process"] == 1, &format!("in_child 1\n  {work}"));
    if ["pgi.c", "xl.c", "openuh.c", "dyninst.c"].contains(&name) {
        let leaf = &run.table("regions").with("region", "leaf")[0];
        let line = line_of("compiler/vendors/driver.h", "ENTER(\"leaf\")");
        assert_eq!((leaf.text("file"), leaf.int("line")), ("solver.c", line));
    }
}

#[test]
fn cray() {
    check("cray.c", &[], false);
}

#[test]
fn pgi() {
    check("pgi.c", &[], false);
}

#[test]
fn pgis_hooks_change_no_register() {
    let scratch = Scratch::new();
    let program = driver(&scratch, "pgi_registers.c", &[]);
    check_every_mode(&scratch, &words![program], "routine 50000");
}

#[test]
fn sun() {
    check("sun.c", &[], true);
}

#[test]
fn ibm_xl_with_and_without_the_fourth_argument() {
    check("xl.c", &[], true);
    check("xl.c", &["-DOLD"], true);
}

#[test]
fn nec() {
    check("nec.c", &[], true);
}

#[test]
fn openuh() {
    check("openuh.c", &[], false);
    let tree = "
        loops 1
          do_loop @solver.c:10-20 1
            while_do @solver.c:12-14 11
              leaf 11
          do_while7 1";
    check_loops("openuh.c", tree, 3);
}

#[test]
fn dyninst_by_either_name() {
    check("dyninst.c", &[], false);
    check("dyninst.c", &["-DLOWER_CASE"], false);
    check_loops("dyninst.c", "loops 1\n loop_1 2\n  leaf 2", 1);
}

#[track_caller]
fn check_loops(name: &str, tree: &str, loops: usize) {
    let scratch = Scratch::new();
    let run = traced(&scratch, &[], &words![driver(&scratch, name, &[]), "with loops"]);
    assert_rows(&run, |row| row.text("path").starts_with("loops"), tree);
    assert_eq!(run.table("calltree").with("path", "drive").len(), 1);
    assert_eq!(run.table("regions").with("group", "LOOP").len(), loops);
    assert_eq!(run.output.stderr, "");
}
