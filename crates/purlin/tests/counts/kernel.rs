//! The assembly kernels, and the counts that the notes in their source add up to.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;

use crate::support::{Table, compile, source};
use crate::words;

pub const FILES: [&str; 3] = ["counts/general.S", "counts/vectors.S", "counts/avx512.S"];

const COLUMNS: &str = "instructions flops bytes stack_bytes \
    flops_fp16 flops_bf16 flops_fp32 flops_fp64 flops_fp80 \
    flops_scalar flops_64 flops_128 flops_256 flops_512";

pub struct Kernel {
    pub name: String,
    /// Flags of /proc/cpuinfo.
    needs: Vec<String>,
    /// What one call adds to each column of the table `work`.
    per_call: BTreeMap<&'static str, u64>,
}

impl Kernel {
    /// Those of one of [`FILES`], whose notation `kernel.inc` explains.
    pub fn in_file(file: &str) -> Vec<Self> {
        let text = fs::read_to_string(source(file)).unwrap();
        let kernels: Vec<_> = text.split("\nkernel ").skip(1).map(Self::parse).collect();
        assert!(!kernels.is_empty(), "no kernels in {file}");
        kernels
    }

    pub fn all() -> impl Iterator<Item = Self> {
        FILES.into_iter().flat_map(Self::in_file)
    }

    pub fn named(name: &str) -> Self {
        Self::all().find(|kernel| kernel.name == name).unwrap()
    }

    /// All that this CPU can run.
    pub fn runnable() -> Vec<Self> {
        Self::all().filter(|kernel| kernel.missing_feature().is_none()).collect()
    }

    fn parse(text: &str) -> Self {
        let mut lines = text.lines().take_while(|line| !line.starts_with("end_kernel"));
        let mut heading = lines.next().unwrap().split(", ").map(String::from);
        let mut kernel = Self {
            name: heading.next().unwrap(),
            needs: heading.collect(),
            per_call: COLUMNS.split_whitespace().map(|column| (column, 0)).collect(),
        };
        for line in lines.filter(|line| line.starts_with(' ') && !line.trim().starts_with('.')) {
            kernel.add_instruction(line.split_once("//").map_or("", |(_, note)| note));
        }
        kernel
    }

    fn add_instruction(&mut self, note: &str) {
        let pairs = note.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        let mut figures: BTreeMap<&str, u64> =
            pairs.map(|(key, figure)| (key, figure.parse().unwrap())).collect();
        let times = figures.remove("times").unwrap_or(1);
        figures.insert("instructions", 1);
        for (key, figure) in figures {
            let columns = match key.split_once('@') {
                Some((precision, width)) => format!("flops flops_{precision} flops_{width}"),
                None if key == "stack" => "bytes stack_bytes".into(),
                None => key.into(),
            };
            for column in columns.split(' ') {
                *self.per_call.get_mut(column).expect(column) += times * figure;
            }
        }
    }

    fn missing_feature(&self) -> Option<&String> {
        let cpu = fs::read_to_string("/proc/cpuinfo").unwrap();
        self.needs.iter().find(|&need| !cpu.split_whitespace().any(|flag| flag == need))
    }

    /// Whether this CPU can run it. If not, says so where the test harness does not hide it.
    pub fn runs_or_is_skipped(&self) -> bool {
        let Some(feature) = self.missing_feature() else { return true };
        let line = format!("skipped: kernel {} needs a CPU with {feature}\n", self.name);
        std::io::stderr().write_all(line.as_bytes()).unwrap();
        false
    }

    /// How its rows of `work` differ from the counts of so many calls.
    fn errors(&self, work: &Table, calls: u64) -> Vec<String> {
        let rows = work.with("function", self.name.as_str());
        let compare = |(column, each): (&&str, &u64)| {
            let (found, expected) = (rows.sum(column), each * calls);
            (found != expected).then(|| format!("{} {column}: {found}, not {expected}", self.name))
        };
        self.per_call.iter().filter_map(compare).collect()
    }
}

/// Fails unless `work` holds exactly so many calls of each kernel.
#[track_caller]
pub fn assert_calls(work: &Table, kernels: &[Kernel], calls: u64) {
    let errors: Vec<_> = kernels.iter().flat_map(|kernel| kernel.errors(work, calls)).collect();
    assert!(errors.is_empty(), "after {calls} calls:\n{}", errors.join("\n"));
}

/// The compiler's arguments that link all kernels in, followed by `flags`.
pub fn with_kernels(flags: &[&str]) -> Vec<&'static str> {
    let files = FILES.map(|file| source(file).display().to_string());
    files
        .into_iter()
        .chain(flags.iter().map(|&flag| flag.into()))
        .map(|word| &*word.leak())
        .collect()
}

/// The command line of `driver.c`.
pub fn driver(flags: &[&str], mode: &str, rounds: u64, kernels: &[Kernel]) -> Vec<OsString> {
    let flags = with_kernels(&[&["-rdynamic", "-pthread", "-ldl"], flags].concat());
    let mut command = words![compile("counts/driver.c", &flags), mode, rounds.to_string()];
    command.extend(kernels.iter().map(|kernel| OsString::from(&kernel.name)));
    command
}
