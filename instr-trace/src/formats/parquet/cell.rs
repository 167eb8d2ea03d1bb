//! The types of columns, and the macro that declares a table.

use std::num::NonZero;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// A string that many rows have, as its number in [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(NonZero<u32>);

impl Name {
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The empty string.
impl Default for Name {
    fn default() -> Self {
        Self(NonZero::<u32>::MIN)
    }
}

/// Interned strings.
pub(super) struct Names {
    /// Threads that write files share it.
    pub texts: Arc<Vec<Arc<str>>>,
    numbers: FxHashMap<Arc<str>, Name>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { texts: Arc::default(), numbers: FxHashMap::default() };
        names.intern("");
        names
    }
}

impl Names {
    pub fn find(&self, text: &str) -> Option<Name> {
        self.numbers.get(text).copied()
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let name = Name(NonZero::<u32>::MIN.saturating_add(self.texts.len() as u32));
            let text: Arc<str> = text.into();
            Arc::make_mut(&mut self.texts).push(Arc::clone(&text));
            self.numbers.insert(text, name);
            name
        })
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.index()]
    }
}

/// An `Option<i64>` in eight bytes. It can't hold `i64::MIN`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MaybeInteger(pub u64);

impl MaybeInteger {
    /// Null for a number that doesn't fit.
    pub fn new(number: Option<impl TryInto<i64>>) -> Self {
        Self(number.and_then(|it| it.try_into().ok()).map_or(0, |it: i64| (it ^ i64::MIN) as u64))
    }

    /// `None` for a number that doesn't fit.
    pub fn get<T: TryFrom<i64>>(self) -> Option<T> {
        (self.0 != 0).then_some(self.0 as i64 ^ i64::MIN)?.try_into().ok()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnType {
    Integer,
    Float,
    Boolean,
    Text,
    /// Text that rows hold as a [`Name`].
    Name,
}

/// What a cell holds.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Null,
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Text(&'a str),
    Name(Name),
}

/// The type of a row's field.
pub(super) trait Cell: Sized {
    const TYPE: ColumnType;
    const IS_NULLABLE: bool = false;
    fn value(&self) -> Value<'_>;
    fn from_value(value: Value<'_>) -> Option<Self>;
}

macro_rules! cells {
    ($($rust:ty => $variant:ident,)*) => {$(
        impl Cell for $rust {
            const TYPE: ColumnType = ColumnType::$variant;

            #[inline]
            fn value(&self) -> Value<'_> {
                Value::$variant(*self)
            }

            fn from_value(value: Value<'_>) -> Option<Self> {
                if let Value::$variant(value) = value { Some(value) } else { None }
            }
        }
    )*};
}

cells! {
    i64 => Integer,
    f64 => Float,
    bool => Boolean,
    Name => Name,
}

pub(super) type Text = Box<str>;

impl Cell for Text {
    const TYPE: ColumnType = ColumnType::Text;

    #[inline]
    fn value(&self) -> Value<'_> {
        Value::Text(self)
    }

    fn from_value(value: Value<'_>) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.into()) } else { None }
    }
}

impl<T: Cell> Cell for Option<T> {
    const TYPE: ColumnType = T::TYPE;
    const IS_NULLABLE: bool = true;

    #[inline]
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }

    fn from_value(value: Value<'_>) -> Option<Self> {
        Some(T::from_value(value))
    }
}

impl Cell for MaybeInteger {
    const TYPE: ColumnType = ColumnType::Integer;
    const IS_NULLABLE: bool = true;

    #[inline]
    fn value(&self) -> Value<'_> {
        self.get().map_or(Value::Null, Value::Integer)
    }

    fn from_value(value: Value<'_>) -> Option<Self> {
        Some(Self::new(i64::from_value(value)))
    }
}

/// One column's cells in some rows.
#[derive(Default)]
pub(super) struct Gathered {
    /// For each row, 0 if its cell is null, and otherwise 1.
    pub is_present: Vec<i16>,
    /// The integers, or the indices of the names, without the nulls.
    pub numbers: Vec<i64>,
}

impl Gathered {
    #[inline]
    pub fn fill<R>(&mut self, rows: &[&R], get: impl Fn(&R) -> Value<'_>) {
        self.is_present.resize(rows.len(), 0);
        self.numbers.resize(rows.len(), 0);
        let (numbers, mut count) = (self.numbers.as_mut_slice(), 0);
        for (row, is_present) in rows.iter().zip(&mut self.is_present) {
            let value = get(row);
            numbers[count] = match value {
                Value::Integer(number) => number,
                Value::Name(name) => name.index() as i64,
                _ => 0,
            };
            *is_present = i16::from(!matches!(value, Value::Null));
            count += *is_present as usize;
        }
        self.numbers.truncate(count);
    }
}

pub(super) struct Column<R> {
    /// The name of the field, which may be a raw identifier.
    pub field: &'static str,
    pub kind: ColumnType,
    pub is_nullable: bool,
    pub get: fn(&R) -> Value<'_>,
    /// Gets many cells, at a fraction of the cost of a call for each.
    pub gather: fn(&[&R], &mut Gathered),
    /// `None` if the value is of another type.
    pub set: fn(&mut R, Value<'_>) -> Option<()>,
}

impl<R> Column<R> {
    pub fn name(&self) -> &'static str {
        self.field.trim_start_matches("r#")
    }
}

/// A row of a table.
pub(super) trait Row: Default + Send + 'static {
    const TABLE: &'static str;
    const COLUMNS: &'static [Column<Self>];
}

/// Declares the rows of tables. Each field is a column.
macro_rules! tables {
    ($($(#[$doc:meta])* $row:ident in $table:literal { $($field:ident: $cell:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Default)]
            pub(super) struct $row {
                $(pub $field: $cell,)*
            }

            impl Row for $row {
                const TABLE: &'static str = $table;
                const COLUMNS: &'static [Column<Self>] = &[$(Column {
                    field: stringify!($field),
                    kind: <$cell>::TYPE,
                    is_nullable: <$cell>::IS_NULLABLE,
                    get: |row| row.$field.value(),
                    gather: |rows, cells| cells.fill(rows, |row| row.$field.value()),
                    set: |row, value| <$cell>::from_value(value).map(|cell| row.$field = cell),
                },)*];
            }
        )*

        pub(super) const TABLES: &[&str] = &[$($table),*];
    };
}

pub(super) use tables;
