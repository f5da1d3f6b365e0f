//! The server, tested from outside through real sockets.
//!
//! A behaviour test runs on one embedded node and, with the feature `cluster`, on two nodes that share PostgreSQL and
//! NATS. There, callers and devices are dealt to the nodes in turn, so each test also crosses between them.

#[macro_use]
mod harness;

mod apps;
mod bad_input;
mod callers;
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod convergence;
mod conversations;
#[cfg(target_os = "linux")]
mod durability;
mod groups;
mod messages;
mod sockets;
mod sync;
mod tokens;
