//! From an address in a module's file to functions, files and lines.
//!
//! A name is given only when the file is provably the one that ran. Otherwise the frames are
//! missing, and [`Resolved::trouble`] says why.

mod cache;
mod debug_file;
mod declarations;
mod definitions;
mod dwarf;
mod elf;
mod extents;
mod functions;
mod jump_tables;
mod loops;
mod module;
mod sampled;
mod store;

pub use self::cache::Cache;
pub use self::definitions::{Definition, DefinitionCache};
pub(crate) use self::functions::STUBS;
pub use self::functions::{Function, FunctionCache};
pub use self::jump_tables::IndirectJump;
pub use self::loops::{LoopCache, LoopSource};
pub use self::module::{ModuleId, Resolved, Trouble, locate, resolve};
pub use self::sampled::SampleCache;
pub(crate) use self::store::replace_file;

use serde::{Deserialize, Serialize};

/// One level of a call stack, inlined or not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The demangled name.
    pub function: Option<String>,
    /// The source path from the debug information.
    pub file: Option<String>,
    /// The source line.
    pub line: Option<u32>,
    /// Bytes from the function's start; given in place of a line.
    pub offset: Option<u64>,
    /// Whether this is the main program, where stacks end.
    pub is_main: bool,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
