//! Call sites get their true functions, files and lines, or none at all.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Mpi, Row, Run, Scratch, Table, line_of, source};
use crate::words;

const STACKS: &str = "profile/stacks.c";
const LIBRARY: &str = "profile/library.c";

/// Puts `stacks` and its library in the scratch folder, without frame pointers.
fn build(scratch: &Scratch, flags: &[&str]) {
    let compiler = Mpi::open_mpi().compilers.remove(0);
    let compile = || scratch.job(words![compiler, "-g", "-O2", "-fomit-frame-pointer"]).args(flags);
    compile().args(words!["-shared", "-fPIC", source(LIBRARY), "-o", "libwork.so"]).succeed();
    compile()
        .args(words![source(STACKS), "-o", "stacks", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN"])
        .succeed();
}

fn shell(scratch: &Scratch, script: &str) {
    scratch.job(["sh", "-ec", script]).succeed();
}

fn measure(scratch: &Scratch, depth: &str) -> Run {
    scratch.measure(&["--depth", depth], Mpi::open_mpi().launch(2, "./stacks"))
}

fn on_rank_0(run: &Run, call: &str) -> Table {
    run.table("mpi-sites").with("rank", 0).with("call", call)
}

#[track_caller]
fn assert_scan_has_its_line(row: &Row) {
    let found = (row.text("function"), row.text("file"), row.int("line"));
    assert_eq!(
        found,
        ("library_scan", source(LIBRARY).to_str().unwrap(), line_of(LIBRARY, "MPI_Scan"))
    );
}

#[track_caller]
fn assert_scan_is_nameless(run: &Run) {
    let scan = on_rank_0(run, "MPI_Scan").only();
    assert!(
        scan.text("function").starts_with("libwork.so+0x")
            && scan["file"].is_null()
            && scan["line"].is_null(),
        "{scan:?}"
    );
}

#[test]
fn inlined_frames_count_toward_the_depth() {
    let scratch = Scratch::new();
    build(&scratch, &[]);
    for (depth, expected) in
        [("1", &["inner"][..]), ("2", &["outer;inner"]), ("3", &["main;outer;inner"; 2])]
    {
        let barriers = on_rank_0(&measure(&scratch, depth), "MPI_Barrier");
        assert_eq!(barriers.iter().map(|row| row.text("stack")).collect::<Vec<_>>(), expected);
        assert_eq!(
            (barriers.sum("calls"), barriers[0].int("line")),
            (2, line_of(STACKS, "MPI_Barrier"))
        );
    }
}

#[test]
fn deep_stacks_pass_through_libraries_and_end_at_main() {
    for flags in [&[][..], &["-gsplit-dwarf"], &["-gdwarf-4", "-gz"]] {
        let scratch = Scratch::new();
        build(&scratch, flags);
        let run = measure(&scratch, "32");
        let stacks = |call| {
            on_rank_0(&run, call)
                .iter()
                .map(|row| row.text("stack").to_owned())
                .collect::<BTreeSet<_>>()
        };
        assert_eq!(
            stacks("MPI_Allreduce"),
            ["main;library_apply;callback".into()].into(),
            "{flags:?}"
        );
        assert_eq!(
            stacks("MPI_Bcast"),
            [format!("main{}", ";descend".repeat(21)), ["descend"; 32].join(";")].into()
        );
        assert_scan_has_its_line(&on_rank_0(&run, "MPI_Scan").only());

        let sites = run.table("mpi-sites");
        let numbered = |rank| {
            sites
                .with("rank", rank)
                .iter()
                .map(|row| (row.int("site"), row["stack"].clone()))
                .collect::<Vec<_>>()
        };
        assert_eq!(numbered(0), numbered(1));
        assert!(run.table("warnings").is_empty());
    }
}

#[test]
fn cpp_and_fortran_names_read_as_their_source() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let barrier = |name, flags| {
        let run = scratch.measure(&["--depth", "8"], mpi.launch(1, mpi.compile(name, flags)));
        (on_rank_0(&run, "MPI_Barrier").only(), run)
    };
    for flags in [&["-O0"][..], &["-O2"]] {
        assert_eq!(
            barrier("profile/names.f90", flags).0.text("stack"),
            "names;advance;solver::step"
        );
    }
    let (row, run) = barrier("profile/names.cc", &[]);
    let function = row.text("function");
    assert!(
        function.starts_with("app::Halo<std::map<") && function.ends_with("&) const"),
        "{row:?}"
    );
    let summary = scratch.purlin(words!["report", run.directory, "--format", "summary"]).succeed();
    assert!(summary.stdout.contains(" app::Halo<…>::swap "), "{summary}");
}

#[test]
fn without_debug_information_there_is_an_offset_and_a_hint() {
    let scratch = Scratch::new();
    build(&scratch, &["-g0"]);
    let run = measure(&scratch, "1");
    let scan = on_rank_0(&run, "MPI_Scan").only();
    assert!(
        scan.text("function").starts_with("library_scan+0x") && scan["line"].is_null(),
        "{scan:?}"
    );
    let hint = run.table("warnings").with("kind", "no-debug-info").only();
    for part in ["stacks", "libwork.so", " -g "] {
        assert!(hint.text("text").contains(part), "{hint:?}");
    }
}

#[test]
fn a_stripped_function_is_given_by_an_address_that_addr2line_confirms() {
    let scratch = Scratch::new();
    build(&scratch, &["-fno-toplevel-reorder"]);
    shell(&scratch, "cp libwork.so full.so; strip libwork.so stacks");
    let run = measure(&scratch, "32");
    assert_scan_is_nameless(&run);
    let scan = on_rank_0(&run, "MPI_Scan").only();
    let (_, address) = scan.text("function").split_once('+').unwrap();
    let position = scratch.job(["addr2line", "-e", "full.so", address]).succeed().stdout;
    assert!(
        position.contains(&format!("library.c:{}", line_of(LIBRARY, "MPI_Scan"))),
        "{position}"
    );
    let owners: Vec<_> =
        scan.text("stack").split(';').map(|name| name.split('+').next().unwrap()).collect();
    assert_eq!(owners, ["stacks", "library_apply", "libwork.so"]);
}

#[test]
fn a_debug_link_is_followed() {
    let scratch = Scratch::new();
    build(&scratch, &["-Wl,--build-id=none"]);
    shell(
        &scratch,
        "objcopy --only-keep-debug libwork.so work.debug; objcopy -S --add-gnu-debuglink=work.debug libwork.so",
    );
    assert_scan_has_its_line(&on_rank_0(&measure(&scratch, "1"), "MPI_Scan").only());
}

#[test]
fn a_debug_file_installed_later_is_found_by_build_id() {
    let scratch = Scratch::new();
    build(&scratch, &[]);
    shell(&scratch, "objcopy --only-keep-debug libwork.so work.debug; strip libwork.so");
    let run = measure(&scratch, "1");
    assert_scan_is_nameless(&run);
    shell(
        &scratch,
        r"id=$(readelf -n libwork.so | sed -n 's,.*Build ID: \(..\),\1/,p')
          mkdir -p debug/.build-id/${id%/*}; mv work.debug debug/.build-id/$id.debug; rm libwork.so",
    );
    scratch.purlin(["analyze"]).env("PURLIN_DEBUG_PATH", "debug").succeed();
    assert_scan_has_its_line(&on_rank_0(&run, "MPI_Scan").only());
}

#[test]
fn a_rebuilt_or_deleted_binary_gives_a_warning_and_no_names() {
    for id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        build(&scratch, &[id]);
        let run = measure(&scratch, "1");
        build(&scratch, &[id, "-DWORK=impostor"]);
        shell(&scratch, "rm stacks");
        assert_scan_is_nameless(&run);
        let stale = run.table("warnings").with("kind", "stale-binary");
        for expected in ["libwork.so has changed", "stacks is missing"] {
            assert!(stale.iter().any(|row| row.text("text").contains(expected)), "{stale:?}");
        }
    }
}

#[test]
fn an_analyzed_directory_stands_alone() {
    let scratch = Scratch::new();
    build(&scratch, &[]);
    let run = measure(&scratch, "4");
    scratch.purlin(words!["analyze", run.directory]).succeed();
    fs::rename(&run.directory, scratch.join("moved")).unwrap();
    shell(&scratch, "rm stacks libwork.so");
    assert_scan_has_its_line(
        &scratch.table("moved", "mpi-sites").with("rank", 1).with("call", "MPI_Scan").only(),
    );
    assert!(scratch.table("moved", "warnings").is_empty());
}

#[test]
fn a_directory_that_cannot_take_the_symbols_is_still_read() {
    let scratch = Scratch::new();
    build(&scratch, &[]);
    let run = measure(&scratch, "1");
    // Permissions do not stop root; a folder in the file's place does.
    fs::create_dir(run.directory.join("symbols")).unwrap();
    let set_mode =
        |mode| fs::set_permissions(&run.directory, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    assert_scan_has_its_line(&on_rank_0(&run, "MPI_Scan").only());
    let output = scratch.purlin(["analyze"]).run().expect_code(1);
    assert!(output.stderr.contains("cannot store the symbols"), "{output}");
    set_mode(0o755);
}

#[test]
fn plugins_that_share_an_address_keep_their_own_names() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let [alpha, omega] = ["-DWORK=alpha", "-DWORK=omega"]
        .map(|name| mpi.compile(LIBRARY, &["-shared", "-fPIC", name]));
    let host = mpi.launch(1, mpi.compile("profile/plugin_host.c", &["-ldl"]));
    let run = scratch.measure(&[], [host, words![alpha, omega, alpha]].concat());
    assert!(
        run.output.stdout.lines().collect::<BTreeSet<_>>().len() < 3,
        "no address was reused: {}",
        run.output
    );
    let scans = on_rank_0(&run, "MPI_Scan");
    let found: Vec<_> = scans.iter().map(|row| (row.text("function"), row.int("calls"))).collect();
    assert_eq!(found, [("alpha", 2), ("omega", 1)]);
}
