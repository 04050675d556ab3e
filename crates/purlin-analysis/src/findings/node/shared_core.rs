//! Ranks or threads of one job that compete for a CPU.

use super::hosts::{Pool, Starved};
use super::subject::Subject;
use crate::findings::Finding;
use crate::findings::wording::{capital, seconds, who};
use crate::text::{self, number_list};
use std::collections::BTreeSet;

pub fn detect<'a>(subjects: &[Subject], pools: &'a [Pool<'a>]) -> Option<Finding> {
    let starved = Starved::among(subjects, pools.iter().filter(|pool| pool.is_crowded()))?;
    let Starved { pool, subject, thread, .. } = starved;
    let processes = BTreeSet::from_iter(pool.members.iter().map(|(it, _)| it.number)).len();
    let ranks = BTreeSet::from_iter(pool.members.iter().filter_map(|(it, _)| it.rank));
    let (ranks, threads) = (Vec::from_iter(ranks), pool.members.len());
    let owners = match processes {
        1 => subject.name(),
        _ if ranks.is_empty() => format!("{processes} processes"),
        _ => who(&ranks),
    };
    let sharers =
        if threads > processes { format!("{threads} threads of {owners}") } else { owners };
    let mut text = format!(
        "{} share {}, and each waits for its turn for up to {}.",
        capital(&sharers),
        pool.name(),
        seconds(thread.queued_s()),
    );
    let others = starved.ranks.iter().filter(|rank| ranks.binary_search(rank).is_err());
    if let others @ [_, ..] = &Vec::from_iter(others.copied())[..] {
        text += &format!(" It is the same with {}.", who(others));
    }
    let next_step = match (subject.rank, processes) {
        (Some(_), 1) => format!(
            "Launchers bind a rank to one core unless they are told of its threads: use `mpirun \
             --map-by slot:PE={threads}`, `mpirun --bind-to none` or `srun --cpus-per-task={threads}`."
        ),
        (Some(_), _) => {
            "Start no more ranks and threads on a host than it has cores, and bind them \
                         to different ones, as `mpirun --bind-to core` does."
                .into()
        }
        (None, _) => {
            "Allow it more CPUs (see `taskset`, OMP_PLACES and the job's limits), or start \
                      fewer threads."
                .into()
        }
    };
    let mut finding = starved.finding();
    if !subject.process.cpus.is_empty() {
        finding.evidence.push(format!(
            "On {}, {} began with the affinity {}.",
            text::from_bytes(&subject.process.image.host),
            subject.name(),
            number_list(subject.process.cpus.iter().copied()),
        ));
    }
    Some(Finding { kind: "shared-core", text, remedy: "A core for each", next_step, ..finding })
}
