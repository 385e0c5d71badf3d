//! Joins what a stack, its template and its events say of each resource.

use std::collections::BTreeMap;

use super::Inheritance;
use super::resource_view::key_identity;
use super::{ResourceView, StackView};
use crate::catalog::{self, Lookup};
use crate::model::{
    Attempt, Declaration, ExpectedTags, FailureEvent, HiddenTags, NESTED_STACK_TYPE, Resource,
    Stack, Status, TagValue, Tags, is_reserved,
};

const PARTLY_KNOWN: &str =
    "the parent stack gives it a value that is known only at deployment; pass --stack";

/// Where one logical id occurs.
#[derive(Default)]
struct Mentions<'a> {
    declaration: Option<&'a Declaration>,
    /// In the change set of a rolled-back update.
    attempted_declaration: Option<&'a Declaration>,
    listed: Option<&'a Resource>,
    faults: Vec<&'a FailureEvent>,
    denied_create: Option<&'a FailureEvent>,
}

/// The stack's tags whose values are not known.
struct UnknownTags<'a> {
    /// Each key, and why its value is not known.
    values: Vec<(&'a str, &'static str)>,
    has_more_keys: bool,
}

impl<'a> UnknownTags<'a> {
    fn of(view: &StackView<'a>) -> Self {
        let mut unknown = Self::hidden(view.hidden_tags);
        unknown.values.extend(view.partial_tags().map(|(key, _)| (key.as_str(), PARTLY_KNOWN)));
        unknown
    }

    fn hidden(hidden: &'a HiddenTags) -> Self {
        Self {
            values: hidden.keys.iter().map(|key| (key.as_str(), HiddenTags::WHY)).collect(),
            has_more_keys: hidden.has_hidden_keys,
        }
    }
}

pub(crate) fn all<'a>(view: &StackView<'a>) -> Vec<ResourceView<'a>> {
    if !view.evidence.is_checkable() {
        return Vec::new();
    }
    let mut mentions = BTreeMap::<&str, Mentions>::new();
    for (logical_id, declaration) in view.contents.declared() {
        mentions.entry(logical_id).or_default().declaration = Some(declaration);
    }
    if let Some(Ok(Attempt { declarations: Some(declarations), .. })) =
        &view.evidence.answers.attempt
    {
        for (logical_id, declaration) in declarations {
            mentions.entry(logical_id).or_default().attempted_declaration = Some(declaration);
        }
    }
    for resource in view.contents.listed() {
        mentions.entry(&resource.logical_id).or_default().listed = Some(resource);
    }
    for failure in view.evidence.failures() {
        let Some(resource) = &failure.resource else { continue };
        if failure.error.kind.is_some() {
            mentions.entry(&resource.logical_id).or_default().faults.push(failure);
        } else if failure.error.other_denial.is_some() && resource.status.is_create_failed() {
            mentions.entry(&resource.logical_id).or_default().denied_create = Some(failure);
        }
    }
    mentions.into_iter().filter_map(|(id, found)| join(view, id, found)).collect()
}

/// None for a resource that can carry no tags and had no fault over them.
fn join<'a>(
    view: &StackView<'a>,
    logical_id: &'a str,
    mentions: Mentions<'a>,
) -> Option<ResourceView<'a>> {
    let Mentions { declaration, attempted_declaration, listed, faults, denied_create } = mentions;
    let failure = faults.last().copied().or(denied_create);
    let deployed = listed.or(failure.and_then(|failure| failure.resource.as_ref()));
    let type_name = match (deployed, declaration.or(attempted_declaration)) {
        (Some(deployed), _) => &deployed.resource_type,
        (None, declared) => &declared?.resource_type,
    };
    let inheritance = view.options.inheritance;
    let lookup = match inheritance {
        Inheritance::AsDeployed => catalog::lookup(type_name),
        Inheritance::Everywhere => catalog::lookup_for_direct_tagging(type_name),
    };
    let takes_tags = !matches!(lookup, Lookup::Untaggable);
    let current = takes_tags && is_current(view, declaration.is_some(), listed);
    let is_added_by_retry = takes_tags && !current && attempted_declaration.is_some();
    if !current && !is_added_by_retry && failure.is_none() {
        return None;
    }

    let expected_tags = |stack_tags, unknown: &UnknownTags, declaration| {
        expected_tags(stack_tags, unknown, declaration, &lookup, inheritance)
    };
    let unknown = &UnknownTags::of(view);
    let expected = expected_tags(view.tags, unknown, declaration);
    let before = view.before().filter(|_| listed.is_some()).map(|before| {
        let Stack { tags, hidden_tags, .. } = &before.stack;
        expected_tags(tags, &UnknownTags::hidden(hidden_tags), before.declarations.get(logical_id))
    });
    let attempted = match &view.evidence.answers.attempt {
        Some(Ok(attempt)) => {
            let declared = attempted_declaration.or(declaration);
            Some(expected_tags(&attempt.stack_tags, unknown, declared))
        }
        _ => None,
    };
    let removed = match (&before, &attempted) {
        (Some(before), _) if !view.lacks_some_tags() => removed_keys(before, &expected),
        (None, Some(attempted)) => removed_keys(&expected, attempted),
        _ => Vec::new(),
    };
    let found_at = match view.evidence.answers.live_tags.get(logical_id) {
        Some(Ok(live)) => live.found_at.as_deref(),
        _ => None,
    };
    let stack_name = match view.evidence.planned() {
        Some(planned) => planned.stack_name.as_deref(),
        None => view.evidence.stack().map(Stack::name),
    };
    Some(ResourceView {
        logical_id,
        type_name,
        lookup,
        declaration: declaration.or(attempted_declaration),
        deployed,
        faults,
        denied_create,
        expected,
        before,
        attempted,
        is_added_by_retry,
        removed,
        current,
        location: view.id.location(),
        stack_name,
        found_at,
        is_forecast: view.is_forecast(),
    })
}

