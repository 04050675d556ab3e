//! The calls that do not return to the next instruction, which finding a function's loops must know.

use crate::guest::loader::Object;
use crate::recorder::unwind;
use alloc::vec::Vec;
use gimli::constants::{DW_EH_PE_omit, DW_EH_PE_udata4, DW_EH_PE_uleb128};
use gimli::{DwEhPe, EndianSlice, NativeEndian, Reader};
use purlin_translate::CallSite;

/// What C, C++ and Fortran compilers know never to return.
const ENDINGS: [&str; 24] = [
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "err",
    "errx",
    "pthread_exit",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    "__assert_fail",
    "__stack_chk_fail",
    "_Unwind_Resume",
    "__cxa_rethrow",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_terminate",
    "__cxa_call_unexpected",
    "_ZSt9terminatev",
    "_FortranAStopStatement",
    "_FortranAStopStatementText",
    "_FortranAReportFatalUserError",
];
const ENDING_PREFIXES: [&str; 5] = [
    "__cxa_throw",
    "_gfortran_stop_",
    "_gfortran_error_stop_",
    "_gfortran_runtime_error",
    "_gfortran_os_error",
];
const ENDINGS_IN_STD: [&str; 2] = ["__throw_", "__glibcxx_assert_fail"];

/// Whether the function that the loader puts into `slot` is known never to return.
pub fn never_returns(object: &Object, slot: usize) -> bool {
    let import = object.imports().find(|import| import.place == slot);
    import.is_some_and(|import| import.name().to_str().is_ok_and(is_ending))
}

fn is_ending(symbol: &str) -> bool {
    let in_std = symbol.strip_prefix("_ZSt").unwrap_or_default();
    let in_std = in_std.trim_start_matches(|letter: char| letter.is_ascii_digit());
    ENDINGS.contains(&symbol)
        || ENDING_PREFIXES.iter().any(|prefix| symbol.starts_with(prefix))
        || ENDINGS_IN_STD.iter().any(|prefix| in_std.starts_with(prefix))
}

/// Where exceptions land in the code that starts at `start`, from the table that GCC and LLVM
/// write for their personality routines.
pub fn call_sites(object: &Object, start: usize) -> Option<Vec<CallSite>> {
    let (base, table) = unwind::exception_table(object, start)?;
    let mut bytes = EndianSlice::new(object.memory_from(table)?, NativeEndian);
    let encoding = |bytes: &mut EndianSlice<_>| bytes.read_u8().ok().map(DwEhPe);
    // Landing pads are counted from the function's start, unless another base is given.
    encoding(&mut bytes).filter(|&of_base| of_base == DW_EH_PE_omit)?;
    if encoding(&mut bytes)? != DW_EH_PE_omit {
        bytes.skip_leb128().ok()?;
    }
    let (of_sites, length) = (encoding(&mut bytes)?, bytes.read_uleb128().ok()?);
    let (mut bytes, mut sites) = (bytes.split(length as usize).ok()?, Vec::new());
    while !bytes.is_empty() {
        let mut number = || match of_sites {
            _ if of_sites == DW_EH_PE_uleb128 => Some(bytes.read_uleb128().ok()? as usize),
            _ if of_sites == DW_EH_PE_udata4 => Some(bytes.read_u32().ok()? as usize),
            _ => None,
        };
        let (first, length, pad) = (base.checked_add(number()?)?, number()?, number()?);
        bytes.skip_leb128().ok()?;
        if pad != 0 {
            let range = first..first.checked_add(length)?;
            sites.push(CallSite { range, landing_pad: base.checked_add(pad)? });
        }
    }
    Some(sites)
}
