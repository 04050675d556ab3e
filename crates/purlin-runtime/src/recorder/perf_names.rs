//! The kernel's events by their names in `perf list`, and by PAPI's presets.

use alloc::string::String;
use purlin_format::system;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const CACHE: u32 = 3;
const RAW: u32 = 4;

/// `type` and `config` of a `perf_event_attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: u32,
    pub config: u64,
}

/// In the order of their `config`.
const HARDWARE_EVENTS: [&[&str]; 10] = [
    &["cycles", "cpu-cycles"],
    &["instructions"],
    &["cache-references"],
    &["cache-misses"],
    &["branches", "branch-instructions"],
    &["branch-misses"],
    &["bus-cycles"],
    &["stalled-cycles-frontend", "idle-cycles-frontend"],
    &["stalled-cycles-backend", "idle-cycles-backend"],
    &["ref-cycles", "ref-cpu-cycles"],
];
const SOFTWARE_EVENTS: [&[&str]; 7] = [
    &["cpu-clock"],
    &["task-clock"],
    &["page-faults", "faults"],
    &["context-switches", "cs"],
    &["cpu-migrations", "migrations"],
    &["minor-faults", "page-faults-min"],
    &["major-faults", "page-faults-maj"],
];
const CACHES: [&str; 7] = ["l1-dcache", "l1-icache", "llc", "dtlb", "itlb", "branch", "node"];
const ACCESSES: [[&str; 2]; 3] =
    [["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]];

/// Each preset, its event, and whether that means the same only on Intel's processors.
const PRESETS: [(&str, &str, bool); 20] = [
    ("tot-cyc", "cycles", false),
    ("tot-ins", "instructions", false),
    ("ref-cyc", "ref-cycles", false),
    ("br-ins", "branches", false),
    ("br-msp", "branch-misses", false),
    ("l1-dcr", "l1-dcache-loads", false),
    ("l1-dcw", "l1-dcache-stores", false),
    ("l1-dcm", "l1-dcache-load-misses", false),
    ("l1-ldm", "l1-dcache-load-misses", false),
    ("l1-stm", "l1-dcache-store-misses", false),
    ("l1-icr", "l1-icache-loads", false),
    ("l1-icm", "l1-icache-load-misses", false),
    ("l3-ldm", "llc-load-misses", false),
    ("l3-stm", "llc-store-misses", false),
    ("tlb-dm", "dtlb-load-misses", false),
    ("tlb-im", "itlb-load-misses", false),
    ("l3-tca", "cache-references", true),
    ("l3-tcm", "cache-misses", true),
    ("ld-ins", "l1-dcache-loads", true),
    ("sr-ins", "l1-dcache-stores", true),
];

impl Event {
    /// The error says why there is none.
    pub fn named(name: &[u8]) -> Result<Self, &'static str> {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', "-");
        if let Some(preset) = name.strip_prefix("papi-") {
            let is_intel = || system::cpu_model().windows(5).any(|word| word == b"Intel");
            let known = PRESETS.iter().find(|known| known.0 == preset && (!known.2 || is_intel()));
            return known.and_then(|known| Self::generic(known.1)).ok_or(
                "the kernel has no generic event for this PAPI preset; give the processor's own \
                 as rHEX, or count FLOPs and bytes with `purlin roofline`",
            );
        }
        // PAPI's own names for the kernel's events.
        let name = name.trim_start_matches("perf::");
        let name = name.trim_start_matches("perf-count-hw-").trim_start_matches("perf-count-sw-");
        Self::generic(name).or_else(|| Self::raw(name)).ok_or(
            "it is no PAPI preset, no generic event of `perf list`, and no raw event such as r01c2",
        )
    }

    fn generic(name: &str) -> Option<Self> {
        let find = |kind, events: &[&[&str]]| {
            Some(Self { kind, config: events.iter().position(|names| names.contains(&name))? as _ })
        };
        find(HARDWARE, &HARDWARE_EVENTS)
            .or_else(|| find(SOFTWARE, &SOFTWARE_EVENTS))
            .or_else(|| Self::cache(name))
    }

    fn cache(name: &str) -> Option<Self> {
        let (cache, rest) = (0..).zip(CACHES).find_map(|(number, cache)| {
            Some((number, name.strip_prefix(cache)?.strip_prefix('-')?))
        })?;
        let index = ACCESSES.as_flattened().iter().position(|&access| access == rest)? as u64;
        Some(Self { kind: CACHE, config: cache | (index / 2) << 8 | (index % 2) << 16 })
    }

    fn raw(name: &str) -> Option<Self> {
        Some(Self { kind: RAW, config: u64::from_str_radix(name.strip_prefix('r')?, 16).ok()? })
    }

    /// Whether the kernel counts it, and not the processor.
    pub fn is_software(self) -> bool {
        self.kind == SOFTWARE
    }

    /// Whether it happens only in the kernel, and would else always count 0.
    pub fn needs_kernel(self) -> bool {
        self.is_software() && matches!(self.config, 3 | 4)
    }

    pub fn unit(self) -> &'static str {
        if self.is_software() && self.config <= 1 { "ns" } else { "#" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those of `linux/perf_event.h`.
    #[test]
    fn names_give_the_kernels_numbers() {
        for (name, kind, config) in [
            ("PAPI_TOT_INS", 0, 1),
            ("PAPI_BR_MSP", 0, 5),
            ("ref-cycles", 0, 9),
            ("PERF_COUNT_SW_PAGE_FAULTS_MAJ", 1, 6),
            ("perf::TASK-CLOCK", 1, 1),
            ("PAPI_L1_STM", 3, 0x1_01_00),
            ("LLC-loads", 3, 0x0_00_02),
            ("dTLB-prefetch-misses", 3, 0x1_02_03),
            ("branch-load-misses", 3, 0x1_00_05),
            ("r01c2", 4, 0x1c2),
        ] {
            assert_eq!(Event::named(name.as_bytes()), Ok(Event { kind, config }), "{name}");
        }
        assert!(PRESETS.iter().all(|preset| Event::generic(preset.1).is_some()));
        for name in ["", "r", "llc-", "PAPI_FP_OPS", "cycle"] {
            assert!(Event::named(name.as_bytes()).is_err(), "{name}");
        }
    }
}
