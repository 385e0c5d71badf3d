//! The rules. Each is one file that states what it needs from AWS and returns its findings.
//! They are pure: `check` has the needs answered, and then calls `judge`.

mod failed_instance;
mod invalid_tag;
mod key_state;
mod needs;
mod not_inherited;
mod observed;
mod operation_failed;
mod permission_missing;
pub(crate) mod permissions;
mod proposed_scp;
mod refusal;
mod report;
mod required_tag;
mod result;
mod set_caller_denied;
mod stack_call;
mod superseded;
mod system_keys;
mod system_tags;
mod tag_condition;
mod tag_faults;
mod tag_mismatch;
mod tag_policy;
#[cfg(test)]
mod tests;
mod unexpanded;
mod unread_contents;
mod unverified_recovery;
mod update;

pub(crate) use needs::Needs;
use result::RuleResult;

use strum::VariantArray;

use crate::model::{Check, GapKind, Kind, StackReport};
use crate::subject::{Deployed, Evidence, Options, Set, StackView, Subject};

/// A rule about a deployed or a planned stack.
struct Rule {
    needs: for<'v, 'a> fn(&'v StackView<'a>) -> Needs<'v, 'a>,
    check: fn(&StackView) -> RuleResult,
}

/// For a rule that goes by the subject alone, or by what other rules need.
fn no_needs<'v, 'a>(_: &'v StackView<'a>) -> Needs<'v, 'a> {
    Needs::default()
}

/// Where two rules find the same kind of fault on one resource, the earlier one's finding stands.
const RULES: &[Rule] = &[
    unread_contents::RULE,
    invalid_tag::RULE,
    observed::RULE,
    permission_missing::RULE,
    system_tags::RULE,
    tag_mismatch::RULE,
    tag_policy::RULE,
    tag_condition::RULE,
    stack_call::RULE,
    proposed_scp::RULE,
    update::RULE,
    required_tag::RULE,
    operation_failed::RULE,
    system_keys::RULE,
    not_inherited::RULE,
    unexpanded::RULE,
];

/// What all the rules need, given the answers so far.
pub(crate) fn needs<'v, 'a>(view: &'v StackView<'a>) -> Needs<'v, 'a> {
    let mut needs = Needs::default();
    if view.evidence.is_checkable() {
        for rule in RULES {
            needs.merge((rule.needs)(view));
        }
    }
    needs
}

pub(crate) fn judge(evidence: &Evidence, options: &Options) -> StackReport {
    let view = StackView::new(evidence, options);
    let mut result = refusal::check(evidence);
    let was_refused = !result.findings.is_empty();
    match (&evidence.subject, &view) {
        (_, Some(view)) => result.merge(check_stack(view)),
        (Subject::Set(Set { set, forecast: Some(_) }), _) => {
            result.merge(set_caller_denied::check(evidence, set));
        }
        (Subject::Set(Set { set, forecast: None }), _) => {
            result.merge(failed_instance::check(evidence, set));
        }
        // A refused creation leaves no stack, and nothing to check.
        (Subject::Unread { gap, .. }, _) if !(was_refused && gap.kind == GapKind::NotFound) => {
            result.unchecked(Check::Stack, None, gap.clone(), Kind::VARIANTS);
        }
        _ => {}
    }
    report::build(evidence, view.as_ref(), options, result)
}

fn check_stack(view: &StackView) -> RuleResult {
    let mut result = RuleResult::default();
    if view.evidence.is_checkable() {
        for rule in RULES {
            result.merge((rule.check)(view));
        }
        unverified_recovery::postpone(view, &mut result);
        return result;
    }
    // Only the events show whether a deleted stack was deleted over a failed create.
    if let Some(Deployed { stack, operation: Err(gap), .. }) = view.evidence.deployed()
        && stack.status.is_deleted()
    {
        result.unchecked(Check::Events, None, gap.clone(), &[]);
    }
    result.postpone(Kind::VARIANTS, None);
    result
}
