//! The servers that can be measured. A new one implements [`Target`] and its [`Link`], and gets a [`TargetName`].

mod hongyan;
mod relay;

use anyhow::Result;

pub(super) use self::{hongyan::Hongyan, relay::Relay};
use super::stamp::Stamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum TargetName {
    /// Forwards frames, with no parsing and no storage
    Relay,
    /// One Hongyan node on SQLite
    Embedded,
    /// Two Hongyan nodes on PostgreSQL and NATS
    Cluster,
}

/// A fresh server, which serves one run and ends when it is dropped.
pub(super) trait Target {
    type Link: Link;

    /// The processes that, with their children, count as the server.
    fn processes(&self) -> Vec<u32>;

    /// Opens both ends of so many conversations of two.
    async fn pairs(&self, count: usize) -> Result<Vec<Vec<Self::Link>>>;

    /// Opens a connection for each member of one group.
    async fn room(&self, members: usize) -> Result<Vec<Self::Link>>;
}

/// One signed-in connection, in one conversation.
pub(super) trait Link: Send + 'static {
    /// Whether the server acks each send.
    const ACKS: bool;

    /// Writes a message, and waits for no answer.
    fn send(&mut self, stamp: Stamp) -> impl Future<Output = Result<()>> + Send;

    /// Tells the sender that the message which `next` has just returned has arrived.
    fn confirm(&mut self) -> impl Future<Output = Result<()>> + Send;

    /// Must be safe to cancel. A refusal or a close is an error.
    fn next(&mut self) -> impl Future<Output = Result<Incoming>> + Send;
}

pub(super) enum Incoming {
    /// Another member's message, or the link's own if the server echoes it.
    Message(Stamp),
    /// The server has stored one of this link's messages.
    Ack,
    /// The peer has confirmed this link's last message.
    Receipt,
}
