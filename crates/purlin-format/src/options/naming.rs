//! Where a run goes that was given no directory, and what VampirTrace's files are called.

use super::reader::{Reader, absolute};
use super::{Environment, values};
use crate::directory::{self, EXTENSION};
use crate::job::Launched;
use crate::system::{base_name, number};
use alloc::format;
use alloc::vec::Vec;
use rustix::io::{Errno, Result};

/// The variable for [`Naming`]'s folder.
pub const FOLDER: &str = "VT_PFORM_GDIR";
/// What the flat profile's name adds to the prefix.
pub const FLAT_PROFILE: &str = ".prof.txt";
/// What the trace's name adds to the prefix.
pub const TRACE: &str = ".otf";

/// `VT_FILE_UNIQUE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Unique {
    #[default]
    No,
    /// The first free number, where 0 is none.
    Counted,
    Given(u32),
}

/// `VT_PFORM_GDIR`, `VT_FILE_PREFIX` and `VT_FILE_UNIQUE`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Naming {
    pub(super) folder: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
    unique: Unique,
}

impl Naming {
    pub(super) fn read(reader: &mut Reader<impl Environment>) -> Self {
        let unique = reader.value(&["VT_FILE_UNIQUE"], "yes, no or a number", |text| {
            match (text.parse(), values::switch(text)) {
                (Ok(number), _) => Some(Unique::Given(number)),
                (_, Some(true)) => Some(Unique::Counted),
                (_, Some(false)) => Some(Unique::No),
                (_, None) => (text == "auto").then_some(Unique::Counted),
            }
        });
        let name = reader.expanded("VT_FILE_PREFIX");
        Self {
            folder: reader.expanded(FOLDER).map(absolute),
            name: name.map(|name| name.strip_suffix(TRACE.as_bytes()).unwrap_or(&name).into()),
            unique: unique.unwrap_or_default(),
        }
    }

    /// The run directory that is tried first.
    pub fn directory(&self, program: &[u8]) -> Vec<u8> {
        self.numbered_directory(program, self.numbers(program).next().unwrap_or(0))
    }

    /// Claims [`Self::directory`] as [`directory::claim`] does, but under `VT_FILE_UNIQUE=yes` it
    /// numbers the siblings as VampirTrace did.
    pub fn claim(&self, program: &[u8], launched: Option<&Launched>) -> Result<Vec<u8>> {
        if self.unique != Unique::Counted {
            return directory::claim(&self.directory(program), launched);
        }
        let candidates = self.numbers(program).map(|number| {
            let wanted = self.numbered_directory(program, number);
            directory::candidates(&wanted)?.next().ok_or(Errno::EXIST)
        });
        directory::claim_first(candidates, launched)
    }

    /// Whether the user expects each run in a directory of another name.
    pub fn is_counted(&self) -> bool {
        self.unique == Unique::Counted
    }

    /// The absolute path, less the extension, of the files of the run in `directory`.
    pub fn prefix(&self, program: &[u8], directory: &[u8]) -> Vec<u8> {
        let claimed = || {
            let stem = directory.strip_suffix(EXTENSION.as_bytes())?;
            let number = number(stem.rsplit(|&byte| byte == b'_').next()?)?;
            let named = self.numbered_directory(program, number);
            (self.is_counted() && base_name(&named) == base_name(directory)).then_some(number)
        };
        let number = claimed().or_else(|| self.numbers(program).next());
        absolute(self.numbered_prefix(program, number.unwrap_or(0)))
    }

    /// Those that may be used. A run's files outlive its directory, and are not overwritten.
    fn numbers(&self, program: &[u8]) -> impl Iterator<Item = u32> {
        let all = match self.unique {
            Unique::No => 0..=0,
            Unique::Counted => 0..=u32::MAX,
            Unique::Given(number) => number..=number,
        };
        let is_taken = move |number| {
            [FLAT_PROFILE, TRACE].iter().any(|extension| {
                let path = [&self.numbered_prefix(program, number), extension.as_bytes()].concat();
                rustix::fs::stat(path).is_ok()
            })
        };
        all.filter(move |&number| !self.is_counted() || !is_taken(number))
    }

    fn numbered_directory(&self, program: &[u8], number: u32) -> Vec<u8> {
        [&self.stem(base_name(program), number), EXTENSION.as_bytes()].concat()
    }

    fn numbered_prefix(&self, program: &[u8], number: u32) -> Vec<u8> {
        let name = base_name(program);
        let short = name.strip_suffix(b".out").or_else(|| name.strip_suffix(b".exe"));
        self.stem(short.unwrap_or(name), number)
    }

    fn stem(&self, default: &[u8], number: u32) -> Vec<u8> {
        let name = self.name.as_deref().unwrap_or(default);
        let mut stem = match &self.folder {
            Some(folder) if !name.starts_with(b"/") => [folder, name].join(&b'/'),
            _ => name.into(),
        };
        if number > 0 {
            stem.extend(format!("_{number}").bytes());
        }
        stem
    }
}
