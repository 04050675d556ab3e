//! Threads, OpenMP's teams and locks, and new processes.

use super::{Due, Writer};
use crate::otf2::definitions::Attribute;
use crate::otf2::encoding::{event, paradigm};
use crate::otf2::system::location_of;
use purlin_format::event::Event;
use purlin_format::records::Paradigm;

/// In place of a thread's number: nobody waits for it.
const NEVER_JOINED: u64 = u64::MAX;

impl Writer<'_> {
    pub(super) fn thread_event(&mut self, event: &Event) -> Option<()> {
        let survey = &self.own.survey;
        match *event {
            Event::ThreadCreate(create) => self.life_event(event::THREAD_CREATE, create.number)?,
            Event::ThreadBegin(begin) => self.life_event(event::THREAD_BEGIN, begin.number)?,
            Event::ThreadEnd(end) => {
                let number = survey.joined.get(&end.number).copied().unwrap_or(NEVER_JOINED);
                self.life_event(event::THREAD_END, number)?;
            }
            Event::ThreadJoin(_) => {
                let [number] = self.notes.take().filter(|&[number]| number != u64::MAX)?;
                self.life_event(event::THREAD_WAIT, number)?;
            }
            Event::Fork(fork) => {
                self.put(event::THREAD_FORK, |out| {
                    _ = out.u8(paradigm::OPENMP).u32(fork.requested)
                });
                self.defer(Due::Join(fork.team));
            }
            Event::TeamBegin(begin) => {
                let [seat] = self.notes.take()?;
                let comm = self.own.teams[survey.teams.find(seat as usize, begin.team)?];
                self.put(event::THREAD_TEAM_BEGIN, |out| _ = out.u32(comm));
                self.defer(Due::TeamEnd(begin.team, comm));
            }
            Event::TeamEnd(end) => {
                self.end_in_time(|due| matches!(due, Due::TeamEnd(team, _) if *team == end.team))?;
            }
            Event::Join(join) => {
                self.end_in_time(|due| matches!(due, Due::Join(team) if *team == join.team))?;
            }
            Event::Acquire(acquire) if acquire.paradigm == Paradigm::OpenMp => {
                let lock = self.notes.take()?;
                self.locks.push((acquire.lock, lock));
                self.lock_event(event::THREAD_ACQUIRE_LOCK, lock);
            }
            Event::Release(release) => {
                let held = self.locks.iter().rposition(|held| held.0 == release.lock)?;
                let (_, lock) = self.locks.remove(held);
                self.lock_event(event::THREAD_RELEASE_LOCK, lock);
            }
            // OTF2's lock events need every turn and every release, and these locks have neither.
            Event::Acquire(acquire) if self.is_in(Paradigm::Pthread) => {
                let (tid, threads) = (acquire.holder?, &self.process.threads);
                let holder = threads.iter().position(|thread| thread.record.tid == tid)?;
                self.defer(Due::Attribute(Attribute::Holder, location_of(self.number, holder)));
            }
            Event::Spawn(spawn) if self.is_in(Paradigm::Process) => {
                self.defer(Due::Attribute(Attribute::Child, spawn.pid.into()));
            }
            _ => {}
        }
        Some(())
    }

    fn life_event(&mut self, number: u8, thread: u64) -> Option<()> {
        let comm = self.own.all_threads?;
        self.put(number, |out| _ = out.u32(comm).u64(thread));
        Some(())
    }

    fn lock_event(&mut self, number: u8, [lock, turn]: [u64; 2]) {
        self.put(number, |out| _ = out.u8(paradigm::OPENMP).u32(lock as u32).u32(turn as u32));
    }

    /// Writes an end whose own event has come.
    fn end_in_time(&mut self, is_it: impl Fn(&Due) -> bool) -> Option<()> {
        let (_, due) = self.due.remove(self.due.iter().rposition(|(_, due)| is_it(due))?);
        self.end_team(&due, &[]);
        Some(())
    }

    pub(super) fn end_team(&mut self, due: &Due, marks: &[(Attribute, u64)]) {
        match *due {
            Due::TeamEnd(_, comm) => {
                self.put_with(marks, event::THREAD_TEAM_END, |out| _ = out.u32(comm));
            }
            _ => self.put_with(marks, event::THREAD_JOIN, |out| _ = out.u8(paradigm::OPENMP)),
        }
    }
}
