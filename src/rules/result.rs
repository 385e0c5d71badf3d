//! What a rule returns: its findings, and what it could not see.

use std::collections::BTreeSet;

use crate::model::{
    Check, Coverage, Finding, Gap, InventoryRow, KeyCoverage, Kind, Note, NoteKind, Tally,
    Unchecked,
};

#[derive(Default)]
pub(crate) struct RuleResult {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub notes: BTreeSet<Note>,
    pub coverage: Coverage,
    pub tally: Tally,
    pub key_coverage: Vec<KeyCoverage>,
    pub inventory: Vec<InventoryRow>,
    /// Some of the resources, or of the keys that they need, are not known.
    pub is_partly_counted: bool,
}

impl RuleResult {
    pub(crate) fn raise(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(crate) fn has_finding_on(&self, logical_id: &str) -> bool {
        self.findings.iter().any(|finding| finding.logical_id.as_deref() == Some(logical_id))
    }

    /// Records that `check` could not be made, so that findings of the kinds in `hides` may be unseen.
    pub(crate) fn unchecked(
        &mut self,
        check: Check,
        logical_id: Option<&str>,
        gap: Gap,
        hides: &[Kind],
    ) {
        self.coverage.exclude(hides, logical_id);
        self.is_partly_counted |= check == Check::Stack;
        self.unchecked.push(Unchecked::new(check, logical_id, gap));
    }

    pub(crate) fn note(&mut self, kind: NoteKind, logical_id: Option<&str>, summary: String) {
        self.notes.insert(Note { kind, logical_id: logical_id.map(str::to_owned), summary });
    }

    /// Records that checks for these kinds do not apply now. That is no gap, but resolves no finding.
    pub(crate) fn postpone(&mut self, kinds: &[Kind], logical_id: Option<&str>) {
        self.coverage.exclude(kinds, logical_id);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unchecked.extend(other.unchecked);
        self.notes.extend(other.notes);
        self.coverage.merge(other.coverage);
        self.tally += other.tally;
        self.key_coverage.extend(other.key_coverage);
        self.inventory.extend(other.inventory);
        self.is_partly_counted |= other.is_partly_counted;
    }
}
