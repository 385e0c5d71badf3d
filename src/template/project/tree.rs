//! Bounds a tree of nested stacks, in which a few small files can stand for any number of stacks.

use super::deployment::TemplateFile;
use crate::document::file::BadFile;
use crate::document::limits::{OutputLimit, TooLarge};
use crate::model::{Declarations, PartialTags, TagValue, Tags};

/// The most nested stacks. CloudFormation's limit on a tree's resources allows no more, so more means a loop.
const MAX_STACKS: usize = 2_500;
const MAX_DEPTH: usize = 16;

pub(crate) struct TreeLimits {
    nested: usize,
    output: OutputLimit,
}

impl Default for TreeLimits {
    fn default() -> Self {
        Self { nested: 0, output: OutputLimit::new(1_000_000, 128) }
    }
}

impl TreeLimits {
    pub(crate) fn admit_nested(
        &mut self,
        file: &TemplateFile,
        depth: usize,
    ) -> Result<(), BadFile> {
        self.nested += 1;
        if depth > MAX_DEPTH || self.nested > MAX_STACKS {
            let problem = format!(
                "nests more than {MAX_STACKS} stacks or {MAX_DEPTH} levels. Check each TemplateURL for a loop."
            );
            return Err(BadFile::new(&file.path, problem));
        }
        self.admit_template(file)
    }

    pub(crate) fn admit_template(&self, file: &TemplateFile) -> Result<(), BadFile> {
        file.template.root.count(&self.output).map_err(|excess| too_large(file, excess))
    }

    /// Counts the resources' tags against the limit. Each resource also gets a copy of the stack's tags.
    pub(crate) fn admit_resources(
        &self,
        file: &TemplateFile,
        resources: &Declarations,
        stack_tags: &Tags,
        partial_tags: &PartialTags,
    ) -> Result<(), BadFile> {
        let count = |text: &str| self.output.count(text).map_err(|excess| too_large(file, excess));
        for resource in resources.values() {
            let in_part = partial_tags.iter().map(|(key, part)| (key, &part.text));
            for (key, value) in stack_tags.iter().chain(in_part) {
                count(key)?;
                count(value)?;
            }
            for (key, value) in &resource.tags.entries {
                count(key)?;
                match value {
                    TagValue::Unknown(why) => count(why)?,
                    value => count(value.shown().unwrap_or_default())?,
                }
            }
        }
        Ok(())
    }
}

fn too_large(file: &TemplateFile, excess: TooLarge) -> BadFile {
    let problem = format!("with their tags, the stacks of its tree hold {excess}.");
    BadFile::new(&file.path, problem + " Check the nested templates one by one.")
}
