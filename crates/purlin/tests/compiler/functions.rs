//! `-finstrument-functions` in executables, libraries and plug-ins: names, places, calls and times.

use super::tree::assert_rows;
use super::*;
use crate::support::line_of;

const SHAPES: &str = "
    before_main 1
      leaf 1
    main 1
      outer 1
        inner 2
          leaf 2
        leaf 1
      grows 3
        leaf 3
        outer 3
          inner 6
            leaf 6
          leaf 3
      grows_and_shrinks 1
        inner 3
          leaf 3
      aligned 1
        leaf 1
      sum 1
      fibonacci 1
        fibonacci 2
          fibonacci 4
            fibonacci 2
      sort 1
        compare 1
    after_main 1
      leaf 1";

#[test]
fn optimisation_leaves_the_tree_as_the_source_has_it() {
    check_builds(&every_build("shapes.c"), &[], SHAPES);
}

#[test]
fn the_way_of_linking_makes_no_difference() {
    let flags: [&[&str]; 3] = [
        &["-O3", "-fno-pie", "-no-pie"],
        &["-O2", "-flto", "-fno-plt", "-Wl,-z,now", "-Wl,--build-id=none"],
        &["-Os", "-g0", "-fno-asynchronous-unwind-tables"],
    ];
    let scratch = Scratch::new();
    for program in flags.map(|flags| build("gcc", "shapes.c", flags)) {
        let run = traced(&scratch, &[], &words![program]);
        assert_tree(&run, SHAPES);
        assert_eq!(Events::read(&run).only().open, 0);
    }
}

#[test]
fn a_function_has_its_file_line_and_group() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [optimised("shapes.c")]);
    for (name, text) in [("leaf", "void leaf("), ("inner", "void inner("), ("main", "int main(")] {
        let row = run.table("regions").with("region", name).only();
        assert!(row.text("file").ends_with("compiler/shapes.c"), "{row:?}");
        assert_eq!(row.int("line"), line_of("compiler/shapes.c", text), "{row:?}");
        assert_eq!(row.text("group"), "Application");
    }
}

#[test]
fn a_stripped_program_has_the_same_tree_by_address() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [build("gcc", "shapes.c", &["-s"])]);
    let shape = |tree: tree::Tree| {
        let mut nodes =
            Vec::from_iter(tree.iter().map(|(path, &calls)| (path.matches(';').count(), calls)));
        nodes.sort();
        nodes
    };
    let found = tree::recorded(&run, |_| true);
    assert!(found.keys().all(|path| path.starts_with("shapes+0x")), "{found:?}");
    assert_eq!(shape(found), shape(tree::parse(SHAPES)));
}

#[test]
fn fortran_procedures_have_their_source_names() {
    let tree = "
        main 1
          MAIN__ 1
            sweep 1
              solver::step 4
            prepare 1
              sweep 1
                solver::step 2
            solver::descend 1
              solver::descend 1
                solver::descend 1";
    check_builds(
        &["-O2", "-O0"].map(|level| build("gfortran", "procedures.f90", &[level])),
        &[],
        tree,
    );
}

#[test]
fn a_librarys_functions_are_named_also_through_the_programs_stub() {
    let library = build("gcc", "library.c", &["-shared", "-fPIC"]);
    let library = library.to_str().unwrap();
    let flags: [&[&str]; 2] = [&[library, "-fno-pie", "-no-pie"], &[library]];
    let builds = flags.map(|flags| build("gcc", "library_user.c", flags));
    check_builds(&builds, &[], "main 1\n entry 2\n  hidden 2");
}

#[test]
fn plugins_at_one_address_stay_apart() {
    for build_id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        add_plugin(&scratch, "alpha", &[build_id]);
        add_plugin(&scratch, "omega", &[build_id]);
        let host = build("gcc", "plugin_user.c", &["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]);
        std::fs::copy(host, scratch.join("host")).unwrap();
        let tree = "
            main 1
              use 10
                alpha 5
                  hidden 5
                omega 10
                  hidden 10";
        check_every_mode(&scratch, &words!["./host"], tree);
    }
}

#[test]
fn mpi_calls_hang_beneath_their_functions() {
    let scratch = Scratch::new();
    let run = traced(&scratch, &[], &solver_on(2));
    let tree = "
        main 1
          MPI_Init 1
          norm 1
            add 2
          solve 1
            norm 10
              add 20
            exchange 10
              MPI_Sendrecv 10
          exchange 1
            MPI_Sendrecv 1
          MPI_Finalize 1";
    for rank in 0..2 {
        assert_rows(&run, |row| row["rank"] == rank, tree);
    }
    let site = run.table("mpi-sites").with("call", "MPI_Sendrecv").with("rank", 0).only();
    assert_eq!((site.text("function"), site.int("calls")), ("exchange", 11));
    let regions = run.table("regions").with("rank", 0);
    let exchange = regions.with("region", "exchange").only();
    let in_callees = exchange.real("inclusive_s") - exchange.real("exclusive_s");
    assert!((in_callees - site.real("time_s")).abs() < 1e-6, "{exchange:?} {site:?}");
}

#[test]
fn functions_that_mpi_calls_are_counted_with_their_callees() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    let program = mpi.compile("compiler/reduction.c", &[INSTRUMENT]);
    let run = traced(&scratch, &[], &mpi.launch(1, program));
    let tree = "main 1\n reduce 5\n  combine 5\n   add 15\n  add 5";
    assert_rows(&run, |row| !row.text("region").starts_with("MPI_"), tree);
}

/// The program's own readings bound each time from both sides, however busy the machine is.
#[test]
fn times_lie_between_the_programs_own_readings() {
    for clock in ["tsc", "monotonic"] {
        let scratch = Scratch::new();
        let run = scratch.measure(&["--clock", clock], [optimised("times.c")]);
        let readings = run.output.stdout.split_whitespace().map(|word| word.parse().unwrap());
        let [in_inner, in_outer, around] = readings.collect::<Vec<f64>>()[..] else { panic!() };
        let regions = run.table("regions");
        for (region, column, least, most) in [
            ("inner", "inclusive_s", in_inner, around - in_outer),
            ("inner", "exclusive_s", in_inner, around - in_outer),
            ("outer", "exclusive_s", in_outer, around - in_inner),
            ("outer", "inclusive_s", in_inner + in_outer, around),
        ] {
            let time = regions.with("region", region).only().real(column);
            assert!(least * 0.999 < time && time < most * 1.001, "{least} {most} {regions:?}");
        }
    }
}
