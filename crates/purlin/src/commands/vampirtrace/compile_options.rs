//! The `-vt:` options and `VT_*` variables of the compiler wrappers.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use anyhow::{Context, Result};

use super::misuse;
use crate::terminal;

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// The default compiler, and MPI's wrapper.
    pub fn compilers(self) -> [&'static str; 2] {
        [["cc", "mpicc"], ["c++", "mpicxx"], ["gfortran", "mpif90"]][self as usize]
    }

    /// The words of the first that is set of the language's compiler variables, or with `flags`,
    /// of its flags' variables.
    fn variable(self, flags: bool) -> Vec<OsString> {
        let names: &[&str] = match (self, flags) {
            (Self::C, false) => &["VT_CC"],
            (Self::C, true) => &["VT_CFLAGS"],
            (Self::Cxx, false) => &["VT_CXX"],
            (Self::Cxx, true) => &["VT_CXXFLAGS"],
            (Self::Fortran, false) => &["VT_FC", "VT_F90", "VT_F77"],
            (Self::Fortran, true) => &["VT_FCFLAGS", "VT_F90FLAGS", "VT_F77FLAGS"],
        };
        names.iter().map(|name| words_of(name)).find(|words| !words.is_empty()).unwrap_or_default()
    }
}

/// What to print in place of compiling.
#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Help,
    Version,
    Command,
    CompileFlags,
    LinkFlags,
}

#[derive(Default)]
pub struct Request {
    /// The compiler's words, if the user chose one.
    pub compiler: Vec<OsString>,
    /// What goes to the compiler.
    pub arguments: Vec<OsString>,
    /// What goes to it only when it links.
    pub link_arguments: Vec<OsString>,
    /// Only regions marked by hand are wanted.
    pub is_manual: bool,
    pub wants_mpi: bool,
    pub is_verbose: bool,
    /// Patterns of the source files that are not instrumented.
    pub excluded: Vec<String>,
    pub show: Option<Show>,
}

impl Request {
    pub fn parse(name: &str, language: Language, words: &[OsString]) -> Result<Self> {
        let mut request = Self {
            compiler: language.variable(false),
            arguments: language.variable(true),
            link_arguments: [words_of("VT_LDFLAGS"), words_of("VT_LIBS")].concat(),
            ..Self::default()
        };
        let mut kind = words_of("VT_INST").pop().unwrap_or("compinst".into());
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let Some(option) = text.strip_prefix("-vt:").or(text.strip_prefix("--vt:")) else {
                request.arguments.push(word.clone());
                continue;
            };
            let mut value = || words.next().ok_or_else(|| misuse(format!("{text} needs a value")));
            match option {
                "cc" | "cxx" | "c++" | "CC" | "fc" | "f77" | "f90" => {
                    request.compiler = split(value()?);
                }
                "inst" => kind = value()?.clone(),
                "inst-exclude-file-list" => request.exclude(&value()?.to_string_lossy()),
                "inst-exclude-file" => {
                    let path = value()?;
                    let list = fs::read(path)
                        .with_context(|| format!("cannot read {}", path.display()))?;
                    request.exclude(&String::from_utf8_lossy(&list));
                }
                "mpi" | "hyb" => request.wants_mpi = true,
                "verbose" => request.is_verbose = true,
                "help" => request.show = Some(Show::Help),
                "version" => request.show = Some(Show::Version),
                "show" | "showme" => request.show = Some(Show::Command),
                "showme-compile" => request.show = Some(Show::CompileFlags),
                "showme-link" => request.show = Some(Show::LinkFlags),
                // One library serves every kind of program, and no source is rewritten.
                "seq" | "mt" | "noopari" | "preprocess" | "keepfiles" | "reusefiles"
                | "nocleanup" => {}
                "opari"
                | "opari-rcfile"
                | "opari-table"
                | "opari-exclude-file"
                | "opari-exclude-file-list"
                | "tau"
                | "pdt"
                | "cpp"
                | "cppflags" => _ = value()?,
                _ => {
                    return Err(misuse(format!(
                        "{name} has no option {text}; see {name} -vt:help"
                    )));
                }
            }
        }
        match &*kind.to_string_lossy() {
            "manual" => request.is_manual = true,
            "compinst" | "gnu" | "intel" | "pathscale" | "pgi" | "pgi9" => {}
            other @ ("dyninst" | "tauinst") => terminal::warning(format_args!(
                "{other} is not supported; the compiler instruments the functions instead"
            )),
            other => {
                let wanted = "-vt:inst and VT_INST take compinst or manual";
                return Err(misuse(format!("{wanted}, not \"{other}\"")));
            }
        }
        Ok(request)
    }

    fn exclude(&mut self, list: &str) {
        let lines = list.trim_start_matches('\u{feff}').lines().map(str::trim);
        let patterns = lines.filter(|line| !line.starts_with('#')).flat_map(|line| line.split(','));
        self.excluded.extend(patterns.map(str::trim).filter(|one| !one.is_empty()).map(Into::into));
    }
}

fn words_of(variable: &str) -> Vec<OsString> {
    split(&env::var_os(variable).unwrap_or_default())
}

fn split(text: &OsStr) -> Vec<OsString> {
    let words = text.as_bytes().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.map(|word| OsStr::from_bytes(word).into()).collect()
}
