//! Stack sets: their instances, their events and their refused calls.

use crate::support::*;

const EXECUTION: &str = "set-execution";
const SOURCE: &str = "stack-set-execution-role";

fn baseline() -> StackSet {
    StackSet {
        name: "baseline".into(),
        tags: [("owner".into(), "platform".into())].into(),
        execution_role: Some(EXECUTION.into()),
        ..StackSet::default()
    }
}

fn store(aws: &FakeAws, set: &StackSet) {
    aws.world(|world| world.stack_sets.insert(set.name.clone(), set.clone()));
}

/// Deploys an instance in the account of `role`.
fn instance(aws: &FakeAws, set: &mut StackSet, role: Principal) -> (Stack, Principal) {
    enrol(aws, &role.account);
    let stack = created(aws, set.add_instance(&role.account).with("Flow", Type::StateMachine));
    store(aws, set);
    (stack, aws.add(role))
}

fn weak_in(account: &str) -> Principal {
    weak_role(EXECUTION).in_account(account)
}

fn check(aws: &FakeAws) -> Report {
    Cli::new(aws).check(&format!("--stack-set baseline {AS_MEMBER}"))
}

fn open_findings(aws: &FakeAws) -> Vec<Value> {
    let report = Cli::new(aws).report("findings --table findings");
    report.stacks().iter().flat_map(|stack| items(&stack["findings"])).cloned().collect()
}

fn refusal(set: &StackSet, call: &str, caller: &Principal, action: &str) -> Value {
    Record::on_set(call, set, caller)
        .refused("AccessDenied", &denial(caller, action, &set.arn()))
        .at(Utc::now() - TimeDelta::minutes(10))
        .event()
}

#[test]
fn each_instance_is_judged_by_its_own_accounts_execution_role() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let (weak, role) = instance(&aws, &mut set, weak_in(MEMBER));
    let (sound, _) = instance(&aws, &mut set, admin(EXECUTION).in_account(OTHER_MEMBER));
    let report = check(&aws);
    report.about(&weak).assert_blames(&role, SOURCE).assert_findings(&[FLOW_PREDICTED]);
    report.about(&sound).assert_clean();
    assert!(aws.take_calls_to("LookupEvents").is_empty());
}

#[test]
fn a_service_managed_set_is_checked_by_its_owner_or_a_delegated_administrator() {
    for (owner, delegate) in [(ACCOUNT, None), (OTHER_MEMBER, Some(ACCOUNT.to_owned()))] {
        let location = Location::new(owner, REGION);
        let mut set = StackSet { execution_role: None, location, delegate, ..baseline() };
        let aws = FakeAws::start();
        let (stack, role) =
            instance(&aws, &mut set, weak_role("stacksets-exec-5f3a").in_account(MEMBER));
        check(&aws).about(&stack).assert_blames(&role, SOURCE).assert_findings(&[FLOW_PREDICTED]);

        let function = Function::central(&aws, &[]);
        function.deliver(&set_status_change(&set, None, "SUCCEEDED"));
        function.deliver(&Record::on_set("UpdateStackSet", &set, &admin("ci")).event());
        assert_eq!(Table(&aws).open(&stack), [FLOW_PREDICTED]);
        assert_mentions(&only_alert(&aws).message, &[TAG_FLOW]);
    }
}

#[test]
fn the_sets_tags_are_expected_of_current_instances_only() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let [current, outdated] = [MEMBER, OTHER_MEMBER]
        .map(|account| instance(&aws, &mut set, admin(EXECUTION).in_account(account)).0);
    set.tags.insert("tier".into(), "gold".into());
    set.instances[1].outdated_by = Some("Cancelled since failure tolerance has exceeded".into());
    store(&aws, &set);
    let report = check(&aws);
    report.about(&current).assert_mismatch("Flow", json!({"add": {"tier": "gold"}}));
    report.about(&outdated).assert_clean();
}

#[test]
fn an_instance_that_cannot_be_entered_hides_no_other() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let closed = set.add_instance(OTHER_MEMBER);
    let (open, _) = instance(&aws, &mut set, weak_in(MEMBER));
    let report = check(&aws);
    report.about(&closed).assert_incomplete("stack");
    report.about(&open).assert_findings(&[FLOW_PREDICTED]);
}

#[test]
fn an_unknown_set_is_bad_input() {
    let aws = FakeAws::start();
    Cli::new(&aws).assert_refuses("check --stack-set basline", &["stack set basline", REGION]);
}

#[test]
fn an_instance_that_failed_and_left_no_stack_is_a_finding_until_it_succeeds() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let reason = rolled_back(&denial(&weak_in(MEMBER), TAG_FLOW, "*"));
    let location = Location::new(MEMBER, REGION);
    set.instances.push(Instance { location, stack_id: None, outdated_by: Some(reason) });
    store(&aws, &set);
    let function = Function::central(&aws, &[("TAGWARDEN_OWNER_TAG", "owner")]);
    function.report(&set_status_change(&set, None, "FAILED")).assert_finding(
        &format!("tagging-denied {MEMBER}/{REGION}"),
        json!({"principal": weak_in(MEMBER).arn(), "actions": [TAG_FLOW]}),
    );
    assert_eq!(open_findings(&aws).len(), 1);
    assert_eq!(only_alert(&aws).attributes["owner"], "platform");

    set.instances.clear();
    instance(&aws, &mut set, admin(EXECUTION).in_account(MEMBER));
    function.deliver(&set_status_change(&set, None, "SUCCEEDED"));
    assert_eq!(open_findings(&aws), [""; 0]);
}

