//! `tagwarden preflight`

use std::path::{Path, PathBuf};

use super::baseline::BaselineOptions;
use super::forecast::{self, ForecastOptions};
use super::options::AwsOptions;
use super::report::ReportOptions;
use super::requirements::RequirementOptions;
use super::selection::{MANY, ManyStacks, NOT_WITH_NAMES};
use super::{Exit, Failure, fix_policy, terminal};
use crate::fix::Diagnosed;
use crate::fix::policy::GrantScope;
use crate::iam::principal_arn;
use crate::model::{GivenRole, Report, some_of};
use crate::output;
use crate::preflight::sources::{self, Reach, Source};
use crate::preflight::{Overrides, Preflight, RoleFiles};
use crate::subject::Options;
use crate::template::project::Project;
use crate::template::project::values::{self, Holds, Values};

/// The options that describe a template's deployment.
const FOR_TEMPLATES: [&str; 12] = [
    "paths",
    "role_policy",
    "only_templates",
    "baseline",
    "write_baseline",
    "tag",
    "tags",
    "parameter",
    "parameters",
    "stack_name",
    "config_env",
    "offline",
];
const EXPECTED_ARN: &str =
    "expected a role's or a user's ARN, such as arn:aws:iam::111122223333:role/deploy";

#[derive(clap::Args)]
#[command(mut_group("change", |change| change.conflicts_with_all(FOR_TEMPLATES)))]
pub(crate) struct Args {
    /// A folder to search, a CloudFormation or SAM template, a CDK assembly, a Serverless package, or the output of `terraform show -json`
    #[arg(value_name = "PATH", required_unless_present = "change", required_unless_present_any = MANY, conflicts_with_all = MANY, conflicts_with = "exclude_stacks")]
    paths: Vec<PathBuf>,
    /// The role or user that will deploy, or that will update the stack set. A forecast also takes a role's name, for each account [default: the project's, or the stack's]
    #[arg(long, value_name = "ARN", value_parser = given_role)]
    role: Option<GivenRole>,
    /// Check permissions without AWS, against this policy document or the role TEMPLATE#LogicalId. Repeat it for more documents
    #[arg(long, value_name = "FILE", conflicts_with_all = ["stack", "policy", "tag_policy"])]
    role_policy: Vec<String>,
    /// Skip the given files that are no templates, and report a broken one as unchecked
    #[arg(long)]
    only_templates: bool,
    /// A stack tag. Given tags replace the project's and the deployed stack's, as in a deployment
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::pair)]
    tag: Vec<(String, String)>,
    /// Stack tags from a file that the AWS CLI or CodePipeline takes
    #[arg(long, value_name = "FILE")]
    tags: Option<PathBuf>,
    /// A parameter's value
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::pair)]
    parameter: Vec<(String, String)>,
    /// Parameters from a file that the AWS CLI or CodePipeline takes
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
    /// Check it as an update of this deployed stack, with its role, tags and parameters. A forecast takes several
    #[arg(long, value_name = "NAME", conflicts_with_all = NOT_WITH_NAMES)]
    stack: Vec<String>,
    /// The name of a stack that does not exist yet, for policies that are scoped to it
    #[arg(long, value_name = "NAME", conflicts_with = "stack")]
    stack_name: Option<String>,
    /// The environment in samconfig.toml [default: default, or else each one]
    #[arg(long, value_name = "NAME")]
    config_env: Option<String>,
    /// Make no call to AWS, although the project names a role
    #[arg(long, conflicts_with_all = ["role", "stack", "policy", "tag_policy"])]
    offline: bool,
    /// Print the policy that would clear the findings, as `fix policy` does, in place of the report
    #[arg(long, value_enum, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text", conflicts_with_all = ["baseline", "write_baseline"])]
    pub policy: Option<fix_policy::Format>,
    /// What that policy's grants cover
    #[arg(long, value_enum, default_value = "name", requires = "policy")]
    scope: GrantScope,
    #[command(flatten)]
    forecast: ForecastOptions,
    #[command(flatten)]
    many: ManyStacks,
    #[command(flatten)]
    requirements: RequirementOptions,
    #[command(flatten)]
    pub output: ReportOptions,
    #[command(flatten)]
    baseline: BaselineOptions,
}

impl Args {
    /// The first of the given options that means something only to CloudFormation.
    fn option_for_stacks(&self) -> Option<&'static str> {
        let options = [
            ("--role", self.role.is_some()),
            ("--role-policy", !self.role_policy.is_empty()),
            ("--stack", !self.stack.is_empty()),
            ("--stack-name", self.stack_name.is_some()),
            ("--tag", !self.tag.is_empty()),
            ("--tags", self.tags.is_some()),
            ("--parameter", !self.parameter.is_empty()),
            ("--parameters", self.parameters.is_some()),
            ("--config-env", self.config_env.is_some()),
            ("--policy", self.policy.is_some()),
            ("--tag-policy", self.requirements.tag_policy),
        ];
        let (name, _) = options.into_iter().find(|(_, is_given)| *is_given)?;
        Some(name)
    }

    fn reach(&self) -> Reach {
        if !self.stack.is_empty() || self.stack_name.is_some() {
            Reach::OneProject
        } else if self.only_templates {
            Reach::OnlyTemplates
        } else {
            Reach::Everything
        }
    }
}

