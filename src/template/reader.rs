//! A parsed template: its resources and their lines.

use std::collections::{BTreeMap, BTreeSet};

use super::garbling::Origin;
use super::nested::{self, PassedParameters};
use super::resolve::{Resolver, Scope};
use super::resolved::Resolved;
use super::{inner, launches, shape, tags};
use crate::catalog::{self, Lookup};
use crate::document::{BadTemplate, Node, Value};
use crate::model::{Declaration, Declarations, Launched, Malformed, shortened};

/// The longest logical id: four times CloudFormation's limit. SAM repeats a resource's id in the id
/// of every resource that it generates.
const MAX_LOGICAL_ID: usize = 1024;
const MAX_CONSTRUCT_PATH: usize = 256;

#[derive(Clone)]
pub(crate) struct Template {
    pub(super) root: Node,
    pub(super) origin: Origin,
    /// SAM's resources that generate others without passing their own tags on.
    pub(super) without_propagation: BTreeSet<String>,
    /// What is wrong with the tags of SAM's resources, which their expansion no longer shows.
    pub(super) sam_faults: BTreeMap<String, Malformed>,
}

/// A template's resources, as far as a scope resolves them.
pub(crate) struct Resolution {
    pub declarations: Declarations,
    /// By the logical id of a nested stack, unless the list of its parameters cannot be resolved.
    pub passed_parameters: BTreeMap<String, PassedParameters>,
    /// Whether the scope's lack of exports left something unresolved.
    pub wants_exports: bool,
    /// The `AllowedValues` of each parameter that was needed and has no value.
    pub open_choices: BTreeMap<String, Vec<String>>,
}

