//! The straight-line code that random programs are made of.
//!
//! Placeholders: `D`, `E` and `F` are distinct registers that may be written, and `S` is any. A
//! digit gives their bytes, and without one they share a random size, as `M` in memory does. `A`
//! is a place in memory without a size, `V` an aligned one, `X` and `Y` are vector registers, `C`
//! is a condition, `I` a byte, `N` a number from 1 to 7, and `W` is any 31 bits.

pub const CF: u16 = 1;
pub const PF: u16 = 1 << 2;
pub const AF: u16 = 1 << 4;
pub const ZF: u16 = 1 << 6;
pub const SF: u16 = 1 << 7;
pub const OF: u16 = 1 << 11;
pub const ALL: u16 = CF | PF | AF | ZF | SF | OF;

/// Each condition, with the flags that it reads.
pub const CONDITIONS: [(&str, u16); 8] = [
    ("o", OF),
    ("b", CF),
    ("e", ZF),
    ("be", CF | ZF),
    ("s", SF),
    ("p", PF),
    ("l", SF | OF),
    ("le", SF | OF | ZF),
];

/// Sequences with the same effect on the flags. An undefined flag may differ from the native one.
pub struct Family {
    pub reads: u16,
    pub defines: u16,
    pub undefines: u16,
    /// One on each line. `a/b` is a choice of instructions.
    pub sequences: &'static str,
}

const fn family(reads: u16, defines: u16, undefines: u16, sequences: &'static str) -> Family {
    Family { reads, defines, undefines, sequences }
}

/// It makes every flag defined.
pub const ARITHMETIC: Family = family(
    0,
    ALL,
    0,
    "add/sub/cmp {D}, {S}
    add/sub/cmp {D}, {M}
    add/sub/cmp {M}, {S}
    add/sub/cmp {M}, {I}
    neg {D}
    lock xadd {M}, {D}
    lock cmpxchg {M}, {S}
    popcnt {D8}, {S8}
    ucomisd/comiss/ptest {X}, {X}
    vptest {Y}, {V}
    lea rsi, {A}; lea rdi, {A}; mov ecx, {N}; repe/repne cmpsb; mov esi, ecx; mov edi, {W}",
);

pub const FAMILIES: &[Family] = &[
    ARITHMETIC,
    family(CF, ALL, 0, "adc/sbb {D}, {S}\n adc/sbb {M}, {I}\n adc/sbb {D}, {M}"),
    family(0, ALL & !AF, AF, "and/or/xor/test {D}, {S}\n and/or/xor/test {M}, {I}\n xor {D4}, {D4}"),
    family(0, ALL & !CF, 0, "inc/dec {D}\n inc/dec {M}"),
    family(0, CF | OF, ALL & !(CF | OF), "imul {D8}, {S8}\n imul {D4}, {A}, {W}\n mul/imul {M}"),
    family(0, 0, ALL, "xor edx, edx; div qword ptr [rip+seven]"),
    family(0, CF | PF | ZF | SF, AF | OF, "shl/shr/sar {D}, {N}\n shld/shrd {D8}, {S8}, {N}"),
    family(0, CF, OF, "rol/ror {D}, {N}"),
    family(CF, CF, OF, "rcl/rcr {D}, {N}"),
    // A count of zero leaves every flag as it was.
    family(
        0,
        0,
        AF | OF,
        "shl/shr/sar/rol/ror {D8}, cl
        set{C} cl; shl/shr/sar/rol/ror {D4}, cl
        set{C} cl; shld/shrd {A}, {S8}, cl",
    ),
    family(0, 0, 0, "mov ecx, 64; shl/shr/sar {D}, cl\n shl/shr/rol {D}, 0\n shl {D4}, 32"),
    family(0, CF, PF | AF | SF | OF, "bt/bts/btr/btc {D8}, {S8}\n bt/bts qword ptr {A}, {N}"),
    family(0, CF | ZF, PF | AF | SF | OF, "lzcnt/tzcnt {D8}, {S8}"),
    family(0, CF | ZF | SF | OF, PF | AF, "andn/bzhi {D8}, {S8}, {S8}\n blsr {D4}, {S4}"),
    family(0, CF, 0, "stc/clc"),
    family(CF, 0, 0, "cmc\n adcx {D8}, {S8}"),
    family(OF, 0, 0, "adox {D8}, {A}"),
    family(0, ALL & !OF, 0, "sahf"),
    family(ALL & !OF, 0, 0, "lahf"),
    family(0, 0, 0, "set{C} {D1}\n set{C} byte ptr {A}\n cmov{C} {D8}, {S8}\n cmov{C} {D4}, {A}"),
    family(0, 0, 0, "set{C} {D1}; mov {A}, {D8}\n cmov{C} {D8}, {A}; lea {E8}, [{E8}+{D8}*2]"),
    family(
        0,
        0,
        0,
        "mov {D}, {S}
        mov/xchg {M}, {D}
        mov {D}, {M}
        mov {M}, {I}
        mov {D4}, {W}
        not {D}
        bswap {D8}
        xchg {D8}, {E8}
        movzx/movsx {D4}, {S1}
        lea {D8}, [{S8}+{S8}*4+{W}]
        shlx/sarx/pdep/pext {D8}, {S8}, {S8}
        mulx {D8}, {E8}, {A}
        cqo/cdqe/nop
        lea {D8}, [rip+memory]; movzx {E4}, {E1}; mov/xchg [{D8}+{E8}*8], {F8}; mov {D4}, {W}
        lea {D8}, {A}; mov {D8}, [{D8}+{I}]",
    ),
    family(
        0,
        0,
        0,
        "addpd/mulps/subsd/divss/paddq/pxor/pmulld/pshufb/minpd {X}, {X}
        addps/mulpd/paddb/movaps/pcmpeqd {X}, {V}
        movups/movq/movss {A}, {X}
        pshufd/shufps {X}, {V}, {I}
        movq {X}, {S8}
        movq/cvttsd2si {D8}, {X}
        cvtsi2sd {X}, {S8}
        vaddpd/vmulps/vpaddd/vpxor/vpermd/vfmadd231pd/vpsllvq {Y}, {Y}, {Y}
        vsubps/vpmulld/vfnmadd213ps/vpmaskmovd {Y}, {Y}, {A}
        vmovdqu {A}, {Y}
        vmaskmovps {A}, {Y}, {Y}
        vbroadcastsd {Y}, {A}
        vpmovmskb {D4}, {Y}
        vpsrld ymm1, {Y}, 24; lea {D8}, [rip+memory]; vpgatherdd ymm2, [{D8}+ymm1*4], ymm3; mov {D4}, {W}",
    ),
    family(
        0,
        0,
        0,
        "lea rsi, {A}; lea rdi, {A}; mov ecx, {I}; rep movsb/movsq; mov esi, {W}; mov edi, {W}
        lea rdi, {A}; set{C} cl; movzx ecx, cl; rep stosb/stosd; mov edi, {W}
        lea rdi, [rip+memory+2048]; mov ecx, {I}; std; rep stosw; cld; mov edi, {W}
        lea rsi, {A}; lodsb/lodsq; mov esi, {W}",
    ),
];
