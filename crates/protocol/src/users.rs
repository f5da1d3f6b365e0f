//! Users and their profiles.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Data, Empty, Id, Line, List, Method, Millis, Patch};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub id: Id,
    pub version: i64,
    pub name: Option<Line>,
    pub avatar: Option<Line>,
    pub data: Option<Data>,
    pub created_at: Millis,
}

/// Creates users, or updates their profiles. All of them are stored, or none.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpsertUsers {
    pub users: List<UserUpdate>,
}

impl Method for UpsertUsers {
    const NAME: &'static str = "users.upsert";
    type Output = Users;
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserUpdate {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub name: Patch<Line>,
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub avatar: Patch<Line>,
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub data: Patch<Data>,
}

/// Returns the profiles of the given users, in that order. Unknown ids are left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetUsers {
    pub users: List<Id>,
}

impl Method for GetUsers {
    const NAME: &'static str = "users.get";
    type Output = Users;
}

/// Updates the caller's own profile.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateProfile {
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub name: Patch<Line>,
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub avatar: Patch<Line>,
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub data: Patch<Data>,
}

impl Method for UpdateProfile {
    const NAME: &'static str = "users.update";
    type Output = User;
}

/// Overrides the app's `send_rate` for one user.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetSendRate {
    pub user: Id,
    /// Messages a second. 0 is no limit, and null returns the user to the app's setting.
    pub send_rate: Option<u32>,
}

impl Method for SetSendRate {
    const NAME: &'static str = "users.set_send_rate";
    type Output = Empty;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Users {
    pub users: Vec<User>,
    /// The answer was cut short to fit a frame. Call `users.get` for the ids after the last one here.
    pub has_more: bool,
}
