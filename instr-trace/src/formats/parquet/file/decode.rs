//! Reads a row group, once its checksums are found right.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::super::cell::{Column, ColumnType, Name, Names, Row, Value};
use super::super::schema::{GroupRow, ONLY_FILE, VERSION};
use super::{BLANK_CHECKSUM, VERSION_KEY, own_checksum};

/// How many rows are decoded at a time. So many stay in the cache.
const BATCH_ROWS: usize = 1024;

fn damaged(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.to_string())
}

/// Calls the `parquet` crate, which panics on some malformed bytes.
fn catching_panics<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let malformed = |_| Err(ParquetError::General("its bytes can't be decoded".into()));
    panic::catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(malformed)
}

/// Reads the index, and checks the version of the format.
pub fn read_index(folder: &Path) -> io::Result<Vec<GroupRow>> {
    let bytes = read_range(&folder.join(GroupRow::TABLE).join(ONLY_FILE), 0, u64::MAX)?;
    let footer = parse_footer(&bytes)?;
    let number = |key: &str| {
        let all = footer.file_metadata().key_value_metadata()?;
        all.iter().find(|it| it.key == key)?.value.as_ref()?.parse::<u32>().ok()
    };
    match number(VERSION_KEY) {
        Some(VERSION) => {}
        Some(other) => {
            let reason = format!(
                "the tables have format {other}, and this instr reads format {VERSION}; use a \
                 later release"
            );
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        None => return Err(damaged("instr has not written it")),
    }
    let group = footer.row_groups().first().ok_or_else(|| damaged("it has no rows"))?;
    let mut blanked = bytes.to_vec();
    let checksum = own_checksum(&mut blanked).and_then(|digits| {
        let checksum = i64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        digits.copy_from_slice(BLANK_CHECKSUM.as_bytes());
        checksum
    });
    verify(&blanked, checksum.unwrap_or(-1))?;
    let mut index = Vec::new();
    decode(group, Stretch { start: 0, bytes }, &Names::default(), |row| {
        index.push(row);
        Some(())
    })?;
    Ok(index)
}

/// Calls `take` with each row that `group` describes. It returns `None` for a row that makes no
/// sense. The rows' names must be among `names`.
pub fn read_group<R: Row>(
    folder: &Path,
    group: &GroupRow,
    names: &Names,
    take: impl FnMut(R) -> Option<()>,
) -> io::Result<()> {
    if Path::new(&*group.file).file_name() != Some((*group.file).as_ref()) {
        return Err(damaged("the index names a file outside its table"));
    }
    let path = folder.join(R::TABLE).join(&*group.file);
    let footer = read_range(&path, group.footer_byte as u64, u64::MAX)?;
    verify(&footer, group.footer_crc32)?;
    let footer = parse_footer(&footer)?;
    let start = group.first_byte as u64;
    let bytes = read_range(&path, start, group.bytes as u64)?;
    verify(&bytes, group.crc32)?;
    let metadata = footer.row_groups().get(group.row_group as usize);
    let metadata = metadata.filter(|it| it.num_rows() == group.rows);
    let metadata = metadata.ok_or_else(|| damaged("it differs from what the index says"))?;
    decode(metadata, Stretch { start, bytes }, names, take)
}

/// Up to `length` bytes.
fn read_range(path: &Path, start: u64, length: u64) -> io::Result<Bytes> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(damaged("it is not a regular file"));
    } else if start >= metadata.len() {
        return Err(damaged("it is cut short"));
    }
    let mut bytes = Vec::with_capacity(length.min(metadata.len() - start) as usize);
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

fn verify(bytes: &[u8], checksum: i64) -> io::Result<()> {
    match i64::from(crc32fast::hash(bytes)) == checksum || cfg!(fuzzing) {
        true => Ok(()),
        false => Err(damaged("it is damaged, cut short or rewritten: its checksum is wrong")),
    }
}

fn parse_footer(tail: &Bytes) -> io::Result<ParquetMetaData> {
    let footer = catching_panics(|| ParquetMetaDataReader::new().parse_and_finish(tail));
    footer.map_err(|error| damaged(format!("it is damaged or cut short: {error}")))
}

/// A part of a file.
struct Stretch {
    start: u64,
    bytes: Bytes,
}

impl Length for Stretch {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Stretch {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.get_bytes(start, self.len().saturating_sub(start) as usize).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let start = start.checked_sub(self.start).map(|start| start as usize);
        let bytes = start.and_then(|start| self.bytes.get(start..)?.get(..length));
        let outside = || ParquetError::EOF("a page lies outside its row group".into());
        bytes.map(|bytes| self.bytes.slice_ref(bytes)).ok_or_else(outside)
    }
}

