//! The program's own messages. They name no peer, and OTF2's must.

use super::definitions::Definitions;
use super::encoding::paradigm;
use super::survey::Survey;
use super::system::System;
use purlin_analysis::text;
use purlin_format::read::Run;
use purlin_format::user::UserCommId;
use std::collections::HashMap;

/// The communicators all have every location, so a rank is an index in [`System::locations`].
#[derive(Default)]
pub struct UserMessages {
    /// By process.
    pub comms: HashMap<(usize, UserCommId), u32>,
    /// By a location's index, the peer of each of its messages in turn.
    pub peers: HashMap<usize, Vec<Option<u32>>>,
}

/// A send or a receive. Sorting puts a communicator's and tag's sends before its receives.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    channel: (u32, u32),
    received: bool,
    time: u64,
    location: u32,
    turn: u32,
}

impl UserMessages {
    /// Pairs the sends and receives of each communicator and tag in order of time.
    pub fn pair(
        run: &Run,
        surveys: &mut [Survey],
        system: &mut System,
        definitions: &mut Definitions,
    ) -> Self {
        let (mut all, mut by_name, mut sides) = (Self::default(), HashMap::new(), Vec::new());
        for (number, (process, survey)) in run.processes.iter().zip(surveys).enumerate() {
            for comm in process.user_comms.values() {
                let id = *by_name.entry(&comm.name).or_insert_with(|| {
                    let (name, members) = (text::from_bytes(&comm.name), 0..system.locations.len());
                    system.define_team(definitions, &name, paradigm::USER, members)
                });
                all.comms.insert((number, comm.id), id);
            }
            for (thread, time, message) in std::mem::take(&mut survey.user_messages) {
                let location = system.first_location[number] as u32 + thread;
                let peers = all.peers.entry(location as usize).or_default();
                let (turn, received) = (peers.len() as u32, message.received);
                peers.push(None);
                if let Some(&comm) = all.comms.get(&(number, message.comm)) {
                    sides.push(Side {
                        channel: (comm, message.tag),
                        received,
                        time,
                        location,
                        turn,
                    });
                }
            }
        }
        sides.sort_unstable();
        for channel in sides.chunk_by(|a, b| a.channel == b.channel) {
            let (sends, receives) = channel.split_at(channel.partition_point(|it| !it.received));
            for (own, other) in sends.iter().zip(receives).chain(receives.iter().zip(sends)) {
                let peers = all.peers.entry(own.location as usize).or_default();
                peers[own.turn as usize] = Some(other.location);
            }
        }
        all
    }
}
