//! The source text around the lines that the page names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The lines that sections would like to link to.
#[derive(Default)]
pub struct Sources {
    wanted: BTreeMap<Arc<str>, BTreeSet<u32>>,
}

impl Sources {
    /// Asks for a line and its context.
    pub fn want(&mut self, file: &Option<Arc<str>>, line: Option<u32>) {
        if let (Some(file), Some(line)) = (file, line) {
            self.wanted.entry(file.clone()).or_default().insert(line);
        }
    }
}
