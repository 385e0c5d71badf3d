//! Takes what a baseline knows out of a report, and counts what is new, known and fixed.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Baseline;
use super::entry::{self, Entry, Fault, Place, Problem};
use crate::model::{
    BaselineComparison, Check, Finding, Kind, KnownPart, Report, StackReport, Unchecked, some_of,
};

impl Baseline {
    pub(crate) fn compare(&self, report: &mut Report) {
        let present = Self::of(report).entries;
        let new: BTreeSet<_> = present.difference(&self.entries).map(|it| &it.problem).collect();
        let all: BTreeSet<_> = present.iter().map(|entry| &entry.problem).collect();
        let by_place = report.stacks.iter().into_group_map_by(|stack| Place::of(stack));
        let is_fixed = |entry: &&Entry| {
            let stacks = by_place.get(&entry.problem.place);
            !all.contains(&entry.problem)
                && stacks.is_some_and(|all| all.iter().all(|stack| would_show(stack, entry)))
        };
        let fixed: BTreeSet<_> =
            self.entries.iter().filter(is_fixed).map(|it| &it.problem).collect();
        let temporary_gaps = report.unchecked().filter(|gap| gap.is_temporary()).count();
        let mut comparison = BaselineComparison {
            new: new.len() + temporary_gaps,
            known: all.len() - new.len(),
            fixed: fixed.len(),
            ..BaselineComparison::default()
        };
        for stack in &mut report.stacks {
            comparison.by_stack.insert(stack.stack_id.clone(), self.take_known(stack));
        }
        report.baseline = Some(comparison);
    }

    fn take_known(&self, stack: &mut StackReport) -> KnownPart {
        let place = Place::of(stack);
        let verdict = stack.verdict();
        let mut findings = Vec::new();
        for mut finding in std::mem::take(&mut stack.findings) {
            let entries = entry::of_finding(&place, &finding);
            let new = entries.iter().filter(|entry| !self.entries.contains(entry)).collect_vec();
            if new.is_empty() {
                findings.push(finding);
                continue;
            }
            if new.len() < entries.len() {
                name_what_is_new(&mut finding, &new);
                point_at_what_is_new(&mut finding, &new);
            }
            stack.findings.push(finding);
        }
        let unchecked = self.take_known_gaps(&place, &mut stack.unchecked);
        KnownPart { findings, unchecked, verdict }
    }

    fn take_known_gaps(&self, place: &Place, gaps: &mut Vec<Unchecked>) -> Vec<Unchecked> {
        let mut known = Vec::new();
        for mut gap in std::mem::take(gaps) {
            let entries = entry::of_gap(place, &gap);
            let new = entries.iter().filter(|entry| !self.entries.contains(entry)).collect_vec();
            if new.is_empty() && !gap.is_temporary() {
                known.push(gap);
                continue;
            }
            // The reason is that of one key, which may be an old one.
            if new.len() < entries.len() {
                let keys = new.iter().flat_map(|entry| &entry.key);
                gap.gap.reason += &format!("; new: tag {}", some_of(keys));
            }
            gaps.push(gap);
        }
        known
    }
}

/// A finding on many resources names only a few, which may all be old.
fn name_what_is_new(finding: &mut Finding, new: &[&Entry]) {
    let name = |entry: &&Entry| {
        let detail = entry.key.iter().chain(&entry.action);
        detail.chain(&entry.problem.resource).join(" on ")
    };
    finding.summary += &format!(" New: {}.", some_of(new.iter().map(name)));
}

/// A pull request shows an annotation beside the change only if it is on a line near that change.
fn point_at_what_is_new(finding: &mut Finding, new: &[&Entry]) {
    let Some(position) = &mut finding.position else { return };
    let resources = new.iter().filter_map(|entry| entry.problem.resource.as_ref());
    let first_line = resources.filter_map(|id| position.resource_lines.get(id)).min().copied();
    position.line = first_line.or(position.line);
}

/// Whether this run would have reported the entry, if it were still true. Otherwise it is not fixed.
fn would_show(stack: &StackReport, entry: &Entry) -> bool {
    let Problem { place, resource, fault } = &entry.problem;
    let hides_it = |gap: &Unchecked| gap.logical_id.is_none() || gap.logical_id == *resource;
    let is_suppressed = |it: &Finding| entry::of_finding(place, it).contains(entry);
    if stack.suppressed.iter().any(is_suppressed) {
        return false;
    }
    let skipped_permissions = stack.skipped.is_some();
    match *fault {
        Fault::Broken(_) => true,
        _ if stack.unchecked.iter().any(hides_it) => false,
        Fault::Unchecked(check) => {
            !(skipped_permissions && matches!(check, Check::Permission | Check::Principal))
        }
        Fault::Kind(Kind::PermissionMissing | Kind::TagCondition) if skipped_permissions => false,
        Fault::Kind(Kind::RequiredTag)
            if stack.key_coverage.iter().all(|row| Some(&row.key) != entry.key.as_ref()) =>
        {
            false
        }
        Fault::Kind(kind) => stack.coverage.covers_resource(kind, resource.as_deref()),
    }
}
