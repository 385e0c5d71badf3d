//! `invalid-tag`: a declared tag breaks one of AWS's rules, or one of its type's.

use super::{Rule, no_needs};
use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::RuleResult;
use super::tag_faults::Fault;
use crate::catalog::{self, TagRules};
use crate::model::{Basis, Check, Declaration, Finding, Gap, Kind, Remedy, TagPlace, is_reserved};
use crate::subject::{ResourceView, StackView, live};

const KIND: Kind = Kind::InvalidTag;
const MAX_FAULTS_NAMED: usize = 5;

pub(super) const RULE: Rule = Rule { needs: no_needs, check };

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    // A type that takes no tags has a declaration, and no view.
    for (logical_id, declaration) in view.contents.declared() {
        let resource = view.resource(logical_id).filter(|resource| resource.current);
        let mut faults = new_malformations(view, logical_id, declaration);
        faults.extend(of_inner_tags(view, logical_id, declaration));
        if let Some(resource) = resource {
            let own = of_resource(view, resource, declaration);
            faults.extend(
                own.into_iter().filter(|fault| is_confirmed(view, resource, fault, &mut result)),
            );
        }
        if declaration.may_be_rewritten
            && let Some(fault) = faults.extract_if(.., |fault| fault.macro_could_fix()).last()
        {
            result.unchecked(
                Check::Tags,
                Some(logical_id),
                Gap::permanent(format!("{fault}, but a macro may rewrite that")),
                &[],
            );
        }
        if !faults.is_empty() {
            let failures = resource.into_iter().flat_map(|resource| &resource.faults);
            let mut rejections = failures.filter(|failure| failure.error.kind == Some(KIND));
            let basis = if rejections.clone().next().is_some() {
                Basis::Happened
            } else {
                Basis::Predicted
            };
            let message = rejections.find_map(|failure| failure.message.clone());
            result.raise(Finding {
                basis,
                message,
                ..finding(view, Some((logical_id, &declaration.resource_type)), &faults)
            });
        }
    }
    let faults = of_stack(view, &mut result);
    if !faults.is_empty() {
        result.raise(finding(view, None, &faults));
    }
    result
}

fn finding(view: &StackView, resource: Option<(&str, &str)>, faults: &[Fault]) -> Finding {
    let named = faults.iter().take(MAX_FAULTS_NAMED).join("; ");
    let more = if faults.len() > MAX_FAULTS_NAMED { "; and more" } else { "" };
    let place = match resource {
        _ if view.is_terraform() => TagPlace::Terraform,
        Some(_) => TagPlace::Template,
        None => TagPlace::Stack,
    };
    let mut remedies = Vec::new();
    for fault in faults {
        let remedy = fault.remedy().unwrap_or(Remedy::CorrectTags { place });
        if !remedies.contains(&remedy) {
            remedies.push(remedy);
        }
    }
    if place == TagPlace::Terraform && faults.iter().any(|it| matches!(it, Fault::Reserved(_))) {
        remedies.push(Remedy::DeleteReservedTerraformKeys);
    }
    Finding {
        summary: format!("Invalid tags: {named}{more}."),
        remedies,
        tag_keys: faults.iter().filter_map(Fault::key).unique().map(str::to_owned).collect(),
        principal: view.principal.clone().ok(),
        owner: view.owner(resource.and_then(|(logical_id, _)| view.resource(logical_id))),
        ..Finding::new(&view.evidence.id(), KIND, resource)
    }
}

fn rules(view: &StackView, resource: &ResourceView) -> Cow<'static, TagRules> {
    match resource.type_info() {
        Some(type_info) => Cow::Borrowed(&type_info.rules),
        None if view.is_terraform() => Cow::Owned(catalog::terraform_rules(resource.type_name)),
        None => Cow::default(),
    }
}

/// What CloudFormation has deployed as it is written is not malformed, whatever a schema says.
fn new_malformations(view: &StackView, logical_id: &str, declaration: &Declaration) -> Vec<Fault> {
    let mut malformed = declaration.malformed.clone();
    if view.evidence.preflight().is_some() {
        if let Some(old) = view.before().and_then(|before| before.declarations.get(logical_id)) {
            malformed.retain(|it| !old.malformed.contains(it));
        }
    } else if !view.evidence.includes_future_resources() || was_created(view, logical_id) {
        malformed.clear();
    }
    malformed.into_iter().map(Fault::Malformed).collect()
}

/// Inner tags that CloudFormation has deployed as they are written have been accepted.
fn of_inner_tags(view: &StackView, logical_id: &str, declaration: &Declaration) -> Vec<Fault> {
    let old = view.before().and_then(|before| before.declarations.get(logical_id));
    let is_deployed = !view.evidence.is_proposed() && was_created(view, logical_id);
    if is_deployed || !view.evidence.includes_future_resources() {
        return Vec::new();
    }
    let rules = TagRules::default();
    let mut faults = Vec::new();
    for inner in &declaration.inner_tags {
        if old.is_some_and(|old| old.inner_tags.contains(inner)) {
            continue;
        }
        let entries = &inner.tags.entries;
        let mut found: Vec<_> = entries
            .iter()
            .filter_map(|(key, value)| Fault::of(&rules, key, value.known()))
            .collect();
        for key in entries.iter().map(|(key, _)| key).duplicates() {
            found.push(Fault::Twice { key: key.clone(), ignoring_case: false });
        }
        if entries.len() > rules.max_count() {
            found.push(Fault::TooMany { count: entries.len(), limit: rules.max_count() });
        }
        for fault in found {
            faults.push(Fault::InProperty(inner.property.clone(), Box::new(fault)));
        }
    }
    faults
}

