//! The report as JSON, version 1. Scripts read it, so fields may be added here but never changed.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use chrono::SubsecRound;
use serde::Serialize;

use super::finding_json::FindingV1;
use super::summary;
use crate::model::{
    AccountNames, Arn, Caller, Check, Drift, KeyCoverage, NoteKind, Outcome, PlannedResource,
    Position, Principal, Report, Scope, StackReport, Status, SweepTotals, TagChange, Tally, Time,
    Totals, Unchecked, Verdict,
};

#[derive(Serialize)]
pub(crate) struct ReportV1 {
    schema_version: u32,
    scope: ScopeV1,
    #[serde(flatten)]
    totals: TotalsV1,
    by_account: BTreeMap<String, TotalsV1>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by_owner: Vec<OwnerV1>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trend: Vec<SweepV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<ForecastV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<BaselineV1>,
    stacks: Vec<StackV1>,
}

#[derive(Serialize)]
struct OwnerV1 {
    owner: Option<String>,
    coverage: Vec<CoverageV1>,
}

#[derive(Serialize)]
struct BaselineV1 {
    new: usize,
    known: usize,
    fixed: usize,
}

/// What a baseline lists.
#[derive(Serialize)]
struct KnownV1 {
    findings: Vec<FindingV1>,
    unchecked: Vec<UncheckedV1>,
}

#[derive(Serialize)]
pub(crate) struct ScopeV1 {
    checked_at: Time,
    accounts: BTreeSet<String>,
    regions: BTreeSet<String>,
    account_names: AccountNames,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    accounts_not_entered: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    excluded_stacks: Option<NonZeroUsize>,
}

#[derive(Serialize)]
struct TotalsV1 {
    coverage: Vec<CoverageV1>,
    tag_coverage: Tally,
    not_counted: usize,
}

#[derive(Serialize)]
struct CoverageV1 {
    key: String,
    resources: usize,
    present: usize,
    disallowed: usize,
    undeclared: usize,
    lost: usize,
    unknown: usize,
}

#[derive(Serialize)]
struct SweepV1 {
    started: Time,
    stacks: usize,
    open_findings: usize,
    #[serde(flatten)]
    totals: TotalsV1,
}

#[derive(Serialize)]
struct ForecastV1 {
    change: TagChange,
    stacks: usize,
    ready: usize,
}

#[derive(Serialize)]
struct StackV1 {
    stack_id: Arn,
    stack_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    status: Option<Status>,
    proposed: bool,
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    principal: Option<Principal>,
    caller: Option<Caller>,
    findings: Vec<FindingV1>,
    notes: Vec<NoteV1>,
    unchecked: Vec<UncheckedV1>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suppressed: Vec<FindingV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known: Option<KnownV1>,
    tag_coverage: Tally,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coverage: Vec<CoverageV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    drift: Option<Drift>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Vec<PlannedResource>>,
}

#[derive(Serialize)]
struct NoteV1 {
    kind: NoteKind,
    logical_id: Option<String>,
    summary: String,
}

#[derive(Serialize)]
struct UncheckedV1 {
    check: Check,
    logical_id: Option<String>,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
}

pub(crate) fn report(report: &Report) -> String {
    super::json(&ReportV1::from(report))
}

