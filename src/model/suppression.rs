//! Rules that set findings aside, for a reason and until a date.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{Arn, Finding, Kind, Position, Time, digest};

/// Which findings are meant. All that is given must match; texts take `*` and `?`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Selector {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logical_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// Its ARN or its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<String>,
    /// Must match each of the finding's actions, so that another one is not hidden with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// The template or plan that `preflight` read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// All the keys, resources and actions that the finding may have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<BTreeSet<String>>,
}

impl Selector {
    pub(crate) fn matches(&self, stack_id: &Arn, finding: &Finding) -> bool {
        let principal = finding.principal.as_ref();
        fits(&self.id, Some(&finding.id))
            && self.matches_stack(stack_id)
            && fits(&self.logical_id, finding.logical_id.as_deref())
            && fits(&self.resource_type, finding.resource_type.as_deref())
            && self.kind.is_none_or(|kind| kind == finding.kind)
            && (fits(&self.principal, principal.map(Arn::as_str))
                || fits(&self.principal, principal.map(Arn::leaf)))
            && self.action.as_ref().is_none_or(|pattern| fits_all(pattern, &finding.actions))
            && self.matches_file(finding)
            && self.only.as_ref().is_none_or(|only| finding.details().all(|it| only.contains(it)))
    }

    fn matches_file(&self, finding: &Finding) -> bool {
        let plain = |path: &str| path.replace('\\', "/").trim_start_matches("./").to_owned();
        let pattern = self.file.as_deref().map(plain);
        match &finding.position {
            Some(Position { file, portable_file, .. }) => {
                fits(&pattern, Some(&plain(file))) || fits(&pattern, Some(portable_file))
            }
            None => pattern.is_none(),
        }
    }

    pub(crate) fn matches_stack(&self, stack_id: &Arn) -> bool {
        self.matches_account(stack_id.account())
            && (fits(&self.stack, Some(stack_id.stack_name()))
                || self.stack.as_deref() == Some(stack_id.as_str()))
    }

    pub(crate) fn matches_account(&self, account: &str) -> bool {
        // The console and the CSV report show an account id with dashes.
        let pattern = self.account.as_ref().map(|id| id.trim().replace('-', ""));
        fits(&pattern, Some(account))
    }

    /// Whether it asks for more than an account and a stack.
    pub(crate) fn is_about_findings(&self) -> bool {
        Self { account: None, stack: None, ..self.clone() } != Self::default()
    }
}

/// An absent pattern fits anything, and a given one fits no absent text.
fn fits(pattern: &Option<String>, text: Option<&str>) -> bool {
    match pattern {
        Some(pattern) => text.is_some_and(|text| WildMatch::new(pattern).matches(text)),
        None => true,
    }
}

fn fits_all(pattern: &str, actions: &[String]) -> bool {
    let pattern = WildMatch::new_case_insensitive(pattern);
    !actions.is_empty() && actions.iter().all(|action| pattern.matches(action))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suppression {
    #[serde(rename = "match")]
    pub selector: Selector,
    pub reason: String,
    /// The last day, in UTC, on which it holds.
    pub expires: NaiveDate,
}

impl Suppression {
    pub(crate) fn id(&self) -> String {
        let selector = serde_json::to_string(&self.selector).unwrap_or_default();
        digest(&[&selector]).chars().take(8).collect()
    }

    pub(crate) fn holds_at(&self, now: Time) -> bool {
        now.date_naive() <= self.expires
    }

    pub(crate) fn fault(&self) -> Option<&'static str> {
        if self.selector == Selector::default() {
            Some("it names nothing to match, so it would hide every finding")
        } else if self.reason.trim().is_empty() {
            Some("its reason is empty")
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Suppressions {
    suppressions_version: u64,
    #[serde(rename = "suppressions")]
    pub rules: Vec<Suppression>,
}

impl Default for Suppressions {
    fn default() -> Self {
        Self { suppressions_version: Self::VERSION, rules: Vec::new() }
    }
}

impl Suppressions {
    pub(crate) const VERSION: u64 = 1;

    pub(crate) fn expired(&self, now: Time) -> impl Iterator<Item = &Suppression> {
        self.rules.iter().filter(move |rule| !rule.holds_at(now))
    }

    pub(crate) fn covering(
        &self,
        stack_id: &Arn,
        finding: &Finding,
        now: Time,
    ) -> Option<&Suppression> {
        let mut rules = self.rules.iter();
        rules.find(|rule| rule.holds_at(now) && rule.selector.matches(stack_id, finding))
    }
}
