//! Typed tables. A row is a struct whose fields are the columns; writers see only [`Table`].

mod csv;
mod json;
mod number;
mod streamed;

pub use self::csv::write_csv;
pub use self::json::write_json;
pub use self::number::Number;
pub use self::streamed::{Streamed, Visit};

use std::sync::Arc;

/// The type of a column's values. Any of them may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A whole number.
    Integer,
    /// A floating-point number.
    Real,
    /// Either of those, from row to row.
    Number,
    /// True or false.
    Boolean,
    /// Text.
    Text,
}

/// A column's name and type.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// The name that users' scripts rely on.
    pub name: &'static str,
    /// The type of its values.
    pub kind: Kind,
}

/// One cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// Not measured, or not applicable.
    Null,
    /// A whole number, which may need more than 64 bits.
    Integer(i128),
    /// A floating-point number. Only a [`Number`] may be infinite or NaN.
    Real(f64),
    /// True or false.
    Boolean(bool),
    /// Text.
    Text(&'a str),
}

/// A type that a row's field may have.
pub trait Cell {
    /// The column type that it makes.
    const KIND: Kind;
    /// Its value in a table.
    fn value(&self) -> Value<'_>;
}

macro_rules! cells {
    ($kind:ident: $($type:ty),+ => |$cell:ident| $value:expr) => {$(
        impl Cell for $type {
            const KIND: Kind = Kind::$kind;
            fn value(&self) -> Value<'_> {
                let $cell = self;
                $value
            }
        }
    )+};
}

cells!(Integer: u32, u64, usize => |cell| Value::Integer(*cell as i128));
cells!(Integer: u128 => |cell| i128::try_from(*cell).map_or(Value::Null, Value::Integer));
cells!(Real: f64 => |cell| if cell.is_finite() { Value::Real(*cell) } else { Value::Null });
cells!(Boolean: bool => |cell| Value::Boolean(*cell));
cells!(Text: String, Arc<str>, &'static str => |cell| Value::Text(cell));

impl<T: Cell> Cell for Option<T> {
    const KIND: Kind = T::KIND;
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, Cell::value)
    }
}

/// A struct whose fields are columns. The `row!` macro declares one.
pub trait Row {
    /// The columns, in order.
    const COLUMNS: &'static [Column];
    /// One value for each column.
    fn values(&self) -> Vec<Value<'_>>;
}

/// Declares a struct and makes each field a column of the same name.
macro_rules! row {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)+ }

        impl $crate::table::Row for $name {
            const COLUMNS: &'static [$crate::table::Column] = &[$($crate::table::Column {
                name: stringify!($field),
                kind: <$type as $crate::table::Cell>::KIND,
            },)+];

            fn values(&self) -> Vec<$crate::table::Value<'_>> {
                vec![$($crate::table::Cell::value(&self.$field),)+]
            }
        }
    };
}
pub(crate) use row;

/// Rows of any type, as the writers see them.
pub trait Table {
    /// The columns, in order.
    fn columns(&self) -> &'static [Column];
    /// Whether there is no row.
    fn is_empty(&self) -> bool;
    /// Whether it is known without a look at the rows that no [`Kind::Integer`] needs more.
    fn integers_fit_i64(&self) -> bool {
        false
    }
    /// Hands each row to `visit`, until that fails.
    fn for_each_row(
        &self,
        visit: &mut dyn FnMut(&[Value]) -> std::io::Result<()>,
    ) -> std::io::Result<()>;
}

impl<R: Row> Table for Vec<R> {
    fn columns(&self) -> &'static [Column] {
        R::COLUMNS
    }

    fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    fn for_each_row(
        &self,
        visit: &mut dyn FnMut(&[Value]) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        self.iter().try_for_each(|row| visit(&row.values()))
    }
}

/// Appends a whole number. Few need the slow division of 128 bits.
fn push_integer(line: &mut Vec<u8>, number: i128) {
    let mut digits = itoa::Buffer::new();
    let digits = match i64::try_from(number) {
        Ok(number) => digits.format(number),
        Err(_) => digits.format(number),
    };
    line.extend_from_slice(digits.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    row! {
        pub struct Sample {
            pub name: String,
            pub count: Option<u64>,
            pub time_s: f64,
            pub muted: bool,
        }
    }

    fn written(rows: Vec<Sample>) -> (String, String) {
        let (mut csv, mut json) = (Vec::new(), Vec::new());
        write_csv(&rows, &mut csv).unwrap();
        write_json(&rows, &mut json).unwrap();
        (String::from_utf8(csv).unwrap(), String::from_utf8(json).unwrap())
    }

    #[test]
    fn an_empty_table_keeps_its_shape() {
        assert_eq!(written(vec![]), ("name,count,time_s,muted\n".into(), "[]\n".into()));
    }

    #[test]
    fn a_formula_stays_text_and_a_missing_value_is_not_zero() {
        let (csv, json) = written(vec![Sample {
            name: "=1+1".into(),
            count: None,
            time_s: f64::NAN,
            muted: true,
        }]);
        assert_eq!(csv, "name,count,time_s,muted\n'=1+1,,,true\n");
        assert_eq!(
            json,
            "[\n{\"name\":\"=1+1\",\"count\":null,\"time_s\":null,\"muted\":true}\n]\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn other_parsers_read_back_what_was_written(
            cells in prop::collection::vec(("[-=+@'\",\\\\\n\r\t\0 aé]{0,6}", any::<Option<u64>>(), 0u32..), 1..5),
        ) {
            let rows: Vec<_> = cells.into_iter()
                .map(|(name, count, nanos)| Sample { name, count, time_s: f64::from(nanos) / 1e9, muted: false })
                .collect();
            let (csv, json) = written(rows.clone());
            let records: Vec<_> = ::csv::Reader::from_reader(csv.as_bytes()).into_records().collect();
            let objects: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
            prop_assert_eq!((records.len(), objects.len()), (rows.len(), rows.len()));
            for ((row, record), object) in rows.iter().zip(records).zip(objects) {
                let record = record.unwrap();
                prop_assert!(!record[0].starts_with(['=', '+', '-', '@']));
                prop_assert!([row.name.clone(), "'".to_owned() + &row.name].contains(&record[0].to_owned()));
                prop_assert_eq!(record[1].parse().ok(), row.count);
                prop_assert_eq!(record[2].parse(), Ok(row.time_s));
                prop_assert_eq!(object["name"].as_str(), Some(&*row.name));
                prop_assert_eq!(object["count"].as_u64(), row.count);
                prop_assert!((object["time_s"].as_f64().unwrap() - row.time_s).abs() < 1e-12);
            }
        }
    }
}
