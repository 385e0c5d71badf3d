//! `not-inherited`: the note for what can carry tags, but will not get them from CloudFormation.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Rule, RuleResult, no_needs};
use crate::catalog;
use crate::model::{Launched, NoteKind, is_reserved};
use crate::subject::{ResourceView, StackView};

pub(super) const RULE: Rule = Rule { needs: no_needs, check };

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    for resource in view.resources.iter().filter(|resource| resource.current) {
        let launched = resource.declaration.and_then(|declared| declared.launches_untagged);
        let launched = launched
            .filter(|&launched| {
                launched == Launched::SamResources || !resource.expected.tags.is_empty()
            })
            .map(|launched| way_out(launched, view.is_terraform()));
        for summary in [without_stack_tags(view, resource), out_of_reach(view, resource), launched]
            .into_iter()
            .flatten()
        {
            result.note(NoteKind::NotInherited, Some(resource.logical_id), summary);
        }
    }
    if view.tag_keys().all(|key| is_reserved(key)) {
        return result;
    }
    for (logical_id, type_name) in types(view) {
        if let Some(direct) = catalog::direct_types().get(type_name.as_str()) {
            let how = if direct.type_info.has_reader() {
                format!("with `{}`, which needs {}", inherit_command(view), direct.tag_action)
            } else {
                format!("with {}, from the pipeline or a custom resource", direct.tag_action)
            };
            let summary = format!(
                "CloudFormation does not tag {type_name}, though its service can. Tag it after each deployment {how}."
            );
            result.note(NoteKind::NotInherited, Some(logical_id), summary);
        }
    }
    result
}

/// Of every resource, since the view leaves out those that take no tags.
fn types<'a>(view: &StackView<'a>) -> BTreeMap<&'a String, &'a String> {
    let declared = view.contents.declared().map(|(id, declared)| (id, &declared.resource_type));
    let listed = view.contents.listed().iter().filter(|listed| !listed.status.is_leaving());
    if view.contents.template.is_ok() {
        declared.collect()
    } else {
        listed.map(|listed| (&listed.logical_id, &listed.resource_type)).collect()
    }
}

fn without_stack_tags(view: &StackView, resource: &ResourceView) -> Option<String> {
    let type_info = resource.type_info().filter(|type_info| !type_info.receives_stack_tags)?;
    let lacking =
        view.tag_keys().filter(|key| !is_reserved(key) && !resource.declares(key)).join(", ");
    if lacking.is_empty() || !resource.expected.complete {
        return None;
    }
    let mut summary = format!(
        "{} does not receive the stack's tags. Declare {lacking} in its {} property",
        type_info.name, type_info.tag_property
    );
    if type_info.has_reader() {
        summary += &format!(", or run `{}`", inherit_command(view));
    }
    Some(summary + ".")
}

fn inherit_command(view: &StackView) -> String {
    let stack = view.evidence.stack().map_or("STACK", |stack| stack.name());
    format!("tagwarden fix tags {stack} --inherit")
}

/// In a forecast: why a type that receives the stack's tags would still not get the new ones.
fn out_of_reach(view: &StackView, resource: &ResourceView) -> Option<String> {
    let type_info = resource.type_info().filter(|type_info| type_info.receives_stack_tags)?;
    let added = view
        .evidence
        .forecast()?
        .change
        .0
        .iter()
        .filter_map(|(key, value)| Some((key, value.as_ref()?)));
    let is_overridden = |(key, value): &(&String, &String)| {
        resource.declares(key)
            && resource.expected_value(key).is_some_and(|own| own.contradicts(value))
    };
    let overridden = added.filter(is_overridden).map(|(key, _)| key).join(", ");
    if !overridden.is_empty() {
        Some(format!("It keeps its own value of {overridden}. Change that in the template."))
    } else if !resource.gains_tags() || type_info.tag_change_replaces {
        None
    } else if !type_info.tags_updatable {
        Some(format!(
            "CloudFormation cannot update the tags of {}. Tag it with its service's own call.",
            type_info.name
        ))
    } else {
        let report = type_info.stack_tag_report.filter(|report| report.is_open)?;
        Some(format!(
            "{} is reported not to receive the stack's tags ({} on GitHub). Declare them on it too.",
            type_info.name, report.source
        ))
    }
}

fn way_out(launched: Launched, is_terraform: bool) -> String {
    let (what, in_template, in_terraform) = match launched {
        Launched::InstanceVolumes => (
            "Its volumes do not get its tags.",
            "Set PropagateTagsToVolumeOnCreation to true, which applies to volumes that are created from then on.",
            "Declare them in volume_tags, or in the tags of each block device.",
        ),
        Launched::ServiceTasks => (
            "Its tasks do not get its tags.",
            "Set PropagateTags to SERVICE, which applies to tasks that start from then on.",
            "Set propagate_tags to SERVICE, which applies to tasks that start from then on.",
        ),
        Launched::JobTasks => (
            "Its jobs' ECS tasks do not get its tags.",
            "Set PropagateTags to true.",
            "Set propagate_tags to true.",
        ),
        Launched::ScalingGroupInstances => (
            "Its instances do not get some of its tags.",
            "Set PropagateAtLaunch to true on each.",
            "Set propagate_at_launch to true on each.",
        ),
        Launched::NodeGroupInstances => (
            "Its instances and their volumes do not get its tags.",
            "Give it a LaunchTemplate with TagSpecifications for them.",
            "Give it a launch_template with tag_specifications for them.",
        ),
        Launched::BatchInstances => (
            "Its instances do not get its tags.",
            "Declare them in ComputeResources.Tags.",
            "Declare them in the tags of compute_resources.",
        ),
        Launched::SamResources => (
            "Some resources that SAM generates from it do not get its own tags.",
            "Set PropagateTags to true, on it or in Globals.",
            "",
        ),
    };
    format!("{what} {}", if is_terraform { in_terraform } else { in_template })
}
