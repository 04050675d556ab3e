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
    // Polls fill the whole wait, however little of it they had a CPU for.
    let is_enough =
        other.nature == Nature::Polling || other.gain_s >= EXPLAINING_SHARE * late.gain_s;
    is_cause && other.job == late.job && is_enough
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(kind: &'static str, ranks: &[u32], gain_s: f64, nature: Nature) -> Finding {
        Finding { kind, ranks: ranks.into(), gain_s, nature, ..Finding::default() }
    }

    #[test]
    fn only_a_large_fault_of_just_the_late_ranks_explains_their_lateness() {
        let kinds = |ranks, gain_s| {
            let (cause, waiting) = Default::default();
            let lateness = Nature::Lateness { cause, waiting, is_polled: false };
            let both = [("io", ranks, gain_s, Nature::Work), ("late", &[2][..], 1.0, lateness)];
            let both = both.map(|(kind, ranks, gain, nature)| finding(kind, ranks, gain, nature));
            Vec::from_iter(by_cause(both.into()).iter().map(|finding| finding.kind))
        };
        assert_eq!(kinds(&[2][..], 0.9), ["io"]);
        assert_eq!(kinds(&[2], 0.2), ["io", "late"]);
        assert_eq!(kinds(&[0, 1, 2], 0.9), ["io", "late"]);
    }

    #[test]
    fn a_symptom_is_evidence_or_nothing() {
        let evidence = vec!["late".to_owned()];
        let symptom = Finding { evidence, ..finding("", &[1], 1.0, Nature::Symptom) };
        assert_eq!(by_cause(vec![symptom.clone()]), []);
        let merged = by_cause(vec![symptom, finding("shared", &[1, 2], 1.0, Nature::LostCpu)]);
        assert!(matches!(&merged[..], [only] if only.evidence == ["late"]), "{merged:?}");
    }
}
