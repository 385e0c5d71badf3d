//! Judges a template and those that it nests.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::destination::Destination;
use super::error::PreflightError;
use super::written_role::WrittenRole;
use super::{Judged, Preflight, plan};
use crate::document::file::{self, BadFile};
use crate::gather;
use crate::model::{Declarations, FileId};
use crate::subject::StackView;
use crate::template::project::{Settings, TemplateFile, TemplateIndex, TreeLimits};

/// What the stacks of one tree share.
pub(super) struct Tree<'a> {
    pub preflight: &'a Preflight,
    pub settings: &'a Settings,
    pub index: &'a TemplateIndex,
    pub role: Option<&'a WrittenRole>,
    /// A broken nested template is an error, and not an entry of the report.
    pub is_strict: bool,
}

/// A template that is yet to be judged.
struct Waiting {
    source: Result<TemplateFile, (PathBuf, BadFile)>,
    id: FileId,
    destination: Destination,
    /// The logical ids that lead to it from the root.
    way: Vec<String>,
}

impl Tree<'_> {
    /// The root comes first.
    pub(super) async fn judge(
        &self,
        root: TemplateFile,
        id: FileId,
        destination: Destination,
    ) -> Result<Vec<Judged>, PreflightError> {
        let root_path = file::portable_path(&root.path);
        let mut waiting =
            VecDeque::from([Waiting { source: Ok(root), id, destination, way: Vec::new() }]);
        let mut limits = TreeLimits::default();
        let mut results = Vec::new();
        while let Some(Waiting { source, id, destination, way }) = waiting.pop_front() {
            let depth = way.len();
            let nested_in =
                if depth > 0 { Some(format!("{root_path}#{}", way.join("/"))) } else { None };
            let (source, declarations) = match expand(source, &destination).await {
                Ok(expanded) => expanded,
                Err((_, problem)) if self.is_strict => return Err(problem.into()),
                Err((path, problem)) => {
                    let mut judged = self.preflight.broken(&path, id, &problem);
                    judged.report.nested_in = nested_in;
                    results.push(judged);
                    continue;
                }
            };
            if depth > 0 && !source.template.transforms().is_empty() {
                limits.admit_template(&source)?;
            }
            limits.admit_resources(
                &source,
                &declarations,
                &destination.tags,
                &destination.partial_tags,
            )?;

            let mut unexpanded = source.unexpanded.clone();
            let mut children = Vec::new();
            for nested in source.template.nested_stacks(&destination.scope) {
                if !declarations.contains_key(&nested.logical_id) {
                    continue;
                }
                match source.nested_path(&nested, self.settings, self.index) {
                    Ok(path) => {
                        let child = TemplateFile::read(&path).map_err(|problem| (path, problem));
                        if let Ok(child) = &child {
                            limits.admit_nested(child, depth + 1)?;
                        }
                        children.push((nested, child));
                    }
                    Err(why) => unexpanded.push((Some(nested.logical_id), why)),
                }
            }
            let planned =
                plan::of_template(&source, id.clone(), &destination, declarations, unexpanded);
            let evidence = plan::evidence(planned, &destination);

            let view = StackView::new(&evidence, &self.preflight.options);
            for (nested, child) in children {
                if let Some(resource) = view.as_ref().and_then(|it| it.resource(&nested.logical_id))
                {
                    waiting.push_back(Waiting {
                        source: child,
                        id: id.nested(&nested.logical_id),
                        way: way.iter().chain([&nested.logical_id]).cloned().collect(),
                        destination: destination.child(nested, resource).await?,
                    });
                }
            }
            let mut judged = self.preflight.judge(evidence, &destination, self.role).await;
            source.add_excerpts(&mut judged.report.findings);
            judged.report.nested_in = nested_in;
            results.push(judged);
        }
        Ok(results)
    }
}

async fn expand(
    source: Result<TemplateFile, (PathBuf, BadFile)>,
    destination: &Destination,
) -> Result<(TemplateFile, Declarations), (PathBuf, BadFile)> {
    let source = source?;
    let path = source.path.clone();
    let scope = &destination.scope;
    let source = source.expand(scope).map_err(|problem| (path.clone(), problem))?;
    let with_exports = match &destination.session {
        Some(session) => gather::resolve(session, &source.template, scope.clone()).await.ok(),
        None => None,
    };
    let mut declarations = match with_exports {
        Some(declarations) => declarations,
        None => source.declarations(scope).map_err(|problem| (path, problem))?,
    };
    for (logical_id, _) in source.template.unknown_parts() {
        declarations.remove(logical_id);
    }
    Ok((source, declarations))
}
