//! Telling the program's work from that of the runtimes in which it waits.

const OPENMP_LIBRARIES: &str = "libgomp libomp libomp5 libiomp5 libnvomp libcraymp";
/// The MPI libraries, their components, and the layers beneath them. A `*` stands for any ending.
const MPI_LIBRARIES: &str = "libmpi libmpi_abi libmpi_mpifh libmpi_usempi* libmpi_cxx libmpi_cray \
    libmpi_gnu* libmpi_intel* libmpi_ibm* libmpich* libmpifort* libmpicxx libopen-pal libopen-rte \
    libpmix libpmi libpmi2 mca_* libmca_common_* libucp libucs libuct libuct_* libucm libucc \
    libhcoll libfabric libpsm2 libpsm_infinipath";

/// Whose work it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The program's own, in whatever library.
    Program,
    /// Within an MPI call, or in an MPI library.
    Mpi,
    /// In an OpenMP runtime.
    OpenMp,
}

impl Kind {
    /// The kind of the code in the file with this base name.
    pub fn of_module(name: &str) -> Kind {
        let Some((stem, _)) = name.split_once(".so") else {
            return Kind::Program;
        };
        // Python's wheels add a hash to the libraries that they bundle: libgomp-a34b3233.
        let is_hash = |end: &str| end.len() == 8 && end.bytes().all(|c| c.is_ascii_hexdigit());
        let stem = stem.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(stem, |cut| cut.0);
        let is_named = |library: &str| match library.strip_suffix('*') {
            Some(start) => stem.starts_with(start),
            None => stem == library,
        };
        if OPENMP_LIBRARIES.split(' ').any(is_named) {
            Kind::OpenMp
        } else if MPI_LIBRARIES.split(' ').any(is_named) {
            Kind::Mpi
        } else {
            Kind::Program
        }
    }

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Program => "program",
            Kind::Mpi => "mpi",
            Kind::OpenMp => "openmp",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn runtimes_are_known_by_name_and_lookalikes_are_not() {
        for (kind, names) in [
            (Kind::OpenMp, "libgomp.so.1 libgomp-a34b3233.so.1.0.0 libomp.so.5 libiomp5.so"),
            (Kind::Mpi, "libmpi.so.40 libmpi_mpifh.so.40 libmpich.so.12 mca_btl_vader.so"),
            (Kind::Program, "libmpir.so.23 libmpfr.so.6 libompl.so mca_solver libc.so.6 app"),
            (Kind::Program, "libmpi_solver.so libomp_kernels.so libmpi-tools.so"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Kind::of_module(name), kind, "{name}"));
        }
    }
}
