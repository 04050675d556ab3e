//! Which I/O handle each operation is on. A file that is opened again gets a handle that it had,
//! so that definitions do not grow with the run.

use purlin_format::io::{FileId, FileOperation, Operation};
use std::collections::HashMap;

pub struct Handle {
    pub file: FileId,
    /// Its opening is not among the events.
    pub is_inherited: bool,
    pub was_read: bool,
    pub was_written: bool,
}

#[derive(Default)]
pub struct Handles {
    pub all: Vec<Handle>,
    /// Indices in `all`, by the numbers that events have.
    open: HashMap<u64, usize>,
    closed: HashMap<FileId, Vec<usize>>,
}

impl Handles {
    /// Gives the index of the operation's handle, and for a duplicate that of the original.
    pub fn follow(&mut self, event: &FileOperation) -> [u64; 2] {
        let FileOperation { operation, file, handle, failed, detail, .. } = *event;
        let is_new = matches!(operation, Operation::Open | Operation::Duplicate);
        if file == FileId::NONE || is_new && failed {
            return [u64::MAX; 2];
        }
        let original = (operation == Operation::Duplicate).then(|| self.find(detail, file, false));
        let index = self.find(handle, file, is_new);
        match operation {
            Operation::Read => self.all[index].was_read |= !failed,
            Operation::Write => self.all[index].was_written |= !failed,
            Operation::Close => {
                self.open.remove(&handle);
                if !self.all[index].is_inherited {
                    self.closed.entry(file).or_default().push(index);
                }
            }
            _ => {}
        }
        [index, original.unwrap_or(0)].map(|index| index as u64)
    }

    fn find(&mut self, number: u64, file: FileId, is_new: bool) -> usize {
        *self.open.entry(number).or_insert_with(|| {
            let spare = self.closed.get_mut(&file).filter(|_| is_new).and_then(Vec::pop);
            spare.unwrap_or_else(|| {
                let (is_inherited, was_read, was_written) = (!is_new, false, false);
                self.all.push(Handle { file, is_inherited, was_read, was_written });
                self.all.len() - 1
            })
        })
    }
}
