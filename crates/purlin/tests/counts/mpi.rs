//! Work within MPI calls stays apart from the program's own.

use super::kernel::{Kernel, assert_calls, with_kernels};
use super::{count, in_module};
use crate::support::{Mpi, Table};

fn exchange(mpi: &Mpi, exchanges: &str) -> Table {
    let mut command = mpi.launch(2, mpi.compile("counts/exchange.c", &with_kernels(&[])));
    command.push(exchanges.into());
    count(command).0
}

#[test]
fn mpi_calls_add_nothing_to_the_programs_own_libc_counts() {
    for mpi in Mpi::debian() {
        // As many digits in both, so that reading them costs the same.
        let [few, many] = ["1000", "5000"].map(|exchanges| exchange(&mpi, exchanges));
        for rank in 0..2 {
            let [few, many] = [&few, &many].map(|work| work.with("rank", rank));
            assert_calls(&many.with("kind", "program"), &[Kernel::named("sse")], 100 * (rank + 1));
            let libc = |kind: &str| {
                [&few, &many].map(|work| in_module(work, "libc.so").with("kind", kind))
            };
            let [own_few, own_many] = libc("program").map(|rows| rows.sum("instructions"));
            // Libraries' constructors and destructors vary a little from run to run: by less than
            // one instruction for each of the 8,000 added calls.
            assert!(
                own_few > 0 && own_few.abs_diff(own_many) < 8000,
                "{}: {own_few}, then {own_many}",
                mpi.name
            );
            let [mpi_few, mpi_many] = libc("mpi").map(|rows| rows.sum("bytes"));
            assert!(mpi_many > mpi_few, "{}: {mpi_few}, then {mpi_many}", mpi.name);
        }
    }
}
