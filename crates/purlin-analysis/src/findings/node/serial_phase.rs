//! Serial phases: the main thread computes, and the rest of its OpenMP team idles.

use super::Fault;
use super::library_calls::Family;
use super::subject::Subject;
use super::teams::Teams;
use crate::findings::wording::{capital, percent, place, seconds};
use crate::findings::{Finding, Source};
use crate::samples::Sampled;
use crate::text::base_name;

/// With less of its time in teams, it is a serial program of which some library has a parallel loop.
const LEAST_PARALLEL_SHARE: f64 = 0.02;

pub struct SerialPhase {
    serial_s: f64,
    functions: Vec<(Source, f64)>,
    team: usize,
    /// As many of the team as can run at once.
    threads: usize,
}

impl Fault for SerialPhase {
    fn measure(subject: &Subject) -> Option<Self> {
        let main = subject.main().filter(|main| main.activity.openmp_is_whole)?;
        (main.activity.parallel_s >= LEAST_PARALLEL_SHARE * subject.outside_mpi_s).then_some(())?;
        let teams = Teams::of(subject);
        let team = teams.parts.values().map(Vec::len).max()?;
        let alone = main.work.iter().filter(|(node, _)| teams.construct_of(*node).is_none());
        let serial = alone.map(|&(_, sampled)| sampled).filter(|it| could_be_shared(subject, it));
        let serial = Vec::from_iter(serial);
        let serial_s = serial.iter().map(|sampled| sampled.amount.seconds()).sum();
        let threads = team.min(subject.cpus());
        Some(Self { serial_s, functions: subject.hottest(serial), team, threads })
    }

    fn gain_s(&self) -> f64 {
        self.serial_s - self.serial_s / self.threads as f64
    }

    fn tell(self, subject: &Subject) -> Option<Finding> {
        let Self { serial_s, functions, team, threads } = self;
        let (source, time_s) = functions.first()?.clone();
        let function = place(&source)?;
        let part = match time_s >= 0.9 * serial_s {
            true => format!(" in {function}"),
            false => format!(", {} of it in {function},", seconds(time_s)),
        };
        let mut evidence = vec![format!(
            "That is {} of the run; parallel regions take {}.",
            percent(serial_s / subject.span_s.max(serial_s)),
            seconds(subject.main()?.activity.parallel_s),
        )];
        evidence.extend(functions.iter().skip(1).take(2).filter_map(|(source, time_s)| {
            Some(format!("Another {} are in {}.", seconds(*time_s), place(source)?))
        }));
        evidence
            .push(format!("The gain is by Amdahl's law, for {threads} threads on as many CPUs."));
        Some(Finding {
            kind: "serial-phase",
            text: format!(
                "{} computes on one thread for {}{part} while the rest of its team of {team} idles.",
                capital(&subject.name()),
                seconds(serial_s),
            ),
            remedy: "Running it in parallel",
            next_step: format!(
                "Put the loop around {function} under `omp parallel for`, or overlap it with \
                 other work as a task."
            ),
            source,
            evidence,
            ..Finding::default()
        })
    }
}

/// No team could take over the loading of libraries, or the kernel's part in I/O.
fn could_be_shared(subject: &Subject, sampled: &Sampled) -> bool {
    let code = subject.code();
    let mut modules = code.frames(sampled.stack).filter_map(|it| code.function(it).module.as_ref());
    !modules.any(|module| base_name(module).starts_with("ld-"))
        && subject.library_call(Family::SystemIo, sampled).is_none()
}
