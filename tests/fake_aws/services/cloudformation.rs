use serde_json::{Value, json};

use super::drift;
use crate::fake_aws::wire::{ApiError, Call, Outcome};
use crate::fake_aws::{Region, Stack, tag_list};

const PAGE: usize = 100;

pub fn serve(region: &mut Region, call: &Call) -> Outcome {
    if region.is_closed {
        return Err(ApiError::new(403, "AccessDenied", "A service control policy denies it"));
    }
    let stack = || find(region, call.text("StackName"));
    match call.operation.as_str() {
        "DescribeStacks" if call.text("StackName").is_empty() => all_stacks(region, call),
        "DescribeStacks" => Ok(json!({"Stacks": [describe(stack()?)]})),
        "ListStacks" => Ok(summaries(region, call)),
        "DescribeStackResources" => holder(region, call.text("PhysicalResourceId")),
        "ListStackResources" => Ok(resources(stack()?, call)),
        "DescribeStackEvents" => Ok(events(stack()?, call)),
        "DescribeEvents" => Ok(validation_errors(stack()?, call)),
        "GetTemplate" if call.text("ChangeSetName").is_empty() => Ok(template(stack()?)),
        "GetTemplate" => Ok(template(find_change_set(region, call)?.1)),
        "DescribeChangeSet" => find_change_set(region, call).map(change_set),
        "ListExports" => Ok(exports(region, call)),
        "DetectStackDrift" => stack().map(Stack::id).map(|id| drift::detect(region, &id)),
        "DescribeStackDriftDetectionStatus" => Ok(drift::status(region, call)),
        "DescribeStackResourceDrifts" => Ok(drift::results(region, &stack()?.id(), call)),
        _ => call.unsupported(),
    }
}

/// A deleted stack answers only to its id.
fn find<'a>(region: &'a Region, name: &str) -> Outcome<&'a Stack> {
    let id = region.stack_ids.get(name).map_or(name, String::as_str);
    region.stacks.get(id).ok_or_else(|| {
        ApiError::new(400, "ValidationError", format!("Stack with id {name} does not exist"))
    })
}

fn find_change_set<'a>(region: &'a Region, call: &Call) -> Outcome<(String, &'a Stack)> {
    let name = call.text("ChangeSetName");
    let arn = if name.starts_with("arn:") {
        name.to_owned()
    } else {
        find(region, call.text("StackName"))?.change_set_arn(name)
    };
    let stack_id = region.change_sets.get(&arn).ok_or_else(|| {
        ApiError::new(404, "ChangeSetNotFound", format!("ChangeSet [{name}] does not exist"))
    })?;
    let stack = match region.proposals.get(&arn) {
        Some(proposed) => proposed,
        None => find(region, stack_id)?,
    };
    Ok((arn, stack))
}

fn all_stacks(region: &Region, call: &Call) -> Outcome {
    if region.describes_only_by_name {
        return Err(ApiError::new(403, "AccessDenied", "No policy allows DescribeStacks on *"));
    }
    let standing = region.stacks.values().filter(|stack| stack.status != "DELETE_COMPLETE");
    let (stacks, token) = call.page("NextToken", PAGE, standing);
    Ok(json!({"Stacks": stacks.into_iter().map(describe).collect::<Value>(), "NextToken": token}))
}

fn summaries(region: &Region, call: &Call) -> Value {
    let statuses = call.texts("StackStatusFilter");
    let wanted = |stack: &&Stack| statuses.is_empty() || statuses.contains(&stack.status.as_str());
    let (stacks, token) = call.page("NextToken", PAGE, region.stacks.values().filter(wanted));
    let stacks = stacks.into_iter().map(describe).collect::<Value>();
    json!({"StackSummaries": stacks, "NextToken": token})
}

/// The first 100 resources of the stack that holds this one.
fn holder(region: &Region, physical_id: &str) -> Outcome {
    let holds =
        |stack: &&Stack| stack.resources.iter().any(|it| it.physical_id(stack) == physical_id);
    let stack = region.stacks.values().find(holds).ok_or_else(|| {
        ApiError::new(400, "ValidationError", format!("Stack for {physical_id} does not exist"))
    })?;
    let resources = stack.resources.iter().take(PAGE).map(|resource| {
        json!({
            "StackId": stack.id(),
            "PhysicalResourceId": resource.physical_id(stack),
            "ResourceType": resource.kind.name(),
        })
    });
    Ok(json!({"StackResources": resources.collect::<Value>()}))
}

