use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Code, Error};

/// The params of one method. The type's doc comment is the method's entry in the API reference.
pub trait Method: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    type Output: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

/// The params of a frame that the server sends unasked.
pub trait Notification: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
}

/// The result of a method that has nothing to report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

/// Reads a method's params, or names the field at fault.
pub fn parse_params<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    // serde would also fill a struct from an array, by position.
    if !json.trim_start().starts_with('{') {
        return Err(Code::InvalidParams.because("params must be a JSON object"));
    }
    // Tracking the path allocates for every key, so only a failure is parsed again with it.
    serde_json::from_str(json).map_err(|error| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        explain(&error, tracked.err().map(|error| error.path().to_string()))
    })
}

/// serde's errors are only text, so a value past its limit says so with this prefix.
pub(crate) const TOO_LARGE: &str = "too large: ";

/// serde quotes the offending key or value, which may be as long as the request.
const QUOTED_CHARS: usize = 400;

fn explain(error: &serde_json::Error, path: Option<String>) -> Error {
    let clip = |text: &str| text.chars().take(QUOTED_CHARS).collect::<String>();
    let described = error.to_string();
    let message = match error.is_data() {
        true => clip(described.rsplit_once(" at line ").map_or(&described, |(message, _)| message)),
        false => format!("malformed JSON: {described}"),
    };
    let parent = path.filter(|path| path != "." && path != "?").map(|path| clip(&path));
    let missing = message.strip_prefix("missing field `").map(|rest| rest.trim_end_matches('`').to_owned());
    let code = if message.starts_with(TOO_LARGE) { Code::TooLarge } else { Code::InvalidParams };
    let mut error = code.because(message);
    error.field = [parent, missing].into_iter().flatten().reduce(|parent, name| format!("{parent}.{name}"));
    error
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{messages::SendMessage, users::UpsertUsers};

    fn fault<T: DeserializeOwned>(json: &str) -> (Code, Option<String>) {
        let error = parse_params::<T>(json).err().expect("refused");
        (error.code, error.field)
    }

    #[test]
    fn a_refusal_names_its_field() {
        let invalid = |field: &str| (Code::InvalidParams, Some(field.to_owned()));
        assert_eq!(fault::<SendMessage>(r#"{"to": 7}"#), invalid("to"));
        assert_eq!(fault::<SendMessage>(r#"{"txet": "hi"}"#), invalid("txet"));
        assert_eq!(fault::<SendMessage>(r#"{"text": "\ud800"}"#), invalid("text"));
        assert_eq!(fault::<UpsertUsers>("{}"), invalid("users"));
        assert_eq!(fault::<UpsertUsers>(r#"{"users": [{"id": "a"}, {}]}"#), invalid("users[1].id"));
        assert_eq!(fault::<UpsertUsers>(r#"{"users": [{"id": " a"}]}"#), invalid("users[0].id"));
    }

    #[test]
    fn only_a_whole_object_is_params() {
        for json in ["", "[]", r#"["bob"]"#, "{", "{} {}"] {
            assert_eq!(fault::<SendMessage>(json), (Code::InvalidParams, None), "{json}");
        }
    }

    #[test]
    fn a_value_past_its_limit_is_too_large() {
        let json = format!(r#"{{"text": "{}"}}"#, "x".repeat(crate::limits::TEXT_BYTES + 1));
        assert_eq!(fault::<SendMessage>(&json), (Code::TooLarge, Some("text".to_owned())));
    }
}
