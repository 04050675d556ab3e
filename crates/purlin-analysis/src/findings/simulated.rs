//! Keeps the cache simulation from making findings: it slows some code more than other code.

use super::wording::seconds;
use super::{Finding, Nature};
use crate::Analysis;
use crate::work::Stretch;

/// Takes the waiting that the simulation may have caused out of each gain.
pub fn discount(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for job in &analysis.jobs {
        let has_any = findings.iter().any(|finding| finding.job == job.number);
        let Some(stretch) = has_any.then(|| Stretch::of_job(analysis, job)).flatten() else {
            continue;
        };
        findings.retain(|finding| finding.job != job.number || !stretch.is_full);
        for finding in findings.iter_mut().filter(|finding| finding.job == job.number) {
            let caused_s = match (finding.kind, &finding.nature) {
                ("lock-contention", _) => stretch.most_s(),
                ("thread-imbalance", _)
                | (_, Nature::Lateness { .. } | Nature::Symptom | Nature::Polling) => {
                    stretch.imbalance_s()
                }
                _ => 0.0,
            };
            finding.gain_s = (finding.gain_s - caused_s).max(0.0);
            if caused_s >= 0.05 * finding.gain_s {
                finding.evidence.push(format!(
                    "The cache simulation stretches these times; the gain leaves out {} for that.",
                    seconds(caused_s)
                ));
            }
        }
    }
}
