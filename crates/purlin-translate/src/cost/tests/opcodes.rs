//! Walks over all of the decoder's opcodes. What they expect comes from the opcodes' names and
//! encodings, never from the cost table.

use super::std::format;
use super::std::string::String;
use super::std::vec::Vec;
use super::{cost_of, decode};
use crate::cost::{Units, table};
use iced_x86::{
    Code, CpuidFeature, DecoderOptions, Encoder, EncodingKind, Instruction, InstructionInfoFactory,
    MemorySize, OpKind, Register,
};
use purlin_format::work::{Flops, Precision};

/// All that a 64-bit decoder without options can return.
fn opcodes() -> impl Iterator<Item = Code> {
    Code::values().filter(|code| {
        let facts = code.op_code();
        facts.is_instruction()
            && facts.mode64()
            && facts.decoder_option() == DecoderOptions::NONE
            && facts.encoding() != EncodingKind::MVEX
            && !code.cpuid_features().contains(&CpuidFeature::KNC)
    })
}

fn name(code: Code) -> String {
    format!("{:?}", code.mnemonic()).to_lowercase()
}

/// Such as `xmm_reg`, `ymm_or_mem` and `imm8`.
fn operand_kinds(code: Code) -> Vec<String> {
    code.op_code().op_kinds().iter().map(|kind| format!("{kind:?}")).collect()
}

fn is_x87(code: Code) -> bool {
    code.encoding() == EncodingKind::Legacy && (0xd8..=0xdf).contains(&first_opcode_byte(code))
}

fn first_opcode_byte(code: Code) -> u32 {
    let facts = code.op_code();
    if facts.table() != iced_x86::OpCodeTableKind::Normal {
        return 0x0f;
    }
    facts.op_code() >> (8 * (facts.op_code_len() - 1))
}

/// Any one of three signs is enough: its opcode, the type of an operand, or its name.
fn is_floating_point(code: Code) -> bool {
    use MemorySize::*;
    let (name, kinds) = (name(code), operand_kinds(code));
    let typed = matches!(
        code.op_code().memory_size().element_type(),
        Float16 | BFloat16 | Float32 | Float64 | Float80 | Float128
    );
    let on_vectors = kinds.iter().any(|kind| kind.contains("mm"));
    let on_integers = name.trim_start_matches('v').starts_with('p');
    let suffixed = ["ps", "pd", "ph", "ss", "sd", "sh"].iter().any(|end| name.ends_with(end));
    let on_integer_tiles = name.starts_with("tdpb") && !name.contains("bf16");
    let named = name.contains("cvt") || (suffixed && !on_integers && !on_integer_tiles);
    is_x87(code) || typed || (on_vectors && named)
}

#[derive(Clone, Copy, Debug, Default)]
struct Form {
    memory: bool,
    broadcast: bool,
    masked: bool,
}

/// Every form of a vector or x87 opcode, encoded and decoded again.
fn examples(code: Code) -> Vec<(Form, Instruction)> {
    let facts = code.op_code();
    let kinds = operand_kinds(code);
    let can_be_memory = kinds.iter().any(|kind| kind.contains("mem"));
    let must_be_memory = kinds.iter().any(|kind| kind.starts_with("mem"));
    let forms = (0..8).map(|bits| Form {
        memory: bits & 1 != 0,
        broadcast: bits & 2 != 0,
        masked: bits & 4 != 0,
    });
    forms
        .filter(|form| if form.memory { can_be_memory } else { !must_be_memory })
        .filter(|form| !form.broadcast || (form.memory && facts.can_broadcast()))
        .filter(|form| match form.masked {
            true => facts.can_use_op_mask_register(),
            false => !facts.require_op_mask_register(),
        })
        .map(|form| (form, example(code, &kinds, form)))
        .collect()
}

