//! Each call that an event leads to fails in turn, in each way that it can.

use super::stage::{Scene, Stage};
use super::{FAULTS, TRANSIENT_FAULTS};
use crate::support::*;

const WRITES: [&str; 3] = ["PutItem", "Publish", "PutEvents"];
/// A case mostly waits for its turn at CloudTrail, so several functions run side by side.
const CASES_A_THREAD: usize = 25;

/// Calls of the `featured` operations meet every fault. The rest, which other scenes feature,
/// meet one each.
fn survives_every_fault(scene: Scene, featured: &[&str]) {
    let stage = Stage::new(scene, 1);
    let calls = &stage.calls;
    for name in featured {
        assert!(calls.iter().any(|(operation, _)| operation == name), "{name}: {calls:?}");
    }
    let mut cases = Vec::new();
    for ((operation, nth), one) in calls.iter().zip(TRANSIENT_FAULTS.chunks(1).cycle()) {
        for &fault in if featured.contains(&operation.as_str()) { &FAULTS } else { one } {
            cases.push((operation, *nth, fault));
        }
    }
    std::thread::scope(|threads| {
        for share in cases.chunks(CASES_A_THREAD) {
            threads.spawn(move || {
                let mut stage = Stage::new(scene, 1);
                for &(operation, nth, fault) in share {
                    stage.fail(operation, nth, fault);
                }
            });
        }
        stage.fail_each_call_of_a_duplicate();
    });
}

#[test]
fn a_prediction_that_comes_true() {
    let scene: Scene = |aws, function| {
        let role = aws.add(weak_role("release"));
        let stack = created(aws, pipeline("etl").role(&role));
        function.deliver(&status_change(&stack));
        status_change(&aws.deploy(&stack, update_denied(&stack, &role)))
    };
    survives_every_fault(scene, &["DescribeStackEvents", "GetItem", "PutItem", "Publish"]);
}

#[test]
fn tags_skipped_by_a_caller_that_only_cloudtrail_knows() {
    let scene: Scene = |aws, _| {
        let creation = Operation::create().skipping_tags("Flow", &went_on("Denied"));
        let stack = aws.deploy(&pipeline("etl"), creation);
        aws.set_tag(&stack, "Flow", "note", "seen");
        aws.log(&Record::new("CreateStack", &stack, &aws.add(weak_role("ci"))));
        status_change(&stack)
    };
    survives_every_fault(scene, &["LookupEvents", "GetRole", "GetResources"]);
}

#[test]
fn tags_that_were_restored() {
    let scene: Scene = |aws, function| {
        let kinds = [("Jobs", Type::Queue), ("Runner", Type::Role), ("Fleet", Type::ScalingGroup)];
        let stack = kinds.iter().fold(shop(), |stack, &(name, kind)| stack.with(name, kind));
        let stack = created(aws, stack.role(&aws.add(admin("release"))));
        kinds.iter().for_each(|(name, _)| aws.set_tag(&stack, name, "tier", "tin"));
        function.deliver(&status_change(&stack));
        kinds.iter().for_each(|(name, _)| aws.set_tag(&stack, name, "tier", "gold"));
        status_change(&stack)
    };
    survives_every_fault(scene, &["ListRoleTags", "GetResource", "PutEvents"]);
}

#[test]
fn a_refused_call_that_a_deployment_has_overtaken() {
    let scene: Scene = |aws, function| {
        let role = aws.add(admin("release"));
        let stack = created(aws, pipeline("etl").role(&role));
        let refusal = refused_since(&stack, &role).parameter("stackName", "etl");
        function.deliver(&status_change(&aws.deploy(&stack, Operation::update())));
        refusal.event()
    };
    survives_every_fault(scene, &["DescribeStacks", "ListStackResources", "GetTemplate"]);
}

#[test]
fn a_stack_that_was_deleted_when_its_creation_failed() {
    let scene: Scene = |aws, _| {
        let stack = pipeline("etl").role(&aws.add(weak_role("release")));
        let creation = Operation::create().failing("Flow", &rolled_back("Denied"));
        status_change(&aws.deploy(&stack, creation.deleting_on_failure()))
    };
    survives_every_fault(scene, &["SimulatePrincipalPolicy"]);
}

#[test]
fn a_caller_that_cloudtrail_does_not_show_yet() {
    let scene: Scene = |aws, _| {
        let creation = Operation::create().at(Utc::now() - TimeDelta::seconds(40));
        status_change(&aws.deploy(&pipeline("etl"), creation))
    };
    survives_every_fault(scene, &["SendMessage"]);
}

#[test]
fn a_write_that_fails_before_or_after_its_effect_repeats_an_alert_only_as_documented() {
    let two_causes: Scene = |aws, _| {
        let role = aws.add(role_lacking("release", &[TAG_FLOW, "dynamodb:TagResource"]));
        status_change(&created(aws, pipeline("etl").role(&role)))
    };
    for (attempts, faults) in
        [(1, &[Fault::Refuse, Fault::LoseReply][..]), (2, &[Fault::LoseReply])]
    {
        let mut stage = Stage::new(two_causes, attempts);
        let mut writes = stage.calls.clone();
        writes.retain(|(operation, _)| WRITES.contains(&operation.as_str()));
        assert_mentions(&format!("{writes:?}"), &WRITES);
        for (operation, nth) in writes {
            for &fault in faults {
                stage.fail(&operation, nth, fault);
            }
        }
    }
}

#[test]
fn a_refusal_waits_until_its_stack_can_be_read() {
    let (aws, stack) = etl_run_by(admin("release"));
    let (function, caller) = (Function::without_retries(&aws), aws.add(admin("ci")));
    function.deliver(&status_change(&stack));
    let refusal = refused_since(&stack, &caller);

    aws.fail("DescribeStacks", Fault::Throttle);
    assert!(function.returns(&refusal.event()));
    aws.heal();
    function.deliver(&refusal.event());
    assert_eq!(Table(&aws).open(&stack), ["tagging-denied"]);
    function.deliver(&status_change(&aws.deploy(&stack, Operation::update())));

    aws.fail("DescribeStacks", Fault::Throttle);
    assert!(function.returns(&refusal.event()));
    assert!(Table(&aws).open(&stack).is_empty());
    assert_eq!((Table(&aws).bodies("STACK#").len(), alerts(&aws).len()), (1, 1));
}
