//! The parts of a proposed deployment that cannot be judged before it runs.

use super::{Rule, RuleResult, no_needs};
use crate::model::{Check, DeclaredTags, Gap, TagValue, Unchecked};
use crate::subject::{StackView, Unexpanded, live};

pub(super) const RULE: Rule = Rule { needs: no_needs, check };

fn check(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    let Some(planned) = view.evidence.preflight() else { return result };
    for Unexpanded { logical_id, reason } in &planned.unexpanded {
        result.unchecked(Check::Stack, logical_id.as_deref(), Gap::permanent(reason), &[]);
    }
    for resource in &view.resources {
        let Some(declaration) = resource.declaration else { continue };
        let logical_id = Some(resource.logical_id);
        if let Some(why) = &declaration.tags.gap {
            result.unchecked(Check::Tags, logical_id, live::unresolved_own_tags(why), &[]);
        }
        // A forecast leaves the values as they are deployed.
        if !view.is_forecast() {
            result.unchecked.extend(unresolved_values(logical_id, &declaration.tags));
        }
    }
    result
}

fn unresolved_values(logical_id: Option<&str>, own: &DeclaredTags) -> Vec<Unchecked> {
    let mut all = Vec::new();
    for (key, value) in &own.entries {
        let is_valid_anyway = own.partial_values.get(key).is_some_and(|part| part.is_rest_valid);
        if let TagValue::Unknown(why) = value
            && !is_valid_anyway
        {
            let gap = Gap::permanent(format!("the value of tag {key} is not checked: {why}"));
            let tag_keys = [key.clone()].into();
            all.push(Unchecked { tag_keys, ..Unchecked::new(Check::Tags, logical_id, gap) });
        }
    }
    all
}
