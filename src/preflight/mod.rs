//! `preflight`: a template or a Terraform plan, judged before it is deployed.

mod choices;
mod destination;
mod error;
mod overrides;
mod plan;
pub(crate) mod policy_file;
mod role_files;
pub(crate) mod sources;
mod tree;
mod written_role;

use destination::Destination;
use error::PreflightError;
pub(crate) use overrides::Overrides;
pub(crate) use role_files::RoleFiles;
use sources::Source;
use tree::Tree;
use written_role::WrittenRole;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use strum::VariantArray;

use crate::aws::Aws;
use crate::check;
use crate::document::file::{self, BadFile};
use crate::gather::{Collector, Gathered};
use crate::model::{
    Check, Declarations, FileId, Finding, Gap, GapKind, Kind, LiveTags, PrincipalSource, Request,
    StackReport, TagSource, Unchecked,
};
use crate::rules;
use crate::subject::{Evidence, Options, PlanSource, StackCall};
use crate::template::project::terraform::Plan;
use crate::template::project::{Deployment, Project, Settings, TemplateIndex, has_samconfig};

pub(crate) struct Preflight {
    /// Absent if AWS is not to be asked.
    collector: Option<Collector>,
    overrides: Overrides,
    options: Options,
}

/// One planned stack's report, and the evidence behind it.
pub(crate) struct Judged {
    pub evidence: Evidence,
    pub report: StackReport,
}

impl Preflight {
    pub(crate) fn new(aws: Option<Rc<Aws>>, overrides: Overrides) -> Self {
        let options =
            Options { requirements: Rc::clone(&overrides.requirements), ..Options::default() };
        Self { collector: aws.map(Collector::new), overrides, options }
    }

    /// A template that another one nests is reported only there, with its tags and parameters.
    pub(crate) async fn run(mut self, sources: Vec<Source>) -> Result<Vec<Judged>, PreflightError> {
        self.overrides.check_parameters(&sources)?;
        let mut by_source = Vec::new();
        for Source { path, project, is_named, index } in sources {
            let stacks = match self.project(&path, project, &index, is_named).await {
                Err(PreflightError::File(problem)) if !is_named => {
                    vec![self.broken(&path, plan::file_id(&path), &problem)]
                }
                stacks => stacks?,
            };
            by_source.push((path, stacks));
        }
        let mut nested = BTreeSet::new();
        for (path, stacks) in &by_source {
            let files = stacks
                .iter()
                .filter(|it| it.report.nested_in.is_some())
                .flat_map(|it| &it.report.file);
            // A template with a samconfig file of its own is deployed by itself too.
            let is_own_project = |it: &Path| it.parent() != path.parent() && has_samconfig(it);
            let files =
                files.map(Path::new).filter(|it| !is_own_project(it)).map(file::portable_path);
            nested.extend(files.filter(|nested| *nested != file::portable_path(path)));
        }
        by_source.retain(|(path, _)| !nested.contains(&file::portable_path(path)));
        Ok(by_source.into_iter().flat_map(|(_, stacks)| stacks).collect())
    }

    async fn project(
        &mut self,
        path: &Path,
        project: Result<Project, BadFile>,
        index: &TemplateIndex,
        is_strict: bool,
    ) -> Result<Vec<Judged>, PreflightError> {
        match project? {
            Project::Terraform(terraform) => Ok(vec![self.terraform(path, terraform).await]),
            Project::Stacks(deployments) => {
                let mut results = Vec::new();
                for deployment in self.overrides.select(deployments)? {
                    results.extend(self.deployment(deployment, index, is_strict).await?);
                }
                Ok(results)
            }
        }
    }

    async fn terraform(&self, path: &Path, Plan { declarations, live_tags }: Plan) -> Judged {
        let destination = Destination::offline(path, &Settings::default(), &Overrides::default());
        let source = PlanSource::Terraform(plan::file_without_lines(path, plan::file_id(path)));
        let planned = plan::planned(source, &destination, declarations);
        let mut evidence = plan::evidence(planned, &destination);
        for (address, tags) in live_tags {
            evidence.answers.live_tags.insert(address, Ok(LiveTags::new(tags, TagSource::Service)));
        }
        self.judge(evidence, &destination, None).await
    }

    /// A stack and those nested in it.
    async fn deployment(
        &self,
        Deployment { source, settings }: Deployment,
        index: &TemplateIndex,
        is_strict: bool,
    ) -> Result<Vec<Judged>, PreflightError> {
        let aws = self.collector.as_ref().map(|collector| &*collector.aws);
        let mut destination =
            Destination::resolve(aws, &source.path, &settings, &self.overrides).await?;
        let role = self.overrides.written_role(&destination.stack.location);
        if let Some(role) = &role {
            destination.requested_role = Some(role.arn.clone());
            destination.stack_call = Some(StackCall { caller: None });
        }
        let mut id = plan::file_id(&source.path);
        let environment = self.overrides.environment_of(&source.path, &settings);
        if let Some(environment) = &environment {
            id = id.in_environment(environment);
        }
        let tree =
            Tree { preflight: self, settings: &settings, index, role: role.as_ref(), is_strict };
        let mut tried = Vec::new();
        let all_choices = choices::all(&source, &destination.scope);
        let sources = itertools::repeat_n(source, all_choices.len());
        for (choice, source) in all_choices.into_iter().zip(sources) {
            let mut destination = destination.clone();
            destination.scope.parameters.extend(choice.clone());
            tried.push((choice, tree.judge(source, id.clone(), destination).await?));
        }
        let mut stacks = choices::merge(tried);
        for judged in &mut stacks {
            judged.report.environment.clone_from(&environment);
        }
        Ok(stacks)
    }

    async fn judge(
        &self,
        mut evidence: Evidence,
        destination: &Destination,
        role: Option<&WrittenRole>,
    ) -> Judged {
        if let Some(role) = role {
            role.answer_needs(&mut evidence, &self.options);
        }
        let request = Request::new(destination.stack.clone());
        let mut stacks = [Gathered { request, evidence, session: destination.session.clone() }];
        if let Some(collector) = &self.collector {
            Box::pin(check::answer_needs(collector, &mut stacks, &self.options)).await;
        }
        let [Gathered { evidence, .. }] = stacks;
        let mut report = rules::judge(&evidence, &self.options);
        if let Some(principal) = report.principal.as_mut().filter(|_| role.is_some()) {
            principal.source = PrincipalSource::PolicyFile;
        }
        // A deployed stack's ids are also those in the function's table.
        if destination.current.is_none() {
            report.findings.iter_mut().for_each(Finding::narrow_id);
        }
        Judged { report, evidence }
    }

    /// The entry for a file that cannot be read as a template.
    fn broken(&self, path: &Path, id: FileId, problem: &BadFile) -> Judged {
        let destination = Destination::offline(path, &Settings::default(), &Overrides::default());
        let file = plan::file_without_lines(path, id);
        let gap = Gap::new(GapKind::Invalid, problem.to_string());
        let unchecked = Unchecked {
            position: Some(file.position(None)),
            ..Unchecked::new(Check::Stack, None, gap)
        };
        let planned = plan::planned(PlanSource::Template(file), &destination, Declarations::new());
        let evidence = plan::evidence(planned, &destination);
        let mut report = StackReport {
            unchecked: vec![unchecked],
            is_partly_counted: true,
            skipped: None,
            ..rules::judge(&evidence, &self.options)
        };
        report.coverage.exclude(Kind::VARIANTS, None);
        Judged { report, evidence }
    }
}
