//! Finds a program, and says beforehand why it will not start or cannot be measured.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::elf::{EM_X86_64, FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{FileKind, LittleEndian, ReadCache};
use rustix::fs::{Access, StatVfsMountFlags, access, getxattr, statvfs};
use rustix::process::{getgid, getuid};

use crate::failure::Failure;

/// The file that `execvp` would run.
pub fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    candidates(program.as_ref()).into_iter().find(|path| is_executable(path))
}

/// The file that a launcher would run: Open MPI's also looks in the current folder.
pub fn find_for_launcher(program: &OsStr) -> Option<PathBuf> {
    find(program).or_else(|| Some(PathBuf::from(program)).filter(|path| is_executable(path)))
}

fn candidates(program: &OsStr) -> Vec<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return vec![program.into()];
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&folders).map(|folder| folder.join(program)).collect()
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Why [`find`] found nothing, with the exit code that a shell would give.
pub fn not_found(program: &OsStr) -> Failure {
    let name = program.display();
    let is_bare = !program.as_encoded_bytes().contains(&b'/');
    let (code, advice) = if let Some(file) = candidates(program).iter().find(|path| path.is_file())
    {
        let file = file.display();
        (126, format!("permission denied. Make it executable with `chmod +x {file}`."))
    } else if !is_bare && Path::new(program).is_dir() {
        (126, "it is a directory. Name the program in it.".into())
    } else if !is_bare {
        (127, "not found. Check the path, and that the program has been built.".into())
    } else if Path::new(program).is_file() {
        (127, format!("not found in PATH. To run the file in this folder, write ./{name}"))
    } else {
        (127, "not found in PATH. Check the spelling, or give its full path.".into())
    };
    Failure { code, message: format!("cannot run {name}: {advice}") }
}

/// Words the kernel's refusal to start a file that [`find`] found.
pub fn not_started(program: &OsStr, error: &io::Error) -> Failure {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound => {
            (127, "its interpreter was not found. Check its `#!` line or its loader.".into())
        }
        _ => (126, error.to_string()),
    };
    Failure { code, message: format!("cannot run {}: {cause}", program.display()) }
}

/// Why the loader will not preload the library into a program.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Static,
    Privileged,
    Foreign,
}

impl Obstacle {
    pub fn of(path: &Path) -> Option<Self> {
        if gains_privileges(path) == Some(true) {
            return Some(Self::Privileged);
        }
        let file = ReadCache::new(File::open(path).ok()?);
        if FileKind::parse(&file).ok()? == FileKind::Elf32 {
            return Some(Self::Foreign);
        }
        let header = FileHeader64::<LittleEndian>::parse(&file).ok()?;
        if header.e_machine(LittleEndian) != EM_X86_64 {
            return Some(Self::Foreign);
        }
        let segments = header.program_headers(LittleEndian, &file).ok()?;
        let has_loader = segments.iter().any(|one| one.p_type(LittleEndian) == PT_INTERP);
        (!has_loader).then_some(Self::Static)
    }

    /// The cause and its cure, to follow the program's name.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Static => {
                "is statically linked, so Purlin cannot be loaded into it and it runs unmeasured. \
                 Link it dynamically (without -static)."
            }
            Self::Privileged => {
                "is setuid, setgid or has file capabilities, so Purlin cannot be loaded into it and \
                 it runs unmeasured. Measure a plain copy of it (made with `cp`)."
            }
            Self::Foreign => {
                "is not a 64-bit x86 program, so Purlin cannot be loaded into it and it runs \
                 unmeasured. Build it for x86-64."
            }
        }
    }
}

/// The loader ignores LD_PRELOAD only when starting the file changes the caller's rights.
fn gains_privileges(path: &Path) -> Option<bool> {
    if statvfs(path).ok()?.f_flag.contains(StatVfsMountFlags::NOSUID) {
        return Some(false);
    }
    let file = fs::metadata(path).ok()?;
    let sets_user = file.mode() & libc::S_ISUID != 0 && file.uid() != getuid().as_raw();
    let sets_group = file.mode() & libc::S_ISGID != 0 && file.gid() != getgid().as_raw();
    let has_capabilities = getxattr(path, "security.capability", &mut [0u8; 32]).is_ok();
    Some(sets_user || sets_group || (has_capabilities && !getuid().is_root()))
}
