//! Off and on, flush, rewind, and reading counters and clocks on demand.

use super::call::Call;
use super::mistakes::Mistake;
use crate::recorder::{Process, Region};
use crate::{mpi, regions, thread};
use purlin_format::records::{Paradigm, Role};

/// Programs switch on to be sure, so a spare call is no mistake.
pub fn on(_: &mut Call) {
    thread::with(|state| state.recorder.set_off(false));
}

pub fn off(_: &mut Call) {
    let was_off = thread::with(|state| {
        let was_off = state.recorder.is_off();
        state.recorder.set_off(true);
        was_off
    });
    if was_off == Some(true) {
        Mistake::OffTwice.warn(format_args!(
            "VT_OFF was called while recording was off; it does not nest, so the next VT_ON holds"
        ));
    }
}

pub fn is_on(call: &mut Call) {
    call.give((thread::with(|state| state.recorder.is_off()) != Some(true)).into());
}

pub fn flush(call: &mut Call) {
    thread::with(|state| state.recorder.flush_now(call.caller()));
}

pub fn update_counters(_: &mut Call) {
    thread::with(|state| state.recorder.update_counters());
}

pub fn set_rewind_mark(_: &mut Call) {
    thread::with(|state| state.recorder.set_rewind_mark());
}

pub fn rewind(call: &mut Call) {
    if let Some(Err(_)) = thread::with(|state| state.recorder.rewind(call.caller())) {
        Mistake::NoRewindMark.warn(format_args!(
            "VT_REWIND was ignored: that thread had not called VT_SET_REWIND_MARK"
        ));
    }
}

pub fn sync_time(_: &mut Call) {
    static SYNC: Region = Region::new("sync time", "VT_API", Role::Other, Paradigm::Measurement);
    let Some(world) = mpi::World::find() else { return };
    let reading = regions::within(&SYNC, || world.compare_clocks());
    if let Some((process, reading)) = Process::running().zip(reading) {
        process.append(&reading);
    }
}
