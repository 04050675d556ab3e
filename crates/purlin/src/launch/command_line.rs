//! Finds the real program in a command line such as `mpirun -n 2 env A=1 lmp -in in.melt`.
//!
//! The answer names the run directory and chooses warnings. It never changes what is run.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// A command that runs another one.
struct Starter {
    names: &'static str,
    starts_ranks: bool,
    /// Options, without their dashes, that take one value and two values. Only values that might
    /// be mistaken for a program matter: any word that names no executable is passed over.
    one_value: &'static str,
    two_values: &'static str,
}

const STARTERS: [Starter; 4] = [
    Starter {
        names: "mpirun mpiexec orterun prterun prun oshrun mpirun_rsh",
        starts_ranks: true,
        one_value: "n np c N H host hosts hostfile machinefile f configfile app rankfile rf x \
            wdir wd path prefix map-by rank-by bind-to output output-filename launcher \
            launcher-exec bootstrap bootstrap-exec rmk demux iface localhost envlist genvlist \
            launch-agent debugger preload-files tune am ppn gtool",
        two_values: "mca gmca omca pmixmca prtemca env genv",
    },
    Starter {
        names: "srun salloc",
        starts_ranks: true,
        one_value: "A account C constraint D chdir e error export i input J job-name L licenses \
            M clusters m distribution mpi n N o output p partition q qos reservation w nodelist \
            x exclude prolog epilog task-prolog task-epilog comment wckey",
        two_values: "",
    },
    Starter {
        names: "aprun jsrun lrun ibrun flux",
        starts_ranks: true,
        one_value: "n N e E o output job-name q queue",
        two_values: "",
    },
    Starter {
        names: "env time timeout nice nohup setsid stdbuf taskset numactl chrt ionice setarch \
            prlimit unshare hwloc-bind ld-linux-x86-64 purlin",
        starts_ranks: false,
        one_value: "u unset C chdir o output f format",
        two_values: "",
    },
];

/// What a command line runs in the end.
#[derive(Debug, PartialEq)]
pub struct Target<'a> {
    pub program: &'a OsStr,
    /// Whether `mpirun` or its like comes before it.
    pub is_launched: bool,
}

/// `words` must not be empty. If nothing executable follows a starter, the starter is the program.
pub fn target(words: &[OsString], is_executable: impl Fn(&OsStr) -> bool) -> Target<'_> {
    let mut target = Target { program: &words[0], is_launched: false };
    let mut rest = words[1..].iter();
    while let Some(starter) = Starter::named(target.program) {
        target.is_launched |= starter.starts_ranks;
        match starter.next_command(&mut rest, &is_executable) {
            Some(program) => target.program = program,
            None => break,
        }
    }
    target
}

impl Starter {
    /// Also knows `/usr/bin/mpirun.mpich` and `mpiexec.hydra`.
    fn named(program: &OsStr) -> Option<&'static Self> {
        let name = Path::new(program).file_name()?.to_str()?;
        let stem = name.split('.').next()?;
        // A user's own `time.x` is no starter.
        let is_named = |starter: &&Self| {
            let has_variants = starter.starts_ranks && stem.starts_with("mpi");
            let is_loader = stem.starts_with("ld-");
            lists(starter.names, if has_variants || is_loader { stem } else { name })
        };
        STARTERS.iter().find(is_named)
    }

    fn next_command<'a>(
        &self,
        words: &mut impl Iterator<Item = &'a OsString>,
        is_executable: impl Fn(&OsStr) -> bool,
    ) -> Option<&'a OsStr> {
        loop {
            let word = words.next()?;
            let text = word.to_string_lossy();
            let option = text.trim_start_matches('-');
            if option == text {
                if is_executable(word) {
                    return Some(word);
                }
            } else if lists(self.two_values, option) {
                words.nth(1);
            } else if lists(self.one_value, option) {
                words.next();
            }
        }
    }
}

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_program_behind_starters_and_their_options() {
        let executables = "lmp ./app env ssh test time taskset mpirun ./time.x ./flux.x true";
        for (line, program, is_launched) in [
            ("./app -n 2 lmp", "./app", false),
            ("mpirun -n 2 lmp -in in.melt", "lmp", true),
            ("/usr/bin/mpirun.mpich -launcher ssh -genv A true -n 2 ./app", "./app", true),
            ("mpiexec --mca plm_rsh_agent ssh --oversubscribe ./app : -n 1 lmp", "./app", true),
            ("mpirun --new-option 7 -x test env A=1 taskset -c 0 lmp", "lmp", true),
            ("srun -p test -J time --ntasks=4 -l ./app", "./app", true),
            ("timeout 10 mpirun -np 2 -- ./app", "./app", true),
            ("env -u test A=1 ./app", "./app", false),
            ("mpirun -n 2 missing", "mpirun", true),
            ("mpirun --mca", "mpirun", true),
            ("./time.x lmp", "./time.x", false),
            ("./flux.x lmp", "./flux.x", false),
        ] {
            let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
            let found = target(&words, |word| lists(executables, word.to_str().unwrap()));
            assert_eq!(found, Target { program: program.as_ref(), is_launched }, "{line}");
        }
    }
}
