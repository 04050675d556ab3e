//! Functions and loops that could be faster: by less traffic, by vectors, or by waiting less.

use super::node::shortening_s;
use super::wording::{percent, place, seconds};
use super::{Finding, Nature, Source};
use crate::Analysis;
use crate::roofs::{COMPUTE_BOUND, LATENCY_BOUND, LATENCY_SHARE, MEMORY_BOUND, roof_name};
use crate::tables::roofline::{self, BY_TIME, LOOP, RooflineRow};
use crate::units::{counted, large_bytes, ratio};
use crate::work::Time;

const NARROW: &str = "narrow-vectors";
const SCALAR: &str = "scalar-code";

const MOST_FINDINGS: usize = 3;
/// From this share of memory's roof, only less traffic helps.
const SATURATED: f64 = 0.6;
/// A smaller gain from vectors is within the error of the roofs.
const LEAST_VECTOR_SPEEDUP: f64 = 1.5;
/// A thread that runs so many instructions a second is busy with other things than FLOPs.
const BUSY: f64 = 3e9;

pub fn detect(analysis: &Analysis) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (row, measure) in roofline::measured_rows(analysis).iter().filter(|it| it.0.kernel) {
        let (Some((finding, saved)), Some(time)) = (tell(row), &measure.time) else { continue };
        let (job, gain_s) = gain(analysis, time, saved);
        findings.push(Finding { job, gain_s, ..finding });
    }
    findings.sort_by(|a, b| b.gain_s.total_cmp(&a.gain_s));
    findings.truncate(MOST_FINDINGS);
    findings
}

/// The job that spends most in some code, and by how much its busiest thread would be less busy
/// without a part of that time.
fn gain(analysis: &Analysis, time: &Time, saved: f64) -> (u32, f64) {
    let job_of =
        |thread: usize| analysis.run.processes[analysis.work().threads[thread].process].job;
    let longest = time.threads.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let job = longest.map_or(0, |part| job_of(part.thread));
    let own_s = |thread| {
        let found = time.threads.binary_search_by_key(&thread, |part| part.thread);
        found.map_or(0.0, |index| time.threads[index].seconds)
    };
    let all = analysis.measures().program.time.as_ref().unwrap_or(time);
    let threads = all.threads.iter().filter(|part| job_of(part.thread) == job);
    (job, shortening_s(threads.map(|part| (part.seconds, saved * own_s(part.thread)))))
}

/// The words for a row, and the part of its time that the remedy could save.
fn tell(row: &RooflineRow) -> Option<(Finding, f64)> {
    let share = row.roof_share.filter(|_| row.judged_by == Some(BY_TIME))?;
    let (roof, reached) = (roof_name(row.roof.as_deref()?), percent(share));
    let (kind, diagnosis, remedy, saved, next_step) = match row.verdict? {
        MEMORY_BOUND => {
            let diagnosis = match share {
                ..1.005 => format!("memory-bound at {reached} of DRAM bandwidth"),
                _ => "memory-bound at the full DRAM bandwidth".into(),
            };
            let (remedy, saved, next_step) = match share {
                SATURATED.. => (
                    "Halving its traffic",
                    share.min(1.0) / 2.0,
                    "Move fewer bytes: fuse or block loops so that data is reused in the cache, or \
                     use smaller types. Faster arithmetic will not help.",
                ),
                _ => (
                    "Reaching that roof",
                    1.0 - share,
                    "Walk through memory in order, keep data on its thread's NUMA node, and reuse \
                     it while it is in the cache.",
                ),
            };
            (MEMORY_BOUND, diagnosis, remedy, saved, next_step)
        }
        COMPUTE_BOUND => {
            let speedup = row.vector_speedup.filter(|&it| it >= LEAST_VECTOR_SPEEDUP)?;
            let gain = format!("could give up to {} ×", factor(speedup));
            let (kind, diagnosis, remedy, next_step) = match row.roof.as_deref()?.split_once('-')?.1
            {
                "scalar" => (
                    SCALAR,
                    format!("compute-bound but scalar: vectors {gain}"),
                    "Vectorising it",
                    "Build with -O3 -march=native, and ask the compiler what stops it \
                     (-fopt-info-vec-missed, -Rpass-missed=loop-vectorize).",
                ),
                bits => (
                    NARROW,
                    format!("compute-bound in {bits}-bit vectors: the widest {gain}"),
                    "Widening them",
                    "Build for this CPU, with -march=native.",
                ),
            };
            (kind, diagnosis, remedy, 1.0 - speedup.recip(), next_step)
        }
        LATENCY_BOUND if row.instructions as f64 / row.cpu_s? < BUSY => (
            LATENCY_BOUND,
            format!("latency-bound: it reaches {} of its nearest roof, {roof}", small(share)),
            "Reaching a fifth of that roof",
            1.0 - share / LATENCY_SHARE,
            "Look for loads or arithmetic that each wait for the one before, divisions, \
             mispredicted branches, and first touches of memory.",
        ),
        _ => return None,
    };
    let source = Source { function: row.function.clone(), file: row.file.clone(), line: row.line };
    let subject = if row.scope == LOOP { "The loop in" } else { "The function" };
    let finding = Finding {
        kind,
        text: format!("{subject} {} is {diagnosis}.", place(&source)?),
        source,
        remedy,
        evidence: evidence(row, &format!("{} of the {roof} roof", small(share))),
        next_step: next_step.into(),
        nature: Nature::Headroom,
        ..Finding::default()
    };
    Some((finding, saved))
}