fn was_created(view: &StackView, logical_id: &str) -> bool {
    let mut listed = view.contents.listed().iter();
    listed.any(|resource| resource.logical_id == logical_id && resource.physical_id.is_some())
}

fn of_resource(view: &StackView, resource: &ResourceView, declaration: &Declaration) -> Vec<Fault> {
    let own = &declaration.tags;
    let rules = rules(view, resource);
    let entries = own.entries.iter().filter_map(|(key, value)| {
        let in_part = || Fault::of_partial_value(&rules, key, own.partial_values.get(key)?);
        Fault::of(&rules, key, value.known()).or_else(in_part)
    });
    let partial_keys = own
        .partial_keys
        .iter()
        .filter_map(|key| Fault::of(&rules, &key.text, None)?.if_it_holds_for_any_value(key));
    let mut faults = entries.chain(partial_keys).collect_vec();

    // The resource's own value overrides the stack's, but only under the very same key.
    let inherits = resource.type_info().is_none_or(|type_info| type_info.receives_stack_tags);
    let own_keys = own.entries.iter().map(|(key, _)| key);
    let inherited = view.tag_keys().filter(|key| inherits && !own_keys.clone().contains(key));
    let mut seen = BTreeSet::new();
    for key in
        inherited.chain(own_keys.clone()).filter(|key| !seen.insert(resource.key_identity(key)))
    {
        faults.push(Fault::Twice { key: key.clone(), ignoring_case: resource.ignores_key_case() });
    }

    let count = resource.expected.tags.len();
    let limit = rules.max_count();
    let is_the_stacks_fault = own.entries.is_empty() && count > TagRules::default().max_count();
    if count > limit && !is_the_stacks_fault {
        faults.push(Fault::TooMany { count, limit });
    }
    faults
}

/// A fault of the stack's tags is reported once, not on each resource that they reach.
fn of_stack(view: &StackView, result: &mut RuleResult) -> Vec<Fault> {
    let general = TagRules::default();
    let is_proposed = view.evidence.is_proposed();
    let mut faults = Vec::new();
    for (key, value) in view.tags {
        // CloudFormation puts its own keys on the stacks that other AWS services create.
        let is_deployed =
            !is_proposed || view.before().is_some_and(|before| before.stack.tags.contains_key(key));
        if is_reserved(key) && is_deployed {
            continue;
        }
        if let Some(fault) = Fault::of(&general, key, Some(value)) {
            faults.push(fault);
        } else if value.is_empty() && is_proposed {
            faults.push(Fault::EmptyOnStack(key.clone()));
        } else {
            let fault_under = |rules: &TagRules| Fault::of(rules, key, Some(value));
            faults.extend(on_a_receiving_type(view, key, fault_under, result));
        }
    }
    // The parent's own check has held these against the general rules.
    for (key, part) in view.partial_tags() {
        let fault_under = |rules: &TagRules| Fault::of_partial_value(rules, key, part);
        faults.extend(on_a_receiving_type(view, key, fault_under, result));
    }
    let count = view.tag_keys().filter(|key| !is_reserved(key)).count();
    if count > general.max_count() {
        faults.push(Fault::TooMany { count, limit: general.max_count() });
    }
    faults
}

/// The first rule that a stack's tag breaks among those of the types that receive it.
fn on_a_receiving_type(
    view: &StackView,
    key: &str,
    fault_under: impl Fn(&TagRules) -> Option<Fault>,
    result: &mut RuleResult,
) -> Option<Fault> {
    for resource in &view.resources {
        let receives_it =
            resource.current && resource.expected.tags.contains_key(key) && !resource.declares(key);
        if receives_it
            && let Some(type_info) = resource.type_info()
            && let Some(fault) = fault_under(&type_info.rules)
            && is_confirmed(view, resource, &fault, result)
        {
            return Some(Fault::OnType(resource.type_name.into(), Box::new(fault)));
        }
    }
    None
}

/// False if AWS has accepted the tag on this resource, which shows that the catalog's rule is wrong.
fn is_confirmed(
    view: &StackView,
    resource: &ResourceView,
    fault: &Fault,
    result: &mut RuleResult,
) -> bool {
    let keys = match fault {
        Fault::Key { key, .. } | Fault::Value { key, .. } | Fault::Token(key) => vec![key],
        Fault::TooMany { .. } => resource.expected.tags.keys().collect(),
        _ => return true,
    };
    let expected = |key: &String| resource.expected.tags.get(key);
    match (view.evidence.answers.live_tags.get(resource.logical_id), &resource.before) {
        (Some(Ok(live)), _) => !keys.into_iter().all(|key| match live::find(resource, live, key) {
            Some((_, value)) => !expected(key)
                .zip(value.as_ref())
                .is_some_and(|(expected, value)| expected.contradicts(value)),
            None => !live.covers_key(key),
        }),
        (_, Some(before)) => {
            !(resource.exists()
                && keys.into_iter().all(|key| before.tags.get(key) == expected(key)))
        }
        _ if resource.exists() && !view.evidence.is_proposed() && resource.faults.is_empty() => {
            // It was probably taken, but this check cannot resolve a finding that says otherwise.
            let is_own = fault.key().is_none_or(|key| resource.declares(key));
            result.postpone(&[KIND], if is_own { Some(resource.logical_id) } else { None });
            false
        }
        _ => true,
    }
}
