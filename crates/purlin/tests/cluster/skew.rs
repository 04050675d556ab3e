//! Makes a host's recorded clocks wrong, since no namespace moves the TSC or the wall clock.

use std::fs;
use std::path::Path;

use purlin_format::codec::{Decoder, Encoder, Field};
use purlin_format::live::{Framing, check, checked_value, header, words_of};
use purlin_format::records::{ClockReading, Record};
use purlin_format::user::TimeSync;

/// The hours by which each node's wall clock is ahead, and its clocks' drift.
pub const SKEWS: [(&str, f64, f64); 3] =
    [("node1", 0.0, 0.0), ("node2", 5.0, 100e-6), ("node3", -3.0, -100e-6)];

/// Skews a run whose ranks took turns among the nodes.
pub fn inject(run: &Path) {
    for file in run.join("processes").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let node = SKEWS.iter().position(|(node, ..)| name.starts_with(node));
        if let Some(node) = node.filter(|_| name.ends_with(".live")) {
            let mut bytes = fs::read(&file).unwrap();
            rewrite(&mut bytes, node);
            fs::write(file, bytes).unwrap();
        }
    }
}

fn drifted(monotonic: u64, node: usize) -> u64 {
    monotonic.wrapping_add_signed((monotonic as f64 * SKEWS[node].2) as i64)
}

fn rewrite(bytes: &mut [u8], node: usize) {
    let ahead = |wall: u64| wall.wrapping_add_signed((SKEWS[node].1 * 3600e9) as i64);
    for ending in [header::OWN_ENDING, header::OBSERVED_ENDING] {
        edit_checked(bytes, ending, |[code, time, wall]| [code, drifted(time, node), ahead(wall)]);
    }
    for pulse in [header::PULSE, header::PULSE + 6] {
        edit_checked(bytes, pulse, |[serial, ticks, time, wall, peak]| {
            [serial, ticks, drifted(time, node), ahead(wall), peak]
        });
    }
    let mut offset = 8 * header::WORDS;
    while let Some([first]) = words_of(&bytes[offset..]) {
        let framing = Framing::from_word(first);
        let record = &mut bytes[offset..];
        edit_record(record, |it: ClockReading| ClockReading {
            monotonic: drifted(it.monotonic, node),
            wall: ahead(it.wall),
            ..it
        });
        edit_record(record, |it: TimeSync| TimeSync {
            asked: drifted(it.asked, node),
            answer: drifted(it.answer, it.peer as usize % SKEWS.len()),
            answered: drifted(it.answered, node),
            ..it
        });
        offset += 8 * framing.map_or(1, Framing::words);
    }
}

fn edit_checked<const N: usize>(
    bytes: &mut [u8],
    word: usize,
    edit: impl Fn([u64; N]) -> [u64; N],
) {
    if let Some(value) = checked_value(&bytes[8 * word..]).map(edit) {
        let words = [&value[..], &[check(&value)]].concat();
        let new = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
        bytes[8 * word..][..new.len()].copy_from_slice(&new);
    }
}

/// The nodes' monotonic clocks are set so that these numbers keep their lengths.
fn edit_record<R: Record>(record: &mut [u8], edit: impl Fn(R) -> R) {
    let Some([first, seal]) = words_of(record) else { return };
    let Some(framing) = Framing::from_word(first).filter(|it| it.tag == R::TAG) else { return };
    let fields = &mut record[16..][..framing.field_bytes];
    let edited = edit(Field::get(&mut Decoder::new(fields)).unwrap());
    let mut encoder = Encoder::new(fields);
    edited.put(&mut encoder);
    assert_eq!(encoder.length(), framing.field_bytes);
    let seal = framing.seal(seal as u32, fields);
    record[8..16].copy_from_slice(&seal.to_le_bytes());
}
