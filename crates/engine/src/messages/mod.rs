//! Sending messages, and reading them back.

mod history;
pub(crate) mod readers;
mod rules;
mod send;
mod store;

pub(crate) use self::{
    history::{list, list_events},
    rules::may_speak,
    send::{Draft, Stored, send},
    store::store,
};