fn example(code: Code, kinds: &[String], form: Form) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    instruction.set_is_broadcast(form.broadcast);
    instruction.set_op_mask(if form.masked { Register::K3 } else { Register::None });
    for (operand, kind) in (0u32..).zip(kinds) {
        if kind.starts_with("imm") {
            instruction.set_op_kind(operand, OpKind::Immediate8);
            instruction.set_immediate8(if kind == "imm8" { 0xff } else { 0 });
        } else if form.memory && kind.contains("mem") {
            instruction.set_op_kind(operand, OpKind::Memory);
            instruction.set_memory_base(Register::RAX);
            if kind.contains("vsib") {
                instruction
                    .set_memory_index(register(&format!("{}mm", &kind[kind.len() - 1..]), 7));
            }
        } else {
            instruction.set_op_register(operand, register(kind, operand));
        }
    }
    let mut encoder = Encoder::new(64);
    encoder.encode(&instruction, 0).unwrap_or_else(|why| panic!("{code:?} {form:?}: {why}"));
    decode(&encoder.take_buffer())
}

fn register(kind: &str, number: u32) -> Register {
    let firsts = [
        ("xmm", Register::XMM0),
        ("ymm", Register::YMM0),
        ("zmm", Register::ZMM0),
        ("tmm", Register::TMM0),
        ("mm", Register::MM0),
        ("k", Register::K0),
        ("r32", Register::EAX),
        ("r64", Register::RAX),
        ("sti", Register::ST0),
    ];
    match firsts.iter().find(|(start, _)| kind.starts_with(start)) {
        Some(&(_, first)) => first + number,
        None if kind == "st0" => Register::ST0,
        None if kind == "ax" => Register::AX,
        None => panic!("no register for {kind}"),
    }
}

#[test]
fn every_floating_point_opcode_is_classified() {
    let floating: Vec<Code> = opcodes().filter(|&code| is_floating_point(code)).collect();
    assert!(floating.len() > 1500, "the walk found only {}", floating.len());
    let missing: Vec<_> =
        floating.iter().filter(|code| table::class(code.mnemonic()).is_none()).collect();
    assert!(missing.is_empty(), "not in the cost table: {missing:?}");
}

#[test]
fn no_other_opcode_has_flops_or_panics() {
    for code in opcodes() {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let empty = InstructionInfoFactory::new().info(&Instruction::default()).clone();
        let cost = crate::cost::of(&instruction, &empty);
        assert!(cost.fixed.flops.is_none() || is_floating_point(code), "{code:?}");
    }
}

/// The FLOPs that the name of an SSE or AVX instruction promises, with all lanes active.
fn flops_by_name(name: &str, vector_bits: u32) -> Option<Flops> {
    let (stem, suffix) = name.split_at(name.len() - 2);
    let (precision, bits) = match suffix {
        _ if name == "vdpbf16ps" => (Precision::Bf16, 32),
        "ph" | "sh" => (Precision::Fp16, 16),
        "ps" | "ss" => (Precision::Fp32, 32),
        "pd" | "sd" => (Precision::Fp64, 64),
        _ => return None,
    };
    let width = if suffix.starts_with('p') { vector_bits } else { 0 };
    let lanes = (width / bits).max(1);
    let count = match stem.trim_start_matches('v').trim_end_matches(char::is_numeric) {
        "add" | "sub" | "mul" | "div" | "sqrt" | "rcp" | "rsqrt" | "min" | "max" | "range"
        | "addsub" | "hadd" | "hsub" => lanes,
        "fmadd" | "fmsub" | "fnmadd" | "fnmsub" | "fmaddsub" | "fmsubadd" => 2 * lanes,
        "4fmadd" | "4fnmadd" => 8 * lanes,
        "fmulc" | "fcmulc" => 6 * lanes.div_ceil(2),
        "fmaddc" | "fcmaddc" => 8 * lanes.div_ceil(2),
        "dpbf" => 4 * lanes,
        "dp" => 2 * lanes - width / 128,
        _ => return None,
    };
    Some(Flops { precision, width, count })
}

#[test]
fn every_form_of_a_vector_opcode_has_the_flops_that_its_name_promises() {
    let mut arithmetic_forms = 0;
    for code in opcodes().filter(|&code| is_floating_point(code)) {
        let name = name(code);
        if is_x87(code) || code.encoding() == EncodingKind::D3NOW {
            continue;
        }
        let vector_bits = match code.encoding() {
            EncodingKind::Legacy => 128,
            _ => 128 << code.op_code().l(),
        };
        let expected = flops_by_name(&name, vector_bits);
        for (form, instruction) in examples(code) {
            let cost = cost_of(&instruction);
            let masked = cost.variable.and_then(|(units, each)| {
                let Units::MaskBits { register: Register::K3, lanes } = units else { return None };
                each.flops.map(|flops| Flops { count: flops.count * u32::from(lanes), ..flops })
            });
            let wanted = if form.masked { (None, expected) } else { (expected, None) };
            assert_eq!((cost.fixed.flops, masked), wanted, "{code:?} {form:?}");
            arithmetic_forms += usize::from(expected.is_some());
        }
    }
    assert!(arithmetic_forms > 2400, "the walk found only {arithmetic_forms}");
}

