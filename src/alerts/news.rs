//! What may be due an alert: the causes and the incidents of the findings in an outbox.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;

use crate::model::{Arn, CauseId, Finding, Severity, Suppressions, Time};
use crate::store::StackItem;

/// A finding in a stack's outbox.
pub(super) struct Pending {
    stack_id: Arn,
    finding: Finding,
    opened_at: Time,
    causes: Vec<CauseId>,
    /// One for each cause, if the finding broke a deployment of which nobody has been told.
    incidents: Vec<Incident>,
}

/// One cause breaking a deployment of one stack.
struct Incident {
    id: CauseId,
    series: CauseId,
}

/// What may be due an alert, by the id of the item that says whether it has been sent.
pub(super) type Due<'a> = BTreeMap<&'a CauseId, News<'a>>;

/// The ids of the `Due` that a sender has won.
pub(super) type Claimed<'a> = BTreeSet<&'a CauseId>;

#[derive(Clone, Copy)]
pub(super) struct News<'a> {
    pub kind: NewsKind<'a>,
    /// That of its most serious finding.
    pub severity: Severity,
    /// When its latest finding opened.
    pub opened_at: Option<Time>,
}

#[derive(Clone, Copy)]
pub(super) enum NewsKind<'a> {
    /// Alerts once, until it has been fixed or quiet.
    Cause,
    /// Alerts once a day.
    Incident { series: &'a CauseId },
    /// The incidents of one cause and owner. One of them in an hour is sent at once.
    Series,
}

impl<'a> News<'a> {
    /// A cause that no finding stands behind.
    pub(super) fn cause(severity: Severity) -> Self {
        Self { kind: NewsKind::Cause, severity, opened_at: None }
    }

    /// The id of its series, if it is an incident.
    pub(super) fn series(&self) -> Option<&'a CauseId> {
        match self.kind {
            NewsKind::Incident { series } => Some(series),
            NewsKind::Cause | NewsKind::Series => None,
        }
    }
}

/// The findings in the item's outbox that no rule suppresses.
pub(super) fn pending(item: &StackItem, suppressions: &Suppressions) -> Vec<Pending> {
    let mut all = Vec::new();
    for tracked in item.pending() {
        if suppressions.covering(&item.stack_id, &tracked.finding, Utc::now()).is_some() {
            continue;
        }
        let mut incidents = Vec::new();
        if item.incidents.contains(&tracked.finding.id) {
            for cause in &tracked.causes {
                let owner = tracked.finding.owner.as_deref();
                let (id, series) = (item.incident_id(cause, owner), cause.series_for(owner));
                incidents.push(Incident { id, series });
            }
        }
        all.push(Pending {
            stack_id: item.stack_id.clone(),
            // It may have been resolved while it waited, and the alert says so.
            finding: tracked.clone().into_finding(),
            opened_at: tracked.opened_at,
            causes: tracked.causes.clone(),
            incidents,
        });
    }
    all
}

pub(super) fn due(pending: &[Pending]) -> Due<'_> {
    let mut due = Due::new();
    for Pending { finding, opened_at, causes, incidents, .. } in pending {
        let mut add = |id, kind| {
            let first = News { kind, severity: finding.severity, opened_at: None };
            let news = due.entry(id).or_insert(first);
            news.severity = news.severity.max(finding.severity);
            news.opened_at = news.opened_at.max(Some(*opened_at));
        };
        for cause in causes {
            add(cause, NewsKind::Cause);
        }
        for Incident { id, series } in incidents {
            add(id, NewsKind::Incident { series });
        }
    }
    due
}

impl Pending {
    fn has_cause_in(&self, claimed: &Claimed) -> bool {
        self.causes.iter().any(|cause| claimed.contains(cause))
    }

    fn has_incident_in(&self, claimed: &Claimed) -> bool {
        self.incidents.iter().any(|incident| claimed.contains(&incident.id))
    }
}

/// The findings with a claimed cause or a claimed incident.
pub(super) fn to_tell<'a>(
    pending: &'a [Pending],
    claimed: &Claimed,
) -> Vec<(&'a Arn, &'a Finding)> {
    findings(pending, |one| one.has_cause_in(claimed) || one.has_incident_in(claimed))
}

pub(super) fn with_claimed_cause<'a>(
    pending: &'a [Pending],
    claimed: &Claimed,
) -> Vec<(&'a Arn, &'a Finding)> {
    findings(pending, |one| one.has_cause_in(claimed))
}

pub(super) fn with_claimed_incident<'a>(
    pending: &'a [Pending],
    claimed: &Claimed,
) -> Vec<(&'a Arn, &'a Finding)> {
    findings(pending, |one| one.has_incident_in(claimed))
}

fn findings(pending: &[Pending], keep: impl Fn(&Pending) -> bool) -> Vec<(&Arn, &Finding)> {
    pending.iter().filter(|one| keep(one)).map(|one| (&one.stack_id, &one.finding)).collect()
}
