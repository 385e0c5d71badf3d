//! Says in a sentence what could not be checked, and what a report's figures leave out.

use std::collections::{BTreeMap, BTreeSet};

use super::summary::names;
use crate::model::{Check, Location, Report, Scope, StackReport, Totals, counted};

/// What the report could not check, as a clause: "2 stacks have no known deployer, and the tags
/// of 25 resources could not be fully checked".
pub(crate) fn unchecked(report: &Report) -> String {
    let unread = report.stacks.iter().filter(|stack| has_gap(stack, Check::Stack));
    let mut clauses = unread_clauses(unread, &report.scope, false);
    match report.stacks.iter().filter(|stack| has_gap(stack, Check::Principal)).count() {
        0 => {}
        1 => clauses.push("1 stack has no known deployer".to_owned()),
        stacks => clauses.push(format!("{stacks} stacks have no known deployer")),
    }
    for (check, subject) in [
        (Check::Permission, "the permissions for"),
        (Check::Events, "the events of"),
        (Check::Tags, "the tags of"),
    ] {
        if let Some(affected) = affected_by(report, check) {
            clauses.push(format!("{subject} {affected} could not be fully checked"));
        }
    }
    joined(&clauses)
}

/// What the report's figures leave out, as a clause. `None` if they are complete.
pub(crate) fn not_counted(report: &Report, verbose: bool) -> Option<String> {
    if report.is_filtered {
        return not_counted_by_account(&report.totals, &report.by_account, &report.scope, verbose);
    }
    if report.totals.not_counted == 0 {
        return None;
    }
    let unread = report.stacks.iter().filter(|stack| stack.is_partly_counted);
    Some(joined(&unread_clauses(unread, &report.scope, verbose)))
}

/// Like `not_counted`, for figures from the table, which tell only the accounts that have gaps.
pub(crate) fn not_counted_by_account(
    totals: &Totals,
    by_account: &BTreeMap<String, Totals>,
    scope: &Scope,
    verbose: bool,
) -> Option<String> {
    if totals.not_counted == 0 {
        return None;
    }
    let mut accounts = BTreeSet::new();
    let mut other_stacks = totals.not_counted;
    for (account, of_account) in by_account {
        let is_known = Location::partly_known(Some(account), None).known_account().is_some();
        if is_known && of_account.not_counted > 0 {
            accounts.insert(account.as_str());
            other_stacks = other_stacks.saturating_sub(of_account.not_counted);
        }
    }
    let mut clauses = Vec::new();
    if !accounts.is_empty() {
        clauses.push(about_accounts(&accounts, "could not be read in full", scope, verbose));
    }
    // The remaining stacks have damaged items, or were counted for other required tags.
    if other_stacks > 0 {
        clauses.push(format!("{} must be checked again", counted(other_stacks, "stack")));
    }
    Some(joined(&clauses))
}

/// The sentence that goes with incomplete figures. `not_counted` says what they leave out.
pub(crate) fn caveat(not_counted: &str) -> String {
    format!("These figures are incomplete: {not_counted}.")
}

fn has_gap(stack: &StackReport, check: Check) -> bool {
    stack.unchecked.iter().any(|unchecked| unchecked.check == check)
}

/// One clause each for the accounts, the Regions and the stacks that `unread` stands for.
fn unread_clauses<'a>(
    unread: impl Iterator<Item = &'a StackReport>,
    scope: &Scope,
    verbose: bool,
) -> Vec<String> {
    let mut not_entered = BTreeSet::new();
    let mut not_listed = BTreeSet::new();
    let mut regions = BTreeSet::new();
    let mut stacks = 0;
    let mut has_unknown_place = false;
    for stack in unread {
        match (stack.stack_id.known_account(), stack.stack_id.known_region()) {
            (Some(account), _) if stack.closed_account().is_some() => {
                not_entered.insert(account);
            }
            _ if stack.is_a_stack() => stacks += 1,
            (_, Some(region)) => {
                regions.insert(region);
            }
            (Some(account), None) => {
                not_listed.insert(account);
            }
            (None, None) => has_unknown_place = true,
        }
    }

    let mut clauses = Vec::new();
    if !not_entered.is_empty() {
        clauses.push(about_accounts(&not_entered, "could not be entered", scope, verbose));
    }
    if !not_listed.is_empty() {
        clauses.push(about_accounts(&not_listed, "could not be read in full", scope, verbose));
    }
    if !regions.is_empty() {
        let count = counted(regions.len(), "Region");
        clauses.push(format!("{count} could not be read in full ({})", names(regions, verbose)));
    }
    if stacks > 0 {
        clauses.push(format!("{} could not be read in full", counted(stacks, "stack")));
    }
    if has_unknown_place {
        clauses.push("an unknown number of stacks could not be read".to_owned());
    }
    clauses
}