/// The stack as the resource of the call that deploys it. It has an empty logical id.
pub(super) fn the_stack<'a>(view: &StackView<'a>) -> ResourceView<'a> {
    let tags = view.tags.iter().map(|(key, value)| (key.clone(), TagValue::Known(value.clone())));
    ResourceView {
        logical_id: "",
        type_name: NESTED_STACK_TYPE,
        lookup: catalog::lookup(NESTED_STACK_TYPE),
        declaration: None,
        deployed: None,
        faults: Vec::new(),
        denied_create: None,
        expected: ExpectedTags { tags: tags.collect(), complete: !view.lacks_some_tags() },
        before: None,
        attempted: None,
        is_added_by_retry: false,
        removed: Vec::new(),
        current: true,
        location: view.id.location(),
        stack_name: None,
        found_at: None,
        is_forecast: false,
    }
}

/// Whether a resource belongs to the stack now, or will after the next try.
fn is_current(view: &StackView, is_declared: bool, listed: Option<&Resource>) -> bool {
    let is_dropped_from_template = !is_declared && view.contents.template.is_ok();
    let is_busy = view.evidence.status_is(Status::is_busy);
    match listed {
        _ if view.evidence.includes_future_resources() => {
            is_declared || (listed.is_some() && !is_dropped_from_template)
        }
        Some(listed) if is_dropped_from_template => !listed.status.is_about_deletion() && !is_busy,
        Some(listed) => !listed.status.is_leaving(),
        None => is_declared && (is_busy || view.contents.resources.is_err()),
    }
}

/// Empty unless all the keys of `after` are known.
fn removed_keys(before: &ExpectedTags, after: &ExpectedTags) -> Vec<String> {
    if !after.complete {
        return Vec::new();
    }
    before.tags.keys().filter(|key| !after.tags.contains_key(*key)).cloned().collect()
}

fn expected_tags(
    stack_tags: &Tags,
    unknown: &UnknownTags,
    declaration: Option<&Declaration>,
    lookup: &Lookup,
    inheritance: Inheritance,
) -> ExpectedTags {
    let inherits = inheritance == Inheritance::Everywhere
        || !matches!(lookup, Lookup::Taggable(type_info) if !type_info.receives_stack_tags);
    let complete = declaration.is_some_and(|declaration| declaration.tags.gap.is_none());
    let inherit = if complete { TagValue::Known } else { TagValue::Presumed };
    let mut inherited = Vec::new();
    if inherits {
        for &(key, why) in &unknown.values {
            inherited.push((key.to_owned(), TagValue::Unknown(why.to_owned())));
        }
        for (key, value) in stack_tags {
            inherited.push((key.clone(), inherit(value.clone())));
        }
    }
    let own =
        declaration.into_iter().flat_map(|declaration| declaration.tags.entries.iter().cloned());

    let overlaid: BTreeMap<_, _> = inherited
        .into_iter()
        .chain(own)
        .map(|entry| (key_identity(lookup, &entry.0), entry))
        .collect();
    let tags = overlaid.into_values().filter(|(key, _)| !is_reserved(key)).collect();
    ExpectedTags { tags, complete: complete && !unknown.has_more_keys }
}
