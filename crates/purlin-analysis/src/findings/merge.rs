//! One cause gives one finding.

use super::{Finding, Nature};

/// A fault explains lateness if it costs at least this share of it.
const EXPLAINING_SHARE: f64 = 0.6;

/// Folds each finding of lateness into the finding that is about the same time.
pub fn by_cause(findings: Vec<Finding>) -> Vec<Finding> {
    let is_lateness =
        |finding: &Finding| matches!(finding.nature, Nature::Lateness { .. } | Nature::Symptom);
    let (late, mut kept): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_lateness);
    for finding in late {
        let covering = kept.iter_mut().filter(|other| covers(other, &finding));
        match (covering.max_by(|a, b| a.gain_s.total_cmp(&b.gain_s)), &finding.nature) {
            (Some(other), Nature::Lateness { cause, .. }) if other.nature == Nature::Polling => {
                other.text += &format!(" {cause}");
                other.gain_s = other.gain_s.max(finding.gain_s);
            }
            (Some(other), Nature::Lateness { cause, waiting, .. }) => {
                other.evidence.push(format!("{cause} {waiting}"));
            }
            (Some(other), _) => other.evidence.extend(finding.evidence),
            (None, Nature::Symptom) => {}
            (None, _) => kept.push(finding),
        }
    }
    kept
}

fn covers(other: &Finding, late: &Finding) -> bool {
    let includes = |rank| other.ranks.binary_search(rank).is_ok();
    let is_cause = match (&other.nature, &late.nature) {
        (Nature::Polling, Nature::Lateness { is_polled, .. }) => *is_polled,
        // A fault that punctual ranks have too is not why others are late.
        (Nature::Work, Nature::Lateness { .. }) => other.ranks == late.ranks,
        (Nature::LostCpu, Nature::Symptom) => late.ranks.iter().all(includes),
        _ => false,
    };
    is_cause && other.job == late.job && other.gain_s >= EXPLAINING_SHARE * late.gain_s
}
