//! A template on disk, and the settings that its project deploys it with.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::TemplateIndex;
use crate::document::file::{self, BadFile};
use crate::document::{BadTemplate, Node};
use crate::model::{Declarations, Excerpt, Finding, Kind, Tags};
use crate::template::{NestedStack, Scope, Template};

const SAM_TRANSFORM: &str = "AWS::Serverless-";

const LANGUAGE_EXTENSIONS: &str = "AWS::LanguageExtensions";
const MAX_EXCERPT_LINES: usize = 4;
const MAX_EXCERPT_WIDTH: usize = 400;
pub(crate) const WHAT_TO_GIVE: &str = "Give a CloudFormation or SAM template, a CDK assembly, a Serverless package, or the output of `terraform show -json`.";

/// A template, and what its project says about deploying it.
pub(crate) struct Deployment {
    pub source: TemplateFile,
    pub settings: Settings,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub stack_name: Option<String>,
    /// What a CDK assembly also calls the stack: its id, and its path in the app.
    pub aliases: Vec<String>,
    /// The role to deploy with. In a CDK assembly, its ARN may hold `${AWS::AccountId}` and other pseudo parameters.
    pub role: Option<String>,
    /// The role that calls CloudFormation, in the same form.
    pub caller: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    pub tags: Option<Tags>,
    pub parameters: BTreeMap<String, String>,
    /// The file behind each of CDK's asset hashes.
    pub assets: BTreeMap<String, PathBuf>,
    /// Its name, if it is one of several in a samconfig file that are each checked.
    pub environment: Option<String>,
}

#[derive(Clone)]
pub(crate) struct TemplateFile {
    pub path: PathBuf,
    text: String,
    pub template: Template,
    pub lines: BTreeMap<String, usize>,
    /// The parts, by logical id, that cannot be checked, and why.
    pub unexpanded: Vec<(Option<String>, String)>,
}

impl TemplateFile {
    /// Reads a file that a project names as a template, which may be empty.
    pub(crate) fn read(path: &Path) -> Result<Self, BadFile> {
        let text = file::read_document(path)?;
        let template = Node::parse(&text).and_then(Template::new);
        Self::new(path, text, template)
    }

    /// Parses a file that may not be a template at all.
    pub(super) fn parse(path: &Path, text: String) -> Result<Self, BadFile> {
        let template = Template::parse(&text);
        let mut file = Self::new(path, text, template)?;
        if file.template.is_empty() {
            file.unexpanded.push((None, "it declares no resources".into()));
        }
        Ok(file)
    }

    fn new(
        path: &Path,
        text: String,
        template: Result<Template, BadTemplate>,
    ) -> Result<Self, BadFile> {
        let template = template.map_err(|error| BadFile::new(path, why_unusable(&text, &error)))?;
        Ok(Self {
            path: path.to_owned(),
            text,
            lines: template.lines(),
            template,
            unexpanded: Vec::new(),
        })
    }

    /// Expands the template's loops and SAM's types, which can depend on parameters.
    pub(crate) fn expand(mut self, scope: &Scope) -> Result<Self, BadFile> {
        let broken = |error| BadFile::new(&self.path, format!("{error}. Correct it there."));
        let mut has_loops = false;
        let mut is_sam = false;
        for name in self.template.transforms() {
            match name {
                LANGUAGE_EXTENSIONS => has_loops = true,
                _ if name.starts_with(SAM_TRANSFORM) => is_sam = true,
                _ => self
                    .unexpanded
                    .push((None, format!("transform {name} cannot be expanded here; check the output of `aws cloudformation get-template --template-stage Processed`"))),
            }
        }
        if has_loops {
            self.template = self.template.expand_loops(scope).map_err(broken)?;
            self.lines.extend(self.template.lines());
        }
        if !is_sam && self.template.has_sam_resources() {
            let why = "it has SAM's resources and no Transform: AWS::Serverless-2016-10-31, which CloudFormation needs; it is checked as if it had";
            self.unexpanded.push((None, why.into()));
            is_sam = true;
        }
        if is_sam {
            let (template, parts) = self.template.expand_sam(scope).map_err(broken)?;
            self.unexpanded.extend(parts.into_iter().map(|(id, reason)| (Some(id), reason)));
            self.lines.extend(template.lines());
            self.template = template;
        }
        let unknown = self.template.unknown_parts();
        self.unexpanded.extend(unknown.map(|(id, why)| (Some(id.to_owned()), why.to_owned())));
        Ok(self)
    }

