//! Writing a process's live file, once its events have been read.

use super::Converter;
use super::doubts::Doubt;
use super::thread::id_of;
use crate::layout::{Place, Writer, properties_of};
use purlin_format::imported::Imported;
use purlin_format::io::{File, FileId};
use purlin_format::live::Ending;
use purlin_format::records::*;
use purlin_format::write::PastImage;
use std::io;

impl<'a> Converter<'a> {
    pub(super) fn finish(mut self, damaged: &[(usize, String)]) -> io::Result<()> {
        let clock = self.trace.definitions.clock;
        let start = self.life.start.unwrap_or(clock.origin());
        let end = self.now.max(start);
        let mut is_damaged = vec![false; self.threads.len()];
        for (thread, why) in damaged {
            is_damaged[*thread] = true;
            self.shared.first_damage.get_or_insert_with(|| why.clone());
        }
        for (thread, is_damaged) in is_damaged.into_iter().enumerate() {
            self.current = thread;
            self.end_calls(end, is_damaged);
            self.threads[thread].events.seal(id_of(thread), &self.out)?;
        }
        self.error.take().map_or(Ok(()), Err)?;

        let reading = |ticks| ClockReading { ticks, monotonic: ticks, wall: clock.wall(ticks) };
        let image = self.image();
        self.shared.identities.insert(self.number, self.identities());
        let mut live = self.out.create(&image)?;
        live.append(&reading(start))?;
        let creator = self.trace.archive.anchor.creator.as_bytes().into();
        let general = notes(self.general_doubts()).into();
        live.append(&Imported { creator, dated: clock.date.is_some(), notes: general })?;
        if let Some(cpus) = self.text("purlin::cpus").and_then(cpus_of) {
            live.append(&Affinity { cpus: cpus.into() })?;
        }
        if let Some(Place { rank, size, .. }) = self.place() {
            live.append(&Rank { job: image.job, rank, size, ..Rank::default() })?;
            for mark in self.marks(end, damaged.is_empty()).iter().flatten() {
                live.append(mark)?;
            }
        }
        self.write_calls(&mut live)?;
        self.write_objects(&mut live)?;
        notes(self.own_doubts(damaged)).iter().try_for_each(|note| live.append(note))?;
        let peak_bytes = self.property("purlin::peak_rss_bytes").unwrap_or(0);
        live.finish(reading(end), self.ending(), peak_bytes, self.life.paused_until(end));
        Ok(())
    }

    fn group_number(&self) -> u32 {
        self.trace.layout.processes[self.number].group
    }

    fn property(&self, name: &str) -> Option<u64> {
        let all = &self.trace.definitions;
        all.number_in(properties_of(all, self.group_number()), name)
    }