#[test]
fn a_refused_update_is_the_callers_until_a_later_call_is_accepted() {
    let delegated = StackSet {
        location: Location::new(OTHER_MEMBER, REGION),
        delegate: Some(ACCOUNT.into()),
        ..baseline()
    };
    for mut set in [baseline(), delegated] {
        let (aws, action) = (FakeAws::start(), "cloudformation:UntagResource");
        instance(&aws, &mut set, admin(EXECUTION).in_account(MEMBER));
        let caller = aws.add(role_lacking("ci", &[action]).under("/tools/"));
        let (function, refused) =
            (Function::central(&aws, &[]), refusal(&set, "UpdateStackSet", &caller, action));
        let expected = json!({"principal": caller.arn(), "actions": [action]});
        function.report(&refused).assert_finding("tagging-denied", expected);
        function.deliver(&set_status_change(&set, None, "SUCCEEDED"));
        assert_eq!(open_findings(&aws).len(), 1);

        function.deliver(&Record::on_set("UpdateStackSet", &set, &caller).event());
        function.deliver(&refused);
        assert_eq!(open_findings(&aws), [""; 0]);
        assert_mentions(&only_alert(&aws).message, &["baseline", action]);
    }
}

#[test]
fn a_refused_creation_resolves_when_the_set_appears() {
    let (aws, set, action) = (FakeAws::start(), baseline(), "cloudformation:TagResource");
    let caller = aws.add(role_lacking("ci", &[action]));
    let function = Function::central(&aws, &[]);
    let message =
        denial(&caller, action, &set.location.arn("cloudformation", "stackset/baseline:*"));
    let refused = Record::on_set("CreateStackSet", &set, &caller).refused("AccessDenied", &message);
    function.deliver(&refused.at(Utc::now() - TimeDelta::minutes(10)).event());
    assert_eq!((open_findings(&aws).len(), alerts(&aws).len()), (1, 1));

    store(&aws, &set);
    function.deliver(&Record::on_set("CreateStackSet", &set, &caller).event());
    assert_eq!(open_findings(&aws), [""; 0]);
}

#[test]
fn a_sweep_resolves_a_deleted_sets_findings() {
    let (aws, set, action) = (FakeAws::start(), baseline(), "cloudformation:TagResource");
    store(&aws, &set);
    let function = Function::central(&aws, &[]);
    function.deliver(&refusal(&set, "UpdateStackSet", &aws.add(admin("ci")), action));
    function.sweep(&aws);
    assert_eq!(open_findings(&aws).len(), 1);
    store(&aws, &StackSet { is_deleted: true, ..set });
    function.sweep(&aws);
    assert_eq!(open_findings(&aws), [""; 0]);
}

#[test]
fn an_instances_event_leads_to_that_instance_once_it_has_ended() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let [one, other] = [MEMBER, OTHER_MEMBER].map(|it| instance(&aws, &mut set, weak_in(it)).0);
    let function = Function::central(&aws, &[]);
    function.deliver(&set_status_change(&set, Some(&one), "RUNNING"));
    assert_no_calls(&aws);
    function.deliver(&set_status_change(&set, Some(&one), "SUCCEEDED"));
    assert_eq!(Table(&aws).open(&one), [FLOW_PREDICTED]);
    assert!(Table(&aws).item(&other).is_none());
}

#[test]
fn an_instance_met_alone_is_matched_to_the_set_that_lists_it() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let (stack, role) = instance(&aws, &mut set, weak_in(MEMBER));
    let unlisted = created(&aws, set.add_instance(ACCOUNT).with("Flow", Type::StateMachine));
    let function = Function::central(&aws, &[]);
    function.report(&status_change(&stack)).assert_blames(&role, SOURCE);
    function.report(&status_change(&unlisted)).assert_blames_nobody();
    aws.take_calls();
    assert_eq!(function.failures(&[status_change(&stack), status_change(&unlisted)]), [""; 0]);
    assert_eq!(aws.take_calls_to("DescribeStackSet").len(), 1);
}

#[test]
fn a_large_set_goes_through_the_sweep_queue_and_alerts_once() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let accounts = (0..25).map(|n| format!("5555000000{n:02}"));
    let stacks: Vec<_> = accounts.map(|it| instance(&aws, &mut set, weak_in(&it)).0).collect();
    let function = Function::central(&aws, &[]);
    function.deliver(&set_status_change(&set, None, "SUCCEEDED"));
    let queues = aws.world(|world| Vec::from_iter(world.queued.iter().map(|it| it.queue.clone())));
    assert_eq!(queues, [SWEEP_QUEUE.1; 25]);
    assert!(aws.take_calls_to("AssumeRole").is_empty());

    function.drain(&aws);
    assert!(stacks.iter().all(|stack| Table(&aws).open(stack) == [FLOW_PREDICTED]));
    assert_mentions(&only_alert(&aws).subject, &[EXECUTION]);
}

#[test]
fn a_large_sets_tags_reach_its_instances_through_the_queue() {
    let (aws, mut set) = (FakeAws::start(), baseline());
    let roles = (0..11).map(|n| admin(EXECUTION).in_account(&format!("5555000000{n:02}")));
    let stacks: Vec<_> = roles.map(|role| instance(&aws, &mut set, role).0).collect();
    set.tags.insert("tier".into(), "gold".into());
    store(&aws, &set);
    let function = Function::central(&aws, &[]);
    function.deliver(&set_status_change(&set, None, "SUCCEEDED"));
    function.drain(&aws);
    assert!(stacks.iter().all(|stack| Table(&aws).open(stack) == ["tag-mismatch Flow"]));
}
