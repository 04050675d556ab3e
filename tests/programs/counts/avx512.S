// AVX-512, FP16 and BF16. The mask 0x1234f0b5 has 1, 1, 2, 5, 9 and 14 of its lowest 1, 2, 4, 8, 16
// and 32 bits set.

#include "kernel.inc"

kernel avx512, avx512f, avx512vl
    vmovapd zmm16, [rdi]                            // bytes=64
    vaddpd zmm17, zmm16, zmm16                      // fp64@512=8
    vmulps zmm17, zmm16, zmm16, {rz-sae}            // fp32@512=16
    vfmadd231ps zmm17, zmm16, [rdi]                 // bytes=64 fp32@512=32
    vfmadd231pd zmm17, zmm16, [rdi]{1to8}           // bytes=8 fp64@512=16
    vsubps ymm17, ymm16, [rsp]{1to8}                // stack=4 fp32@256=8
    vrcp14pd xmm17, xmm16                           // fp64@128=2
    vsqrtsd xmm17, xmm16, xmm16                     // fp64@scalar=1
    vscalefpd zmm17, zmm16, zmm16
    vcmppd k1, zmm16, [rdi], 1                      // bytes=64
    vpternlogd zmm17, zmm16, zmm16, 0
    ret                                             // stack=8
end_kernel avx512

// Counting the lanes must leave the flags, the registers and the mask as they are.
kernel avx512_masks, avx512f, avx512vl, avx512bw
    mov eax, 0x1234f0b5
    kmovd k1, eax
    kxnorq k7, k7, k7
    kxorq k2, k2, k2
    vmovapd zmm16, [rdi]                            // bytes=64
    mov ecx, 1
    mov edx, 2
    stc
    vaddpd zmm17{k1}, zmm16, zmm16                  // fp64@512=5
    vmulps zmm17{k1}{z}, zmm16, [rdi]               // bytes=36 fp32@512=9
    vfmadd231pd ymm17{k1}, ymm16, [rdi]{1to4}       // bytes=8 fp64@256=4
    vfmadd231pd xmm17{k7}, xmm16, xmm16             // fp64@128=4
    vaddss xmm17{k1}, xmm16, [rdi]                  // bytes=4 fp32@scalar=1
    vaddps zmm17{k2}, zmm16, [rdi]
    vmovupd [rdi + 64]{k1}, zmm16                   // bytes=40
    vmovdqu16 zmm17{k1}{z}, [rsp - 64]              // stack=28
    vmovdqu8 zmm17{k7}, [rdi]                       // bytes=64
    vmovdqu8 xmm17{k7}, [rdi]                       // bytes=16
    vcompressps [rdi + 64]{k1}, zmm16               // bytes=36
    vexpandpd zmm17{k1}, [rdi]                      // bytes=40
    vpermpd zmm17{k1}, zmm16, [rdi]                 // bytes=64
    adc ecx, edx
    cmp ecx, 4
    jne 9f
    kmovd ecx, k1
    cmp ecx, eax
    jne 9f
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel avx512_masks

kernel avx512_gathers, avx512f, avx512vl
    mov eax, 0xf0b5
    vpxord zmm18, zmm18, zmm18
    kmovw k1, eax
    vgatherdps zmm17{k1}, [rdi + 4 * zmm18]         // bytes=36
    vgatherdps zmm17{k1}, [rdi + 4 * zmm18]
    kmovw k1, eax
    vgatherqps ymm17{k1}, [rsp + 4 * zmm18]         // stack=20
    kmovw k1, eax
    vscatterdpd [rdi + 8 * ymm18]{k1}, zmm17        // bytes=40
    kmovw k1, eax
    vpscatterqq [rdi + 8 * xmm18]{k1}, xmm17        // bytes=8
    ret                                             // stack=8
end_kernel avx512_gathers

kernel fp16, avx512_fp16
    mov eax, 0x1234f0b5
    kmovd k1, eax
    vmovaps zmm16, [rdi]                            // bytes=64
    vaddph zmm17, zmm16, zmm16                      // fp16@512=32
    vmulsh xmm17, xmm16, [rdi]                      // bytes=2 fp16@scalar=1
    vfmadd231ph ymm17, ymm16, [rdi]{1to16}          // bytes=2 fp16@256=32
    vfmadd231ph zmm17{k1}, zmm16, [rdi]             // bytes=28 fp16@512=28
    vfmulcph xmm17, xmm16, xmm16                    // fp16@128=24
    vfmaddcph zmm17{k1}, zmm16, zmm16               // fp16@512=72
    vcvtph2psx zmm17, ymm16
    ret                                             // stack=8
end_kernel fp16

kernel bf16, avx512_bf16
    mov eax, 0xf0b5
    kmovw k1, eax
    vcvtne2ps2bf16 zmm16, zmm17, [rdi]              // bytes=64
    vdpbf16ps zmm17, zmm16, zmm16                   // bf16@512=64
    vdpbf16ps ymm17{k1}, ymm16, [rdi]               // bytes=20 bf16@256=20
    vdpbf16ps xmm17, xmm16, [rdi]{1to4}             // bytes=4 bf16@128=16
    ret                                             // stack=8
end_kernel bf16
