//! What a proposed SCP would deny when a deployed stack is next created, replaced or retagged.
//! IAM cannot simulate an SCP that is not attached, so tagwarden's own evaluation decides.

use itertools::Itertools;
use wildmatch::WildMatch;

use super::permissions::access::Access;
use super::permissions::{advice, create};
use super::{Rule, RuleResult, no_needs, stack_call};
use crate::iam::evaluation::{self, AccessRequest};
use crate::iam::question::service_of;
use crate::iam::{Effect, Policies};
use crate::model::{
    ActionRole, Answer, Arn, Check, Denial, DeniedBy, Finding, Gap, Kind, Remedy, TagChange,
    TagDemand,
};
use crate::subject::{ResourceView, StackView};

pub(super) const RULE: Rule = Rule { needs: no_needs, check };

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    let Some(scp) = &view.options.proposed_scp else { return result };
    let anyone = view.id.location().iam_arn("root");
    let principal = view.principal.as_ref().unwrap_or(&anyone);
    for resource in view.the_stack.iter().chain(view.resources.iter().filter(|it| it.current)) {
        let logical_id = if resource.is_the_stack() { None } else { Some(resource.logical_id) };
        if let Some(why) = why_create_is_unknown(resource, scp) {
            result.unchecked(Check::Permission, logical_id, why, &[]);
        }
        for access in requests(view, principal, resource) {
            match access.as_request(|request| judge(&access, request, scp)) {
                Some(Ok(Some(finding))) => add(&mut result.findings, finding),
                Some(Err(why)) => result.unchecked(Check::Permission, logical_id, why, &[]),
                Some(Ok(None)) | None => {}
            }
        }
    }
    result
}

/// The catalog lacks some types' create action. That matters if a Deny is about the type's service.
fn why_create_is_unknown(resource: &ResourceView, scp: &Policies) -> Option<Gap> {
    let Some(type_info) = resource.type_info() else { return Some(resource.unknown_type()) };
    let is_about_its_service = |pattern: &String| {
        let services = WildMatch::new_case_insensitive(service_of(pattern));
        type_info.actions.is_empty()
            || type_info.actions.iter().any(|action| services.matches(service_of(action.name)))
    };
    let mut denies = scp.identity.iter().filter(|statement| statement.effect == Effect::Deny);
    let may_be_denied =
        denies.any(|it| it.actions.negated || it.actions.any_of.iter().any(is_about_its_service));
    if resource.is_the_stack() || type_info.create_action.is_some() || !may_be_denied {
        return None;
    }
    Some(Gap::permanent(format!("the action that creates {} is not known", type_info.name)))
}

/// A resource has one finding of a kind, which must hold all that would save it.
fn add(findings: &mut Vec<Finding>, new: Finding) {
    let Some(earlier) = findings.iter_mut().find(|earlier| earlier.id == new.id) else {
        return findings.push(new);
    };
    earlier.remedies = earlier.remedies.drain(..).chain(new.remedies).unique().collect();
    earlier.tag_keys = earlier.tag_keys.drain(..).chain(new.tag_keys).unique().collect();
}

/// The creates, and the calls that set tags. A removal of a tag is no part of a usual deployment.
fn requests<'v, 'a>(
    view: &'v StackView<'a>,
    principal: &Arn,
    resource: &'v ResourceView<'a>,
) -> Vec<Access<'v, 'a>> {
    if resource.is_the_stack() {
        return stack_call::redeployments(view, principal, resource);
    }
    let mut requests = Vec::new();
    if let Some(action) = resource.type_info().and_then(|type_info| type_info.create_action) {
        requests.extend(create::with_its_parts(Access::new(view, principal, resource, action)));
    }
    if !resource.expected.tags.is_empty() {
        let tagging = Access::for_tagging(view, principal, resource);
        requests.extend(tagging.into_iter().filter(|it| it.action.role == ActionRole::Tag));
    }
    requests
}

fn judge(access: &Access, request: &AccessRequest, scp: &Policies) -> Answer<Option<Finding>> {
    let Access { view, resource, action, .. } = access;
    let mut question = request.question.clone();
    // A stack's own role does not make the call to CloudFormation.
    let has_role = view.evidence.stack().is_some_and(|stack| stack.role.is_some());
    let is_caller_known = view.principal.is_ok() && !(resource.is_the_stack() && has_role);
    let is_about_caller =
        |key: &str| key == "aws:PrincipalArn" || key.starts_with("aws:PrincipalTag/");
    question.context.retain(|key, _| is_caller_known || !is_about_caller(key));
    let is_surely_absent =
        &|key: &str| (is_caller_known || !is_about_caller(key)) && (request.is_surely_absent)(key);
    let request = AccessRequest { question: &question, is_surely_absent, ..*request };
    if request.is_surely_allowed(scp) {
        return Ok(None);
    }
    if !request.is_surely_denied(scp) {
        let keys = request.unknown_keys_of_denies(scp).join(", ");
        let unknown = if keys.is_empty() { "the resource's ARN" } else { &keys };
        return Err(Gap::permanent(format!(
            "whether the SCP denies {} depends on {unknown}, which is not known",
            action.name
        )));
    }
    let source = request.deny_in(&scp.identity).and_then(|deny| deny.source.clone());
    let denial = Denial {
        denied_by: Some(DeniedBy::Scp),
        explicit_deny: true,
        policy: source.as_ref().map(|source| source.policy.clone()),
        statement: source.map(|source| source.statement),
        ..Denial::new(action.name, action.role)
    };
    let change = evaluation::repair(scp, &request, &access.tags());
    if let Some(why) = change.as_ref().and_then(|it| access.why_tags_may_be_sent(&it.keys())) {
        return Err(why);
    }
    Ok(Some(finding(access, change).with_denials(vec![denial])))
}

/// `change` is the smallest change of tags with which the SCP would allow the request.
fn finding(access: &Access, change: Option<TagChange>) -> Finding {
    let Access { view, resource, action, other_arn, .. } = access;
    let subject = if resource.is_the_stack() { None } else { Some(*resource) };
    let when = match (subject, action.role) {
        (None, _) => "when the stack is next deployed".to_owned(),
        (Some(it), ActionRole::Tag) => format!("when {} is next tagged", it.logical_id),
        (Some(it), _) => format!("when {} is next created or replaced", it.logical_id),
    };
    let on_what = other_arn.map_or(String::new(), |other| format!(" on its {}", other.what));
    let start = format!("The proposed SCP would deny {}{on_what} {when}", action.name);
    let Some(change) = change else {
        return Finding {
            summary: format!("{start}, whatever its tags are."),
            remedies: vec![Remedy::ChangePolicies],
            ..view.finding(Kind::PermissionMissing, subject)
        };
    };
    let demands = advice::demands_of_call(access, &change);
    let summary = format!("{start}: it allows that only {}.", TagDemand::describe_all(&demands));
    let remedies = match subject {
        Some(_) => advice::for_tag_condition(access, &change),
        None => vec![Remedy::TagTheStack { keys: change.keys() }],
    };
    Finding {
        summary,
        tag_keys: change.keys(),
        remedies,
        ..view.finding(Kind::TagCondition, subject)
    }
}
