//! One file of roofs for each model of CPU, since the hosts of a cluster share a cache.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{Conditions, Machine};

impl Machine {
    /// The file in the cache `directory` for this model.
    pub fn cache_file(directory: &Path, cpu_model: &str) -> PathBuf {
        let words = cpu_model.split(|c: char| !c.is_ascii_alphanumeric());
        let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        name.truncate(200);
        directory.join("roofs").join(name + ".txt")
    }

    /// The roofs that `directory` holds for this model. An unreadable or damaged file is an error.
    pub fn cached(directory: &Path, cpu_model: &str) -> Result<Option<Self>> {
        let path = Self::cache_file(directory, cpu_model);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let machine = Self::from_text(&String::from_utf8_lossy(&bytes))
            .with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(
            machine.cpu_model == cpu_model,
            "{} holds the roofs of another CPU, {}",
            path.display(),
            machine.cpu_model
        );
        Ok(Some(machine))
    }

    /// Atomically replaces this model's file in `directory`, and returns its path.
    pub fn store(&self, directory: &Path) -> Result<PathBuf> {
        let path = Self::cache_file(directory, &self.cpu_model);
        let folder = path.parent().unwrap_or(directory);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix(".purlin-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(self.to_text().as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path).map_err(|failure| failure.error)?;
        Ok(path)
    }

    /// Adds the roofs of an `older` measurement that this one lacks, and prefers those that were
    /// taken under better conditions: on more cores, or else on an idle machine.
    pub fn merged_with(mut self, older: &Self) -> Self {
        let merit = |conditions: &Conditions| (conditions.cores, !conditions.busy);
        for old in &older.conditions {
            let new = self.conditions.iter().find(|new| new.threads == old.threads);
            if new.is_none_or(|new| merit(new) < merit(old)) {
                self.conditions.retain(|new| new.threads != old.threads);
                self.conditions.push(*old);
                self.roofs.retain(|new| {
                    new.threads != old.threads || older.roof(&new.name, new.threads).is_none()
                });
            }
        }
        for old in &older.roofs {
            if self.roof(&old.name, old.threads).is_none() {
                self.roofs.push(old.clone());
            }
        }
        self.sort();
        self
    }
}
