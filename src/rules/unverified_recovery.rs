//! Keeps an earlier `tagging-denied` open while nothing shows that the deployer may tag now. A
//! deployment that leaves the resource alone succeeds whatever the deployer may do.

use super::RuleResult;
use crate::model::{Check, Kind, Status};
use crate::subject::{ResourceView, StackView};

/// `result` is that of all the rules.
pub(super) fn postpone(view: &StackView, result: &mut RuleResult) {
    let may_yet_be_answered = result.unchecked.iter().any(|unchecked| {
        matches!(unchecked.check, Check::Principal | Check::Permission) && unchecked.is_temporary()
    });
    for resource in &view.resources {
        let logical_id = resource.logical_id;
        if result.coverage.covers_resource(Kind::PermissionMissing, Some(logical_id)) {
            continue;
        }
        // Where the permission can never be checked, the resource's own success is all there is to see.
        if may_yet_be_answered || !was_just_deployed(view, resource) {
            result.postpone(&[Kind::TaggingDenied], Some(logical_id));
        }
    }
}

/// Whether the latest operation wrote the resource, and that was not to roll it back.
fn was_just_deployed(view: &StackView, resource: &ResourceView) -> bool {
    let Some(latest) = view.evidence.operation() else { return false };
    let deployed_at = resource.deployed.and_then(|deployed| deployed.deployed_at);
    !view.evidence.status_is(Status::is_rollback) && deployed_at >= Some(latest.window.started)
}
