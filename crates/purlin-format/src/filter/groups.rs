//! Group files: lines of `name=pattern;pattern`.

use super::lines::{self, BadLine};
use crate::glob;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A group file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Groups(Vec<Group>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Group {
    name: Vec<u8>,
    patterns: Vec<Vec<u8>>,
}

impl Groups {
    /// Reads a file. The groups have all its good lines.
    pub fn parse(file: &[u8]) -> (Self, Vec<BadLine>) {
        let mut groups: Vec<Group> = Vec::new();
        let mut indices = BTreeMap::new();
        let bad_lines = lines::read(file, |text| {
            let equals = text.iter().position(|&byte| byte == b'=');
            let equals = equals.ok_or("expected GROUP=PATTERN, such as `solver=cg_*;norm`")?;
            let (name, patterns) = (text[..equals].trim_ascii(), lines::list(&text[equals + 1..]));
            if name.is_empty() {
                return Err("the group's name is missing before `=`");
            }
            if patterns.is_empty() {
                return Err("a pattern is missing after `=`");
            }
            let index = *indices.entry(name.to_vec()).or_insert(groups.len());
            match groups.get_mut(index) {
                Some(group) => group.patterns.extend(patterns),
                None => groups.push(Group { name: name.into(), patterns }),
            }
            Ok(())
        });
        (Self(groups), bad_lines)
    }

    /// The first group, in order of first mention, that matches one of a region's names.
    pub fn group_of(&self, names: &[&[u8]]) -> Option<&[u8]> {
        let has = |group: &&Group| {
            group.patterns.iter().any(|pattern| glob::matches_function(pattern, names))
        };
        self.0.iter().find(has).map(|group| &group.name[..])
    }
}
