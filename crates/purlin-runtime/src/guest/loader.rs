//! Asking the dynamic loader about objects and symbols.

use super::{KeepErrno, OwnCall, fork_gate, is_readable};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_void};
use core::ops::{ControlFlow, Range};
use core::slice;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// A loaded executable or library. It may be unloaded once [`each_object`] moves on.
pub struct Object<'a> {
    /// As the loader has it: empty for the executable, and maybe relative.
    pub name: &'a CStr,
    pub bias: usize,
    headers: &'a [libc::Elf64_Phdr],
}

impl Object<'_> {
    /// The object whose readable mappings these are, each with its offset in the file. `None`
    /// unless the first has an ELF header, and all lie where that says.
    ///
    /// # Safety
    /// They must stay mapped while the result is used.
    pub unsafe fn from_mappings(parts: &[(Range<usize>, usize)]) -> Option<Self> {
        let (first, 0) = parts.first()? else { return None };
        // SAFETY: a mapping is at least an aligned page; the table is checked to be within it.
        let headers = unsafe {
            let header = &*(first.start as *const libc::Elf64_Ehdr);
            let (offset, count) = (header.e_phoff as usize, usize::from(header.e_phnum));
            let fits = offset.checked_add(count * size_of::<libc::Elf64_Phdr>())? <= first.len();
            if !header.e_ident.starts_with(b"\x7fELF\x02") || !fits || !offset.is_multiple_of(8) {
                return None;
            }
            slice::from_raw_parts((first.start + offset) as *const libc::Elf64_Phdr, count)
        };
        let loads = || {
            headers.iter().filter(|header| header.p_type == libc::PT_LOAD && header.p_filesz > 0)
        };
        let bias = first.start.wrapping_sub(
            loads().next().map(|load| load.p_vaddr.wrapping_sub(load.p_offset))? as usize,
        );
        // Writable segments are left out: nothing here reads them, and they may end in plain memory.
        let is_mapped = |load: &libc::Elf64_Phdr| {
            let start = bias.wrapping_add(load.p_vaddr as usize);
            let at = |address| parts.iter().find(|(range, _)| range.contains(&address));
            at(start).is_some_and(|(range, offset)| {
                offset + (start - range.start) == load.p_offset as usize
            }) && at(start.wrapping_add(load.p_filesz as usize - 1)).is_some()
        };
        loads().filter(|load| load.p_flags & libc::PF_W == 0).all(is_mapped).then_some(Self {
            name: c"",
            bias,
            headers,
        })
    }
    /// The addresses of its segments of one kind.
    pub fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.headers.iter().filter(move |header| header.p_type == kind).map(|header| {
            let start = self.bias.wrapping_add(header.p_vaddr as usize);
            start..start.wrapping_add(header.p_memsz as usize)
        })
    }

    pub fn contains(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD).any(|range| range.contains(&address))
    }

    /// Whether `address` is in a segment that the file asks to have writable.
    pub fn is_writable_at_load(&self, address: usize) -> bool {
        self.loads_with(libc::PF_W).any(|range| range.contains(&address))
    }

    /// Whether some of `range` is in a segment that the file asks to have executable.
    pub fn has_code_in(&self, range: &Range<usize>) -> bool {
        self.loads_with(libc::PF_X).any(|code| code.start < range.end && range.start < code.end)
    }

    fn loads_with(&self, flag: u32) -> impl Iterator<Item = Range<usize>> {
        let flags = self
            .headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD)
            .map(|header| header.p_flags);
        self.segments(libc::PT_LOAD)
            .zip(flags)
            .filter_map(move |(range, flags)| (flags & flag != 0).then_some(range))
    }

    /// From its first address to its last.
    pub fn span(&self) -> Range<usize> {
        self.segments(libc::PT_LOAD).reduce(|all, next| all.start..next.end).unwrap_or(0..0)
    }

    /// Its memory from `address` to the end of that segment.
    pub fn memory_from(&self, address: usize) -> Option<&[u8]> {
        let segment = self.segments(libc::PT_LOAD).find(|range| range.contains(&address))?;
        // SAFETY: the range is mapped while the object is loaded; callers read only constant tables.
        Some(unsafe { slice::from_raw_parts(address as *const u8, segment.end - address) })
    }

    /// Its GNU build id, or nothing.
    pub fn build_id(&self) -> &[u8] {
        let find =
            |notes: Range<usize>| build_id_in(self.memory_from(notes.start)?.get(..notes.len())?);
        self.segments(libc::PT_NOTE).find_map(find).unwrap_or_default()
    }
}

