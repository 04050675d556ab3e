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
    let line = attribute(unit, entry, gimli::DW_AT_decl_line)?.udata_value()?;
    let AttributeValue::FileIndex(index) = attribute(unit, entry, gimli::DW_AT_decl_file)? else {
        return None;
    };
    let path = unit.attr_string(unit.line_program.as_ref()?.header().file(index)?.path_name());
    let name = text::base_name(&text::from_bytes(path.ok()?.slice())).to_owned();
    Some((name, u32::try_from(line).ok().filter(|&line| line > 0)?))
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
