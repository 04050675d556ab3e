//! What the samples cannot tell.

use super::Samples;
use purlin_format::read::{Process, ThreadUsage};
use purlin_format::samples::UNSAMPLED;
use std::collections::HashMap;
use std::sync::Arc;

/// With fewer, a share may well be more than 5 points off.
pub const FEW_SAMPLES: u64 = 400;
/// Less time than this is not worth a warning.
const NOTABLE_NS: u64 = 250_000_000;

/// The warning for a process of whose CPU time more than a tenth is in no sample.
pub(crate) fn unsampled(process: &Process) -> Option<(&'static str, String)> {
    let threads = process.samples.threads.values();
    let sum =
        |part: fn(&ThreadUsage) -> u64| threads.clone().map(part).fold(0, u64::saturating_add);
    let (missed, sampled) = (sum(ThreadUsage::unsampled_ns), sum(|usage| usage.sampled_ns));
    let is_said = process.notes.iter().any(|note| *note.kind == *UNSAMPLED.as_bytes());
    // In tens, so that ranks share a text.
    let percent = (10.0 * missed as f64 / (missed as f64 + sampled as f64)).round() * 10.0;
    let text = format!(
        "about {percent}% of the CPU time is in no sample, so hot lines may be missing: threads \
         ended before their next sample, or were in the kernel, which a high --sample-rate misses"
    );
    (missed > NOTABLE_NS.max(sampled / 9) && !is_said).then_some((UNSAMPLED, text))
}

impl Samples {
    /// The paths of the program's modules in which a tenth of the computing has no line.
    pub(crate) fn hot_without_lines(&self) -> Vec<&Arc<str>> {
        let (mut bare, mut whole) = (HashMap::<_, u64>::new(), 0_u64);
        for sampled in self.threads.iter().flat_map(|thread| thread.compute()) {
            let (line, time) = (self.code.program_line(sampled.stack), sampled.amount.nanoseconds);
            let function = self.code.function(line);
            whole = whole.saturating_add(time);
            if let (Some(path), None, false) =
                (&function.module, self.code[line].line, function.is_library)
            {
                let sum = bare.entry(path).or_default();
                *sum = sum.saturating_add(time);
            }
        }
        bare.retain(|_, time| *time > NOTABLE_NS.max(whole / 10));
        let mut paths = Vec::from_iter(bare.into_keys());
        paths.sort();
        paths
    }
}
