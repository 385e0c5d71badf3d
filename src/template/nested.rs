//! The stacks that a template nests: where their templates are, and the parameters that they get.

use std::collections::BTreeMap;

use super::Template;
use super::resolve::{Resolver, Scope};
use super::resolved::Resolved;
use crate::document::Node;
use crate::model::{NESTED_STACK_TYPE, PartialText};

/// The parameters that a template gives a nested stack. A value is absent when it cannot be resolved.
pub(crate) type PassedParameters = BTreeMap<String, Option<String>>;

pub(crate) struct NestedStack {
    pub logical_id: String,
    pub url: Option<String>,
    /// The URL's expression as text, in which CDK leaves the asset's hash.
    pub url_source: String,
    /// The last segments of the URL, which are mostly known although its bucket is not. The file's
    /// name comes first, and its folders follow from the innermost.
    pub url_end: Vec<String>,
    pub asset_path: Option<String>,
    /// What the references in its own template stand for.
    pub scope: Scope,
}

impl Template {
    pub(crate) fn nested_stacks(&self, scope: &Scope) -> Vec<NestedStack> {
        let resolver = Resolver::new(&self.root, scope).with_origin(self.origin);
        let mut stacks = Vec::new();
        for (logical_id, resource) in self.resources().filter(|(_, node)| is_stack(node)) {
            let url = resource.get("Properties").and_then(|all| all.get("TemplateURL"));
            let asset_path = resource.get("Metadata").and_then(|all| all.text_of("aws:asset:path"));
            stacks.push(NestedStack {
                logical_id: logical_id.clone(),
                url: url.and_then(|url| resolver.value(url).into_text().ok()),
                url_source: url.map(|url| url.to_json().to_string()).unwrap_or_default(),
                url_end: url.map(|url| known_end(url, &resolver)).unwrap_or_default(),
                asset_path: asset_path.map(str::to_owned),
                scope: inner_scope(scope, given_values(resource, &resolver).unwrap_or_default()),
            });
        }
        stacks
    }
}

pub(super) fn is_stack(resource: &Node) -> bool {
    resource.text_of("Type") == Some(NESTED_STACK_TYPE)
}

/// `None` if not even the list of the parameters can be resolved.
pub(super) fn passed_parameters(stack: &Node, resolver: &Resolver) -> Option<PassedParameters> {
    let given = given_values(stack, resolver)?;
    Some(given.into_iter().map(|(name, value)| (name, value.into_text().ok())).collect())
}

fn given_values(stack: &Node, resolver: &Resolver) -> Option<BTreeMap<String, Resolved>> {
    match resolver.at(stack, "Properties/Parameters") {
        Resolved::Absent => Some(BTreeMap::new()),
        Resolved::Map(given) => Some(given),
        _ => None,
    }
}

fn inner_scope(outer: &Scope, given: BTreeMap<String, Resolved>) -> Scope {
    let mut scope = Scope {
        account: outer.account.clone(),
        region: outer.region.clone(),
        is_nested: true,
        ..Scope::default()
    };
    for (name, value) in given {
        match value {
            Resolved::Text(text) | Resolved::Bare(text) => {
                scope.parameters.insert(name, text);
            }
            Resolved::Partial(_, part) => {
                scope.partial_parameters.insert(name.clone(), part);
                scope.unknown_parameters.insert(name);
            }
            _ => {
                scope.unknown_parameters.insert(name);
            }
        }
    }
    scope
}

fn known_end(url: &Node, resolver: &Resolver) -> Vec<String> {
    let (text, is_whole) = match resolver.value(url) {
        Resolved::Text(text) => (text, true),
        Resolved::Partial(_, part) => (part.text, false),
        _ => return Vec::new(),
    };
    let path = text.split('?').next().unwrap_or_default();
    let name = path.rsplit('/').next().unwrap_or_default();
    // An unknown part has a placeholder in the text, so the name must be written out in the template.
    let is_known = is_whole || url.to_json().to_string().contains(name);
    if !is_known || !name.contains('.') {
        return Vec::new();
    }
    let known = path.rsplit('/').take_while(|it| is_whole || *it != PartialText::PLACEHOLDER);
    known.map(str::to_owned).collect()
}
