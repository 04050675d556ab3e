//! The `MPIP` variable: mpiP's getopt-style flags, split at spaces, tabs and commas.
//!
//! The runtime parses it inside the measured program, so nothing here may panic.

use alloc::{format, string::String, vec::Vec};
use core::str::FromStr;

/// The largest `-k` that is honoured.
pub const MAX_DEPTH: u32 = 32;

/// Which report files are due at `MPI_Finalize`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReportStyle {
    /// One verbose report.
    #[default]
    Verbose,
    /// `-c`: one concise report.
    Concise,
    /// `-v`: a concise report, then a verbose one.
    Both,
}

/// What `MPIP` asks for. The default is what an empty variable gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    /// `-c`, `-v`; the last one wins.
    pub style: ReportStyle,
    /// `-d`: leave out the call-site sections.
    pub no_site_detail: bool,
    /// `-e`: fixed-point numbers in place of scientific ones.
    pub fixed_point: bool,
    /// `-f`: the directory for report files.
    pub output_dir: Option<Vec<u8>>,
    /// `-g`: debug messages.
    pub debug: bool,
    /// `-k`: frames per call site, at most [`MAX_DEPTH`].
    pub depth: Option<u32>,
    /// `-l`, undone by `-r`. It changes only the report's wording.
    pub collective_report: bool,
    /// `-m`: count the calls that send at least this many bytes.
    pub message_threshold: Option<u64>,
    /// `-n`: full source paths.
    pub full_paths: bool,
    /// `-o`: record nothing until `MPI_Pcontrol` resumes.
    pub start_paused: bool,
    /// `-p`: the point-to-point histogram.
    pub point_to_point_histogram: bool,
    /// `-t`: hide a rank's row for a site below this percentage of its MPI time.
    pub print_threshold: f64,
    /// `-x`: the file that supplies the executable's symbols and the report's name.
    pub executable: Option<Vec<u8>>,
    /// `-y`: the collective histogram.
    pub collective_histogram: bool,
    /// `-z`: no report at `MPI_Finalize`.
    pub no_final_report: bool,
}

const MOST_WARNINGS: usize = 10;

impl Flags {
    /// Parses the variable's value. Whatever is not understood is skipped, with a warning.
    pub fn parse(text: &[u8]) -> (Flags, Vec<String>) {
        let mut flags = Flags::default();
        let mut warnings = Vec::new();
        let mut words =
            text.split(|byte| matches!(byte, b' ' | b'\t' | b',')).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let mut letters = match word {
                [b'-', letters @ ..] if !matches!(letters, [] | [b'-', ..]) => letters,
                _ => {
                    warnings.push(format!("MPIP: `{}` is not a flag; ignored", excerpt(word)));
                    continue;
                }
            };
            while let [letter, rest @ ..] = letters {
                letters = rest;
                let outcome = if b"fkmstx".contains(letter) {
                    letters = &[];
                    match if rest.is_empty() { words.next() } else { Some(rest) } {
                        Some(value) => flags.set_value(*letter, value),
                        None => Err("needs a value; ignored".into()),
                    }
                } else {
                    flags.set_switch(*letter)
                };
                if let Err(problem) = outcome {
                    warnings.push(format!("MPIP: -{} {problem}", letter.escape_ascii()));
                }
            }
        }
        if warnings.len() > MOST_WARNINGS {
            let more = warnings.drain(MOST_WARNINGS..).len();
            warnings.push(format!("MPIP: {more} more mistakes; ignored"));
        }
        (flags, warnings)
    }

    fn set_switch(&mut self, letter: u8) -> Result<(), String> {
        match letter {
            b'c' => self.style = ReportStyle::Concise,
            b'd' => self.no_site_detail = true,
            b'e' => self.fixed_point = true,
            b'g' => self.debug = true,
            b'l' => self.collective_report = true,
            b'n' => self.full_paths = true,
            b'o' => self.start_paused = true,
            b'p' => self.point_to_point_histogram = true,
            b'r' => self.collective_report = false,
            b'v' => self.style = ReportStyle::Both,
            b'y' => self.collective_histogram = true,
            b'z' => self.no_final_report = true,
            _ => return Err("is an unknown flag; ignored".into()),
        }
        Ok(())
    }

    fn set_value(&mut self, letter: u8, value: &[u8]) -> Result<(), String> {
        let rejected = |wanted: &str| format!("needs {wanted}, not `{}`; ignored", excerpt(value));
        match letter {
            b'f' => self.output_dir = Some(value.to_vec()),
            b'x' => self.executable = Some(value.to_vec()),
            b'k' => {
                let asked: i64 = number(value).ok_or_else(|| rejected("a number of frames"))?;
                let depth = asked.clamp(0, MAX_DEPTH.into());
                self.depth = u32::try_from(depth).ok();
                if depth != asked {
                    return Err(format!("takes 0 to {MAX_DEPTH}, not {asked}; using {depth}"));
                }
            }
            b'm' => {
                self.message_threshold =
                    Some(number(value).ok_or_else(|| rejected("a number of bytes"))?)
            }
            b't' => {
                self.print_threshold = number(value)
                    .filter(|percent| (0.0..100.0).contains(percent))
                    .ok_or_else(|| rejected("a percentage below 100"))?;
            }
            // -s sizes mpiP's hash table. Ours grows, so the value is only checked.
            _ => _ = number::<u64>(value).ok_or_else(|| rejected("a table size"))?,
        }
        Ok(())
    }
}

