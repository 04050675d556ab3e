//! The line on which the source defines a function. The line table cannot tell: optimised code
//! starts with whichever statement suits the compiler.

use super::elf::Elf;
use crate::text;
use addr2line::Context;
use addr2line::gimli::{self, AttributeValue, DwAt, EndianSlice, LittleEndian, UnitOffset};

/// From a copy of a function to its abstract form, and from there to its declaration in a class.
const MOST_LINKS: usize = 4;

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'a, 'b> = gimli::UnitRef<'a, Slice<'b>>;

/// For each address, the base name of the file and the line that define its function.
pub fn declarations(files: &[Elf], addresses: &[u64]) -> Vec<Option<(String, u32)>> {
    let read = |file: &Elf| {
        let section =
            |id: gimli::SectionId| Ok::<_, ()>(file.debug_section(id).unwrap_or_default());
        let sections = gimli::DwarfSections::load(section).ok()?;
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
        let context = Context::from_dwarf(dwarf).ok()?;
        Some(addresses.iter().map(|&address| declaration(&context, address)).collect())
    };
    let found = files.iter().filter(|file| file.has_dwarf).find_map(read);
    found.unwrap_or_else(|| vec![None; addresses.len()])
}

fn declaration(context: &Context<Slice>, address: u64) -> Option<(String, u32)> {
    let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
    let mut frames = context.find_frames(address).skip_all_loads().ok()?;
    let entry = std::iter::from_fn(|| frames.next().ok()?).last()?.dw_die_offset?;
    let declared = || match attribute(unit, entry, gimli::DW_AT_decl_file)? {
        AttributeValue::FileIndex(index) => {
            Some((index, attribute(unit, entry, gimli::DW_AT_decl_line)?.udata_value()?))
        }
        _ => None,
    };
    let (index, line) = declared().or_else(|| first_row(unit, address))?;
    let path = unit.attr_string(unit.line_program.as_ref()?.header().file(index)?.path_name());
    let name = text::base_name(&text::from_bytes(path.ok()?.slice())).to_owned();
    Some((name, u32::try_from(line).ok().filter(|&line| line > 0)?))
}

/// The file and line of a function that the compiler made up, such as the body of an OpenMP region.
/// Of several rows for its first address, the later ones are its first statements'.
fn first_row(unit: Unit, address: u64) -> Option<(u64, u64)> {
    let mut rows = unit.line_program.clone()?.rows();
    let mut found = None;
    while let Some((_, row)) = rows.next_row().ok()? {
        match row.address() == address && !row.end_sequence() {
            // A row that is no statement may be left over from the function before.
            true if row.is_stmt() => found = found.or(Some((row.file_index(), row.line()?.get()))),
            false if found.is_some() => break,
            _ => {}
        }
    }
    found
}

fn attribute<'a>(
    unit: Unit<'_, 'a>,
    mut offset: UnitOffset,
    name: DwAt,
) -> Option<AttributeValue<Slice<'a>>> {
    for _ in 0..MOST_LINKS {
        let entry = unit.entry(offset).ok()?;
        if let Some(value) = entry.attr_value(name) {
            return Some(value);
        }
        let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
        let AttributeValue::UnitRef(next) =
            links.iter().find_map(|&link| entry.attr_value(link))?
        else {
            return None;
        };
        offset = next;
    }
    None
}