/// The GNU build id among the notes of one segment.
pub fn build_id_in(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let words = notes.split_off(..12)?.as_chunks().0.first_chunk()?;
        let [name, data, kind] = words.map(|word| u32::from_ne_bytes(word) as usize);
        let name = notes.split_off(..name.next_multiple_of(4))?;
        if (kind, name) == (3, b"GNU\0") {
            return notes.get(..data);
        }
        notes.split_off(..data.next_multiple_of(4))?;
    }
}

/// Visits the loaded objects under the loader's lock: `visit` must not call the loader.
pub fn each_object<F: FnMut(&Object) -> ControlFlow<()>>(mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(&Object) -> ControlFlow<()>>(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and our own closure.
        unsafe {
            let info = &*info;
            let name = if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) };
            let headers = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (*visit.cast::<F>())(&Object { name, bias: info.dlpi_addr as usize, headers })
                .is_break()
                .into()
        }
    }
    purlin_translate::save_all_registers();
    fork_gate::pass(|| {
        // SAFETY: `step` gets the closure that it expects, which outlives the call.
        _ = unsafe { libc::dl_iterate_phdr(Some(step::<F>), (&raw mut visit).cast()) }
    });
}

/// `_dl_find_object`, from glibc 2.35 on.
static FIND_OBJECT: AtomicUsize = AtomicUsize::new(0);

pub fn prepare() {
    let span = with_object_at(own_address(), |own| own.span()).unwrap_or_default();
    OWN_SPAN[0].store(span.start, Relaxed);
    OWN_SPAN[1].store(span.end, Relaxed);
    FIND_OBJECT.store(Scope::GLOBAL.find(c"_dl_find_object").unwrap_or(0), Relaxed);
    super::dynamic::prepare();
}

/// A forked child may have inherited the loader's lock from a thread that it does not have.
fn find_without_lock<'a>(address: usize) -> Option<Object<'a>> {
    type Find = unsafe extern "C" fn(usize, *mut [usize; 16]) -> c_int;
    let mut found = [0; 16];
    // SAFETY: that is the function's type, and its result has twelve words. The second is the
    // object's first address, and the fourth its `link_map`, which starts with bias and name.
    unsafe {
        let find = core::mem::transmute::<usize, Option<Find>>(FIND_OBJECT.load(Relaxed))?;
        (find(address, &mut found) == 0).then_some(())?;
        let [bias, name] = *(found[3] as *const [usize; 2]);
        object_from(found[1], bias, name).filter(|object| object.contains(address))
    }
}

/// # Safety
/// `name` must be a loaded object's, and unless that is the executable, `start` be readable.
unsafe fn object_from<'a>(start: usize, bias: usize, name: usize) -> Option<Object<'a>> {
    // SAFETY: the headers are the kernel's, or are checked to lie within the object's first page.
    unsafe {
        let name = CStr::from_ptr(name as *const _);
        let (headers, count) = if name.is_empty() {
            (libc::getauxval(libc::AT_PHDR) as usize, libc::getauxval(libc::AT_PHNUM) as usize)
        } else {
            start.is_multiple_of(4096).then_some(())?;
            let header = (start as *const libc::Elf64_Ehdr).read();
            let (offset, count) = (header.e_phoff as usize, usize::from(header.e_phnum));
            let fits = offset == size_of_val(&header) && count <= 64;
            (header.e_ident.starts_with(b"\x7fELF") && fits).then_some((start + offset, count))?
        };
        Some(Object { name, bias, headers: slice::from_raw_parts(headers as _, count) })
    }
}

