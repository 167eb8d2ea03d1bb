//! Writes a file.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{
    DeltaBinaryPackedEncoderOptions, EnabledStatistics, WriterProperties,
};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::super::cell::{Cell, Column, ColumnType, Gathered, Row, Value};
use super::super::schema::{GroupRow, ONLY_FILE, VERSION};
use super::{BLANK_CHECKSUM, CHECKSUM_KEY, VERSION_KEY, own_checksum};
use crate::os::access::Mode;
use crate::os::files;

/// Writes `groups` as the file `name` of their table in `folder`, and returns their rows of the
/// index. `names` are the texts that the rows refer to.
pub fn write_file<R: Row>(
    folder: &Path,
    name: &str,
    groups: &[&[&R]],
    names: &[Arc<str>],
) -> io::Result<Vec<GroupRow>> {
    let (bytes, ends) = encode(groups, names).map_err(io::Error::other)?;
    let folder = folder.join(R::TABLE);
    fs::create_dir(&folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
    files::append(&Mode::DEFAULT.create_file(&folder.join(name))?, &bytes)?;
    let footer = ends.last().copied().unwrap_or_default();
    let footer_crc32 = crc32fast::hash(&bytes[footer..]).into();
    let describe = |(number, rows): (usize, &&[&R])| GroupRow {
        folder: R::TABLE.into(),
        file: name.into(),
        row_group: number as i64,
        rows: rows.len() as i64,
        first_byte: ends[number] as i64,
        bytes: (ends[number + 1] - ends[number]) as i64,
        crc32: crc32fast::hash(&bytes[ends[number]..ends[number + 1]]).into(),
        footer_byte: footer as i64,
        footer_crc32,
        ..GroupRow::default()
    };
    Ok(groups.iter().enumerate().map(describe).collect())
}

pub fn write_index(folder: &Path, index: &[GroupRow]) -> io::Result<()> {
    write_file(folder, ONLY_FILE, &[&Vec::from_iter(index)], &[]).map(drop)
}

/// The file, with the offsets at which its row groups and then its footer begin.
fn encode<R: Row>(groups: &[&[&R]], names: &[Arc<str>]) -> Result<(Vec<u8>, Vec<usize>)> {
    let mut file = SerializedFileWriter::new(Vec::new(), schema::<R>()?, properties::<R>()?)?;
    let mut ends = vec![file.bytes_written()];
    let mut texts =
        Texts { names, shared: vec![None; names.len()], batch: Vec::new(), indices: Vec::new() };
    for rows in groups {
        let mut group = file.next_row_group()?;
        for column in R::COLUMNS {
            let Some(mut out) = group.next_column()? else { break };
            let mut cells = Gathered::default();
            for rows in rows.chunks(1024) {
                (column.gather)(rows, &mut cells);
                let levels = column.is_nullable.then_some(&*cells.is_present);
                let present = rows.iter().zip(&cells.is_present).filter(|(_, it)| **it != 0);
                let mut values =
                    present.take(cells.numbers.len()).map(|(row, _)| (column.get)(row));
                match column.kind {
                    ColumnType::Integer => {
                        out.typed::<Int64Type>().write_batch(&cells.numbers, levels, None)
                    }
                    ColumnType::Name => out.typed::<ByteArrayType>().write_batch(
                        texts.of(&cells.numbers),
                        levels,
                        None,
                    ),
                    ColumnType::Float => {
                        put::<DoubleType>(&mut out, &mut values, levels, f64::from_value)
                    }
                    ColumnType::Boolean => {
                        put::<BoolType>(&mut out, &mut values, levels, bool::from_value)
                    }
                    ColumnType::Text => {
                        put::<ByteArrayType>(&mut out, &mut values, levels, |value| {
                            if let Value::Text(text) = value { Some(text.into()) } else { None }
                        })
                    }
                }?;
            }
            out.close()?;
        }
        group.close()?;
        ends.push(file.bytes_written());
    }
    file.append_key_value_metadata(KeyValue::new(VERSION_KEY.into(), VERSION.to_string()));
    if R::TABLE != GroupRow::TABLE {
        return Ok((file.into_inner()?, ends));
    }
    file.append_key_value_metadata(KeyValue::new(
        CHECKSUM_KEY.into(),
        String::from(BLANK_CHECKSUM),
    ));
    let mut bytes = file.into_inner()?;
    let checksum = format!("{:08x}", crc32fast::hash(&bytes));
    own_checksum(&mut bytes).into_iter().for_each(|it| it.copy_from_slice(checksum.as_bytes()));
    Ok((bytes, ends))
}

fn put<T: DataType>(
    out: &mut SerializedColumnWriter<'_>,
    values: &mut dyn Iterator<Item = Value<'_>>,
    levels: Option<&[i16]>,
    convert: fn(Value<'_>) -> Option<T::T>,
) -> Result<usize> {
    out.typed::<T>().write_batch(&Vec::from_iter(values.filter_map(convert)), levels, None)
}

/// Names in the form that the writer takes.
struct Texts<'a> {
    names: &'a [Arc<str>],
    shared: Vec<Option<ByteArray>>,
    /// The last batch, and the indices of its names. Most are in the same places in the next one,
    /// which saves two atomic operations for each.
    batch: Vec<ByteArray>,
    indices: Vec<Option<usize>>,
}

impl Texts<'_> {
    fn of(&mut self, indices: &[i64]) -> &[ByteArray] {
        let length = indices.len().max(self.batch.len());
        self.batch.resize_with(length, ByteArray::new);
        self.indices.resize(length, None);
        for ((&index, known), text) in indices.iter().zip(&mut self.indices).zip(&mut self.batch) {
            let index = index as usize;
            if known.replace(index) != Some(index) {
                *text =
                    self.shared[index].get_or_insert_with(|| (*self.names[index]).into()).clone();
            }
        }
        &self.batch[..indices.len()]
    }
}

