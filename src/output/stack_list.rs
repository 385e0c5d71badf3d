//! A list of stacks by account and Region, for alerts.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::page::{PLAIN, Page};
use crate::model::{AccountNames, Arn, Finding, Severity, counted};

/// The stacks behind some findings, and what a subscription's filter needs to know of those.
#[derive(Clone, Default)]
pub(crate) struct StackList {
    pub stacks: BTreeSet<Arn>,
    pub owners: BTreeSet<String>,
    pub severity: Option<Severity>,
}

impl StackList {
    /// The stacks in which a deployment failed or lost tags.
    pub(super) fn broken(findings: &[(&Arn, &Finding)]) -> Self {
        let mut list = Self::default();
        for (stack_id, finding) in findings {
            if finding.broke_a_deployment() {
                list.add(stack_id, finding);
            }
        }
        list
    }

    pub(crate) fn add(&mut self, stack_id: &Arn, finding: &Finding) {
        self.stacks.insert(stack_id.clone());
        self.owners.extend(finding.owner.clone());
        self.severity = self.severity.max(Some(finding.severity));
    }

    /// Writes `heading` and the first `limit` stacks, or nothing if there is no stack.
    pub(super) fn write(&self, page: &mut Page, heading: &str, limit: usize, names: &AccountNames) {
        if self.stacks.is_empty() {
            return;
        }
        page.text(PLAIN, format!("{heading}  {}", counted(self.stacks.len(), "stack")));
        let shown = self.stacks.iter().take(limit);
        let by_place = shown.into_group_map_by(|stack_id| (stack_id.account(), stack_id.region()));
        for ((account, region), stacks) in by_place.into_iter().sorted() {
            let name = names.get(account).map(|name| format!(" {name}")).unwrap_or_default();
            let stacks = stacks.iter().map(|stack_id| stack_id.stack_name()).dedup().join(", ");
            page.paragraph("In", &format!("{account}{name}, {region}: {stacks}"));
        }
        if self.stacks.len() > limit {
            page.paragraph("", &format!("And {} more.", self.stacks.len() - limit));
        }
        page.blank();
    }

    /// The names of the stacks that broke, as far as a card in chat has room for them.
    pub(super) fn card_lines(&self) -> Vec<String> {
        const WIDTH: usize = 300;
        const MAX_LINES: usize = 12;
        if self.stacks.is_empty() {
            return Vec::new();
        }
        let names = self.stacks.iter().map(Arn::stack_name).unique().join(", ");
        let text = format!("Failed or lost tags: {names}");
        let options =
            textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut lines = textwrap::wrap(&text, options).into_iter().map(String::from).collect_vec();
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push("Shortened: the alert topic names them all.".to_owned());
        }
        lines
    }

    /// Writes every stack: a deployment that broke is never left out for size.
    pub(super) fn write_broken(&self, page: &mut Page, names: &AccountNames) {
        self.write(page, "FAILED OR LOST TAGS", usize::MAX, names);
    }
}