#[test]
fn every_x87_and_3dnow_opcode_has_the_flops_that_its_name_promises() {
    let arithmetic = "add sub mul div sqrt rem sin cos tan 2x acc min max rcp rsq";
    for code in opcodes().filter(|code| !code.op_code().fwait()) {
        let flops = match code.encoding() {
            _ if is_x87(code) => Flops { precision: Precision::Fp80, width: 0, count: 1 },
            EncodingKind::D3NOW => Flops { precision: Precision::Fp32, width: 64, count: 2 },
            _ => continue,
        };
        let name = name(code);
        let counts = name.contains('f') && arithmetic.split(' ').any(|part| name.contains(part));
        for (form, instruction) in examples(code) {
            let found = cost_of(&instruction).fixed.flops;
            assert_eq!(found, counts.then_some(flops), "{code:?} {form:?}");
        }
    }
}

#[test]
fn a_full_mask_changes_no_bytes_and_its_lanes_are_those_of_a_broadcast() {
    let mut by_lanes = 0;
    for code in opcodes().filter(|code| code.op_code().can_use_op_mask_register()) {
        let facts = code.op_code();
        if facts.require_op_mask_register() {
            continue;
        }
        for (form, instruction) in examples(code) {
            let size = match form {
                Form { memory: false, .. } => 0,
                Form { broadcast: true, .. } => facts.broadcast_memory_size().size(),
                _ => facts.memory_size().size(),
            };
            let cost = cost_of(&instruction);
            let (lanes, lane_bytes) = match cost.variable {
                Some((Units::MaskBits { lanes, .. }, each)) => (u32::from(lanes), each.bytes),
                other => {
                    assert_eq!(other, None, "{code:?} {form:?}");
                    (0, 0)
                }
            };
            assert_eq!(cost.fixed.bytes + lanes * lane_bytes, size as u32, "{code:?} {form:?}");
            if lane_bytes != 0 && facts.can_broadcast() {
                let element = facts.broadcast_memory_size().size();
                assert!(form.masked && !form.broadcast, "{code:?} {form:?}");
                assert_eq!(lane_bytes, element as u32, "{code:?} {form:?}");
                by_lanes += 1;
            }
        }
    }
    assert!(by_lanes > 500, "the walk found only {by_lanes}");
}

#[test]
fn every_gather_and_scatter_has_the_lanes_that_its_name_promises() {
    let mut walked = 0;
    for code in opcodes().filter(|&code| operand_kinds(code).concat().contains("vsib")) {
        let name = name(code);
        let [(form, instruction)] = examples(code)[..] else { panic!("{code:?}") };
        let cost = cost_of(&instruction);
        if name.contains("pf") {
            assert_eq!(cost, Default::default(), "{code:?}");
            continue;
        }
        let (_, types) = name.split_once("er").unwrap();
        let index_bytes = if types.starts_with('q') { 8 } else { 4 };
        let element_bytes = if types.ends_with("pd") || types.ends_with('q') { 8 } else { 4 };
        let lanes = (16 << code.op_code().l()) / element_bytes.max(index_bytes);
        let expected = match form.masked {
            true => Units::MaskBits { register: Register::K3, lanes },
            false => Units::SignBits { register: instruction.op2_register(), element_bytes, lanes },
        };
        let (units, each) = cost.variable.unwrap();
        assert_eq!((units, each.bytes), (expected, u32::from(element_bytes)), "{code:?}");
        assert_eq!(cost.fixed, Default::default(), "{code:?}");
        walked += 1;
    }
    // 8 gathers at 2 widths with VEX; those and 8 scatters at 3 widths with EVEX.
    assert_eq!(walked, 8 * 2 + 16 * 3);
}
