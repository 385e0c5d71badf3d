//! `tag-condition`: a create was or would be denied, and other tags would change the answer.

use super::permissions::access::Access;
use super::permissions::create::{self, Create};
use super::permissions::{advice, verdict};
use super::{Needs, Rule, RuleResult};
use crate::iam::Decision;
use crate::model::{
    Answer, Basis, Check, Denial, DeniedBy, Finding, Gap, GapKind, Kind, Remedy, Severity,
    TagChange, TagDemand, principal_name,
};
use crate::subject::StackView;

const KIND: Kind = Kind::TagCondition;

pub(super) const RULE: Rule = Rule { needs, check };

fn needs<'v, 'a>(view: &'v StackView<'a>) -> Needs<'v, 'a> {
    let mut needs = Needs::default();
    for create in create::all(view) {
        needs.trials.extend(create.open_trials());
        needs.accesses.extend(create.without_resource_tags());
        needs.accesses.push(create.access);
    }
    needs
}

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    // An operation that runs may yet fail as the last one did.
    if let Some(deployed) = view.evidence.deployed()
        && (deployed.operation.is_err() || deployed.stack.status.is_busy())
    {
        result.postpone(&[KIND], None);
    }
    // A certain denial of one of a resource's creates comes before a possible one of another.
    let mut creates = create::all(view);
    creates.sort_by_key(|create| create.access.is_allowed());
    for create in creates {
        if let Err(why) = judge_create(view, &create, &mut result) {
            result.unchecked(
                Check::Permission,
                Some(create.access.resource.logical_id),
                why,
                &[KIND],
            );
        }
    }
    result
}

fn judge_create(view: &StackView, create: &Create, result: &mut RuleResult) -> Answer<()> {
    let access = &create.access;
    let Access { resource, action, .. } = access;
    let decision = access.decision()?;
    let Decision::Denied { by, explicit, .. } = decision else {
        result.findings.extend(allowed_only_by_resource_tags(view, create)?);
        return Ok(());
    };
    let happened = resource.denied_create.is_some();
    let proven = create.proven_change();
    let mut denial = Denial {
        denied_by: Some(by),
        explicit_deny: explicit,
        ..Denial::new(action.name, action.role)
    };
    let verdicts = access.as_request(|request| verdict::of(view.evidence, request, &decision));
    for verdict in verdicts.into_iter().flatten().rev() {
        match verdict {
            Ok(believed) => denial = believed,
            Err(why) if why.kind.is_retryable() => return Err(why),
            Err(why) if why.kind == GapKind::UnresolvedTag && !(happened && proven.is_some()) => {
                return Err(why);
            }
            Err(_) => {}
        }
    }
    let Some(change) = proven else { return judge_unproven(create, by) };
    if !happened {
        if let Some(why) = access.why_tags_may_be_sent(&change.keys()) {
            return Err(why);
        }
        if !resource.expected.complete && !access.creates_without_tags() {
            return Err(verdict::scp_may_test_unknown_tag(action.name));
        }
        if let Some(why) = resource.why_perhaps_not_created() {
            return Err(verdict::perhaps_not_needed(action.name, &why));
        }
    }
    let by = denial.denied_by.unwrap_or(by);
    result.raise(finding(view, create, by, &change).with_denials(vec![denial]));
    Ok(())
}

/// Some services authorize a create before the resource has its tags.
fn allowed_only_by_resource_tags(view: &StackView, create: &Create) -> Answer<Option<Finding>> {
    let Some(access) = create.without_resource_tags() else { return Ok(None) };
    let (by, explicit_deny) = match access.decision() {
        Ok(Decision::Denied { by, explicit, .. }) => (by, explicit),
        Err(gap) if gap.kind.is_retryable() => return Err(gap),
        _ => return Ok(None),
    };
    let Access { resource, principal, action, .. } = &access;
    let (basis, severity, start) = match resource.denied_create {
        Some(_) => (Basis::Happened, Severity::High, "The deployment failed on"),
        None => (Basis::Predicted, Severity::Low, "The deployment may fail on"),
    };
    let denial =
        Denial { denied_by: Some(by), explicit_deny, ..Denial::new(action.name, action.role) };
    let finding = Finding {
        basis,
        severity,
        principal: Some(principal.clone()),
        summary: format!(
            "{start} {}: the {by} allows {} to {} only on a resource that already has its tags.",
            resource.logical_id,
            action.name,
            principal_name(Some(principal))
        ),
        remedies: vec![Remedy::TestRequestTagsOnCreate],
        ..view.finding(KIND, Some(resource))
    };
    Ok(Some(finding.with_denials(vec![denial])))
}

/// No tags were found that help. That settles it, unless some conditions could not be seen.
fn judge_unproven(create: &Create, by: DeniedBy) -> Answer<()> {
    if let Some(gap) = create.why_conditions_are_unseen() {
        return Err(gap);
    }
    let mut by_scp = by == DeniedBy::Scp;
    for trial in create.trials() {
        by_scp |= matches!(trial.decision.clone()?, Decision::Denied { by: DeniedBy::Scp, .. });
    }
    if by_scp {
        return Err(Gap::permanent(format!(
            "an SCP denies {} and hides its conditions; ask the organization's administrators whether it demands a tag",
            create.access.action.name
        )));
    }
    Ok(())
}

fn finding(view: &StackView, create: &Create, by: DeniedBy, change: &TagChange) -> Finding {
    let Access { resource, principal, action, other_arn, .. } = &create.access;
    let what = resource.logical_id;
    let who = principal_name(Some(principal));
    let (basis, severity, start) = match resource.denied_create {
        Some(_) => (Basis::Happened, Severity::High, "The deployment failed on"),
        None => (Basis::Predicted, Severity::Medium, "The deployment will fail on"),
    };
    let needs = TagDemand::describe_all(&advice::demands_of_call(&create.access, change));
    let on_what = other_arn.map_or(String::new(), |other| format!(" on its {}", other.what));
    let mut remedies = advice::for_tag_condition(&create.access, change);
    if by == DeniedBy::Scp {
        remedies.push(Remedy::ScpDenialIsPredicted);
    }
    Finding {
        basis,
        severity,
        principal: Some(principal.clone()),
        tag_keys: change.keys(),
        summary: format!(
            "{start} {what}: the {by} allows {}{on_what} to {who} only {needs}.",
            action.name
        ),
        remedies,
        ..view.finding(KIND, Some(resource))
    }
}
