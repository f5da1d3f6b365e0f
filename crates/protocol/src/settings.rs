//! The settings of one app.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Method, Patch};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Messages a second for each user, with a burst of ten times that. 0 is no limit.
    pub send_rate: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { send_rate: 30 }
    }
}

/// Returns all the settings of the app.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetSettings {}

impl Method for GetSettings {
    const NAME: &'static str = "settings.get";
    type Output = Settings;
}

/// Changes the given settings, and returns all of them. Null restores a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateSettings {
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub send_rate: Patch<u32>,
}

impl Method for UpdateSettings {
    const NAME: &'static str = "settings.update";
    type Output = Settings;
}
