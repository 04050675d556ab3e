//! Reads variables, and collects complaints about their values.

use super::{Environment, values, vampirtrace};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, str};

/// An absolute path that may differ from host to host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPath {
    /// On this host.
    pub here: Vec<u8>,
    /// With its variables left in.
    pub for_children: Vec<u8>,
}

pub struct Reader<'a, E> {
    environment: &'a E,
    pub complaints: Vec<String>,
}

impl<'a, E: Environment> Reader<'a, E> {
    pub fn new(environment: &'a E) -> Self {
        Self { environment, complaints: Vec::new() }
    }

    /// A blank variable counts as unset.
    pub fn text(&self, name: &str) -> Option<Vec<u8>> {
        (self.environment)(name).filter(|bytes| !bytes.trim_ascii().is_empty())
    }

    /// The value of the first of `names` that is set. `parse` gets it in lower case.
    pub fn value<T>(
        &mut self,
        names: &[&str],
        wanted: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Option<T> {
        let (name, bytes) = names.iter().find_map(|name| Some((name, self.text(name)?)))?;
        let value = str::from_utf8(&bytes.trim_ascii().to_ascii_lowercase()).ok().and_then(parse);
        if value.is_none() {
            self.complaints
                .push(format!("{name} must be {wanted}, not \"{}\"", bytes.escape_ascii()));
        }
        value
    }

    pub fn switch(&mut self, names: &[&str]) -> Option<bool> {
        self.value(names, "1 or 0", values::switch)
    }

    pub fn count(&mut self, name: &str) -> Option<u32> {
        self.value(&[name], "a whole number", |text| text.parse().ok())
    }

    /// The parts between any of the `separators`, trimmed.
    pub fn list(&self, name: &str, separators: &[u8]) -> Vec<Vec<u8>> {
        let text = self.text(name).unwrap_or_default();
        let parts = text.split(|byte| separators.contains(byte)).map(<[u8]>::trim_ascii);
        parts.filter(|part| !part.is_empty()).map(Vec::from).collect()
    }

    /// One of VampirTrace's paths, in which variables are expanded.
    pub fn expanded(&self, name: &str) -> Option<Vec<u8>> {
        self.text(name).map(|path| vampirtrace::expand(&path, self.environment))
    }

    /// From the first of `names` that is set.
    pub fn path_on_each_host(&self, names: [&str; 2]) -> Option<HostPath> {
        let text = names.into_iter().find_map(|name| self.text(name))?;
        let expanded = vampirtrace::expand(&text, self.environment);
        let is_rooted = expanded.starts_with(b"/") || text.starts_with(b"$");
        let for_children = if is_rooted { text } else { absolute(text) };
        Some(HostPath { here: absolute(expanded), for_children })
    }

    /// An absolute path, from our variable or else from VampirTrace's.
    pub fn path(&self, ours: &str, theirs: &str) -> Option<Vec<u8>> {
        self.text(ours).or_else(|| self.expanded(theirs)).map(absolute)
    }
}

pub fn absolute(path: Vec<u8>) -> Vec<u8> {
    if path.starts_with(b"/") {
        return path;
    }
    match rustix::process::getcwd(Vec::new()) {
        Ok(current) => [current.to_bytes(), path.strip_prefix(b"./").unwrap_or(&path)].join(&b'/'),
        Err(_) => path,
    }
}
