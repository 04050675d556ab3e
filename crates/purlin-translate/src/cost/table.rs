//! The class of every floating-point instruction.

use iced_x86::Mnemonic;

/// How an instruction's FLOPs are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// It handles floating-point numbers, but does no arithmetic that counts.
    NoFlops,
    /// So many for each number in the result.
    PerLane(u32),
    /// So many for each complex number, a pair of FP16 numbers, in the result.
    Complex(u32),
    /// So many for one FP32 result, although its sources are vectors.
    Scalar32(u32),
    /// Each FP32 lane adds two products of BF16 numbers to itself.
    Bf16Pairs,
    /// The products that the immediate selects, and their sum, in each 128 bits.
    DotProduct,
    /// A matrix product whose shape is in the tile configuration.
    Tiles,
    /// One operation in extended precision.
    X87,
}

/// The class of a floating-point instruction; none for any other.
pub(super) fn class(mnemonic: Mnemonic) -> Option<Class> {
    use Mnemonic::*;
    Some(match mnemonic {
        Addpd | Addps | Addsd | Addss | Addsubpd | Addsubps | Divpd | Divps | Divsd | Divss
        | Haddpd | Haddps | Hsubpd | Hsubps | Maxpd | Maxps | Maxsd | Maxss | Minpd | Minps
        | Minsd | Minss | Mulpd | Mulps | Mulsd | Mulss | Sqrtpd | Sqrtps | Sqrtsd | Sqrtss
        | Subpd | Subps | Subsd | Subss | Vaddpd | Vaddph | Vaddps | Vaddsd | Vaddsh | Vaddss
        | Vaddsubpd | Vaddsubps | Vdivpd | Vdivph | Vdivps | Vdivsd | Vdivsh | Vdivss | Vhaddpd
        | Vhaddps | Vhsubpd | Vhsubps | Vmaxpd | Vmaxph | Vmaxps | Vmaxsd | Vmaxsh | Vmaxss
        | Vminpd | Vminph | Vminps | Vminsd | Vminsh | Vminss | Vmulpd | Vmulph | Vmulps
        | Vmulsd | Vmulsh | Vmulss | Vsqrtpd | Vsqrtph | Vsqrtps | Vsqrtsd | Vsqrtsh | Vsqrtss
        | Vsubpd | Vsubph | Vsubps | Vsubsd | Vsubsh | Vsubss => Class::PerLane(1),
        Rcpps | Rcpss | Rsqrtps | Rsqrtss | Vrcp14pd | Vrcp14ps | Vrcp14sd | Vrcp14ss
        | Vrcp28pd | Vrcp28ps | Vrcp28sd | Vrcp28ss | Vrcpph | Vrcpps | Vrcpsh | Vrcpss
        | Vrsqrt14pd | Vrsqrt14ps | Vrsqrt14sd | Vrsqrt14ss | Vrsqrt28pd | Vrsqrt28ps
        | Vrsqrt28sd | Vrsqrt28ss | Vrsqrtph | Vrsqrtps | Vrsqrtsh | Vrsqrtss => Class::PerLane(1),
        // A minimum or a maximum, as the immediate chooses.
        Vrangepd | Vrangeps | Vrangesd | Vrangess => Class::PerLane(1),
        // 3DNow!
        Pfacc | Pfadd | Pfmax | Pfmin | Pfmul | Pfnacc | Pfpnacc | Pfrcp | Pfrcpit1 | Pfrcpit2
        | Pfrsqit1 | Pfrsqrt | Pfsub | Pfsubr => Class::PerLane(1),
        Vfmadd132pd | Vfmadd132ph | Vfmadd132ps | Vfmadd132sd | Vfmadd132sh | Vfmadd132ss
        | Vfmadd213pd | Vfmadd213ph | Vfmadd213ps | Vfmadd213sd | Vfmadd213sh | Vfmadd213ss
        | Vfmadd231pd | Vfmadd231ph | Vfmadd231ps | Vfmadd231sd | Vfmadd231sh | Vfmadd231ss
        | Vfmaddpd | Vfmaddps | Vfmaddsd | Vfmaddss | Vfmaddsub132pd | Vfmaddsub132ph
        | Vfmaddsub132ps | Vfmaddsub213pd | Vfmaddsub213ph | Vfmaddsub213ps | Vfmaddsub231pd
        | Vfmaddsub231ph | Vfmaddsub231ps | Vfmaddsubpd | Vfmaddsubps | Vfmsub132pd
        | Vfmsub132ph | Vfmsub132ps | Vfmsub132sd | Vfmsub132sh | Vfmsub132ss | Vfmsub213pd
        | Vfmsub213ph | Vfmsub213ps | Vfmsub213sd | Vfmsub213sh | Vfmsub213ss | Vfmsub231pd
        | Vfmsub231ph | Vfmsub231ps | Vfmsub231sd | Vfmsub231sh | Vfmsub231ss | Vfmsubadd132pd
        | Vfmsubadd132ph | Vfmsubadd132ps | Vfmsubadd213pd | Vfmsubadd213ph | Vfmsubadd213ps
        | Vfmsubadd231pd | Vfmsubadd231ph | Vfmsubadd231ps | Vfmsubaddpd | Vfmsubaddps
        | Vfmsubpd | Vfmsubps | Vfmsubsd | Vfmsubss | Vfnmadd132pd | Vfnmadd132ph
        | Vfnmadd132ps | Vfnmadd132sd | Vfnmadd132sh | Vfnmadd132ss | Vfnmadd213pd
        | Vfnmadd213ph | Vfnmadd213ps | Vfnmadd213sd | Vfnmadd213sh | Vfnmadd213ss
        | Vfnmadd231pd | Vfnmadd231ph | Vfnmadd231ps | Vfnmadd231sd | Vfnmadd231sh
        | Vfnmadd231ss | Vfnmaddpd | Vfnmaddps | Vfnmaddsd | Vfnmaddss | Vfnmsub132pd
        | Vfnmsub132ph | Vfnmsub132ps | Vfnmsub132sd | Vfnmsub132sh | Vfnmsub132ss
        | Vfnmsub213pd | Vfnmsub213ph | Vfnmsub213ps | Vfnmsub213sd | Vfnmsub213sh
        | Vfnmsub213ss | Vfnmsub231pd | Vfnmsub231ph | Vfnmsub231ps | Vfnmsub231sd
        | Vfnmsub231sh | Vfnmsub231ss | Vfnmsubpd | Vfnmsubps | Vfnmsubsd | Vfnmsubss => {
            Class::PerLane(2)
        }
        Vdpbf16ps => Class::Bf16Pairs,
        Vfcmulcph | Vfcmulcsh | Vfmulcph | Vfmulcsh => Class::Complex(6),
        Vfcmaddcph | Vfcmaddcsh | Vfmaddcph | Vfmaddcsh => Class::Complex(8),
        V4fmaddps | V4fnmaddps => Class::PerLane(8),
        V4fmaddss | V4fnmaddss => Class::Scalar32(8),
        Dppd | Dpps | Vdppd | Vdpps => Class::DotProduct,
        Tcmmimfp16ps | Tcmmrlfp16ps | Tdpbf16ps | Tdpfp16ps => Class::Tiles,
        F2xm1 | Fadd | Faddp | Fcos | Fdiv | Fdivp | Fdivr | Fdivrp | Fiadd | Fidiv | Fidivr
        | Fimul | Fisub | Fisubr | Fmul | Fmulp | Fpatan | Fprem | Fprem1 | Fptan | Fsin
        | Fsincos | Fsqrt | Fsub | Fsubp | Fsubr | Fsubrp | Fyl2x | Fyl2xp1 => Class::X87,
        // Compares and tests.
        Cmppd | Cmpps | Cmpsd | Cmpss | Comisd | Comiss | Fcom | Fcomi | Fcomip | Fcomp
        | Fcompp | Ficom | Ficomp | Ftst | Fucom | Fucomi | Fucomip | Fucomp | Fucompp | Fxam
        | Pfcmpeq | Pfcmpge | Pfcmpgt | Ucomisd | Ucomiss | Vcmppd | Vcmpph | Vcmpps | Vcmpsd
        | Vcmpsh | Vcmpss | Vcomisd | Vcomish | Vcomiss | Vfpclasspd | Vfpclassph | Vfpclassps
        | Vfpclasssd | Vfpclasssh | Vfpclassss | Vtestpd | Vtestps | Vucomisd | Vucomish
        | Vucomiss => Class::NoFlops,
        // Conversions.
        Cvtdq2pd | Cvtdq2ps | Cvtpd2dq | Cvtpd2pi | Cvtpd2ps | Cvtpi2pd | Cvtpi2ps | Cvtps2dq
        | Cvtps2pd | Cvtps2pi | Cvtsd2si | Cvtsd2ss | Cvtsi2sd | Cvtsi2ss | Cvtss2sd | Cvtss2si
        | Cvttpd2dq | Cvttpd2pi | Cvttps2dq | Cvttps2pi | Cvttsd2si | Cvttss2si | Pf2id | Pf2iw
        | Pi2fd | Pi2fw | Vbcstnebf162ps | Vbcstnesh2ps | Vcvtdq2pd | Vcvtdq2ph | Vcvtdq2ps
        | Vcvtne2ps2bf16 | Vcvtneebf162ps | Vcvtneeph2ps | Vcvtneobf162ps | Vcvtneoph2ps
        | Vcvtneps2bf16 | Vcvtpd2dq | Vcvtpd2ph | Vcvtpd2ps | Vcvtpd2qq | Vcvtpd2udq
        | Vcvtpd2uqq | Vcvtph2dq | Vcvtph2pd | Vcvtph2ps | Vcvtph2psx | Vcvtph2qq | Vcvtph2udq
        | Vcvtph2uqq | Vcvtph2uw | Vcvtph2w | Vcvtps2dq | Vcvtps2pd | Vcvtps2ph | Vcvtps2phx
        | Vcvtps2qq | Vcvtps2udq | Vcvtps2uqq | Vcvtqq2pd | Vcvtqq2ph | Vcvtqq2ps | Vcvtsd2sh
        | Vcvtsd2si | Vcvtsd2ss | Vcvtsd2usi | Vcvtsh2sd | Vcvtsh2si | Vcvtsh2ss | Vcvtsh2usi
        | Vcvtsi2sd | Vcvtsi2sh | Vcvtsi2ss | Vcvtss2sd | Vcvtss2sh | Vcvtss2si | Vcvtss2usi
        | Vcvttpd2dq | Vcvttpd2qq | Vcvttpd2udq | Vcvttpd2uqq | Vcvttph2dq | Vcvttph2qq
        | Vcvttph2udq | Vcvttph2uqq | Vcvttph2uw | Vcvttph2w | Vcvttps2dq | Vcvttps2qq
        | Vcvttps2udq | Vcvttps2uqq | Vcvttsd2si | Vcvttsd2usi | Vcvttsh2si | Vcvttsh2usi
        | Vcvttss2si | Vcvttss2usi | Vcvtudq2pd | Vcvtudq2ph | Vcvtudq2ps | Vcvtuqq2pd
        | Vcvtuqq2ph | Vcvtuqq2ps | Vcvtusi2sd | Vcvtusi2sh | Vcvtusi2ss | Vcvtuw2ph | Vcvtw2ph => {
            Class::NoFlops
        }
        // Rounding, and work on signs, exponents and mantissas.
        Fabs | Fchs | Frndint | Fscale | Fxtract | Roundpd | Roundps | Roundsd | Roundss
        | Vexp2pd | Vexp2ps | Vfixupimmpd | Vfixupimmps | Vfixupimmsd | Vfixupimmss | Vfrczpd
        | Vfrczps | Vfrczsd | Vfrczss | Vgetexppd | Vgetexpph | Vgetexpps | Vgetexpsd
        | Vgetexpsh | Vgetexpss | Vgetmantpd | Vgetmantph | Vgetmantps | Vgetmantsd
        | Vgetmantsh | Vgetmantss | Vreducepd | Vreduceph | Vreduceps | Vreducesd | Vreducesh
        | Vreducess | Vrndscalepd | Vrndscaleph | Vrndscaleps | Vrndscalesd | Vrndscalesh
        | Vrndscaless | Vroundpd | Vroundps | Vroundsd | Vroundss | Vscalefpd | Vscalefph
        | Vscalefps | Vscalefsd | Vscalefsh | Vscalefss => Class::NoFlops,
        // Logic.
        Andnpd | Andnps | Andpd | Andps | Orpd | Orps | Vandnpd | Vandnps | Vandpd | Vandps
        | Vorpd | Vorps | Vxorpd | Vxorps | Xorpd | Xorps => Class::NoFlops,
        // Moves.
        Movapd | Movaps | Movddup | Movhlps | Movhpd | Movhps | Movlhps | Movlpd | Movlps
        | Movmskpd | Movmskps | Movntpd | Movntps | Movntsd | Movntss | Movsd | Movshdup
        | Movsldup | Movss | Movupd | Movups | Vbroadcastf128 | Vbroadcastf32x2
        | Vbroadcastf32x4 | Vbroadcastf32x8 | Vbroadcastf64x2 | Vbroadcastf64x4 | Vbroadcastsd
        | Vbroadcastss | Vcompresspd | Vcompressps | Vexpandpd | Vexpandps | Vgatherdpd
        | Vgatherdps | Vgatherpf0dpd | Vgatherpf0dps | Vgatherpf0qpd | Vgatherpf0qps
        | Vgatherpf1dpd | Vgatherpf1dps | Vgatherpf1qpd | Vgatherpf1qps | Vgatherqpd
        | Vgatherqps | Vmaskmovpd | Vmaskmovps | Vmovapd | Vmovaps | Vmovddup | Vmovhlps
        | Vmovhpd | Vmovhps | Vmovlhps | Vmovlpd | Vmovlps | Vmovmskpd | Vmovmskps | Vmovntpd
        | Vmovntps | Vmovsd | Vmovsh | Vmovshdup | Vmovsldup | Vmovss | Vmovupd | Vmovups
        | Vscatterdpd | Vscatterdps | Vscatterpf0dpd | Vscatterpf0dps | Vscatterpf0qpd
        | Vscatterpf0qps | Vscatterpf1dpd | Vscatterpf1dps | Vscatterpf1qpd | Vscatterpf1qps
        | Vscatterqpd | Vscatterqps => Class::NoFlops,
        // Shuffles and blends.
        Blendpd | Blendps | Blendvpd | Blendvps | Extractps | Insertps | Pswapd | Shufpd
        | Shufps | Unpckhpd | Unpckhps | Unpcklpd | Unpcklps | Vblendmpd | Vblendmps | Vblendpd
        | Vblendps | Vblendvpd | Vblendvps | Vextractf128 | Vextractf32x4 | Vextractf32x8
        | Vextractf64x2 | Vextractf64x4 | Vextractps | Vinsertf128 | Vinsertf32x4
        | Vinsertf32x8 | Vinsertf64x2 | Vinsertf64x4 | Vinsertps | Vperm2f128 | Vpermi2pd
        | Vpermi2ps | Vpermil2pd | Vpermil2ps | Vpermilpd | Vpermilps | Vpermpd | Vpermps
        | Vpermt2pd | Vpermt2ps | Vshuff32x4 | Vshuff64x2 | Vshufpd | Vshufps | Vunpckhpd
        | Vunpckhps | Vunpcklpd | Vunpcklps => Class::NoFlops,
        // The x87's loads, stores and control.
        Fbld | Fbstp | Fclex | Fcmovb | Fcmovbe | Fcmove | Fcmovnb | Fcmovnbe | Fcmovne
        | Fcmovnu | Fcmovu | Fdecstp | Fdisi | Femms | Feni | Ffree | Ffreep | Fild | Fincstp
        | Finit | Fist | Fistp | Fisttp | Fld | Fld1 | Fldcw | Fldenv | Fldl2e | Fldl2t
        | Fldlg2 | Fldln2 | Fldpi | Fldz | Fnclex | Fndisi | Fneni | Fninit | Fnop | Fnsave
        | Fnsetpm | Fnstcw | Fnstenv | Fnstsw | Frstor | Fsave | Fsetpm | Fst | Fstcw | Fstenv
        | Fstp | Fstpnce | Fstsw | Fxch => Class::NoFlops,
        _ => return None,
    })
}
