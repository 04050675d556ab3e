//! One cause gives one finding.

use super::{Finding, Nature};

/// A fault explains lateness if it costs at least this share of it.
const EXPLAINING_SHARE: f64 = 0.6;

/// Folds each finding of lateness into the finding that says why those ranks are late.
pub fn by_cause(findings: Vec<Finding>) -> Vec<Finding> {
    let is_lateness = |finding: &Finding| matches!(finding.nature, Nature::Lateness { .. });
    let (late, mut kept): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_lateness);
    for finding in late {
        let causes = kept.iter_mut().filter(|cause| explains(cause, &finding));
        match (causes.max_by(|a, b| a.gain_s.total_cmp(&b.gain_s)), &finding.nature) {
            (Some(cause), Nature::Lateness { waiting }) => {
                cause.evidence.extend([finding.text.clone(), waiting.clone()]);
            }
            _ => kept.push(finding),
        }
    }
    kept
}

/// A fault that punctual ranks have too is not why others are late.
fn explains(cause: &Finding, late: &Finding) -> bool {
    matches!(cause.nature, Nature::Work | Nature::LostCpu)
        && cause.job == late.job
        && cause.ranks == late.ranks
        && cause.gain_s >= EXPLAINING_SHARE * late.gain_s
}
