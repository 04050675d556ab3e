//! `vtcc` and its siblings: the compiler, with instrumentation and the library added.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use purlin_analysis::text;
use purlin_format::options::vampirtrace::BUILT_BY_WRAPPER;

use super::compile_options::{Language, Request, Show};
use super::{print, print_version};
use crate::commands::config::link_flags;
use crate::launch::executable;
use crate::library::Library;
use crate::terminal;

const OPTIONS: &str = "\
Compiles with instrumented functions, and links Purlin in. The program then records when it runs.
Add -DVTRACE for the macros of vt_user.h and vt_user.inc.

Options:
  -vt:cc, -vt:cxx, -vt:fc CMD       the compiler, such as mpicc [env: VT_CC, VT_CXX, VT_FC]
  -vt:inst compinst|manual          all functions, or only regions marked by hand [env: VT_INST]
  -vt:inst-exclude-file-list LIST   sources to leave uninstrumented: patterns joined by commas
  -vt:inst-exclude-file FILE        the same, a pattern a line
  -vt:mpi, -vt:hyb                  use MPI's compiler, unless another is chosen
  -vt:verbose                       print the command, and run it
  -vt:showme                        only print it
  -vt:showme-compile, -vt:showme-link   print the flags that are added
  -vt:help, -vt:version

-vt:seq, -vt:mt and the options for OPARI, TAU and preprocessing are accepted, and needless.
VT_CFLAGS, VT_CXXFLAGS, VT_FCFLAGS, VT_LDFLAGS and VT_LIBS add flags.";

const WITHOUT_LINKING: [&str; 7] = ["-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"];
const SOURCE_EXTENSIONS: &str = "c cc cp cpp cxx c++ f for ftn fpp f77 f90 f95 f03 f08 i ii";

pub fn execute(name: &str, language: Language, words: &[OsString]) -> Result<()> {
    let mut request = Request::parse(name, language, words)?;
    match request.show {
        Some(Show::Help) => {
            return print(&format!("Usage: {name} [OPTIONS] [COMPILER ARGUMENTS]\n\n{OPTIONS}"));
        }
        Some(Show::Version) => return print_version(name),
        _ => {}
    }
    if request.compiler.is_empty() {
        let [plain, mpi] = language.compilers();
        let uses_mpi = request.wants_mpi && executable::find(mpi).is_some();
        request.compiler.push(if uses_mpi { mpi } else { plain }.into());
    }
    let library = Library::provide()?;
    let compiling = compile_flags(&request, language, &library);
    let linking = link_flags(&library.directory(), BUILT_BY_WRAPPER);
    let linking: Vec<OsString> = linking.split(' ').map(Into::into).collect();
    let command = match request.show {
        Some(Show::CompileFlags) => return print(&spelled(&compiling)),
        Some(Show::LinkFlags) => return print(&spelled(&linking)),
        _ => command(&request, compiling, linking),
    };
    if request.show.is_some() || request.is_verbose {
        print(&spelled(&command))?;
    }
    if request.show.is_some() {
        return Ok(());
    }
    if executable::find(&command[0]).is_none() {
        return Err(executable::not_found(&command[0]).into());
    }
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    Err(executable::not_started(&command[0], &error).into())
}

fn command(request: &Request, compiling: Vec<OsString>, linking: Vec<OsString>) -> Vec<OsString> {
    let mut arguments = request.arguments.clone();
    // Without an input, as in `vtcc -v`, the library must not become one.
    let is_input = |word: &OsString| {
        word == "-" || !word.as_bytes().starts_with(b"-") || word.as_bytes().starts_with(b"-l")
    };
    let stops_early = |word: &OsString| WITHOUT_LINKING.iter().any(|flag| word == flag);
    if request.show.is_none() && !arguments.iter().any(is_input) {
        return [request.compiler.clone(), arguments].concat();
    }
    if !arguments.iter().any(stops_early) {
        arguments.extend(request.link_arguments.iter().cloned());
        if arguments.extract_if(.., |word| word == "-static" || word == "-static-pie").count() > 0 {
            terminal::warning("linking dynamically: Purlin cannot be part of a static program");
        }
        // Late, so that the program's own archives still supply what they did without us.
        let place = arguments.iter().position(|word| is_intercepted(word));
        let place = place.unwrap_or(arguments.len());
        let later = arguments.split_off(place).into_iter().filter(|word| word != "-Wl,--as-needed");
        arguments.extend(linking.into_iter().chain(later));
    }
    [request.compiler.clone(), compiling, arguments].concat()
}