/// `8`, `3.7`.
fn factor(speedup: f64) -> String {
    format!("{}", (speedup * 10.0).round() / 10.0)
}

fn small(share: f64) -> String {
    if share < 0.01 { "under 1%".into() } else { percent(share) }
}

fn evidence(row: &RooflineRow, reached: &str) -> Vec<String> {
    let pace = row.time_s.zip(row.gflops).map(|(time_s, gflops)| {
        let (time, threads) = (seconds(time_s), counted(row.total_threads as u64, "thread"));
        format!("It takes {time} on {threads}, at {} GFLOP/s and {reached}.", ratio(gflops))
    });
    let traffic = row.dram_bytes.zip(row.dram_bytes_error).map(|(bytes, error)| {
        let [bytes, error, core] = [bytes, error, row.bytes].map(large_bytes);
        format!("By the cache model it moves {bytes} ± {error} at DRAM, for {core} at the core.")
    });
    pace.into_iter().chain(traffic).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(verdict: &'static str, roof: &str, share: f64) -> RooflineRow {
        RooflineRow {
            scope: LOOP,
            function: Some("step".into()),
            file: Some("/src/a.c".into()),
            line: Some(7),
            verdict: Some(verdict),
            judged_by: Some(BY_TIME),
            roof: Some(roof.into()),
            roof_share: Some(share),
            cpu_s: Some(1.0),
            ..RooflineRow::default()
        }
    }

    fn told(row: RooflineRow) -> String {
        tell(&row).map_or(String::new(), |(finding, saved)| format!("{saved:.2} {}", finding.text))
    }

    #[test]
    fn each_verdict_has_its_words_and_its_gain() {
        assert_eq!(
            told(row(MEMORY_BOUND, "dram", 0.92)),
            "0.46 The loop in step (a.c:7) is memory-bound at 92% of DRAM bandwidth."
        );
        assert!(told(row(MEMORY_BOUND, "dram", 0.3)).starts_with("0.70 "));
        assert!(told(row(LATENCY_BOUND, "l2", 0.05)).starts_with("0.75 "));
        let scalar = row(COMPUTE_BOUND, "fp32-scalar", 0.9);
        assert_eq!(
            told(RooflineRow { vector_speedup: Some(8.01), ..scalar }),
            "0.88 The loop in step (a.c:7) is compute-bound but scalar: vectors could give up to 8 ×."
        );
    }

    #[test]
    fn code_near_its_best_or_busy_with_integers_has_no_finding() {
        let wide = row(COMPUTE_BOUND, "fp64-256", 0.9);
        assert_eq!(told(RooflineRow { vector_speedup: Some(1.1), ..wide }), "");
        assert_eq!(told(row("cache-bound", "l2", 0.8)), "");
        let busy = RooflineRow { instructions: 9_000_000_000, ..row(LATENCY_BOUND, "l1", 0.1) };
        assert_eq!(told(busy), "");
    }
}
