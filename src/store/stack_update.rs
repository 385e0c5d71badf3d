//! How a new check changes a stack's item: which findings open, stay or resolve.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use itertools::Itertools;

use super::stack_item::{Change, ChangeKind, StackItem, Tracked};
use crate::model::{
    Call, Cause, Finding, Gap, Kind, Resolution, Severity, StackReport, Status, SupersededFinding,
    Tally, Time, Unchecked, shortened,
};

const MAX_REASON: usize = 400;
const KEEP_RESOLVED: TimeDelta = TimeDelta::days(30);

/// What the installation's settings ask of a stack's item.
pub(crate) struct Tracking {
    /// The least severity at which a warning alerts. Absent if there is no alert channel.
    pub alerts_from: Option<Severity>,
    /// An event bus is to be told of each finding that opens or resolves.
    pub notes_changes: bool,
    /// The id of the required tags that the check was made with.
    pub requirements_id: String,
}

impl Tracking {
    fn may_alert(&self, finding: &Finding) -> bool {
        self.alerts_from.is_some_and(|least| finding.is_worth_an_alert(least))
    }
}

/// One check of a stack.
pub(crate) struct RecordInput<'a> {
    pub report: &'a StackReport,
    /// When the earliest operation that the check read began.
    pub first_event_at: Option<Time>,
    /// The time of the newest stack event that the check read.
    pub last_event_at: Option<Time>,
    /// The calls that still matter: the latest operation's, and a refusal since.
    pub calls: Vec<Call>,
    /// When the latest operation or refusal began.
    pub occasion: Option<Time>,
    /// The stack is deleted, so no later event will come.
    pub is_gone: bool,
    /// The stack or the stack set was found.
    pub exists: bool,
    pub in_sweep: bool,
    /// Another check will come, and may learn who is denied what.
    pub expects_recheck: bool,
}

impl RecordInput<'_> {
    /// The resources on which a read met a transient error. `None` is the stack as a whole.
    fn failed_reads(&self) -> BTreeSet<Option<&str>> {
        let transient = self.report.unchecked.iter().filter(|gap| gap.is_retryable());
        transient.map(|gap| gap.logical_id.as_deref()).collect()
    }
}

impl StackItem {
    pub(crate) fn update(&mut self, input: &RecordInput, tracking: &Tracking, now: Time) {
        let was_open = self.open_ids();
        self.add_superseded(input, tracking, now);
        self.update_findings(input, tracking, now);
        self.note_changes(&was_open, tracking, now);
        self.is_gone = input.is_gone && input.failed_reads().is_empty();
        if self.is_gone {
            self.close(Resolution::StackDeleted, tracking, now);
        }
        self.update_figures(input, tracking);
        if input.exists {
            self.calls.clone_from(&input.calls);
            self.is_nested = input.report.root.is_some();
        }
        self.owner = input.report.owner.clone().or(self.owner.take());
        let examples = input.report.unchecked.iter().map(|Unchecked { check, gap, .. }| {
            (*check, Gap::new(gap.kind, shortened(&gap.reason, MAX_REASON)))
        });
        self.gaps = examples.unique_by(|(check, gap)| (*check, gap.kind)).collect();
        self.checked_at = Some(now);
        self.note_events_read(input);
        if input.in_sweep {
            self.swept_at = Some(now);
        }
    }

    fn note_events_read(&mut self, input: &RecordInput) {
        if self.last_event_at.is_none() {
            self.first_event_at = input.first_event_at;
        } else if input.first_event_at.is_some() {
            self.first_event_at = self.first_event_at.min(input.first_event_at);
        }
        self.last_event_at = input.last_event_at.or(self.last_event_at);
    }

    /// Opens the findings that a check in time would have. This check then keeps or resolves them.
    fn add_superseded(&mut self, input: &RecordInput, tracking: &Tracking, now: Time) {
        for SupersededFinding { finding, started_at, ended_at } in &input.report.superseded {
            let operation_started_at = Some(*started_at);
            let stored = self.findings.iter().find(|stored| stored.finding.id == finding.id);
            if self.has_read_operation(*ended_at)
                || stored.is_some_and(|stored| stored.operation_started_at >= operation_started_at)
            {
                continue;
            }
            let open = stored.filter(|stored| stored.is_open()).cloned();
            let tracked = Tracked { operation_started_at, ..self.track(finding, open, input, now) };
            self.findings.retain(|stored| stored.finding.id != finding.id);
            self.findings.push(tracked);
            if tracking.may_alert(finding) {
                self.incidents.insert(finding.id.clone());
            }
        }
    }

