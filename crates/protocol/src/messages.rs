//! Sending and reading messages.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Data, Id, Limit, Method, Millis, Seq, Text};

/// A message as it now stands. (`conversation`, `seq`) names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub conversation: Id,
    pub seq: Seq,
    /// Of two copies, the higher wins.
    pub version: i64,
    pub kind: MessageKind,
    /// Null in a system message.
    pub sender: Option<Id>,
    pub client_id: Option<Id>,
    /// It need not rise with `seq`.
    pub created_at: Millis,
    pub text: Option<Text>,
    pub data: Option<Data>,
    pub recalled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MessageKind {
    User,
    System,
    /// A value from a later release.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Stores a message and delivers it. The answer is the first ack: the message is on disk.
///
/// Give `to` or `conversation`, and `text`, `data` or both. Fails with `not_found` for an unknown user or a
/// conversation that the caller was never in, `not_a_member` after leaving, and `rate_limited`. After `unavailable`
/// or a lost answer, retry with the same `client_id`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    /// A user. The direct conversation begins with its first message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Id>,
    /// For the backend only. Without it, the backend sends a system message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<Id>,
    /// Unique for this sender in this conversation. A retry gets the first message's seq, whatever its content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Data>,
}

impl Method for SendMessage {
    const NAME: &'static str = "messages.send";
    type Output = Sent;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub conversation: Id,
    pub seq: Seq,
    pub created_at: Millis,
    /// An earlier call with this `client_id` stored the message.
    pub duplicate: bool,
    pub delivery: Delivery,
}

/// `pushed` if a recipient is known to be connected, and otherwise `stored`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Delivery {
    Pushed,
    Stored,
    /// A value from a later release.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Returns the messages that the caller may see, ascending: the newest, or those next to `before` or `after`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListMessages {
    pub conversation: Id,
    #[serde(default, deserialize_with = "crate::values::optional_seq")]
    pub before: Option<Seq>,
    #[serde(default, deserialize_with = "crate::values::optional_seq")]
    pub after: Option<Seq>,
    #[serde(default)]
    pub limit: Limit,
}

impl Method for ListMessages {
    const NAME: &'static str = "messages.list";
    type Output = MessagePage;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessagePage {
    pub messages: Vec<Message>,
    /// There are more in the direction of travel: newer with `after`, and otherwise older.
    pub has_more: bool,
    pub head: Seq,
}
