//! Any table as Parquet. One thread makes the rows while another encodes them, and only one row
//! group is held, compressed.

mod columns;

use self::columns::{Batch, Field};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, get_column_writer};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};
use purlin_analysis::table::Table;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

/// A row group ends at either limit. Each adds to the footer, which is held until the end.
const GROUP_ROWS: usize = 1 << 20;
const GROUP_TEXT_BYTES: usize = 48 << 20;

/// Each column's pages.
type Group = Vec<(Bytes, ColumnCloseResult)>;

/// Writes the table, compressed with Snappy. `out` need not be able to seek.
pub fn write(table: &dyn Table, out: &mut dyn Write) -> io::Result<()> {
    let fields = Field::all_of(table)?;
    let types = fields.iter().map(|field| field.parquet_type().map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(types.collect::<Result<_>>()?);
    let schema = Arc::new(schema.build()?);
    let descriptor = SchemaDescriptor::new(schema.clone());
    let properties = Arc::new(properties(&descriptor));
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.clone())?;

    thread::scope(|scope| {
        let (batches, unencoded) = mpsc::sync_channel(2);
        let (encoded, groups) = mpsc::channel();
        let encode = || encode(&descriptor, &properties, unencoded, encoded);
        let encoder = thread::Builder::new().spawn_scoped(scope, encode)?;
        let mut batch = Batch::new(&fields);
        let made = table.for_each_row(&mut |row| {
            batch.push(&fields, row)?;
            if batch.is_full() {
                let full = std::mem::replace(&mut batch, Batch::new(&fields));
                batches.send(full).map_err(|_| io::ErrorKind::Interrupted)?;
                groups.try_iter().try_for_each(|group| append(&mut file, group, out))?;
            }
            Ok(())
        });
        if batch.rows > 0 {
            _ = batches.send(batch);
        }
        drop(batches);
        // If the encoder has failed, its error is the cause.
        encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        made?;
        groups.iter().try_for_each(|group| append(&mut file, group, out))
    })?;
    out.write_all(&file.into_inner()?)
}

fn properties(schema: &SchemaDescriptor) -> WriterProperties {
    let mut builder = WriterProperties::builder()
        .set_created_by(concat!("purlin version ", env!("CARGO_PKG_VERSION")).into())
        .set_compression(Compression::SNAPPY)
        .set_write_batch_size(columns::BATCH_ROWS)
        // An index of pages would make the footer follow the table's length.
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for column in schema.columns() {
        let path = || column.path().clone();
        builder = match column.physical_type() {
            // Where values hardly repeat, they mostly count up.
            Physical::INT64 => builder
                .set_column_dictionary_page_size_limit(path(), 32 << 10)
                .set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED),
            Physical::DOUBLE => builder.set_column_dictionary_page_size_limit(path(), 128 << 10),
            _ => builder,
        };
    }
    builder.build()
}

fn encode(
    schema: &SchemaDescriptor,
    properties: &Arc<WriterProperties>,
    batches: Receiver<Batch>,
    groups: Sender<Group>,
) -> Result<()> {
    let mut batches = batches.iter().peekable();
    while batches.peek().is_some() {
        let mut sinks = Vec::from_iter(schema.columns().iter().map(|_| TrackedWrite::new(vec![])));
        let writers = schema.columns().iter().zip(&mut sinks).map(|(column, sink)| {
            let pages = Box::new(SerializedPageWriter::new(sink));
            get_column_writer(column.clone(), properties.clone(), pages)
        });
        let mut writers = Vec::from_iter(writers);
        let (mut rows, mut text_bytes) = (0, 0);
        while let Some(batch) =
            batches.next_if(|_| rows < GROUP_ROWS && text_bytes < GROUP_TEXT_BYTES)
        {
            (rows, text_bytes) = (rows + batch.rows, text_bytes + batch.text_bytes);
            batch.encode(&mut writers)?;
        }
        let closed: Vec<_> = writers.into_iter().map(|it| it.close()).collect::<Result<_>>()?;
        let pages = sinks.into_iter().map(|sink| sink.into_inner().map(Bytes::from));
        let pages: Vec<_> = pages.collect::<Result<_>>()?;
        _ = groups.send(pages.into_iter().zip(closed).collect());
    }
    Ok(())
}

fn append(
    file: &mut SerializedFileWriter<Vec<u8>>,
    group: Group,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = file.next_row_group()?;
    group.into_iter().try_for_each(|(pages, closed)| writer.append_column(&pages, closed))?;
    writer.close()?;
    // The file counts its bytes itself, so they can be taken from it.
    out.write_all(file.inner_mut())?;
    file.inner_mut().clear();
    Ok(())
}
