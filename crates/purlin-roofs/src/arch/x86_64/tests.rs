//! The work that kernels claim is the work that they do: by their results where this CPU can run
//! them, and by their machine code everywhere.

use std::collections::BTreeSet;

use iced_x86::{CpuidFeature, Decoder, Instruction, Mnemonic, OpKind, Register};
use memmap2::MmapMut;

use super::{ARITHMETIC, MEMORY};
use crate::kernel::{ACCUMULATORS, GRAIN};

fn numbers(bytes: &[u8], precision: usize) -> Vec<f64> {
    let number = |bytes: &[u8]| match precision {
        32 => f32::from_ne_bytes(bytes.try_into().unwrap()).into(),
        _ => f64::from_ne_bytes(bytes.try_into().unwrap()),
    };
    bytes.chunks(precision / 8).map(number).collect()
}

/// The instructions of a kernel's innermost loop.
fn inner_loop(code: *const u8) -> Vec<Instruction> {
    let (mut bytes, mut seen) = (Vec::new(), Vec::<Instruction>::new());
    loop {
        let start = seen.last().map_or(0, Instruction::next_ip);
        // SAFETY: this reads a function byte by byte, and stops at a jump that precedes its end.
        bytes.push(unsafe { code.add(bytes.len()).read() });
        let instruction = Decoder::with_ip(64, &bytes[start as usize..], start, 0).decode();
        assert!(bytes.len() - start as usize <= 15 && instruction.mnemonic() != Mnemonic::Ret);
        if !instruction.is_invalid() {
            seen.push(instruction);
        }
        if instruction.is_jcc_short_or_near() {
            seen.retain(|earlier| earlier.ip() >= instruction.near_branch_target());
            return seen;
        }
    }
}

#[test]
fn arithmetic_results_show_the_claimed_flops() {
    const ROUNDS: usize = 21;
    for kernel in ARITHMETIC {
        if !(kernel.is_supported)() {
            eprintln!("skipped running {}: this CPU lacks the instructions", kernel.roof());
            continue;
        }
        // From 1, adding twos gives odd numbers, and multiplying by two gives even ones.
        let operations = |result: f64| match result as u64 {
            0 => 0,
            sum if sum % 2 == 1 => (sum as usize - 1) / 2 * if kernel.fused { 2 } else { 1 },
            product => product.ilog2() as usize,
        };
        let results = numbers(kernel.run(ROUNDS, 2.0).as_flattened(), kernel.precision);
        let done: usize = results.into_iter().map(operations).sum();
        assert_eq!(done, ROUNDS * kernel.flops_per_round(), "{}", kernel.roof());
    }
}

#[test]
fn arithmetic_code_holds_the_claimed_flops() {
    use Mnemonic::*;
    for kernel in ARITHMETIC {
        let body = inner_loop(kernel.code as *const u8);
        let [work @ .., count, _jump] = &body[..] else { panic!("no loop") };
        assert_eq!((count.mnemonic(), count.op0_register()), (Dec, Register::RDI));
        let mut flops = 0;
        for instruction in work {
            let bits = 8 * instruction.op0_register().size();
            let (precision, lanes, each) = match instruction.mnemonic() {
                Vfmadd231pd => (64, bits / 64, 2),
                Vfmadd231ps => (32, bits / 32, 2),
                Vfmadd231sd => (64, 1, 2),
                Vfmadd231ss => (32, 1, 2),
                Addpd | Mulpd | Vaddpd | Vmulpd => (64, bits / 64, 1),
                Addps | Mulps | Vaddps | Vmulps => (32, bits / 32, 1),
                Addsd | Mulsd => (64, 1, 1),
                Addss | Mulss => (32, 1, 1),
                other => panic!("{other:?} in {}", kernel.roof()),
            };
            assert_eq!((precision, lanes), (kernel.precision, kernel.lanes));
            assert_eq!(instruction.op_mask(), Register::None);
            if bits == 512 {
                assert_eq!(instruction.cpuid_features(), [CpuidFeature::AVX512F]);
            }
            flops += lanes * each;
        }
        assert_eq!(flops, kernel.flops_per_round(), "{}", kernel.roof());
        let targets: BTreeSet<_> = work.iter().map(Instruction::op0_register).collect();
        assert_eq!(targets.len(), ACCUMULATORS, "{} has dependent chains", kernel.roof());
    }
}

#[test]
fn memory_kernels_stop_at_the_end_and_change_nothing() {
    const COUNT: usize = 3 * GRAIN / 8;
    for kernel in MEMORY.as_flattened() {
        let name = format!("{:?} of {} bytes", kernel.pattern, kernel.width);
        if !(kernel.is_supported)() {
            eprintln!("skipped running {name}: this CPU lacks the instructions");
            continue;
        }
        let expected: Vec<f64> = (1..=2 * COUNT).map(|number| number as f64).collect();
        let mut data = MmapMut::map_anon(16 * COUNT).unwrap();
        for (place, number) in data.chunks_mut(8).zip(&expected) {
            place.copy_from_slice(&number.to_ne_bytes());
        }
        let results = kernel.run(5, &mut data[..8 * COUNT]);
        assert_eq!(numbers(&data, 64), expected, "{name}");
        let last = results[..8].iter().flat_map(|register| numbers(&register[..kernel.width], 64));
        assert_eq!(last.collect::<Vec<_>>(), expected[COUNT - kernel.width..COUNT], "{name}");
    }
}

#[test]
fn memory_code_moves_the_claimed_bytes() {
    for kernel in MEMORY.as_flattened() {
        let (mut accesses, mut advance, mut traffic) = (BTreeSet::new(), 0, 0);
        for instruction in inner_loop(kernel.code as *const u8) {
            if instruction.mnemonic() == Mnemonic::Add {
                assert_eq!(instruction.immediate(1), 8 * kernel.width as u64);
                advance += 8 * kernel.width;
            } else if instruction.op_kinds().any(|kind| kind == OpKind::Memory) {
                let offset = instruction.memory_displacement64() as usize;
                assert_eq!(instruction.memory_size().size(), kernel.width);
                assert!(offset.is_multiple_of(kernel.width) && offset < 8 * kernel.width);
                let is_store = instruction.op0_kind() == OpKind::Memory;
                assert!(
                    !is_store || accesses.contains(&(instruction.memory_base(), offset, false))
                );
                assert!(accesses.insert((instruction.memory_base(), offset, is_store)));
                traffic += kernel.width;
            }
        }
        assert!(advance > 0 && GRAIN.is_multiple_of(advance));
        assert_eq!(traffic, kernel.traffic(advance), "{:?} of {}", kernel.pattern, kernel.width);
    }
}
