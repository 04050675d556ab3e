//! The table `roofs`.

use crate::Analysis;
use crate::table::row;

/// The source of a roof that the user gave.
pub const GIVEN: &str = "flag";
/// The source of a roof that `purlin machine` measured.
pub const MEASURED: &str = "measured";

row! {
    /// The most that a machine can do.
    pub struct RoofRow {
        /// `fp64`, `dram` and so on.
        pub name: String,
        /// The threads that reach it together; none if the user gave it.
        pub threads: Option<usize>,
        /// How high it is.
        pub value: f64,
        /// `GFLOP/s` or `GB/s`.
        pub unit: &'static str,
        /// [`GIVEN`] or [`MEASURED`].
        pub source: &'static str,
        /// The processor that it was measured on.
        pub cpu_model: Option<String>,
    }
}

impl RoofRow {
    pub(crate) fn given(name: &str, value: f64, unit: &'static str) -> RoofRow {
        RoofRow { name: name.into(), threads: None, value, unit, source: GIVEN, cpu_model: None }
    }
}

/// The given roofs, then the measured ones that they do not replace.
pub fn rows(analysis: &Analysis) -> Vec<RoofRow> {
    let roofs = &analysis.roofs;
    let in_force = [roofs.compute(None, 1), roofs.compute(Some("fp32"), 1), roofs.bandwidth(1)];
    let given: Vec<_> = in_force.into_iter().flatten().filter(|one| one.source == GIVEN).collect();
    let kept = roofs.measured.iter().filter(|roof| given.iter().all(|one| one.name != roof.name));
    given.iter().chain(kept).cloned().collect()
}
