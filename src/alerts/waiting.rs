//! The findings that wait in the stacks' outboxes for a digest.

use futures::{StreamExt, TryStreamExt, stream};

use super::news::{self, Pending};
use super::{Alerter, ceiling};
use crate::model::{Arn, Suppressions, Time};
use crate::store::{RecordResult, StackItem};

/// The most findings in one digest, which bounds the memory and the time of an invocation. The
/// rest follow at once in another.
const MAX_FINDINGS: usize = 20_000;
const WRITES_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Waiting {
    outboxes: Vec<Outbox>,
    pub pending: Vec<Pending>,
}

struct Outbox {
    stack_id: Arn,
    checked_at: Option<Time>,
}

impl Waiting {
    pub(crate) fn add(&mut self, item: &StackItem, suppressions: &Suppressions) {
        if item.outbox.is_empty() || self.is_full() {
            return;
        }
        self.pending.extend(news::pending(item, suppressions));
        self.outboxes.push(Outbox { stack_id: item.stack_id.clone(), checked_at: item.checked_at });
    }

    fn is_full(&self) -> bool {
        self.pending.len() >= MAX_FINDINGS
    }

    /// For when the digest has been sent. Queues another for the findings that did not fit.
    pub(crate) async fn finish(&self, alerter: &Alerter) -> RecordResult<()> {
        self.clear_outboxes(alerter).await?;
        if self.is_full()
            && let Some(ceiling) = &alerter.settings.ceiling
        {
            ceiling::queue_held(alerter, ceiling, 0).await?;
        }
        Ok(())
    }

    /// A stack that was checked since the scan is skipped: that check may have added to the
    /// outbox, and sends all of it.
    async fn clear_outboxes(&self, alerter: &Alerter) -> RecordResult<()> {
        let clear = async |outbox: &Outbox| {
            let mut stored = StackItem::load(&alerter.table, &outbox.stack_id).await?;
            if stored.item.checked_at != outbox.checked_at {
                return Ok(());
            }
            stored.item.clear_outbox();
            alerter.table.put_unless_changed(&mut stored).await
        };
        stream::iter(&self.outboxes).map(Ok).try_for_each_concurrent(WRITES_AT_ONCE, clear).await
    }
}
