//! The result of checking stacks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Arn, BaselineComparison, Caller, Coverage, Drift, Finding, Gap, GapKind, InventoryRow,
    KeyCoverage, Kind, Note, NoteKind, Outcome, Position, Scope, Severity, Status,
    SupersededFinding, Suppressions, SweepTotals, TagChange, Tally, Time, Totals,
};

#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub stacks: Vec<StackReport>,
    /// Stacks with no matching finding are left out of the list.
    pub is_filtered: bool,
    pub scope: Scope,
    /// The figures stay whole when stacks are left out of the list.
    pub totals: Totals,
    pub by_account: BTreeMap<String, Totals>,
    /// The function's sweeps, oldest first.
    pub trend: Vec<SweepTotals>,
    /// The change of stack tags, if this is a forecast.
    pub forecast: Option<TagChange>,
    /// With one, the stacks list only what is new.
    pub baseline: Option<BaselineComparison>,
}

impl Report {
    pub(crate) fn new(stacks: Vec<StackReport>) -> Self {
        let latest = stacks.iter().filter_map(|stack| stack.observed_at).max();
        let mut scope = Scope::new(latest.unwrap_or_else(chrono::Utc::now));
        let mut totals = Totals::default();
        let mut by_account = BTreeMap::<_, Totals>::new();
        for stack in &stacks {
            scope.add(&stack.stack_id.location());
            scope.not_entered.extend(stack.closed_account().map(str::to_owned));
            let of_account = by_account.entry(stack.stack_id.account().to_owned()).or_default();
            for totals in [&mut totals, of_account] {
                totals.add(stack.tag_coverage, &stack.key_coverage);
                totals.not_counted += usize::from(stack.is_partly_counted);
            }
        }
        Self {
            stacks,
            is_filtered: false,
            scope,
            totals,
            by_account,
            trend: Vec::new(),
            forecast: None,
            baseline: None,
        }
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = (&Arn, &Finding)> {
        self.stacks.iter().flat_map(|stack| stack.findings.iter().map(|f| (&stack.stack_id, f)))
    }

    /// Moves the findings that a rule covers out of each stack's list.
    pub(crate) fn suppress(&mut self, suppressions: &Suppressions, now: Time) {
        for stack in &mut self.stacks {
            stack.suppress(suppressions, now);
        }
    }

    /// The worst of its stacks' verdicts.
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.stacks.iter().map(StackReport::verdict).max()
    }

    /// Like `verdict`, but findings that are resolved do not count.
    pub(crate) fn present_verdict(&self) -> Option<Verdict> {
        if self.findings().any(|(_, finding)| finding.resolved_at.is_none()) {
            Some(Verdict::Findings)
        } else if self.unchecked().next().is_some() {
            Some(Verdict::Incomplete)
        } else {
            self.stacks.first().map(|_| Verdict::Clean)
        }
    }

    /// Each gap with its stack.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = (&Arn, &Unchecked)> {
        self.stacks
            .iter()
            .flat_map(|stack| stack.unchecked.iter().map(|gap| (&stack.stack_id, gap)))
    }

    /// Each note with its stack.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (&StackReport, &Note)> {
        self.stacks.iter().flat_map(|stack| stack.notes.iter().map(move |note| (stack, note)))
    }

    pub(crate) fn has_failed_operation(&self) -> bool {
        self.stacks.iter().any(StackReport::has_failed_operation)
    }

    pub(crate) fn unchecked(&self) -> impl Iterator<Item = &Unchecked> {
        self.stacks.iter().flat_map(|stack| &stack.unchecked)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StackReport {
    pub stack_id: Arn,
    pub status: Option<Status>,
    /// When AWS was asked about it.
    pub observed_at: Option<Time>,
    /// The outermost stack, if this one is nested.
    pub root: Option<Arn>,
    /// In a forecast: the stacks that are nested in it, or a stack set's instances.
    pub inner_stacks: Vec<Arn>,
    /// The template or plan that `preflight` read, as the command line reached it.
    pub file: Option<String>,
    /// The environment of its project that the file was checked for, unless that is the default.
    pub environment: Option<String>,
    /// For a nested template: the way to it from its root, as `FILE#LogicalId/LogicalId`.
    pub nested_in: Option<String>,
    /// The value of the tag that says who must act, for the stack as a whole.
    pub owner: Option<String>,
    /// It is about a change that has not been made.
    pub proposed: bool,
    pub principal: Option<Principal>,
    pub caller: Option<Caller>,
    pub findings: Vec<Finding>,
    /// Only the function's table takes these, since they say nothing of the stack as it is.
    pub superseded: Vec<SupersededFinding>,
    pub unchecked: Vec<Unchecked>,
    pub notes: Vec<Note>,
    pub suppressed: Vec<Finding>,
    pub tag_coverage: Tally,
    pub key_coverage: Vec<KeyCoverage>,
    /// Empty in a report from the table.
    pub inventory: Vec<InventoryRow>,
    /// Some of its resources, or the keys that they need, are not known.
    pub is_partly_counted: bool,
    pub drift: Option<Drift>,
    /// For a preflight.
    pub resources: Option<Vec<PlannedResource>>,
    pub skipped: Option<Skipped>,
    pub coverage: Coverage,
}

/// A resource that a template would tag.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct PlannedResource {
    pub logical_id: String,
    pub resource_type: String,
    /// A value is absent when it cannot be resolved.
    pub tags: BTreeMap<String, Option<String>>,
}

/// What a preflight leaves out by design, which is no gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Skipped {
    PermissionsWithoutRole,
    PermissionsInTerraform,
}

