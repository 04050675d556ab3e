//! Resolving a batch of addresses in one module, once its files are known to be the right ones.

use super::elf::Elf;
use super::{Frame, debug_file, dwarf};
use addr2line::Loader;
use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// An executable or library as it was when it ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId {
    /// Where it was loaded from.
    pub path: PathBuf,
    /// Its GNU build id; empty if it has none.
    pub build_id: Vec<u8>,
    /// Its size, and its modification time in nanoseconds. They identify it if no build id does.
    pub stamp: Option<(u64, i128)>,
}

impl ModuleId {
    fn is(&self, file: &Elf) -> bool {
        let modified = i128::from(file.metadata.mtime()) * 1_000_000_000
            + i128::from(file.metadata.mtime_nsec());
        file.build_id == self.build_id
            && (!self.build_id.is_empty() || self.stamp == Some((file.metadata.len(), modified)))
    }
}

/// Why a module's file could not supply names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// Nothing is at its path any more.
    Missing,
    /// Another build is at its path.
    Changed,
    /// It cannot be read, for the reason given.
    Unreadable(String),
}

/// What is known of a module's addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resolved {
    /// The frames at each address, innermost first; none if nothing names it.
    pub frames: BTreeMap<u64, Vec<Frame>>,
    /// Set if the file that ran was needed and not found.
    pub trouble: Option<Trouble>,
}

/// Resolves ascending file addresses. `copies` are further files that may be this module.
pub fn resolve(module: &ModuleId, addresses: &[u64], copies: &[PathBuf]) -> Resolved {
    let files = files_of(module, copies);
    Resolved {
        frames: look_up(files.as_deref().unwrap_or_default(), addresses),
        trouble: files.err(),
    }
}

/// The files that are provably this module, then its separate debug file.
pub(super) fn files_of(module: &ModuleId, copies: &[PathBuf]) -> Result<Vec<Elf>, Trouble> {
    let roots = debug_file::debug_roots();
    let original = match Elf::open(&module.path) {
        Ok(file) if module.is(&file) => Ok(file),
        Ok(_) => Err(Trouble::Changed),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Trouble::Missing),
        Err(error) => Err(Trouble::Unreadable(error.to_string())),
    };
    let trouble = original.as_ref().err().cloned();
    let copies =
        copies.iter().filter_map(|path| Elf::open(path).ok()).filter(|file| module.is(file));
    let mut files: Vec<Elf> = original.into_iter().chain(copies).collect();
    add_debug_file(&mut files, &module.build_id, &roots);
    trouble.filter(|_| files.is_empty()).map_or(Ok(files), Err)
}

/// The frames at one address of whatever file is at `path` now, innermost first.
pub fn locate(path: &Path, address: u64) -> io::Result<Vec<Frame>> {
    let roots = debug_file::debug_roots();
    let file = Elf::open(path)?;
    let build_id = file.build_id.clone();
    let mut files = vec![file];
    add_debug_file(&mut files, &build_id, &roots);
    Ok(look_up(&files, &[address]).remove(&address).unwrap_or_default())
}

fn add_debug_file(files: &mut Vec<Elf>, build_id: &[u8], roots: &[PathBuf]) {
    if !files.iter().any(|file| file.has_dwarf) {
        let linked = || files.iter().find_map(|file| debug_file::by_debug_link(file, roots));
        let separate = debug_file::by_build_id(build_id, roots).or_else(linked);
        files.extend(separate);
    }
}

pub(super) fn line_loader(files: &[Elf]) -> Option<Loader> {
    let roots = debug_file::debug_roots();
    files.iter().filter(|file| file.has_dwarf).find_map(|file| {
        Loader::new_with_sup(&file.path, debug_file::shared_dwarf(file, &roots)).ok()
    })
}

