//! How a program scales from A's ranks and threads to B's.

use super::row::whole;
use super::{DiffRow, Metric, Side, totals};
use crate::Analysis;
use crate::activity::{ThreadActivity, ThreadKind};
use crate::table::Number;
use crate::tables::efficiency;
use std::collections::BTreeMap;

/// How a run used its ranks and OpenMP threads.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub workers: usize,
    span_s: f64,
    /// Over all workers.
    useful_s: Option<f64>,
    is_mpi: bool,
    has_threads: bool,
    /// Whether the table `efficiency` leaves it out, as when threads came and went.
    is_doubtful: bool,
}

impl Usage {
    /// Of the longest MPI job; without one, of the process with the most threads.
    pub fn of(analysis: &Analysis) -> Option<Usage> {
        let mut teams = BTreeMap::<_, Vec<&ThreadActivity>>::new();
        for thread in analysis.activity().iter().filter(|it| it.kind != ThreadKind::Other) {
            let process = thread.rank.is_none().then_some(thread.process);
            teams.entry((thread.job, process)).or_default().push(thread);
        }
        let efficiencies = efficiency::all(analysis);
        let usages = teams.into_iter().map(|((job, process), team)| Usage {
            is_doubtful: efficiencies.iter().any(|it| {
                (it.job, it.process) == (job, process) && it.get(efficiency::PARALLEL).is_none()
            }),
            has_threads: team.iter().any(|thread| thread.kind == ThreadKind::Worker),
            workers: team.len(),
            span_s: team.iter().map(|thread| thread.span_s).fold(0.0, f64::max),
            useful_s: team.iter().map(|thread| thread.useful_s).sum(),
            is_mpi: process.is_none(),
        });
        let rank = |usage: &Usage| if usage.is_mpi { usize::MAX } else { usage.workers };
        let usage = usages.max_by(|a, b| rank(a).cmp(&rank(b)).then(a.span_s.total_cmp(&b.span_s)));
        usage.filter(|usage| !(usage.is_doubtful && usage.has_threads))
    }

    fn parallel_efficiency(&self) -> Option<f64> {
        Some(self.useful_s.filter(|_| !self.is_doubtful)? / (self.span_s * self.workers as f64))
    }
}

/// B's figures, with A as the reference.
pub struct Scaling {
    /// The ranks, or with OpenMP their threads.
    pub workers: [usize; 2],
    /// The seconds that the figures are about.
    pub span_s: [f64; 2],
    /// Whether both spans lie between `MPI_Init` and `MPI_Finalize`.
    pub is_mpi: bool,
    /// A's span over B's.
    pub speed_up: f64,
    /// The efficiency if both runs solved the same problem.
    pub strong: f64,
    /// The efficiency if the problem grew with the workers.
    pub weak: f64,
    /// None if a run's useful time is not known.
    pub pop: Option<Pop>,
}

/// POP's metrics for strong scaling.
pub struct Pop {
    /// Each run's parallel efficiency.
    pub parallel: [f64; 2],
    /// A's useful time over B's.
    pub computation: f64,
    /// B's parallel efficiency times that.
    pub global: f64,
}

impl Scaling {
    pub(super) fn of(sides: &[Side; 2]) -> Option<Scaling> {
        let (a, b) = (sides[0].usage?, sides[1].usage?);
        let is_sound = totals::obstacle(sides, Metric::Time).is_none() && a.span_s * b.span_s > 0.0;
        let pop = || {
            let parallel = [a.parallel_efficiency()?, b.parallel_efficiency()?];
            let computation = Some(a.useful_s? / b.useful_s?).filter(|it| it.is_finite())?;
            Some(Pop { parallel, computation, global: parallel[1] * computation })
        };
        let speed_up = a.span_s / b.span_s;
        (is_sound && a.workers != b.workers).then(|| Scaling {
            workers: [a.workers, b.workers],
            span_s: [a.span_s, b.span_s],
            is_mpi: a.is_mpi && b.is_mpi,
            speed_up,
            strong: speed_up * a.workers as f64 / b.workers as f64,
            weak: speed_up,
            pop: pop(),
        })
    }

    /// The strong and the weak efficiency of a time that is summed over the workers.
    pub(super) fn of_sums(&self, [a, b]: [Option<Number>; 2]) -> Option<(f64, f64)> {
        let strong = Some(a?.real() / b?.real()).filter(|ratio| ratio.is_normal())?;
        Some((strong, strong * self.workers[1] as f64 / self.workers[0] as f64))
    }

    /// Its figures.
    pub fn rows(&self) -> Vec<DiffRow> {
        let reals = |values: [f64; 2]| values.map(Number::Real);
        let mut figures = vec![
            (Metric::Workers, self.workers.map(whole)),
            (Metric::Span, reals(self.span_s)),
            (Metric::SpeedUp, reals([1.0, self.speed_up])),
            (Metric::StrongEfficiency, reals([1.0, self.strong])),
            (Metric::WeakEfficiency, reals([1.0, self.weak])),
        ];
        figures.extend(self.pop.iter().flat_map(|pop| {
            [
                (Metric::ParallelEfficiency, reals(pop.parallel)),
                (Metric::ComputationScaling, reals([1.0, pop.computation])),
                (Metric::GlobalEfficiency, reals([pop.parallel[0], pop.global])),
            ]
        }));
        let row =
            |(metric, values): (_, [_; 2])| DiffRow::new("scaling", metric, values.map(Some), 0.0);
        figures.into_iter().map(row).collect()
    }
}
