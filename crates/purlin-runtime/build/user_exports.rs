//! The user API's symbols: each function's C name, and every name that a Fortran compiler gives it.

use std::fmt::Write;

/// The stem of the name, the body in `src/user`, whether C has the function, and its arguments in
/// Fortran, less the texts' lengths, if Fortran has it.
const FUNCTIONS: &[(&str, &str, bool, Option<u8>)] = &[
    ("start", "regions::start", true, Some(3)),
    ("end", "regions::end", true, Some(1)),
    ("def", "regions::define", true, Some(5)),
    ("start2", "regions::start_defined", true, Some(1)),
    ("end2", "regions::end_defined", true, Some(1)),
    ("start_id", "regions::start_defined", true, Some(1)),
    ("end_id", "regions::end_defined", true, Some(1)),
    ("trace_on", "control::on", true, Some(0)),
    ("trace_off", "control::off", true, Some(0)),
    ("is_trace_on", "control::is_on", true, Some(1)),
    ("buffer_flush", "control::flush", true, Some(0)),
    ("timesync", "control::sync_time", true, Some(0)),
    ("update_counter", "control::update_counters", true, Some(0)),
    ("set_rewind_mark", "control::set_rewind_mark", true, Some(0)),
    ("rewind", "control::rewind", true, Some(0)),
    ("count_group_def", "counters::define_group", true, Some(2)),
    ("count_def", "counters::define", true, Some(5)),
    ("count_signed_val", "counters::signed", true, None),
    ("count_unsigned_val", "counters::unsigned", true, None),
    ("count_float_val", "counters::float", true, None),
    ("count_double_val", "counters::double", true, Some(2)),
    ("count_integer_val", "counters::integer", false, Some(2)),
    ("count_integer8_val", "counters::signed", false, Some(2)),
    ("count_real_val", "counters::float", false, Some(2)),
    ("marker_def", "markers::define", true, Some(3)),
    ("marker", "markers::mark", true, Some(2)),
    ("comment", "markers::comment", true, Some(1)),
    ("comment_def", "markers::definition_comment", true, Some(1)),
    ("msg_comm_def", "messages::define_comm", true, Some(2)),
    ("msg_send", "messages::send", true, Some(3)),
    ("msg_recv", "messages::receive", true, Some(3)),
];

fn fortran_names(stem: &str) -> Vec<String> {
    let mut names =
        vec![format!("VT_USER_{}__", stem.to_uppercase()), format!("VT_User_{stem}___f")];
    names.extend(["", "_", "__"].map(|tail| format!("vt_user_{stem}__{tail}")));
    // VampirTrace miscased these two.
    if let Some(kind @ ("real" | "double")) = stem.split('_').nth(1) {
        names.push(format!("VT_USER_COUNT_{kind}_VAL__"));
    }
    names
}

/// The source of `SLOTS` and the entry points.
pub fn source() -> String {
    let (mut slots, mut symbols) = (Vec::new(), String::new());
    for &(stem, body, in_c, in_fortran) in FUNCTIONS {
        let c = in_c.then(|| (None, vec![format!("VT_User_{stem}__")]));
        let fortran = in_fortran.map(|arity| (Some(arity), fortran_names(stem)));
        for (arity, names) in c.into_iter().chain(fortran) {
            names.iter().for_each(|name| _ = writeln!(symbols, "{name} = {},", slots.len()));
            slots.push(format!("Slot::new({body}, {arity:?}),\n"));
        }
    }
    format!(
        "static SLOTS: [Slot; {}] = [\n{}];\n\
         #[cfg(guest)]\ncrate::arch::entry_points! {{ SLOTS, dispatch;\n{symbols}}}\n",
        slots.len(),
        slots.concat(),
    )
}
