//! CloudFormation templates: resolves their tags and names, and reads the projects that deploy them.

mod edit;
mod garbling;
mod inner;
mod launches;
mod locate;
mod loops;
mod nested;
pub(crate) mod project;
mod reader;
mod resolve;
mod resolved;
mod role;
mod sam;
mod shape;
mod tags;

pub(crate) use edit::{Copy, TagEdits};
pub(crate) use garbling::Origin;
pub(crate) use nested::{NestedStack, PassedParameters};
pub(crate) use reader::{Resolution, Template};
pub(crate) use resolve::Scope;
pub(crate) use role::{DeclaredPolicy, DeclaredRole, UNRESOLVED};
pub(crate) use tags::live_tags;

#[cfg(test)]
mod tests;
