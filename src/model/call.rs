//! A call to CloudFormation, and who made it.

use serde::{Deserialize, Serialize};

use super::{Answer, Arn, Denial, RequestedTags, Tags, Time};

/// One call to CloudFormation, from its CloudTrail record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub kind: CallKind,
    pub time: Time,
    pub caller: Option<Caller>,
    pub role: Option<Arn>,
    /// For a call that began an update, or was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<RequestedTags>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CallKind {
    /// It began or continued an operation.
    Operation,
    /// It deleted the stack, or an earlier one of the same name.
    Deletion,
    /// It created a change set, which changes nothing yet.
    Proposal { change_set: String, tags: Option<Tags> },
    /// It was refused over its tags, or denied in a way that a condition on tags may explain.
    Refused {
        message: String,
        /// For such a denial, once the caller's policies have been asked.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        condition: Option<Answer<RefusingCondition>>,
    },
}

/// The condition on tags over which a policy denied a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RefusingCondition {
    pub denial: Denial,
    /// Empty if the condition names no key of its own, as a list of allowed keys does not.
    pub tag_keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub arn: Option<Arn>,
    pub principal_id: Option<String>,
}
