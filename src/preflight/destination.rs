//! Where and how a template would be deployed. Flags come first, then the project, then the deployed stack.

use std::path::Path;
use std::rc::Rc;

use super::error::PreflightError;
use super::overrides::Overrides;
use crate::aws::{Aws, Session};
use crate::document::file::BadFile;
use crate::gather::deployed::{self, DeployedStack};
use crate::model::{
    Answer, Arn, Call, Gap, GapKind, HiddenTags, Location, PartialTags, PartialText, StackKey,
    StackRef, Tags,
};
use crate::subject::{ResourceView, StackCall};
use crate::template::project::Settings;
use crate::template::{NestedStack, Origin, Scope};

const UNRESOLVED_PARENT_TAGS: &str = "some of the tags that its parent gives it cannot be resolved; pass --parameter for the root stack, or --stack";

#[derive(Clone)]
pub(crate) struct Destination {
    /// Without a known name, it is labelled after the file.
    pub stack: StackRef,
    pub name_is_known: bool,
    pub scope: Scope,
    pub tags: Tags,
    pub partial_tags: PartialTags,
    /// Why a nested stack may get more tags than these.
    pub tags_gap: Option<String>,
    pub requested_role: Option<Arn>,
    pub stored_role: Option<Arn>,
    pub role_gap: Option<Gap>,
    pub stack_call: Option<StackCall>,
    /// For an update with no role: the call that deployed it last, whose caller is likely to again.
    pub latest_call: Option<Answer<Call>>,
    pub current: Option<DeployedStack>,
    pub session: Option<Rc<Session>>,
}

impl Destination {
    /// As far as it is known without AWS.
    pub(crate) fn offline(file: &Path, settings: &Settings, overrides: &Overrides) -> Self {
        let account = overrides.role.as_ref().map(Arn::account).or(settings.account.as_deref());
        let region = overrides.region.as_deref().or(settings.region.as_deref());
        let location = Location::partly_known(account, region);
        Self::at(location, file, settings, overrides)
    }

    fn at(location: Location, file: &Path, settings: &Settings, overrides: &Overrides) -> Self {
        let name = overrides.name().or(settings.stack_name.clone());
        let file_stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let label = match (&name, &settings.environment) {
            (Some(name), _) => name.clone(),
            (None, Some(environment)) => format!("{file_stem}-{environment}"),
            (None, None) => file_stem.into_owned(),
        };
        let mut parameters = settings.parameters.clone();
        parameters.extend(overrides.parameters.clone());

        Self {
            stack: StackRef { location: location.clone(), key: StackKey::Name(label) },
            name_is_known: name.is_some(),
            scope: Scope {
                account: location.known_account().map(str::to_owned),
                region: location.known_region().map(str::to_owned),
                stack_name: name,
                parameters,
                ..Scope::default()
            },
            tags: overrides.tags.clone().or(settings.tags.clone()).unwrap_or_default(),
            partial_tags: PartialTags::new(),
            tags_gap: None,
            requested_role: None,
            stored_role: None,
            role_gap: None,
            stack_call: None,
            latest_call: None,
            current: None,
            session: None,
        }
    }

    pub(crate) async fn resolve(
        aws: Option<&Aws>,
        file: &Path,
        settings: &Settings,
        overrides: &Overrides,
    ) -> Result<Self, PreflightError> {
        let was_asked_for = overrides.role.is_some()
            || overrides.deployed.is_some()
            || overrides.requirements.uses_tag_policy;
        let mut offline = Self::offline(file, settings, overrides);
        let Some(aws) = aws else { return Ok(offline) };
        if !was_asked_for && settings.role.is_none() {
            let mut location = offline.stack.location;
            location.region =
                offline.scope.region.or(aws.region().map(str::to_owned)).unwrap_or(location.region);
            return Ok(Self::at(location, file, settings, overrides));
        }
        let session = match enter(aws, &offline.scope, overrides).await {
            Ok(session) => session,
            Err(gap) if overrides.deployed.is_some() => return Err(gap.into()),
            Err(gap) if was_asked_for && gap.kind.is_about_credentials() => return Err(gap.into()),
            Err(gap) => {
                offline.role_gap = Some(gap.because("the role's permissions cannot be simulated"));
                return Ok(offline);
            }
        };

        let location = session.location.clone();
        let mut destination = Self::at(location.clone(), file, settings, overrides);
        let project_role =
            settings.role.as_ref().map(|role| fill_in(role, &location).parse::<Arn>()).transpose();
        let project_role = project_role
            .map_err(|error| BadFile::new(file, format!("its role {error}. Pass --role.")));
        destination.requested_role =
            overrides.role.clone().map_or(project_role, |role| Ok(Some(role)))?;
        let caller =
            settings.caller.as_ref().and_then(|role| fill_in(role, &location).parse().ok());
        if let Some(name) = &overrides.deployed {
            let found = deployed::stack(&session, &StackRef::parse(name, location).key).await;
            let found = found.map_err(|gap| match gap.kind {
                GapKind::NotFound => PreflightError::NotDeployed(name.clone()),
                _ => gap.into(),
            })?;
            if overrides.tags.is_none() && settings.tags.is_none() {
                destination.tags = found.stack.tags.clone();
                if !found.stack.hidden_tags.is_empty() {
                    destination.tags_gap = Some(HiddenTags::WHY.to_owned());
                }
            }
            destination.stored_role = found.stack.role.clone();
            if destination.requested_role.is_none() && destination.stored_role.is_none() {
                destination.latest_call = Some(deployed::latest_call(&session, &found.stack).await);
            }
            destination.keep_deployed_parameters(&found.scope);
            destination.update(found);
        }
        // A role that the project or the stack passes to CloudFormation does not make the call.
        let is_passed = settings.role.is_some() || destination.stored_role.is_some();
        if caller.is_some() || overrides.role.is_some() || !is_passed {
            destination.stack_call = Some(StackCall { caller });
        }
        destination.session = Some(session);
        Ok(destination)
    }