impl Template {
    pub(crate) fn parse(text: &str) -> Result<Self, BadTemplate> {
        let root = Node::parse(text)?;
        if !Self::is_template(&root) {
            return Err(BadTemplate::new(root.line, "there is no Resources section"));
        }
        Self::new(root)
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn is_template(root: &Node) -> bool {
        ["Resources", "AWSTemplateFormatVersion", "Transform"]
            .iter()
            .any(|name| root.get(name).is_some())
    }

    /// For a document that is known to be a template, although it may be empty.
    pub(crate) fn new(root: Node) -> Result<Self, BadTemplate> {
        let resources = root.get("Resources").unwrap_or(&root);
        if !resources.is_map() && resources.value != Value::Null {
            return Err(BadTemplate::new(resources.line, "Resources is not a map"));
        }
        if let Some((_, resource)) = resources.entries().find(|(id, _)| id.len() > MAX_LOGICAL_ID) {
            let problem = format!("a logical id has more than {MAX_LOGICAL_ID} bytes");
            return Err(BadTemplate::new(resource.line, problem));
        }
        Ok(Self {
            root,
            origin: Origin::File,
            without_propagation: BTreeSet::new(),
            sam_faults: BTreeMap::new(),
        })
    }

    /// The names of the macros that apply to the whole template.
    pub(crate) fn transforms(&self) -> Vec<&str> {
        let Some(section) = self.root.get("Transform") else { return Vec::new() };
        // The section is a list of transforms, or a single transform.
        let all = section.items().iter().chain([section]);
        all.filter_map(|transform| transform.get("Name").unwrap_or(transform).text()).collect()
    }

    pub(crate) fn has_sam_resources(&self) -> bool {
        self.resources().any(|(_, node)| {
            node.text_of("Type").is_some_and(|name| name.starts_with("AWS::Serverless::"))
        })
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = (&String, &Node)> {
        self.root.get("Resources").into_iter().flat_map(Node::entries)
    }

    pub(crate) fn resolve(&self, scope: &Scope) -> Result<Resolution, BadTemplate> {
        let resolver = Resolver::new(&self.root, scope).with_origin(self.origin);
        let mut declarations = Declarations::new();
        let mut passed = BTreeMap::new();
        let has_macro = self.transforms().into_iter().any(is_users_macro);
        for (logical_id, resource) in self.resources() {
            if let Some(mut declaration) = declare(resource, &resolver, scope.region.as_deref()) {
                if self.without_propagation.contains(logical_id) {
                    declaration.launches_untagged = Some(Launched::SamResources);
                }
                declaration.malformed.extend(self.sam_faults.get(logical_id).cloned());
                declaration.may_be_rewritten |= has_macro;
                declarations.insert(logical_id.clone(), declaration);
            }
            if nested::is_stack(resource)
                && let Some(parameters) = nested::passed_parameters(resource, &resolver)
            {
                passed.insert(logical_id.clone(), parameters);
            }
            resolver.check_limit().map_err(|why| BadTemplate::new(resource.line, why))?;
        }
        Ok(Resolution {
            declarations,
            passed_parameters: passed,
            wants_exports: resolver.wants_exports.get(),
            open_choices: resolver.open_choices.take(),
        })
    }

    pub(crate) fn lines(&self) -> BTreeMap<String, usize> {
        self.resources().map(|(logical_id, resource)| (logical_id.clone(), resource.line)).collect()
    }

    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        self.root.get("Parameters").is_some_and(|all| all.get(name).is_some())
    }

    /// Whether a parameter has `AllowedValues` and no default.
    pub(crate) fn may_have_open_choices(&self) -> bool {
        let mut parameters = self.root.get("Parameters").into_iter().flat_map(Node::entries);
        parameters.any(|(_, it)| it.get("AllowedValues").is_some() && it.get("Default").is_none())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.resources().next().is_none()
    }

    /// The entries whose resources are not known from what is written here, and why.
    pub(crate) fn unknown_parts(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.resources().filter_map(|(id, node)| Some((id.as_str(), why_unknown(id, node)?)))
    }
}

/// What the template declares for a resource, or `None` if the resource's condition is false.
fn declare(resource: &Node, resolver: &Resolver, region: Option<&str>) -> Option<Declaration> {
    let doubt = match resolver.creates(resource) {
        Ok(false) => return None,
        created => created.err(),
    };
    let resource_type = resource.text_of("Type").unwrap_or_default().to_owned();
    let property = |path: &str| match resource.get("Properties") {
        Some(all) if !path.is_empty() => resolver.at(all, path),
        _ => Resolved::Absent,
    };
    let lookup = catalog::lookup(&resource_type);
    let (tag_property, naming_properties) = match lookup {
        Lookup::Untaggable => ("", Vec::new()),
        Lookup::Unknown => ("Tags", Vec::new()),
        Lookup::Taggable(type_info) => (type_info.tag_property, type_info.naming_properties()),
    };
    let tags = property(tag_property);
    let malformed = shape::faults(resource, lookup, &tags, resolver);
    let mut tags = tags::declared(tags, &resource_type, region);
    resolver.origin.drop_garbled_keys(&mut tags);
    let own_macro =
        ["Properties", "Fn::Transform", "Name"].into_iter().try_fold(resource, Node::get);
    let may_be_rewritten = own_macro.and_then(Node::text).is_some_and(is_users_macro);
    let mut naming = BTreeMap::new();
    for name in naming_properties {
        let value = property(name);
        if value != Resolved::Absent {
            naming.insert(name.to_owned(), value.into_text().ok());
        }
    }
    let launches_untagged = launches::untagged(&resource_type, property);
    let has = |name| resource.get("Properties").is_some_and(|all| all.get(name).is_some());
    let is_imported =
        resource_type == "AWS::ApiGatewayV2::Api" && (has("Body") || has("BodyS3Location"));
    let mut declaration = Declaration {
        naming,
        resource_type,
        doubt,
        tags,
        launches_untagged,
        is_imported,
        malformed,
        may_be_rewritten,
        construct_path: construct_path(resource),
        ..Declaration::default()
    };
    if let Lookup::Taggable(type_info) = lookup {
        declaration.switches = inner::switches(type_info, property);
        declaration.inner_tags = inner::tags(type_info, property);
        declaration.own_policy = inner::own_policy(type_info, property);
        for inner in &mut declaration.inner_tags {
            resolver.origin.drop_garbled_keys(&mut inner.tags);
        }
    }
    Some(declaration)
}

/// CDK calls the main resource of a construct `Resource`, which the user did not write.
fn construct_path(resource: &Node) -> Option<String> {
    let path = resource.get("Metadata")?.text_of("aws:cdk:path")?;
    Some(shortened(path.trim_end_matches("/Resource"), MAX_CONSTRUCT_PATH))
}

/// Whether a transform is a user's macro, which may change tags. AWS's own transforms do not.
fn is_users_macro(name: &str) -> bool {
    !name.starts_with("AWS::")
}

fn why_unknown(logical_id: &str, resource: &Node) -> Option<&'static str> {
    const EXPANDED_LATER: &str = "only the deployment can expand it";
    if logical_id.starts_with("Fn::")
        || resource.as_call().is_some()
        || resource.get("Fn::Transform").is_some()
    {
        return Some(EXPANDED_LATER);
    }
    let Some(type_node) = resource.get("Type") else { return Some("it has no Type") };
    match type_node.text() {
        Some(name) if !name.ends_with("::MODULE") => None,
        _ => Some(EXPANDED_LATER),
    }
}
