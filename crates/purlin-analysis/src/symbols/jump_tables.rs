//! The tables through which x86-64 compilers make a `switch` jump.
//!
//! The code is searched for byte patterns and a table's end is guessed, so what is found is only a
//! list of possible targets, which the counts must confirm.

use super::elf::{Elf, Section};
use std::collections::BTreeMap;

/// How far before its jump a table is read from.
const NEAR: usize = 32;
/// How far before it the table's address may be loaded, which is often done outside a loop.
const FAR: u64 = 1 << 16;
const MOST_ENTRIES: u64 = 2048;

/// A jump to an address in a register or in memory.
pub struct IndirectJump {
    /// The first address of its function.
    pub function: u64,
    /// The address after it.
    pub end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Table {
    address: u64,
    /// It has 32-bit distances from itself, not addresses.
    is_relative: bool,
}

/// Each jump's targets, by its end. None if the file has no code, as a debug file has not.
pub fn read(file: &Elf, jumps: &[IndirectJump]) -> Option<BTreeMap<u64, Vec<u64>>> {
    let sections = file.loaded_sections();
    sections.iter().find(|section| section.is_code)?;
    let table_of = |jump: &IndirectJump| {
        let start = jump.function.max(jump.end.saturating_sub(FAR));
        let code = file.bytes(&sections, start..jump.end)?;
        let mut tables = candidates(&code, start).into_iter();
        tables.find(|&table| !targets(file, &sections, table, table.address + 8).is_empty())
    };
    let tables: Vec<_> = jumps.iter().map(table_of).collect();
    let mut starts: Vec<u64> = tables.iter().flatten().map(|table| table.address).collect();
    starts.sort_unstable();
    let read = |table: Table| {
        let next = starts.get(starts.partition_point(|&start| start <= table.address));
        targets(file, &sections, table, next.copied().unwrap_or(u64::MAX))
    };
    let found = tables.iter().map(|table| table.map(read).unwrap_or_default());
    Some(jumps.iter().map(|jump| jump.end).zip(found).collect())
}

/// The tables that the jump at the end of `code` may use, the likeliest first.
fn candidates(code: &[u8], start: u64) -> Vec<Table> {
    let near = code.len().saturating_sub(NEAR);
    let word = |bytes: &[u8]| Some(i64::from(i32::from_le_bytes(*bytes.first_chunk()?)));
    let has_sib = |modrm: u8| modrm & 0x07 == 4 && modrm < 0x80;
    // The register that holds the table's address, or any.
    let mut base = None;
    for at in (near..code.len()).rev() {
        match code[at..] {
            // jmp or mov of [table + 8 * index]
            [0xff | 0x8b, modrm, sib, ref rest @ ..]
                if modrm & 0xc7 == 4 && sib & 0xc7 == 0xc5 && rest.len() >= 4 =>
            {
                let address = word(rest).and_then(|address| address.try_into().ok());
                return Vec::from_iter(
                    address.map(|address| Table { address, is_relative: false }),
                );
            }
            // movsxd of [base + 4 * index]
            [rex @ 0x48..=0x4f, 0x63, modrm, sib, ..] if has_sib(modrm) && sib >> 6 == 2 => {
                base = Some((at, Some((rex & 1) << 3 | sib & 7)));
                break;
            }
            // Unoptimised: cdqe; lea
            [0x48, 0x98, 0x48, 0x8d, ..] => {
                base = Some((at, None));
                break;
            }
            _ => {}
        }
    }
    let Some((used_at, base)) = base else { return Vec::new() };
    let loaded = (0..used_at).rev().filter_map(|at| match code[at..] {
        // lea base, [rip + distance]
        [rex @ (0x48 | 0x4c), 0x8d, modrm, ref rest @ ..]
            if modrm & 0xc7 == 5 && base.is_none_or(|base| base == (rex & 4) << 1 | modrm >> 3) =>
        {
            let address = (start + at as u64 + 7).checked_add_signed(word(rest)?)?;
            Some(Table { address, is_relative: true })
        }
        _ => None,
    });
    loaded.take(4).collect()
}

/// The entries before `end`, as long as they lead to code.
fn targets(file: &Elf, sections: &[Section], table: Table, end: u64) -> Vec<u64> {
    let Table { address, is_relative } = table;
    let size = if is_relative { 4 } else { 8 };
    let end = end.min(address.saturating_add(MOST_ENTRIES * size));
    let bytes = file.bytes(sections, address..end).unwrap_or_default();
    let target = |entry: &[u8]| match is_relative {
        true => address.checked_add_signed(i32::from_le_bytes(entry.try_into().ok()?).into()),
        false => Some(u64::from_le_bytes(entry.try_into().ok()?)),
    };
    let is_code = |target: &u64| {
        sections.iter().any(|section| section.is_code && section.addresses.contains(target))
    };
    let entries = bytes.chunks_exact(size as usize);
    let mut targets: Vec<u64> = entries.map_while(|entry| target(entry).filter(is_code)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}
