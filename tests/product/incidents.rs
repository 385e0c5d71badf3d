//! Every deployment that fails over tags, or loses some, is named to its owner, and never in a flood.

use crate::support::*;

const BY_OWNER: Setting = ("TAGWARDEN_OWNER_TAG", "owner");
const TIER_REJECTED: &str =
    "The tag policy does not allow the specified value for the following tag key: 'tier'.";

/// A stack whose update has just rolled back, because `role` may not tag `Flow`.
fn rolled_back_stack(aws: &FakeAws, stack: Stack, role: &str) -> Stack {
    let role = aws.add(weak_role(role));
    let stack = created(aws, stack.role(&role));
    aws.deploy(&stack, update_denied(&stack, &role))
}

fn fail_again(aws: &FakeAws, stack: &Stack) -> Stack {
    aws.deploy(stack, update_denied(stack, &weak_role("release")))
}

fn times_named(aws: &FakeAws, name: &str) -> usize {
    alerts(aws).iter().filter(|alert| alert.message.contains(name)).count()
}

#[test]
fn forty_rollbacks_of_one_cause_give_one_alert_and_one_digest_that_name_them_all() {
    let aws = FakeAws::start();
    let function = Function::deployed(&aws);
    let names: Vec<_> = (0..40).map(|number| format!("app-{number:02}")).collect();
    for batch in names.chunks(10) {
        let stacks = batch.iter().map(|name| rolled_back_stack(&aws, pipeline(name), "release"));
        let events: Vec<_> = stacks.map(|stack| status_change(&stack)).collect();
        assert_eq!(function.failures(&events), [""; 0]);
        assert_eq!(alerts(&aws).len(), 1);
    }
    function.drain(&aws);
    let [_, digest] = &alerts(&aws)[..] else { panic!("{:#?}", alerts(&aws)) };
    assert_mentions(&digest.subject, &["39 more stacks"]);
    assert!(names.iter().all(|name| times_named(&aws, name) == 1), "{}", digest.message);
}

#[test]
fn each_owner_is_told_at_once() {
    let aws = FakeAws::start();
    let function = Function::central(&aws, &[BY_OWNER]);
    for owner in ["checkout", "search"] {
        let stack = rolled_back_stack(&aws, pipeline(owner).tag("owner", owner), "release");
        function.deliver(&status_change(&stack));
    }
    let owners: Vec<_> = alerts(&aws).iter().map(|it| it.attributes["owner"].clone()).collect();
    assert_eq!(owners, ["checkout", "search"]);
}

#[test]
fn an_incident_does_not_wait_behind_predictions() {
    let aws = FakeAws::start();
    let function = Function::central(&aws, &[("TAGWARDEN_MAX_ALERTS_PER_HOUR", "1")]);
    for name in ["first", "second"] {
        let stack = created(&aws, pipeline(name).role(&aws.add(weak_role(name))));
        function.deliver(&status_change(&stack));
    }
    function.deliver(&status_change(&rolled_back_stack(&aws, pipeline("ledger"), "release")));
    assert_eq!((times_named(&aws, "second"), times_named(&aws, "ledger")), (0, 1));
}

#[test]
fn a_stack_that_keeps_failing_is_named_once_a_day_and_an_old_failure_never_again() {
    let aws = FakeAws::start();
    let function = Function::deployed(&aws);
    let mut stack = rolled_back_stack(&aws, pipeline("etl"), "release");
    for expected in [1, 1, 1, 2, 2] {
        function.deliver(&status_change(&stack));
        function.drain(&aws);
        assert_eq!(alerts(&aws).len(), expected);
        Table(&aws).age_alerts(TimeDelta::hours(9));
        stack = fail_again(&aws, &stack);
    }
    function.deliver(&status_change(&stack));
    Table(&aws).age_alerts(TimeDelta::days(2));
    function.deliver(&status_change(&stack));
    function.drain(&aws);
    assert_eq!(alerts(&aws).len(), 2);
}

#[test]
fn a_cause_that_returns_after_its_fix_is_news() {
    let (aws, stack) = etl_run_by(weak_role("release"));
    let function = Function::deployed(&aws);
    for role in [weak_role("release"), admin("release"), weak_role("release")] {
        aws.add(role);
        function.deliver(&status_change(&stack));
        function.deliver(&status_change(&stack));
    }
    assert_eq!(alerts(&aws).len(), 2);
}

#[test]
fn a_fix_in_one_stack_does_not_make_the_others_alert_again() {
    let aws = FakeAws::start();
    let function = Function::deployed(&aws);
    let [fixed, other] = ["fixed", "other"].map(|name| weak_stack(&aws, ACCOUNT, name));
    function.deliver(&status_change(&fixed));
    function.deliver(&status_change(&other));
    let fixed = aws.deploy(&fixed.role(&aws.add(admin("successor"))), Operation::update());
    function.deliver(&status_change(&fixed));
    function.deliver(&status_change(&other));
    assert_eq!(alerts(&aws).len(), 1);
}

#[test]
fn a_failure_is_named_once_although_the_stack_was_deployed_or_deleted_before_its_event_came() {
    for next in [Operation::update(), Operation::delete()] {
        let aws = FakeAws::start();
        let function = Function::deployed(&aws);
        let failed = rolled_back_stack(&aws, pipeline("etl"), "release");
        aws.add(admin("release"));
        let later = aws.deploy(&failed, next);
        function.deliver(&status_change(&failed));
        assert_mentions(&only_alert(&aws).message, &["etl", "role/release", TAG_FLOW]);

        Table(&aws).age_alerts(TimeDelta::days(2));
        function.deliver(&status_change(&later));
        function.deliver(&status_change(&failed));
        function.drain(&aws);
        assert_eq!(alerts(&aws).len(), 1);
        Cli::new(&aws).with(TABLE.0, TABLE.1).printed("findings", 0);
    }
}

