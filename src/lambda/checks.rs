//! Takes the checker's results until the deadline, and records each.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::time::{sleep_until, timeout_at};
use wildmatch::WildMatch;

use super::deadline::Deadline;
use super::recording;
use crate::alerts::Alerter;
use crate::check::by_event::AsksForCheck;
use crate::check::{CheckedStack, Checker, Descent, Positioned, latest_of_each};
use crate::events::CheckTask;
use crate::gather::Descriptions;
use crate::model::{Arn, Gap, Request, StackKey, StackRef, StackReport, Unchecked};
use crate::store::{RecordError, RecordResult, StackItem, Stored};

const TABLE_CALLS_AT_ONCE: usize = 8;
const MAX_CONFLICTS: usize = 4;

/// A stack to check, and the messages that must come back if that fails.
#[derive(Clone)]
pub(crate) struct Job {
    pub task: CheckTask,
    /// Their positions in the SQS batch.
    pub messages: BTreeSet<usize>,
}

impl AsksForCheck for Job {
    fn request(&mut self) -> &mut Request {
        &mut self.task.request
    }

    fn absorb(&mut self, other: Self) {
        self.task.request.merge(other.task.request);
        self.task.rechecks = self.task.rechecks.max(other.task.rechecks);
        self.task.in_sweep &= other.task.in_sweep;
        self.task.hops = self.task.hops.max(other.task.hops);
        self.task.is_checked_alone |= other.task.is_checked_alone;
        self.messages.extend(other.messages);
    }
}

impl Job {
    /// The job for one of its nested stacks or instances.
    pub(crate) fn inner(&self, request: Request) -> Self {
        let CheckTask { rechecks, hops, .. } = self.task;
        Self {
            task: CheckTask { rechecks, hops, ..request.into() },
            messages: self.messages.clone(),
        }
    }
}

pub(crate) struct Finished {
    pub job: Job,
    pub report: StackReport,
    /// The number of alerts that were sent, or why recording failed. It is zero too where there is
    /// no table, or nothing to record.
    pub recorded: RecordResult<usize>,
    /// The instances of a large stack set, which are left to the queue.
    pub inner: Vec<Request>,
}

impl Finished {
    /// Whether doing it all again could give a fuller result.
    pub(crate) fn is_retryable(&self) -> bool {
        self.recorded.is_err() || self.report.unchecked.iter().any(Unchecked::is_retryable)
    }

    /// A nested stack can be checked on its own, and then again with its root's caller.
    fn supersede(&mut self, earlier: Self) {
        self.job.messages.extend(earlier.job.messages);
        // The earlier check may have had a call that this one did not, so its failure counts.
        match (&mut self.recorded, earlier.recorded) {
            (Ok(alerts), Ok(earlier_alerts)) => *alerts += earlier_alerts,
            (Ok(_), Err(error)) => self.recorded = Err(error),
            (Err(_), _) => {}
        }
    }
}

#[derive(Default)]
pub(crate) struct Checks {
    /// Each stack once.
    pub finished: Vec<Finished>,
    /// The jobs that the deadline cut off, in the order in which they were to run.
    pub cut_off: Vec<Job>,
}

impl Checks {
    pub(crate) fn into_reports(self) -> Vec<StackReport> {
        let mut reports: Vec<_> = self.finished.into_iter().map(|it| it.report).collect();
        for job in self.cut_off {
            let id = job.task.request.stack.report_id();
            reports.push(CheckedStack::unreached(id, Gap::out_of_time()).report);
        }
        latest_of_each(reports, |report| &report.stack_id, |_, _| {})
    }
}

/// What one invocation checks and records with.
pub(crate) struct Runner<'a> {
    pub checker: Checker,
    /// Absent if there is no table.
    pub alerter: Option<&'a Alerter>,
    pub deadline: Deadline,
    /// Names of stacks to leave alone.
    pub excluded: &'a [WildMatch],
    /// The instances of a larger stack set are left to the queue.
    pub max_instances: usize,
}

/// A stack's item, as it was before the stack was read. A write over it then overwrites nothing newer.
type Loaded = Option<RecordResult<Stored<StackItem>>>;

