//! What is recorded of a team and of its threads, whichever runtime tells of them.
//!
//! No runtime tells a worker when the barrier at a parallel region's end is over: it sleeps on
//! there until it has work again. So the team's first thread writes that time into the worker's
//! words in the live file. The worker leaves its regions at that time when it wakes, and if it
//! never does, readers do the same.

use super::{CRITICAL_BODY, Construct, IMPLICIT_BARRIER, PARALLEL, TASK};
use crate::arch::Registers;
use crate::interpose::{trace, with_state};
use crate::recorder::{Recorder, Region};
use crate::thread::{self, State};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};
use purlin_format::records::Paradigm;
use purlin_format::threads::{self as events, Worker};

/// Bounds what a wild `num_threads` allocates.
const MAX_WORKERS: usize = 1 << 16;

type IdleSince = [AtomicU64; Worker::WORDS];

static TEAMS: AtomicU64 = AtomicU64::new(0);

/// One run of a parallel region. Its first thread owns it from [`Member::fork`] to [`Member::join`].
#[derive(Default)]
pub struct Team {
    number: u64,
    place: usize,
    region: Option<&'static Region>,
    last_barrier: Option<&'static Region>,
    /// By number in the team.
    workers: Vec<AtomicPtr<IdleSince>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Team,
    Wait,
    CriticalBody,
    /// With the runtime's name for the task that it has interrupted.
    Task(usize),
}

struct Membership {
    team: u64,
    place: usize,
    last_barrier: Option<&'static Region>,
    barriers: u64,
    /// For the team's first thread: the team, and its size.
    leads: Option<(NonNull<Team>, usize)>,
}

#[derive(Default)]
pub struct PerThread {
    open: Vec<(Kind, Option<&'static Region>)>,
    /// One for each open [`Kind::Team`].
    teams: Vec<Membership>,
    idle_since: Option<&'static IdleSince>,
    #[expect(clippy::vec_box, reason = "a team is lent out by its address")]
    spare: Vec<Box<Team>>,
    /// See [`super::gomp`].
    pub(super) unfinished: Vec<(NonNull<super::gomp::Body>, usize)>,
}

/// A thread, for a short while.
pub struct Member<'a> {
    recorder: &'a mut Recorder,
    pub own: &'a mut PerThread,
}

#[inline(always)]
pub fn with_member<T>(work: impl FnOnce(&mut Member) -> T) -> Option<T> {
    with_state(|state| work(&mut Member::awake(state)))
}

/// Begins the calling thread's part in a team.
///
/// # Safety
/// The team must not have been joined.
pub unsafe fn begin_part(team: NonNull<Team>, index: u32, size: u32) -> Option<()> {
    // The runtime may have made this worker within an MPI call.
    thread::include();
    // SAFETY: the caller vouches for it, and until then nobody changes a team but atomically.
    let shared = unsafe { team.as_ref() };
    let idle_since = with_member(|member| member.begin_part(team, shared, index, size));
    let words = idle_since.flatten().map_or(null_mut(), |words| (&raw const *words).cast_mut());
    // Most often the same worker had this place before, and the line can stay in all caches.
    if let Some(place) =
        shared.workers.get(index as usize).filter(|place| place.load(Relaxed) != words)
    {
        place.store(words, Release);
    }
    idle_since.map(drop)
}

pub fn trace_acquired(recorder: &mut Recorder, lock: u64) {
    trace(recorder, &events::Acquire { paradigm: Paradigm::OpenMp, lock, holder: None });
}

pub fn at_exit(state: &mut State) {
    let mut member = Member::awake(state);
    member.end_all(member.recorder.now());
}

impl<'a> Member<'a> {
    /// First ends what was open when the thread's last team ended.
    #[inline(always)]
    fn awake(state: &'a mut State) -> Self {
        let mut member = Self { recorder: &mut state.recorder, own: &mut state.openmp };
        if let Some(words) = member.own.idle_since
            && let time @ 1.. = words[0].load(Acquire)
        {
            member.end_all(time);
            words.iter().for_each(|word| word.store(0, Release));
        }
        member
    }

    fn end_all(&mut self, time: u64) {
        while !self.own.open.is_empty() {
            self.end_innermost(time);
        }
    }

    pub fn fork(&mut self, place: usize, requested: u32) -> NonNull<Team> {
        let mut team = self.own.spare.pop().unwrap_or_default();
        team.number = TEAMS.fetch_add(1, Relaxed) + 1;
        (team.place, team.region) = (place, PARALLEL.at(place));
        team.last_barrier = IMPLICIT_BARRIER.at(place);
        let workers = team.workers.len().max(MAX_WORKERS.min(requested as usize));
        team.workers.resize_with(workers, AtomicPtr::default);
        trace(self.recorder, &events::Fork { team: team.number, requested });
        Box::leak(team).into()
    }

