//! The ways in which a declared tag can be invalid.

use crate::catalog::{TagRules, Violation};
use crate::model::{Malformed, PartialText, Remedy, is_reserved};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("key {0:?} starts with aws:, which is reserved")]
    Reserved(String),
    #[error("tag {0:?} holds an unresolved CDK token")]
    Token(String),
    #[error("key {} {violation}", quoted(key))]
    Key { key: String, violation: Violation },
    #[error("the value of {} {violation}", quoted(key))]
    Value { key: String, violation: Violation },
    #[error("the value of {0:?} is empty, which a stack's tag may not be")]
    EmptyOnStack(String),
    #[error("key {key:?} is declared twice{}", if *ignoring_case { ", since IAM ignores the case of keys" } else { "" })]
    Twice { key: String, ignoring_case: bool },
    #[error("there are {count} in all, and the limit is {limit}")]
    TooMany { count: usize, limit: usize },
    #[error("{0}")]
    Malformed(Malformed),
    /// A stack's tag breaks the rule of a type that receives it.
    #[error("on {0}, {1}")]
    OnType(String, Box<Fault>),
    /// A tag inside this property breaks a rule.
    #[error("in {0}, {1}")]
    InProperty(String, Box<Fault>),
}

fn quoted(key: &str) -> String {
    const SHOWN: usize = 60;
    let start: String = key.chars().take(SHOWN).collect();
    format!("{start:?}{}", if start.len() < key.len() { "…" } else { "" })
}

impl Fault {
    /// `value` is absent if nothing of it is known.
    pub(crate) fn of(rules: &TagRules, key: &str, value: Option<&str>) -> Option<Self> {
        if is_reserved(key) {
            return Some(Self::Reserved(key.into()));
        }
        if [key]
            .into_iter()
            .chain(value)
            .any(|text| text.contains("${Token[") || text.contains("#{Token["))
        {
            return Some(Self::Token(key.into()));
        }
        if let Err(violation) = rules.check_key(key) {
            return Some(Self::Key { key: key.into(), violation });
        }
        rules.check_value(value?).err().map(|violation| Self::Value { key: key.into(), violation })
    }

    pub(crate) fn of_partial_value(
        rules: &TagRules,
        key: &str,
        part: &PartialText,
    ) -> Option<Self> {
        Self::of(rules, key, Some(&part.text))?.if_it_holds_for_any_value(part)
    }

    /// This fault of a partly known text, unless it depends on how long the unknown parts are.
    pub(crate) fn if_it_holds_for_any_value(self, part: &PartialText) -> Option<Self> {
        let (Self::Key { violation, .. } | Self::Value { violation, .. }) = &self else {
            return Some(self);
        };
        match violation {
            Violation::TooShort(_) => None,
            Violation::TooLong(max) if part.text.chars().count() <= max + part.unknown_parts => {
                None
            }
            _ => Some(self),
        }
    }

    pub(crate) fn key(&self) -> Option<&str> {
        match self {
            Self::Reserved(key)
            | Self::Token(key)
            | Self::EmptyOnStack(key)
            | Self::Key { key, .. }
            | Self::Value { key, .. }
            | Self::Twice { key, .. } => Some(key),
            Self::TooMany { .. } => None,
            Self::Malformed(malformed) => malformed.key(),
            Self::OnType(_, fault) | Self::InProperty(_, fault) => fault.key(),
        }
    }

    /// Whether it is a matter of how the tag is written, which a macro may yet change.
    pub(crate) fn macro_could_fix(&self) -> bool {
        matches!(self, Self::Key { .. } | Self::Value { .. } | Self::Malformed(_))
    }

    /// What to do, where that is more than to correct the tag.
    pub(crate) fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Token(_) => Some(Remedy::ResolveCdkTokenAtSynthesis),
            Self::Malformed(Malformed::AlsoInDefaultTags(_)) => {
                Some(Remedy::RemoveFromTagsOrDefaultTags)
            }
            _ => None,
        }
    }
}
