//! Instructions of every class, encoded by the compiler's assembler, and what they must cost.

use super::{cost_of, decode};
use crate::cost::{Cost, Units, Work};
use iced_x86::Register::{self, K1, K2, K7, MM2, XMM1, XMM2, YMM1, YMM2};
use purlin_format::work::Flops;
use purlin_format::work::Precision::{self, Bf16, Fp16, Fp32, Fp64, Fp80};

/// Assembles each instruction into read-only data, and compares its cost.
macro_rules! expect {
    ($($text:literal => $cost:expr,)*) => {$({
        let (start, end): (*const u8, *const u8);
        // SAFETY: only the two `lea` run, and the labels enclose bytes that never change.
        let bytes = unsafe {
            core::arch::asm!(
                ".pushsection .rodata", "2:", $text, "3:", ".popsection",
                "lea rax, [rip + 2b]", "lea rcx, [rip + 3b]",
                out("rax") start, out("rcx") end, options(raw, nomem, nostack),
            );
            core::slice::from_raw_parts(start, end.addr() - start.addr())
        };
        assert_eq!(cost_of(&decode(bytes)), Cost::from($cost), "{}", $text);
    })*};
}

const NOTHING: Work = bytes(0);
const SCALAR: u32 = 0;

const fn bytes(bytes: u32) -> Work {
    Work { bytes, stack_bytes: 0, frame_bytes: 0, flops: None }
}

fn stack(stack_bytes: u32) -> Work {
    Work { stack_bytes, ..bytes(stack_bytes) }
}

fn frame(frame_bytes: u32) -> Work {
    Work { frame_bytes, ..bytes(frame_bytes) }
}

fn flops(count: u32, precision: Precision, width: u32) -> Work {
    NOTHING.and(count, precision, width)
}

impl Work {
    fn and(self, count: u32, precision: Precision, width: u32) -> Self {
        Self { flops: Some(Flops { precision, width, count }), ..self }
    }

    fn per(self, units: Units) -> Cost {
        Cost { variable: Some((units, self)), ..Cost::default() }
    }
}

impl From<Work> for Cost {
    fn from(fixed: Work) -> Self {
        Self { fixed, ..Self::default() }
    }
}

fn bit(register: Register, lanes: u8) -> Units {
    Units::MaskBits { register, lanes }
}

fn sign(register: Register, lanes: u8, element_bytes: u8) -> Units {
    Units::SignBits { register, element_bytes, lanes }
}

#[test]
fn x87_and_3dnow() {
    expect! {
        "faddp st(1), st" => flops(1, Fp80, SCALAR),
        "fmul qword ptr [rax]" => bytes(8).and(1, Fp80, SCALAR),
        "fidiv word ptr [rsp]" => stack(2).and(1, Fp80, SCALAR),
        "fsqrt" => flops(1, Fp80, SCALAR),
        "fsin" => flops(1, Fp80, SCALAR),
        "fchs" => NOTHING,
        "fucomip st, st(1)" => NOTHING,
        "fld tbyte ptr [rax]" => bytes(10),
        "fnstenv [rax]" => bytes(28),
        "pfmul mm0, qword ptr [rax]" => bytes(8).and(2, Fp32, 64),
        "pfcmpeq mm0, mm1" => NOTHING,
    }
}

#[test]
fn sse_avx_and_fma() {
    expect! {
        "addss xmm0, xmm1" => flops(1, Fp32, SCALAR),
        "divsd xmm0, qword ptr [rip + 8]" => bytes(8).and(1, Fp64, SCALAR),
        "mulps xmm0, [rax]" => bytes(16).and(4, Fp32, 128),
        "haddpd xmm0, xmm1" => flops(2, Fp64, 128),
        "vaddsubps ymm0, ymm1, ymm2" => flops(8, Fp32, 256),
        "vsqrtpd ymm0, [rax]" => bytes(32).and(4, Fp64, 256),
        "vfmadd231pd ymm0, ymm1, [rbp + 8]" => frame(32).and(8, Fp64, 256),
        "vfnmsub132ss xmm0, xmm1, xmm2" => flops(2, Fp32, SCALAR),
        "vfmaddps ymm0, ymm1, ymm2, [rax]" => bytes(32).and(16, Fp32, 256),
        "vfmsubsd xmm0, xmm1, qword ptr [rax], xmm2" => bytes(8).and(2, Fp64, SCALAR),
        "vcmpltpd ymm0, ymm1, [rax]" => bytes(32),
        "vcvtps2pd ymm0, xmmword ptr [rax]" => bytes(16),
        "vroundpd ymm0, ymm1, 1" => NOTHING,
        "vxorps ymm0, ymm1, ymm2" => NOTHING,
        "vpmulld ymm0, ymm1, ymm2" => NOTHING,
        "vbroadcastsd ymm0, qword ptr [rax]" => bytes(8),
        "movddup xmm0, qword ptr [rax]" => bytes(8),
    }
}