/// The same from the list that debuggers read. Another thread may be changing it, so each entry is
/// tried before it is read.
fn find_in_link_maps<'a>(address: usize) -> Option<Object<'a>> {
    unsafe extern "C" {
        /// A version, the first `link_map`, a function, and 0 unless the list is being changed.
        static _r_debug: [usize; 4];
    }
    let word = |at: usize| {
        // SAFETY: the word is aligned, and has just been found readable.
        (at.is_multiple_of(8) && is_readable(at))
            .then(|| unsafe { (at as *const usize).read_volatile() })
    };
    // SAFETY: the loader defines it.
    let [_, first, _, state] = unsafe { (&raw const _r_debug).read_volatile() };
    (state as u32 == 0).then_some(())?;
    let maps = core::iter::successors(Some(first), |&map| word(map + 24).filter(|&next| next != 0));
    let biases = maps.take(1 << 16).filter_map(|map| Some((word(map)?, map)));
    let nearest = biases.filter(|&(bias, _)| bias <= address).max().map(|(_, map)| map);
    [Some(first), nearest].into_iter().flatten().find_map(|map| {
        let (bias, name) = (word(map)?, word(map + 8)?);
        (is_readable(name & !7) && (map == first || is_readable(bias))).then_some(())?;
        // SAFETY: both have just been found readable.
        unsafe { object_from(bias, bias, name) }.filter(|object| object.contains(address))
    })
}

/// As [`with_object_at`], for a signal handler: it never takes the loader's lock.
pub fn with_object_unlocked<T>(address: usize, look: impl FnOnce(&Object) -> T) -> Option<T> {
    let object = match FIND_OBJECT.load(Relaxed) {
        0 => find_in_link_maps(address),
        _ => find_without_lock(address),
    };
    object.as_ref().map(look)
}

