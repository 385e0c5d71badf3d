//! A template's value once its functions are evaluated.

use std::collections::BTreeMap;

use crate::document::{Node, Value};
use crate::model::PartialText;

/// The longest text, since nested `Sub`s can double a text at each level. No tag or name comes near it.
pub(crate) const MAX_TEXT: usize = 64 << 10;

/// Why something cannot be resolved.
pub(crate) type Why = String;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Resolved {
    Absent,
    Text(String),
    Bare(String),
    List(Vec<Resolved>),
    Map(BTreeMap<String, Resolved>),
    Unknown(Why),
    /// Text that is known only in part.
    Partial(Why, PartialText),
}

impl Resolved {
    pub(crate) fn into_text(self) -> Result<String, Why> {
        match self {
            Self::Text(text) | Self::Bare(text) => Ok(text),
            Self::Unknown(why) | Self::Partial(why, _) => Err(why),
            _ => Err("it is not text".into()),
        }
    }

    pub(crate) fn into_list(self) -> Result<Vec<Self>, Why> {
        match self {
            Self::List(items) => Ok(items),
            Self::Unknown(why) | Self::Partial(why, _) => Err(why),
            _ => Err("it is not a list".into()),
        }
    }

    /// The value under `key` of a map. Every field of an unknown value is unknown.
    pub(crate) fn into_field(self, key: &str) -> Self {
        match self {
            Self::Map(mut entries) => entries.remove(key).unwrap_or(Self::Absent),
            Self::Unknown(_) => self,
            _ => Self::Absent,
        }
    }

    /// As JSON, with `unknown` in place of each value that is not known.
    pub(crate) fn into_json(self, unknown: &serde_json::Value) -> serde_json::Value {
        match self {
            Self::Text(text) | Self::Bare(text) => text.into(),
            Self::List(items) => items.into_iter().map(|item| item.into_json(unknown)).collect(),
            Self::Map(entries) => {
                entries.into_iter().map(|(key, value)| (key, value.into_json(unknown))).collect()
            }
            Self::Absent | Self::Unknown(_) | Self::Partial(..) => unknown.clone(),
        }
    }

    /// `text` as a value, which is unknown if it is a dynamic reference or too long.
    pub(crate) fn checked_text(text: String) -> Self {
        if text.contains("{{resolve:") {
            Self::Unknown("it is a dynamic reference".into())
        } else if text.len() > MAX_TEXT {
            Self::Unknown("it is too long".into())
        } else {
            Self::Text(text)
        }
    }
}

/// Joins pieces of text, and keeps the known ones if others are not.
#[derive(Default)]
pub(crate) struct Joined {
    text: String,
    /// The first unknown piece that may be invalid in a tag, or else the first unknown piece.
    unknown: Option<UnknownPiece>,
    unknown_parts: usize,
}

struct UnknownPiece {
    why: Why,
    is_valid_in_tags: bool,
}

impl Joined {
    pub(crate) fn is_full(&self) -> bool {
        self.text.len() > MAX_TEXT
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        self.text += text;
    }

    pub(crate) fn push(&mut self, piece: &Resolved) {
        match piece {
            Resolved::Text(text) | Resolved::Bare(text) => self.push_str(text),
            Resolved::Partial(why, part) => self.push_partial(why, part),
            Resolved::Unknown(why) => self.push_unknown(why),
            _ => self.push_unknown("it is not text"),
        }
    }

    fn push_unknown(&mut self, why: &str) {
        let placeholder = PartialText { is_rest_valid: false, ..PartialText::any_valid_value() };
        self.push_partial(why, &placeholder);
    }

    fn push_partial(&mut self, why: &str, part: &PartialText) {
        self.push_str(&part.text);
        self.unknown_parts += part.unknown_parts;
        let is_valid_in_tags = part.is_rest_valid;
        if self.unknown.as_ref().is_none_or(|earlier| earlier.is_valid_in_tags && !is_valid_in_tags)
        {
            self.unknown = Some(UnknownPiece { why: why.to_owned(), is_valid_in_tags });
        }
    }

    pub(crate) fn finish(self) -> Resolved {
        // Pieces can make up a dynamic reference, whose own text is no part of the value.
        let is_literal = !self.is_full() && !self.text.contains("{{") && !self.text.contains("}}");
        match self.unknown {
            None => Resolved::checked_text(self.text),
            Some(UnknownPiece { why, is_valid_in_tags: is_rest_valid }) if is_literal => {
                Resolved::Partial(
                    why,
                    PartialText {
                        text: self.text,
                        unknown_parts: self.unknown_parts,
                        is_rest_valid,
                    },
                )
            }
            Some(piece) => Resolved::Unknown(piece.why),
        }
    }
}

/// `node` as data: nothing in it is a function.
pub(crate) fn literal(node: &Node) -> Resolved {
    match &node.value {
        Value::Null => Resolved::Absent,
        Value::Text(text) => Resolved::checked_text(text.clone()),
        Value::Bare(text) => Resolved::Bare(text.clone()),
        Value::List(items) => Resolved::List(items.iter().map(literal).collect()),
        Value::Map(entries) => {
            Resolved::Map(entries.iter().map(|(key, node)| (key.clone(), literal(node))).collect())
        }
    }
}
