//! One alert at the end of a sweep: what has changed since the last one, and the figures.

use chrono::Utc;
use futures::{StreamExt, TryStreamExt, stream};

use super::news::{self, News};
use super::sweep_changes::SweepChanges;
use super::sweep_count::SweepCount;
use super::waiting::Waiting;
use super::{Alerter, inaccessible, outbox, sender};
use crate::model::{Arn, CauseId, Scope, Severity, Suppressions, SweepTotals, Time};
use crate::output;
use crate::output::digest::{Sweep, Untold};
use crate::store::figures::Figures;
use crate::store::sweeps::{self, Sweeps};
use crate::store::{BadItem, RecordResult, StackItem, accounts, suppressions};

const WRITES_AT_ONCE: usize = 8;

pub(crate) struct Digest {
    pub alerts: usize,
    /// Stacks with open findings that the sweep did not check.
    pub unlisted: Vec<Arn>,
}

/// What a digest needs from the stacks' items, collected in one scan of the table.
struct StackScan<'a> {
    count: SweepCount,
    figures: Figures,
    waiting: Waiting,
    changes: SweepChanges<'a>,
    scope: Scope,
    unlisted: Vec<Arn>,
    /// The stacks of accounts that have left the organization since the previous sweep.
    departed: Vec<Arn>,
    bad_items: Vec<BadItem>,
}

pub(crate) async fn send_digest(
    alerter: &Alerter,
    started: Time,
    expected_accounts: usize,
) -> RecordResult<Digest> {
    let suppressions = suppressions::for_alerts(&alerter.table).await?;
    let mut sweeps = sweeps::load(&alerter.table).await?;
    let previous = sweeps.item.before(started);
    let ended = Utc::now();
    let scan = scan_stacks(alerter, &suppressions, &sweeps.item, started, ended).await?;

    let accounts = accounts::all(&alerter.table, &sweeps.item).await?;
    let mut scope = scan.scope;
    let tried = accounts.iter().filter(|item| item.checked_at >= started);
    scope.accounts.extend(tried.map(|item| item.account.clone()));
    let (completeness, gap_causes) =
        scan.count.finish(&accounts, expected_accounts, &scan.bad_items);
    let (totals, by_account) = scan.figures.finish(&accounts, scan.bad_items.len());
    let changes = scan.changes.finish();
    let current = SweepTotals {
        started,
        ended,
        stacks: completeness.checked + completeness.not_checked,
        // Suppressing a finding is no progress.
        open_findings: changes.open.values().sum::<usize>() + changes.suppressed,
        totals,
    };

    let closed = inaccessible::tried_since(&accounts, started);
    let pending = &scan.waiting.pending;
    let changes_id = CauseId::of_changes(started);
    let mut due = news::due(pending);
    for cause in closed.iter().map(|(cause, _)| cause).chain(&gap_causes) {
        due.insert(cause, News::cause(inaccessible::SEVERITY));
    }
    // To the first sweep everything is new, so only what has not alerted calls for its digest.
    let has_new = previous.is_some() && changes.has_new_findings();
    if has_new || !changes.resolved.is_empty() || !changes.expired.is_empty() {
        due.insert(&changes_id, News::cause(Severity::Low));
    }
    let sweep = Sweep {
        scope: &scope,
        completeness: &completeness,
        current: &current,
        by_account: &by_account,
        previous,
        changes: &changes,
    };
    let commands = alerter.commands().await?;
    let alerts = sender::alert(alerter, &due, |claimed| {
        let untold = Untold {
            with_new_cause: news::with_claimed_cause(pending, claimed),
            incidents: news::with_claimed_incident(pending, claimed),
            closed_accounts: inaccessible::with_causes(&closed, claimed),
        };
        output::digest::alert(&sweep, &untold, &commands)
    })
    .await?;

    sweeps.item.add(current);
    alerter.table.put(&mut sweeps).await?;
    scan.waiting.finish(alerter).await?;
    let close = |stack_id| outbox::close_departed(alerter, stack_id, ended);
    stream::iter(&scan.departed).map(Ok).try_for_each_concurrent(WRITES_AT_ONCE, close).await?;
    Ok(Digest { alerts, unlisted: scan.unlisted })
}

async fn scan_stacks<'a>(
    alerter: &Alerter,
    suppressions: &'a Suppressions,
    sweeps: &Sweeps,
    started: Time,
    ended: Time,
) -> RecordResult<StackScan<'a>> {
    let since = sweeps.before(started).map(|previous| previous.ended);
    let mut scan = StackScan {
        count: SweepCount::new(started),
        figures: Figures::default(),
        waiting: Waiting::default(),
        changes: SweepChanges::new(since, ended, alerter.settings.min_severity, suppressions),
        scope: Scope { names: sweeps.account_names.clone(), ..Scope::new(ended) },
        unlisted: Vec::new(),
        departed: Vec::new(),
        bad_items: Vec::new(),
    };
    let visit = |mut item: StackItem| {
        if !item.is_gone && sweeps.has_left(item.stack_id.account(), item.checked_at) {
            item.leave_organization(&alerter.settings.tracking(), ended);
            scan.departed.push(item.stack_id.clone());
        }
        scan.count.add_stack(&item);
        if !item.is_gone {
            scan.figures.add(&item);
        }
        scan.waiting.add(&item, suppressions);
        if item.checked_at >= Some(started) {
            scan.scope.add(&item.stack_id.location());
        } else if item.has_open_findings() && item.stack_id.is_complete() {
            scan.unlisted.push(item.stack_id.clone());
        }
        scan.changes.add_stack(item);
    };
    scan.bad_items = alerter.table.scan(StackItem::PREFIX, visit).await?;
    for bad_item in &scan.bad_items {
        tracing::error!("{bad_item}");
    }
    Ok(scan)
}
