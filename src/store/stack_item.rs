//! What the table holds for one stack.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::table::Item;
use super::{RecordResult, Stored, Table, migration};
use crate::model::{
    Arn, Call, CauseId, Check, Finding, Gap, KeyCoverage, Remedy, Resolution, Tally, Time,
};

/// How long an item with nothing open is kept: as long as CloudTrail keeps the calls that it holds.
const KEEP_IDLE: TimeDelta = TimeDelta::days(90);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StackItem {
    pub stack_id: Arn,
    pub checked_at: Option<Time>,
    /// The time of the newest stack event that a check has read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_event_at: Option<Time>,
    /// When the earliest operation that a check has read began. Absent if there is none to look back for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_event_at: Option<Time>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_nested: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub calls: Vec<Call>,
    pub findings: Vec<Tracked>,
    /// The ids of the findings whose causes may be due an alert.
    pub outbox: BTreeSet<String>,
    /// The ids of the findings that broke a deployment of which nobody has been told yet.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub incidents: BTreeSet<String>,
    /// The causes that were fixed, and when, until their own items have been told so.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fixed_causes: BTreeMap<CauseId, Time>,
    /// The stack is deleted, or its account has left the organization.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_gone: bool,
    /// What the event bus has yet to be told.
    pub changes: Vec<Change>,
    pub tag_coverage: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key_coverage: Vec<KeyCoverage>,
    /// The required keys and settings that `key_coverage` answers for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub counted_for: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partly_counted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swept_at: Option<Time>,
    /// What the latest check could not see: one example for each check and kind of gap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<(Check, Gap)>,
}

/// A finding with its history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tracked {
    #[serde(with = "super::stored_finding::StoredFinding")]
    pub finding: Finding,
    pub causes: Vec<CauseId>,
    pub opened_at: Time,
    pub resolved_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolution: Option<Resolution>,
    /// A finding of another kind now reports this fault. This one is not listed, and is resolved
    /// with that one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_replaced: bool,
    /// When the operation or refusal began during which the finding was last seen.
    #[serde(rename = "occasion")]
    pub operation_started_at: Option<Time>,
}

/// A finding opened or was resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub finding_id: String,
    pub state: ChangeKind,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ChangeKind {
    Opened,
    Resolved,
}

impl StackItem {
    pub(crate) const PREFIX: &str = "STACK#";

    pub(crate) fn key(stack_id: &Arn) -> String {
        format!("{}{stack_id}", Self::PREFIX)
    }

    /// Reads the stack's item. Gives an empty item if the table has none for the stack.
    pub(crate) async fn load(table: &Table, stack_id: &Arn) -> RecordResult<Stored<Self>> {
        let stored = table.get_or_set_aside(Self::key(stack_id)).await?;
        Ok(stored.or(|| Self::new(stack_id.clone())))
    }

    pub(crate) fn new(stack_id: Arn) -> Self {
        Self {
            stack_id,
            checked_at: None,
            last_event_at: None,
            first_event_at: None,
            is_nested: false,
            owner: None,
            calls: Vec::new(),
            findings: Vec::new(),
            outbox: BTreeSet::new(),
            incidents: BTreeSet::new(),
            fixed_causes: BTreeMap::new(),
            is_gone: false,
            changes: Vec::new(),
            tag_coverage: Tally::default(),
            key_coverage: Vec::new(),
            counted_for: String::new(),
            is_partly_counted: false,
            swept_at: None,
            gaps: Vec::new(),
        }
    }

    pub(crate) fn has_open_findings(&self) -> bool {
        self.findings.iter().any(Tracked::is_open)
    }

    /// The findings in the outbox.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &Tracked> {
        self.findings.iter().filter(|tracked| self.outbox.contains(&tracked.finding.id))
    }

    /// The id of the alert to `owner` about `cause` breaking a deployment of this stack.
    pub(crate) fn incident_id(&self, cause: &CauseId, owner: Option<&str>) -> CauseId {
        cause.incident_in(&self.stack_id, self.is_nested, owner)
    }

    /// Whether a check has read the whole of the operation that ended at this time.
    pub(super) fn has_read_operation(&self, ended_at: Time) -> bool {
        self.last_event_at.is_some_and(|last| ended_at <= last)
            && self.first_event_at.is_none_or(|first| ended_at >= first)
    }

    /// An incident that waits for another check is not in the outbox, and stays.
    pub(crate) fn clear_outbox(&mut self) {
        self.incidents.retain(|id| !self.outbox.contains(id));
        self.outbox.clear();
    }

    /// How many alerts, events and fixes have yet to be passed on.
    pub(crate) fn unsent(&self) -> usize {
        self.outbox.len() + self.changes.len() + self.fixed_causes.len()
    }
}

impl Tracked {
    pub(crate) fn is_open(&self) -> bool {
        self.resolved_at.is_none()
    }

    pub(super) fn resolve(&mut self, resolution: Resolution, now: Time) {
        if self.is_open() {
            self.resolved_at = Some(now);
            self.resolution = Some(resolution);
        }
    }

    /// The finding with its history, as reports show it.
    pub(crate) fn into_finding(self) -> Finding {
        Finding {
            opened_at: Some(self.opened_at),
            resolved_at: self.resolved_at,
            resolution: self.resolution,
            ..self.finding
        }
    }
}

impl Item for StackItem {
    const FORMAT: u64 = 2;

    fn migrate(body: &mut serde_json::Value, _format: u64) {
        migration::stack_item_from_format_1(body);
    }
    fn expires_at(&self) -> Option<Time> {
        let is_needed = self.has_open_findings() || self.unsent() > 0;
        if is_needed { None } else { Some(self.checked_at? + KEEP_IDLE) }
    }

    /// Drops resolved findings first, then the detail that `check` can show again.
    fn shrink(&mut self) -> bool {
        let count = self.findings.len();
        let pending: BTreeSet<_> = self
            .outbox
            .iter()
            .chain(self.changes.iter().map(|change| &change.finding_id))
            .collect();
        self.findings.retain(|tracked| tracked.is_open() || pending.contains(&tracked.finding.id));
        if self.findings.len() < count {
            return true;
        }
        let mut dropped = false;
        for Tracked { finding, .. } in &mut self.findings {
            if finding.tags.is_some() || finding.message.is_some() {
                finding.tags = None;
                finding.message = None;
                finding.remedies.push(Remedy::CheckAgainForDetails);
                dropped = true;
            }
        }
        dropped
    }
}
