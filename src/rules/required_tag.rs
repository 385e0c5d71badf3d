//! `required-tag`: a required key is neither declared nor live on some resource, or has a value
//! that is not allowed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Needs, Rule, RuleResult, key_state};
use crate::catalog::Certainty;
use crate::model::{
    Basis, Check, Declaration, Finding, InventoryRow, KeyCoverage, KeyPlace, KeyState, Kind,
    Remedy, RequiredTag, UnmetKey, counted, loose_spelling, some_of,
};
use crate::subject::{ResourceView, StackView, live};

const KIND: Kind = Kind::RequiredTag;

/// The resources at fault, by key and by the value that is not allowed, if there is one.
type Faults<'v, 'a> = BTreeMap<(&'a String, Option<String>), Vec<&'v ResourceView<'a>>>;

pub(super) const RULE: Rule = Rule { needs, check };

/// Before a deployment, what is declared counts, so only another tool's tag must be read.
fn needs<'v, 'a>(view: &'v StackView<'a>) -> Needs<'v, 'a> {
    let mut needs = Needs::default();
    for resource in view.resources.iter().filter(|it| it.current && it.exists()) {
        let must_be_read = view.required_keys(resource).iter().any(|key| {
            view.evidence.is_at_rest()
                || (view.evidence.is_proposed() && !resource.will_be_given(key))
        });
        if must_be_read {
            needs.live_tags.push(resource);
        }
    }
    needs
}

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    let is_proposed = view.evidence.is_proposed();
    let can_tell = is_proposed || view.evidence.is_at_rest();
    if !can_tell {
        result.postpone(&[KIND], None);
    }
    let asked_for = view.options.requirements.keys.iter();
    let mut rows: BTreeMap<_, _> = asked_for.map(|key| (key, KeyCoverage::new(key))).collect();
    let mut faults = Faults::new();
    for resource in view.resources.iter().filter(|it| it.current && (is_proposed || it.exists())) {
        let mut required_tags = Vec::new();
        for key in view.required_keys(resource) {
            let tag = if can_tell { state(view, resource, key, &mut result) } else { unknown(key) };
            rows.entry(key).or_insert_with(|| KeyCoverage::new(key)).count(tag.state);
            if matches!(tag.state, KeyState::Undeclared | KeyState::Disallowed) {
                faults.entry((key, tag.value.clone())).or_default().push(resource);
            }
            required_tags.push(tag);
        }
        result.inventory.push(inventory_row(view, resource, required_tags));
    }
    result.key_coverage = rows.into_values().collect();
    if !faults.is_empty() {
        result.raise(finding(view, &faults));
    }
    result
}

/// Records in `result` why the state is not known.
fn state(
    view: &StackView,
    resource: &ResourceView,
    key: &str,
    result: &mut RuleResult,
) -> RequiredTag {
    key_state::of(view, resource, key).unwrap_or_else(|why| {
        result.unchecked(Check::Tags, Some(resource.logical_id), why, &[]);
        let requirements = &view.options.requirements;
        let may_be_at_fault = match resource.expected_value(key) {
            Some(_) if requirements.values.contains_key(key) => true,
            Some(value) => value.known().is_some_and(|value| !requirements.allows(key, value)),
            None => true,
        };
        if may_be_at_fault {
            result.postpone(&[KIND], None);
        }
        unknown(key)
    })
}

fn unknown(key: &str) -> RequiredTag {
    key_state::without_value(key, KeyState::Unknown)
}

fn inventory_row(
    view: &StackView,
    resource: &ResourceView,
    required_tags: Vec<RequiredTag>,
) -> InventoryRow {
    let arn = resource.type_info().map(|type_info| type_info.arn(&resource.naming()));
    InventoryRow {
        logical_id: resource.logical_id.to_owned(),
        resource_type: resource.type_name.to_owned(),
        arn: arn
            .filter(|it| resource.exists() && it.certainty == Certainty::Exact)
            .map(|it| it.arn),
        owner: view.owner(Some(resource)),
        required_tags,
    }
}

