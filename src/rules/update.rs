//! What a proposed update does with tags: `tag-replacement`, and the notes on keys that it
//! removes and on types whose tag updates are reported broken.

use super::{Rule, no_needs};
use itertools::Itertools;

use super::RuleResult;
use crate::model::{Finding, Kind, NoteKind, Remedy, TagValue, is_reserved};
use crate::subject::{ResourceView, StackView};

const MAX_RESOURCES_NAMED: usize = 5;

pub(super) const RULE: Rule = Rule { needs: no_needs, check };

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    for resource in &view.resources {
        let is_replaced =
            resource.type_info().is_some_and(|type_info| type_info.tag_change_replaces);
        let keys =
            if is_replaced && resource.exists() { changed_keys(resource) } else { Vec::new() };
        if !keys.is_empty() {
            let ResourceView { logical_id: what, type_name, .. } = resource;
            result.raise(Finding {
                summary: format!(
                    "This update replaces {what}: it changes {}, and {type_name} cannot change \
                     its tags in place.",
                    keys.join(", ")
                ),
                remedies: vec![Remedy::AvoidReplacement],
                tag_keys: keys,
                ..view.finding(Kind::TagReplacement, Some(resource))
            });
        }
    }
    for resource in view.resources.iter().filter(|resource| resource.exists()) {
        if let Some(fault) = resource.type_info().and_then(|type_info| type_info.update_fault)
            && !changed_keys(resource).is_empty()
        {
            let summary = fault.describe(resource.type_name);
            result.note(NoteKind::UpdateFault, Some(resource.logical_id), summary);
        }
    }
    let before = view.evidence.stack().map(|stack| &stack.tags);
    for key in view.evidence.forecast().into_iter().flat_map(|forecast| forecast.change.0.keys()) {
        let similar = before
            .into_iter()
            .flat_map(|tags| tags.keys())
            .find(|other| *other != key && other.to_lowercase() == key.to_lowercase());
        if let Some(other) = similar {
            result.note(
                NoteKind::SimilarKey,
                None,
                format!("The stack has the key {other}, and {key} is another key."),
            );
        }
    }
    if let Some(summary) = removals(view) {
        result.note(NoteKind::TagsRemoved, None, summary);
    }
    result
}

fn changed_keys(resource: &ResourceView) -> Vec<String> {
    let Some(before) = &resource.before else { return Vec::new() };
    let differs = |(key, value): &(&String, &TagValue)| match before.tags.get(*key) {
        Some(old) => {
            old.known().is_some_and(|text| value.contradicts(text))
                && value.known().is_some_and(|text| old.contradicts(text))
        }
        None => before.complete,
    };
    let set = resource.expected.tags.iter().filter(differs).map(|(key, _)| key);
    set.chain(&resource.removed).cloned().sorted().collect()
}

fn removals(view: &StackView) -> Option<String> {
    if view.lacks_some_tags() {
        return None;
    }
    let before = &view.before()?.stack.tags;
    let of_stack = before
        .keys()
        .filter(|key| !is_reserved(key) && !view.tag_keys().contains(key))
        .collect_vec();
    let mut of_resources = view.resources.iter().filter_map(|resource| {
        let own = resource.removed.iter().filter(|key| !of_stack.contains(key)).join(", ");
        if own.is_empty() { None } else { Some(format!("{own} from {}", resource.logical_id)) }
    });
    let mut parts = Vec::new();
    if !of_stack.is_empty() {
        parts.push(format!("{} from the stack and its resources", of_stack.iter().join(", ")));
    }
    parts.extend(of_resources.by_ref().take(MAX_RESOURCES_NAMED));
    parts.extend(of_resources.next().map(|_| "keys from more resources".to_owned()));
    if parts.is_empty() { None } else { Some(format!("This update removes {}.", parts.join("; "))) }
}
