//! Finds what there is to check below a folder, and the templates that others nest.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::discover::is_template;
use super::listing::{self, Listing};
use crate::document::file;

const APP_CONFIGS: [&str; 4] = ["cdk.json", "serverless.yml", "serverless.yaml", "serverless.ts"];

/// The folder is listed once, when that is first needed.
pub(crate) struct TemplateIndex {
    folder: PathBuf,
    listing: OnceCell<Listing>,
}

impl TemplateIndex {
    /// For the folder that `path` is, or is in.
    pub(crate) fn around(path: &Path) -> Self {
        let folder = if path.is_dir() { Some(path) } else { path.parent() };
        let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
        Self { folder: folder.unwrap_or(Path::new(".")).to_owned(), listing: OnceCell::new() }
    }

    fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| Listing::of(&self.folder))
    }

    /// The templates, with the main file of each CDK assembly and Serverless package.
    pub(crate) fn projects(&self) -> Vec<PathBuf> {
        if let Some(main_file) = listing::main_file_of_output(&self.folder) {
            return vec![main_file];
        }
        let Listing { files, outputs, unreadable_folders } = self.listing();
        let templates = files.iter().filter(|path| is_template(path));
        // A folder that cannot be listed may hold templates, so it is reported like a broken file.
        templates.chain(outputs).chain(unreadable_folders).cloned().sorted().collect()
    }

    /// The config files of the CDK apps and Serverless services that have no templates yet.
    pub(crate) fn unbuilt_apps(&self) -> Vec<&PathBuf> {
        let Listing { files, outputs, .. } = self.listing();
        let has_output = |app: &Path| outputs.iter().any(|output| output.starts_with(app));
        let configs =
            files.iter().filter(|path| APP_CONFIGS.iter().any(|name| path.ends_with(name)));
        // Some of SAM's templates are called serverless.yml too.
        configs
            .filter(|path| !is_template(path) && !path.parent().is_some_and(has_output))
            .sorted()
            .collect()
    }

    /// The templates, other than `parent`, whose paths end in the most segments of a URL.
    /// `url_end` starts with the file's name.
    pub(super) fn best_matches(&self, url_end: &[String], parent: &Path) -> Vec<&PathBuf> {
        let Some(file_name) = url_end.first() else { return Vec::new() };
        let named = self.templates_ending_in(Path::new(file_name), parent);
        named.into_iter().max_set_by_key(|path| shared_segments(path, url_end))
    }

    /// The only template that a path such as `../../shared/queue.yaml` can mean, when that is
    /// written for a build folder. A file's name alone is too common to go by.
    pub(super) fn meant_by(&self, relative: &Path, parent: &Path) -> Option<&PathBuf> {
        let from_above = relative.strip_prefix("..").ok()?;
        let end: PathBuf = from_above.iter().skip_while(|folder| *folder == "..").collect();
        match self.templates_ending_in(&end, parent)[..] {
            [only] if end.iter().count() > 1 => Some(only),
            _ => None,
        }
    }

    fn templates_ending_in(&self, end: &Path, parent: &Path) -> Vec<&PathBuf> {
        let parent = file::portable_path(parent);
        let named = self.listing().files.iter().filter(|path| path.ends_with(end));
        named.filter(|path| file::portable_path(path) != parent && is_template(path)).collect()
    }
}

fn shared_segments(path: &Path, url_end: &[String]) -> usize {
    let pairs = path.iter().rev().zip(url_end);
    pairs.take_while(|(of_path, of_url)| *of_path == of_url.as_str()).count()
}
