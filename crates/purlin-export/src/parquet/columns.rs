//! A table's columns as Parquet's, and a batch of rows turned into those.

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::Type;
use purlin_analysis::table::{Kind, Table, Value};
use std::io;

pub const BATCH_ROWS: usize = 4096;
const BATCH_TEXT_BYTES: usize = 1 << 20;

/// How a column is stored. Each may be null.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Signed,
    Unsigned,
    /// 38 digits, none after the point.
    Decimal,
    Double,
    Boolean,
    Text,
}

/// A column of the file.
pub struct Field {
    name: String,
    storage: Storage,
    /// The table's column that it draws on.
    source: usize,
}

impl Field {
    /// Whole numbers are signed 64-bit ones, which every reader has, unless a value needs more. A
    /// column of mixed numbers gives doubles, and `NAME_integer` with all digits of the whole ones.
    pub fn all_of(table: &dyn Table) -> io::Result<Vec<Field>> {
        let mut ranges = vec![(0, 0); table.columns().len()];
        if !table.integers_fit_i64() {
            table.for_each_row(&mut |row| {
                for (value, (least, most)) in row.iter().zip(&mut ranges) {
                    if let Value::Integer(number) = *value {
                        (*least, *most) = (number.min(*least), number.max(*most));
                    }
                }
                Ok(())
            })?;
        }
        let mut fields = Vec::new();
        for (source, (column, (least, most))) in table.columns().iter().zip(ranges).enumerate() {
            let storage = match column.kind {
                Kind::Integer if least >= i64::MIN.into() && most <= i64::MAX.into() => {
                    Storage::Signed
                }
                Kind::Integer if least >= 0 && most <= u64::MAX.into() => Storage::Unsigned,
                Kind::Integer => Storage::Decimal,
                Kind::Real | Kind::Number => Storage::Double,
                Kind::Boolean => Storage::Boolean,
                Kind::Text => Storage::Text,
            };
            fields.push(Field { name: column.name.into(), storage, source });
            if column.kind == Kind::Number {
                let name = format!("{}_integer", column.name);
                fields.push(Field { name, storage: Storage::Decimal, source });
            }
        }
        Ok(fields)
    }

    pub fn parquet_type(&self) -> Result<Type> {
        let of = |physical| Type::primitive_type_builder(&self.name, physical);
        let builder = match self.storage {
            Storage::Signed => of(Physical::INT64),
            Storage::Unsigned => {
                of(Physical::INT64).with_logical_type(Some(LogicalType::integer(64, false)))
            }
            Storage::Decimal => of(Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(16)
                .with_logical_type(Some(LogicalType::decimal(0, 38)))
                .with_precision(38)
                .with_scale(0),
            Storage::Double => of(Physical::DOUBLE),
            Storage::Boolean => of(Physical::BOOLEAN),
            Storage::Text => of(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)),
        };
        builder.with_repetition(Repetition::OPTIONAL).build()
    }
}

/// One column's values that are not null.
enum Values {
    Integers(Vec<i64>),
    Decimals(Vec<FixedLenByteArray>),
    Doubles(Vec<f64>),
    Booleans(Vec<bool>),
    /// All texts in one, and where each ends.
    Texts(Vec<u8>, Vec<usize>),
}

/// Rows by column.
pub struct Batch {
    pub rows: usize,
    pub text_bytes: usize,
    /// With 1 for each row that has a value.
    columns: Vec<(Values, Vec<i16>)>,
}

impl Batch {
    pub fn new(fields: &[Field]) -> Batch {
        let values = fields.iter().map(|field| match field.storage {
            Storage::Signed | Storage::Unsigned => Values::Integers(Vec::new()),
            Storage::Decimal => Values::Decimals(Vec::new()),
            Storage::Double => Values::Doubles(Vec::new()),
            Storage::Boolean => Values::Booleans(Vec::new()),
            Storage::Text => Values::Texts(Vec::new(), Vec::new()),
        });
        let columns = values.map(|values| (values, vec![0; BATCH_ROWS])).collect();
        Batch { rows: 0, text_bytes: 0, columns }
    }

    pub fn is_full(&self) -> bool {
        self.rows == BATCH_ROWS || self.text_bytes >= BATCH_TEXT_BYTES
    }

    pub fn push(&mut self, fields: &[Field], row: &[Value]) -> io::Result<()> {
        for (field, (values, present)) in fields.iter().zip(&mut self.columns) {
            let value = &row[field.source];
            if matches!(value, Value::Null) {
                continue;
            }
            match (values, *value) {
                (Values::Integers(all), Value::Integer(number)) => all.push(field.narrow(number)?),
                (Values::Decimals(all), Value::Integer(number)) => {
                    all.push(number.to_be_bytes().to_vec().into())
                }
                (Values::Doubles(all), Value::Integer(number)) => all.push(number as f64),
                (Values::Doubles(all), Value::Real(number)) => all.push(number),
                (Values::Booleans(all), Value::Boolean(truth)) => all.push(truth),
                (Values::Texts(all, ends), Value::Text(text)) => {
                    all.extend_from_slice(text.as_bytes());
                    ends.push(all.len());
                    self.text_bytes += text.len();
                }
                // The other half of a mixed column has it.
                _ => continue,
            }
            present[self.rows] = 1;
        }
        self.rows += 1;
        Ok(())
    }

    pub fn encode(self, writers: &mut [ColumnWriter]) -> Result<()> {
        use ColumnWriter::*;
        for ((values, present), writer) in self.columns.into_iter().zip(writers) {
            let present = Some(&present[..self.rows]);
            match (values, writer) {
                (Values::Integers(all), Int64ColumnWriter(it)) => {
                    it.write_batch(&all, present, None)
                }
                (Values::Doubles(all), DoubleColumnWriter(it)) => {
                    it.write_batch(&all, present, None)
                }
                (Values::Booleans(all), BoolColumnWriter(it)) => {
                    it.write_batch(&all, present, None)
                }
                (Values::Decimals(all), FixedLenByteArrayColumnWriter(it)) => {
                    it.write_batch(&all, present, None)
                }
                (Values::Texts(all, ends), ByteArrayColumnWriter(it)) => {
                    it.write_batch(&split(&all, &ends), present, None)
                }
                _ => Err(ParquetError::General("a column has two types".into())),
            }?;
        }
        Ok(())
    }
}

impl Field {
    /// A running job's numbers may have grown since their range was found.
    fn narrow(&self, number: i128) -> io::Result<i64> {
        let bits = match self.storage {
            Storage::Unsigned => u64::try_from(number).map(u64::cast_signed),
            _ => i64::try_from(number),
        };
        bits.map_err(|_| io::Error::other(format!("{number} is too large for {}", self.name)))
    }
}

/// Equal texts share one copy. Slices of `all` would be cheaper, but a dictionary that kept one
/// would keep the whole batch.
fn split(all: &[u8], ends: &[usize]) -> Vec<ByteArray> {
    let mut recent: [Option<ByteArray>; 256] = [const { None }; _];
    let starts = [0].iter().chain(ends);
    let texts = starts.zip(ends).map(|(&start, &end)| {
        let text = &all[start..end];
        let byte = |at: usize| usize::from(text.get(at).copied().unwrap_or(0));
        let hash = 31 * text.len() + 7 * byte(text.len() / 2) + byte(text.len().wrapping_sub(1));
        match &mut recent[hash % 256] {
            Some(known) if known.data() == text => known.clone(),
            slot => slot.insert(text.to_vec().into()).clone(),
        }
    });
    texts.collect()
}