/// Whether a word names a library whose calls Purlin must get first.
fn is_intercepted(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let shared =
        || text::base_name(&word).strip_prefix("lib")?.split_once(".so").map(|both| both.0);
    word.strip_prefix("-l").or_else(shared).is_some_and(|name| {
        let is_serial = ["stub", "seq", "serial", "uni"].iter().any(|part| name.contains(part));
        let is_mpi = (name.starts_with("mpi") || name == "fmpich") && !is_serial;
        is_mpi || ["gomp", "omp", "iomp5", "pthread", "c"].contains(&name)
    })
}

fn compile_flags(request: &Request, language: Language, library: &Library) -> Vec<OsString> {
    let mut flags = vec![format!("-I{}", library.include_directory().display())];
    let version = OnceCell::new();
    let says = |words| version.get_or_init(|| version_of(&request.compiler)).contains(words);
    let is_gnu = || says("Free Software Foundation");
    // The macros put the source's whole path on the line.
    if matches!(language, Language::Fortran) && is_gnu() {
        flags.push("-ffree-line-length-none".into());
    }
    let (excluded, kept): (Vec<_>, Vec<_>) = sources(request).partition(|source| {
        request.excluded.iter().any(|pattern| {
            purlin_format::glob::matches(format!("*{pattern}*").as_bytes(), source.as_bytes())
        })
    });
    if !request.is_manual && (excluded.is_empty() || !kept.is_empty()) {
        let compiler = request.compiler[0].to_string_lossy();
        let is_nvidia = ["pg", "nvc", "nvfortran"]
            .iter()
            .any(|start| text::base_name(&compiler).starts_with(start));
        let flag = match language {
            _ if is_nvidia => "-Minstrument=functions",
            // Else Clang refers to inline functions of the C++ library that nothing defines.
            Language::Cxx if says("clang version") => "-finstrument-functions-after-inlining",
            _ => "-finstrument-functions",
        };
        flags.extend(["-g".into(), flag.into()]);
        // GCC also leaves out what comes from headers, by parts of their paths.
        if !request.excluded.is_empty() && is_gnu() {
            let parts = request.excluded.iter().map(|pattern| pattern.trim_matches('*'));
            let parts: Vec<_> = parts.chain(excluded).filter(|part| !part.is_empty()).collect();
            flags.push(format!("-finstrument-functions-exclude-file-list={}", parts.join(",")));
        } else if !excluded.is_empty() {
            terminal::warning(format_args!(
                "this compiler can leave {} uninstrumented only in a command of its own",
                excluded.join(", ")
            ));
        }
    }
    flags.into_iter().map(Into::into).collect()
}

fn sources(request: &Request) -> impl Iterator<Item = &str> {
    request.arguments.iter().filter_map(|word| word.to_str()).filter(|word| {
        let extension = Path::new(word).extension().unwrap_or_default();
        !word.starts_with('-')
            && SOURCE_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// It asks, because `cc` and `mpif90` may be any compiler.
fn version_of(compiler: &[OsString]) -> String {
    let answer = Command::new(&compiler[0]).args(&compiler[1..]).arg("--version").output();
    answer.map(|answer| String::from_utf8_lossy(&answer.stdout).into()).unwrap_or_default()
}

fn spelled(words: &[OsString]) -> String {
    let word = |word: &OsString| text::shell_word(&text::from_bytes(word.as_bytes())).into_owned();
    words.iter().map(word).collect::<Vec<_>>().join(" ")
}
