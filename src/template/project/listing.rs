//! The files below a folder that may be the project's own.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::{cdk, serverless};

/// These hold other people's templates, or copies of the project's own.
const NEVER_ENTERED: [&str; 6] =
    [".git", "node_modules", "site-packages", ".aws-sam", ".terraform", ".terragrunt-cache"];

#[derive(Default)]
pub(super) struct Listing {
    /// Without those inside an assembly or a package.
    pub files: Vec<PathBuf>,
    /// The main file of each CDK assembly and Serverless package.
    pub outputs: Vec<PathBuf>,
    pub unreadable_folders: Vec<PathBuf>,
}

impl Listing {
    pub(super) fn of(folder: &Path) -> Self {
        let mut listing = Self::default();
        for entry in walk(folder) {
            match entry {
                Ok(entry) if entry.path().is_dir() => {
                    listing
                        .outputs
                        .extend(outputs_in(entry.path()).into_iter().map(without_leading_dot));
                }
                Ok(entry) => listing.files.push(without_leading_dot(entry.into_path())),
                Err(ignore::Error::WithPath { path, err }) if err.is_io() => {
                    listing.unreadable_folders.push(without_leading_dot(path));
                }
                Err(_) => {}
            }
        }
        listing
    }
}

/// Honours the project's `.gitignore` files and not a user's own, so that every machine finds the same.
fn walk(folder: &Path) -> ignore::Walk {
    WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(true)
        .parents(true)
        .require_git(is_in_repository(folder))
        .filter_entry(is_entered)
        .build()
}

/// In a repository, the `.gitignore` files above its root do not apply.
fn is_in_repository(folder: &Path) -> bool {
    let absolute = folder.canonicalize().unwrap_or_default();
    absolute.ancestors().any(|folder| folder.join(".git").exists())
}

fn is_entered(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    !is_folder || !(is_never_entered(entry.path()) || main_file_of_output(entry.path()).is_some())
}

fn is_never_entered(folder: &Path) -> bool {
    NEVER_ENTERED.iter().any(|name| folder.ends_with(name))
}

/// The assemblies and packages directly in `folder`. They count although Git mostly ignores them.
fn outputs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| main_file_of_output(&entry.path())).collect()
}

/// The file to read, if `folder` is a CDK assembly or a Serverless package.
pub(super) fn main_file_of_output(folder: &Path) -> Option<PathBuf> {
    let (manifest, state) = (folder.join(cdk::MANIFEST), folder.join(serverless::STATE));
    if cdk::is_manifest(&manifest) {
        Some(manifest)
    } else if state.is_file() {
        Some(state)
    } else {
        None
    }
}

fn without_leading_dot(path: PathBuf) -> PathBuf {
    path.strip_prefix(".").map_or_else(|_| path.clone(), Path::to_owned)
}
