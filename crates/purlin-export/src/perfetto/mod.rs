//! Perfetto's protobuf trace: a track for each thread, grouped by process.

mod events;
mod receives;
mod samples;
mod sequence;
mod wire;

use crate::remarks;
use crate::user_messages::Pairs;
use purlin_analysis::job::rank_of;
use purlin_analysis::timeline::Timeline;
use purlin_analysis::{Analysis, text};
use sequence::{Sequence, Value, track};
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::Path;

/// Above every id that Linux gives.
const FIRST_SPARE_ID: u32 = 1 << 22;
const REMARKS_TRACK: u64 = 1;

/// Writes the file `path`.
pub fn write(analysis: &Analysis, path: &Path) -> io::Result<()> {
    let processes = Vec::from_iter(0..analysis.run.processes.len());
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let pairs = Pairs::find(Timeline::of(analysis), &processes, folder)?;
    let mut file = File::create(path)?;

    let mut out = Sequence::start(&mut file, 1);
    for (index, remark) in remarks::about(analysis, &processes).into_iter().enumerate() {
        if index == 0 {
            out.track(REMARKS_TRACK, |track| track.text(track::NAME, "Purlin's remarks"));
        }
        let arguments = [("text", Value::Text(remark))];
        out.instant((REMARKS_TRACK, 0), ["remark", "remark"], &arguments, None)?;
    }
    out.flush()?;

    let mut ids = Ids::default();
    for number in processes {
        let mut out = Sequence::start(&mut file, number as u32 + 2);
        describe(analysis, number, &mut ids, &mut out);
        events::write(analysis, number, &pairs, &mut out)?;
        out.flush()?;
    }
    Ok(())
}

/// A process's track 0 is its own. Its threads' follow, and then those of counters and samples.
fn uuid(process: usize, track: usize) -> u64 {
    // Small numbers make small packets.
    let sum = (process + track) as u64;
    REMARKS_TRACK + 1 + sum * (sum + 1) / 2 + track as u64
}

/// The kernel's ids, but unique: Perfetto would merge those that hosts, or `exec`, repeat.
#[derive(Default)]
struct Ids(HashSet<u32>);

impl Ids {
    fn claim(&mut self, id: u32) -> u32 {
        let is_free = (1..FIRST_SPARE_ID).contains(&id) && !self.0.contains(&id);
        let id = if is_free { id } else { FIRST_SPARE_ID + self.0.len() as u32 };
        self.0.insert(id);
        id
    }
}

fn describe(analysis: &Analysis, number: usize, ids: &mut Ids, out: &mut Sequence) {
    let process = &analysis.run.processes[number];
    let has_jobs = analysis.jobs.iter().filter(|job| job.size.is_some()).nth(1).is_some();
    let name = match rank_of(process) {
        Some(rank) if has_jobs => format!("job {} rank {rank}", process.job),
        Some(rank) => format!("rank {rank}"),
        None => {
            let program = text::from_bytes(&process.image.executable);
            format!("process {number} ({})", text::base_name(&program))
        }
    };
    let pid = ids.claim(process.image.pid);
    out.track(uuid(number, 0), |track| {
        track.message(track::PROCESS, |out| {
            for word in process.arguments() {
                out.text(track::COMMAND, &text::from_bytes(word));
            }
            out.text(track::PROCESS_LABEL, &text::from_bytes(&process.image.host));
            out.number(track::SORT_INDEX, number as u64);
            out.number(track::PID, pid).text(track::PROCESS_NAME, &name)
        })
    });
    for (thread, info) in process.threads.iter().enumerate() {
        let is_main = thread == 0 && info.record.tid == process.image.pid;
        let tid = if is_main { pid } else { ids.claim(info.record.tid) };
        out.track(uuid(number, thread + 1), |track| {
            track.number(track::PARENT, uuid(number, 0)).message(track::THREAD, |out| {
                out.number(track::PID, pid).number(track::TID, tid);
                out.text(track::THREAD_NAME, &format!("thread {thread}"))
            })
        });
    }
}