fn finding(view: &StackView, faults: &Faults) -> Finding {
    let mut missing = Vec::new();
    let mut disallowed = Vec::new();
    let mut remedies = Vec::new();
    let mut unmet_keys = Vec::new();
    for ((key, value), resources) in faults {
        let names = some_of(resources.iter().map(|resource| resource.logical_id));
        let on_resources = format!("on {} ({names})", counted(resources.len(), "resource"));
        if let Some(value) = value {
            disallowed.push(format!("{key}={value:?} {on_resources}"));
            remedies.push(remedy_for_value(view, key, value));
        } else {
            missing.push(format!("{key} {on_resources}"));
            remedies.extend(remedies_for_key(view, key, resources));
        }
        unmet_keys.extend(resources.iter().map(|resource| UnmetKey {
            logical_id: resource.logical_id.to_owned(),
            key: (*key).clone(),
            disallowed_value: value.clone(),
        }));
    }
    let mut sentences = Vec::new();
    if !missing.is_empty() {
        sentences.push(format!("Required tags are missing: {}.", missing.join("; ")));
    }
    if !disallowed.is_empty() {
        sentences.push(format!("These values are not allowed: {}.", some_of(disallowed)));
    }
    Finding {
        basis: if view.evidence.is_proposed() { Basis::Predicted } else { Basis::Happened },
        summary: sentences.join(" "),
        remedies: remedies.into_iter().unique().collect(),
        tag_keys: faults.keys().map(|(key, _)| (*key).clone()).dedup().collect(),
        resources: unmet_keys.iter().map(|it| it.logical_id.clone()).sorted().dedup().collect(),
        unmet_keys,
        ..view.finding(KIND, None)
    }
}

fn remedy_for_value(view: &StackView, key: &str, value: &str) -> Remedy {
    /// A finding is stored, and a list from a file can be long.
    const MAX_VALUES: usize = 20;
    let key = key.to_owned();
    let Some(allowed) = view.options.requirements.values.get(&key) else {
        return Remedy::FillInValue { key };
    };
    let is_near = |it: &&String| !it.contains('*') && loose_spelling(it) == loose_spelling(value);
    match allowed.iter().find(is_near) {
        Some(near) => Remedy::RespellValue { key, written: value.into(), allowed: near.clone() },
        None if allowed.len() > MAX_VALUES => Remedy::FillInValue { key },
        None => Remedy::UseAllowedValue { key, values: allowed.clone() },
    }
}

fn remedies_for_key(view: &StackView, key: &str, resources: &[&ResourceView]) -> Vec<Remedy> {
    let mut near_misses = BTreeSet::new();
    let mut places = BTreeSet::new();
    for resource in resources {
        let live_keys = live::read(view, resource).into_iter().flat_map(|live| live.tags.keys());
        for other in resource.expected.tags.keys().chain(live_keys) {
            if loose_spelling(other) == loose_spelling(key) && other != key {
                near_misses.insert(other);
            }
        }
        places.insert(place_for_key(view, resource));
    }
    let mut remedies = Vec::new();
    for written in near_misses {
        remedies.push(Remedy::RenameKey { written: written.clone(), required: key.to_owned() });
    }
    for place in places {
        remedies.push(Remedy::AddRequiredKey { key: key.to_owned(), place });
    }
    remedies
}

fn place_for_key(view: &StackView, resource: &ResourceView) -> KeyPlace {
    let Some(type_info) = resource.type_info() else {
        if resource.has_switch(Declaration::IGNORES_DEFAULT_TAGS) {
            return KeyPlace::TerraformResource { resource_type: resource.type_name.to_owned() };
        }
        return KeyPlace::Terraform;
    };
    if !type_info.receives_stack_tags {
        KeyPlace::EachResource {
            resource_type: type_info.name.to_owned(),
            property: type_info.tag_property.to_owned(),
        }
    } else if view.evidence.membership().is_some() {
        KeyPlace::StackSet
    } else if view.is_nested() {
        KeyPlace::RootStack
    } else {
        KeyPlace::Stack
    }
}
