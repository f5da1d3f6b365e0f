//! Groups and their members.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Data, Id, Limit, Line, List, Method, Seq, conversations::Conversation};

/// Creates a group, which the calling user owns.
///
/// Fails with `conflict` if the chosen id was ever used, unless this is a retry with the same `client_id`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateGroup {
    /// Needs the API key, and must not start with `~`.
    pub id: Option<Id>,
    pub client_id: Option<Id>,
    pub name: Line,
    pub data: Option<Data>,
    pub members: Option<List<Id>>,
    /// For the backend only, whose groups otherwise have no owner.
    pub owner: Option<Id>,
    pub style: Option<Style>,
    pub join: Option<Join>,
    pub history: Option<History>,
}

impl Method for CreateGroup {
    const NAME: &'static str = "groups.create";
    type Output = Conversation;
}

/// Adds users to a group. Those who are members already are passed over.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddMembers {
    pub conversation: Id,
    pub users: List<Id>,
}

impl Method for AddMembers {
    const NAME: &'static str = "groups.add_members";
    type Output = Conversation;
}

/// Removes members. They keep what they could see before, and the removal is the last event that they get.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveMembers {
    pub conversation: Id,
    pub users: List<Id>,
}

impl Method for RemoveMembers {
    const NAME: &'static str = "groups.remove_members";
    type Output = Conversation;
}

/// Leaves a group. An owner's place goes to the longest-standing admin, or else member.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaveGroup {
    pub conversation: Id,
}

impl Method for LeaveGroup {
    const NAME: &'static str = "groups.leave";
    type Output = Conversation;
}

/// Lists a group's present members, by id.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListMembers {
    pub conversation: Id,
    pub cursor: Option<String>,
    #[serde(default)]
    pub limit: Limit,
}

impl Method for ListMembers {
    const NAME: &'static str = "groups.members";
    type Output = MemberPage;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberPage {
    pub members: Vec<Member>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub user: Id,
    pub role: Role,
    /// The event with which the present stay began.
    pub joined_seq: Seq,
}

/// In a `private` group any member invites and edits; in a `public` one, the owner and admins do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Style {
    #[default]
    Private,
    Public,
}

/// How an outsider gets in: only by `invite`, on an admin's `approval`, or freely if it is `open`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Join {
    #[default]
    Invite,
    Approval,
    Open,
}

/// What a newcomer may read: from when they `joined`, or `all`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum History {
    #[default]
    Joined,
    All,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    #[default]
    Member,
    Admin,
    Owner,
}
