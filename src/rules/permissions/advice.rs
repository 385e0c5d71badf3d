//! The remedies that several rules give for denials.

use super::access::Access;
use crate::catalog::{self, Lookup};
use crate::iam::manager;
use crate::model::{DeniedBy, Finding, Remedy, TagChange, TagDemand, Tags};
use crate::subject::{Evidence, ResourceView, principal};

/// Change the policies that deny, and do so in the code that defines the principal, if any does.
pub(crate) fn for_denials(evidence: &Evidence, finding: &Finding) -> Vec<Remedy> {
    if finding.denials.is_empty() {
        return Vec::new();
    }
    let mut remedies = vec![Remedy::ChangePolicies];
    let is_by_own_policy = finding.denials.iter().any(|denial| {
        denial.status.is_in_force()
            && denial.denied_by.is_none_or(|by| by == DeniedBy::IdentityPolicy)
    });
    if is_by_own_policy && let Some(principal) = &finding.principal {
        let manager = match principal::identity(evidence, principal) {
            Some(Ok(identity)) => manager::of(principal, &identity.tags),
            _ => manager::of(principal, &Tags::new()),
        };
        remedies.extend(manager.map(|manager| Remedy::ChangeAtSource { manager }));
    }
    remedies.extend(own_policy(finding));
    remedies
}

/// The reminder that a resource's own policy counts too.
pub(crate) fn own_policy(finding: &Finding) -> Option<Remedy> {
    let Lookup::Taggable(type_info) = catalog::lookup(finding.resource_type.as_ref()?) else {
        return None;
    };
    Some(Remedy::CheckOwnPolicy { property: type_info.policy_property?.to_owned() })
}

/// The same for denials that only the simulator shows.
pub(crate) fn for_predicted_denials(evidence: &Evidence, finding: &Finding) -> Vec<Remedy> {
    let mut remedies = for_denials(evidence, finding);
    if finding.denials.iter().any(|denial| denial.denied_by == Some(DeniedBy::Scp)) {
        remedies.push(Remedy::ScpDenialIsPredicted);
    }
    remedies
}

pub(crate) fn demands(resource: &ResourceView, change: &TagChange) -> Vec<TagDemand> {
    change.demands(|key| resource.expected_value(key).is_some())
}

/// What a policy demands of this call. A create that sends no tags lacks even the declared ones.
pub(crate) fn demands_of_call(access: &Access, change: &TagChange) -> Vec<TagDemand> {
    if access.creates_without_tags() {
        change.demands(|_| false)
    } else {
        demands(access.resource, change)
    }
}

/// How to give a resource's call the tags with which a policy would allow it.
pub(crate) fn for_tag_condition(access: &Access, change: &TagChange) -> Vec<Remedy> {
    let meet_demands = Remedy::MeetTagDemands { demands: demands_of_call(access, change) };
    if !access.creates_without_tags() {
        return vec![meet_demands];
    }
    let Some(property) = access.other_arn.and_then(|other| other.tagged_when) else {
        return vec![Remedy::ExemptUntaggedCreate];
    };
    let mut remedies = vec![Remedy::TurnOnProperty { property: property.to_owned() }];
    if change.keys().iter().any(|key| access.resource.expected_value(key).is_none()) {
        remedies.push(meet_demands);
    }
    remedies
}

/// Names the tags that a denial rests on, since changing them is the other way out.
pub(crate) fn blame_tags(
    finding: &mut Finding,
    resource: &ResourceView,
    repair: Option<TagChange>,
) {
    if let Some(change) = repair {
        finding.tag_keys = change.keys();
        let demands = demands(resource, &change);
        finding.remedies.insert(0, Remedy::ChangeTagsOrPolicy { demands });
    }
}
