//! Kernels whose accesses are known. A process has one translator, so they are one test.

mod host;

use host::{DATA, Kernel, kernels_start};
use purlin_translate::AccessKind::{self, Modify, NonTemporal, Read, Write};
use std::arch::{asm, global_asm, is_x86_feature_detected};
use std::io::Write as _;

global_asm!(include_str!("kernels.s"));

unsafe extern "C" {
    fn explicit(data: usize);
    fn unusual_addresses(data: usize);
    fn stack(data: usize);
    fn strings(data: usize);
    fn masks(data: usize);
    fn wide_masks(data: usize);
    fn long_loop(data: usize);
    fn every_register(data: usize);
    fn mended_fault(data: usize);
}

/// A kind, an address and a number of bytes.
type Expected = (AccessKind, usize, usize);

fn all(kernel: Kernel) -> Vec<Expected> {
    host::run(kernel).iter().map(|one| (one.kind(), one.address(), one.bytes())).collect()
}

/// Those within the data, by their offsets there.
fn in_data(kernel: Kernel) -> Vec<Expected> {
    let moved =
        all(kernel).into_iter().map(|(kind, at, bytes)| (kind, at.wrapping_sub(DATA), bytes));
    moved.filter(|&(_, offset, bytes)| offset < 8192 && bytes > 0).collect()
}

fn result() -> u64 {
    // SAFETY: the data is mapped.
    unsafe { *((DATA + 8) as *const u64) }
}

/// Says so where the harness does not hide it, if the CPU lacks a feature.
fn has(is_there: bool, feature: &str) -> bool {
    if !is_there {
        let line = format!("skipped: a kernel needs a CPU with {feature}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_there
}

#[test]
fn kernels_give_their_known_accesses() {
    host::start_translator();
    // A first run has fresh translations, and a second has linked ones.
    for _ in 0..2 {
        check_operands();
        check_strings_and_lanes();
        check_state();
    }
}

fn check_operands() {
    let mut expected = vec![
        (Read, 0, 8),
        (Write, 1012, 2),
        (Modify, 2, 1),
        (Read, 120, 16),
        (NonTemporal, 64, 16),
        (NonTemporal, 80, 4),
        (Read, 64, 10),
        (Write, 0, 8),
        (Read, 0, 8),
        (Read, 68, 4),
    ];
    expected.extend((0..8).map(|line| (Write, 512 + 64 * line, 64)));
    assert_eq!(in_data(explicit), expected);

    let tls: usize;
    // SAFETY: a thread's control block starts with its own address.
    unsafe { asm!("mov {}, fs:[0]", out(reg) tls) };
    let code = kernels_start as Kernel as usize;
    let expected = [(code, 8), (tls + 0x28, 8), (tls + 16, 8), (DATA + 12, 4), (DATA + 5, 1)];
    assert_eq!(all(unusual_addresses)[..5], expected.map(|(at, bytes)| (Read, at, bytes)));

    let expected = [
        (Write, 1016),
        (Read, 0),
        (Write, 1008),
        (Write, 1000),
        (Read, 1000),
        (Write, 0),
        (Read, 0),
        (Write, 1000),
        (Read, 1000),
        (Read, 1016),
    ];
    assert_eq!(in_data(stack), expected.map(|(kind, offset)| (kind, offset, 8)));
}

fn check_strings_and_lanes() {
    let expected = [
        (Read, 1024, 64),
        (Write, 0, 64),
        (Read, 1088, 8),
        (Write, 64, 8),
        (Read, 1096, 2),
        (Write, 72, 2),
        (Write, 340, 64),
        (Write, 324, 16),
        (Write, 2052, 1),
        (Read, 2048, 5),
    ];
    assert_eq!(in_data(strings), expected);

    if has(is_x86_feature_detected!("avx2"), "avx2") {
        let expected =
            [(Write, 0, 8), (Write, 16, 16), (Read, 856, 8), (Read, 760, 8), (Read, 856, 8)];
        assert_eq!(in_data(masks), expected);
    }
    if has(is_x86_feature_detected!("avx512f"), "avx512f") {
        let expected = [(0, 8), (32, 16), (56, 8), (128, 32), (560, 8), (240, 8), (160, 8), (0, 8)];
        assert_eq!(in_data(wide_masks), expected.map(|(offset, bytes)| (Write, offset, bytes)));
    }
}

fn check_state() {
    assert!(in_data(long_loop).into_iter().eq((0..50003).map(|round| (
        Modify,
        round % 256 * 8,
        8
    ))));

    assert_eq!(in_data(every_register).len(), 1 + 14 + 13 + 1);
    assert_eq!(result(), 14 + 1, "the registers and the carry");

    let expected = [(Read, 0, 8), (Read, 4096, 8), (Write, 32, 1), (Read, 16, 8), (Write, 8, 8)];
    assert_eq!(in_data(mended_fault), expected);
    assert_eq!(result(), 101 + 2001, "the registers as the handler has left them");
}