/// "2 accounts could not be entered (111122223333, 444455556666)"
fn about_accounts(
    accounts: &BTreeSet<&str>,
    problem: &str,
    scope: &Scope,
    verbose: bool,
) -> String {
    let labels = names(accounts.iter().map(|account| scope.label(account)), verbose);
    format!("{} {problem} ({labels})", counted(accounts.len(), "account"))
}

/// The whole stacks and the single resources on which `check` has a gap: "1 stack and 2 resources".
fn affected_by(report: &Report, check: Check) -> Option<String> {
    let mut stacks = 0;
    let mut resources = 0;
    for stack in &report.stacks {
        let gaps = stack.unchecked.iter().filter(|unchecked| unchecked.check == check);
        let logical_ids: BTreeSet<_> = gaps.map(|unchecked| &unchecked.logical_id).collect();
        for logical_id in logical_ids {
            match logical_id {
                Some(_) => resources += 1,
                None => stacks += 1,
            }
        }
    }
    match (stacks, resources) {
        (0, 0) => None,
        (_, 0) => Some(counted(stacks, "stack")),
        (0, _) => Some(counted(resources, "resource")),
        _ => Some(format!("{} and {}", counted(stacks, "stack"), counted(resources, "resource"))),
    }
}

/// "a, b, and c"
fn joined(clauses: &[String]) -> String {
    match clauses {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{}, and {last}", others.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Gap, GapKind, Unchecked};

    fn stack(account: &str, name: &str, gaps: &[(Check, Option<&str>, GapKind)]) -> StackReport {
        let location = Location::new(account, "eu-west-1");
        let stack_id = if name.is_empty() {
            location.unnamed_stack()
        } else {
            location.cloudformation_arn(&format!("stack/{name}/1"))
        };
        let mut stack = StackReport::new(stack_id, Vec::new(), Vec::new());
        for &(check, logical_id, kind) in gaps {
            stack.unchecked.push(Unchecked::new(check, logical_id, Gap::new(kind, "why")));
            stack.is_partly_counted |= check == Check::Stack;
        }
        stack
    }

    #[test]
    fn accounts_regions_and_stacks_are_told_apart() {
        let report = Report::new(vec![
            stack("111111111111", "", &[(Check::Stack, None, GapKind::AccountInaccessible)]),
            stack("111111111111", "app", &[(Check::Stack, None, GapKind::AccountInaccessible)]),
            stack("222222222222", "", &[(Check::Stack, None, GapKind::Refused)]),
            stack("333333333333", "app", &[(Check::Stack, None, GapKind::Transient)]),
        ]);
        let expected = "1 account could not be entered (111111111111), 1 Region could not be read \
                        in full (eu-west-1), and 1 stack could not be read in full";
        assert_eq!(unchecked(&report), expected);
        assert_eq!(not_counted(&report, false).unwrap(), expected);
    }

    #[test]
    fn a_resource_with_two_gaps_counts_once() {
        let tags = (Check::Tags, Some("Queue"), GapKind::Refused);
        let deployer = (Check::Principal, None, GapKind::TrailExpired);
        let report = Report::new(vec![
            stack("111111111111", "app", &[tags, tags, deployer]),
            stack("111111111111", "shop", &[tags]),
        ]);
        assert_eq!(
            unchecked(&report),
            "1 stack has no known deployer, and the tags of 2 resources could not be fully checked"
        );
        assert_eq!(not_counted(&report, false), None);
    }
}