    /// Tracks the findings that the check saw, and resolves the stored ones that it would have seen.
    fn update_findings(&mut self, input: &RecordInput, tracking: &Tracking, now: Time) {
        let failed_reads = input.failed_reads();
        let denied: BTreeSet<_> = (self.findings.iter())
            .filter(|old| old.is_open() && old.finding.kind.is_observed_denial())
            .map(|old| old.finding.logical_id.clone())
            .collect();
        let mut before: BTreeMap<_, _> =
            self.findings.drain(..).map(|old| (old.finding.id.clone(), old)).collect();
        for finding in &input.report.findings {
            let lacks_cause = finding.denials.is_empty() || finding.principal.is_none();
            let read_failed = failed_reads.contains(&None)
                || failed_reads.contains(&finding.logical_id.as_deref());
            let was_denied_already =
                finding.kind == Kind::PermissionMissing && denied.contains(&finding.logical_id);
            let old = before.remove(&finding.id);
            let may_alert = tracking.may_alert(finding);
            let tracked = match old {
                Some(old) if old.stays_resolved(input) => old,
                // The finding may differ only because a read failed: keep the stored one until the retry.
                Some(old) if read_failed && (lacks_cause || !old.is_open()) => old,
                None if read_failed && was_denied_already => continue,
                old => {
                    if may_alert && is_new_incident(finding, old.as_ref(), input) {
                        self.incidents.insert(finding.id.clone());
                    }
                    self.track(finding, old.filter(Tracked::is_open), input, now)
                }
            };
            // A finding without its principal and actions has no shared cause yet, so every stack
            // would alert. Such a finding waits for the next check.
            if tracked.is_open() && may_alert && !(lacks_cause && input.expects_recheck) {
                self.outbox.insert(finding.id.clone());
            }
            self.findings.push(tracked);
        }
        // A fault may go on as a finding that the check reported, or as one that it could not see.
        let mut still_open = input.report.findings.iter().collect_vec();
        for Tracked { finding, .. } in before.values().filter(|old| old.is_open()) {
            if !input.report.coverage.could_have_seen(finding) {
                still_open.push(finding);
            }
        }
        for unseen in before.values() {
            let goes_on = still_open.iter().any(|finding| finding.continues(&unseen.finding));
            self.update_unseen(unseen.clone(), goes_on, input, now);
        }
    }

    /// Takes back a stored finding that the check did not report. `goes_on` says that an open
    /// finding reports the same fault.
    fn update_unseen(
        &mut self,
        mut unseen: Tracked,
        goes_on: bool,
        input: &RecordInput,
        now: Time,
    ) {
        // No later check will learn more about the deployment that it broke.
        if self.incidents.contains(&unseen.finding.id) {
            self.outbox.insert(unseen.finding.id.clone());
        }
        if unseen.is_open() && input.report.coverage.could_have_seen(&unseen.finding) {
            if goes_on {
                unseen.is_replaced = true;
            } else if input.is_gone {
                unseen.resolve(Resolution::StackDeleted, now);
            } else {
                unseen.resolve(Resolution::Fixed, now);
            }
        }
        if unseen.resolved_at.is_none_or(|time| now - time < KEEP_RESOLVED)
            || self.outbox.contains(&unseen.finding.id)
        {
            self.findings.push(unseen);
        }
    }

    /// Takes over the check's counts of resources, unless the stored counts are more reliable.
    fn update_figures(&mut self, input: &RecordInput, tracking: &Tracking) {
        if input.report.coverage.covers(Kind::TagMismatch) || input.is_gone {
            self.tag_coverage = input.report.tag_coverage;
        }
        let is_at_rest = input.report.status.as_ref().is_some_and(Status::is_in_service);
        let is_reliable = is_at_rest && input.failed_reads().is_empty();
        if input.is_gone || self.key_coverage.is_empty() || is_reliable {
            self.key_coverage.clone_from(&input.report.key_coverage);
            self.counted_for = tracking.requirements_id.clone();
            self.is_partly_counted = input.report.is_partly_counted && !input.is_gone;
        }
    }

