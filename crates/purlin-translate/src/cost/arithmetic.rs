//! The FLOPs of an instruction, from its class and its operands.

use super::table::Class;
use super::{Cost, Units, Work};
use iced_x86::{Instruction, MemorySize, Register};
use purlin_format::work::{Flops, Precision};

/// Adds an instruction's FLOPs to the cost of its memory operands.
pub(super) fn add(cost: &mut Cost, instruction: &Instruction, class: Class) {
    // The decoder knows the type of the last source even when that is a register.
    let source = instruction.memory_size();
    let (precision, number_bits) = match source.element_type() {
        MemorySize::Float64 => (Precision::Fp64, 64),
        MemorySize::Float32 => (Precision::Fp32, 32),
        _ => (Precision::Fp16, 16),
    };
    let is_vector = instruction.is_broadcast() || source.size() > 4 && source.is_packed();
    let width = if is_vector { 8 * instruction.op0_register().size() as u32 } else { 0 };

    let (precision, width, lane_bits, count) = match class {
        Class::NoFlops => return,
        Class::Tiles => {
            cost.incomplete = true;
            return;
        }
        Class::PerLane(count) => (precision, width, number_bits, count),
        Class::Complex(count) => (Precision::Fp16, width, 32, count),
        Class::Scalar32(count) => (Precision::Fp32, 0, 32, count),
        Class::Bf16Pairs => (Precision::Bf16, width, 32, 4),
        Class::X87 => (Precision::Fp80, 0, 80, 1),
        Class::DotProduct => {
            let selectors = if precision == Precision::Fp64 { 0x30 } else { 0xf0 };
            match (instruction.immediate8() & selectors).count_ones() {
                0 => return,
                products => (precision, width, 128, 2 * products - 1),
            }
        }
    };
    let lanes = (width / lane_bits).max(1);
    if instruction.op_mask() != Register::None {
        let units = Units::MaskBits { register: instruction.op_mask(), lanes: lanes as u8 };
        let (_, each) = cost.variable.get_or_insert((units, Work::default()));
        each.flops = Some(Flops { precision, width, count });
    } else {
        cost.fixed.flops = Some(Flops { precision, width, count: lanes * count });
    }
}