fn schema<R: Row>() -> Result<Arc<Type>> {
    let field = |column: &Column<R>| {
        let (physical, logical) = match column.kind {
            ColumnType::Integer => (Physical::INT64, None),
            ColumnType::Float => (Physical::DOUBLE, None),
            ColumnType::Boolean => (Physical::BOOLEAN, None),
            ColumnType::Text | ColumnType::Name => {
                (Physical::BYTE_ARRAY, Some(LogicalType::String))
            }
        };
        let repetition =
            if column.is_nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED };
        let field = Type::primitive_type_builder(column.name(), physical);
        field.with_logical_type(logical).with_repetition(repetition).build().map(Arc::new)
    };
    let fields = R::COLUMNS.iter().map(field).collect::<Result<_>>()?;
    Type::group_type_builder(R::TABLE).with_fields(fields).build().map(Arc::new)
}

fn properties<R: Row>() -> Result<Arc<WriterProperties>> {
    let mut all = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
        .set_statistics_enabled(EnabledStatistics::None)
        .set_delta_binary_packed_encoder_options(DeltaBinaryPackedEncoderOptions::try_new(128, 4)?)
        .set_offset_index_disabled(true)
        .set_data_page_row_count_limit(usize::MAX);
    for name in R::COLUMNS.iter().map(Column::name) {
        // Other programs skip row groups by these.
        if matches!(name, "start_ns" | "duration_ns" | "container" | "target") {
            all = all.set_column_statistics_enabled(name.into(), EnabledStatistics::Chunk);
        }
        let encoding = match name {
            "start_ns" => Encoding::DELTA_BINARY_PACKED,
            _ if name.ends_with("_order") => Encoding::DELTA_BINARY_PACKED,
            _ if name.ends_with("_ns") => Encoding::BYTE_STREAM_SPLIT,
            _ => continue,
        };
        all = all.set_column_dictionary_enabled(name.into(), false);
        all = all.set_column_encoding(name.into(), encoding);
    }
    Ok(Arc::new(all.build()))
}
