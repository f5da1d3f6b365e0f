//! From Rust values to SQL params.

use std::borrow::Cow;

use hongyan_protocol::{Data, Id, Line, Note};
use serde::Serialize;

/// A param or a column. Booleans travel as 0 and 1.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
}

impl Value<'_> {
    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Int(int) => Value::Int(int),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::List(items) => Value::List(items.into_iter().map(Value::into_owned).collect()),
        }
    }
}

pub trait Param {
    fn value(&self) -> Value<'_>;
}

/// The params of one statement: a tuple, whose first item is `$1`.
pub trait Params {
    fn values(&self) -> Vec<Value<'_>>;
}

/// Stores a value as JSON text.
#[derive(Debug, Clone)]
pub struct Json<T>(pub T);

/// Stores a plain enum under its serde name.
#[derive(Debug, Clone, Copy)]
pub struct Named<T>(pub T);

impl Param for i64 {
    fn value(&self) -> Value<'_> {
        Value::Int(*self)
    }
}

impl Param for u32 {
    fn value(&self) -> Value<'_> {
        Value::Int(i64::from(*self))
    }
}

impl Param for usize {
    fn value(&self) -> Value<'_> {
        Value::Int(i64::try_from(*self).unwrap_or(i64::MAX))
    }
}

impl Param for bool {
    fn value(&self) -> Value<'_> {
        Value::Int(i64::from(*self))
    }
}

impl Param for str {
    fn value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

macro_rules! strings_are_params {
    ($($type:ty),*) => {$(
        impl Param for $type {
            fn value(&self) -> Value<'_> {
                str::value(self)
            }
        }
    )*};
}

// Not `Text`, which may hold the NUL that PostgreSQL refuses. Store it as JSON.
strings_are_params!(String, Id, Line, Note);

impl Param for Data {
    fn value(&self) -> Value<'_> {
        self.json().value()
    }
}

impl<T: Serialize> Param for Json<T> {
    fn value(&self) -> Value<'_> {
        Value::Text(serde_json::to_string(&self.0).expect("stored types have string keys").into())
    }
}

impl<T: Serialize> Param for Named<T> {
    fn value(&self) -> Value<'_> {
        match serde_json::to_value(&self.0) {
            Ok(serde_json::Value::String(name)) => Value::Text(name.into()),
            _ => unreachable!("`Named` holds a plain enum"),
        }
    }
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> Value<'_> {
        T::value(self)
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

impl<T: Param> Param for [T] {
    fn value(&self) -> Value<'_> {
        Value::List(self.iter().map(T::value).collect())
    }
}

impl<T: Param> Param for Vec<T> {
    fn value(&self) -> Value<'_> {
        self.as_slice().value()
    }
}

impl Params for () {
    fn values(&self) -> Vec<Value<'_>> {
        Vec::new()
    }
}

macro_rules! tuples_are_params {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Param, $($rest: Param),*> Params for ($first, $($rest),*) {
            #[allow(non_snake_case)]
            fn values(&self) -> Vec<Value<'_>> {
                let ($first, $($rest),*) = self;
                vec![$first.value(), $($rest.value()),*]
            }
        }
        tuples_are_params!($($rest)*);
    };
}

tuples_are_params!(A B C D E F G H I J K L M N O P);
