//! `findings`: the table, as a report.

use chrono::Utc;
use wildmatch::WildMatch;

use super::accounts::AccountItem;
use super::error::BadItem;
use super::figures::Figures;
use super::stack_item::Tracked;
use super::{RecordResult, StackItem, Table, accounts, suppressions, sweeps};
use crate::model::{
    Arn, Check, Gap, GapKind, Location, Report, Selector, Severity, StackReport, Unchecked, Verdict,
};

/// Which findings to list.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum State {
    Open,
    Resolved,
    /// Open, and set aside by a suppression
    Suppressed,
    All,
}

pub(crate) struct Filter {
    pub selector: Selector,
    pub owner: Option<WildMatch>,
    pub least: Severity,
    pub state: State,
}

impl Filter {
    fn matches(&self, stack_id: &Arn, tracked: &Tracked) -> bool {
        let finding = &tracked.finding;
        let is_in_state = match self.state {
            State::Open | State::Suppressed => tracked.is_open(),
            State::Resolved => !tracked.is_open(),
            State::All => true,
        };
        is_in_state
            && self.matches_owner(finding.owner.as_deref())
            && !tracked.is_replaced
            && finding.severity >= self.least
            && self.selector.matches(stack_id, finding)
    }

    fn matches_owner(&self, owner: Option<&str>) -> bool {
        match &self.owner {
            Some(pattern) => owner.is_some_and(|owner| pattern.matches(owner)),
            None => true,
        }
    }

    /// Whether it asks for something that a stack without findings cannot have.
    fn is_about_findings(&self) -> bool {
        self.least > Severity::Low || self.selector.is_about_findings()
    }

    /// A gap may hide an open finding of any sort, so only the account and the stack narrow the gaps.
    fn lists_gaps(&self) -> bool {
        matches!(self.state, State::Open | State::All)
    }
}

/// Lists the stacks with a matching finding or a gap. The figures are those of the stacks that the
/// filter admits, clean ones too.
pub(crate) async fn findings(table: &Table, filter: &Filter) -> RecordResult<Report> {
    let mut report = Report { is_filtered: true, ..Report::new(Vec::new()) };
    let mut figures = Figures::default();
    let mut check_times = Vec::new();
    let visit = |item: StackItem| {
        if !filter.selector.matches_stack(&item.stack_id) {
            return;
        }
        let stack = stack_report(&item, filter);
        let is_listed = stack.verdict() != Verdict::Clean;
        if is_listed || !item.is_gone {
            report.scope.add(&item.stack_id.location());
            check_times.extend(item.checked_at);
        }
        let is_admitted =
            !filter.is_about_findings() && filter.matches_owner(item.owner.as_deref());
        if !item.is_gone && (is_admitted || !stack.findings.is_empty()) {
            figures.add(&item);
        }
        if is_listed {
            report.stacks.push(stack);
        }
    };
    let bad_items = table.scan(StackItem::PREFIX, visit).await?;
    let mut undecodable: Vec<_> = bad_items.iter().filter_map(undecodable_stack).collect();
    undecodable.retain(|stack| filter.selector.matches_stack(&stack.stack_id));

    let sweeps = sweeps::read(table).await?;
    let mut accounts = accounts::all(table, &sweeps).await?;
    accounts.retain(|item| filter.selector.matches_account(&item.account));
    (report.totals, report.by_account) = figures.finish(&accounts, undecodable.len());
    report.stacks.extend(undecodable);
    if filter.lists_gaps() {
        report.stacks.extend(accounts.iter().filter_map(closed_account));
    }
    report.stacks.sort_by(|one, other| one.stack_id.cmp(&other.stack_id));

    let closed = accounts.iter().filter(|item| item.is_closed());
    report.scope.not_entered = closed.map(|item| item.account.clone()).collect();
    report.scope.accounts.extend(accounts.into_iter().map(|item| item.account));
    report.scope.names = sweeps.account_names;
    report.scope.checked_since = check_times.iter().min().copied();
    if let Some(latest) = check_times.into_iter().max() {
        report.scope.checked_at = latest;
    }
    // The sweeps' totals are those of all stacks.
    if filter.selector == Selector::default()
        && filter.owner.is_none()
        && !filter.is_about_findings()
    {
        report.trend = sweeps.totals;
    }
    report.suppress(&suppressions::load(table).await?.item, Utc::now());
    if filter.state == State::Suppressed {
        for stack in &mut report.stacks {
            stack.findings = std::mem::take(&mut stack.suppressed);
        }
        report.stacks.retain(|stack| stack.verdict() != Verdict::Clean);
    }
    Ok(report)
}

fn stack_report(item: &StackItem, filter: &Filter) -> StackReport {
    let matching = item.findings.iter().filter(|tracked| filter.matches(&item.stack_id, tracked));
    let findings = matching.cloned().map(Tracked::into_finding).collect();
    let mut gaps = Vec::new();
    if filter.lists_gaps() && !item.is_gone {
        gaps.extend(item.gaps.iter().map(|(check, gap)| Unchecked::new(*check, None, gap.clone())));
    }
    StackReport {
        observed_at: item.checked_at,
        tag_coverage: item.tag_coverage,
        key_coverage: item.key_coverage.clone(),
        ..StackReport::new(item.stack_id.clone(), findings, gaps)
    }
}

fn undecodable_stack(item: &BadItem) -> Option<StackReport> {
    let stack_id = item.key.strip_prefix(StackItem::PREFIX)?.parse().ok()?;
    Some(unread_stack(stack_id, Gap::permanent(item.to_string())))
}

/// The entry that stands for the stacks of an account that could not be entered or listed.
fn closed_account(item: &AccountItem) -> Option<StackReport> {
    let kind = if item.is_partly_open { GapKind::Permanent } else { GapKind::AccountInaccessible };
    let gap = Gap::new(kind, item.inaccessible.as_ref()?);
    Some(unread_stack(Location::partly_known(Some(&item.account), None).unnamed_stack(), gap))
}

fn unread_stack(stack_id: Arn, gap: Gap) -> StackReport {
    StackReport::new(stack_id, Vec::new(), vec![Unchecked::new(Check::Stack, None, gap)])
}
