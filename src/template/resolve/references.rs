//! Evaluates `Ref` and `Fn::GetAtt`: parameters, pseudo parameters, and resources' ids and attributes.

use super::{MASKED, Resolver, Scope, too_large, valid_in_tags};
use crate::document::{Node, Value};
use crate::model::{Arn, Location, PartialText, yaml_boolean};
use crate::template::resolved::{Resolved, Why};

impl Resolver<'_> {
    pub(super) fn reference(&self, name: &str) -> Result<Resolved, Why> {
        self.limit.count(name).map_err(too_large)?;
        if let Some(parameter) = self.section("Parameters", name) {
            return self.parameter(name, parameter);
        }
        let Scope { account, region, stack_name, stack_id, physical_ids, .. } = self.scope;
        let partition = region.as_ref().map(|region| Location::new("", region).partition());
        let value = match name {
            "AWS::NoValue" => return Ok(Resolved::Absent),
            "AWS::AccountId" => account.as_deref(),
            "AWS::Region" => region.as_deref(),
            "AWS::Partition" => partition,
            "AWS::URLSuffix" => match partition {
                Some("aws" | "aws-us-gov") => Some("amazonaws.com"),
                Some("aws-cn") => Some("amazonaws.com.cn"),
                _ => None,
            },
            "AWS::StackName" => stack_name.as_deref(),
            "AWS::StackId" => stack_id.as_ref().map(Arn::as_str),
            _ => physical_ids.get(name).map(String::as_str),
        };
        let option = match name {
            "AWS::AccountId" => "--role",
            "AWS::Region" | "AWS::Partition" | "AWS::URLSuffix" => "--region",
            "AWS::StackName" => "--stack-name",
            _ => "--stack",
        };
        if let Some(value) = value {
            return Ok(Resolved::Text(value.to_owned()));
        }
        let why = self.unless_given(format!("{name} is not known"), option);
        match self.known_part_of_reference(name) {
            Some(part) => Ok(Resolved::Partial(why, part)),
            None => Err(why),
        }
    }

    /// `path` is a logical id, a dot and the attribute's name.
    pub(super) fn attribute(&self, path: &str) -> Resolved {
        let why = format!("the attribute {path} is known only at deployment");
        if let Some((logical_id, name)) = path.split_once('.')
            && let Some(resource) = self.section("Resources", logical_id)
            && let Some(type_name) = resource.text_of("Type")
            && valid_in_tags::is_attribute(type_name, name)
        {
            return Resolved::Partial(why, PartialText::any_valid_value());
        }
        Resolved::Unknown(why)
    }

    /// What can be said of a pseudo parameter, or of a resource's id, that is not known.
    fn known_part_of_reference(&self, name: &str) -> Option<PartialText> {
        if valid_in_tags::is_pseudo_parameter(name) {
            return Some(PartialText::any_valid_value());
        }
        let resource = self.section("Resources", name)?;
        match resource.text_of("Type")? {
            "AWS::Logs::LogGroup" => self.log_group_name(resource),
            kind if valid_in_tags::is_resource_type(kind) => Some(PartialText::any_valid_value()),
            _ => None,
        }
    }

    /// A declared name may hold a `#`, which few tags allow. A generated name holds none.
    fn log_group_name(&self, log_group: &Node) -> Option<PartialText> {
        match self.at(log_group, "Properties/LogGroupName") {
            Resolved::Absent => Some(PartialText::any_valid_value()),
            Resolved::Text(text) | Resolved::Bare(text) => {
                Some(PartialText { text, unknown_parts: 0, is_rest_valid: true })
            }
            Resolved::Partial(_, part) => Some(part),
            Resolved::List(_) | Resolved::Map(_) | Resolved::Unknown(_) => None,
        }
    }

    fn parameter(&self, name: &str, definition: &Node) -> Result<Resolved, Why> {
        let given = self.scope.parameters.get(name).map(String::as_str);
        let hidden =
            definition.text_of("NoEcho").is_some_and(|flag| yaml_boolean(flag) != Some(false));
        if hidden {
            return Err(format!("parameter {name} is NoEcho"));
        } else if given == Some(MASKED) {
            return Err(format!("parameter {name} may hold a secret"));
        }
        let kind = definition.text_of("Type").unwrap_or_default();
        self.limit.count(kind).map_err(too_large)?;
        let value = if is_stored(definition) {
            self.scope.stored_parameters.get(name).map(String::as_str)
        } else if self.scope.unknown_parameters.contains(name) {
            None
        } else {
            given.or(definition.text_of("Default"))
        };
        let Some(value) = value else {
            let why = self.why_no_value(name, definition);
            return match self.known_part_of_parameter(name, kind) {
                Some(part) => Ok(Resolved::Partial(why, part)),
                None => Err(why),
            };
        };
        let value = Resolved::checked_text(value.to_owned()).into_text()?;
        if kind.contains("List") {
            return self.list(value.split(',').map(str::trim));
        }
        let is_bare =
            definition.get("Default").is_some_and(|node| matches!(node.value, Value::Bare(_)));
        let is_default = given.is_none() && !self.scope.stored_parameters.contains_key(name);
        Ok(if is_default && is_bare { Resolved::Bare(value) } else { Resolved::Text(value) })
    }

    /// What can be said of a parameter that has no known value.
    fn known_part_of_parameter(&self, name: &str, parameter_type: &str) -> Option<PartialText> {
        if parameter_type == "String" {
            self.scope.partial_parameters.get(name).cloned()
        } else if valid_in_tags::is_parameter_type(parameter_type) {
            Some(PartialText::any_valid_value())
        } else {
            None
        }
    }

    /// Also notes the values that the parameter could be tried with.
    fn why_no_value(&self, name: &str, definition: &Node) -> Why {
        let why = format!("parameter {name} has no known value");
        if is_stored(definition) {
            return self.unless_given(why, "--stack");
        } else if self.scope.unknown_parameters.contains(name) {
            return self.unless_given(why, "--parameter for the root stack, or --stack");
        } else if self.scope.is_nested {
            return format!("{why}; give it one in the parent template");
        }
        if let Some(allowed) = definition.get("AllowedValues") {
            let values = || allowed.items().iter().filter_map(Node::text).map(Into::into).collect();
            self.open_choices.borrow_mut().entry(name.to_owned()).or_insert_with(values);
        }
        self.unless_given(why, &format!("--parameter {name}=VALUE"))
    }
}

/// Whether the parameter's value is the name of one in Parameter Store.
fn is_stored(definition: &Node) -> bool {
    definition.text_of("Type").is_some_and(|kind| kind.starts_with("AWS::SSM::Parameter::Value"))
}
