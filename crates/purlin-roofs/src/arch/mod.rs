//! The kernels of each architecture. They are assembly, so that no build setting changes them.

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::{ARITHMETIC, MEMORY};
