//! What `preflight` reads: a template, a SAM project, a CDK assembly, a Serverless package or Terraform's JSON.

mod cdk;
mod deployment;
pub(crate) mod discover;
mod index;
mod listing;
mod pair_lines;
mod samconfig;
pub(crate) mod serverless;
pub(crate) mod terraform;
mod terraform_inner;
mod tree;
pub(crate) mod values;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::document::file::{self, BadFile};

pub(crate) use deployment::{Deployment, Settings, TemplateFile, WHAT_TO_GIVE};
pub(crate) use index::TemplateIndex;
pub(crate) use samconfig::DEFAULT_ENVIRONMENT;
pub(crate) use tree::TreeLimits;

const USUAL_FILES: [&str; 7] = [
    "manifest.json",
    "cdk.out/manifest.json",
    "template.yaml",
    "template.yml",
    "template.json",
    serverless::STATE,
    ".serverless/serverless-state.json",
];
const BINARY_PLAN: &str = "is a zip file, as Terraform's binary plans are. Give the output of `terraform show -json` on it.";

pub(crate) enum Project {
    Stacks(Vec<Deployment>),
    Terraform(terraform::Plan),
}

impl Project {
    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        matches!(self, Self::Stacks(all) if all.iter().any(|stack| stack.source.template.has_parameter(name)))
    }
}

/// The file that stands for a project's folder, where only one deployment is meant.
pub(crate) fn main_file(folder: &Path) -> Option<PathBuf> {
    USUAL_FILES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Whether a samconfig file applies to this template.
pub(crate) fn has_samconfig(template: &Path) -> bool {
    samconfig::file_beside(template).is_some()
}

/// `config_env` is the environment to take from a samconfig file.
pub(crate) fn read(path: &Path, config_env: Option<&str>) -> Result<Project, BadFile> {
    if serverless::is_package(path) {
        return Ok(Project::Stacks(vec![serverless::deployment(path)?]));
    }
    let text = file::read(path)
        .map_err(|error| if is_zip(path) { BadFile::new(path, BINARY_PLAN) } else { error })?;
    let json: Option<Value> =
        if may_be_other_json(&text) { serde_json::from_str(&text).ok() } else { None };
    match json {
        Some(json) if terraform::is_terraform(&json) => terraform::read(&json)
            .map(Project::Terraform)
            .map_err(|problem| BadFile::new(path, problem)),
        Some(json) if json.get("artifacts").is_some() => {
            cdk::deployments(path).map(Project::Stacks)
        }
        _ => {
            let source = TemplateFile::parse(path, text)?;
            let environments = samconfig::beside(path, config_env)?;
            let sources = itertools::repeat_n(source, environments.len());
            let deployments =
                sources.zip(environments).map(|(source, settings)| Deployment { source, settings });
            Ok(Project::Stacks(deployments.collect()))
        }
    }
}

/// Whether `text` is JSON with no `Resources`, found out without building a template twice.
fn may_be_other_json(text: &str) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Top {
        resources: Option<IgnoredAny>,
    }
    serde_json::from_str::<Top>(text).is_ok_and(|top| top.resources.is_none())
}

fn is_zip(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"PK\x03\x04"
}