impl From<&Report> for ReportV1 {
    fn from(report: &Report) -> Self {
        let mut stacks: Vec<StackV1> = report.stacks.iter().cloned().map(Into::into).collect();
        let mut forecast = None;
        if let Some(change) = &report.forecast {
            for (stack, outcome) in stacks.iter_mut().zip(report.outcomes()) {
                stack.outcome = Some(outcome);
            }
            let outcomes: Vec<_> =
                summary::forecast_stacks(report).map(|(_, outcome)| outcome).collect();
            forecast = Some(ForecastV1 {
                change: change.clone(),
                stacks: outcomes.len(),
                ready: outcomes.iter().filter(|&&outcome| outcome == Outcome::Ready).count(),
            });
        }
        let baseline = report.baseline.as_ref();
        for stack in &mut stacks {
            if let Some(known) = baseline.and_then(|it| it.by_stack.get(&stack.stack_id)).cloned() {
                stack.verdict = known.verdict;
                stack.known = Some(KnownV1 {
                    findings: known.findings.into_iter().map(Into::into).collect(),
                    unchecked: known.unchecked.into_iter().map(Into::into).collect(),
                });
            }
        }
        let known_accounts = report
            .by_account
            .iter()
            .filter(|(account, _)| report.scope.accounts.contains(*account));
        Self {
            schema_version: 1,
            scope: (&report.scope).into(),
            totals: (&report.totals).into(),
            by_account: known_accounts
                .map(|(account, totals)| (account.clone(), totals.into()))
                .collect(),
            by_owner: report.by_owner().into_iter().map(OwnerV1::from).collect(),
            trend: report.trend.iter().map(SweepV1::from).collect(),
            forecast,
            baseline: baseline.map(|it| BaselineV1 {
                new: it.new,
                known: it.known,
                fixed: it.fixed,
            }),
            stacks,
        }
    }
}

impl From<(Option<&str>, Totals)> for OwnerV1 {
    fn from((owner, totals): (Option<&str>, Totals)) -> Self {
        Self {
            owner: owner.map(Into::into),
            coverage: totals.keys.iter().map(Into::into).collect(),
        }
    }
}

impl From<&SweepTotals> for SweepV1 {
    fn from(sweep: &SweepTotals) -> Self {
        Self {
            started: sweep.started,
            stacks: sweep.stacks,
            open_findings: sweep.open_findings,
            totals: (&sweep.totals).into(),
        }
    }
}

impl From<&Scope> for ScopeV1 {
    fn from(scope: &Scope) -> Self {
        let Scope { checked_at, accounts, regions, mut names, .. } = scope.clone();
        names.retain(|account, _| accounts.contains(account));
        Self {
            checked_at: checked_at.trunc_subsecs(0),
            accounts,
            regions,
            account_names: names,
            accounts_not_entered: scope.not_entered.clone(),
            excluded_stacks: NonZeroUsize::new(scope.excluded_stacks),
        }
    }
}

impl From<&Totals> for TotalsV1 {
    fn from(totals: &Totals) -> Self {
        Self {
            coverage: totals.keys.iter().map(Into::into).collect(),
            tag_coverage: totals.as_declared,
            not_counted: totals.not_counted,
        }
    }
}

impl From<&KeyCoverage> for CoverageV1 {
    fn from(row: &KeyCoverage) -> Self {
        let KeyCoverage { key, present, disallowed, undeclared, lost, unknown } = row.clone();
        Self { key, resources: row.resources(), present, disallowed, undeclared, lost, unknown }
    }
}

impl From<StackReport> for StackV1 {
    fn from(stack: StackReport) -> Self {
        let verdict = stack.verdict();
        let notes = stack.notes.into_iter().map(|note| NoteV1 {
            kind: note.kind,
            logical_id: note.logical_id,
            summary: note.summary,
        });
        Self {
            stack_name: stack.stack_id.stack_name().to_owned(),
            stack_id: stack.stack_id,
            file: stack.file,
            status: stack.status,
            proposed: stack.proposed,
            verdict,
            outcome: None,
            coverage: stack.key_coverage.iter().map(Into::into).collect(),
            principal: stack.principal,
            caller: stack.caller,
            findings: stack.findings.into_iter().map(Into::into).collect(),
            notes: notes.collect(),
            unchecked: stack.unchecked.into_iter().map(Into::into).collect(),
            known: None,
            suppressed: stack.suppressed.into_iter().map(Into::into).collect(),
            tag_coverage: stack.tag_coverage,
            drift: stack.drift,
            resources: stack.resources,
        }
    }
}

impl From<Unchecked> for UncheckedV1 {
    fn from(Unchecked { check, logical_id, position, gap, .. }: Unchecked) -> Self {
        Self { check, logical_id, reason: gap.reason, position }
    }
}
