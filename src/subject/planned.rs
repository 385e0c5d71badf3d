//! A deployment that has not been made: the state before, the state after, and who would deploy.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Contents;
use crate::model::{
    Answer, Arn, Declarations, FileId, Finding, Forecast, Gap, HiddenTags, PartialTags, Position,
    SetMembership, Stack, Tags, Window,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Planned {
    pub source: PlanSource,
    /// Absent for a new stack, and for a change set, whose stack's old template is not read.
    pub before: Option<Before>,
    pub stack_name: Option<String>,
    /// The stack tags that it would deploy with.
    pub tags: Tags,
    pub hidden_tags: HiddenTags,
    pub partial_tags: PartialTags,
    /// Some of the tags that its parent gives it cannot be resolved.
    pub lacks_some_tags: bool,
    /// The deployed resources that it keeps, and the template that it would deploy.
    pub contents: Contents,
    pub unexpanded: Vec<Unexpanded>,
    pub deployer: Deployer,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PlanSource {
    Template(PlanFile),
    Terraform(PlanFile),
    /// With the stack as the change set would leave it.
    ChangeSet(Stack),
    /// A change of a deployed stack's tags, and of nothing else.
    Forecast {
        forecast: Rc<Forecast>,
        latest_operation: Option<Window>,
    },
}

/// A user's template or Terraform plan.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlanFile {
    pub id: FileId,
    /// As the command line reached it.
    pub path: String,
    pub portable_path: String,
    /// The line of each resource, by logical id.
    pub lines: BTreeMap<String, usize>,
}

/// The stack as it is deployed now.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Before {
    pub stack: Stack,
    pub declarations: Declarations,
}

/// A part that cannot be judged before the deployment runs, such as a macro's output.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unexpanded {
    pub logical_id: Option<String>,
    pub reason: String,
}

/// What is known of whoever would deploy.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Deployer {
    pub requested_role: Option<Arn>,
    /// The role of the deployed stack, or of its root.
    pub stored_role: Option<Arn>,
    /// Why the role that the project names cannot be asked about.
    pub role_gap: Option<Gap>,
    pub membership: Answer<Option<SetMembership>>,
    /// Absent for a nested stack, and for anything but a template.
    pub stack_call: Option<StackCall>,
    /// The stack is new, so with no role its permissions are left out, and are not unchecked.
    pub is_optional: bool,
}

/// The call to CloudFormation that would start a deployment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StackCall {
    /// The role that the project's tool calls as. Without one, the deployer stands in for the caller.
    pub caller: Option<Arn>,
}

impl Deployer {
    /// Whoever deploys `stack` again.
    pub(crate) fn of_stack(stack: &Stack, membership: Answer<Option<SetMembership>>) -> Self {
        Self {
            requested_role: None,
            stored_role: stack.role.clone(),
            role_gap: None,
            membership,
            stack_call: None,
            is_optional: false,
        }
    }
}

impl Planned {
    /// `stack` has the change set's tags, and `contents` its template.
    pub(crate) fn change_set(
        stack: Stack,
        membership: Answer<Option<SetMembership>>,
        contents: Contents,
    ) -> Self {
        Self {
            before: None,
            stack_name: Some(stack.name().to_owned()),
            tags: stack.tags.clone(),
            hidden_tags: stack.hidden_tags.clone(),
            partial_tags: PartialTags::new(),
            lacks_some_tags: false,
            contents,
            unexpanded: Vec::new(),
            deployer: Deployer::of_stack(&stack, membership),
            source: PlanSource::ChangeSet(stack),
        }
    }

    /// The deployed stack that it would update.
    pub(crate) fn stack(&self) -> Option<&Stack> {
        match &self.source {
            PlanSource::ChangeSet(stack) => Some(stack),
            _ => self.before.as_ref().map(|before| &before.stack),
        }
    }

    pub(crate) fn file(&self) -> Option<&PlanFile> {
        match &self.source {
            PlanSource::Template(file) | PlanSource::Terraform(file) => Some(file),
            PlanSource::ChangeSet(_) | PlanSource::Forecast { .. } => None,
        }
    }

    /// Whether a user asked for it with `preflight`. A change set comes from an event.
    pub(crate) fn is_preflight(&self) -> bool {
        !matches!(self.source, PlanSource::ChangeSet(_))
    }
}

impl PlanFile {
    pub(crate) fn position(&self, logical_id: Option<&str>) -> Position {
        let line = logical_id.and_then(|id| self.lines.get(id)).copied();
        Position {
            file: self.path.clone(),
            portable_file: self.portable_path.clone(),
            line,
            excerpt: None,
            resource_lines: BTreeMap::new(),
        }
    }

    /// A finding on several resources points at the first.
    pub(crate) fn position_of(&self, finding: &Finding) -> Position {
        let resource = finding.logical_id.as_ref().or(finding.resources.first());
        let mut position = self.position(resource.map(String::as_str));
        for logical_id in &finding.resources {
            if let Some(&line) = self.lines.get(logical_id) {
                position.resource_lines.insert(logical_id.clone(), line);
            }
        }
        position
    }
}
