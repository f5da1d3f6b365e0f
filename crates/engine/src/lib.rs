//! Hongyan's rules and delivery: everything between a parsed call and the store. It serves no HTTP.
//!
//! Each feature is one module, with its rules beside its SQL. `methods.rs` lists them all.

mod access;
mod accounts;
mod apps;
mod clock;
mod contacts;
mod conversations;
mod db;
mod delivery;
mod devices;
mod engine;
mod error;
mod groups;
mod janitor;
mod messages;
mod methods;
mod moments;
mod openapi;
mod paging;
mod presence;
mod settings;
mod sync;
mod text;
mod throttle;
mod users;

pub use access::{Caller, ChosenKeys, NewSecrets, Session, token_claims};
pub use clock::Clock;
pub use delivery::{Bus, Outgoing, notification};
pub use engine::{Engine, Options};
pub use methods::{Answer, Entry, method, methods};
pub use openapi::openapi;
