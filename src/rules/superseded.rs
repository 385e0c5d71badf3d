//! The tagging faults of operations that another one followed before any check saw them. Only
//! their events are left, so the findings hold what AWS said and nothing else.

use std::collections::BTreeMap;

use super::observed;
use crate::model::{FailureEvent, Finding, Kind, Operation, SupersededFinding};
use crate::subject::{StackView, principal};

/// Oldest first.
pub(super) fn findings(view: &StackView) -> Vec<SupersededFinding> {
    let Some(latest) = view.evidence.operation() else { return Vec::new() };
    let mut all = Vec::new();
    for operation in &latest.superseded {
        for ((_, kind), faults) in faults_by_resource(operation) {
            let finding = finding(view, kind, &faults);
            all.push(SupersededFinding {
                finding,
                started_at: operation.window.started,
                ended_at: operation.last_event_at,
            });
        }
    }
    all
}

/// The stack's own events only repeat what a resource's said, unless none said anything.
fn faults_by_resource(operation: &Operation) -> BTreeMap<(Option<&str>, Kind), Vec<&FailureEvent>> {
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for failure in &operation.failures {
        if let Some(kind) = observed::kind_of(failure) {
            let logical_id = failure.resource.as_ref().map(|resource| resource.logical_id.as_str());
            faults.entry((logical_id, kind)).or_default().push(failure);
        }
    }
    if faults.keys().any(|(logical_id, _)| logical_id.is_some()) {
        faults.retain(|(logical_id, _), _| logical_id.is_some());
    }
    faults
}

fn finding(view: &StackView, kind: Kind, faults: &[&FailureEvent]) -> Finding {
    let resource = faults.first().and_then(|fault| fault.resource.as_ref());
    let id_and_type = resource.map(|it| (it.logical_id.as_str(), it.resource_type.as_str()));
    let named = faults.iter().find_map(|fault| fault.error.principal.as_ref());
    let finding = Finding {
        // The stack's principal is that of the latest operation, which may be another.
        principal: principal::named_or(view.evidence, named, None),
        owner: view.owner(resource.and_then(|resource| view.resource(&resource.logical_id))),
        message: faults.first().and_then(|fault| fault.message.clone()),
        ..Finding::new(&view.evidence.id(), kind, id_and_type)
    };
    let errors: Vec<_> = faults.iter().map(|fault| &fault.error).collect();
    observed::explained(view.evidence, finding, &errors)
}
