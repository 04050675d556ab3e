//! Faults within a node: of threads, locks, the heap, files and CPUs.

mod allocation;
mod descheduling;
mod hosts;
mod library_calls;
mod lock_holder;
mod locks;
mod serial_phase;
mod shared_core;
mod small_io;
mod subject;
mod team_imbalance;
mod teams;

use super::Finding;
use super::wording::{agreeing, capital, who};
use crate::Analysis;
use subject::Subject;

pub fn detect(analysis: &Analysis) -> Vec<Finding> {
    let of_job = |job| {
        let subjects = Subject::all_of(analysis, job);
        let pools = hosts::pools(&subjects);
        [
            in_job::<serial_phase::SerialPhase>(&subjects),
            in_job::<team_imbalance::TeamImbalance>(&subjects),
            in_job::<locks::Contention>(&subjects),
            in_job::<allocation::Churn>(&subjects),
            in_job::<small_io::SmallIo>(&subjects),
            shared_core::detect(&subjects, &pools),
            descheduling::detect(&subjects, &pools),
        ]
    };
    analysis.jobs.iter().flat_map(of_job).flatten().collect()
}

/// A fault that a process has by itself.
trait Fault: Sized {
    fn measure(subject: &Subject) -> Option<Self>;
    /// By how much that process would be faster without it.
    fn gain_s(&self) -> f64;
    /// The words for it. The job, the ranks and the gain are filled in later.
    fn tell(self, subject: &Subject) -> Option<Finding>;
}

/// One finding for all processes that have the fault, told of the one that has it worst.
fn in_job<F: Fault>(subjects: &[Subject]) -> Option<Finding> {
    let faults: Vec<_> = subjects.iter().map(F::measure).collect();
    let gains = Vec::from_iter(faults.iter().map(|it| it.as_ref().map_or(0.0, F::gain_s)));
    let (worst, fault) = subjects
        .iter()
        .zip(faults)
        .filter_map(|(subject, fault)| Some((subject, fault?)))
        .rev()
        .max_by(|a, b| a.1.gain_s().total_cmp(&b.1.gain_s()))?;
    let own_s = fault.gain_s();
    let gain_s = match worst.rank {
        Some(_) => shortening_s(subjects.iter().map(|it| it.outside_mpi_s).zip(gains.clone())),
        None => own_s,
    };
    super::is_worth_telling(gain_s, worst.span_s).then_some(())?;

    let affected = subjects.iter().zip(gains).filter(|(_, gain_s)| *gain_s >= own_s / 2.0);
    let ranks = Vec::from_iter(affected.filter_map(|(subject, _)| subject.rank));
    let mut finding = fault.tell(worst)?;
    let others = Vec::from_iter(ranks.iter().copied().filter(|&rank| Some(rank) != worst.rank));
    if !others.is_empty() {
        let verb = agreeing(&others, "has", "have");
        finding.text += &format!(" {} {verb} the same fault.", capital(&who(&others)));
    }
    Some(Finding { job: worst.process.job, rank: worst.rank, ranks, gain_s, ..finding })
}

/// By how much the longest of some times shrinks if each loses its cost. Whoever finishes early
/// anyway gains nothing.
pub(super) fn shortening_s(times_and_costs: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let longest = most(times_and_costs.clone().map(|(time_s, _)| time_s));
    longest - most(times_and_costs.map(|(time_s, cost_s)| time_s - cost_s))
}

/// The greatest, or 0.
fn most(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

/// The first of those with the greatest figure.
fn greatest<T>(items: impl IntoIterator<Item = T>, figure: impl Fn(&T) -> f64) -> Option<T> {
    items.into_iter().min_by(|a, b| figure(b).total_cmp(&figure(a)))
}

#[cfg(test)]
mod tests {
    use super::shortening_s;

    #[test]
    fn only_what_holds_the_slowest_up_is_gained() {
        let gain = |times: &[(f64, f64)]| shortening_s(times.iter().copied());
        assert_eq!(gain(&[(4.0, 1.0), (4.0, 1.0), (4.0, 1.0)]), 1.0);
        assert_eq!(gain(&[(4.0, 0.0), (3.0, 2.0)]), 0.0);
        assert_eq!(gain(&[(4.0, 3.0), (2.5, 0.0)]), 1.5);
    }
}
