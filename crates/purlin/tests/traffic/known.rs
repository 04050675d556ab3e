//! STREAM's triad and the Jacobi stencil against theory.

use purlin_format::read::Run;

use super::{KERNELS, RUN, Simulated, kernel, small};
use crate::support::{Mpi, compile, line_of};
use crate::words;

const LEVELS: [&str; 3] = ["l2_bytes", "l3_bytes", "dram_bytes"];
/// Each mode, how long its kernels run, and how near to theory it must come.
const MODES: [(&str, &str, f64); 2] = [("full", "4", 0.02), ("sampled", "0.4s", 0.1)];

#[test]
fn a_triad_beyond_the_caches_moves_32_bytes_at_each_level() {
    for (mode, length, tolerance) in MODES {
        let run = Simulated::new(mode, kernel("triad", 4 * small().l3.bytes, length));
        let loops = run.rows.with("scope", "loop").with("function", "triad");
        let line = line_of(KERNELS, "the triad's loop");
        assert!((line..=line + 1).contains(&loops.only().int("line")), "{loops:?}");
        for row in [run.function("triad"), loops.only()] {
            for level in LEVELS {
                run.assert_bytes(&row, level, 32.0, tolerance);
                let error = row.real(&format!("{level}_error"));
                let most = if mode == "full" { 0.0 } else { 0.5 * row.real(level) };
                assert!(error <= most, "{row:?}");
            }
        }
    }
}

#[test]
fn non_temporal_stores_fill_nothing() {
    for (mode, length, tolerance) in MODES {
        let run = Simulated::new(mode, kernel("streaming_triad", 4 * small().l3.bytes, length));
        let row = run.function("streaming_triad");
        run.assert_bytes(&row, "l2_bytes", 16.0, tolerance);
        run.assert_bytes(&row, "dram_bytes", 24.0, tolerance);
    }
}

#[test]
fn bursts_end_among_long_string_instructions() {
    // In rounds, since reading the clock would drain the buffer.
    let run = Simulated::new("sampled", kernel("string", 32 * small().l3.bytes, "1200"));
    let row = run.function("string");
    run.assert_bytes(&row, "dram_bytes", 16.0, 0.1);
    assert!(row.real("time_s") > 0.0, "{row:?}");
}

#[test]
fn a_triad_within_l2_hardly_reaches_memory() {
    for (mode, length) in [("full", "500"), ("sampled", "0.3s")] {
        let run = Simulated::new(mode, kernel("triad", small().l2.bytes / 6, length));
        let row = run.function("triad");
        run.assert_bytes(&row, "l2_bytes", 32.0, 0.1);
        for level in ["l3_bytes", "dram_bytes"] {
            assert!(row.real(level) < 0.05 * row.real("bytes"), "{row:?}");
        }
    }
}

#[test]
fn a_triad_beyond_this_machines_caches_moves_32_bytes() {
    let options = ["--cache-sim", "sampled"];
    let probe = Simulated::with(&options, kernel("triad", 64, "1"));
    let processes = Run::open(&probe.scratch.join(RUN)).unwrap().processes;
    let caches = processes.iter().find_map(|process| process.caches.as_ref()).unwrap();
    assert!(!caches.is_chosen);
    let run = Simulated::with(&options, kernel("triad", caches.geometry.last().bytes * 2, "1s"));
    run.assert_bytes(&run.function("triad"), "dram_bytes", 32.0, 0.1);
}

#[test]
fn a_stencil_follows_the_layer_condition() {
    // Its three rows of input and one of output fit in L2 and not in L1; and in no cache.
    let (l2, l3) = (small().l2.bytes, small().l3.bytes);
    for (row_bytes, rows, wanted) in [(l2 / 10, 400, [40.0, 24.0, 24.0]), (l3, 12, [40.0; 3])] {
        for (mode, length) in [("full", "2"), ("sampled", "0.4s")] {
            let mut command = kernel("jacobi", rows * row_bytes, length);
            command.push(row_bytes.to_string().into());
            let run = Simulated::new(mode, command);
            for (level, each) in LEVELS.into_iter().zip(wanted) {
                run.assert_bytes(&run.function("jacobi"), level, each, 0.1);
            }
        }
    }
}

#[test]
fn the_traffic_of_threads_and_of_ranks_adds_up() {
    let mpi = Mpi::open_mpi();
    let threads = words![compile(KERNELS, &["-O2", "-fopenmp"])];
    let ranks = mpi.launch(2, mpi.compile(KERNELS, &["-O2", "-DWITH_MPI"]));
    for program in [threads, ranks] {
        let arguments = words!["triad", (4 * small().l3.bytes).to_string(), "0.4s"];
        let run = Simulated::new("sampled", [program, arguments].concat());
        run.assert_bytes(&run.function("triad"), "dram_bytes", 32.0, 0.1);
        run.assert_bytes(&run.rows.with("scope", "program").only(), "dram_bytes", 32.0, 0.15);
        let workers = run.rows.with("scope", "thread").filter(|row| row.int("flops") > 1_000_000);
        assert_eq!(workers.len(), 2, "{workers:?}");
        for worker in workers.iter() {
            let each = worker.real("dram_bytes") / (worker.real("flops") / 2.0);
            assert!((each / 32.0 - 1.0).abs() < 0.15, "{worker:?}");
        }
    }
}

#[test]
fn code_that_the_model_never_saw_has_no_traffic_and_no_time() {
    for (mode, sees_early, sees_triad) in
        [("off", false, false), ("sampled", false, true), ("full", true, true)]
    {
        let run = Simulated::new(mode, kernel("triad", small().l3.bytes, "0.2s"));
        let (early, triad) = (run.function("early"), run.function("triad"));
        assert!(early.int("bytes") >= 4096 && early["time_s"].is_null(), "{early:?}");
        for level in LEVELS {
            assert_eq!(early[level].is_null(), !sees_early, "{mode}: {early:?}");
            assert_eq!(triad[level].is_null(), !sees_triad, "{mode}: {triad:?}");
        }
    }
}
