//! What the user says about a deployment. It overrides the project and the deployed stack.

use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;

use super::error::PreflightError;
use super::role_files::RoleFiles;
use super::sources::Source;
use super::written_role::WrittenRole;
use crate::model::{Arn, Location, Requirements, Tags};
use crate::template::project::values::Pairs;
use crate::template::project::{DEFAULT_ENVIRONMENT, Deployment, Settings, has_samconfig};

#[derive(Default)]
pub(crate) struct Overrides {
    pub role: Option<Arn>,
    /// The role's policies, if they are not to be asked of IAM.
    pub role_files: Option<RoleFiles>,
    /// The stack that is to be updated.
    pub deployed: Option<String>,
    pub stack_name: Option<String>,
    pub region: Option<String>,
    /// The environment to take from samconfig files.
    pub config_env: Option<String>,
    pub tags: Option<Tags>,
    pub parameters: Pairs,
    /// The parameters that were typed, not read from a file that other templates may share.
    pub typed_parameters: Vec<String>,
    pub requirements: Rc<Requirements>,
}

impl Overrides {
    /// Of an assembly's stacks, the one with the given id, or else those with that name.
    pub(crate) fn select(
        &mut self,
        mut deployments: Vec<Deployment>,
    ) -> Result<Vec<Deployment>, PreflightError> {
        if let Some(wanted) = self.name() {
            let has_id = |stack: &Deployment| stack.settings.aliases.contains(&wanted);
            let has_name = |stack: &Deployment| stack.settings.stack_name.as_ref() == Some(&wanted);
            if deployments.iter().any(has_id) {
                deployments.retain(has_id);
                self.rename(
                    &wanted,
                    deployments.first().and_then(|stack| stack.settings.stack_name.as_ref()),
                );
            } else if deployments.iter().any(has_name) {
                deployments.retain(has_name);
            } else if deployments.iter().all(|stack| stack.settings.environment.is_some()) {
                // No environment deploys that stack. If it exists, it brings its own settings.
                if self.deployed.is_some() {
                    deployments.truncate(1);
                    for stack in &mut deployments {
                        stack.settings = Settings::default();
                    }
                }
            } else if deployments.len() > 1 {
                let names = deployments.iter().flat_map(|stack| {
                    stack.settings.aliases.first().into_iter().chain(&stack.settings.stack_name)
                });
                return Err(PreflightError::NotInAssembly(wanted, names.unique().join(", ")));
            }
        }
        Ok(deployments)
    }

    /// The same whether the environment was chosen or is one of several, so that one baseline serves both.
    pub(super) fn environment_of(&self, template: &Path, settings: &Settings) -> Option<String> {
        match &self.config_env {
            Some(name) if name != DEFAULT_ENVIRONMENT && has_samconfig(template) => {
                Some(name.clone())
            }
            _ => settings.environment.clone(),
        }
    }

    /// A parameter that was typed must belong to some template.
    pub(super) fn check_parameters(&self, sources: &[Source]) -> Result<(), PreflightError> {
        match self.typed_parameters.iter().find(|name| !self.is_parameter_of(sources, name)) {
            Some(name) => Err(PreflightError::NoSuchParameter(name.clone())),
            None => Ok(()),
        }
    }

    pub(crate) fn is_parameter_of(&self, sources: &[Source], name: &str) -> bool {
        sources.iter().flat_map(|source| &source.project).any(|it| it.has_parameter(name))
            || self.role_files.as_ref().is_some_and(|files| files.has_parameter(name))
    }

    pub(super) fn written_role(&self, location: &Location) -> Option<WrittenRole> {
        Some(self.role_files.as_ref()?.role(self.role.as_ref(), location, &self.parameters))
    }

    /// Puts a stack's name in place of the id that it was chosen by.
    fn rename(&mut self, id: &str, name: Option<&String>) {
        for given in [&mut self.deployed, &mut self.stack_name] {
            if given.as_deref() == Some(id) {
                *given = name.cloned();
            }
        }
    }

    pub(crate) fn name(&self) -> Option<String> {
        let given = self.deployed.as_ref().or(self.stack_name.as_ref())?;
        Some(given.parse::<Arn>().map_or_else(|_| given.clone(), |arn| arn.stack_name().to_owned()))
    }
}
