//! From a commit to the sockets.
//!
//! A write leaves [`Notice`]s, and the [`Hub`] turns them into frames for the sockets on this node. All that follows
//! rests on one fact: the hub gets every notice once, and those of one conversation in commit order. With SQLite the
//! single writer hands them over; with PostgreSQL the [`Tail`] reads them back from the store.

mod backlog;
mod bus;
mod changed;
mod hub;
mod link;
mod notice;
mod roster;
mod tail;
mod watchers;
mod whispers;

pub use self::{
    bus::Bus,
    link::{Outgoing, notification},
};
pub(crate) use self::{
    changed::push_changed_rows,
    hub::Hub,
    link::Link,
    notice::{Audience, Notice},
    tail::Tail,
    watchers::Watched,
    whispers::Whispers,
};