    pub(super) fn text(&self, name: &str) -> Option<&'a str> {
        let all = &self.trace.definitions;
        str::from_utf8(all.text_in(properties_of(all, self.group_number()), name)?).ok()
    }

    /// EZTrace defines a world of one for a program without MPI.
    fn place(&self) -> Option<Place> {
        let uses_mpi = self.tree.nodes.iter().any(|entry| entry.is_site);
        let layout = &self.trace.layout;
        let place = layout.processes[self.number].place;
        place.filter(|place| place.size > 1 || uses_mpi || layout.writer != Writer::EzTrace)
    }

    fn image(&self) -> Image<'a> {
        let (all, layout) = (&self.trace.definitions, &self.trace.layout);
        let (mut host, mut command) =
            (layout.host(all, self.group_number()), self.life.command.clone());
        if layout.writer == Writer::EzTrace {
            command = [std::mem::take(&mut host), b"\0"].concat();
        }
        let [(pid, started), (parent_pid, parent_started)] = self.identities();
        let job = self.place().map(|place| place.job);
        let job = job.or(self.property("purlin::job").filter(|job| layout.mpi_jobs.contains(job)));
        Image {
            host: host.into(),
            pid,
            started,
            parent_pid,
            parent_started,
            command: if command == b"\0" { Vec::new() } else { command }.into(),
            job: job.map_or_else(Vec::new, |job| format!("imported {job}").into_bytes()).into(),
            trace: true,
            depth: self.tree.depth.max(1),
            ..Image::default()
        }
    }

    /// Its pid and start time, and its parent's. The times are made up: they tell processes apart,
    /// and an image shares both with the one that it replaced.
    fn identities(&self) -> [(u32, u64); 2] {
        let (all, layout) = (&self.trace.definitions, &self.trace.layout);
        let pid = self.property("purlin::pid").map(|pid| pid as u32).or(self.life.pid).unwrap_or(0);
        let creator = all.location_groups.get(&self.group_number()).map(|group| group.creator);
        let parent = creator.and_then(|creator| layout.process_of(creator.into()));
        let of_parent = parent.and_then(|parent| self.shared.identities.get(&parent).copied());
        match of_parent.unwrap_or_default() {
            replaced @ [(same, _), _] if same == pid && pid != 0 && self.is_own_export() => {
                replaced
            }
            [parent, _] => [(pid, self.number as u64 + 1), parent],
        }
    }

    fn ending(&self) -> Ending {
        let signal = self.text("purlin::ending").and_then(|text| text.strip_prefix("signal "));
        let signal = signal.and_then(|number| number.parse().ok()).map(Ending::Signal);
        signal.or(self.life.status.map(Ending::Exit)).unwrap_or(Ending::Unknown)
    }

    /// A trace without `MPI_Init` began after it, and if it is whole, ended before `MPI_Finalize`.
    fn marks(&self, end: u64, is_whole: bool) -> [Option<Mark>; 2] {
        let life = &self.life;
        let has = |role| self.tree.nodes.iter().any(|entry| entry.is_site && entry.role == role);
        if has(Role::Startup) || self.tree.nodes.is_empty() {
            return [life.mpi_started.clone(), life.mpi_finishing.clone()];
        }
        let is_waiting = self.threads.iter().any(|thread| thread.pending.is_some());
        let finishing = (is_whole && !is_waiting).then(|| life.mark(MarkKind::MpiFinishing, end));
        [life.first_call.clone(), life.mpi_finishing.clone().or(finishing)]
    }

    fn write_calls(&self, live: &mut PastImage) -> io::Result<()> {
        let tree = &self.tree;
        tree.regions.iter().try_for_each(|region| live.append(region))?;
        tree.frames.values().try_for_each(|frame| live.append(frame))?;
        // Readers look for a node's thread among the newest.
        let mut nodes = Vec::from_iter(&tree.nodes);
        nodes.sort_by_key(|entry| entry.node.thread);
        let mut nodes = nodes.into_iter().peekable();
        for (number, thread) in self.threads.iter().enumerate() {
            let id = id_of(number);
            let record = Thread { id, tid: 0, started: number as u64, created: thread.created };
            live.append_thread(&record, thread.events.chunks(), thread.pending)?;
            while let Some(entry) = nodes.next_if(|entry| entry.node.thread == id) {
                match entry.is_site {
                    true => live.append(&entry.node)?,
                    false => live.append_node(&entry.node, entry.calls)?,
                }
            }
        }
        for (&(node, flow, byte_bits, size_bits), totals) in &tree.buckets {
            let bucket = Bucket { node, flow, byte_bits, size_bits, ..Bucket::default() };
            live.append_bucket(&bucket, totals)?;
        }
        Ok(())
    }

    fn write_objects(&self, live: &mut PastImage) -> io::Result<()> {
        self.comms.groups.iter().try_for_each(|group| live.append(group))?;
        self.comms.list.iter().try_for_each(|comm| live.append(&comm.record))?;
        self.comms.user_comms.iter().try_for_each(|comm| live.append(comm))?;
        self.counters.list.iter().try_for_each(|counter| live.append(counter))?;
        for (&(thread, rank), &traffic) in &self.mpi.peers {
            live.append_cell(&Peer { thread: id_of(thread), epoch: 0, rank }, traffic)?;
        }
        for (&(path, totals), id) in self.files.list.iter().zip(1..) {
            let [a, b, c, d, e, f, g] = totals.to_words();
            let file = File { id: FileId(id), path: path.into() };
            live.append_cell(&file, [1, a, b, c, d, e, f, g])?;
        }
        Ok(())
    }
}

fn notes(doubts: Vec<Doubt>) -> Vec<Note<'static>> {
    let note =
        |(kind, text): Doubt| Note { kind: kind.as_bytes().into(), text: text.into_bytes().into() };
    doubts.into_iter().map(note).collect()
}

/// The numbers of a list such as `0,4-7`.
fn cpus_of(list: &str) -> Option<Vec<u32>> {
    const MOST: usize = 1 << 16;
    let ranges = list.split(',').map(|part| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    });
    Some(ranges.collect::<Option<Vec<_>>>()?.into_iter().flatten().take(MOST).collect())
}