fn decode<R: Row>(
    group: &RowGroupMetaData,
    bytes: Stretch,
    names: &Names,
    mut take: impl FnMut(R) -> Option<()>,
) -> io::Result<()> {
    let count = usize::try_from(group.num_rows()).map_err(damaged)?;
    let mut readers =
        catching_panics(|| column_readers(group, Arc::new(bytes), count)).map_err(damaged)?;
    let mut rows = Vec::new();
    for done in (0..count).step_by(BATCH_ROWS) {
        rows.resize_with(BATCH_ROWS.min(count - done), R::default);
        for (column, reader) in &mut readers {
            catching_panics(|| fill(reader, column, &mut rows, names)).map_err(damaged)?;
        }
        for (number, row) in (done + 1..).zip(rows.drain(..)) {
            let reason = || format!("row {number} has an impossible value or an undefined name");
            take(row).ok_or_else(|| damaged(reason()))?;
        }
    }
    Ok(())
}

/// Columns that this release doesn't know are skipped.
fn column_readers<R: Row>(
    group: &RowGroupMetaData,
    bytes: Arc<Stretch>,
    count: usize,
) -> Result<Vec<(&'static Column<R>, ColumnReader)>> {
    let mut readers = Vec::new();
    for column in R::COLUMNS {
        let wrong = |what| ParquetError::General(format!("the column {} {what}", column.name()));
        let Some(chunk) =
            group.columns().iter().find(|it| it.column_descr().name() == column.name())
        else {
            if column.is_nullable {
                continue;
            }
            return Err(wrong("is missing"));
        };
        let description = chunk.column_descr_ptr();
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        if start < 0 || chunk.compressed_size() < 0 {
            return Err(wrong("has a negative offset or size"));
        }
        if (description.max_def_level(), description.max_rep_level())
            != (column.is_nullable.into(), 0)
        {
            return Err(wrong("has another type"));
        }
        let pages = SerializedPageReader::new(Arc::clone(&bytes), chunk, count, None)?;
        readers.push((column, get_column_reader(description, Box::new(pages))));
    }
    Ok(readers)
}

fn fill<R>(
    reader: &mut ColumnReader,
    column: &Column<R>,
    rows: &mut [R],
    names: &Names,
) -> Result<()> {
    // Most rows have the name of the row before, at the same address of the dictionary.
    let mut last: Option<(*const [u8], Name)> = None;
    let mut name_of = |bytes: &ByteArray| match last {
        Some((address, name)) if std::ptr::eq(address, bytes.data()) => Some(name),
        _ => Some(last.insert((bytes.data(), names.find(bytes.as_utf8().ok()?)?)).1),
    };
    match reader {
        ColumnReader::Int64ColumnReader(reader) => {
            take(reader, column, rows, |number| Some(Value::Integer(*number)))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            take(reader, column, rows, |number| Some(Value::Float(*number)))
        }
        ColumnReader::BoolColumnReader(reader) => {
            take(reader, column, rows, |truth| Some(Value::Boolean(*truth)))
        }
        ColumnReader::ByteArrayColumnReader(reader) if column.kind == ColumnType::Name => {
            take(reader, column, rows, |bytes| name_of(bytes).map(Value::Name))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            take(reader, column, rows, |bytes| bytes.as_utf8().ok().map(Value::Text))
        }
        _ => Err(ParquetError::General(format!("the column {} has another type", column.name()))),
    }
}

fn take<T: DataType, R>(
    reader: &mut ColumnReaderImpl<T>,
    column: &Column<R>,
    rows: &mut [R],
    mut convert: impl FnMut(&T::T) -> Option<Value<'_>>,
) -> Result<()> {
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    let (count, ..) = reader.read_records(rows.len(), Some(&mut levels), None, &mut values)?;
    let is_present = |(index, _): &(usize, _)| levels.get(*index) != Some(&0);
    let is_whole = count == rows.len();
    let present = rows.iter_mut().enumerate().filter(is_present);
    let mut cells = values.iter().zip(present);
    match cells.try_for_each(|(value, (_, row))| (column.set)(row, convert(value)?)) {
        Some(()) if is_whole => Ok(()),
        _ => Err(ParquetError::General(format!(
            "the column {} has a value that is missing, undefined or of another type",
            column.name()
        ))),
    }
}
