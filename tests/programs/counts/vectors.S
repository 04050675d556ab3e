// Floating-point code from the x87 to AVX2.

#include "kernel.inc"

kernel x87
    fld1
    fld qword ptr [rdi]                             // bytes=8
    fadd st, st(1)                                  // fp80@scalar=1
    fmul dword ptr [rdi + 8]                        // bytes=4 fp80@scalar=1
    fiadd word ptr [rdi + 12]                       // bytes=2 fp80@scalar=1
    fsqrt                                           // fp80@scalar=1
    fsin                                            // fp80@scalar=1
    fabs
    fxch
    fucomi st, st(1)
    fsubrp                                          // fp80@scalar=1
    fstp tbyte ptr [rsp - 16]                       // stack=10
    ret                                             // stack=8
end_kernel x87

kernel sse
    movaps xmm0, [rdi]                              // bytes=16
    addss xmm0, xmm0                                // fp32@scalar=1
    mulsd xmm0, [rdi]                               // bytes=8 fp64@scalar=1
    subps xmm0, [rdi]                               // bytes=16 fp32@128=4
    sqrtpd xmm1, xmm0                               // fp64@128=2
    rcpps xmm1, xmm0                                // fp32@128=4
    rsqrtss xmm1, [rsp]                             // stack=4 fp32@scalar=1
    divpd xmm1, xmm0                                // fp64@128=2
    minsd xmm1, xmm0                                // fp64@scalar=1
    maxps xmm1, xmm0                                // fp32@128=4
    cmpltps xmm1, xmm0
    ucomisd xmm0, [rdi]                             // bytes=8
    cvtsi2sd xmm1, dword ptr [rdi]                  // bytes=4
    shufps xmm1, xmm0, 0
    andpd xmm1, xmm0
    movhps [rdi + 64], xmm1                         // bytes=8
    ret                                             // stack=8
end_kernel sse

kernel sse4, sse4_1
    movaps xmm0, [rdi]                              // bytes=16
    haddps xmm0, xmm0                               // fp32@128=4
    addsubpd xmm0, xmm0                             // fp64@128=2
    dpps xmm0, xmm0, 0xf1                           // fp32@128=7
    dpps xmm0, xmm0, 0x71                           // fp32@128=5
    dppd xmm0, [rdi], 0x31                          // bytes=16 fp64@128=3
    roundpd xmm0, xmm0, 1
    blendps xmm0, [rdi], 5                          // bytes=16
    ret                                             // stack=8
end_kernel sse4

kernel amd_3dnow, 3dnow
    pfadd mm0, [rdi]                                // bytes=8 fp32@64=2
    pfmul mm0, mm0                                  // fp32@64=2
    pfcmpeq mm0, mm0
    femms
    ret                                             // stack=8
end_kernel amd_3dnow

kernel avx2_and_fma, avx2, fma
    vmovapd ymm0, [rdi]                             // bytes=32
    vbroadcastsd ymm1, [rdi]                        // bytes=8
    vaddpd ymm0, ymm0, ymm1                         // fp64@256=4
    vmulps ymm0, ymm0, [rdi]                        // bytes=32 fp32@256=8
    vhsubpd xmm2, xmm0, xmm1                        // fp64@128=2
    vsubss xmm2, xmm0, xmm1                         // fp32@scalar=1
    vdpps ymm2, ymm0, ymm1, 0xff                    // fp32@256=14
    vfmadd231pd ymm0, ymm1, [rdi]                   // bytes=32 fp64@256=8
    vfnmsub132ps ymm0, ymm1, ymm1                   // fp32@256=16
    vfmaddsub213ps xmm0, xmm1, xmm1                 // fp32@128=8
    vfmsub213sd xmm0, xmm1, [rdi]                   // bytes=8 fp64@scalar=2
    vpmulld ymm2, ymm0, [rdi]                       // bytes=32
    vpermpd ymm2, ymm0, 0
    vcvtps2pd ymm2, [rdi]                           // bytes=16
    vextractf128 [rdi + 64], ymm0, 1                // bytes=16
    vzeroupper
    ret                                             // stack=8
end_kernel avx2_and_fma

kernel amd_fma4, fma4
    vfmaddpd ymm0, ymm1, ymm2, [rdi]                // bytes=32 fp64@256=8
    vfnmsubss xmm0, xmm1, xmm2, xmm3                // fp32@scalar=2
    vzeroupper
    ret                                             // stack=8
