//! Makes one stack's report from what all the rules returned.

use std::collections::BTreeMap;

use super::{RuleResult, superseded};
use crate::model::{
    Finding, GapKind, Principal, PrincipalSource, RequestedTags, Skipped, StackReport, Unchecked,
};
use crate::subject::{Evidence, Options, PlanSource, Planned, ResourceView, StackView, principal};

pub(crate) fn build(
    evidence: &Evidence,
    view: Option<&StackView>,
    options: &Options,
    result: RuleResult,
) -> StackReport {
    let attribution = principal::attribute(evidence);
    let mut findings = one_of_each_kind(result.findings);
    let mut unchecked = one_for_each_check(result.unchecked);
    if let Some(Ok(template)) = view.map(|view| &view.contents.template) {
        for finding in &mut findings {
            let declared = finding.logical_id.as_ref().and_then(|id| template.get(id));
            finding.construct_path = declared.and_then(|it| it.construct_path.clone());
        }
    }
    let owner = owner(evidence, view, options);
    for finding in findings.iter_mut().filter(|finding| finding.owner.is_none()) {
        finding.owner.clone_from(&owner);
    }
    let file = evidence.planned().and_then(Planned::file);
    let mut resources = None;
    if let Some(file) = file {
        for finding in &mut findings {
            finding.position = Some(file.position_of(finding));
        }
        for entry in &mut unchecked {
            entry.position = Some(file.position(entry.logical_id.as_deref()));
        }
        resources = view.map(|view| view.resources.iter().map(ResourceView::planned).collect());
    }
    let skipped = match evidence.planned() {
        Some(Planned { source: PlanSource::Terraform(_), .. }) => {
            Some(Skipped::PermissionsInTerraform)
        }
        Some(planned) if planned.deployer.is_optional && attribution.principal.is_err() => {
            Some(Skipped::PermissionsWithoutRole)
        }
        _ => None,
    };
    let inner_stacks = match evidence.forecast() {
        Some(_) => evidence.inner_stacks().into_iter().map(|(id, _)| id).collect(),
        None => Vec::new(),
    };
    let refused = attribution.refused.map(|arn| Principal { arn, source: PrincipalSource::Caller });
    StackReport {
        stack_id: evidence.stack_id(),
        status: evidence.stack().map(|stack| stack.status.clone()),
        observed_at: Some(evidence.observed_at),
        root: evidence.stack().and_then(|stack| stack.root.clone()),
        inner_stacks,
        file: file.map(|file| file.path.clone()),
        environment: None,
        nested_in: None,
        owner,
        proposed: evidence.is_proposed(),
        principal: attribution.principal.ok().or(refused),
        caller: attribution.caller,
        findings,
        superseded: view.map(superseded::findings).unwrap_or_default(),
        unchecked,
        notes: result.notes.into_iter().collect(),
        suppressed: Vec::new(),
        tag_coverage: result.tally,
        key_coverage: result.key_coverage,
        inventory: result.inventory,
        is_partly_counted: result.is_partly_counted,
        drift: evidence.answers.drift.clone().and_then(Result::ok),
        resources,
        skipped,
        coverage: result.coverage,
    }
}

/// A stack that was refused its creation has only the tags that the call asked for.
fn owner(evidence: &Evidence, view: Option<&StackView>, options: &Options) -> Option<String> {
    let key = options.requirements.owner_key.as_ref()?;
    let of_subject = match view {
        Some(view) => view.owner(None),
        None => evidence.set().and_then(|set| set.tags.get(key).cloned()),
    };
    if of_subject.is_some() {
        return of_subject;
    }
    match &principal::latest_refusal(evidence)?.0.tags {
        Some(RequestedTags::These(tags)) => tags.get(key).cloned(),
        _ => None,
    }
}

/// A resource has at most one finding of a kind: that of the rule which is listed first.
fn one_of_each_kind(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kept = BTreeMap::new();
    for finding in findings {
        kept.entry((finding.logical_id.clone(), finding.kind)).or_insert(finding);
    }
    kept.into_values().collect()
}

/// A resource has one reason for each check. A reason that leads to another try must not be lost.
fn one_for_each_check(all: Vec<Unchecked>) -> Vec<Unchecked> {
    let mut kept = BTreeMap::<_, Unchecked>::new();
    for mut unchecked in all {
        let key = (unchecked.check, unchecked.logical_id.clone());
        let Some(earlier) = kept.get_mut(&key) else {
            kept.insert(key, unchecked);
            continue;
        };
        earlier.tag_keys.append(&mut unchecked.tag_keys);
        if urgency(&unchecked) > urgency(earlier) {
            earlier.gap = unchecked.gap;
        }
    }
    kept.into_values().collect()
}

fn urgency(unchecked: &Unchecked) -> (bool, bool) {
    (unchecked.is_retryable(), unchecked.is_due_to(GapKind::Early))
}
