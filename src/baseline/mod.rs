//! A baseline: the findings and unchecked parts that a project already knows of.

mod compare;
mod entry;

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use crate::document::file::{self, BadFile};
use crate::model::Report;
use entry::{Entry, Place};

const VERSION: u64 = 1;

#[derive(Deserialize)]
pub(crate) struct Baseline {
    #[serde(rename = "known")]
    entries: BTreeSet<Entry>,
}

impl Baseline {
    /// All that `report` lists.
    pub(crate) fn of(report: &Report) -> Self {
        let mut entries = BTreeSet::new();
        for stack in &report.stacks {
            let place = Place::of(stack);
            entries.extend(stack.findings.iter().flat_map(|it| entry::of_finding(&place, it)));
            entries.extend(stack.unchecked.iter().flat_map(|gap| entry::of_gap(&place, gap)));
        }
        Self { entries }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, BadFile> {
        file::versioned(&file::read_saved(path)?, "baseline_version", VERSION).map_err(|problem| {
            BadFile::new(
                path,
                format!("is no baseline: {problem}. Write one with --write-baseline."),
            )
        })
    }

    /// Sorted, with one entry on each line, so that a change to it is easy to review.
    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let lines: Vec<_> = self.entries.iter().map(serde_json::to_string).try_collect()?;
        let known = lines.iter().map(|line| format!("\n    {line}")).join(",");
        Ok(format!("{{\n  \"baseline_version\": {VERSION},\n  \"known\": [{known}\n  ]\n}}\n"))
    }
}