fn look_up(files: &[Elf], addresses: &[u64]) -> BTreeMap<u64, Vec<Frame>> {
    let loader = line_loader(files);
    let symbols: Vec<_> = files.iter().map(|file| file.covering_symbols(addresses)).collect();
    let frames = |(index, &address): (usize, &u64)| {
        let symbol = symbols.iter().find_map(|of_file| of_file[index].as_ref());
        let loader = loader.as_ref().filter(|loader| dwarf::describes(loader, address, symbol));
        (address, dwarf::frames_at(address, loader, symbol))
    };
    addresses.iter().enumerate().map(frames).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    const SOURCE: &str = "
int sink;
static inline __attribute__((always_inline)) void inner(void) { *(volatile int *)&sink = 1; }
void visible(void) { inner(); }
static __attribute__((used)) void hidden(void) { sink = 2; }
";

    fn run(folder: &Path, script: &str) -> String {
        let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}: {errors} (apt-get install gcc binutils)");
        String::from_utf8(output.stdout).unwrap()
    }

    /// A library, its identity, and the addresses of `visible` and `hidden` according to nm.
    fn library(flags: &str) -> (tempfile::TempDir, ModuleId, [u64; 2]) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), SOURCE).unwrap();
        run(
            folder.path(),
            &format!(
                "gcc -g -O1 -fno-toplevel-reorder -fcf-protection=none -shared -fPIC {flags} a.c -o a.so"
            ),
        );
        let addresses = ["visible", "hidden"].map(|name| {
            let address = run(folder.path(), &format!("nm a.so | grep ' {name}$' | cut -d' ' -f1"));
            u64::from_str_radix(address.trim(), 16).unwrap() + 1
        });
        let path = folder.path().join("a.so");
        let file = Elf::open(&path).unwrap();
        let modified =
            file.metadata.modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
        let stamp = Some((file.metadata.len(), modified.as_nanos() as i128));
        (folder, ModuleId { path, build_id: file.build_id, stamp }, addresses)
    }

    fn names(module: &ModuleId, address: u64) -> Vec<String> {
        let describe =
            |frame: &Frame| match (frame.function.as_ref().unwrap(), frame.line, frame.offset) {
                (function, Some(line), None) => format!("{function}:{line}"),
                (function, _, offset) => format!("{function}+{}", offset.unwrap()),
            };
        resolve(module, &[address], &[]).frames[&address].iter().map(describe).collect()
    }

    #[test]
    fn inlined_frames_come_from_every_kind_of_dwarf() {
        for flags in ["", "-gdwarf-4", "-gz", "-gsplit-dwarf", "-Wl,--build-id=none"] {
            let (_folder, module, [visible, _]) = library(flags);
            assert_eq!(names(&module, visible), ["inner:3", "visible:4"], "{flags}");
        }
    }

    #[test]
    fn a_stripped_function_does_not_take_its_neighbours_name() {
        let (folder, module, [visible, hidden]) = library("");
        assert!(visible < hidden);
        run(folder.path(), "strip a.so");
        assert_eq!(names(&module, visible), ["visible+1"]);
        assert_eq!(names(&module, hidden), [""; 0]);
    }

    #[test]
    fn a_discarded_function_lends_its_name_to_no_other_code() {
        let folder = tempfile::tempdir().unwrap();
        let body: String = (0..3000).map(|value| format!("s = {value};\n")).collect();
        let source = format!("volatile int s;\nint main() {{ s = 1; }}\nvoid dead() {{ {body} }}");
        std::fs::write(folder.path().join("a.c"), source).unwrap();
        run(folder.path(), "gcc -g -O1 -ffunction-sections -fPIE -pie -Wl,--gc-sections a.c");
        for (name, line) in [("_start", None), ("main", Some(2))] {
            let address = run(folder.path(), &format!("nm a.out | grep ' {name}$' | cut -c-16"));
            let address = u64::from_str_radix(address.trim(), 16).unwrap();
            let frames = locate(&folder.path().join("a.out"), address).unwrap();
            assert_eq!((frames[0].function.as_deref(), frames[0].line), (Some(name), line));
        }
    }

    #[test]
    fn a_debug_link_counts_only_while_its_checksum_holds() {
        let (folder, module, [_, hidden]) = library("");
        run(folder.path(), "mkdir .debug; objcopy --only-keep-debug a.so .debug/a.dbg");
        run(folder.path(), "strip a.so; objcopy --add-gnu-debuglink=.debug/a.dbg a.so");
        assert_eq!(names(&module, hidden), ["hidden:5"]);
        run(folder.path(), "echo >> .debug/a.dbg");
        assert_eq!(names(&module, hidden), [""; 0]);
    }

    #[test]
    fn another_file_at_the_path_names_nothing() {
        for flags in ["", "-Wl,--build-id=none"] {
            let (folder, module, [visible, _]) = library(flags);
            let outcome = |copies: &[PathBuf]| {
                let resolved = resolve(&module, &[visible], copies);
                (resolved.frames[&visible].len(), resolved.trouble)
            };
            run(
                folder.path(),
                &format!(
                    "mv a.so kept.so; gcc -g -shared -fPIC -Dvisible=other {flags} a.c -o a.so"
                ),
            );
            assert_eq!(outcome(&[]), (0, Some(Trouble::Changed)));
            assert_eq!(outcome(&[folder.path().join("kept.so")]), (2, None));
            run(folder.path(), "rm a.so");
            assert_eq!(outcome(&[]), (0, Some(Trouble::Missing)));
            run(folder.path(), "mkfifo a.so");
            assert!(matches!(outcome(&[]), (0, Some(Trouble::Unreadable(_)))));
        }
    }
}
