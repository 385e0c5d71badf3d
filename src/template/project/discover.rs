//! Finds what there is to check below a folder, and tells templates from other files.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use itertools::Itertools;

use super::{cdk, serverless};
use crate::document::{Node, file, patterns};

const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "template", "cfn"];
const APP_CONFIGS: [&str; 4] = ["cdk.json", "serverless.yml", "serverless.yaml", "serverless.ts"];
/// These hold other people's templates, or copies of the project's own.
const NEVER_ENTERED: [&str; 6] =
    [".git", "node_modules", "site-packages", ".aws-sam", ".terraform", ".terragrunt-cache"];

patterns! {
    // For a file that cannot be parsed.
    TEMPLATE_SIGN = r#"(?m)^(\{?\s*")?AWSTemplateFormatVersion"?\s*:|^(\{?\s*")?Resources"?\s*:(?s:.*?)Type"?\s*:\s*["']?AWS::"#;
    TERRAFORM_SIGN = r#"\A\s*\{\s*"format_version"\s*:"#;
    SERVERLESS_VARIABLE = r"\$\{(self|opt|sls|env|param|cf|ssm):|\$\{file\(";
}

/// The templates below `folder`, with the main file of each CDK assembly and Serverless package.
pub(crate) fn projects_below(folder: &Path) -> Vec<PathBuf> {
    if let Some(main_file) = main_file_of_output(folder) {
        return vec![main_file];
    }
    let mut found = Vec::new();
    for entry in walk(folder) {
        match entry {
            Ok(entry) if entry.path().is_dir() => found.extend(outputs_in(entry.path())),
            Ok(entry) if is_template(entry.path()) => found.push(entry.into_path()),
            Ok(_) => {}
            // A folder that cannot be listed may hold templates, so it is reported like a broken file.
            Err(ignore::Error::WithPath { path, err }) if err.is_io() => found.push(path),
            Err(_) => {}
        }
    }
    found.into_iter().map(without_leading_dot).sorted().collect()
}

/// The config files of the CDK apps and Serverless services below `folder` that have no templates yet.
pub(crate) fn unbuilt_below(folder: &Path) -> Vec<PathBuf> {
    let mut unbuilt = Vec::new();
    for entry in walk(folder).flatten() {
        let path = entry.into_path();
        // Some of SAM's templates are called serverless.yml too.
        if APP_CONFIGS.iter().any(|name| path.ends_with(name))
            && !is_template(&path)
            && !path.parent().is_some_and(has_output)
        {
            unbuilt.push(without_leading_dot(path));
        }
    }
    unbuilt.sort();
    unbuilt
}

/// Whether a file, such as one of those that a commit changes, is one that `preflight` reads.
pub(crate) fn is_project_file(path: &Path) -> bool {
    let is_terraform = || file::read(path).is_ok_and(|text| TERRAFORM_SIGN.is_match(&text));
    is_template(path) || cdk::is_manifest(path) || serverless::is_package(path) || is_terraform()
}

/// Finds a nested template by the end of its URL. The folder is listed when that is first needed.
pub(crate) struct TemplateIndex {
    folder: PathBuf,
    files: OnceCell<Vec<PathBuf>>,
}

impl TemplateIndex {
    /// For the folder that `path` is, or is in.
    pub(crate) fn around(path: &Path) -> Self {
        let folder = if path.is_dir() { Some(path) } else { path.parent() };
        let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
        Self { folder: folder.unwrap_or(Path::new(".")).to_owned(), files: OnceCell::new() }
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
        let files = self.files.get_or_init(|| {
            walk(&self.folder).flatten().map(|it| without_leading_dot(it.into_path())).collect()
        });
        let parent = file::portable_path(parent);
        let named = files.iter().filter(|path| path.ends_with(end));
        named.filter(|path| file::portable_path(path) != parent && is_template(path)).collect()
    }
}

fn shared_segments(path: &Path, url_end: &[String]) -> usize {
    let pairs = path.iter().rev().zip(url_end);
    pairs.take_while(|(of_path, of_url)| *of_path == of_url.as_str()).count()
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

fn has_output(app: &Path) -> bool {
    walk(app).flatten().any(|entry| entry.path().is_dir() && !outputs_in(entry.path()).is_empty())
}

/// The assemblies and packages directly in `folder`. They count although Git mostly ignores them.
fn outputs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| main_file_of_output(&entry.path())).collect()
}

/// The file to read, if `folder` is a CDK assembly or a Serverless package.
fn main_file_of_output(folder: &Path) -> Option<PathBuf> {
    let (manifest, state) = (folder.join(cdk::MANIFEST), folder.join(serverless::STATE));
    if cdk::is_manifest(&manifest) {
        Some(manifest)
    } else if state.is_file() {
        Some(state)
    } else {
        None
    }
}

/// Whether the file is meant as a template, even if it is broken.
fn is_template(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if !path.is_file() || !EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return false;
    }
    let Ok(text) = file::read_lossy(path) else {
        // A file that cannot be opened may be a template. One that is empty or no text is none.
        return std::fs::File::open(path).is_err();
    };
    if !text.contains("Resource") && !text.contains("AWSTemplateFormatVersion") {
        return false;
    }
    match Node::parse(&text) {
        Ok(root) if root.get("AWSTemplateFormatVersion").is_some() => true,
        Ok(root) => has_resources_of_aws(&root) && !is_serverless_fragment(path, &text),
        Err(_) => TEMPLATE_SIGN.is_match(&text) && !is_serverless_fragment(path, &text),
    }
}

/// A file that a serverless.yml includes looks like a template, but only the package holds its values.
fn is_serverless_fragment(path: &Path, text: &str) -> bool {
    let has_service = |folder: &Path| {
        let config = folder.join("serverless");
        ["yml", "yaml", "json", "js", "ts"].iter().any(|it| config.with_extension(it).is_file())
    };
    SERVERLESS_VARIABLE.is_match(text) && path.ancestors().skip(1).any(has_service)
}

fn has_resources_of_aws(root: &Node) -> bool {
    // With a slip such as `Resource` or `type` it is a broken template, and must not pass for another sort of file.
    let Some(resources) = root.get("Resources").or(root.get("Resource")) else { return false };
    // Alibaba Cloud's templates have the same shape.
    let is_of_aws = |type_name: &str| type_name.contains("::") && !type_name.starts_with("ALIYUN");
    let mut types =
        resources.entries().filter_map(|(_, it)| it.text_of("Type").or(it.text_of("type")));
    root.get("Transform").is_some() || types.any(is_of_aws)
}

fn without_leading_dot(path: PathBuf) -> PathBuf {
    path.strip_prefix(".").map_or_else(|_| path.clone(), Path::to_owned)
}
