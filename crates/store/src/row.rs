//! From SQL rows to Rust values.

use std::borrow::Cow;

use hongyan_protocol::{Data, Id, Line, Note};
use serde::de::{DeserializeOwned, value::StrDeserializer};

use crate::{Error, Json, Named, Result, Value, driver::Columns};

/// One row of a result, read from left to right.
pub struct Row<'a> {
    columns: &'a dyn Columns,
    next: usize,
}

/// A value that is read from `WIDTH` adjacent columns. As an `Option`, it is `None` when the first of them is null.
pub trait FromRow: Sized {
    const WIDTH: usize;

    fn read(row: &mut Row<'_>) -> Result<Self>;
}

/// The number of columns in a SELECT list that has no other commas.
pub const fn width(columns: &str) -> usize {
    let (mut count, mut at) = (1, 0);
    while at < columns.len() {
        count += (columns.as_bytes()[at] == b',') as usize;
        at += 1;
    }
    count
}

impl<'a> Row<'a> {
    pub(crate) fn new(columns: &'a dyn Columns) -> Self {
        Self { columns, next: 0 }
    }

    /// Reads the next value.
    pub fn take<T: FromRow>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Reads the next column as a plain enum, by its serde name.
    pub fn named<T: DeserializeOwned>(&mut self) -> Result<T> {
        T::deserialize(StrDeserializer::<serde::de::value::Error>::new(&self.text()?)).map_err(|error| self.bad(error))
    }

    /// Reads the next column as JSON.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.text()?).map_err(|error| self.bad(format_args!("{:?} error", error.classify())))
    }

    fn value(&mut self) -> Result<Value<'a>> {
        self.next += 1;
        self.columns.value(self.next - 1)
    }

    fn text(&mut self) -> Result<Cow<'a, str>> {
        match self.value()? {
            Value::Text(text) => Ok(text),
            _ => Err(self.bad("expected text")),
        }
    }

    fn bad(&self, cause: impl std::fmt::Display) -> Error {
        Error::Decode(format!("column {}: {cause}", self.next))
    }
}

impl FromRow for i64 {
    const WIDTH: usize = 1;

    fn read(row: &mut Row<'_>) -> Result<Self> {
        match row.value()? {
            Value::Int(int) => Ok(int),
            _ => Err(row.bad("expected an integer")),
        }
    }
}

macro_rules! single_columns {
    ($($type:ty => |$row:ident| $read:expr;)*) => {$(
        impl FromRow for $type {
            const WIDTH: usize = 1;

            fn read($row: &mut Row<'_>) -> Result<Self> {
                $read
            }
        }
    )*};
}

single_columns! {
    bool => |row| Ok(row.take::<i64>()? != 0);
    u32 => |row| row.take::<i64>()?.try_into().map_err(|error| row.bad(error));
    String => |row| Ok(row.text()?.into_owned());
    Id => |row| Ok(row.text()?.into());
    Line => |row| Ok(row.text()?.into());
    Note => |row| Ok(row.text()?.into());
    Data => |row| row.json();
}

impl<T: DeserializeOwned> FromRow for Json<T> {
    const WIDTH: usize = 1;

    fn read(row: &mut Row<'_>) -> Result<Self> {
        row.json().map(Self)
    }
}

impl<T: DeserializeOwned> FromRow for Named<T> {
    const WIDTH: usize = 1;

    fn read(row: &mut Row<'_>) -> Result<Self> {
        row.named().map(Self)
    }
}

impl<T: FromRow> FromRow for Option<T> {
    const WIDTH: usize = T::WIDTH;

    fn read(row: &mut Row<'_>) -> Result<Self> {
        if matches!(row.columns.value(row.next)?, Value::Null) {
            row.next += T::WIDTH;
            return Ok(None);
        }
        T::read(row).map(Some)
    }
}

macro_rules! tuples_are_rows {
    ($last:ident) => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: FromRow, $($rest: FromRow),*> FromRow for ($first, $($rest),*) {
            const WIDTH: usize = $first::WIDTH $(+ $rest::WIDTH)*;

            fn read(row: &mut Row<'_>) -> Result<Self> {
                Ok(($first::read(row)?, $($rest::read(row)?),*))
            }
        }
        tuples_are_rows!($($rest)*);
    };
}

tuples_are_rows!(A B C D E F G H);
