//! The bytes of an instruction's memory operands.

use super::{Cost, Units, Work};
use iced_x86::{
    Instruction, InstructionInfo, MemorySize, Mnemonic, OpAccess, OpKind, Register, UsedMemory,
};

/// The legacy region and the header, which every `xsave` area has. What follows them depends on
/// the state in use, and marking it as missing would cast doubt on every lazily bound program.
const XSAVE_BYTES: u32 = 576;

pub(super) const CACHE_LINE_BYTES: u32 = 64;

/// The cost of an instruction without its arithmetic.
pub(super) fn traffic(instruction: &Instruction, info: &InstructionInfo) -> Cost {
    let mut cost = Cost::default();
    if instruction.mnemonic() == Mnemonic::Clzero {
        cost.fixed.bytes = CACHE_LINE_BYTES;
        return cost;
    }
    if info.used_memory().is_empty() || moves_no_data(instruction.mnemonic()) {
        return cost;
    }
    let (units, unit_bytes) = unit(instruction).unzip();
    let mut work = Work::default();
    for operand in info.used_memory() {
        let size = unit_bytes.unwrap_or_else(|| size(operand.memory_size()));
        cost.incomplete |= size == 0;
        let bytes = if is_read_and_written(operand) { 2 * size } else { size };
        work.bytes += bytes;
        // These two make RBP a frame pointer, whatever the call-frame information says.
        if matches!(instruction.mnemonic(), Mnemonic::Enter | Mnemonic::Leave)
            || points_with(operand, Register::RSP)
        {
            work.stack_bytes += bytes;
        } else if points_with(operand, Register::RBP) {
            work.frame_bytes += bytes;
        }
    }
    match units {
        Some(units) => cost.variable = Some((units, work)),
        None => cost.fixed = work,
    }
    cost
}

/// 0 if the encoding does not tell.
pub(super) fn size(memory: MemorySize) -> u32 {
    match memory {
        MemorySize::Xsave | MemorySize::Xsave64 => XSAVE_BYTES,
        _ => memory.size() as u32,
    }
}

pub(super) fn is_read_and_written(operand: &UsedMemory) -> bool {
    // `xsave` reads only one word of the area that it writes.
    matches!(operand.access(), OpAccess::ReadWrite | OpAccess::ReadCondWrite)
        && !matches!(operand.memory_size(), MemorySize::Xsave | MemorySize::Xsave64)
}

fn points_with(operand: &UsedMemory, register: Register) -> bool {
    operand.base() == register || (operand.index() == register && operand.scale() == 1)
}

/// For operands whose size is known only at run time: what to count, and the bytes of each.
pub fn unit(instruction: &Instruction) -> Option<(Units, u32)> {
    use Mnemonic::*;
    let memory = instruction.memory_size();
    if instruction.is_string_instruction() {
        let repeats = instruction.has_rep_prefix() || instruction.has_repne_prefix();
        return repeats.then_some((Units::Repetitions, size(memory)));
    }
    let sign_bits = |operand: u32, lanes: usize, bytes: usize| {
        let register = instruction.op_register(operand);
        (Units::SignBits { register, element_bytes: bytes as u8, lanes: lanes as u8 }, bytes as u32)
    };
    let mask_bits = |lanes: usize, bytes: usize| {
        (Units::MaskBits { register: instruction.op_mask(), lanes: lanes as u8 }, bytes as u32)
    };
    if let Some(wide_indices) = instruction.vsib() {
        let indices = instruction.memory_index().size() / if wide_indices { 8 } else { 4 };
        let is_scatter = instruction.op0_kind() == OpKind::Memory;
        let data = instruction.op_register(u32::from(is_scatter));
        let lanes = indices.min(data.size().checked_div(memory.size())?);
        return Some(if instruction.op_mask() != Register::None {
            mask_bits(lanes, memory.size())
        } else {
            sign_bits(2, lanes, memory.size())
        });
    }
    match instruction.mnemonic() {
        Maskmovq | Maskmovdqu | Vmaskmovdqu => Some(sign_bits(2, memory.size(), 1)),
        Vmaskmovps | Vmaskmovpd | Vpmaskmovd | Vpmaskmovq => {
            Some(sign_bits(1, memory.element_count(), memory.element_size()))
        }
        _ if instruction.op_mask() == Register::None || ignores_mask(instruction) => None,
        // One mask bit governs a group of elements.
        Vpdpbusd | Vpdpbusds | Vpdpwssd | Vpdpwssds | Vfmulcsh | Vfcmulcsh | Vfmaddcsh
        | Vfcmaddcsh => Some(mask_bits(memory.size() / 4, 4)),
        Vpmuldq | Vpmuludq => Some(mask_bits(memory.size() / 8, 8)),
        _ => Some(mask_bits(memory.element_count(), memory.element_size())),
    }
}