fn excerpt(word: &[u8]) -> String {
    let (shown, rest) = word.split_at(word.len().min(100));
    format!("{}{}", shown.escape_ascii(), if rest.is_empty() { "" } else { "..." })
}

fn number<T: FromStr>(text: &[u8]) -> Option<T> {
    core::str::from_utf8(text).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn clean(text: &str) -> Flags {
        let (flags, warnings) = Flags::parse(text.as_bytes());
        assert!(warnings.is_empty(), "{warnings:?}");
        flags
    }

    #[test]
    fn every_flag_is_read() {
        let expected = Flags {
            style: ReportStyle::Both,
            no_site_detail: true,
            fixed_point: true,
            output_dir: Some(b"out".to_vec()),
            debug: true,
            depth: Some(32),
            collective_report: true,
            message_threshold: Some(100),
            full_paths: true,
            start_paused: true,
            point_to_point_histogram: true,
            print_threshold: 2.5,
            executable: Some(b"-app".to_vec()),
            collective_histogram: true,
            no_final_report: true,
        };
        assert_eq!(
            clean("-cdef out,-g\t-k32 -l -m 100 -nop -s 512 -t 2.5 -v -x -app -yz"),
            expected
        );
        assert_eq!(clean(" ,-l -r"), Flags::default());
        assert_eq!(clean("-v -c").style, ReportStyle::Concise);
    }

    #[test]
    fn mistakes_warn_and_leave_the_other_flags() {
        for bad in [
            "-q", "word", "-", "--long", "-k x", "-t 100", "-t nan", "-t -1", "-m -4", "-s big",
            "-f",
        ] {
            let (flags, warnings) = Flags::parse(format!("-o {bad}").as_bytes());
            assert_eq!(flags, clean("-o"), "{bad}");
            assert_eq!(warnings.len(), 1, "{bad}: {warnings:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_give_sane_flags_and_printable_warnings(
            text in prop::collection::vec(
                prop_oneof![any::<u8>(), prop::sample::select(&b"--- ,kktfo0139."[..])], 0..40),
        ) {
            let (flags, warnings) = Flags::parse(&text);
            prop_assert!(flags.depth.is_none_or(|depth| depth <= MAX_DEPTH));
            prop_assert!((0.0..100.0).contains(&flags.print_threshold));
            prop_assert!(warnings.iter().all(|warning| !warning.contains(char::is_control)));
        }

        #[test]
        fn depth_is_clamped_however_it_is_spelled(
            asked in -9i64..70,
            gap in prop::sample::select(&["", " ", ",", "\t, "][..]),
        ) {
            let (flags, warnings) = Flags::parse(format!("-ok{gap}{asked} -z").as_bytes());
            prop_assert_eq!(flags.depth.map(i64::from), Some(asked.clamp(0, 32)));
            prop_assert_eq!(warnings.is_empty(), (0..=32).contains(&asked));
            prop_assert!(flags.start_paused && flags.no_final_report);
        }
    }
}