    /// `open` is the stored finding with the same id, if that is still open.
    fn track(
        &self,
        finding: &Finding,
        open: Option<Tracked>,
        input: &RecordInput,
        now: Time,
    ) -> Tracked {
        let causes = match &open {
            // After a grant the finding has no denied action, but it is the same fault: do not alert again.
            Some(open) if finding.denials.is_empty() && open.covers(finding, input) => {
                open.causes.clone()
            }
            _ => Cause::all_of(&self.stack_id, finding).iter().map(Cause::id).collect(),
        };
        Tracked {
            finding: finding.clone(),
            causes,
            opened_at: open.map_or(now, |open| open.opened_at),
            resolved_at: None,
            resolution: None,
            is_replaced: false,
            operation_started_at: input.occasion,
        }
    }

    /// Resolves every finding.
    pub(crate) fn close(&mut self, resolution: Resolution, tracking: &Tracking, now: Time) {
        let was_open = self.open_ids();
        for tracked in &mut self.findings {
            tracked.resolve(resolution, now);
        }
        self.note_changes(&was_open, tracking, now);
    }

    /// Closes the findings, and takes the stack out of the figures.
    pub(crate) fn leave_organization(&mut self, tracking: &Tracking, now: Time) {
        self.close(Resolution::AccountLeft, tracking, now);
        self.is_gone = true;
        self.tag_coverage = Tally::default();
        self.key_coverage.clear();
        self.is_partly_counted = false;
    }

    fn open_ids(&self) -> BTreeSet<String> {
        self.findings
            .iter()
            .filter(|tracked| tracked.is_open())
            .map(|tracked| tracked.finding.id.clone())
            .collect()
    }

    /// Notes the causes of the findings that have just been fixed, so that their return is news.
    fn note_fixed_causes(&mut self, was_open: &BTreeSet<String>, now: Time) {
        let open = self.findings.iter().filter(|tracked| tracked.is_open());
        let remaining: BTreeSet<_> = open.flat_map(|tracked| &tracked.causes).collect();
        for tracked in &self.findings {
            if tracked.resolution != Some(Resolution::Fixed)
                || !was_open.contains(&tracked.finding.id)
            {
                continue;
            }
            for cause in tracked.causes.iter().filter(|cause| !remaining.contains(cause)) {
                self.fixed_causes.insert(cause.clone(), now);
            }
        }
    }

    /// Notes what has opened or resolved since `was_open` was taken, for the alerts and the event bus.
    fn note_changes(&mut self, was_open: &BTreeSet<String>, tracking: &Tracking, at: Time) {
        if tracking.alerts_from.is_some() {
            self.note_fixed_causes(was_open, at);
        }
        if !tracking.notes_changes {
            return;
        }
        let is_open = self.open_ids();
        for id in is_open.difference(was_open) {
            self.changes.push(Change { finding_id: id.clone(), state: ChangeKind::Opened, at });
        }
        for id in was_open.difference(&is_open) {
            self.changes.push(Change { finding_id: id.clone(), state: ChangeKind::Resolved, at });
        }
    }
}

/// Whether `finding` shows a broken deployment that `stored`, its earlier record, did not.
fn is_new_incident(finding: &Finding, stored: Option<&Tracked>, input: &RecordInput) -> bool {
    if !finding.broke_a_deployment() {
        return false;
    }
    match stored {
        None => true,
        // Wrong tags outlast the deployment that lost them.
        Some(stored) if finding.kind == Kind::TagMismatch => {
            !stored.is_open() || !stored.covers(finding, input)
        }
        Some(stored) => {
            !stored.finding.broke_a_deployment() || stored.operation_started_at != input.occasion
        }
    }
}

impl Tracked {
    /// Whether `finding` reports nothing beyond this stored finding.
    fn covers(&self, finding: &Finding, input: &RecordInput) -> bool {
        match (&self.finding.tags, &finding.tags) {
            (Some(before), Some(now)) => {
                now.wrong_keys().all(|key| before.wrong_keys().any(|old| old == key))
            }
            // A stored finding may have no tag keys. It then covers any key in the same operation.
            _ => {
                let before = &self.finding.tag_keys;
                self.operation_started_at == input.occasion
                    && (before.is_empty()
                        || finding.tag_keys.iter().all(|key| before.contains(key)))
            }
        }
    }

    /// Whether this resolved finding stays resolved although the check saw it again. A stack's
    /// failure events remain until its next operation, and must not reopen the finding.
    fn stays_resolved(&self, input: &RecordInput) -> bool {
        !self.is_open()
            && self.operation_started_at == input.occasion
            && (input.is_gone || self.finding.kind == Kind::TagsSkipped)
    }
}
