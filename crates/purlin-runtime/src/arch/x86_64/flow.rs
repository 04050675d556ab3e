//! Where control can go from one instruction of a loaded object.

use crate::guest::loader::Object;
use iced_x86::{Decoder, FlowControl, Instruction, Mnemonic};

/// An import is known by the word that holds its address.
pub enum Flow {
    /// To the next instruction, or to a branch's target.
    To([Option<usize>; 2]),
    /// Into a function, and back to `next`.
    Call { import: Option<usize>, next: usize },
    /// Back to the caller, perhaps by way of an import that is jumped to.
    Return { import: Option<usize> },
}

fn decode(object: &Object, address: usize) -> Option<Instruction> {
    let code =
        object.has_code_in(&(address..address + 1)).then(|| object.memory_from(address))??;
    Some(Decoder::try_with_ip(64, code, address as u64, 0).ok()?.decode())
}

/// The import that a call or a jump leads to, directly or through a stub.
fn import_of(object: &Object, branch: &Instruction) -> Option<usize> {
    let word = |branch: &Instruction| {
        branch.is_ip_rel_memory_operand().then(|| branch.ip_rel_memory_address() as usize)
    };
    word(branch).or_else(|| {
        let mut stub = decode(object, branch.near_branch_target() as usize)?;
        if stub.mnemonic() == Mnemonic::Endbr64 {
            stub = decode(object, stub.next_ip() as usize)?;
        }
        word(&stub).filter(|_| stub.is_jmp_near_indirect())
    })
}

/// `None` where control stops, or goes to a place that only running would show.
pub fn flow_at(object: &Object, address: usize) -> Option<Flow> {
    let instruction = decode(object, address)?;
    let (next, target) =
        (instruction.next_ip() as usize, instruction.near_branch_target() as usize);
    let import = || import_of(object, &instruction);
    Some(match instruction.flow_control() {
        FlowControl::Next => Flow::To([Some(next), None]),
        FlowControl::ConditionalBranch => Flow::To([Some(next), Some(target)]),
        FlowControl::UnconditionalBranch => match import() {
            None => Flow::To([None, Some(target)]),
            import => Flow::Return { import },
        },
        FlowControl::IndirectBranch => Flow::Return { import: Some(import()?) },
        FlowControl::Call | FlowControl::IndirectCall => Flow::Call { import: import(), next },
        FlowControl::Return => Flow::Return { import: None },
        _ => return None,
    })
}