/// The memory operand is read whole under a mask, because its elements are not the result's lanes.
fn ignores_mask(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    match instruction.mnemonic() {
        V4fmaddps | V4fmaddss | V4fnmaddps | V4fnmaddss | Valignd | Valignq | Vbroadcastf32x2
        | Vbroadcastf32x4 | Vbroadcastf32x8 | Vbroadcastf64x2 | Vbroadcastf64x4
        | Vbroadcasti32x2 | Vbroadcasti32x4 | Vbroadcasti32x8 | Vbroadcasti64x2
        | Vbroadcasti64x4 | Vbroadcastsd | Vbroadcastss | Vcvtne2ps2bf16 | Vdbpsadbw
        | Vgf2p8affineinvqb | Vgf2p8affineqb | Vinsertf32x4 | Vinsertf32x8 | Vinsertf64x2
        | Vinsertf64x4 | Vinserti32x4 | Vinserti32x8 | Vinserti64x2 | Vinserti64x4 | Vmovddup
        | Vmovshdup | Vmovsldup | Vp4dpwssd | Vp4dpwssds | Vpackssdw | Vpacksswb | Vpackusdw
        | Vpackuswb | Vpalignr | Vpbroadcastb | Vpbroadcastd | Vpbroadcastq | Vpbroadcastw
        | Vpconflictd | Vpconflictq | Vpermb | Vpermd | Vpermi2b | Vpermi2d | Vpermi2pd
        | Vpermi2ps | Vpermi2q | Vpermi2w | Vpermilpd | Vpermilps | Vpermpd | Vpermps | Vpermq
        | Vpermt2b | Vpermt2d | Vpermt2pd | Vpermt2ps | Vpermt2q | Vpermt2w | Vpermw
        | Vpmaddubsw | Vpmaddwd | Vpmultishiftqb | Vpshufb | Vpshufd | Vpshufhw | Vpshuflw
        | Vpunpckhbw | Vpunpckhdq | Vpunpckhqdq | Vpunpckhwd | Vpunpcklbw | Vpunpckldq
        | Vpunpcklqdq | Vpunpcklwd | Vshuff32x4 | Vshuff64x2 | Vshufi32x4 | Vshufi64x2
        | Vshufpd | Vshufps | Vunpckhpd | Vunpckhps | Vunpcklpd | Vunpcklps => true,
        // The last operand is one count for all lanes.
        Vpsllw | Vpslld | Vpsllq | Vpsraw | Vpsrad | Vpsraq | Vpsrlw | Vpsrld | Vpsrlq
            if instruction.op2_kind() == OpKind::Memory =>
        {
            true
        }
        _ => instruction.is_broadcast(),
    }
}

/// It names an address, but neither loads nor stores.
pub(super) fn moves_no_data(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(
        mnemonic,
        Cldemote
            | Clflush
            | Clflushopt
            | Clwb
            | Monitor
            | Monitorx
            | Nop
            | Prefetch
            | Prefetchit0
            | Prefetchit1
            | Prefetchnta
            | Prefetcht0
            | Prefetcht1
            | Prefetcht2
            | Prefetchw
            | Prefetchwt1
            | Reservednop
            | Ud0
            | Ud1
            | Umonitor
            | Vgatherpf0dpd
            | Vgatherpf0dps
            | Vgatherpf0qpd
            | Vgatherpf0qps
            | Vgatherpf1dpd
            | Vgatherpf1dps
            | Vgatherpf1qpd
            | Vgatherpf1qps
            | Vscatterpf0dpd
            | Vscatterpf0dps
            | Vscatterpf0qpd
            | Vscatterpf0qps
            | Vscatterpf1dpd
            | Vscatterpf1dps
            | Vscatterpf1qpd
            | Vscatterpf1qps
    )
}