#[test]
fn dot_products() {
    expect! {
        "dpps xmm0, xmm1, 0xf1" => flops(7, Fp32, 128),
        "dpps xmm0, xmm1, 0x7f" => flops(5, Fp32, 128),
        "dpps xmm0, [rax], 0x0f" => bytes(16),
        "dppd xmm0, xmm1, 0xff" => flops(3, Fp64, 128),
        "vdppd xmm0, xmm1, xmm2, 0x11" => flops(1, Fp64, 128),
        "vdpps ymm0, ymm1, ymm2, 0xff" => flops(14, Fp32, 256),
        "vpdpbusd zmm0, zmm1, zmm2" => NOTHING,
    }
}

#[test]
fn avx512_arithmetic() {
    expect! {
        "vaddpd zmm0, zmm1, zmm31" => flops(8, Fp64, 512),
        "vaddps zmm0, zmm1, zmm2, {rz-sae}" => flops(16, Fp32, 512),
        "vmulsd xmm0, xmm1, xmm2, {ru-sae}" => flops(1, Fp64, SCALAR),
        "vmaxps zmm0, zmm1, zmm2, {sae}" => flops(16, Fp32, 512),
        "vfmadd231ps zmm0, zmm1, [rax]" => bytes(64).and(32, Fp32, 512),
        "vfmadd231pd zmm0, zmm1, qword ptr [rax]{1to8}" => bytes(8).and(16, Fp64, 512),
        "vmulps xmm16, xmm1, dword ptr [rsp]{1to4}" => stack(4).and(4, Fp32, 128),
        "vrsqrt14pd ymm0, ymm1" => flops(4, Fp64, 256),
        "vrangeps zmm0, zmm1, zmm2, 0" => flops(16, Fp32, 512),
        "vscalefpd zmm0, zmm1, zmm2" => NOTHING,
        "vaddpd zmm0 {k1}, zmm1, zmm2" => flops(1, Fp64, 512).per(bit(K1, 8)),
        "vdivps ymm0 {k7}{z}, ymm1, ymm2" => flops(1, Fp32, 256).per(bit(K7, 8)),
        "vfmadd213pd xmm0 {k2}, xmm1, [rax]" => bytes(8).and(2, Fp64, 128).per(bit(K2, 2)),
        "vsubsd xmm0 {k1}, xmm1, qword ptr [rbp]" => frame(8).and(1, Fp64, SCALAR).per(bit(K1, 1)),
        "vmulps zmm0 {k1}, zmm1, dword ptr [rax]{1to16}" =>
            Cost { fixed: bytes(4), ..flops(1, Fp32, 512).per(bit(K1, 16)) },
        // v4fmaddps zmm0, zmm4, [rax], and then v4fnmaddss xmm0 {k1}, xmm4, [rax]
        ".byte 0x62, 0xf2, 0x5f, 0x48, 0x9a, 0x00" => bytes(16).and(128, Fp32, 512),
        ".byte 0x62, 0xf2, 0x5f, 0x09, 0xab, 0x00" =>
            Cost { fixed: bytes(16), ..flops(8, Fp32, SCALAR).per(bit(K1, 1)) },
    }
}

