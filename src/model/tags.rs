//! Tags: as declared, as expected on a resource, and how live ones differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) type Tags = BTreeMap<String, String>;

/// Whether AWS keeps this key for itself.
pub(crate) fn is_reserved(key: &str) -> bool {
    key.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:"))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TagValue {
    Known(String),
    /// An unquoted number or boolean, which CloudFormation may respell: `yes` as `true`.
    Bare(String),
    /// The stack's value, on a resource whose own tags might override it.
    Presumed(String),
    /// Why the value cannot be known. It may be a secret.
    Unknown(String),
}

impl TagValue {
    /// The value, if it is certain.
    pub(crate) fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) | Self::Bare(text) => Some(text),
            Self::Presumed(_) | Self::Unknown(_) => None,
        }
    }

    /// The value to show to a person.
    pub(crate) fn shown(&self) -> Option<&str> {
        match self {
            Self::Presumed(text) => Some(text),
            other => other.known(),
        }
    }

    /// Whether `live` is certainly another value.
    pub(crate) fn contradicts(&self, live: &str) -> bool {
        match self {
            Self::Known(text) => text != live,
            Self::Bare(text) => text != live && respelled(text).as_deref() != Some(live),
            Self::Presumed(_) | Self::Unknown(_) => false,
        }
    }
}

/// Equal for keys or values that differ only in case and punctuation, as `CostCenter` and `cost-center` do.
pub(crate) fn loose_spelling(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What YAML 1.1, which CloudFormation reads, makes of this unquoted word.
pub(crate) fn yaml_boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// How a YAML 1.1 reader prints an unquoted scalar.
fn respelled(text: &str) -> Option<String> {
    let number = || text.parse::<f64>().ok().map(|number| number.to_string());
    yaml_boolean(text).map(|flag| flag.to_string()).or_else(number)
}

/// A resource's own tags in the template's order, duplicates included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DeclaredTags {
    pub entries: Vec<(String, TagValue)>,
    /// Why there may be more entries than these.
    pub gap: Option<String>,
    /// The values that are known only in part, by key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub partial_values: BTreeMap<String, PartialText>,
    /// The same of keys, whose entries are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partial_keys: Vec<PartialText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PartialText {
    /// With `PLACEHOLDER` for each part that is not known.
    pub text: String,
    pub unknown_parts: usize,
    /// Those parts are such as the stack's name or the Region, which are valid in any tag.
    pub is_rest_valid: bool,
}

impl PartialText {
    pub(crate) const PLACEHOLDER: &str = "x";

    /// Stands for a value that is not known, but is valid in any tag.
    pub(crate) fn any_valid_value() -> Self {
        Self { text: Self::PLACEHOLDER.into(), unknown_parts: 1, is_rest_valid: true }
    }
}

/// The tags that a nested stack gets from its parent, and whose values are known only in part.
/// Their unknown parts are valid in any tag.
pub(crate) type PartialTags = BTreeMap<String, PartialText>;

/// The stack's tags overlaid with the resource's own, without reserved keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ExpectedTags {
    pub tags: BTreeMap<String, TagValue>,
    /// Whether these are all the keys.
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TagDelta {
    /// A value is absent when it cannot be resolved.
    pub add: BTreeMap<String, Option<String>>,
    pub update: Tags,
    pub extra: Vec<String>,
}

impl TagDelta {
    pub(crate) fn wrong_keys(&self) -> impl Iterator<Item = &String> {
        self.add.keys().chain(self.update.keys())
    }

    pub(crate) fn lacks_nothing(&self) -> bool {
        self.add.is_empty() && self.update.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reserved_prefix_ignores_case_and_survives_wide_characters() {
        assert!(is_reserved("aws:x") && is_reserved("AwS:x"));
        assert!(!is_reserved("awsome") && !is_reserved("awß:x") && !is_reserved(""));
    }

    #[test]
    fn only_an_unquoted_value_may_be_respelled() {
        assert!(!TagValue::Bare("yes".into()).contradicts("true"));
        assert!(!TagValue::Bare("1.10".into()).contradicts("1.10"));
        assert!(!TagValue::Bare("1.10".into()).contradicts("1.1"));
        assert!(TagValue::Bare("yes".into()).contradicts("false"));
        assert!(TagValue::Known("yes".into()).contradicts("true"));
    }
}
