//! Evaluates intrinsic functions. What cannot be known stays unknown, with the reason.

mod conditions;
mod references;
mod valid_in_tags;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::garbling::{self, Origin};
use super::resolved::{Joined, Resolved, Why, literal};
use crate::document::limits::{MAX_DEPTH, OutputLimit, TooLarge};
use crate::document::{Node, Value};
use crate::model::{Arn, PartialText};

/// How `DescribeStacks` shows a `NoEcho` value.
const MASKED: &str = "****";

/// What a template's references stand for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    pub account: Option<String>,
    pub region: Option<String>,
    pub stack_name: Option<String>,
    pub stack_id: Option<Arn>,
    /// The parameters come from a parent template, and not from the user.
    pub is_nested: bool,
    pub parameters: BTreeMap<String, String>,
    /// The parameters that are given a value that is not known, so their defaults do not apply.
    pub unknown_parameters: BTreeSet<String>,
    /// What is known of those among them that a parent template builds from several parts.
    pub partial_parameters: BTreeMap<String, PartialText>,
    /// What the SSM-typed parameters were resolved to.
    pub stored_parameters: BTreeMap<String, String>,
    pub physical_ids: BTreeMap<String, String>,
    pub exports: Option<BTreeMap<String, String>>,
}

impl Scope {
    /// Treats the parameter as `NoEcho`, and returns the values that it had.
    pub(crate) fn hide_parameter(&mut self, name: &str) -> Vec<String> {
        let given = self.parameters.insert(name.to_owned(), MASKED.to_owned());
        let stored = self.stored_parameters.remove(name);
        given.into_iter().chain(stored).filter(|value| value != MASKED).collect()
    }
}

