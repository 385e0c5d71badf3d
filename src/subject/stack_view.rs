//! A deployed or planned stack, laid out for the rules.

use std::collections::BTreeSet;
use std::rc::Rc;

use chrono::TimeDelta;
use itertools::Itertools;

use super::{Before, Contents, Evidence, PlanSource, ResourceView, Subject, principal, resources};
use crate::iam::Policies;
use crate::model::{
    Answer, Arn, FailureEvent, Finding, HiddenTags, Kind, PartialText, Requirements, Tags,
};

/// How a user wants stacks to be judged.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub requirements: Rc<Requirements>,
    /// Keys that nothing declares count as a mismatch.
    pub strict: bool,
    pub inheritance: Inheritance,
    /// How long after an operation its tags may still be on their way.
    pub settle: TimeDelta,
    /// The stack can be checked again after that time.
    pub can_recheck: bool,
    /// A service control policy that a forecast tries out.
    pub proposed_scp: Option<Rc<Policies>>,
}

/// Which resources are expected to have the stack's tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inheritance {
    /// Those that CloudFormation gives them to.
    AsDeployed,
    /// Also those that it leaves out, though they can carry tags.
    Everywhere,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            requirements: Rc::default(),
            strict: false,
            inheritance: Inheritance::AsDeployed,
            settle: TimeDelta::minutes(2),
            can_recheck: false,
            proposed_scp: None,
        }
    }
}

pub(crate) struct StackView<'a> {
    pub options: &'a Options,
    pub evidence: &'a Evidence,
    pub id: Arn,
    pub contents: &'a Contents,
    /// The tags that the stack has, or would get.
    pub tags: &'a Tags,
    pub hidden_tags: &'a HiddenTags,
    pub principal: Answer<Arn>,
    /// The resources that can carry tags, or had a fault over them, by logical id.
    pub resources: Vec<ResourceView<'a>>,
    /// The stack itself, if a plan says how it would be deployed.
    pub the_stack: Option<ResourceView<'a>>,
}

impl<'a> StackView<'a> {
    /// A stack set has no view, and nor has a stack that could not be read.
    pub(crate) fn new(evidence: &'a Evidence, options: &'a Options) -> Option<Self> {
        let (contents, tags, hidden_tags) = match &evidence.subject {
            Subject::Deployed(deployed) => {
                (&deployed.contents, &deployed.stack.tags, &deployed.stack.hidden_tags)
            }
            Subject::Planned(planned) => (&planned.contents, &planned.tags, &planned.hidden_tags),
            Subject::Set(_) | Subject::Unread { .. } => return None,
        };
        let mut view = Self {
            options,
            evidence,
            id: evidence.stack_id(),
            contents,
            tags,
            hidden_tags,
            principal: principal::attribute(evidence).principal.map(|found| found.arn),
            resources: Vec::new(),
            the_stack: None,
        };
        view.resources = resources::all(&view);
        if evidence.planned().is_some_and(|planned| planned.deployer.stack_call.is_some())
            || (options.proposed_scp.is_some() && !view.is_nested())
        {
            view.the_stack = Some(resources::the_stack(&view));
        }
        Some(view)
    }

    pub(crate) fn is_terraform(&self) -> bool {
        let source = self.evidence.planned().map(|planned| &planned.source);
        matches!(source, Some(PlanSource::Terraform(_)))
    }

    pub(crate) fn is_forecast(&self) -> bool {
        self.evidence.forecast().is_some()
    }

    pub(crate) fn is_nested(&self) -> bool {
        self.evidence.stack().is_some_and(|stack| stack.root.is_some())
    }

    /// The deployed stack and its template, where a plan is compared with them.
    pub(crate) fn before(&self) -> Option<&'a Before> {
        self.evidence.planned()?.before.as_ref()
    }

    /// The tags from the stack's parent whose values are known only in part.
    pub(crate) fn partial_tags(&self) -> impl Iterator<Item = (&'a String, &'a PartialText)> {
        self.evidence.planned().into_iter().flat_map(|planned| &planned.partial_tags)
    }

    /// The keys of `tags` and of `partial_tags`.
    pub(crate) fn tag_keys(&self) -> impl Iterator<Item = &'a String> {
        self.tags.keys().chain(self.partial_tags().map(|(key, _)| key))
    }

    /// Whether the stack would get tags from its parent that cannot be resolved.
    pub(crate) fn lacks_some_tags(&self) -> bool {
        self.evidence.planned().is_some_and(|planned| planned.lacks_some_tags)
    }

    pub(crate) fn resource(&self, logical_id: &str) -> Option<&ResourceView<'a>> {
        let position =
            self.resources.binary_search_by_key(&logical_id, |resource| resource.logical_id);
        self.resources.get(position.ok()?)
    }

    pub(crate) fn required_keys(&self, resource: &ResourceView) -> BTreeSet<&'a String> {
        let requirements = &self.options.requirements;
        let mut keys: BTreeSet<_> = requirements.keys.iter().collect();
        if requirements.uses_tag_policy
            && let Some(Ok(policy)) = &self.evidence.answers.tag_policy
            && let Some(by_policy) = policy.required_keys.get(resource.type_name)
        {
            keys.extend(by_policy);
        }
        keys
    }

    /// The principal that these faults name, else the stack's.
    pub(crate) fn blamed_for(&self, faults: &[&FailureEvent]) -> Option<Arn> {
        let named = faults.iter().find_map(|failure| failure.error.principal.as_ref());
        principal::named_or(self.evidence, named, self.principal.as_ref().ok())
    }

    /// The resource's value of the owner tag, else the stack's, else one that all its resources have.
    pub(crate) fn owner(&self, resource: Option<&ResourceView>) -> Option<String> {
        let key = self.options.requirements.owner_key.as_ref()?;
        if let Some(value) = resource.and_then(|resource| resource.known_value(key)) {
            return Some(value.to_owned());
        }
        if let Some(value) = self.tags.get(key) {
            return Some(value.clone());
        }
        let mut values = self.resources.iter().map(|resource| resource.known_value(key));
        values.all_equal_value().ok().flatten().map(str::to_owned)
    }

    /// A finding against the stack's principal.
    pub(crate) fn finding(&self, kind: Kind, resource: Option<&ResourceView>) -> Finding {
        let id_and_type = resource.map(|resource| (resource.logical_id, resource.type_name));
        Finding {
            principal: self.principal.clone().ok(),
            owner: self.owner(resource),
            ..Finding::new(&self.evidence.id(), kind, id_and_type)
        }
    }
}