    /// Gives each finding the lines that it is about.
    pub(crate) fn add_excerpts(&self, findings: &mut [Finding]) {
        let text = LazyCell::new(|| self.text.lines().collect::<Vec<_>>());
        for Finding { kind, logical_id, tag_keys, position, .. } in findings {
            let Some(id) = logical_id else { continue };
            let Some(position) = position else { continue };
            let mut span = position.line.map(|line| line..=line);
            if *kind == Kind::InvalidTag || !tag_keys.is_empty() {
                let key = tag_keys.first().map(String::as_str);
                span = self.template.lines_of_tag(id, key).or(span);
            }
            position.excerpt = span.and_then(|span| excerpt(&text, span));
        }
    }

    pub(crate) fn declarations(&self, scope: &Scope) -> Result<Declarations, BadFile> {
        let too_large = |error| BadFile::new(&self.path, format!("{error}. Correct it there."));
        Ok(self.template.resolve(scope).map_err(too_large)?.declarations)
    }

    /// Where the template of one of its nested stacks is, or why it cannot be checked.
    pub(crate) fn nested_path(
        &self,
        stack: &NestedStack,
        settings: &Settings,
        index: &TemplateIndex,
    ) -> Result<PathBuf, String> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let local =
            stack.url.as_ref().filter(|url| !url.contains("://")).or(stack.asset_path.as_ref());
        let asset = settings.assets.iter().find(|(hash, _)| stack.url_source.contains(*hash));
        let path = match (local, asset) {
            (Some(name), _) => folder.join(name),
            (None, Some((_, path))) => path.clone(),
            (None, None) => return self.nested_path_by_name(stack, index),
        };
        if path.is_file() {
            return Ok(path);
        }
        if let Some(found) = local.and_then(|name| index.meant_by(Path::new(name), &self.path)) {
            return Ok(found.clone());
        }
        Err(format!("its template, {}, is not a file; build the project first", path.display()))
    }

    fn nested_path_by_name(
        &self,
        stack: &NestedStack,
        index: &TemplateIndex,
    ) -> Result<PathBuf, String> {
        const NOT_LOCAL: &str = "its template is not a local file";
        if stack.url_source.is_empty() {
            return Err(format!(
                "{NOT_LOCAL}; no option gives it, so accept this with --write-baseline"
            ));
        }
        let Some(name) = stack.url_end.first() else {
            return Err(format!("{NOT_LOCAL}, and its URL is not known; pass --parameter"));
        };
        match index.best_matches(&stack.url_end, &self.path)[..] {
            [only] => Ok(only.clone()),
            [] => Err(format!("{NOT_LOCAL}; give a folder that holds {name} as the PATH")),
            _ => Err(format!(
                "{NOT_LOCAL}, and several are called {name}; give a folder that holds only one as the PATH"
            )),
        }
    }
}

/// The first lines of `span`. A very wide line gives no excerpt: it is a whole generated template.
fn excerpt(file_lines: &[&str], span: RangeInclusive<usize>) -> Option<Excerpt> {
    let first_line = *span.start();
    let count = span.take(MAX_EXCERPT_LINES).count();
    let mut lines = Vec::new();
    for &line in file_lines.iter().skip(first_line.checked_sub(1)?).take(count) {
        if line.len() > MAX_EXCERPT_WIDTH {
            return None;
        }
        lines.push(line.to_owned());
    }
    Some(Excerpt { first_line, lines })
}

/// The error message, which tells a template with a fault from a file that is not a template.
fn why_unusable(text: &str, error: &BadTemplate) -> String {
    if !Node::parse(text).is_ok_and(|root| !Template::is_template(&root)) {
        return format!("{error}. Correct it there. {WHAT_TO_GIVE}");
    }
    match serde_json::from_str::<Value>(text) {
        // YAML accepts some invalid JSON, so a damaged plan gets this far.
        Err(error) if text.trim_start().starts_with('{') => {
            format!("is not valid JSON ({error}). {WHAT_TO_GIVE}")
        }
        _ => format!("is no template: it has no Resources section. {WHAT_TO_GIVE}"),
    }
}
