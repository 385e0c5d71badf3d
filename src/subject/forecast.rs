//! A forecast: a change of stack tags, planned as an update that changes nothing else.

use std::rc::Rc;

use super::{Before, Deployed, Deployer, Evidence, PlanSource, Planned, Set, Subject, Unexpanded};
use crate::model::{Arn, Forecast, PartialTags};

/// The subject that `forecast` makes of one that was read as it is.
pub(crate) fn plan(subject: Subject, forecast: &Rc<Forecast>) -> Subject {
    match subject {
        Subject::Deployed(deployed) => Subject::Planned(Box::new(update(*deployed, forecast))),
        Subject::Set(Set { set, .. }) => {
            Subject::Set(Set { set, forecast: Some(Rc::clone(forecast)) })
        }
        Subject::Unread { gap, .. } => Subject::Unread { gap, is_planned: true },
        Subject::Planned(_) => subject,
    }
}

fn update(deployed: Deployed, forecast: &Rc<Forecast>) -> Planned {
    let Deployed { stack, membership, mut contents, operation } = deployed;
    let mut tags = stack.tags.clone();
    forecast.change.apply_to_stack(&mut tags);
    let mut hidden_tags = stack.hidden_tags.clone();
    hidden_tags.keys.retain(|key| !forecast.change.0.contains_key(key));

    // An update of the tags creates nothing, so only what exists counts.
    if let (Ok(declarations), Ok(resources)) = (&mut contents.template, &mut contents.resources) {
        resources
            .retain(|resource| resource.physical_id.is_some() && !resource.status.is_leaving());
        declarations.retain(|id, _| resources.iter().any(|resource| resource.logical_id == *id));
    }
    let mut unexpanded = Vec::new();
    if !stack.status.takes_update() {
        let reason = format!("it is {}, and takes no update now", stack.status);
        unexpanded.push(Unexpanded { logical_id: None, reason });
    }
    Planned {
        source: PlanSource::Forecast {
            forecast: Rc::clone(forecast),
            latest_operation: operation.ok().map(|operation| operation.window),
        },
        stack_name: Some(stack.name().to_owned()),
        tags,
        hidden_tags,
        partial_tags: PartialTags::new(),
        lacks_some_tags: false,
        unexpanded,
        deployer: Deployer::of_stack(&stack, membership),
        before: Some(Before { stack, declarations: contents.template.clone().unwrap_or_default() }),
        contents,
    }
}

/// The part of the change that reaches a nested stack or an instance.
pub(crate) fn for_inner(evidence: &Evidence, inner_id: &Arn) -> Option<Rc<Forecast>> {
    let mut forecast = evidence.forecast()?.clone();
    if evidence.set().is_some() {
        // That role calls for the set. Its instances are deployed by the execution role.
        forecast.role = None;
    }
    // A tag that the parent's template gives the nested stack overrides the change.
    if let Some(contents) = evidence.contents()
        && let Ok(template) = &contents.template
        && let Some(resource) =
            contents.listed().iter().find(|it| it.physical_id.as_deref() == Some(inner_id.as_str()))
        && let Some(declaration) = template.get(&resource.logical_id)
    {
        for (own_key, _) in &declaration.tags.entries {
            forecast.change.0.remove(own_key);
        }
    }
    Some(Rc::new(forecast))
}