/// Looks at the object that holds `address`, which must stay loaded meanwhile.
pub fn with_object_at<T>(address: usize, mut look: impl FnMut(&Object) -> T) -> Option<T> {
    if let Some(object) = find_without_lock(address) {
        return Some(look(&object));
    }
    let mut result = None;
    each_object(|object| {
        result = object.contains(address).then(|| look(object));
        if result.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    result
}

/// An address in this library.
pub fn own_address() -> usize {
    own_address as *const () as usize
}

/// Whether an address is in this library.
#[inline(always)]
pub fn is_own_code(address: usize) -> bool {
    (OWN_SPAN[0].load(Relaxed)..OWN_SPAN[1].load(Relaxed)).contains(&address)
}

static OWN_SPAN: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// Where a symbol is looked for. A library that one names stays loaded for as long as it lives.
pub struct Scope(*mut c_void);

impl Scope {
    /// The program and everything global, this library included.
    pub const GLOBAL: Self = Self(libc::RTLD_DEFAULT);
    /// The global objects after this library.
    pub const NEXT: Self = Self(libc::RTLD_NEXT);

    fn of_library(name: &CStr) -> Option<Self> {
        let (_errno, _own) = (KeepErrno::new(), OwnCall::new());
        // SAFETY: with `RTLD_NOLOAD` this runs no code of the library.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        without_error(handle).map(|_| Self(handle))
    }

    /// The library that holds `address`, and those that it depends on.
    pub fn of_library_at(address: usize) -> Option<Self> {
        let name = with_object_at(address, |object| CString::from(object.name))?;
        (!name.is_empty()).then(|| Self::of_library(&name))?
    }

    /// The scope of each loaded library, also of those that were loaded privately.
    pub fn of_each_library() -> impl Iterator<Item = Self> {
        let mut names = Vec::new();
        each_object(|object| {
            names.extend((!object.name.is_empty()).then(|| CString::from(object.name)));
            ControlFlow::Continue(())
        });
        names.into_iter().filter_map(|name| Self::of_library(&name))
    }

    /// The address of a symbol, unless it is this library's own.
    pub fn find(&self, name: &CStr) -> Option<usize> {
        let (_errno, _own) = (KeepErrno::new(), OwnCall::new());
        // SAFETY: the handle is valid, and the name is a C string.
        let address = without_error(unsafe { libc::dlsym(self.0, name.as_ptr()) })?;
        (with_object_at(own_address(), |own| own.contains(address)) != Some(true))
            .then_some(address)
    }

    /// The address of one version of a symbol. This library's have no versions.
    pub fn find_version(&self, name: &CStr, version: &CStr) -> Option<usize> {
        let (_errno, _own) = (KeepErrno::new(), OwnCall::new());
        // SAFETY: the handle is valid, and both names are C strings.
        without_error(unsafe { libc::dlvsym(self.0, name.as_ptr(), version.as_ptr()) })
    }

    /// Keeps the library loaded for good, because its addresses are being remembered.
    pub fn pin(self) {
        core::mem::forget(self);
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if ![libc::RTLD_DEFAULT, libc::RTLD_NEXT].contains(&self.0) {
            let _own = OwnCall::new();
            // SAFETY: the handle came from `dlopen`.
            unsafe { DLCLOSE.get().map(|dlclose| dlclose(self.0)) };
        }
    }
}

/// The definition that the loader would have bound `caller` to, and whether every caller gets it.
pub fn definition(name: &CStr, caller: usize) -> Option<(usize, bool)> {
    if let Some(global) = Scope::NEXT.find(name) {
        return Some((global, true));
    }
    // The library was loaded privately, as Python's modules are. A tail call can make the caller
    // one that does not know it, so look everywhere.
    let own = Scope::of_library_at(caller).and_then(|scope| scope.find(name));
    let mut all = Scope::of_each_library().filter_map(|scope| scope.find(name));
    let found = own.or_else(|| all.next())?;
    Some((found, all.all(|other| other == found)))
}

/// The C library's `dlclose`.
pub static DLCLOSE: Next<unsafe extern "C" fn(*mut c_void) -> c_int> = Next::new(c"dlclose");

/// Keeps a failure of ours out of the program's next `dlerror`.
fn without_error(result: *mut c_void) -> Option<usize> {
    if result.is_null() {
        // SAFETY: it has no preconditions.
        unsafe { libc::dlerror() };
    }
    (!result.is_null()).then_some(result as usize)
}

/// The function of type `F` that one of our exports stands in front of.
pub struct Next<F> {
    name: &'static CStr,
    address: AtomicUsize,
    kind: core::marker::PhantomData<F>,
}

impl<F: Copy> Next<F> {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, address: AtomicUsize::new(0), kind: core::marker::PhantomData }
    }

    /// Looks it up, which is not safe in a signal handler.
    #[cold]
    pub fn prepare(&self) {
        let (_errno, _own) = (KeepErrno::new(), OwnCall::new());
        // SAFETY: the name is a C string.
        self.address
            .store(unsafe { libc::dlsym(libc::RTLD_NEXT, self.name.as_ptr()) } as usize, Relaxed);
    }

    #[inline(always)]
    pub fn address(&self) -> Option<usize> {
        if self.address.load(Relaxed) == 0 {
            self.prepare();
        }
        Some(self.address.load(Relaxed)).filter(|&address| address != 0)
    }

    /// # Safety
    /// `F` must be the type of a pointer to the named function.
    pub unsafe fn get(&self) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        Some(unsafe { core::mem::transmute_copy(&self.address()?) })
    }

    /// The same for a call that is the program's, and so is counted. Make it at once.
    ///
    /// # Safety
    /// As for [`Self::get`].
    pub unsafe fn for_program(&self) -> Option<F> {
        let address = purlin_translate::through(self.address()?, purlin_translate::Mode::Program);
        // SAFETY: the caller vouches for the type.
        Some(unsafe { core::mem::transmute_copy(&address) })
    }
}
