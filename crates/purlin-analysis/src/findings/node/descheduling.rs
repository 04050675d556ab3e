//! Threads that are ready to run while something outside the job has their CPU.
//!
//! Only time in the kernel's run queue counts: a thread that sleeps or is blocked is not in it.

use super::hosts::{Pool, Starved};
use super::subject::Subject;
use crate::findings::Finding;
use crate::findings::wording::{agreeing, capital, seconds, who};
use crate::text;

pub fn detect<'a>(subjects: &[Subject], pools: &'a [Pool<'a>]) -> Option<Finding> {
    let starved = Starved::among(subjects, pools.iter().filter(|pool| !pool.is_crowded()))?;
    let Starved { pool, subject, thread, ref ranks, .. } = starved;
    let host = text::from_bytes(&subject.process.image.host);
    let text = format!(
        "{} {} descheduled: for {}, {} is ready to run and something else has {}.",
        capital(&if ranks.is_empty() { subject.name() } else { who(ranks) }),
        agreeing(ranks, "is", "are"),
        seconds(thread.queued_s()),
        agreeing(ranks, "it", &subject.name()),
        pool.name(),
    );
    Some(Finding {
        kind: "descheduled",
        text,
        remedy: "Keeping the CPU",
        next_step: format!(
            "Look for other processes on {host} with `top`, and for a container's CPU quota; ask \
             the batch system for whole nodes."
        ),
        ..starved.finding()
    })
}
