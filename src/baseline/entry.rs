//! One line of a baseline, and the lines that a finding or an unchecked part makes.

use std::path::Path;

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use crate::document::file;
use crate::model::{Check, Finding, GapKind, Kind, StackReport, Unchecked, UnmetKey};

/// It has no line number and no wording, so that it outlasts edits and upgrades.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub problem: Problem,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// A required key's value that is not allowed. That is another fault than lacking the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

/// What is wrong where. A comparison counts these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Problem {
    #[serde(flatten)]
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    #[serde(flatten)]
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Place {
    #[serde(flatten)]
    source: FileOrStack,
    /// Each parent gives a nested template its own tags and parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nested_in: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    environment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FileOrStack {
    File(String),
    /// `ACCOUNT/REGION/NAME`
    Stack(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fault {
    Kind(Kind),
    Unchecked(Check),
    /// A file that is no valid template. A gap that was known in it must not hide that.
    Broken(bool),
}

impl Place {
    pub(super) fn of(stack: &StackReport) -> Self {
        let id = &stack.stack_id;
        let source = match &stack.file {
            Some(path) => FileOrStack::File(file::portable_path(Path::new(path))),
            None => {
                FileOrStack::Stack(format!("{}/{}/{}", id.account(), id.region(), stack.name()))
            }
        };
        Self { source, nested_in: stack.nested_in.clone(), environment: stack.environment.clone() }
    }
}

/// One for each resource, and each key or action.
pub(super) fn of_finding(place: &Place, finding: &Finding) -> Vec<Entry> {
    let entry = |resource: Option<&String>, key: Option<&String>, action: Option<&String>| Entry {
        problem: Problem {
            place: place.clone(),
            resource: resource.cloned(),
            fault: Fault::Kind(finding.kind),
        },
        key: key.cloned(),
        action: action.cloned(),
        value: None,
    };
    if !finding.unmet_keys.is_empty() {
        let of_key = |unmet: &UnmetKey| Entry {
            value: unmet.disallowed_value.clone(),
            ..entry(Some(&unmet.logical_id), Some(&unmet.key), None)
        };
        return finding.unmet_keys.iter().map(of_key).collect();
    }
    let resources = match &finding.resources[..] {
        [] => vec![finding.logical_id.as_ref()],
        several => several.iter().map(Some).collect(),
    };
    let differing = finding
        .tags
        .iter()
        .flat_map(|delta| delta.add.keys().chain(delta.update.keys()).chain(&delta.extra));
    let keys = finding.tag_keys.iter().chain(differing).map(|key| (Some(key), None));
    let actions = finding.actions.iter().map(|action| (None, Some(action)));
    let mut details = keys.chain(actions).collect_vec();
    if details.is_empty() {
        details.push((None, None));
    }
    iproduct!(resources, details).map(|(it, (key, action))| entry(it, key, action)).collect()
}

/// One for each key, if it has keys. A temporary gap has no entry, so it is never known.
pub(super) fn of_gap(place: &Place, gap: &Unchecked) -> Vec<Entry> {
    if gap.is_temporary() {
        return Vec::new();
    }
    let is_broken = gap.check == Check::Stack && gap.is_due_to(GapKind::Invalid);
    let fault = if is_broken { Fault::Broken(true) } else { Fault::Unchecked(gap.check) };
    let problem = Problem { place: place.clone(), resource: gap.logical_id.clone(), fault };
    let entry = |key| Entry { problem: problem.clone(), key, action: None, value: None };
    if gap.tag_keys.is_empty() {
        return vec![entry(None)];
    }
    gap.tag_keys.iter().map(|key| entry(Some(key.clone()))).collect()
}