impl Runner<'_> {
    pub(crate) fn excludes(&self, stack: &StackRef) -> bool {
        !matches!(stack.key, StackKey::ChangeSet(_)) && self.excludes_id(&stack.report_id())
    }

    pub(crate) fn excludes_id(&self, stack_id: &Arn) -> bool {
        self.excluded.iter().any(|pattern| pattern.matches(stack_id.stack_name()))
    }

    /// Checks the jobs' stacks, and then those inside them, level by level.
    pub(crate) async fn run(&self, mut jobs: Vec<Job>, listed: &Descriptions) -> Checks {
        let mut descent = Descent::default();
        let mut all = Checks::default();
        while !jobs.is_empty() {
            for batch in self.batches(std::mem::take(&mut jobs)) {
                let Checks { finished, cut_off } = self.run_together(batch, listed).await;
                all.cut_off.extend(cut_off);
                for mut done in finished {
                    descent.note(&done.job.task.request, &done.report);
                    if !done.report.is_stack_set() || done.inner.len() <= self.max_instances {
                        jobs.extend(done.inner.drain(..).map(|request| done.job.inner(request)));
                    }
                    all.finished.push(done);
                }
            }
            jobs.retain(|job| descent.admits(&job.task.request));
        }
        all.finished =
            latest_of_each(all.finished, |done| &done.report.stack_id, Finished::supersede);
        all
    }

    /// One batch of the jobs that share calls, and then one for each job that is to be checked alone.
    fn batches(&self, jobs: Vec<Job>) -> Vec<Vec<Job>> {
        let mut together = Vec::new();
        let mut alone = Vec::new();
        for job in jobs.into_iter().filter(|job| !self.excludes(&job.task.request.stack)) {
            if job.task.is_checked_alone {
                alone.push(vec![job]);
            } else {
                together.push(job);
            }
        }
        [vec![together], alone].concat()
    }

    async fn run_together(&self, jobs: Vec<Job>, listed: &Descriptions) -> Checks {
        let finished = RefCell::new(BTreeMap::new());
        if !self.deadline.has_passed() {
            let work = self.check_and_record(&jobs, listed, &finished);
            timeout_at(self.deadline.stop_recording, work).await.ok();
        }
        let mut finished = finished.into_inner();
        let mut checks = Checks::default();
        for (position, job) in jobs.into_iter().enumerate() {
            match finished.remove(&position) {
                Some(done) => checks.finished.push(done),
                None => checks.cut_off.push(job),
            }
        }
        checks
    }

    /// Adds to `finished` as it goes, by position, so that nothing is lost if it is cut off.
    async fn check_and_record(
        &self,
        jobs: &[Job],
        listed: &Descriptions,
        finished: &RefCell<BTreeMap<usize, Finished>>,
    ) {
        let loads = stream::iter(jobs).map(|job| self.load(&job.task.request));
        let items: Vec<Loaded> = loads.buffered(TABLE_CALLS_AT_ONCE).collect().await;
        let requests =
            jobs.iter().zip(&items).map(|(job, item)| with_stored_history(&job.task.request, item));
        let results = self.checker.results(requests.collect(), listed);
        let items = RefCell::new(items);
        // A limit on the stream itself would leave the checker's calls waiting.
        let recording_slots = Semaphore::new(TABLE_CALLS_AT_ONCE);
        let results = results.take_until(sleep_until(self.deadline.stop_checking));
        results
            .for_each_concurrent(None, async |Positioned { position, value: checked }| {
                let _slot = recording_slots.acquire().await;
                let item = items.borrow_mut().get_mut(position).and_then(Option::take);
                if let Some(job) = jobs.get(position)
                    && !self.deadline.has_passed()
                {
                    let done = Box::pin(self.record(job, item, checked)).await;
                    finished.borrow_mut().insert(position, done);
                }
            })
            .await;
    }

    async fn load(&self, request: &Request) -> Loaded {
        Some(StackItem::load(&self.alerter?.table, &request.stack.report_id()).await)
    }

    /// If someone else has written the stack's item meanwhile, perhaps from newer evidence, the
    /// stack is checked again.
    async fn record(&self, job: &Job, item: Loaded, mut checked: CheckedStack) -> Finished {
        let mut recorded = self.record_once(job, item, &checked).await;
        for _ in 0..MAX_CONFLICTS {
            if recorded != Err(RecordError::Conflict) {
                break;
            }
            let item = self.load(&checked.request).await;
            checked = self.checker.check_one(with_stored_history(&checked.request, &item)).await;
            recorded = self.record_once(job, item, &checked).await;
        }
        let CheckedStack { request, mut report, inner, .. } = checked;
        if job.task.in_sweep {
            // A sweep holds thousands of reports until it ends, and prints none.
            report.inventory = Vec::new();
        }
        let task = CheckTask { request, ..job.task };
        Finished { job: Job { task, messages: job.messages.clone() }, report, recorded, inner }
    }

    async fn record_once(
        &self,
        job: &Job,
        item: Loaded,
        checked: &CheckedStack,
    ) -> RecordResult<usize> {
        let (Some(alerter), Some(item), Some(evidence)) = (self.alerter, item, &checked.evidence)
        else {
            return Ok(0);
        };
        // An event does not say that its stack is nested in an excluded one.
        if checked.report.root.as_ref().is_some_and(|root| self.excludes_id(root)) {
            return Ok(0);
        }
        let check = recording::CheckToRecord {
            evidence,
            report: &checked.report,
            in_sweep: job.task.in_sweep,
            can_recheck: self.checker.options.can_recheck,
        };
        check.record(alerter, item?).await
    }
}

/// The item remembers the call behind the latest operation, which a later event does not repeat, and
/// how far the stack's events have been read.
fn with_stored_history(request: &Request, item: &Loaded) -> Request {
    let mut request = request.clone();
    if let Some(Ok(stored)) = item {
        request.calls.splice(..0, stored.item.calls.iter().cloned());
        // A late event can tell of an operation before the first one that was read.
        request.unseen_after =
            stored.item.last_event_at.into_iter().chain(request.unseen_after).min();
    }
    request
}
