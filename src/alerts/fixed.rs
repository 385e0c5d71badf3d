//! Tells a cause's item that the cause was fixed in a stack, so that its return is news.

use std::collections::BTreeSet;

use chrono::Utc;
use itertools::iproduct;

use super::Alerter;
use crate::model::Time;
use crate::store::cause_item::CauseItem;
use crate::store::{RecordResult, StackItem, Table};

pub(super) async fn note_fixes(alerter: &Alerter, item: &StackItem) -> RecordResult<()> {
    for (cause, &at) in &item.fixed_causes {
        let mut ids = BTreeSet::from([cause.clone()]);
        for tracked in item.findings.iter().filter(|tracked| tracked.causes.contains(cause)) {
            ids.insert(item.incident_id(cause, tracked.finding.owner.as_deref()));
        }
        for (channel, id) in iproduct!(&alerter.settings.channels, &ids) {
            note_fix(&alerter.table, channel.cause_key(id), at).await?;
        }
    }
    Ok(())
}

async fn note_fix(table: &Table, key: String, at: Time) -> RecordResult<()> {
    let now = Utc::now();
    let mut stored = table.get_or_set_aside(key).await?.or(|| CauseItem::new(now));
    if stored.item.note_fix(at, now) {
        // Another writer has noted a fix too, or has just seen the cause.
        table.put_unless_changed(&mut stored).await?;
    }
    Ok(())
}
