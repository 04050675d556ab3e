//! Purlin's preloaded recorder (internal: no stable API).
#![no_std]

#[cfg(guest)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
