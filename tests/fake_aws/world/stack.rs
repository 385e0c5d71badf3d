//! A stack is a plain value: a copy from before an operation still describes that moment.

use chrono::{DateTime, Utc};
use serde_json::{Map, Value, json};

use super::{Location, Principal, Resource, Tags, Type, uuid};

#[derive(Clone)]
pub struct Stack {
    pub name: String,
    pub location: Location,
    pub tags: Tags,
    /// As DescribeStacks shows them.
    pub parameters: Vec<Value>,
    pub capabilities: Vec<String>,
    pub role: Option<String>,
    /// The ids of its parent and its root.
    pub ancestors: Option<(String, String)>,
    pub resources: Vec<Resource>,
    pub status: String,
    /// Oldest first.
    pub events: Vec<StackEvent>,
    /// Only `DescribeEvents` shows them. Oldest first.
    pub validation_errors: Vec<(DateTime<Utc>, ValidationError)>,
    /// When each operation began.
    pub starts: Vec<DateTime<Utc>>,
    body: Option<String>,
}

#[derive(Clone)]
pub struct StackEvent {
    pub time: DateTime<Utc>,
    pub logical_id: String,
    pub physical_id: String,
    pub resource_type: &'static str,
    pub status: String,
    pub reason: Option<String>,
    pub hook: Option<FailedHook>,
}

#[derive(Clone)]
pub struct FailedHook {
    pub type_name: &'static str,
    /// `FAIL` or `WARN`.
    pub mode: &'static str,
    pub reason: &'static str,
}

#[derive(Clone)]
pub struct ValidationError {
    pub logical_id: &'static str,
    pub kind: Type,
    /// Under the resource's `Properties`.
    pub path: &'static str,
    pub reason: &'static str,
}

impl Stack {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            location: Location::default(),
            tags: Tags::new(),
            parameters: Vec::new(),
            capabilities: Vec::new(),
            role: None,
            ancestors: None,
            resources: Vec::new(),
            status: String::new(),
            events: Vec::new(),
            validation_errors: Vec::new(),
            starts: Vec::new(),
            body: None,
        }
    }

    pub fn in_account(mut self, account: &str) -> Self {
        self.location.account = account.into();
        self
    }

    pub fn in_region(mut self, region: &str) -> Self {
        self.location.region = region.into();
        self
    }

    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.tags.insert(key.into(), value.into());
        self
    }

    pub fn parameter(mut self, key: &str, value: &str) -> Self {
        self.parameters.push(json!({"ParameterKey": key, "ParameterValue": value}));
        self
    }

    /// A parameter whose value names an entry of Parameter Store.
    pub fn stored_parameter(mut self, key: &str, path: &str, value: &str) -> Self {
        self.parameters
            .push(json!({"ParameterKey": key, "ParameterValue": path, "ResolvedValue": value}));
        self
    }

    /// The stack behind a [`Type::NestedStack`], with the tags and role that it inherits.
    pub fn child(&self, logical_id: &str) -> Self {
        let child = Self::named(&format!("{}-{logical_id}", self.name)).nested_in(self);
        Self {
            location: self.location.clone(),
            tags: self.tags.clone(),
            role: self.role.clone(),
            ..child
        }
    }

    pub fn role(self, role: &Principal) -> Self {
        Self { role: Some(role.arn()), ..self }
    }

    pub fn nested_in(self, parent: &Self) -> Self {
        let root = parent.ancestors.as_ref().map_or_else(|| parent.id(), |(_, root)| root.clone());
        Self { ancestors: Some((parent.id(), root)), ..self }
    }

    pub fn with(self, logical_id: &str, kind: Type) -> Self {
        self.with_resource(Resource::new(logical_id, kind))
    }

    pub fn with_resource(mut self, resource: Resource) -> Self {
        self.resources.push(resource);
        self
    }

    /// What GetTemplate returns, in place of JSON made from the resources.
    pub fn written_as(self, body: &str) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    pub fn id(&self) -> String {
        let named = self.location.arn("cloudformation", &format!("stack/{}", self.name));
        format!("{named}/{}", uuid(&named))
    }

    pub fn change_set_arn(&self, name: &str) -> String {
        self.location.arn("cloudformation", &format!("changeSet/{name}/{}", uuid(&self.id())))
    }

    pub fn arn_of(&self, logical_id: &str) -> String {
        let found = self.resources.iter().find(|resource| resource.logical_id == logical_id);
        found.expect("a resource of this stack").arn(self)
    }

    pub fn template(&self) -> String {
        self.body.clone().unwrap_or_else(|| {
            let declared =
                self.resources.iter().map(|it| (it.logical_id.clone(), it.declaration()));
            json!({"Resources": declared.collect::<Map<String, Value>>()}).to_string()
        })
    }

    /// When the latest operation began.
    pub fn started(&self) -> DateTime<Utc> {
        *self.starts.last().expect("a deployed stack")
    }

    pub fn last_change_of(&self, logical_id: &str) -> DateTime<Utc> {
        let latest = self.events.iter().rfind(|event| event.logical_id == logical_id);
        latest.map_or_else(|| self.last_changed(), |event| event.time)
    }

    pub fn last_changed(&self) -> DateTime<Utc> {
        self.events.last().expect("a deployed stack").time
    }
}