#[test]
fn fp16_and_bf16() {
    expect! {
        "vaddph zmm0, zmm1, zmm2" => flops(32, Fp16, 512),
        "vsqrtsh xmm0, xmm1, word ptr [rax]" => bytes(2).and(1, Fp16, SCALAR),
        "vfmadd132ph ymm0, ymm1, word ptr [rax]{1to16}" => bytes(2).and(32, Fp16, 256),
        "vfmadd132ph zmm0 {k1}, zmm1, [rax]" => bytes(2).and(2, Fp16, 512).per(bit(K1, 32)),
        "vfmulcph zmm0, zmm1, zmm2" => flops(96, Fp16, 512),
        "vfcmaddcph xmm0, xmm1, dword ptr [rax]{1to4}" => bytes(4).and(32, Fp16, 128),
        "vfmaddcph zmm0 {k1}, zmm1, [rax]" => bytes(4).and(8, Fp16, 512).per(bit(K1, 16)),
        "vfmaddcsh xmm0, xmm1, xmm2" => flops(8, Fp16, SCALAR),
        "vfcmulcsh xmm0 {k1}, xmm1, dword ptr [rax]" => bytes(4).and(6, Fp16, SCALAR).per(bit(K1, 1)),
        "vcvtph2ps ymm0, xmmword ptr [rax]" => bytes(16),
        "vdpbf16ps zmm0, zmm1, zmm2" => flops(64, Bf16, 512),
        "vdpbf16ps xmm0, xmm1, dword ptr [rax]{1to4}" => bytes(4).and(16, Bf16, 128),
        "vdpbf16ps ymm0 {k1}, ymm1, [rax]" => bytes(4).and(4, Bf16, 256).per(bit(K1, 8)),
        "vcvtne2ps2bf16 zmm0 {k1}, zmm1, [rax]" => bytes(64),
    }
}

#[test]
fn masked_memory() {
    expect! {
        "vmovupd zmm0 {k1}{z}, [rax]" => bytes(8).per(bit(K1, 8)),
        "vmovups [rsp] {k2}, ymm0" => stack(4).per(bit(K2, 8)),
        "vmovdqu8 [rax] {k1}, zmm0" => bytes(1).per(bit(K1, 64)),
        "vmovdqu16 xmm0 {k1}, [rax]" => bytes(2).per(bit(K1, 8)),
        "vmovss dword ptr [rax] {k1}, xmm0" => bytes(4).per(bit(K1, 1)),
        "vmovupd zmm0 {k1}, zmm1" => NOTHING,
        "vpcmpeqb k2 {k1}, ymm16, [rax]" => bytes(1).per(bit(K1, 32)),
        "vcompresspd [rax] {k1}, zmm0" => bytes(8).per(bit(K1, 8)),
        "vcompresspd [rax], zmm0" => bytes(64),
        "vpexpandw ymm0 {k1}, [rax]" => bytes(2).per(bit(K1, 16)),
        "vpmovqb qword ptr [rax] {k1}, zmm0" => bytes(1).per(bit(K1, 8)),
        "vpmovzxwd zmm0 {k1}, ymmword ptr [rax]" => bytes(2).per(bit(K1, 16)),
        "vcvtps2ph ymmword ptr [rax] {k1}, zmm0, 0" => bytes(2).per(bit(K1, 16)),
        "vextractf64x4 ymmword ptr [rax] {k1}, zmm0, 1" => bytes(8).per(bit(K1, 4)),
        "vpdpbusd zmm0 {k1}, zmm1, [rax]" => bytes(4).per(bit(K1, 16)),
        "vpslld zmm0 {k1}, zmmword ptr [rax], 3" => bytes(4).per(bit(K1, 16)),
        "vpslld zmm0 {k1}, zmm1, xmmword ptr [rax]" => bytes(16),
        "vpermpd zmm0 {k1}, zmm1, [rax]" => bytes(64),
        "vbroadcastsd zmm0 {k1}, qword ptr [rax]" => bytes(8),
        "vbroadcastf32x4 zmm0 {k1}, xmmword ptr [rax]" => bytes(16),
        "vmaskmovps ymm0, ymm1, [rax]" => bytes(4).per(sign(YMM1, 8, 4)),
        "vmaskmovpd [rbp], xmm1, xmm0" => frame(8).per(sign(XMM1, 2, 8)),
        "vpmaskmovq [rax], ymm2, ymm0" => bytes(8).per(sign(YMM2, 4, 8)),
        "maskmovdqu xmm0, xmm2" => bytes(1).per(sign(XMM2, 16, 1)),
        "vmaskmovdqu xmm0, xmm1" => bytes(1).per(sign(XMM1, 16, 1)),
        "maskmovq mm0, mm2" => bytes(1).per(sign(MM2, 8, 1)),
    }
}