fn given_role(text: &str) -> Result<GivenRole, &'static str> {
    let is_of_name = |it: char| it.is_ascii_alphanumeric() || "+=,.@_-".contains(it);
    if !text.is_empty() && text.chars().all(is_of_name) {
        return Ok(GivenRole::Name(text.to_owned()));
    }
    let arn = text.parse().ok().and_then(|arn| principal_arn::without_session(&arn));
    arn.map(GivenRole::Arn).ok_or(EXPECTED_ARN)
}

pub(crate) async fn run(args: Args, aws: &AwsOptions) -> Result<Exit, Failure> {
    if args.paths.is_empty() {
        let Args { forecast, stack, many, role, requirements, policy, scope, output, .. } = args;
        let args =
            forecast::Args { forecast, stack, many, role, requirements, policy, scope, output };
        return forecast::run(args, aws).await;
    }
    let baseline = args.baseline.read()?;
    let sources =
        sources::read(&args.paths, args.reach(), args.config_env.as_deref(), warn_of_unbuilt_apps)?;
    if args.stack.len() > 1 || (sources.len() > 1 && !args.stack.is_empty()) {
        return Err(
            "one template is the update of one stack. Give one PATH and one --stack.".into()
        );
    }
    if let Some(plan) = sources.iter().find(|it| matches!(it.project, Ok(Project::Terraform(_))))
        && let Some(option) = args.option_for_stacks()
    {
        let path = plan.path.display();
        return Err(
            format!("{path}: only Terraform's own tags are checked. Leave out {option}.").into()
        );
    }
    let is_offline = args.offline || !args.role_policy.is_empty();
    let connection = if is_offline { None } else { Some(aws.connect().await) };
    let overrides = overrides(&args, aws, &sources)?;
    let results = Preflight::new(connection.clone(), overrides).run(sources).await?;
    let (evidence, reports): (Vec<_>, Vec<_>) =
        results.into_iter().map(|judged| (judged.evidence, judged.report)).unzip();
    let mut report = Report::new(reports);
    let Some((format, aws)) = args.policy.zip(connection) else {
        args.output.suppress(&mut report);
        baseline.apply(&mut report)?;
        return args.output.print(report, None);
    };
    if report.stacks.iter().all(|stack| stack.principal.is_none() && stack.unchecked.is_empty()) {
        return Err("--policy needs a role. Pass --role ARN.".into());
    }
    args.output.suppress(&mut report);
    let options = &Options::default();
    let diagnosed = |(evidence, report)| Diagnosed { evidence, report, options };
    let stacks: Vec<_> = evidence.iter().zip(&report.stacks).map(diagnosed).collect();
    fix_policy::print_for_report(&aws, &stacks, &report, format, args.scope, &args.output).await
}

/// What the options set in place of the project's own settings.
fn overrides(args: &Args, aws: &AwsOptions, sources: &[Source]) -> Result<Overrides, Failure> {
    let role = match &args.role {
        Some(GivenRole::Arn(arn)) => Some(arn.clone()),
        Some(GivenRole::Name(_)) => return Err(format!("--role: {EXPECTED_ARN}").into()),
        None => None,
    };
    let mut overrides = Overrides {
        role,
        deployed: args.stack.first().cloned(),
        requirements: args.requirements.read()?,
        stack_name: args.stack_name.clone(),
        region: aws.region.clone(),
        config_env: args.config_env.clone(),
        typed_parameters: args.parameter.iter().map(|(name, _)| name.clone()).collect(),
        ..Overrides::default()
    };
    if !args.role_policy.is_empty() {
        overrides.role_files = Some(RoleFiles::read(&args.role_policy)?);
    }
    for (path, holds) in [(&args.parameters, Holds::Parameters), (&args.tags, Holds::Tags)] {
        let Some(path) = path else { continue };
        let found = values::read(path, holds)?;
        // Templates may share a parameter file, so a parameter that these lack is no error.
        for name in found.parameters.keys() {
            if !overrides.is_parameter_of(sources, name) {
                warn(path, &format!("no template has a parameter {name:?}, so it is ignored"));
            }
        }
        warn_of_joined_tags(path, &found);
        overrides.parameters.extend(found.parameters);
        overrides.tags = found.tags.or(overrides.tags);
    }
    overrides.parameters.extend(args.parameter.clone());
    if !args.tag.is_empty() {
        overrides.tags.get_or_insert_default().extend(args.tag.clone());
    }
    Ok(overrides)
}

/// A clean report must not seem to cover an app whose templates are yet to be generated.
fn warn_of_unbuilt_apps(folder: &Path, configs: &[&PathBuf]) {
    let configs = some_of(configs.iter().map(|config| config.display()));
    let advice = "run `cdk synth` or `serverless package` first";
    warn(folder, &format!("apps that are not built are not checked ({configs}); {advice}"));
}

fn warn_of_joined_tags(path: &Path, found: &Values) {
    let Some(tags) = &found.tags else { return };
    for (key, value) in tags {
        let holds_another_tag = value.split(' ').skip(1).any(|word| word.contains('='));
        if holds_another_tag {
            warn(
                path,
                &format!("tag {key:?} has the value {value:?}; several tags need a line each"),
            );
        }
    }
}

fn warn(path: &Path, mistake: &str) {
    let warning = format!("warning: {}: {mistake}.", path.display());
    terminal::remark(&(output::printable(&warning) + "\n"));
}