end_kernel amd_fma4

kernel masked_bytes
    movdqu xmm1, [rip + signs]                      // bytes=16
    maskmovdqu xmm0, xmm1                           // bytes=5
    movq mm1, [rip + signs]                         // bytes=8
    maskmovq mm0, mm1                               // bytes=3
    emms
    ret                                             // stack=8
end_kernel masked_bytes

// Counting the lanes must leave the flags, the registers and the red zone as they are.
kernel masked_moves, avx2
    vmovdqu ymm9, [rip + signs]                     // bytes=32
    mov eax, 1
    mov ecx, 2
    mov edx, 4
    mov qword ptr [rsp - 8], 8                      // stack=8
    stc
    vmaskmovps ymm0, ymm9, [rdi]                    // bytes=20
    vmaskmovps [rdi], xmm9, xmm0                    // bytes=12
    vmaskmovpd ymm0, ymm9, [rdi]                    // bytes=24
    vpmaskmovq [rdi], xmm9, xmm0                    // bytes=8
    vpmaskmovd [rsp - 64], ymm9, ymm0               // stack=20
    vmaskmovpd xmm0, xmm9, [rip + signs]            // bytes=8
    vpxor xmm2, xmm2, xmm2
    vmaskmovps ymm0, ymm2, [rdi]
    adc rax, rcx
    add rax, rdx
    add rax, [rsp - 8]                              // stack=8
    cmp rax, 16
    jne 9f
    vzeroupper
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel masked_moves

// Half of all lanes are active, over all 256 masks.
kernel every_mask, avx2
    vmovdqu ymm3, [rip + shifts]                    // bytes=32
    vpxor xmm4, xmm4, xmm4
    xor ecx, ecx
1:
    vmovd xmm1, ecx                                 // times=256
    vpbroadcastd ymm1, xmm1                         // times=256
    vpsllvd ymm1, ymm1, ymm3                        // times=256
    vmaskmovps ymm0, ymm1, [rdi]                    // times=256 bytes=16
    vgatherdps ymm0, [rdi + 4 * ymm4], ymm1         // times=256 bytes=16
    inc cl                                          // times=256
    jnz 1b                                          // times=256
    vzeroupper
    ret                                             // stack=8
end_kernel every_mask

// A gather clears its mask, so the lanes must be counted before it runs.
kernel gathers, avx2
    vmovdqu ymm3, [rip + signs]                     // bytes=32
    vpxor xmm2, xmm2, xmm2
    vmovdqa ymm1, ymm3
    vgatherdpd ymm0, [rdi + 8 * xmm2], ymm1         // bytes=24
    vgatherdpd ymm0, [rdi + 8 * xmm2], ymm1
    vmovdqa ymm1, ymm3
    vpgatherdd ymm0, [rsp + 4 * ymm2], ymm1         // stack=20
    vmovdqa ymm1, ymm3
    vgatherqps xmm0, [rdi + 4 * xmm2], xmm1         // bytes=8
    vmovdqa ymm1, ymm3
    vpgatherqd xmm0, [rdi + 4 * ymm2], xmm1         // bytes=12
    vpcmpeqd ymm1, ymm1, ymm1
    vpgatherqq ymm0, [rdi + 8 * ymm2], ymm1         // bytes=32
    vzeroupper
    ret                                             // stack=8
end_kernel gathers

kernel masked_frame, avx
    push rbp                                        // stack=8
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    vmovdqu ymm1, [rip + signs]                     // bytes=32
    mov rbp, rdi
    vmaskmovpd ymm0, ymm1, [rbp]                    // bytes=24
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    vmaskmovps [rbp - 32], ymm1, ymm0               // stack=20
    vzeroupper
    pop rbp                                         // stack=8
    .cfi_def_cfa rsp, 8
    ret                                             // stack=8
end_kernel masked_frame

.section .rodata
// Negative elements in the first 8, 16 and 32 bytes: 3 and 5 bytes; 2, 3 and 5 doublewords;
// 1, 1 and 3 quadwords.
signs:
    .long 0x80000080, 0x80000000, 0x80008000, 1, 0, 0x80000000, 0x7fffffff, 0x80000000
shifts:
    .long 31, 30, 29, 28, 27, 26, 25, 24