impl StackReport {
    /// Moves the findings that a rule covers from `findings` to `suppressed`.
    pub(crate) fn suppress(&mut self, suppressions: &Suppressions, now: Time) {
        for finding in std::mem::take(&mut self.findings) {
            match suppressions.covering(&self.stack_id, &finding, now) {
                Some(rule) => self
                    .suppressed
                    .push(Finding { suppression: Some(Box::new(rule.clone())), ..finding }),
                None => self.findings.push(finding),
            }
        }
    }

    pub(crate) fn new(stack_id: Arn, findings: Vec<Finding>, unchecked: Vec<Unchecked>) -> Self {
        Self {
            stack_id,
            status: None,
            observed_at: None,
            root: None,
            superseded: Vec::new(),
            inner_stacks: Vec::new(),
            file: None,
            environment: None,
            nested_in: None,
            owner: None,
            key_coverage: Vec::new(),
            inventory: Vec::new(),
            is_partly_counted: false,
            proposed: false,
            principal: None,
            caller: None,
            findings,
            unchecked,
            notes: Vec::new(),
            suppressed: Vec::new(),
            tag_coverage: Tally::default(),
            drift: None,
            resources: None,
            skipped: None,
            coverage: Coverage::default(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.stack_id.stack_name()
    }

    pub(crate) fn is_stack_set(&self) -> bool {
        self.stack_id.kind() == "stackset"
    }

    /// "orders/Queue (111122223333)", or for a template "Queue in orders/template.yaml".
    pub(crate) fn label(&self, logical_id: Option<&str>) -> String {
        match (&self.file, logical_id) {
            (Some(file), Some(logical_id)) => format!("{logical_id} in {file}"),
            (Some(file), None) => file.clone(),
            (None, _) => self.stack_id.label(logical_id),
        }
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match (&self.findings[..], &self.unchecked[..]) {
            ([], []) => Verdict::Clean,
            ([], _) => Verdict::Incomplete,
            _ => Verdict::Findings,
        }
    }

    /// Its latest operation failed, and no finding says why.
    pub(crate) fn has_failed_operation(&self) -> bool {
        self.notes.iter().any(|note| note.kind == NoteKind::OperationFailed)
    }

    /// In a forecast, without regard to its stack set or its nested stacks.
    pub(super) fn outcome(&self) -> Outcome {
        // A suppression does not make the update work.
        let outcomes =
            self.findings.iter().chain(&self.suppressed).map(|finding| match finding.kind {
                Kind::TagReplacement => Outcome::Replaces,

                // The change needs none of the denied actions for certain, and a handler may call one.
                Kind::PermissionMissing if finding.severity == Severity::Low => Outcome::Unknown,
                Kind::PermissionMissing if finding.logical_id.is_some() => {
                    Outcome::RollsBackOrSkips
                }
                Kind::PermissionMissing => Outcome::Refused,
                Kind::RequiredTag => Outcome::Ready,
                _ => Outcome::RollsBack,
            });
        let at_best = if self.unchecked.is_empty() { Outcome::Ready } else { Outcome::Unknown };
        outcomes.fold(at_best, Ord::max)
    }

    /// False for an account or a Region that could not be listed.
    pub(crate) fn is_a_stack(&self) -> bool {
        self.stack_id.known_stack_name().is_some() || !self.findings.is_empty()
    }

    /// Its account, if that could not be entered.
    pub(crate) fn closed_account(&self) -> Option<&str> {
        self.stack_gap().filter(|gap| gap.is_due_to(GapKind::AccountInaccessible))?;
        self.stack_id.known_account()
    }

    /// Why the stack itself could not be read.
    pub(crate) fn stack_gap(&self) -> Option<&Unchecked> {
        self.unchecked.iter().find(|gap| gap.check == Check::Stack && self.status.is_none())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub(crate) enum Verdict {
    Clean,
    Incomplete,
    Findings,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Principal {
    pub arn: Arn,
    pub source: PrincipalSource,
}

/// "role deploy", or "the deployer" when nobody is known.
pub(crate) fn principal_name(principal: Option<&Arn>) -> String {
    match principal {
        Some(arn) if arn.resource() == "root" => "the root user".into(),
        Some(arn) => format!("{} {}", arn.kind(), arn.leaf()),
        None => "the deployer".into(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PrincipalSource {
    RequestRole,
    StackRole,
    StackSetExecutionRole,
    Caller,
    DenialMessage,
    /// Its policies were given as files, and tagwarden evaluated them itself.
    PolicyFile,
}

/// A check that could not be made.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unchecked {
    pub check: Check,
    pub logical_id: Option<String>,
    pub position: Option<Position>,
    /// The keys of the tags whose values are not known, if that is the gap.
    pub tag_keys: BTreeSet<String>,
    pub gap: Gap,
}

impl Unchecked {
    pub(crate) fn new(check: Check, logical_id: Option<&str>, gap: Gap) -> Self {
        let logical_id = logical_id.map(str::to_owned);
        Self { check, logical_id, position: None, tag_keys: BTreeSet::new(), gap }
    }

    /// Whether a later run may close it with no change by the user, as after an outage.
    pub(crate) fn is_temporary(&self) -> bool {
        self.is_retryable() || self.is_due_to(GapKind::Early)
    }

    pub(crate) fn is_due_to(&self, kind: GapKind) -> bool {
        self.gap.kind == kind
    }

    pub(crate) fn is_retryable(&self) -> bool {
        self.gap.kind.is_retryable()
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub(crate) enum Check {
    Stack,
    Principal,
    Permission,
    Events,
    Tags,
}
