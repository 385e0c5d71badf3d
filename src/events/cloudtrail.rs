//! CloudTrail records. Real records can lack almost any field, so nearly all fields are optional.

use serde::Deserialize;
use serde_json::Value;

use super::error::{BadEvent, typed};
use crate::messages::error_text;
use crate::model::{
    Arn, Call, CallKind, Caller, InnerStacks, Location, ParsedError, Request, RequestedTags,
    StackKey, StackRef, Tags, Time,
};

const WHAT: &str = "CloudTrail record";

/// The calls whose credentials or role an operation runs with.
const OPERATION_CALLS: [&str; 6] = [
    "CreateStack",
    "UpdateStack",
    "ExecuteChangeSet",
    "DeleteStack",
    "RollbackStack",
    "ContinueUpdateRollback",
];
const SET_CALLS: [&str; 5] = [
    "CreateStackSet",
    "UpdateStackSet",
    "CreateStackInstances",
    "UpdateStackInstances",
    "DeleteStackInstances",
];
const CALLS_WITH_TAGS: [&str; 5] =
    ["CreateStack", "UpdateStack", "CreateChangeSet", "CreateStackSet", "UpdateStackSet"];
const PROPOSAL_CALL: &str = "CreateChangeSet";
/// The rollback that follows still runs as whoever began the update.
const CANCEL_CALL: &str = "CancelUpdateStack";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    event_time: Time,
    aws_region: Option<String>,
    recipient_account_id: Option<String>,
    user_identity: Option<UserIdentity>,
    request_parameters: Option<RequestParameters>,
    response_elements: Option<Response>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UserIdentity {
    arn: Option<String>,
    principal_id: Option<String>,
    account_id: Option<String>,
    #[serde(default)]
    session_context: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestParameters {
    stack_name: Option<String>,
    stack_set_name: Option<String>,
    change_set_name: Option<String>,
    #[serde(rename = "roleARN")]
    role: Option<String>,
    /// The spelling in AWS's Knowledge Center.
    role_arn: Option<String>,
    #[serde(default)]
    tags: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    stack_id: Option<String>,
    id: Option<String>,
}

/// The check that a record calls for, if any.
/// `origin` is where the envelope says that the record comes from.
pub(crate) fn request(
    value: &Value,
    origin: Option<Location>,
) -> Result<Option<Request>, BadEvent> {
    let Some(name) = changing_call(value)? else { return Ok(None) };
    let is_about_set = SET_CALLS.contains(&name);
    let failure = Refusal::of(value);
    if failure.as_ref().is_some_and(|refusal| !refusal.may_be_over_tags(name)) {
        return Ok(None);
    }

    // When CloudFormation's own call for a nested stack is rejected, the message can quote a secret
    // of the parent's. The parent's events tell of the same failure.
    let is_nested_call = value["userIdentity"]["invokedBy"] == "cloudformation.amazonaws.com";
    if is_nested_call && failure.as_ref().is_some_and(|refusal| refusal.error.actions.is_empty()) {
        return Ok(None);
    }

    let record: Record = typed(WHAT, value)?;
    let identity = record.user_identity.unwrap_or_default();
    let request = record.request_parameters.unwrap_or_default();
    let response = record.response_elements.unwrap_or_default();
    let stack_name = response
        .stack_id
        .or(request.stack_name.clone())
        .or(request.stack_set_name.clone())
        .or(failure.as_ref().and_then(Refusal::stack_arn));
    let account = record.recipient_account_id.or(identity.account_id.clone());
    let location = match (origin, account, record.aws_region) {
        (Some(origin), _, _) => origin,
        (None, Some(account), Some(region)) => Location { account, region },
        _ => match arn(stack_name.as_deref()) {
            Some(stack_id) => stack_id.location(),
            None => return Err(BadEvent::damaged(WHAT, "it names no account and Region")),
        },
    };
    let stack = match (stack_name, arn(request.change_set_name.as_deref())) {
        // A delegated administrator's set has the management account's ARN, and is read from where the call was made.
        (Some(set_name), _) if is_about_set => {
            StackRef { location: location.clone(), ..StackRef::parse_set(&set_name, location) }
        }
        (Some(stack_name), _) => StackRef::parse(&stack_name, location),
        (None, Some(change_set)) => StackRef { location, key: StackKey::ChangeSet(change_set) },
        (None, None) if failure.is_some() => StackRef { location, key: StackKey::Unnamed },
        // CloudTrail drops parameters above 100 KB. The stack's status event still comes.
        (None, None) => return Ok(None),
    };

    // A refusal changed no instance.
    let inner =
        if is_about_set && failure.is_some() { InnerStacks::NONE } else { InnerStacks::All };
    // A nested stack's tags can hold a secret of its parent's.
    let tags = if is_nested_call { None } else { request.stack_tags() };
    let requested_tags = if is_nested_call {
        None
    } else if failure.is_some() {
        tags.clone().map(RequestedTags::These)
    } else {
        request.requested_tags(name)
    };
    let kind = match failure {
        Some(Refusal { message, .. }) => CallKind::Refused { message, condition: None },
        None if name == CANCEL_CALL => return Ok(Some(Request::new(stack))),
        None if name == PROPOSAL_CALL => CallKind::Proposal {
            change_set: response.id.or(request.change_set_name).unwrap_or_default(),
            tags,
        },
        None if name == "DeleteStack" => CallKind::Deletion,
        None => CallKind::Operation,
    };
    let role = arn(request.role.or(request.role_arn).as_deref());
    let call = Call {
        kind,
        time: record.event_time,
        caller: identity.caller(),
        role,
        tags: requested_tags,
    };
    Ok(Some(Request { inner, ..Request::for_call(stack, call) }))
}

impl RequestParameters {
    fn stack_tags(&self) -> Option<Tags> {
        Some(self.tags.as_array()?.iter().filter_map(tag).collect())
    }

    /// The stack tags that an update asked for. `None` for other calls, or if the record does not say.
    fn requested_tags(&self, call_name: &str) -> Option<RequestedTags> {
        match call_name {
            // CloudTrail leaves out parameters that are too large, the stack's name too.
            "UpdateStack" if self.stack_name.is_some() => match self.stack_tags() {
                Some(tags) => Some(RequestedTags::These(tags)),
                None => Some(RequestedTags::Unchanged),
            },
            "ExecuteChangeSet" => self.change_set_name.clone().map(RequestedTags::InChangeSet),
            _ => None,
        }
    }
}

/// The error with which CloudFormation refused a call.
struct Refusal {
    message: String,
    error: ParsedError,
}

impl Refusal {
    fn of(record: &Value) -> Option<Self> {
        let message = match (record["errorCode"].as_str(), record["errorMessage"].as_str()) {
            (Some(code), Some(message)) => format!("{code}: {message}"),
            (code, message) => code.or(message)?.to_owned(),
        };
        Some(Self { error: error_text::read(&message), message })
    }

    /// A policy can demand tags of the calls that take them.
    fn may_be_over_tags(&self, call_name: &str) -> bool {
        let action = format!("cloudformation:{call_name}");
        let is_denied = self.error.other_denial.as_ref().is_some_and(|all| all.contains(&action));
        self.error.kind.is_some() || (is_denied && CALLS_WITH_TAGS.contains(&call_name))
    }

    /// The ARN of the stack or stack set that the error names.
    fn stack_arn(&self) -> Option<String> {
        let resource = self.error.resource.as_ref()?;
        match resource.kind() {
            "stack" | "stackset" => Some(resource.to_string()),
            _ => None,
        }
    }
}

/// The name of the record's call, if the call changes a stack or a stack set, or proposes to.
fn changing_call(record: &Value) -> Result<Option<&str>, BadEvent> {
    if record["eventSource"] != "cloudformation.amazonaws.com" {
        return Ok(None);
    }
    let Some(name) = record["eventName"].as_str() else {
        return Err(BadEvent::damaged(WHAT, "it has no eventName"));
    };
    let is_change = SET_CALLS.contains(&name)
        || OPERATION_CALLS.contains(&name)
        || [PROPOSAL_CALL, CANCEL_CALL].contains(&name);
    Ok(if is_change { Some(name) } else { None })
}

fn arn(text: Option<&str>) -> Option<Arn> {
    text?.parse().ok()
}

fn tag(entry: &Value) -> Option<(String, String)> {
    Some((entry["key"].as_str()?.to_owned(), entry["value"].as_str()?.to_owned()))
}

impl UserIdentity {
    fn caller(self) -> Option<Caller> {
        // A session's own ARN has lost its role's path; the issuer's has not.
        let issuer = arn(self.session_context["sessionIssuer"]["arn"].as_str());
        let arn = issuer.or(arn(self.arn.as_deref()));
        let principal_id = self.principal_id.filter(|id| !id.is_empty());
        if arn.is_none() && principal_id.is_none() {
            return None;
        }
        Some(Caller { arn, principal_id })
    }
}
