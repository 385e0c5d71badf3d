//! One alert for all that was held back: further incidents of a series, and what exceeded the ceiling.

use chrono::{TimeDelta, Utc};

use super::news::{self, News};
use super::waiting::Waiting;
use super::{Alerter, ceiling, inaccessible, sender};
use crate::output::notice;
use crate::store::{RecordResult, StackItem, accounts, suppressions, sweeps};

/// How far back the digest looks for inaccessible accounts: longer than an alert is held, with
/// the redeliveries of the digest.
const RECENT: TimeDelta = TimeDelta::hours(3);

/// Returns the number of alerts that were sent. Until the hour ends, the task is only queued again.
pub(crate) async fn send_held(alerter: &Alerter, seconds_left: u32) -> RecordResult<usize> {
    if seconds_left > 0
        && let Some(ceiling) = &alerter.settings.ceiling
    {
        ceiling::queue_held(alerter, ceiling, seconds_left).await?;
        return Ok(0);
    }
    ceiling::begin_held_digest(alerter).await?;
    let suppressions = suppressions::for_alerts(&alerter.table).await?;
    let mut waiting = Waiting::default();
    for bad_item in
        alerter.table.scan(StackItem::PREFIX, |item| waiting.add(&item, &suppressions)).await?
    {
        tracing::error!("{bad_item}");
    }
    let sweeps = sweeps::load(&alerter.table).await?.item;
    let accounts = accounts::all(&alerter.table, &sweeps).await?;
    let closed = inaccessible::tried_since(&accounts, Utc::now() - RECENT);
    let commands = alerter.commands().await?;
    let mut due = news::due(&waiting.pending);
    due.extend(closed.iter().map(|(cause, _)| (cause, News::cause(inaccessible::SEVERITY))));
    let alerts = sender::alert(alerter, &due, |claimed| {
        let findings = news::to_tell(&waiting.pending, claimed);
        let closed = inaccessible::with_causes(&closed, claimed);
        notice::held(&findings, &closed, &sweeps.account_names, &commands)
    })
    .await?;
    waiting.finish(alerter).await?;
    Ok(alerts)
}