fn exports(region: &Region, call: &Call) -> Value {
    let (exports, token) = call.page("NextToken", PAGE, &region.exports);
    let exports = exports.into_iter().map(|(name, value)| json!({"Name": name, "Value": value}));
    json!({"Exports": exports.collect::<Value>(), "NextToken": token})
}

fn describe(stack: &Stack) -> Value {
    let (parent, root) = stack.ancestors.clone().unzip();
    let latest = |verb| if stack.status.starts_with(verb) { Some(stack.started()) } else { None };
    json!({
        "StackId": stack.id(),
        "StackName": stack.name,
        "StackStatus": stack.status,
        "CreationTime": stack.starts.first(),
        "LastUpdatedTime": latest("UPDATE"),
        "DeletionTime": latest("DELETE"),
        "RoleARN": stack.role,
        "Tags": tag_list(&stack.tags),
        "Parameters": stack.parameters,
        "Capabilities": stack.capabilities,
        "ParentId": parent,
        "RootId": root,
    })
}

fn resources(stack: &Stack, call: &Call) -> Value {
    let reached = stack.resources.iter().filter(|resource| resource.status.is_some());
    let (resources, token) = call.page("NextToken", PAGE, reached);
    let summaries = resources.into_iter().map(|resource| {
        json!({
            "LogicalResourceId": resource.logical_id,
            "PhysicalResourceId": if resource.created { Some(resource.physical_id(stack)) } else { None },
            "ResourceType": resource.kind.name(),
            "ResourceStatus": resource.status,
            "LastUpdatedTimestamp": stack.last_change_of(&resource.logical_id),
        })
    });
    json!({"StackResourceSummaries": summaries.collect::<Value>(), "NextToken": token})
}

fn events(stack: &Stack, call: &Call) -> Value {
    let id = stack.id();
    let (events, token) = call.page("NextToken", PAGE, stack.events.iter().enumerate().rev());
    let events = events.into_iter().map(|(number, event)| {
        json!({
            "EventId": format!("event-{number}"),
            "StackId": id,
            "StackName": stack.name,
            "Timestamp": event.time,
            "LogicalResourceId": event.logical_id,
            "PhysicalResourceId": event.physical_id,
            "ResourceType": event.resource_type,
            "ResourceStatus": event.status,
            "ResourceStatusReason": event.reason,
            "HookType": event.hook.as_ref().map(|hook| hook.type_name),
            "HookStatus": event.hook.as_ref().map(|_| "HOOK_COMPLETE_FAILED"),
            "HookStatusReason": event.hook.as_ref().map(|hook| hook.reason),
            "HookFailureMode": event.hook.as_ref().map(|hook| hook.mode),
        })
    });
    json!({"StackEvents": events.collect::<Value>(), "NextToken": token})
}

fn validation_errors(stack: &Stack, call: &Call) -> Value {
    let (errors, token) = call.page("NextToken", PAGE, stack.validation_errors.iter().rev());
    let events = errors.into_iter().map(|(time, error)| {
        json!({
            "StackId": stack.id(),
            "EventType": "VALIDATION_ERROR",
            "Timestamp": time,
            "LogicalResourceId": error.logical_id,
            "ResourceType": error.kind.name(),
            "ValidationName": "PROPERTY_VALIDATION",
            "ValidationStatus": "FAILED",
            "ValidationFailureMode": "FAIL",
            "ValidationStatusReason": error.reason,
            "ValidationPath": format!("/Resources/{}/Properties/{}", error.logical_id, error.path),
        })
    });
    json!({"OperationEvents": events.collect::<Value>(), "NextToken": token})
}

fn template(stack: &Stack) -> Value {
    json!({"TemplateBody": stack.template()})
}

fn change_set((arn, stack): (String, &Stack)) -> Value {
    let is_pending = stack.status == "REVIEW_IN_PROGRESS";
    json!({
        "ChangeSetId": arn,
        "StackId": stack.id(),
        "StackName": stack.name,
        "Status": "CREATE_COMPLETE",
        "ExecutionStatus": if is_pending { "AVAILABLE" } else { "EXECUTE_COMPLETE" },
        "Tags": tag_list(&stack.tags),
    })
}
