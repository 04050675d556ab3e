//! Ranks, threads, exceptions, a loop that never ends, and the cache model.

use super::{count, count_with, nest};
use crate::support::{Mpi, Scratch, compile, source};

#[test]
fn each_thread_has_its_own_figures_for_the_same_loop() {
    let mpi = Mpi::open_mpi();
    let mut command = mpi.launch(2, mpi.compile("loops/situations.cc", &["-pthread"]));
    command.push("100".into());
    let loops = count(&Scratch::new(), command);
    for rank in 0..2 {
        let (own, rounds) = (loops.with("rank", rank), 100 * (rank + 1));
        assert_eq!(nest(&own, "add"), [[1, 1, rounds, rounds], [1, 2, 300, 300]]);
        assert_eq!(nest(&own, "catching"), [[1, 1, 100, 25]]);
        let endless = own.with("function", "endless").only();
        assert!(endless.int("entries") == 1 && endless.int("iterations") > 990, "{endless:?}");
    }
    let adding = loops.with("function", "add");
    assert_eq!(adding.with("id", adding[0].int("id")).len(), 4);
    assert!(loops.iter().all(|row| !row["module"].to_string().contains("libmpi")), "{loops:?}");
}

#[test]
fn simulating_the_caches_changes_no_loop() {
    let assembly = source("loops/shapes.S");
    let program = compile("loops/shapes.c", &[assembly.to_str().unwrap()]);
    let [plain, simulated] = ["off", "full"].map(|mode| {
        let loops = count_with(&Scratch::new(), &["--cache-sim", mode], [&program]);
        let own = loops.with("module", program.to_str().unwrap());
        let columns = ["address", "entries", "iterations", "instructions", "flops", "bytes"];
        Vec::from_iter(own.iter().map(|row| columns.map(|column| row[column].clone())))
    });
    assert!(plain.len() > 10, "{plain:?}");
    assert_eq!(plain, simulated);
}
