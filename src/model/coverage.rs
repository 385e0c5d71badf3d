//! Which findings a check could have seen. Only those are resolved when it does not report them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Kind};

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    excluded_for_stack: BTreeSet<Kind>,
    excluded_by_resource: BTreeMap<String, BTreeSet<Kind>>,
}

impl Coverage {
    /// With no logical id, the whole stack.
    pub(crate) fn exclude(&mut self, kinds: &[Kind], logical_id: Option<&str>) {
        match logical_id {
            Some(id) => self.excluded_by_resource.entry(id.to_owned()).or_default().extend(kinds),
            None => self.excluded_for_stack.extend(kinds),
        }
    }

    /// Adds what another rule could not have seen.
    pub(crate) fn merge(&mut self, other: Self) {
        self.excluded_for_stack.extend(other.excluded_for_stack);
        for (logical_id, kinds) in other.excluded_by_resource {
            self.excluded_by_resource.entry(logical_id).or_default().extend(kinds);
        }
    }

    /// Whether the stack as a whole was checked for `kind`.
    pub(crate) fn covers(&self, kind: Kind) -> bool {
        !self.excluded_for_stack.contains(&kind)
    }

    pub(crate) fn could_have_seen(&self, finding: &Finding) -> bool {
        let logical_id = finding.logical_id.as_deref();
        // CloudFormation writes only differences, so a later deployment does not bring back
        // skipped tags. Only the live tags can show that they are back.
        let needs_live_tags = finding.kind == Kind::TagsSkipped;
        self.covers_resource(finding.kind, logical_id)
            && (!needs_live_tags || self.covers_resource(Kind::TagMismatch, logical_id))
    }

    pub(crate) fn covers_resource(&self, kind: Kind, logical_id: Option<&str>) -> bool {
        let excluded = logical_id.and_then(|id| self.excluded_by_resource.get(id));
        self.covers(kind) && !excluded.is_some_and(|kinds| kinds.contains(&kind))
    }
}
