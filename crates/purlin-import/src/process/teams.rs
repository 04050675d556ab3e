//! Threads, OpenMP's teams, barriers and locks.

use super::Converter;
use crate::layout::Members;
use crate::otf2::ThreadEvent;
use crate::otf2::encoding::{UNDEFINED, event, paradigm};
use purlin_format::records::Paradigm;
use purlin_format::threads::*;

/// No program nests teams this deep: the trace lacks their ends.
const MAX_NESTING: usize = 64;

/// A team that a thread has started.
pub struct Forked {
    team: u64,
    /// Its communicator, once that thread has begun its own part.
    comm: Option<u32>,
}

/// A thread's part in a team.
pub struct Membership {
    team: u64,
    barriers: u64,
}

fn push<T>(stack: &mut Vec<T>, item: T) {
    if stack.len() == MAX_NESTING {
        stack.remove(0);
    }
    stack.push(item);
}

impl Converter<'_> {
    pub(super) fn thread_event(&mut self, event: ThreadEvent) {
        let is_first = self.current == 0;
        match event {
            ThreadEvent::Fork { requested } => {
                self.teams += 1;
                let (team, requested) =
                    (self.teams, if requested == UNDEFINED { 0 } else { requested });
                push(&mut self.thread().forks, Forked { team, comm: None });
                self.emit(&Fork { team, requested });
            }
            ThreadEvent::Join => match self.thread().forks.pop() {
                Some(_) if self.attributes.unfinished => {}
                Some(Forked { team, .. }) => self.emit(&Join { team }),
                None => self.doubts.leave_out(event::THREAD_JOIN),
            },
            ThreadEvent::TeamBegin { comm } => {
                let begin = self.team_begin(comm);
                let team = begin.map_or(0, |begin| begin.team);
                push(&mut self.thread().teams, Membership { team, barriers: 0 });
                match begin {
                    Some(begin) => self.emit(&begin),
                    None => self.doubts.leave_out(event::THREAD_TEAM_BEGIN),
                }
            }
            ThreadEvent::TeamEnd => match self.thread().teams.pop() {
                Some(_) if self.attributes.unfinished => {}
                Some(Membership { team: team @ 1.., .. }) => self.emit(&TeamEnd { team }),
                _ => self.doubts.leave_out(event::THREAD_TEAM_END),
            },
            ThreadEvent::Acquire { paradigm: model, lock } => {
                let paradigm =
                    if model == paradigm::OPENMP { Paradigm::OpenMp } else { Paradigm::Pthread };
                self.emit(&Acquire { paradigm, lock: lock.into(), holder: None });
            }
            ThreadEvent::Release { paradigm: paradigm::OPENMP, lock } => {
                self.emit(&Release { lock: lock.into() })
            }
            ThreadEvent::Release { .. } => self.doubts.leave_out(event::THREAD_RELEASE_LOCK),
            // A process's first thread was created by none.
            ThreadEvent::Begin(_) | ThreadEvent::End if is_first => {}
            ThreadEvent::Create(number) => self.emit(&ThreadCreate { number }),
            ThreadEvent::Begin(number) => {
                self.thread().created = number;
                self.emit(&ThreadBegin { number, handle: number });
            }
            ThreadEvent::Wait(handle) => self.emit(&ThreadJoin { handle }),
            // The end of a thread that nobody joins has no number.
            ThreadEvent::End => {
                let number = self.thread().created;
                self.emit(&ThreadEnd { number });
            }
        }
    }

    /// A team's communicator serves every team of the same threads. Its first member started it.
    fn team_begin(&mut self, comm: u32) -> Option<TeamBegin> {
        let (all, layout) = (&self.trace.definitions, &self.trace.layout);
        let own = layout.processes[self.number].locations[self.current];
        let members = Members::of(all, all.comms.get(&comm)?.groups[0], own)?;
        let index = members.locations().position(|location| location == Some(own))? as u32;
        let &(process, first) = layout.threads.get(&members.location(0)?)?;
        let forks = &mut self.threads.get_mut(first).filter(|_| process == self.number)?.forks;
        let begun = forks.iter().rposition(|fork| fork.comm == Some(comm)).filter(|_| index > 0);
        let at = begun.or_else(|| forks.iter().rposition(|fork| fork.comm.is_none()))?;
        if index == 0 {
            forks[at].comm = Some(comm);
        }
        Some(TeamBegin { team: forks[at].team, index, size: members.size() })
    }

    /// All members of a team meet the same barriers in the same order.
    pub(super) fn reach_barrier(&mut self) {
        if let Some(part) = self.thread().teams.last_mut().filter(|part| part.team > 0) {
            part.barriers += 1;
            let (object, instance) = (part.team, part.barriers);
            self.emit(&Barrier { paradigm: Paradigm::OpenMp, object, instance });
        }
    }
}