    /// # Safety
    /// The team must come from [`Self::fork`], and all its threads have reached its last barrier.
    pub unsafe fn join(&mut self, team: NonNull<Team>) {
        // SAFETY: the caller vouches for it.
        let team = unsafe { Box::from_raw(team.as_ptr()) };
        while self.own.teams.iter().any(|membership| membership.team == team.number) {
            self.end_innermost(self.recorder.now());
        }
        trace(self.recorder, &events::Join { team: team.number });
        self.own.spare.push(team);
    }

    fn begin_part(
        &mut self,
        address: NonNull<Team>,
        team: &Team,
        index: u32,
        size: u32,
    ) -> Option<&'static IdleSince> {
        if index != 0 {
            if !self.own.open.is_empty() {
                self.end_all(self.recorder.now());
            }
            if self.own.idle_since.is_none() {
                self.own.idle_since = self.recorder.worker_words();
            }
        }
        trace(self.recorder, &events::TeamBegin { team: team.number, index, size });
        self.own.teams.push(Membership {
            team: team.number,
            place: team.place,
            last_barrier: team.last_barrier,
            barriers: 0,
            leads: (index == 0).then_some((address, size as usize)),
        });
        self.begin(Kind::Team, team.region);
        self.own.idle_since.filter(|_| index != 0)
    }

    #[inline(always)]
    pub fn begin(&mut self, kind: Kind, region: Option<&'static Region>) {
        self.own.open.push((kind, region));
        if let Some(region) = region {
            self.recorder.begin_region(region, Registers::here());
        }
    }

    pub fn innermost(&self) -> Option<Kind> {
        self.own.open.last().map(|&(kind, _)| kind)
    }

    /// Does nothing if the beginning went unrecorded.
    #[inline(always)]
    pub fn end(&mut self, kind: Kind) {
        if self.innermost() == Some(kind) {
            self.end_innermost(self.recorder.now());
        }
    }

    fn end_innermost(&mut self, time: u64) {
        let Some((kind, region)) = self.own.open.pop() else { return };
        if let Some(region) = region {
            self.recorder.end_region_at(Some(region), time, Registers::here());
        }
        let Some(membership) = self.own.teams.pop_if(|_| kind == Kind::Team) else { return };
        self.recorder.event(time, &events::TeamEnd { team: membership.team });
        if let Some((team, size)) = membership.leads {
            // SAFETY: this thread owns the team, and ends its part before it joins it.
            let workers = unsafe { team.as_ref() }.workers.iter().take(size).skip(1);
            // SAFETY: such words are mapped for good.
            for words in workers.filter_map(|words| unsafe { words.load(Acquire).as_ref() }) {
                words.iter().rev().for_each(|word| word.store(time, Release));
            }
        }
    }

    /// A construct's region. Without a place of its own, it has that of its parallel region.
    #[inline(always)]
    pub fn region(&self, construct: Construct, place: Option<usize>) -> Option<&'static Region> {
        construct.at(place.or(self.own.teams.last().map(|membership| membership.place))?)
    }

    /// Arrives at a barrier, which [`Kind::Wait`] ends. Outside a team there is nobody to wait for.
    #[inline(always)]
    pub fn begin_barrier(&mut self, region: Option<&'static Region>) {
        let Some(membership) = self.own.teams.last_mut() else {
            return self.begin(Kind::Wait, None);
        };
        membership.barriers += 1;
        let (object, instance) = (membership.team, membership.barriers);
        self.begin(Kind::Wait, region);
        trace(self.recorder, &events::Barrier { paradigm: Paradigm::OpenMp, object, instance });
    }

    pub fn last_barrier(&self) -> Option<&'static Region> {
        self.own.teams.last()?.last_barrier
    }

    pub fn acquired(&mut self, lock: u64) {
        trace_acquired(self.recorder, lock);
    }

    pub fn releasing(&mut self, lock: u64) {
        trace(self.recorder, &events::Release { lock });
    }

    /// Ends the wait for a critical section, and begins its body.
    pub fn enter_critical(&mut self, lock: u64, place: Option<usize>) {
        self.acquired(lock);
        self.end(Kind::Wait);
        self.begin(Kind::CriticalBody, self.region(CRITICAL_BODY, place));
    }

    pub fn leave_critical(&mut self, lock: u64) {
        self.releasing(lock);
        self.end(Kind::CriticalBody);
    }

    pub fn begin_task(&mut self, interrupted: usize) {
        self.begin(Kind::Task(interrupted), Some(&TASK));
    }
}
