//! One thing that is wrong with one resource.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Arn, Denial, DeniedBy, Kind, Position, Remedy, Severity, SubjectId, Suppression, TagDelta,
    Time, digest,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub id: String,
    pub kind: Kind,
    pub severity: Severity,
    pub basis: Basis,
    pub logical_id: Option<String>,
    pub resource_type: Option<String>,
    /// Where a CDK app makes the resource.
    pub construct_path: Option<String>,
    pub principal: Option<Arn>,
    pub actions: Vec<String>,
    /// What denies the most serious action; `denials` has it for each.
    pub denied_by: Option<DeniedBy>,
    pub explicit_deny: bool,
    pub denials: Vec<Denial>,
    pub tags: Option<TagDelta>,
    /// The keys at fault, where they can be known.
    pub tag_keys: Vec<String>,
    /// For a finding on the stack as a whole: the logical ids that it is about.
    pub resources: Vec<String>,
    /// For such a finding: each required key that one of them fails.
    pub unmet_keys: Vec<UnmetKey>,
    /// The value of the tag that says who must act.
    pub owner: Option<String>,
    pub mismatch_cause: Option<MismatchCause>,
    /// AWS's own words, where it reported the fault.
    pub message: Option<String>,
    /// Where a preflight found it.
    pub position: Option<Position>,
    /// Set by `findings`, from the table.
    pub opened_at: Option<Time>,
    pub resolved_at: Option<Time>,
    pub resolution: Option<Resolution>,
    /// The rule that sets it aside.
    pub suppression: Option<Box<Suppression>>,
    pub summary: String,
    /// What to do, in order.
    pub remedies: Vec<Remedy>,
}

impl Finding {
    /// A finding that has yet to be explained. `resource` is a logical id and a type.
    pub(crate) fn new(subject: &SubjectId, kind: Kind, resource: Option<(&str, &str)>) -> Self {
        let (logical_id, resource_type) = resource.unzip();
        Self {
            id: subject.finding_id(logical_id, kind),
            kind,
            severity: kind.usual_severity(),
            basis: Basis::Predicted,
            logical_id: logical_id.map(str::to_owned),
            resource_type: resource_type.map(str::to_owned),
            construct_path: None,
            principal: None,
            actions: Vec::new(),
            denied_by: None,
            explicit_deny: false,
            denials: Vec::new(),
            tags: None,
            tag_keys: Vec::new(),
            resources: Vec::new(),
            unmet_keys: Vec::new(),
            owner: None,
            mismatch_cause: None,
            message: None,
            position: None,
            opened_at: None,
            resolved_at: None,
            resolution: None,
            suppression: None,
            summary: String::new(),
            remedies: Vec::new(),
        }
    }

    /// The keys, resources and actions that it is about. They can grow while its id stays.
    pub(crate) fn details(&self) -> impl Iterator<Item = &String> {
        let differing =
            self.tags.iter().flat_map(|delta| delta.add.keys().chain(delta.update.keys()));
        self.tag_keys.iter().chain(differing).chain(&self.resources).chain(&self.actions)
    }

    /// Makes the id depend on the keys, resources and actions too, so that a suppression of it
    /// does not grow to cover others.
    pub(crate) fn narrow_id(&mut self) {
        let details = self.details().chain(self.unmet_keys.iter().flat_map(UnmetKey::parts));
        let parts = [&self.id].into_iter().chain(details).map(String::as_str).collect_vec();
        self.id = digest(&parts);
    }

    /// Whether a deployment really failed or lost tags. Wrong live tags show that only if the
    /// deployer may not write them, or an update of their type is known to lose them.
    pub(crate) fn broke_a_deployment(&self) -> bool {
        match self.kind {
            Kind::TagMismatch => matches!(
                self.mismatch_cause,
                Some(MismatchCause::PermissionMissing | MismatchCause::UpdateFault)
            ),
            Kind::RequiredTag => false,
            _ => self.basis == Basis::Happened,
        }
    }

    /// `least` is the least severity at which a warning alerts. An incident always does.
    pub(crate) fn is_worth_an_alert(&self, least: Severity) -> bool {
        self.severity >= least || self.broke_a_deployment()
    }

    /// Whether this finding reports the fault of `earlier`, under another kind.
    pub(crate) fn continues(&self, earlier: &Self) -> bool {
        if self.logical_id != earlier.logical_id {
            return false;
        }
        let lacks_tags = |kind| matches!(kind, Kind::TagsSkipped | Kind::TagMismatch);
        if lacks_tags(earlier.kind) {
            // Tags that are back are fixed, even if the deployer is still denied.
            return lacks_tags(self.kind);
        }
        let shares_action = self.actions.iter().any(|action| earlier.actions.contains(action));
        let shares_key = self.tag_keys.iter().any(|key| earlier.tag_keys.contains(key));
        let is_about_permission = |kind| {
            matches!(kind, Kind::TaggingDenied | Kind::TagsSkipped | Kind::PermissionMissing)
        };
        // AWS does not always name the action that it denied.
        let may_share_action = (self.actions.is_empty() || earlier.actions.is_empty())
            && is_about_permission(self.kind)
            && is_about_permission(earlier.kind);
        shares_action || may_share_action || (shares_key && earlier.actions.is_empty())
    }

    /// `denials` come most serious first.
    pub(crate) fn with_denials(self, denials: Vec<Denial>) -> Self {
        Self {
            actions: denials.iter().map(|denial| denial.action.clone()).unique().collect(),
            denied_by: denials.first().and_then(|denial| denial.denied_by),
            explicit_deny: denials.first().is_some_and(|denial| denial.explicit_deny),
            denials,
            ..self
        }
    }
}

/// A required key that one resource lacks, or has with a value that is not allowed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnmetKey {
    pub logical_id: String,
    pub key: String,
    pub disallowed_value: Option<String>,
}

impl UnmetKey {
    fn parts(&self) -> impl Iterator<Item = &String> {
        [&self.logical_id, &self.key].into_iter().chain(&self.disallowed_value)
    }
}

/// A finding of an operation that another one followed before any check saw it.
#[derive(Clone, Debug)]
pub(crate) struct SupersededFinding {
    pub finding: Finding,
    /// When that operation began and ended.
    pub started_at: Time,
    pub ended_at: Time,
}

/// Why a recorded finding is no longer open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Resolution {
    /// A check saw the fault gone.
    Fixed,
    StackDeleted,
    AccountLeft,
}

impl Resolution {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::StackDeleted => "the stack was deleted",
            Self::AccountLeft => "the account left the organization",
        }
    }
}

/// Whether a finding reports a fact or a forecast.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub(crate) enum Basis {
    /// AWS reported it, or the live tags show it.
    Happened,
    #[default]
    Predicted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum MismatchCause {
    PermissionMissing,
    Skipped,
    /// Only the stack's tags are missing, on a type that is reported not to receive them.
    NotInherited,
    /// The stack has been updated, and a change of this type's tags is reported to lose them.
    UpdateFault,
    Unknown,
}
