use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::value::RawValue;

use crate::{limits, values::at_most};

/// An app's own JSON object. It is kept as text, so that key order and digits come back exactly as sent.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Data(Box<RawValue>);

impl Data {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl Eq for Data {}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        if !raw.get().starts_with('{') {
            return Err(D::Error::custom("must be a JSON object"));
        }
        at_most(limits::DATA_BYTES, raw.get().len(), "bytes")?;
        let depth = depth(raw.get()).ok_or_else(|| D::Error::custom("a string holds a lone surrogate"))?;
        at_most(limits::DATA_DEPTH, depth, "levels")?;
        Ok(Self(raw))
    }
}

impl JsonSchema for Data {
    fn schema_name() -> Cow<'static, str> {
        "Data".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "description": "Any JSON object of up to 16 KiB and 32 levels. It comes back exactly as sent.",
        })
    }
}

/// The depth of well-formed JSON, or `None` if a string in it is not Unicode, which a recipient's parser may refuse.
/// Numbers are left unparsed, since they need not fit a float.
fn depth(json: &str) -> Option<usize> {
    let (mut rest, mut level, mut deepest) = (json, 0, 0);
    while let Some(at) = rest.find(['{', '[', '}', ']', '"']) {
        let mut length = 1;
        match rest.as_bytes()[at] {
            b'{' | b'[' => level += 1,
            b'}' | b']' => level -= 1,
            _ => {
                let mut strings = serde_json::Deserializer::from_str(&rest[at..]).into_iter::<String>();
                strings.next()?.ok()?;
                length = strings.byte_offset();
            }
        }
        deepest = deepest.max(level);
        rest = &rest[at + length..];
    }
    Some(deepest)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    fn json() -> impl Strategy<Value = Value> {
        let text = r#"[\[\]{}"\\a😀\x00]{0,6}"#;
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), text.prop_map(Value::from)];
        leaf.prop_recursive(6, 40, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn tree_depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(tree_depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(tree_depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn depth_ignores_brackets_in_strings(value in json()) {
            prop_assert_eq!(depth(&value.to_string()), Some(tree_depth(&value)));
        }
    }

    #[test]
    fn digits_and_order_survive() {
        let json = r#"{"z": 1.50, "a": [123456789012345678901234567890, 1e999, "\ud83d\ude00"]}"#;
        assert_eq!(serde_json::to_string(&Data::parse(json).unwrap()).unwrap(), json);
    }

    #[test]
    fn a_lone_surrogate_is_refused() {
        assert!(Data::parse(r#"{"a": "\ud800"}"#).unwrap_err().to_string().contains("surrogate"));
    }
}
