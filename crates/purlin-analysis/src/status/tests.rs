//! Diagnoses of made-up ranks: states that no real job holds still in, and sizes that none has here.

use super::state::*;
use super::{Trouble, explain, groups};
use crate::mpi::Site;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use purlin_format::live::Endpoint;
use purlin_format::records::Role;
use std::sync::Arc;

fn call(name: &str, role: Role, need: Need) -> Doing {
    let site = Site { number: name.len() as u32, call: name.into(), role, stack: Vec::new() };
    let site = Arc::new(site);
    let (at_least, is_fresh) = (false, false);
    Doing::Calls(vec![Call { site, need, entered_s: 0.0, waited_s: 5.0, at_least, is_fresh }])
}

fn messages(peers: &[Option<u32>], is_send: bool) -> Need {
    let endpoint = |&rank| Endpoint { rank, tag: Some(7), is_send };
    let message = |peer| Message { endpoint: endpoint(peer), is_known: true, sent: 0 };
    Need::Messages(peers.iter().map(message).collect())
}

fn receive(source: u32) -> Doing {
    call("MPI_Recv", Role::PointToPoint, messages(&[Some(source)], false))
}

fn send(destination: u32) -> Doing {
    call("MPI_Ssend", Role::PointToPoint, messages(&[Some(destination)], true))
}

fn wait_all(sources: &[Option<u32>]) -> Doing {
    call("MPI_Waitall", Role::Completion, messages(sources, false))
}

fn members(finished: impl IntoIterator<Item = u64>) -> Arc<Members> {
    Arc::new(Members { finished: (0..).zip(finished).collect(), is_bridge: false })
}

fn collective(name: &str, members: &Arc<Members>) -> Doing {
    let meeting = Meeting { key: 1, sequence: 1, root: None, members: members.clone() };
    call(name, Role::AllToAll, Need::Collective(meeting))
}

fn working() -> Doing {
    Doing::Outside { last_call: None, place: None }
}

fn job(doings: impl IntoIterator<Item = Doing>) -> Vec<RankState> {
    let doings = Vec::from_iter(doings);
    let world_size = doings.len() as u32;
    let ranks = (0..).zip(doings).map(|(rank, doing)| RankState {
        rank,
        world_size,
        process: rank as usize,
        life: Life::Running,
        doing,
        is_gone: false,
        has_free_thread: false,
        knows_strangers: false,
        posts_receives: false,
        transfers_s: 0.0,
        has_unreceived: false,
        last_ran_s: None,
    });
    ranks.collect()
}

fn troubles(ranks: &[RankState]) -> Vec<Trouble> {
    explain::all(ranks).iter().map(|diagnosis| diagnosis.trouble).collect()
}

#[test]
fn a_ring_of_ten_thousand_is_one_row_and_one_sentence() {
    let ranks = job((0..10_000).map(|rank| receive((rank + 1) % 10_000)));
    let [group] = &groups::of(&ranks, 10_000)[..] else { panic!("several rows") };
    assert_eq!((group.ranks.len(), &*group.peers), (10_000, "from rank+1, tag 7"));
    let [diagnosis] = &explain::all(&ranks)[..] else { panic!("not one diagnosis") };
    assert_eq!(diagnosis.trouble, Trouble::Deadlock);
    assert_eq!(
        diagnosis.sentences,
        ["Ranks 0-9999 wait in MPI_Recv, each for the next: 0 → 1 → 2 → … → 9999 → 0."]
    );
}

#[test]
fn five_thousand_like_cycles_are_one_diagnosis() {
    let [diagnosis] = &explain::all(&job((0..10_000).map(|rank| send(rank ^ 1))))[..] else {
        panic!("not one diagnosis")
    };
    assert_eq!(diagnosis.sentences.last().unwrap(), "The same happens to ranks 2-9999.");
}

#[test]
fn a_collective_of_ten_thousand_leads_to_the_first_cause() {
    let all = members([0; 10_000]);
    let ranks = job((0..10_000).map(|rank| match rank {
        77 => receive(78),
        78 => working(),
        _ => collective("MPI_Barrier", &all),
    }));
    let [diagnosis] = &explain::all(&ranks)[..] else { panic!("not one diagnosis") };
    assert_eq!(diagnosis.title, "Ranks 77-78 have not reached MPI_Barrier");
    assert_eq!(diagnosis.sentences.last().unwrap(), "Rank 78 is outside MPI.");
}

#[test]
fn a_request_that_may_have_completed_closes_no_cycle() {
    let stuck = |third| troubles(&job([wait_all(&[Some(1), Some(2)]), receive(0), third]));
    assert_eq!(stuck(working()), [Trouble::Late]);
    assert_eq!(stuck(receive(1)), [Trouble::Deadlock]);
}

#[test]
fn a_wildcard_waits_for_whoever_can_still_send() {
    let mut ranks = job([wait_all(&[None]), receive(0), working()]);
    assert_eq!(troubles(&ranks), [Trouble::Late]);
    ranks.pop();
    assert_eq!(troubles(&ranks), [Trouble::Late], "an unmeasured rank may send");
    assert_eq!(troubles(&job([wait_all(&[None]), receive(0)])), [Trouble::Deadlock]);
}

#[test]
fn whatever_could_still_end_a_wait_prevents_a_verdict() {
    let changed = |doings: [Doing; 2], change: fn(&mut RankState)| {
        let mut ranks = job(doings);
        change(&mut ranks[1]);
        troubles(&ranks)
    };
    let receives = || [receive(1), receive(0)];
    assert_eq!(changed(receives(), |_| {}), [Trouble::Deadlock]);
    assert_eq!(changed(receives(), |rank| rank.has_free_thread = true), [Trouble::Cycle]);
    assert_eq!(changed(receives(), |rank| rank.transfers_s = 9.0), [Trouble::Cycle]);
    assert_eq!(changed(receives(), |rank| rank.life = Life::Stopped), [Trouble::Late]);
    assert_eq!(changed([send(1), send(0)], |rank| rank.posts_receives = true), [Trouble::Cycle]);
    assert_eq!(changed([send(1), receive(0)], |_| {}), [Trouble::Cycle]);
    let slow = |finished| [collective("MPI_Allreduce", &members(finished)), receive(0)];
    assert_eq!(changed(slow([3, 4]), |_| {}), [Trouble::Cycle], "rank 1 has been there");
    assert_eq!(changed(slow([3, 3]), |_| {}), [Trouble::Deadlock]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_deadlock_is_named_just_when_a_simulation_gets_stuck(
        drawn in prop::collection::vec(prop::collection::vec(0u32..60, 0..3), 1..7),
    ) {
        let size = drawn.len() as u32;
        let sources = Vec::from_iter(drawn.iter().map(|all| Vec::from_iter(all.iter().map(|it| it % size))));
        let mut is_free = Vec::from_iter(sources.iter().map(Vec::is_empty));
        for rank in (0..sources.len()).cycle().take(64) {
            is_free[rank] |= sources[rank].iter().any(|&source| is_free[source as usize]);
        }
        let ranks = job(sources.iter().map(|all| match all.is_empty() {
            true => working(),
            false => wait_all(&Vec::from_iter(all.iter().copied().map(Some))),
        }));
        prop_assert_eq!(troubles(&ranks).contains(&Trouble::Deadlock), is_free.contains(&false));
    }
}
