//! Regions that are marked by hand.

use super::call::Call;
use super::mistakes::Mistake;
use crate::guest::message::printable;
use crate::recorder::{Ended, Region};
use crate::thread;
use purlin_format::records::{Paradigm, Role};

const DEFAULT_GROUP: &[u8] = b"Application";

/// Reads a file and a line.
#[inline]
fn region(call: &mut Call, name: &[u8], group: &[u8]) -> Option<&'static Region> {
    let file = call.optional_name().unwrap_or_default();
    let line = (call.int() as i32).max(0) as u32;
    let line = if file.is_empty() { 0 } else { line };
    Region::named(name, group, file, line, Role::Other, Paradigm::User)
}

#[inline]
fn defined(call: &mut Call) -> Option<&'static Region> {
    let id = call.int();
    let region = Region::from_handle(id).filter(|region| region.paradigm == Paradigm::User);
    if region.is_none() {
        Mistake::RegionId.unknown_id(id, "VT_USER_DEF", "its starts and ends are ignored");
    }
    region
}

pub fn define(call: &mut Call) {
    let has_group = !call.lacks_group();
    let name = call.name();
    let group = has_group.then(|| call.optional_name()).flatten().filter(|name| !name.is_empty());
    let region = region(call, name, group.unwrap_or(DEFAULT_GROUP));
    call.give(region.map_or(0, Region::handle));
}

pub fn start(call: &mut Call) {
    let name = call.name();
    if let Some(region) = region(call, name, DEFAULT_GROUP) {
        begin(call, region);
    }
}

pub fn start_defined(call: &mut Call) {
    if let Some(region) = defined(call) {
        begin(call, region);
    }
}

#[inline]
fn begin(call: &Call, region: &'static Region) {
    if thread::with(|state| state.recorder.begin_region(region, call.caller())).is_none() {
        thread::count_if_interrupting(region);
    }
}

/// Without a name it ends the innermost, as it did in VampirTrace with any.
pub fn end(call: &mut Call) {
    let Some(name) = call.optional_name().filter(|name| !name.is_empty()) else {
        return judge(finish(call, None), b"");
    };
    // The second try is for a region that was started by its id.
    let attempt = |region: Option<_>| region.map_or(Ended::Stray, |_| finish(call, region));
    let ended = match attempt(Region::find(name, DEFAULT_GROUP, Paradigm::User)) {
        Ended::Stray => attempt(Region::find_outside(name, DEFAULT_GROUP, Paradigm::User)),
        ended => ended,
    };
    judge(ended, name);
}

pub fn end_defined(call: &mut Call) {
    if let Some(region) = defined(call) {
        judge(finish(call, Some(region)), region.name);
    }
}

#[inline]
fn finish(call: &Call, region: Option<&'static Region>) -> Ended {
    thread::with(|state| state.recorder.end_region(region, call.caller())).unwrap_or(Ended::Nested)
}

#[inline]
fn judge(ended: Ended, name: &[u8]) {
    if ended != Ended::Nested {
        complain(ended, name);
    }
}

#[cold]
fn complain(ended: Ended, name: &[u8]) {
    let what = match ended {
        Ended::Stray => "but was not open on that thread; such ends are ignored",
        _ => "before the calls or regions within it; they were ended with it",
    };
    Mistake::Nesting.warn(format_args!("the region \"{}\" was ended {what}", printable(name)));
}
