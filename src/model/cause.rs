//! A cause is what one fix would resolve. Each one alerts once.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Arn, DeniedBy, Finding, Kind, MismatchCause, Time, digest};

/// How the name of a stack set's instance begins.
const INSTANCE_PREFIX: &str = "StackSet-";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
    Permission { principal: Option<String>, action: String, denied_by: DeniedBy },
    Key { kind: Kind, key: String },
    Stack { kind: Kind, name: String },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CauseId(pub String);

impl CauseId {
    /// The id of the alert about an incomplete sweep, for one sort of reason.
    pub(crate) fn of_gap(sort: &impl Serialize) -> Self {
        Self(digest(&["gap", &serde_json::to_string(sort).unwrap_or_default()]))
    }

    /// The id of the alert about what has changed by the end of one sweep.
    pub(crate) fn of_changes(sweep_started: Time) -> Self {
        Self(digest(&["resolved", &sweep_started.to_rfc3339()]))
    }

    /// The id of the alert to `owner` about this cause breaking a deployment of the stack, or of one
    /// that has its name. It sorts after every cause's id, which is hexadecimal.
    pub(crate) fn incident_in(&self, stack_id: &Arn, is_nested: bool, owner: Option<&str>) -> Self {
        let mut name = stack_id.stack_name().to_owned();
        // In a name that a user chose, what looks random tells one stack from another.
        if is_nested || name.starts_with(INSTANCE_PREFIX) {
            name = without_random_parts(&name);
        }
        let owner = owner.unwrap_or_default();
        let parts = [&self.0, stack_id.account(), stack_id.region(), &name, owner];
        Self(format!("incident-{}", digest(&parts)))
    }

    /// The id that this cause's incidents share if they are one owner's.
    pub(crate) fn series_for(&self, owner: Option<&str>) -> Self {
        Self(format!("series-{}", digest(&[&self.0, owner.unwrap_or_default()])))
    }

    /// The id of the alert about an account that cannot be read.
    pub(crate) fn of_account(account: &str) -> Self {
        Self(digest(&["account", account]))
    }
}

impl Cause {
    /// A finding's causes. It has at least one.
    pub(crate) fn all_of(stack_id: &Arn, finding: &Finding) -> Vec<Self> {
        if finding.denials.is_empty() {
            return Self::without_action(stack_id, finding);
        }
        let principal = finding.principal.as_ref().map(|arn| arn.in_any_account(stack_id.region()));
        let causes = finding.denials.iter().map(|denial| {
            let denied_by = denial.denied_by.unwrap_or(DeniedBy::IdentityPolicy);
            let organization_wide = matches!(denied_by, DeniedBy::Scp | DeniedBy::Rcp);
            let principal = if organization_wide { None } else { principal.clone() };
            Self::Permission { principal, action: denial.action.clone(), denied_by }
        });
        causes.unique().collect()
    }

    fn without_action(stack_id: &Arn, finding: &Finding) -> Vec<Self> {
        // Tags that a deployment skipped have the cause of that deployment's own finding.
        let is_skipped = finding.mismatch_cause == Some(MismatchCause::Skipped);
        let (kind, keys) = match &finding.tags {
            _ if is_skipped => (Kind::TagsSkipped, finding.tag_keys.iter().collect()),
            Some(delta) if delta.lacks_nothing() => (finding.kind, delta.extra.iter().collect()),
            Some(delta) => (finding.kind, delta.wrong_keys().sorted().collect()),
            None => (finding.kind, finding.tag_keys.iter().collect_vec()),
        };
        if keys.is_empty() && finding.position.is_some() {
            // Different templates can have one stack name.
            return vec![Self::Stack { kind, name: stack_id.to_string() }];
        }
        if keys.is_empty() {
            return vec![Self::Stack { kind, name: without_random_parts(stack_id.stack_name()) }];
        }
        keys.into_iter().map(|key| Self::Key { kind, key: key.clone() }).collect()
    }

    pub(crate) fn id(&self) -> CauseId {
        CauseId(match self {
            Self::Permission { principal, action, denied_by } => {
                digest(&[principal.as_deref().unwrap_or_default(), action, denied_by.into_str()])
            }
            Self::Key { kind, key } => digest(&["key", kind.into_str(), key]),
            Self::Stack { kind, name } => digest(&["stack", kind.into_str(), name]),
        })
    }
}

/// A stack's name without the random parts that a nested stack or an instance gets each time it is made.
fn without_random_parts(stack_name: &str) -> String {
    let is_instance = stack_name.starts_with(INSTANCE_PREFIX);
    let is_random = |part: &&str| {
        let is_suffix = matches!(part.len(), 12 | 13) && !part.contains(char::is_lowercase);
        let is_of_uuid =
            matches!(part.len(), 4 | 8 | 12) && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_suffix || (is_instance && is_of_uuid)
    };
    let mut parts = stack_name.split('-');
    parts.next().into_iter().chain(parts.filter(|part| !is_random(part))).join("-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ActionRole, Denial, Location, SubjectId};

    fn cause(account: &str, region: &str, role: &str, denied_by: DeniedBy) -> CauseId {
        let location = Location::new(account, region);
        let stack = location.cloudformation_arn("stack/app/1");
        let denial =
            Denial { denied_by: Some(denied_by), ..Denial::new("sqs:TagQueue", ActionRole::Tag) };
        let mut finding = Finding::new(&SubjectId::Stack(stack.clone()), Kind::TagsSkipped, None)
            .with_denials(vec![denial]);
        finding.principal = Some(location.iam_arn(&format!("role/{role}")));
        Cause::all_of(&stack, &finding)[0].id()
    }

    #[test]
    fn one_role_definition_is_one_cause_everywhere() {
        let by = DeniedBy::IdentityPolicy;
        assert_eq!(
            cause("111", "eu-west-1", "cdk-cfn-exec-role-111-eu-west-1", by),
            cause("222", "us-east-2", "cdk-cfn-exec-role-222-us-east-2", by),
        );
        assert_eq!(
            cause("111", "eu-west-1", "aws-reserved/AWSReservedSSO_Dev_0a", by),
            cause("222", "eu-west-1", "aws-reserved/AWSReservedSSO_Dev_1b", by),
        );
        assert_ne!(cause("111", "eu-west-1", "a", by), cause("111", "eu-west-1", "b", by));
    }

    #[test]
    fn a_name_that_is_made_again_is_the_same_name() {
        assert_eq!(without_random_parts("ci-Inner-1X9K2M4QZP7A"), "ci-Inner");
        assert_eq!(
            without_random_parts("StackSet-logs-0a1b2c3d-0000-4000-8000-00000000000f"),
            "StackSet-logs"
        );
        assert_eq!(without_random_parts("cafe-2026-replacements"), "cafe-2026-replacements");
    }

    #[test]
    fn an_scp_is_one_cause_for_every_principal() {
        let of = |role| cause("111", "eu-west-1", role, DeniedBy::Scp);
        assert_eq!(of("a"), of("b"));
    }
}
