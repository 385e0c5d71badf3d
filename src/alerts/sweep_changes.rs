//! Collects from the stacks' items what has changed since the previous sweep, and what is still open.

use crate::model::{Severity, Suppressions, Time};
use crate::output::digest::Changes;
use crate::store::StackItem;
use crate::store::stack_item::Tracked;

/// The most resolved findings in a digest. The limit bounds the memory of one invocation.
const MAX_RESOLVED: usize = 5_000;

pub(super) struct SweepChanges<'a> {
    /// When the previous sweep ended. Absent in the first sweep.
    since: Option<Time>,
    now: Time,
    least: Severity,
    suppressions: &'a Suppressions,
    changes: Changes,
}

impl<'a> SweepChanges<'a> {
    pub(super) fn new(
        since: Option<Time>,
        now: Time,
        least: Severity,
        suppressions: &'a Suppressions,
    ) -> Self {
        let mut changes = Changes::default();
        if let Some(since) = since {
            let expired = suppressions.expired(now).filter(|rule| rule.holds_at(since));
            changes.expired.extend(expired.cloned());
        }
        Self { since, now, least, suppressions, changes }
    }

    pub(super) fn add_stack(&mut self, item: StackItem) {
        let StackItem { stack_id, findings, .. } = item;
        for tracked in findings {
            let finding = &tracked.finding;
            let is_listed = tracked.is_open() && !tracked.is_replaced;
            if self.suppressions.covering(&stack_id, finding, self.now).is_some() {
                self.changes.suppressed += usize::from(is_listed);
                continue;
            }
            if is_listed {
                *self.changes.open.entry(finding.severity).or_default() += 1;
            }
            if !finding.is_worth_an_alert(self.least) {
                continue;
            }
            if self.has_broken_a_deployment(&tracked) {
                self.changes.broken.add(&stack_id, finding);
            } else if is_listed && Some(tracked.opened_at) > self.since {
                self.changes.new.add(&stack_id, finding);
            }
            if tracked.resolved_at > self.since
                && !tracked.is_replaced
                && self.changes.resolved.len() < MAX_RESOLVED
            {
                self.changes.resolved.push((stack_id.clone(), tracked.into_finding()));
            }
        }
    }

    /// Whether that has happened since the previous sweep.
    fn has_broken_a_deployment(&self, tracked: &Tracked) -> bool {
        // Wrong tags outlast the deployment that lost them, so a later one says nothing.
        let has_failed_again =
            tracked.finding.tags.is_none() && tracked.operation_started_at > self.since;
        tracked.finding.broke_a_deployment()
            && (Some(tracked.opened_at) > self.since || has_failed_again)
    }

    pub(super) fn finish(self) -> Changes {
        self.changes
    }
}
