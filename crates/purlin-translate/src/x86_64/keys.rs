//! Protection keys. A key can forbid reading code that may still be run, and a signal handler
//! starts with all keys forbidden. So whatever reads code allows them all for that time.

use super::assembler::Assembler;
use super::state::Thread;
use super::state::register::{RAX, RDX};
use core::arch::asm;
use core::mem::offset_of;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

/// Set once the program has put a key on any memory, if the processor has keys.
pub static GUARD_CODE: AtomicBool = AtomicBool::new(false);

const SPILL_D: usize = offset_of!(Thread, key_spill);
const RIGHTS: usize = SPILL_D + 8;
const CLEAR_ECX: [u8; 5] = [0xb9, 0, 0, 0, 0];
const WRPKRU: [u8; 3] = [0x0f, 0x01, 0xef];

/// Whether the kernel has switched keys on.
pub fn exist() -> bool {
    use core::arch::x86_64::{__cpuid, __cpuid_count};
    __cpuid(0).eax >= 7 && __cpuid_count(7, 0).ecx >> 4 & 1 == 1
}

/// Sets the thread's rights, and gives the old ones.
fn exchange(rights: u32) -> u32 {
    let old;
    // SAFETY: the processor has keys, and the translator's own memory has none.
    unsafe {
        asm!("rdpkru", in("ecx") 0, out("eax") old, out("edx") _, options(nomem, nostack));
        asm!("wrpkru", in("eax") rights, in("ecx") 0, in("edx") 0, options(nostack));
    }
    old
}

/// Runs `read` with all keys allowed.
pub fn allowing_all<T>(read: impl FnOnce() -> T) -> T {
    let rights = GUARD_CODE.load(Relaxed).then(|| exchange(0));
    let result = read();
    rights.map(exchange);
    result
}

impl Assembler {
    /// Allows all keys, and changes RAX and RCX.
    pub fn allow_keys(&mut self) {
        self.store(SPILL_D, RDX);
        self.put(&CLEAR_ECX);
        // rdpkru, which clears EDX
        self.put(&[0x0f, 0x01, 0xee]);
        self.store(RIGHTS, RAX);
        // mov eax, ecx
        self.put(&[0x89, 0xc8]);
        self.put(&WRPKRU);
    }

    /// Undoes [`Self::allow_keys`], and changes RAX and RCX. RDX must not have changed since.
    pub fn restore_keys(&mut self) {
        self.load(RAX, RIGHTS);
        self.put(&CLEAR_ECX);
        self.put(&WRPKRU);
        self.load(RDX, SPILL_D);
    }
}
