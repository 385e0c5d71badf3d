//! Turns one of SAM's resources into those that it generates.

use itertools::Itertools;
use sha1::{Digest, Sha1};

use super::nodes::{Entries, entries, map, text};
use super::resource::SamResource;
use crate::catalog::{self, Lookup, TagShape};
use crate::document::limits::OutputLimit;
use crate::document::{Node, Value};
use crate::template::resolve::Resolver;

pub(crate) const ROLE: &str = "AWS::IAM::Role";
pub(crate) const LAMBDA_TAG: &str = "lambda:createdBy";

/// A SAM resource that may generate more than was emitted for it: its logical id, and why.
pub(crate) type Unexpanded = (String, String);

pub(crate) struct Expansion<'a> {
    pub sam: &'a SamResource<'a>,
    pub resolver: &'a Resolver<'a>,
    pub limit: &'a OutputLimit,
    pub resources: &'a mut Entries,
    pub unexpanded: &'a mut Vec<Unexpanded>,
    /// The tags that the functions so far pass on to the CodeDeploy resources that they share.
    pub deployment_tags: &'a mut Entries,
}

impl Expansion<'_> {
    pub(crate) fn expand(&mut self) {
        let sam = self.sam;
        let SamResource { id, kind, .. } = *sam;
        match kind {
            "Function" => self.function(),
            "StateMachine" => self.state_machine(),
            "Api" => self.rest_api(),
            "HttpApi" => self.http_api(),
            "WebSocketApi" => self.web_socket_api(),
            "GraphQLApi" => self.graphql_api(),
            "SimpleTable" => {
                self.emit(id, "AWS::DynamoDB::Table", sam.get("Tags"), &[sam.same("TableName")]);
            }
            "CapacityProvider" => self.capacity_provider(),
            "Application" => self.application(),
            "LayerVersion" => self.emit(id, "AWS::Lambda::LayerVersion", sam.get("Tags"), &[]),
            "Connector" => {}
            _ => self.skip(&format!("AWS::Serverless::{kind}")),
        }
    }

    fn capacity_provider(&mut self) {
        let sam = self.sam;
        let name = sam.same("CapacityProviderName");
        self.emit(
            sam.id,
            "AWS::Lambda::CapacityProvider",
            Some(&sam.tags_with(LAMBDA_TAG)),
            &[name],
        );
        if sam.get("OperatorRole").is_none() {
            self.emit(
                &format!("{}OperatorRole", sam.id),
                ROLE,
                Some(&sam.propagated_with(LAMBDA_TAG)),
                &[],
            );
        }
    }

    fn application(&mut self) {
        let sam = self.sam;
        let location = sam.get("Location");
        let mut tags = entries(Some(&sam.tags_with(LAMBDA_TAG)));
        for (key, field) in [
            ("serverlessrepo:applicationId", "ApplicationId"),
            ("serverlessrepo:semanticVersion", "SemanticVersion"),
        ] {
            if let Some(value) = location.and_then(|location| location.get(field)) {
                tags.insert(key.to_owned(), value.clone());
            }
        }
        let url = location.filter(|url| url.text().is_some() || url.as_call().is_some());
        let properties = [("TemplateURL", url), sam.same("Parameters")];
        let tags = map(sam.node.line, tags);
        self.emit(sam.id, "AWS::CloudFormation::Stack", Some(&tags), &properties);
    }

    pub(super) fn emit(
        &mut self,
        id: &str,
        type_name: &str,
        tags: Option<&Node>,
        properties: &[(&str, Option<&Node>)],
    ) {
        let line = self.sam.node.line;
        let mut given = Entries::new();
        for &(name, value) in properties {
            if let Some(value) = value {
                given.insert(name.to_owned(), value.clone());
            }
        }
        if let Some(tags) = tags {
            let tags = if takes_tag_map(type_name) { tags.clone() } else { listed(tags) };
            given.insert("Tags".to_owned(), tags);
        }
        let mut fields = vec![("Type", text(line, type_name)), ("Properties", map(line, given))];
        // A resource that several others share is taken to exist, whatever their conditions.
        let is_shared = self.resources.contains_key(id);
        if !is_shared && let Some(condition) = self.sam.node.get("Condition") {
            fields.push(("Condition", condition.clone()));
        }
        let resource = map(line, fields);
        if self.limit.count(id).is_ok() && resource.count(self.limit).is_ok() {
            self.resources.insert(id.to_owned(), resource);
        }
    }

    pub(super) fn skip(&mut self, what: &str) {
        let reason = format!("only SAM's transform knows what it generates for {what}");
        self.unexpanded.push((self.sam.id.to_owned(), reason));
    }
}

fn takes_tag_map(type_name: &str) -> bool {
    match catalog::lookup(type_name) {
        Lookup::Taggable(type_info) => type_info.tag_shape == TagShape::Map,
        Lookup::Untaggable | Lookup::Unknown => false,
    }
}

/// The suffix that SAM gives a logical id which it derives from arbitrary text.
pub(crate) fn hash(text: &str) -> String {
    format!("{:02x}", Sha1::digest(text).iter().take(5).format(""))
}

/// `{k: v}` as `[{Key: k, Value: v}]`. Tags that a function or a macro supplies stay as they are.
fn listed(tags: &Node) -> Node {
    if !tags.is_map() || tags.entries().any(|(key, _)| key.starts_with("Fn::") || key == "Ref") {
        return tags.clone();
    }
    let mut list = Vec::new();
    for (key, value) in tags.entries() {
        let given = if value.value == Value::Null { text(value.line, "") } else { value.clone() };
        list.push(map(value.line, [("Key", text(value.line, key)), ("Value", given)]));
    }
    Node { line: tags.line, value: Value::List(list) }
}
