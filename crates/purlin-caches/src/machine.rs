//! This machine's caches, from sysfs.

use alloc::vec::Vec;
use alloc::{format, str, vec};
use purlin_format::caches::{Geometry, Level};
use purlin_format::options::values;
use purlin_format::system;

/// Where the kernel describes the CPUs.
pub const SYSFS: &str = "/sys/devices/system/cpu";
/// For a cache whose ways a hypervisor hides, or that has more than the model.
const USUAL_WAYS: u32 = 16;
/// Linux has no more.
const MAX_CPUS: u32 = 8192;

/// A host's caches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Machine {
    /// Those of its first CPU, if the kernel knows them.
    pub geometry: Option<Geometry>,
    /// For each CPU, the number of its last level.
    last_levels: Vec<u16>,
}

fn value<T>(path: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    parse(str::from_utf8(&system::read(path.as_bytes()).ok()?).ok()?.trim())
}

fn number(path: &str) -> Option<u32> {
    value(path, |text| text.parse().ok())
}

fn cpus(path: &str) -> impl Iterator<Item = u32> + use<> {
    let ranges = value(path, values::ranks).unwrap_or_default();
    ranges.into_iter().flatten().take_while(|&cpu| cpu < MAX_CPUS)
}

impl Machine {
    /// Reads a folder like [`SYSFS`]. It takes a few files for each last level, not for each CPU.
    pub fn read(sysfs: &str) -> Self {
        let online: Vec<u32> = cpus(&format!("{sysfs}/online")).collect();
        let file =
            |cpu: u32, index: u32, name| format!("{sysfs}/cpu{cpu}/cache/index{index}/{name}");
        let first = online.first().copied().unwrap_or(0);
        let (mut levels, mut line, mut last_index) = ([Level::default(); 3], None, 0);
        for index in 0.. {
            let file = |name| file(first, index, name);
            let Some(level) = number(&file("level")) else { break };
            if value(&file("type"), |kind| Some(kind != "Instruction")) == Some(true)
                && let Some(slot) = levels.get_mut((level as usize).wrapping_sub(1))
                && let Some(bytes) = value(&file("size"), values::size)
            {
                let ways = number(&file("ways_of_associativity"));
                let ways = ways.filter(|ways| (1..=Geometry::MAX_WAYS).contains(ways));
                *slot = Level { bytes, ways: ways.unwrap_or(USUAL_WAYS) };
                line = line.or_else(|| number(&file("coherency_line_size")).filter(|&it| it > 0));
                last_index = index;
            }
        }
        let [l1, l2, l3] = levels;
        let geometry = Geometry { line: line.unwrap_or(64), l1, l2, l3 };

        let mut last_levels = vec![None; online.iter().max().map_or(0, |&cpu| cpu as usize + 1)];
        let mut count = 0;
        for cpu in online {
            if last_levels[cpu as usize].is_none() {
                for sharer in cpus(&file(cpu, last_index, "shared_cpu_list")) {
                    last_levels.get_mut(sharer as usize).map(|slot| slot.get_or_insert(count));
                }
                count += u16::from(last_levels[cpu as usize].is_some());
            }
        }
        Self {
            geometry: Some(geometry).filter(Geometry::is_valid),
            last_levels: last_levels.into_iter().map(Option::unwrap_or_default).collect(),
        }
    }

    /// How many last levels it has.
    pub fn last_levels(&self) -> usize {
        self.last_levels.iter().max().map_or(1, |&last| usize::from(last) + 1)
    }

    /// Which of them a CPU uses.
    pub fn last_level_of(&self, cpu: usize) -> usize {
        self.last_levels.get(cpu).map_or(0, |&number| number.into())
    }
}
