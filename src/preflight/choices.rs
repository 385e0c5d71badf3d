//! Tries a template with each of the `AllowedValues` of the parameters that have no value.

use itertools::Itertools;

use super::Judged;
use crate::model::{Finding, InventoryRow, KeyCoverage, KeyState, StackReport, Unchecked};
use crate::template::Scope;
use crate::template::project::TemplateFile;

/// The most combinations for one template. A parameter that would make more stays unknown.
const MAX_COMBINATIONS: usize = 32;

/// Values for some parameters.
pub(super) type ParameterValues = Vec<(String, String)>;

/// Every combination that matters. A template with nothing to choose has one, which is empty.
pub(super) fn all(source: &TemplateFile, scope: &Scope) -> Vec<ParameterValues> {
    if source.template.may_have_open_choices() {
        combinations(source, scope, MAX_COMBINATIONS)
    } else {
        vec![ParameterValues::new()]
    }
}

/// One value can bring a condition into play that needs another parameter, so they are chosen in turn.
fn combinations(source: &TemplateFile, scope: &Scope, most: usize) -> Vec<ParameterValues> {
    let expanded = source.clone().expand(scope).ok();
    let resolution = expanded.and_then(|source| source.template.resolve(scope).ok());
    let open = resolution.into_iter().flat_map(|resolution| resolution.open_choices);
    let fitting = open.filter(|(_, values)| (1..=most).contains(&values.len()));
    let Some((name, values)) = fitting.min_by_key(|(_, values)| values.len()) else {
        return vec![ParameterValues::new()];
    };
    let mut all = Vec::new();
    for value in &values {
        let mut scope = scope.clone();
        scope.parameters.insert(name.clone(), value.clone());
        for mut choice in combinations(source, &scope, most / values.len()) {
            choice.insert(0, (name.clone(), value.clone()));
            all.push(choice);
        }
    }
    all
}

/// One result for each stack, with all that any choice found in it.
pub(super) fn merge(tried: Vec<(ParameterValues, Vec<Judged>)>) -> Vec<Judged> {
    let choices = tried.len();
    let findings = tried.iter().flat_map(|(_, stacks)| stacks).flat_map(|it| &it.report.findings);
    let times_found = findings.map(|finding| finding.id.clone()).counts();
    let mut merged: Vec<Judged> = Vec::new();
    for (choice, stacks) in tried {
        for mut judged in stacks {
            for finding in &mut judged.report.findings {
                if times_found.get(&finding.id).is_some_and(|&times| times < choices) {
                    name_choice(finding, &choice);
                }
            }
            let is_same = |earlier: &&mut Judged| earlier.report.stack_id == judged.report.stack_id;
            match merged.iter_mut().find(is_same) {
                Some(earlier) => add_news(&mut earlier.report, judged.report),
                None => merged.push(judged),
            }
        }
    }
    merged
}

fn name_choice(finding: &mut Finding, choice: &ParameterValues) {
    let values = choice.iter().map(|(name, value)| format!("{name}={value}")).join(", ");
    finding.summary += &format!(" This is with {values}.");
}

fn add_news(earlier: &mut StackReport, later: StackReport) {
    for finding in later.findings {
        if earlier.findings.iter().all(|known| known.id != finding.id) {
            earlier.findings.push(finding);
        }
    }
    for gap in later.unchecked {
        let is_same = |known: &&mut Unchecked| {
            (known.check, &known.logical_id) == (gap.check, &gap.logical_id)
        };
        match earlier.unchecked.iter_mut().find(is_same) {
            Some(known) => known.tag_keys.extend(gap.tag_keys),
            None => earlier.unchecked.push(gap),
        }
    }
    for note in later.notes {
        if !earlier.notes.contains(&note) {
            earlier.notes.push(note);
        }
    }
    earlier.coverage.merge(later.coverage);
    for row in later.inventory {
        add_row(&mut earlier.inventory, row);
    }
    for coverage in &mut earlier.key_coverage {
        *coverage = KeyCoverage::new(&coverage.key);
        for tag in earlier.inventory.iter().flat_map(|row| &row.required_tags) {
            if tag.key == coverage.key {
                coverage.count(tag.state);
            }
        }
    }
}

/// A key counts as present only if it is with every choice.
fn add_row(rows: &mut Vec<InventoryRow>, later: InventoryRow) {
    let Some(earlier) = rows.iter_mut().find(|row| row.logical_id == later.logical_id) else {
        return rows.push(later);
    };
    for (tag, later) in earlier.required_tags.iter_mut().zip(later.required_tags) {
        if tag.state == KeyState::Present && later.state != KeyState::Present {
            *tag = later;
        }
    }
}
