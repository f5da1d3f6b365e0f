//! Sending messages, and reading them back.

mod history;
mod rate;
mod rules;
mod send;
mod store;

pub(crate) use self::{
    history::{list, list_events},
    rate::SendRates,
    send::{Draft, Stored, send},
    store::store,
};
