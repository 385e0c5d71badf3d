//! The alert about a member account that cannot be entered.

use std::collections::BTreeSet;

use super::Alerter;
use super::news::{Due, News};
use super::sender;
use crate::model::{CauseId, Severity, Time};
use crate::output::notice::{self, ClosedAccount};
use crate::store::RecordResult;
use crate::store::accounts::{self, AccountItem};

/// Records that the account cannot be entered, and alerts. In a sweep, the digest alerts instead.
pub(crate) async fn report(
    alerter: &Alerter,
    account: &str,
    reason: &str,
    in_sweep: bool,
) -> RecordResult<usize> {
    let item = accounts::record_inaccessible(&alerter.table, account, reason.to_owned()).await?;
    if in_sweep {
        return Ok(0);
    }
    let cause = item.cause();
    let commands = alerter.commands().await?;
    let closed = ClosedAccount { id: account.to_owned(), reason: reason.to_owned() };
    let due = Due::from([(&cause, News::cause(SEVERITY))]);
    let sent =
        sender::alert_or_hold(alerter, &due, |_| notice::inaccessible(&closed, &commands)).await?;
    Ok(sent.alerts)
}

/// A stack was read in `account`, so the account is no longer a gap.
pub(crate) async fn note_reopened(alerter: &Alerter, account: &str) -> RecordResult<()> {
    if alerter.aws.home().await?.location.account == account {
        return Ok(());
    }
    accounts::record_reopened(&alerter.table, account).await
}

/// The alert's severity. Nothing in the account is checked, which is as bad as any finding.
pub(crate) const SEVERITY: Severity = Severity::High;

/// The accounts that were tried since `since` and could not be read, each with its cause.
pub(crate) fn tried_since(accounts: &[AccountItem], since: Time) -> Vec<(CauseId, ClosedAccount)> {
    let mut closed = Vec::new();
    for item in accounts {
        if item.checked_at >= since
            && let Some(reason) = &item.inaccessible
        {
            let account = ClosedAccount { id: item.account.clone(), reason: reason.clone() };
            closed.push((item.cause(), account));
        }
    }
    closed
}

/// The accounts that have one of `causes`.
pub(crate) fn with_causes<'a>(
    closed: &'a [(CauseId, ClosedAccount)],
    causes: &BTreeSet<&CauseId>,
) -> Vec<&'a ClosedAccount> {
    closed.iter().filter(|(cause, _)| causes.contains(cause)).map(|(_, account)| account).collect()
}
