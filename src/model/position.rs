//! Where a finding is in a user's file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A place in a user's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Position {
    /// As the command line reached it.
    pub file: String,
    /// The same file from the current folder, with no `..` in the middle, as a repository names it.
    #[serde(skip)]
    pub portable_file: String,
    pub line: Option<usize>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// For a finding on several resources: the line of each, by logical id.
    #[serde(skip)]
    pub resource_lines: BTreeMap<String, usize>,
}

/// The lines at fault. They may stand below their resource's, or in SAM's `Globals`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
