//! The page's figures: each required key and tags as declared, by account and by owner.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Markup, html};

use super::charts::{bar, folded};
use crate::model::{Report, Tally, Totals};
use crate::output::{gaps, owners, printable, summary};

const ROWS_IN_VIEW: usize = 5;

/// One coloured part of a bar. In a list of parts, the first is the good one.
struct BarPart {
    css_class: &'static str,
    name: &'static str,
    count: usize,
}

pub(crate) fn coverage(report: &Report) -> Markup {
    let by_owner = &report.by_owner();
    html! {
        @for row in &report.totals.keys {
            (panel(&format!("Required tag {}", row.key), report, by_owner, |totals| required_key_parts(&row.key, totals)))
        }
        (panel("Tagged as declared", report, by_owner, as_declared_parts))
    }
}

fn required_key_parts(key: &str, totals: &Totals) -> Option<Vec<BarPart>> {
    let coverage = totals.keys.iter().find(|row| row.key == key)?;
    Some(vec![
        BarPart { css_class: "right", name: "present", count: coverage.present },
        BarPart { css_class: "disallowed", name: "value not allowed", count: coverage.disallowed },
        BarPart { css_class: "medium", name: "never declared", count: coverage.undeclared },
        BarPart { css_class: "wrong", name: "lost", count: coverage.lost },
        BarPart { css_class: "unknown", name: "unknown", count: coverage.unknown },
    ])
}

fn as_declared_parts(totals: &Totals) -> Option<Vec<BarPart>> {
    if totals.as_declared.resources() == 0 {
        return None;
    }
    let Tally { right, wrong, unknown } = totals.as_declared;
    Some(vec![
        BarPart { css_class: "right", name: "right", count: right },
        BarPart { css_class: "wrong", name: "wrong", count: wrong },
        BarPart { css_class: "unknown", name: "unknown", count: unknown },
    ])
}

fn good_count(parts: &[BarPart]) -> usize {
    parts.first().map_or(0, |part| part.count)
}

fn total_count(parts: &[BarPart]) -> usize {
    parts.iter().map(|part| part.count).sum()
}

/// One figure for the whole report, and then for each owner and account, the worst first.
fn panel(
    title: &str,
    report: &Report,
    by_owner: &[(Option<&str>, Totals)],
    parts_of: impl Fn(&Totals) -> Option<Vec<BarPart>>,
) -> Markup {
    let Some(all) = parts_of(&report.totals) else { return html! {} };
    let mut accounts = Vec::new();
    for (account, totals) in &report.by_account {
        let name = report.scope.names.get(account);
        let label = html! { code { (printable(account)) @if let Some(name) = name { small { (printable(name)) } } } };
        accounts.extend(parts_of(totals).map(|parts| (label, parts)));
    }
    let mut owners = Vec::new();
    for (owner, totals) in by_owner {
        let label = html! { b { (printable(owner.unwrap_or(owners::NO_OWNER))) } };
        owners.extend(parts_of(totals).map(|parts| (label, parts)));
    }
    html! {
        section.panel {
            h2 { (printable(title)) }
            p.dim { (summary::share(good_count(&all), total_count(&all))) }
            p.legend { @for part in &all { span class=(part.css_class) { (part.count) " " (part.name) } " " } }
            @if let Some(not_counted) = gaps::not_counted(report, false) { p.caveat { (printable(&gaps::caveat(&not_counted))) } }
            @if !owners.is_empty() {
                h3 { "By owner" }
                (worst_first(owners, "more owner"))
                h3 { "By account" }
            }
            (worst_first(accounts, "more account"))
        }
    }
}

fn worst_first(mut rows: Vec<(Markup, Vec<BarPart>)>, noun: &str) -> Markup {
    rows.sort_by_key(|(_, parts)| Reverse(total_count(parts) - good_count(parts)));
    folded(rows.iter().map(|(label, parts)| row(label, parts)).collect(), ROWS_IN_VIEW, noun)
}

fn row(label: &Markup, parts: &[BarPart]) -> Markup {
    let tooltip = parts.iter().map(|part| format!("{} {}", part.count, part.name)).join(", ");
    let widths = parts.iter().map(|part| (part.css_class, part.count)).collect_vec();
    html! {
        div.account title=(tooltip) {
            (label)
            (bar(total_count(parts), &widths))
            span { (good_count(parts)) " of " (total_count(parts)) }
        }
    }
}
