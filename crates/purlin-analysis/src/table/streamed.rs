//! A table whose rows are made as they are written, because there may be too many to hold.

use super::{Column, Row, Table, Value};
use std::io;

/// Takes each row in turn, until it fails.
pub type Visit<'a, R> = &'a mut dyn FnMut(&R) -> io::Result<()>;
type Produce<'a, R> = dyn Fn(Visit<R>) -> io::Result<()> + 'a;

/// A function that makes the rows each time they are asked for.
pub struct Streamed<'a, R>(Box<Produce<'a, R>>);

impl<'a, R> Streamed<'a, R> {
    pub(crate) fn new(produce: impl Fn(Visit<R>) -> io::Result<()> + 'a) -> Self {
        Streamed(Box::new(produce))
    }

    /// Hands each row to `visit`.
    pub fn for_each(&self, mut visit: impl FnMut(&R)) {
        // Only a visitor can fail.
        _ = self.0(&mut |row| {
            visit(row);
            Ok(())
        });
    }
}

impl<R: Row> Table for Streamed<'_, R> {
    fn columns(&self) -> &'static [Column] {
        R::COLUMNS
    }

    fn is_empty(&self) -> bool {
        self.0(&mut |_| Err(io::ErrorKind::Interrupted.into())).is_ok()
    }

    fn for_each_row(&self, visit: &mut dyn FnMut(&[Value]) -> io::Result<()>) -> io::Result<()> {
        self.0(&mut |row| visit(&row.values()))
    }
}
