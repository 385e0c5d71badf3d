//! One account's sweep. It is one message at a time, so that one worker has the account's quotas.

use std::collections::BTreeSet;

use tokio::time::timeout_at;

use super::{Sweeper, TaskError};
use crate::events::{AccountSweep, CheckTask, SweepTask};
use crate::gather::{Descriptions, Listing, listing};
use crate::lambda::checks::Job;
use crate::lambda::queues::{MAX_HOPS, next_hop};
use crate::model::{GapKind, Location};
use crate::store::accounts;

/// Stacks that are listed together share calls, but their ids must fit in a message of 256 KiB.
const STACKS_AT_A_TIME: usize = 900;

/// Works until the account is done or the deadline comes, and then queues what is left.
pub(crate) async fn sweep(sweeper: &Sweeper<'_>, mut given: AccountSweep) -> Result<(), TaskError> {
    let Sweeper { aws, alerter, .. } = sweeper;
    let account = &given.account.clone();
    match aws.enter(&Location::new(account, aws.required_region()?)).await {
        Err(gap) if gap.kind == GapKind::AccountInaccessible => {
            accounts::record_inaccessible(&alerter.table, account, gap.reason).await?;
            return Ok(());
        }
        Err(gap) => return Err(gap.into()),
        Ok(_) if given.progress.hops == 0 => {
            accounts::record_entered(&alerter.table, account).await?;
        }
        Ok(_) => {}
    }
    if std::mem::take(&mut given.needs_regions) {
        let (regions, gap) = sweeper.scope.regions_of(aws, account).await?;
        given.regions = regions;
        match gap {
            Some(gap) if gap.kind.is_retryable() => return Err(gap.into()),
            Some(gap) => {
                accounts::record_closed_region(&alerter.table, account, gap.reason).await?;
            }
            None => {}
        }
    }

    let mut rest = given.clone();
    let Err(error) = work(sweeper, &mut rest).await else { return Ok(()) };
    // Without progress the message is delivered again, and reaches the dead-letter queue if that lasts.
    if rest == given || rest.progress.hops >= MAX_HOPS {
        return Err(error);
    }
    tracing::info!(account, reason = %error, "the rest of the account is queued");
    rest.progress.hops += 1;
    Ok(sweeper.sweep_queue.send(&SweepTask::Account(rest), 0).await?)
}

/// `rest` says at every moment what is left.
async fn work(sweeper: &Sweeper<'_>, rest: &mut AccountSweep) -> Result<(), TaskError> {
    if !rest.progress.pending.is_empty() {
        check_pending(sweeper, rest, &Descriptions::new(), true).await?;
    }
    let mut failed_regions = 0;
    while !rest.regions.is_empty() {
        let listing =
            timeout_at(sweeper.runner.deadline.stop_checking, list_more(sweeper, rest.clone()));
        match listing.await.map_err(|_| TaskError::OutOfTime)? {
            Ok((listed, descriptions)) => {
                *rest = listed;
                failed_regions = 0;
                check_pending(sweeper, rest, &descriptions, false).await?;
            }
            // A Region that is down must not hold up the others.
            Err(error) if rest.progress.next_page.is_none() => {
                rest.regions.rotate_left(1);
                failed_regions += 1;
                if failed_regions >= rest.regions.len() {
                    return Err(error);
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The sweep with some more of its first Region's stacks pending, and their descriptions.
async fn list_more(
    sweeper: &Sweeper<'_>,
    mut sweep: AccountSweep,
) -> Result<(AccountSweep, Descriptions), TaskError> {
    let table = &sweeper.alerter.table;
    let AccountSweep { account, regions, progress, .. } = &mut sweep;
    let location = Location::new(&*account, regions.first().cloned().unwrap_or_default());
    let session = sweeper.aws.enter(&location).await?;
    let listed = Listing::read(&session, progress.next_page.take(), STACKS_AT_A_TIME).await;
    match listed.gap {
        Some(gap) if matches!(gap.kind, GapKind::Transient | GapKind::Expired) => {
            return Err(gap.into());
        }
        // A Region that is not turned on, or that an SCP closes.
        Some(gap) => {
            let reason = listing::unlisted(&location, &gap).reason;
            accounts::record_closed_region(table, account, reason).await?;
        }
        None => {}
    }
    if listed.next_page.is_none() {
        regions.retain(|region| *region != location.region);
    }
    progress.next_page = listed.next_page;
    progress.pending = listed.stacks;
    progress.pending.retain(|id| {
        let root = listed.described.get(id).and_then(|it| it.stack.root.as_ref());
        !root.into_iter().chain([id]).any(|id| sweeper.runner.excludes_id(id))
    });
    progress.listed += progress.pending.len();
    accounts::record_listing(table, account, progress.listed, regions.is_empty()).await?;
    Ok((sweep, listed.described))
}

/// `has_whole_invocation` says that nothing came before these stacks, so that finishing none shows
/// them to be too much for one invocation. Each then becomes a message of its own.
async fn check_pending(
    sweeper: &Sweeper<'_>,
    sweep: &mut AccountSweep,
    descriptions: &Descriptions,
    has_whole_invocation: bool,
) -> Result<(), TaskError> {
    let progress = &mut sweep.progress;
    let jobs = progress.pending.iter().map(|id| Job {
        task: CheckTask::for_sweep(id.clone(), progress.hops),
        messages: BTreeSet::new(),
    });
    let mut checks = sweeper.runner.run(jobs.collect(), descriptions).await;

    // As a message of its own, a stack is retried without holding up the rest.
    let retryable = checks.finished.iter().filter(|done| done.is_retryable());
    let mut to_queue: Vec<_> = retryable.map(|done| done.job.task.clone()).collect();
    let is_out_of_time = !checks.cut_off.is_empty();
    if has_whole_invocation
        && checks.finished.is_empty()
        && sweeper.runner.deadline.was_aws_answering(sweeper.aws)
    {
        to_queue.extend(checks.cut_off.drain(..).map(|job| job.task));
    }
    sweeper.finished.borrow_mut().extend(checks.finished);
    sweeper.sweep_queue.send_all(to_queue.into_iter().map(next_hop)).await?;
    progress.pending =
        checks.cut_off.iter().map(|job| job.task.request.stack.report_id()).collect();
    if is_out_of_time { Err(TaskError::OutOfTime) } else { Ok(()) }
}
