//! The rows that `purlin table --format json` prints.

use std::fmt;
use std::ops::{Deref, Index};
use std::path::Path;

use serde_json::{Map, Value};

use super::{Job, Output, PURLIN};
use crate::words;

/// One row. Asking for a column that it lacks, or for the wrong type, fails the test.
#[derive(Clone, PartialEq)]
pub struct Row(Map<String, Value>);

impl Row {
    #[track_caller]
    pub fn int(&self, column: &str) -> u64 {
        self[column].as_u64().unwrap_or_else(|| panic!("{column} is no count in {self:?}"))
    }

    #[track_caller]
    pub fn real(&self, column: &str) -> f64 {
        self[column].as_f64().unwrap_or_else(|| panic!("{column} is no number in {self:?}"))
    }

    #[track_caller]
    pub fn text(&self, column: &str) -> &str {
        self[column].as_str().unwrap_or_else(|| panic!("{column} is no text in {self:?}"))
    }
}

impl Index<&str> for Row {
    type Output = Value;

    #[track_caller]
    fn index(&self, column: &str) -> &Value {
        self.0.get(column).unwrap_or_else(|| panic!("no column {column} in {self:?}"))
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", Value::Object(self.0.clone()))
    }
}

/// A list of rows; it derefs to a slice.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(Vec<Row>);

impl Table {
    #[track_caller]
    pub fn read(directory: &Path, name: &str) -> Self {
        let command = words![PURLIN, "table", directory, name, "--format", "json"];
        Self::parse(&Job::new(Path::new("/"), command).succeed())
    }

    /// From the JSON that a command printed.
    #[track_caller]
    pub fn parse(output: &Output) -> Self {
        let rows: Vec<Map<String, Value>> =
            serde_json::from_str(&output.stdout).unwrap_or_else(|why| panic!("{why}: {output}"));
        Self(rows.into_iter().map(Row).collect())
    }

    /// The rows whose `column` equals `value`.
    pub fn with(&self, column: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.filter(|row| row[column] == value)
    }

    pub fn filter(&self, keep: impl Fn(&Row) -> bool) -> Self {
        Self(self.iter().filter(|row| keep(row)).cloned().collect())
    }

    /// The single row; fails the test if there are more or none.
    #[track_caller]
    pub fn only(&self) -> Row {
        assert_eq!(self.len(), 1, "expected one row: {self:?}");
        self[0].clone()
    }

    /// The total of a column of counts.
    pub fn sum(&self, column: &str) -> u64 {
        self.iter().map(|row| row.int(column)).sum()
    }
}

impl Deref for Table {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        &self.0
    }
}
