//! The proof that the recorder is right: programs whose answers are known, on real MPIs.

/// Makes two tests of a `fn(&Mpi)`, one for each of Debian's MPIs.
macro_rules! on_both_mpis {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            fn open_mpi() {
                super::$check(&crate::support::Mpi::open_mpi());
            }

            #[test]
            fn mpich() {
                super::$check(&crate::support::Mpi::mpich());
            }
        }
    )*};
}

mod expected;
pub mod timeline;

mod applications;
mod calls;
mod coverage;
mod endings;
mod languages;
mod manners;
mod other_mpis;
mod starting;
mod traces;
