//! `purlin install`: everything that a site's software tree or a module file needs.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use purlin_format::options::vampirtrace::{BUILT_BY_WRAPPER, LINKED};

use super::config::link_flags;
use super::vampirtrace;
use crate::{Cli, cache, library, output, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin install ~/.local                 for yourself
  purlin install /apps/purlin/0.1         for a cluster, on a file system that all nodes see";

const SCRIPT_START: &str = "/* A linker script: Purlin in place of VampirTrace. */";

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/purlin"),
    (Shell::Fish, "share/fish/vendor_completions.d/purlin.fish"),
    (Shell::Zsh, "share/zsh/site-functions/_purlin"),
];

/// Install the binary, library, headers, vtcc and its siblings, pkg-config file, man pages and completions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where bin/, lib/, include/ and share/ go
    #[arg(value_hint = clap::ValueHint::DirPath)]
    prefix: PathBuf,
}

pub fn execute(args: Args) -> Result<()> {
    let prefix: PathBuf = path::absolute(&args.prefix)?.components().collect();
    let name = prefix.display();
    install(&prefix).with_context(|| format!("cannot install in {name}; choose another prefix"))?;
    output::write(None, |out| Ok(writeln!(out, "Installed in {name}. Put {name}/bin in PATH.")?))
}

fn install(prefix: &Path) -> Result<()> {
    cache::check_spelling(prefix)?;
    library::write_files(prefix)?;
    // The running binary's file may have been replaced or deleted.
    put(prefix, "bin/purlin", 0o755, &fs::read("/proc/self/exe")?)?;
    put_stand_ins(prefix)?;
    put(prefix, "lib/pkgconfig/purlin.pc", 0o644, pkg_config(prefix).as_bytes())?;

    let mut command = Cli::command().disable_help_subcommand(true);
    for (shell, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "purlin", &mut script);
        put(prefix, name, 0o644, &script)?;
    }
    let subcommands = command.get_subcommands().filter(|one| !one.is_hide_set());
    for subject in subcommands.chain([&command]) {
        put_man_page(prefix, subject.clone())?;
    }
    Ok(())
}

/// Makefiles and scripts that name the tools that Purlin replaces keep working. A real mpiP or
/// VampirTrace that is installed here stays.
fn put_stand_ins(prefix: &Path) -> Result<()> {
    let commands = vampirtrace::NAMES.map(|name| (format!("bin/{name}"), "purlin"));
    for (name, target) in commands.into_iter().chain([("lib/libmpiP.so".into(), "libpurlin.so")]) {
        let (link, target) = (prefix.join(name), Path::new(target));
        if is_free(&link, fs::read_link(&link).is_ok_and(|found| found == target)) {
            output::replace_link(&link, target)?;
        }
    }
    let script = format!("{SCRIPT_START}\n{BUILT_BY_WRAPPER} = 1;\nINPUT(-lpurlin)\n");
    for name in ["vt", "vt-mt", "vt-mpi", "vt-hyb"].map(|name| format!("lib/lib{name}.so")) {
        let path = prefix.join(&name);
        if is_free(
            &path,
            fs::read(&path).is_ok_and(|text| text.starts_with(SCRIPT_START.as_bytes())),
        ) {
            put(prefix, &name, 0o644, script.as_bytes())?;
        }
    }
    Ok(())
}

fn is_free(path: &Path, is_ours: bool) -> bool {
    let is_free = is_ours || !path.exists();
    if !is_free {
        terminal::warning(format_args!("kept {}, which is not Purlin's", path.display()));
    }
    is_free
}

fn pkg_config(prefix: &Path) -> String {
    format!(
        "prefix={}\n\
         libdir=${{prefix}}/lib\n\
         includedir=${{prefix}}/include\n\
         pythondir=${{prefix}}/share/purlin/python\n\n\
         Name: Purlin\n\
         Description: {}\n\
         Version: {}\n\
         Cflags: -I${{includedir}}\n\
         Libs: {}\n",
        prefix.display(),
        env!("CARGO_PKG_DESCRIPTION"),
        env!("CARGO_PKG_VERSION"),
        link_flags(Path::new("${libdir}"), LINKED),
    )
}

fn put_man_page(prefix: &Path, command: clap::Command) -> Result<()> {
    let examples = command.get_after_help().map(ToString::to_string);
    let manual = clap_mangen::Man::new(command.after_help(None::<&str>))
        .source(concat!("Purlin ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    manual.render(&mut page)?;
    if let Some(examples) = examples {
        // Unfilled, or the columns would run together.
        let lines = examples.trim_start_matches("Examples:\n");
        let lines = lines.replace('\\', "\\e").replace('-', "\\-");
        page.extend(format!(".SH EXAMPLES\n.nf\n{lines}\n.fi\n").bytes());
    }
    put(prefix, &format!("share/man/man1/{}", manual.get_filename()), 0o644, &page)
}

fn put(prefix: &Path, name: &str, mode: u32, contents: &[u8]) -> Result<()> {
    output::replace_file(&prefix.join(name), mode, contents).with_context(|| name.to_owned())
}
