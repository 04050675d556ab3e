//! Four tags at a time, with the SSE2 that every x86-64 has.
//!
//! Rust has no atomic vectors, so loads and stores are written in assembly. Each acts as four
//! relaxed accesses, since the processor does not tear an aligned word.

use core::arch::asm;
use core::arch::x86_64::*;
use core::sync::atomic::AtomicU32;

/// The tags in a vector.
pub const LANES: usize = 4;

#[derive(Clone, Copy)]
pub struct Vector(__m128i);

impl Vector {
    #[inline(always)]
    pub fn splat(tag: u32) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_set1_epi32(tag as i32) })
    }

    #[inline(always)]
    pub fn load(tags: &[AtomicU32]) -> Self {
        let at = tags[..LANES].as_ptr();
        let vector;
        // SAFETY: it reads these four words, each atomically.
        unsafe {
            asm!("movdqu {}, [{}]", out(xmm_reg) vector, in(reg) at, options(pure, readonly, nostack, preserves_flags));
        }
        Self(vector)
    }

    #[inline(always)]
    pub fn store(self, tags: &[AtomicU32]) {
        let at = tags[..LANES].as_ptr();
        // SAFETY: it writes these four words, each atomically.
        unsafe {
            asm!("movdqu [{}], {}", in(reg) at, in(xmm_reg) self.0, options(nostack, preserves_flags));
        }
    }

    /// A bit for each lane that equals `other`'s once it has `ignored` set.
    #[inline(always)]
    pub fn matches(self, other: Self, ignored: Self) -> u64 {
        // SAFETY: it needs only SSE2. Taking the signs is no arithmetic, and raises no exception.
        unsafe {
            let equal = _mm_cmpeq_epi32(_mm_or_si128(self.0, ignored.0), other.0);
            _mm_movemask_ps(_mm_castsi128_ps(equal)) as u64
        }
    }

    /// `first`, and then all lanes but the last.
    #[inline(always)]
    pub fn after(self, first: u32) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_or_si128(_mm_slli_si128::<4>(self.0), _mm_cvtsi32_si128(first as i32)) })
    }

    /// Takes the lanes of `other` whose numbers, counted from `start`, are above those of `limit`.
    #[inline(always)]
    pub fn up_to(self, start: usize, limit: Self, other: Self) -> Self {
        let start = start as i32;
        // SAFETY: it needs only SSE2.
        Self(unsafe {
            let numbers = _mm_setr_epi32(start, start + 1, start + 2, start + 3);
            let is_beyond = _mm_cmpgt_epi32(numbers, limit.0);
            _mm_xor_si128(self.0, _mm_and_si128(_mm_xor_si128(self.0, other.0), is_beyond))
        })
    }
}

/// Asks the real cache for some tags.
#[inline(always)]
pub fn prefetch(tags: *const AtomicU32) {
    // SAFETY: it needs only SSE, and takes any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(tags.cast()) }
}
