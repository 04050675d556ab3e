//! Where the library goes: unpacked on demand, or installed under a prefix.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::cli_run::assert_one_message;
use crate::support::{Job, Mpi, PURLIN, Scratch, require_program, source};
use crate::words;

fn preload_with_home(scratch: &Scratch, home: impl AsRef<Path>) -> Job {
    let job = scratch.purlin(["config", "--preload"]);
    job.env_remove("PURLIN_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", home.as_ref())
}

fn printed_path(job: Job) -> PathBuf {
    job.succeed().stdout.trim_end().into()
}

/// Builds `ring.c` with `flags`, runs it with no `purlin run`, and checks what was recorded.
fn assert_links_and_records(scratch: &Scratch, flags: &str, directory: &str) {
    let mpi = Mpi::open_mpi();
    // Before the source, where nothing needs the library yet and --as-needed would drop it.
    let compile = words![mpi.compilers[0], "-Wl,--as-needed", "-o", "ring"];
    scratch.job(compile).args(flags.split_whitespace()).args([source("ring.c")]).succeed();
    scratch.job(mpi.launch(2, "./ring")).env("PURLIN_OUTPUT", directory).succeed();
    assert_eq!(scratch.table(directory, "mpi-sites").with("call", "MPI_Send").sum("calls"), 20);
}

#[test]
fn many_processes_unpack_at_once_and_damage_is_mended() {
    let scratch = Scratch::new();
    let jobs = [(); 8].map(|()| preload_with_home(&scratch, scratch.path()).start());
    let paths = jobs.map(|job| job.wait().expect_code(0).stdout);
    assert!(paths.iter().all(|path| *path == paths[0]), "{paths:?}");

    let library = Path::new(paths[0].trim_end());
    assert!(library.starts_with(scratch.join(".cache/purlin")), "{library:?}");
    assert_eq!(library.parent().unwrap().read_dir().unwrap().count(), 2);
    let link = library.with_file_name("purlin");
    assert_eq!(link.canonicalize().unwrap(), Path::new(PURLIN).canonicalize().unwrap());

    let whole = fs::read(library).unwrap();
    fs::write(library, &whole[..1000]).unwrap();
    assert_eq!(printed_path(preload_with_home(&scratch, scratch.path())), library);
    assert!(fs::read(library).unwrap() == whole);
}

#[test]
fn an_unusable_home_falls_back_to_the_current_folder() {
    let scratch = Scratch::new();
    for name in ["two words", "a:b"] {
        fs::create_dir(scratch.join(name)).unwrap();
    }
    for home in ["two words", "a:b", "/proc", "missing"] {
        let library = printed_path(preload_with_home(&scratch, scratch.join(home)));
        let below = library.strip_prefix(scratch.path()).unwrap().to_str().unwrap();
        assert!(below.starts_with(".purlin-cache-") && library.is_file(), "{home}: {below}");
    }
}

#[test]
fn a_fallback_that_others_can_write_to_is_passed_over() {
    let scratch = Scratch::new();
    let first = printed_path(preload_with_home(&scratch, "/proc"));
    let cache = first.ancestors().nth(3).unwrap();
    fs::set_permissions(cache, Permissions::from_mode(0o777)).unwrap();
    let second = printed_path(preload_with_home(&scratch, "/proc"));
    assert!(second.is_file() && !second.starts_with(cache), "{second:?}");
}

#[test]
fn a_noexec_home_is_passed_over() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.join("home")).unwrap();
    let mounted = |command: &str| {
        let script = format!("mount -t tmpfs -o noexec tmpfs home && {command}");
        let job = scratch.job(["unshare", "--mount", "sh", "-c", &script, PURLIN]);
        job.env_remove("PURLIN_CACHE")
            .env("XDG_CACHE_HOME", scratch.join("home"))
            .env_remove("HOME")
    };
    if !mounted("true").run().status.success() {
        return eprintln!("skipped: needs the right to mount in a namespace of its own");
    }
    assert_eq!(mounted("\"$0\" run -q true").succeed().stderr, "");
    assert_eq!(scratch.table("true.purlin", "processes").len(), 1);
}

#[test]
fn a_chosen_cache_that_cannot_be_used_is_an_error() {
    let scratch = Scratch::new();
    let job = scratch.purlin(["run", "touch", "ran"]).env("PURLIN_CACHE", "a b");
    let output = job.run().expect_code(1);
    assert!(output.stderr.contains("PURLIN_CACHE") && output.stderr.contains("' '"), "{output}");
    assert_eq!(scratch.names(), [""; 0]);
}

#[test]
fn config_flags_link_the_library_even_as_needed() {
    let scratch = Scratch::new();
    let flags = scratch.purlin(["config", "--cflags", "--libs"]).succeed().stdout;
    assert_links_and_records(&scratch, &format!("{flags} -include mpiP-API.h"), "run");
}

#[test]
fn an_installation_stands_alone() {
    let scratch = Scratch::new();
    let prefix = scratch.join("prefix");
    scratch.purlin(["install", "prefix"]).succeed();
    // Once more, over the running binary.
    let installed = prefix.join("bin/purlin");
    scratch.job(words![installed, "install", prefix]).succeed();

    let job = scratch.job(words![installed, "config", "--preload"]).env("PURLIN_CACHE", "/proc/no");
    assert_eq!(printed_path(job), prefix.join("lib/libpurlin.so"));

    let query = words![require_program("pkg-config", "pkgconf"), "--cflags", "--libs", "purlin"];
    let flags = scratch.job(query).env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).succeed();
    assert_links_and_records(&scratch, &format!("{} -include mpiP-API.h", flags.stdout), "first");
    let as_mpip =
        format!("-L{0} -Wl,-rpath,{0},--no-as-needed -lmpiP", prefix.join("lib").display());
    assert_links_and_records(&scratch, &as_mpip, "second");
}

#[test]
fn man_pages_render_and_completions_complete() {
    let scratch = Scratch::new();
    scratch.purlin(["install", "."]).succeed();
    let groff = require_program("groff", "groff-base");
    for (page, text) in [("purlin", "purlin-report(1)"), ("purlin-run", "purlin run --depth 3")] {
        let file = format!("share/man/man1/{page}.1");
        let output = scratch.job(words![groff, "-man", "-Tascii", "-P-cbou", "-w", "all", file]);
        let output = output.succeed();
        assert!(output.stdout.contains(text) && output.stderr.is_empty(), "{output}");
    }
    let script = "source share/bash-completion/completions/purlin; COMP_WORDS=(purlin run --tr); \
        COMP_CWORD=2; _purlin purlin --tr run; echo ${COMPREPLY[@]}";
    assert_eq!(scratch.job(["bash", "-c", script]).succeed().stdout, "--trace\n");
}

#[test]
fn install_keeps_a_real_mpip_and_refuses_a_bad_prefix() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.join("lib")).unwrap();
    fs::write(scratch.join("lib/libmpiP.so"), "theirs").unwrap();
    assert_one_message(&scratch.purlin(["install", "."]).succeed(), &["kept", "libmpiP.so"]);
    assert_eq!(fs::read(scratch.join("lib/libmpiP.so")).unwrap(), b"theirs");

    for prefix in ["/proc/no", "two words"] {
        let output = scratch.purlin(["install", prefix]).run().expect_code(1);
        assert_one_message(&output, &[prefix, "another prefix"]);
    }
}
