//! The functions of `mpiP-API.h`.

use crate::support::{PURLIN, Scratch, line_of, require_program, source};
use crate::words;

#[test]
fn a_linked_program_looks_up_its_own_stack() {
    let (scratch, name) = (Scratch::new(), "profile/api.c");
    let flags = scratch.purlin(["config", "--cflags", "--libs"]).succeed().stdout;
    let compile = words![require_program("gcc", "gcc"), "-g", "-O1", source(name), "-o", "api"];
    scratch.job(compile).args(flags.split_whitespace()).succeed();

    let output = scratch.job(["./api"]).env("PURLIN_EXE", PURLIN).succeed();
    let (lines, slept) = output.stdout.split_once("slept ").unwrap();
    let file = source(name);
    assert_eq!(
        lines.lines().collect::<Vec<_>>(),
        [
            &format!("program {}", scratch.join("api").canonicalize().unwrap().display()),
            "open missing -1",
            "open own 0",
            &format!(
                "frame print_stack {}:{}",
                file.display(),
                line_of(name, "mpiP_record_traceback")
            ),
            &format!("frame main {}:{}", file.display(), line_of(name, "from main")),
            "nowhere fails 1",
            "address 0xabc123",
        ]
    );
    let microseconds: u64 = slept.trim().parse().unwrap();
    assert!((49_000..50_000_000).contains(&microseconds), "{output}");
}

#[test]
fn locate_fails_where_there_is_no_function() {
    let scratch = Scratch::new();
    for (module, address) in [(PURLIN, "0"), ("missing", "0x1000")] {
        assert_eq!(scratch.purlin(["locate", module, address]).run().expect_code(1).stdout, "");
    }
}
