//! The tables through which compilers make a `switch` jump.

use crate::x86_64::kernel;
use alloc::vec::Vec;
use iced_x86::{Code, FlowControl, Instruction, Mnemonic, Register};

const MOST_ENTRIES: usize = 4096;
/// The instructions before a jump that may compute its target.
const NEAR: usize = 12;

#[derive(Clone, Copy)]
struct Table {
    address: usize,
    /// It has 32-bit distances from itself, not addresses.
    is_relative: bool,
}

impl Table {
    /// The entries before `end`, as long as they can be read.
    fn targets(self, end: usize) -> impl Iterator<Item = usize> {
        let entries = (self.address..end).step_by(if self.is_relative { 4 } else { 8 });
        entries.take(MOST_ENTRIES).map_while(move |entry| match self.is_relative {
            // An aligned word never reaches into the next page.
            true => kernel::read_words(entry & !7).map(|[word]| {
                self.address.wrapping_add_signed((word >> (8 * (entry & 4))) as i32 as isize)
            }),
            false => kernel::read_words(entry).map(|[target]| target),
        })
    }
}

/// The targets of each `switch`, by the address of its jump; `None` if one's table is not found.
pub fn cases(
    code: &[Instruction],
    is_own: impl Fn(usize) -> bool,
) -> Option<Vec<(u64, Vec<usize>)>> {
    let mut tables = Vec::new();
    let leads_here = |table: &Table| table.targets(usize::MAX).next().is_some_and(&is_own);
    for (index, jump) in code.iter().enumerate() {
        if jump.flow_control() != FlowControl::IndirectBranch {
            continue;
        }
        let source = source_of(&code[..=index]);
        if source.mnemonic() == Mnemonic::Add && source.op1_register().is_gpr64() {
            // The table's address is often loaded outside a loop, which may be further on.
            let (before, after) = code.split_at(index);
            let loads = before.iter().rev().chain(after).filter(|load| {
                load.code() == Code::Lea_r64_m
                    && load.is_ip_rel_memory_operand()
                    && [source.op0_register(), source.op1_register()].contains(&load.op0_register())
            });
            let table = |load: &Instruction| Table {
                address: load.ip_rel_memory_address() as usize,
                is_relative: true,
            };
            tables.push((jump.ip(), loads.map(table).find(leads_here)?));
        } else if matches!(source.code(), Code::Jmp_rm64 | Code::Mov_r64_rm64)
            && (source.memory_base(), source.memory_index_scale()) == (Register::None, 8)
        {
            // One that leads elsewhere holds functions, for a tail call.
            let address = source.memory_displacement64() as usize;
            let table = Some(Table { address, is_relative: false }).filter(leads_here);
            tables.extend(table.map(|table| (jump.ip(), table)));
        }
    }
    let read = |&(jump, table): &(u64, Table)| {
        let starts = tables.iter().map(|(_, other)| other.address);
        let end = starts.filter(|&start| start > table.address).min().unwrap_or(usize::MAX);
        (jump, table.targets(end).take_while(|&target| is_own(target)).collect())
    };
    Some(tables.iter().map(read).collect())
}

/// The instruction that gives the jump at the end of `code` its target: that jump, if no other.
fn source_of(code: &[Instruction]) -> &Instruction {
    let (jump, before) = (&code[code.len() - 1], &code[..code.len() - 1]);
    let near = before.iter().rev().take(NEAR);
    let mut near = near.take_while(|one| one.flow_control() == FlowControl::Next);
    let register = jump.op0_register();
    near.find(|one| register.is_gpr64() && one.op0_register().full_register() == register)
        .unwrap_or(jump)
}