#[test]
fn a_failure_whose_event_was_lost_is_named_at_the_next_event() {
    let (aws, stack) = etl_run_by(admin("release"));
    let function = Function::deployed(&aws);
    function.deliver(&status_change(&stack));
    let later = aws.deploy(&fail_again(&aws, &stack), Operation::update());
    function.deliver(&status_change(&later));
    assert_mentions(&only_alert(&aws).message, &["etl", TAG_FLOW]);
}

#[test]
fn an_alert_names_the_account() {
    let aws = FakeAws::start();
    enrol(&aws, ACCOUNT);
    let function = Function::central(&aws, &[("TAGWARDEN_SWEEP_ACCOUNTS", "organization")]);
    function.sweep(&aws);
    function.deliver(&status_change(&rolled_back_stack(&aws, pipeline("etl"), "release")));
    let names = &Table(&aws).bodies("SWEEPS")["SWEEPS"]["account_names"];
    let name = names[ACCOUNT].as_str().unwrap();
    assert_mentions(&only_alert(&aws).message, &[&format!("{ACCOUNT} {name}")]);
}

#[test]
fn a_failure_is_named_although_a_later_deployments_event_overtook_its_own() {
    let aws = FakeAws::start();
    let function = Function::deployed(&aws);
    let failed = rolled_back_stack(&aws, pipeline("etl"), "release");
    aws.add(admin("release"));
    let later = aws.deploy(&failed, Operation::update());
    function.deliver(&status_change(&later));
    assert_eq!(alerts(&aws).len(), 0);
    for _ in 0..2 {
        function.deliver(&status_change(&failed));
        function.drain(&aws);
        assert_mentions(&only_alert(&aws).message, &["etl", TAG_FLOW]);
        Table(&aws).age_alerts(TimeDelta::days(2));
    }
}

#[test]
fn stacks_whose_names_differ_only_in_a_stamp_are_each_named_in_mail_and_in_chat() {
    let aws = FakeAws::start();
    let function = Function::central(&aws, &[CHAT]);
    let names = ["orders-202612300900", "orders-202612301000", "orders-PRODUCTION01"];
    for name in names {
        function.deliver(&status_change(&rolled_back_stack(&aws, pipeline(name), "release")));
    }
    function.drain(&aws);
    assert_eq!(names.map(|name| times_named(&aws, name)), [2; 3]);
}

#[test]
fn a_stack_that_fails_again_under_a_new_owner_tells_that_owner() {
    let aws = FakeAws::start();
    let function = Function::central(&aws, &[BY_OWNER]);
    let mut stack = rolled_back_stack(&aws, pipeline("etl").tag("owner", "checkout"), "release");
    function.deliver(&status_change(&stack));
    stack = fail_again(&aws, &aws.deploy(&stack.tag("owner", "search"), Operation::update()));
    function.deliver(&status_change(&stack));
    let owners: Vec<_> = alerts(&aws).iter().map(|it| it.attributes["owner"].clone()).collect();
    assert_eq!(owners, ["checkout", "search"]);
}

#[test]
fn a_refused_call_reaches_the_owner_of_its_stack_or_of_its_tags() {
    let (aws, stack) = aws_with(pipeline("etl").tag("owner", "checkout"));
    let function = Function::central(&aws, &[BY_OWNER]);
    let caller = aws.add(admin("ci"));
    function.deliver(&refused_since(&stack, &caller).event());
    let unborn = Operation::create().run(pipeline("index").tag("owner", "search"));
    let creation = Record::new("CreateStack", &unborn, &caller)
        .refused(
            "ValidationException",
            "aws: prefixed tag key names are not allowed for external use",
        )
        .parameter("stackName", "index")
        .tags(&unborn);
    function.deliver(&creation.event());
    let owners: Vec<_> = alerts(&aws).iter().map(|it| it.attributes["owner"].clone()).collect();
    assert_eq!(owners, ["checkout", "search"]);
}

#[test]
fn an_incident_alerts_below_the_minimum_severity() {
    let (aws, stack) = etl_run_by(admin("release"));
    let function = Function::central(&aws, &[("TAGWARDEN_MIN_SEVERITY", "high")]);
    let failed =
        aws.deploy(&stack, Operation::update().failing("Flow", &rolled_back(TIER_REJECTED)));
    function.deliver(&status_change(&failed));
    assert_eq!(only_alert(&aws).attributes["severity"], "medium");
}

#[test]
fn the_digest_names_an_incident_below_the_minimum_severity() {
    let (aws, stack) = etl_run_by(admin("release"));
    let function = Function::central(&aws, &[("TAGWARDEN_MIN_SEVERITY", "high")]);
    function.sweep(&aws);
    let rejected = Operation::update().at(Utc::now()).failing("Flow", &rolled_back(TIER_REJECTED));
    function.deliver(&status_change(&aws.deploy(&stack, rejected)));
    function.sweep(&aws);
    let [_, digest] = &alerts(&aws)[..] else { panic!("{:#?}", alerts(&aws)) };
    assert_mentions(&digest.message, &["FAILED OR LOST TAGS", "etl"]);
}
