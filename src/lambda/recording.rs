//! What a check tells the table.

use crate::alerts::{Alerter, inaccessible, outbox};
use crate::model::{CallKind, Check, GapKind, StackKey, StackReport, Unchecked};
use crate::store::{RecordError, RecordInput, RecordResult, StackItem, Stored};
use crate::subject::{Evidence, Set, Subject, principal};

pub(crate) struct CheckToRecord<'a> {
    pub evidence: &'a Evidence,
    pub report: &'a StackReport,
    pub in_sweep: bool,
    /// There is a queue through which the stack can be checked again later.
    pub can_recheck: bool,
}

impl CheckToRecord<'_> {
    /// Returns the number of alerts that were sent.
    pub(crate) async fn record(
        &self,
        alerter: &Alerter,
        stored: Stored<StackItem>,
    ) -> RecordResult<usize> {
        let stack_gap = self.report.stack_gap().map(|unchecked| &unchecked.gap);
        // Without the stack, a refused call has no known id and no known successor.
        if self.report.proposed || stack_gap.is_some_and(|gap| gap.kind.is_retryable()) {
            return Ok(0);
        }
        // The stack was known only by name when its item was read, and has appeared since.
        if stored.item.stack_id != self.report.stack_id {
            return Err(RecordError::Conflict);
        }
        let mut alerts = outbox::record(alerter, stored, &self.input()).await?;
        let account = self.report.stack_id.account();
        match stack_gap {
            Some(gap) if gap.kind == GapKind::AccountInaccessible => {
                let reason = &gap.reason;
                alerts += inaccessible::report(alerter, account, reason, self.in_sweep).await?;
            }
            // A sweep records each account that it enters.
            None if !self.in_sweep => inaccessible::note_reopened(alerter, account).await?,
            _ => {}
        }
        Ok(alerts)
    }

    fn input(&self) -> RecordInput<'_> {
        let evidence = self.evidence;
        let refusal = principal::latest_refusal(evidence).map(|(call, _)| call);
        // A refusal that could not be diagnosed comes again with its message.
        let refusal = refusal
            .filter(|call| !matches!(call.kind, CallKind::Refused { condition: Some(Err(_)), .. }));
        let awaits_answer = self.report.unchecked.iter().any(|it| self.may_yet_be_answered(it));
        RecordInput {
            report: self.report,
            first_event_at: evidence
                .operation()
                .map(|latest| latest.superseded.first().unwrap_or(latest).window.started),
            last_event_at: evidence.operation().map(|operation| operation.last_event_at),
            calls: principal::current_call(evidence).into_iter().chain(refusal).cloned().collect(),
            occasion: principal::latest_start(evidence).max(refusal.map(|call| call.time)),
            is_gone: self.is_gone(),
            exists: evidence.set().is_some() || evidence.status_is(|status| !status.is_in_review()),
            in_sweep: self.in_sweep,
            expects_recheck: self.can_recheck && awaits_answer,
        }
    }

    fn is_gone(&self) -> bool {
        match &self.evidence.subject {
            Subject::Deployed(deployed) => deployed.stack.status.is_deleted(),
            Subject::Set(Set { set, .. }) => set.is_deleted,
            // A stack that is known only by its name may yet be created.
            Subject::Unread { gap, .. } => {
                gap.kind == GapKind::NotFound
                    && (self.report.stack_id.is_complete()
                        || self.evidence.asked.key == StackKey::Unnamed)
            }
            Subject::Planned(_) => false,
        }
    }

    /// Whether a later check may learn who is denied what. A sweep does not come back for what is
    /// not visible yet.
    fn may_yet_be_answered(&self, unchecked: &Unchecked) -> bool {
        let is_early = unchecked.is_due_to(GapKind::Early) && !self.in_sweep && !self.is_gone();
        matches!(unchecked.check, Check::Principal | Check::Permission | Check::Events)
            && (unchecked.is_retryable() || is_early)
    }
}
