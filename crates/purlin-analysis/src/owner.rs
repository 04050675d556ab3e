//! Whose code a frame is: the program's, its language's, or a runtime's.

use crate::work::Kind;

const LANGUAGE_LIBRARIES: &str = "libc.so libc-2 libpthread libdl libm.so libnss_ libstdc++ libc++ \
    libgcc_s libgfortran libquadmath libifcore libflang libasan libtsan liblsan";
/// Parts of the paths of the standard libraries' code that is compiled into the program.
const LANGUAGE_SOURCES: [&str; 3] = ["/include/c++/", "/rustc/", "/libstdc++-v3/"];
/// How the names begin of a statically linked C++ or Fortran library's functions.
const LINKED_IN: [&str; 4] = ["operator new", "__cxa_", "_GLOBAL__sub_I_eh_alloc", "_gfortran"];

/// Whose code a frame is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Executable,
    Library,
    /// A standard library's templates and inline functions.
    Header,
    Language,
    Loader,
    Runtime(Kind),
}

impl Owner {
    /// `module` is a base name.
    pub fn of(module: &str, function: &str, file: Option<&str>) -> Owner {
        let in_source = |part: &&str| file.is_some_and(|file| file.contains(part));
        let in_namespace = |name: &&str| file.is_none() && function.starts_with(name);
        match Kind::of_module(module) {
            Kind::Program if module.starts_with("ld-") && module.contains(".so") => Owner::Loader,
            Kind::Program
                if module.contains(".so")
                    && LANGUAGE_LIBRARIES.split(' ').any(|name| module.starts_with(name)) =>
            {
                Owner::Language
            }
            Kind::Program if LANGUAGE_SOURCES.iter().any(in_source) => Owner::Header,
            Kind::Program if ["std::", "__gnu_cxx::", "alloc::"].iter().any(in_namespace) => {
                Owner::Header
            }
            Kind::Program if LINKED_IN.iter().any(in_namespace) => Owner::Language,
            Kind::Program if module.contains(".so") => Owner::Library,
            Kind::Program => Owner::Executable,
            kind => Owner::Runtime(kind),
        }
    }
}
