//! Noticing a GPU's runtime. No recorded address need lie in it, so the modules do not tell.

use super::Process;
use crate::guest::loader;
use core::ops::ControlFlow;
use purlin_format::{gpu, system};

impl Process {
    /// For use before a library is unloaded, when the loader's lock is due anyway.
    pub fn note_loaded_gpus(&self) {
        let mut found = None;
        loader::each_object(|object| {
            found = gpu::interface_of(object.name.to_bytes());
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.note_gpu(found);
    }

    /// Asks the kernel, and so takes no lock of the loader's.
    pub(super) fn note_mapped_gpus(&self) {
        let maps = system::read(b"/proc/thread-self/maps").unwrap_or_default();
        self.note_gpu(maps.split(|&byte| byte == b'\n').find_map(gpu::interface_of));
    }

    fn note_gpu(&self, interface: Option<&str>) {
        if let Some(interface) = interface {
            self.note(gpu::UNMEASURED, &gpu::warning(interface));
        }
    }
}
