//! What a thread remembers of the code in which it was sampled.

use super::memory::{Pages, Zeroable};
use crate::guest::hash::mix;
use crate::guest::loader::{Object, is_own_code, with_object_unlocked};
use crate::recorder::unwind::Step;
use crate::recorder::{Process, unloads};
use core::mem::MaybeUninit;
use purlin_format::records::{Frame, ModuleId};
use purlin_format::system::base_name;

const ADDRESSES: usize = 2048;
const MODULES: usize = 32;

/// Whose code it is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Other,
    CLibrary,
    OpenMp,
    Purlin,
}

#[derive(Clone, Copy)]
pub struct Known {
    pub frame: Frame,
    pub owner: Owner,
    pub step: Step,
}

#[derive(Clone, Copy)]
struct Entry {
    address: usize,
    /// One more than the number of unloads when it was made; 0 if it is empty.
    age: u32,
    known: MaybeUninit<Known>,
}

// SAFETY: it has only numbers, and a part that may be anything.
unsafe impl Zeroable for Entry {}

#[derive(Clone, Copy, Default)]
struct Module {
    bias: usize,
    age: u32,
    id: ModuleId,
    owner: Owner,
}

pub struct Code {
    entries: Pages<Entry>,
    modules: [Module; MODULES],
    next_module: usize,
}

fn owner_of(object: &Object) -> Owner {
    let name = base_name(object.name.to_bytes());
    // Python's packages add a hash to the name.
    let stem = name.split(|byte| b".-".contains(byte)).next().unwrap_or_default();
    match stem {
        _ if is_own_code(object.span().start) => Owner::Purlin,
        b"libc" | b"libpthread" => Owner::CLibrary,
        b"libgomp" | b"libomp" | b"libiomp5" | b"libnvomp" => Owner::OpenMp,
        _ => Owner::Other,
    }
}

impl Code {
    pub fn new() -> Option<Self> {
        Some(Self { entries: Pages::new(ADDRESSES)?, modules: Default::default(), next_module: 0 })
    }

    /// Looks up the instruction that ends at or after `return_address`. `None` if its module
    /// cannot be recorded just now.
    pub fn at(&mut self, process: &Process, return_address: usize) -> Option<Known> {
        let age = unloads().wrapping_add(1).max(1);
        let slot = mix(0, return_address as u64) as usize % ADDRESSES;
        let entry = self.entries.get(slot)?;
        if (entry.address, entry.age) == (return_address, age) {
            // SAFETY: an entry with an age has been filled.
            return Some(unsafe { entry.known.assume_init() });
        }
        let address = return_address.wrapping_sub(1);
        let learn = |object: &Object| {
            let Module { id: module, owner, bias, .. } = self.module(process, object, age)?;
            let bias = if module == ModuleId::NONE { 0 } else { bias };
            let frame = Frame { module, return_address: return_address.wrapping_sub(bias) as u64 };
            Some(Known { frame, owner, step: Step::at(object, address) })
        };
        let Some(known) = with_object_unlocked(address, learn) else {
            // Generated code. A library may come to lie there, so this is not remembered.
            let frame = Frame { module: ModuleId::NONE, return_address: return_address as u64 };
            return Some(Known { frame, owner: Owner::Other, step: Step::UNKNOWN });
        };
        let entry = Entry { address: return_address, age, known: MaybeUninit::new(known?) };
        *self.entries.get_mut(slot)? = entry;
        known
    }

    fn module(&mut self, process: &Process, object: &Object, age: u32) -> Option<Module> {
        let bias = object.bias;
        if let Some(&known) = self.modules.iter().find(|it| (it.bias, it.age) == (bias, age)) {
            return Some(known);
        }
        let owner = owner_of(object);
        let id =
            if owner == Owner::Purlin { ModuleId::NONE } else { process.module_now(object)? };
        let module = Module { bias, age, id, owner };
        self.modules[self.next_module % MODULES] = module;
        self.next_module = (self.next_module + 1) % MODULES;
        Some(module)
    }
}