    /// A parameter that is not given keeps its deployed value.
    fn keep_deployed_parameters(&mut self, deployed: &Scope) {
        for (name, value) in &deployed.parameters {
            if self.scope.parameters.contains_key(name) {
                continue;
            }
            if Origin::Aws.may_have_garbled(value) {
                self.scope.unknown_parameters.insert(name.clone());
            }
            self.scope.parameters.insert(name.clone(), value.clone());
        }
    }

    /// Makes this an update of `found`.
    fn update(&mut self, found: DeployedStack) {
        let mut stored = found.scope.stored_parameters.clone();
        stored
            .retain(|name, _| found.scope.parameters.get(name) == self.scope.parameters.get(name));
        let physical_ids = found.resources.iter().filter_map(|resource| {
            Some((resource.logical_id.clone(), resource.physical_id.clone()?))
        });
        self.scope = Scope {
            parameters: std::mem::take(&mut self.scope.parameters),
            unknown_parameters: std::mem::take(&mut self.scope.unknown_parameters),
            partial_parameters: std::mem::take(&mut self.scope.partial_parameters),
            stored_parameters: stored,
            physical_ids: physical_ids.collect(),
            ..found.scope.clone()
        };
        self.stack = StackRef::by_id(found.stack.id.clone());
        self.name_is_known = true;
        self.current = Some(found);
    }

    /// `resource` is the nested stack as a resource of this one.
    pub(crate) async fn child(
        &self,
        nested: NestedStack,
        resource: &ResourceView<'_>,
    ) -> Answer<Self> {
        let mut tags = Tags::new();
        let mut partial_tags = PartialTags::new();
        let mut is_complete = resource.expected.complete;
        for (key, value) in &resource.expected.tags {
            if let Some(value) = value.shown() {
                tags.insert(key.clone(), value.to_owned());
            } else if let Some(part) = self.valid_partial_value(resource, key) {
                partial_tags.insert(key.clone(), part.clone());
            } else {
                is_complete = false;
            }
        }
        // A nested stack's name ends at random, and its resources' names start with it.
        let name = format!("{}-{}-*", self.stack.report_id().stack_name(), nested.logical_id);
        let mut child = Self {
            stack: StackRef { location: self.stack.location.clone(), key: StackKey::Name(name) },
            name_is_known: self.name_is_known,
            scope: nested.scope,
            tags,
            partial_tags,
            tags_gap: if is_complete { None } else { Some(UNRESOLVED_PARENT_TAGS.to_owned()) },
            requested_role: self.requested_role.clone(),
            stored_role: self.stored_role.clone(),
            role_gap: self.role_gap.clone(),
            latest_call: self.latest_call.clone(),
            stack_call: None,
            current: None,
            session: self.session.clone(),
        };
        if resource.exists()
            && let Some((session, id)) = self.session.as_ref().zip(resource.physical_id())
        {
            child.update(deployed::stack(session, &StackKey::Name(id.to_owned())).await?);
        }
        Ok(child)
    }

    /// What is known of a nested stack's tag, if the rest of its value is valid in any tag.
    fn valid_partial_value<'a>(
        &'a self,
        resource: &ResourceView<'a>,
        key: &str,
    ) -> Option<&'a PartialText> {
        if !resource.declares(key) {
            return self.partial_tags.get(key);
        }
        resource.declaration?.tags.partial_values.get(key).filter(|part| part.is_rest_valid)
    }
}

async fn enter(aws: &Aws, known: &Scope, overrides: &Overrides) -> Answer<Rc<Session>> {
    if let Some(stack) = overrides.deployed.as_ref().and_then(|name| name.parse::<Arn>().ok()) {
        return aws.enter(&stack.location()).await;
    }
    let region = known.region.as_deref().map_or_else(|| aws.required_region(), Ok)?;
    let account = match &known.account {
        Some(account) => account,
        None => aws.own_account(region).await?,
    };
    aws.enter(&Location::new(account, region)).await
}

fn fill_in(role: &str, location: &Location) -> String {
    role.replace("${AWS::Partition}", location.partition())
        .replace("${AWS::AccountId}", &location.account)
        .replace("${AWS::Region}", &location.region)
}