#[test]
fn gathers_and_scatters() {
    expect! {
        "vgatherdpd ymm0, [rax + xmm3*8], ymm2" => bytes(8).per(sign(YMM2, 4, 8)),
        "vgatherqps xmm0, [rsp + xmm3*4], xmm2" => stack(4).per(sign(XMM2, 2, 4)),
        "vpgatherqd xmm0, [rax + ymm3], xmm1" => bytes(4).per(sign(XMM1, 4, 4)),
        "vgatherdps zmm0 {k1}, [rbp + zmm3*4]" => frame(4).per(bit(K1, 16)),
        "vscatterqps [rax + zmm3*4] {k2}, ymm0" => bytes(4).per(bit(K2, 8)),
        "vpscatterdq [rax + xmm3*8] {k2}, xmm0" => bytes(8).per(bit(K2, 2)),
    }
}

#[test]
fn plain_memory() {
    expect! {
        "mov al, [rax]" => bytes(1),
        "mov rax, fs:[0x28]" => bytes(8),
        "cmove eax, [rax]" => bytes(4),
        "cmp qword ptr [rax], 0" => bytes(8),
        "add [rax], ecx" => bytes(8),
        "xchg [rax], rcx" => bytes(16),
        "lock cmpxchg [rax], rcx" => bytes(16),
        "lock cmpxchg16b [rax]" => bytes(32),
        "movnti [rax], rcx" => bytes(8),
        "xlatb" => bytes(1),
        "movdir64b rax, [rcx]" => bytes(128),
        "clzero" => bytes(64),
        "fxsave [rax]" => bytes(512),
        "xsavec [rsp + 64]" => stack(576),
        "xsave64 [rax]" => bytes(576),
        "xsaveopt [rax]" => bytes(576),
        "xrstor [rsp + 64]" => stack(576),
        "lea rax, [rsp + 8]" => NOTHING,
        "nop dword ptr [rax]" => NOTHING,
        "endbr64" => NOTHING,
        "prefetcht0 [rax]" => NOTHING,
        "prefetchw [rax]" => NOTHING,
        "clflush [rax]" => NOTHING,
        "clflushopt [rax]" => NOTHING,
        "clwb [rax]" => NOTHING,
        "syscall" => NOTHING,
    }
}

#[test]
fn stack_and_frame() {
    expect! {
        "push rbp" => stack(8),
        "pop ax" => stack(2),
        "pushfq" => stack(8),
        "push qword ptr [rax]" => Work { bytes: 16, ..stack(8) },
        "pop qword ptr [rbp]" => Work { bytes: 16, frame_bytes: 8, ..stack(8) },
        "call rax" => stack(8),
        "call [rip + 8]" => Work { bytes: 16, ..stack(8) },
        "jmp [rax]" => bytes(8),
        "ret" => stack(8),
        "rep ret" => stack(8),
        "leave" => stack(8),
        "enter 16, 0" => stack(8),
        "enter 16, 2" => stack(32),
        "inc dword ptr [rsp + 4*rax]" => stack(8),
        "mov rax, [rsp + rbp]" => stack(8),
        "mov rax, [rbp - 8]" => frame(8),
        "mov rax, [rax + rbp]" => frame(8),
        "mov rax, [rax + 8*rbp]" => bytes(8),
    }
}

#[test]
fn strings() {
    expect! {
        "movsq" => bytes(16),
        "lodsb" => bytes(1),
        "rep movsb" => bytes(2).per(Units::Repetitions),
        "repne movsd" => bytes(8).per(Units::Repetitions),
        "rep stosq" => bytes(8).per(Units::Repetitions),
        "rep lodsw" => bytes(2).per(Units::Repetitions),
        "repe cmpsd" => bytes(8).per(Units::Repetitions),
        "repne scasb" => bytes(1).per(Units::Repetitions),
    }
}

#[test]
fn tiles_are_incomplete() {
    let incomplete = Cost { incomplete: true, ..Cost::default() };
    expect! {
        "tdpbf16ps tmm0, tmm1, tmm2" => incomplete,
        "tdpfp16ps tmm0, tmm1, tmm2" => incomplete,
        "tileloadd tmm0, [rax + rcx]" => incomplete,
        "tilestored [rax + rcx], tmm0" => incomplete,
        "tdpbssd tmm0, tmm1, tmm2" => NOTHING,
        "ldtilecfg [rax]" => bytes(64),
    }
}
