//! Regions: their names, and each thread's tree of calls.

mod category;
mod names;
mod totals;
mod tree;

pub use category::Category;
pub use names::{Region, Regions};
pub use totals::{PathSum, Sum, Totals};
pub use tree::{Figures, Path, Times, Tree, covers_reset};