pub(crate) struct Resolver<'a> {
    pub root: &'a Node,
    pub origin: Origin,
    scope: &'a Scope,
    conditions: RefCell<BTreeMap<String, Result<bool, Why>>>,
    depth: Cell<usize>,
    /// Bounds the output, since a few bytes can refer to a large value any number of times.
    limit: OutputLimit,
    pub wants_exports: Cell<bool>,
    pub open_choices: RefCell<BTreeMap<String, Vec<String>>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(root: &'a Node, scope: &'a Scope) -> Self {
        Self {
            root,
            origin: Origin::File,
            scope,
            conditions: RefCell::default(),
            depth: Cell::new(0),
            limit: OutputLimit::for_template(),
            wants_exports: Cell::new(false),
            open_choices: RefCell::default(),
        }
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// Past the limit on its output, the resolver gives only unknown values.
    pub(crate) fn check_limit(&self) -> Result<(), Why> {
        self.limit.check().map_err(too_large)
    }

    /// The value at a slash-separated `path` below `node`, leaving its siblings alone.
    pub(crate) fn at(&self, node: &Node, path: &str) -> Resolved {
        if path.is_empty() {
            return self.value(node);
        }
        let (key, rest) = path.split_once('/').unwrap_or((path, ""));
        match (node.get(key), node.as_call()) {
            (Some(child), _) => self.at(child, rest),
            (None, Some(_)) => path.split('/').fold(self.value(node), Resolved::into_field),
            (None, None) if node.get("Fn::Transform").is_some() => {
                Resolved::Unknown("a macro may add it".into())
            }
            (None, None) => Resolved::Absent,
        }
    }

    pub(crate) fn value(&self, node: &Node) -> Resolved {
        let value = self.nested(|| match node.as_call() {
            Some((name, argument)) => self.call(name, argument),
            None => Ok(self.data(node)),
        });
        let value = self.origin.trusted_text(value.unwrap_or_else(Resolved::Unknown));
        let text = match &value {
            Resolved::Text(text) | Resolved::Bare(text) | Resolved::Unknown(text) => text,
            Resolved::Partial(_, part) => &part.text,
            _ => "",
        };
        match self.limit.count(text) {
            Ok(()) => value,
            Err(excess) => Resolved::Unknown(too_large(excess)),
        }
    }

    fn data(&self, node: &Node) -> Resolved {
        let present = |node| Some(self.value(node)).filter(|value| *value != Resolved::Absent);
        match &node.value {
            Value::List(items) => Resolved::List(items.iter().filter_map(present).collect()),
            Value::Map(entries) if entries.keys().any(|key| key.starts_with("Fn::")) => {
                Resolved::Unknown("a macro or a loop adds to it".into())
            }
            Value::Map(entries) => {
                let mut fields = BTreeMap::new();
                for (key, node) in entries {
                    if let Some(value) = present(node) {
                        fields.insert(key.clone(), value);
                    }
                }
                Resolved::Map(fields)
            }
            _ => literal(node),
        }
    }

    /// Runs `evaluate` one level deeper. Conditions and mappings can refer to each other without end.
    fn nested<T>(&self, evaluate: impl FnOnce() -> Result<T, Why>) -> Result<T, Why> {
        let depth = self.depth.get();
        if depth > MAX_DEPTH {
            return Err("its references nest too deeply".into());
        }
        self.check_limit()?;
        self.depth.set(depth + 1);
        let result = evaluate();
        self.depth.set(depth);
        result
    }

    fn section(&self, section: &str, name: &str) -> Option<&'a Node> {
        self.root.get(section)?.get(name)
    }

    fn text(&self, node: &Node) -> Result<String, Why> {
        self.value(node).into_text()
    }

    fn call(&self, name: &str, argument: &Node) -> Result<Resolved, Why> {
        match (name, argument.items()) {
            ("Ref", _) => self.reference(&self.text(argument)?),
            ("Fn::GetAtt", []) => Ok(self.attribute(&self.text(argument)?)),
            ("Fn::GetAtt", [resource, name]) => {
                Ok(self.attribute(&format!("{}.{}", self.text(resource)?, self.text(name)?)))
            }
            ("Fn::Sub", []) => self.substitute(argument, None),
            ("Fn::Sub", [text, variables @ ..]) => self.substitute(text, variables.first()),
            ("Fn::If", [condition, yes, no]) => {
                Ok(self.value(if self.condition(&self.text(condition)?)? { yes } else { no }))
            }
            ("Fn::Join", [separator, items]) => self.join(separator, items),
            ("Fn::Split", [separator, text]) => {
                let separator = self.text(separator)?;
                self.list(self.text(text)?.split(&separator))
            }
            ("Fn::Select", [_, items]) if items.get("Fn::GetAZs").is_some() => {
                let why = "its Availability Zone is known only at deployment";
                Ok(Resolved::Partial(why.into(), PartialText::any_valid_value()))
            }
            ("Fn::Select", [index, items]) => {
                let index = self.text(index)?.parse().map_err(|_| "Fn::Select has no index")?;
                let item = self.value(items).into_list()?.into_iter().nth(index);
                item.ok_or_else(|| "Fn::Select's index is out of range".into())
            }
            ("Fn::FindInMap", [map, outer, inner, options @ ..]) => {
                let default = options.first().and_then(|options| options.get("DefaultValue"));
                self.find_in_map(
                    &self.text(map)?,
                    [&self.text(outer)?, &self.text(inner)?],
                    default,
                )
            }
            ("Fn::ImportValue", _) => {
                let export = self.text(argument)?;
                self.wants_exports.set(self.scope.exports.is_none());
                let value = self.scope.exports.as_ref().and_then(|exports| exports.get(&export));
                let value = value.ok_or_else(|| {
                    self.unless_given(
                        format!("export {export} could not be read"),
                        "--role, with credentials and without --offline or --role-policy",
                    )
                })?;
                Ok(Origin::Aws.trusted_text(Resolved::Text(value.clone())))
            }
            _ => Err(format!("{name} is not evaluated")),
        }
    }

    /// For a user's own file, adds the option of `preflight` that would settle it.
    fn unless_given(&self, why: Why, option: &str) -> Why {
        if self.scope.stack_id.is_none() { format!("{why}; pass {option}") } else { why }
    }

    fn join(&self, separator: &Node, items: &Node) -> Result<Resolved, Why> {
        let separator = self.text(separator)?;
        let mut joined = Joined::default();
        for (position, item) in self.value(items).into_list()?.iter().enumerate() {
            if joined.is_full() {
                break;
            }
            if position > 0 {
                joined.push_str(&separator);
            }
            joined.push(item);
        }
        Ok(joined.finish())
    }

    fn find_in_map(
        &self,
        name: &str,
        keys: [&str; 2],
        default: Option<&Node>,
    ) -> Result<Resolved, Why> {
        let mut found = self.section("Mappings", name);
        for key in keys {
            let Some(level) = found else { break };
            found = level.get(key);
            // The entry may be there under a garbled key, so the default may not apply.
            if found.is_none() && level.entries().any(|(key, _)| self.origin.may_have_garbled(key))
            {
                return Err(garbling::WHY.into());
            }
        }
        match (found, default) {
            (Some(entry), _) => {
                entry.count(&self.limit).map_err(too_large)?;
                // A mapping holds no functions, so an entry that looks like a function is plain data.
                Ok(self.origin.trusted_throughout(literal(entry)))
            }
            (None, Some(default)) => Ok(self.value(default)),
            (None, None) => Err(format!("mapping {name} has no such entry")),
        }
    }

    fn substitute(&self, text: &Node, variables: Option<&Node>) -> Result<Resolved, Why> {
        let text = self.text(text)?;
        let variables = variables.into_iter().flat_map(Node::entries);
        let variables: BTreeMap<_, _> =
            variables.map(|(name, node)| (name.as_str(), self.value(node))).collect();
        let mut joined = Joined::default();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((name, after)) = after.split_once('}')
            && !joined.is_full()
        {
            joined.push_str(before);
            match (name.strip_prefix('!'), variables.get(name.trim())) {
                (Some(escaped), _) => joined.push_str(&format!("${{{escaped}}}")),
                (None, Some(value)) => joined.push(value),
                (None, None) if name.contains('.') => joined.push(&self.attribute(name.trim())),
                (None, None) => {
                    joined.push(&self.reference(name.trim()).unwrap_or_else(Resolved::Unknown));
                }
            }
            rest = after;
        }
        joined.push_str(rest);
        Ok(joined.finish())
    }

    fn list<'t>(&self, items: impl Iterator<Item = &'t str>) -> Result<Resolved, Why> {
        let item = |text: &str| self.limit.count(text).map(|()| Resolved::Text(text.to_owned()));
        Ok(Resolved::List(items.map(item).try_collect().map_err(too_large)?))
    }
}

fn too_large(excess: TooLarge) -> Why {
    format!("the template's functions resolve to {excess}")
}
