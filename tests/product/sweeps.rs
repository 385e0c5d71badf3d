//! `check --all`, and the function's sweep through its queues.

use crate::support::*;

const CLOSED: &str = "999900001111";
const EVERYWHERE: [(&str, &str); 2] = [
    ("TAGWARDEN_SWEEP_ACCOUNTS", "organization"),
    ("TAGWARDEN_SWEEP_REGIONS", "us-east-1,eu-west-1"),
];

/// Four stacks with one cause, an account with no member role, and a suspended one.
fn organization() -> (FakeAws, Vec<Stack>) {
    let aws = FakeAws::start();
    let accounts = [ACCOUNT, MEMBER, OTHER_MEMBER];
    accounts.iter().for_each(|account| enrol(&aws, account));
    let mut stacks = accounts.map(|account| weak_stack(&aws, account, "etl")).to_vec();
    stacks.push(created(&aws, pipeline("far").in_region("eu-west-1").role(&admin("release"))));
    let others = [(CLOSED.to_owned(), "ACTIVE"), ("000011112222".to_owned(), "SUSPENDED")];
    aws.world(|world| world.organization.extend(others));
    (aws, stacks)
}

fn names(report: &Report) -> Vec<&str> {
    let mut names: Vec<_> =
        report.stacks().iter().filter_map(|it| it["stack_name"].as_str()).collect();
    names.sort_unstable();
    names
}

/// With no role, last deployed before CloudTrail's memory, and short of a tag.
fn old_stack(aws: &FakeAws, name: &str) -> Stack {
    let long_ago = Operation::create().at(Utc::now() - TimeDelta::days(200));
    let stack = aws.deploy(&pipeline(name).tag("tier", "gold"), long_ago);
    aws.remove_tag(&stack, "Ledger", "tier");
    stack
}

#[test]
fn all_means_every_standing_stack_once_on_every_page() {
    let (aws, parent) = aws_with(shop().with("Inner", Type::NestedStack));
    created(&aws, parent.child("Inner"));
    aws.deploy(&weak_stack(&aws, ACCOUNT, "gone"), Operation::delete());
    for n in 0..110 {
        created(&aws, Stack::named(&format!("empty-{n}")).role(&admin("release")));
    }
    assert_eq!(Cli::new(&aws).check("--all").stacks().len(), 112);
}

#[test]
fn all_goes_only_where_it_is_sent() {
    let (aws, stacks) = organization();
    let cli = Cli::new(&aws);
    assert_eq!(cli.check("--all").stack()["stack_id"], stacks[0].id());
    assert_eq!(names(&cli.check("--all --regions eu-west-1")), ["far"]);
    let member = cli.check(&format!("--all --accounts {MEMBER},{MEMBER} {AS_MEMBER}"));
    assert_eq!(member.stack()["stack_id"], stacks[1].id());

    let whole =
        cli.check(&format!("--all --organization --regions {REGION},eu-west-1 {AS_MEMBER}"));
    assert_eq!(names(&whole), ["*", "etl", "etl", "etl", "far"]);
    assert_mentions(&whole.to_string(), &[CLOSED, "cannot be entered"]);
}

#[test]
fn a_region_that_cannot_be_listed_is_never_clean() {
    let (aws, _) = aws_with(shop().with("Ledger", Type::Table));
    aws.world(|world| world.region(&Location::new(ACCOUNT, "eu-west-1")).is_closed = true);
    let printed = Cli::new(&aws).printed("check --all --regions us-east-1,eu-west-1", 3);
    assert_mentions(&printed, &["eu-west-1", "ListStacks", "in 1 stack,"]);

    Function::central(&aws, &EVERYWHERE[1..]).sweep(&aws);
    assert_mentions(&only_alert(&aws).message, &["eu-west-1", "ListStacks"]);
}

#[test]
fn a_closed_region_does_not_silence_the_loss_of_its_account() {
    let aws = FakeAws::start();
    enrol(&aws, MEMBER);
    aws.world(|world| world.region(&Location::new(MEMBER, "eu-west-1")).is_closed = true);
    for _ in 0..2 {
        Function::central(&aws, &EVERYWHERE).sweep(&aws);
        only_alert(&aws);
    }
    aws.world(|world| world.account(MEMBER).principals.clear());
    Function::central(&aws, &EVERYWHERE).sweep(&aws);
    assert_mentions(&alerts(&aws)[1].message, &[MEMBER, MEMBERS.1]);
}

#[test]
fn a_sweep_that_cannot_begin_says_why() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws);
    cli.assert_refuses("check --all --organization", &["management account"]);
    cli.assert_refuses("check --all --accounts 1234", &["1234"]);
    cli.assert_refuses("check --all --regions ireland", &["ireland"]);
    let function = Function::central(&aws, &EVERYWHERE);
    assert!(function.returns(&json!({"tagwarden": "sweep"})));
    assert_mentions(&function.output(), &["management account"]);
}

#[test]
fn old_operations_have_their_tags_compared_and_are_counted_in_one_line() {
    let aws = FakeAws::start();
    let stacks = ["a", "b", "c"].map(|name| old_stack(&aws, name));
    let cli = Cli::new(&aws);
    cli.check("--all")
        .about(&stacks[0])
        .assert_mismatch("Ledger", json!({"add": {"tier": "gold"}}));
    Function::central(&aws, &[]).sweep(&aws);
    for text in [cli.printed("check --all", 1), only_alert(&aws).message] {
        let lines: Vec<_> = text.lines().filter(|line| line.contains("90 days")).collect();
        assert!(matches!(lines[..], [line] if line.contains("3 stacks")), "{text}");
    }
    assert!(aws.take_calls_to("LookupEvents").is_empty());
}

#[test]
fn a_sweep_ends_in_one_digest_and_the_next_sends_only_what_is_new() {
    let (aws, stacks) = organization();
    old_stack(&aws, "legacy");
    let function = Function::central(&aws, &EVERYWHERE);
    function.sweep(&aws);
    let digest = only_alert(&aws);
    assert_mentions(&digest.subject, &["digest", "3 new causes"]);
    assert_mentions(&digest.message, &[TAG_FLOW, "legacy", CLOSED]);
    for stack in &stacks {
        assert_eq!(Table(&aws).open(stack), [FLOW_PREDICTED]);
        assert_eq!(Table(&aws).body(stack)["outbox"], json!([]));
        // Each KB of each write is billed.
        assert!(item_size(&Table(&aws).item(stack).unwrap()) <= 2048);
    }

    Function::central(&aws, &EVERYWHERE).sweep(&aws);
    function.deliver(&status_change(&stacks[1]));
    only_alert(&aws);

    let relic = old_stack(&aws, "relic");
    aws.set_tag(&relic, "Flow", "owner", "nobody");
    function.sweep(&aws);
    let [_, second] = &alerts(&aws)[..] else { panic!("{:#?}", alerts(&aws)) };
    assert_mentions(&second.message, &["1 new cause", "relic"]);
    assert!(!second.message.contains("legacy") && !second.message.contains("cannot be entered"));
}

#[test]
fn causes_that_do_not_fit_in_the_digest_follow_at_once() {
    const MOST_FINDINGS: usize = 20_000;
    let aws = FakeAws::start();
    let crowded = created(&aws, pipeline("a").role(&aws.add(weak_role("first-role"))));
    created(&aws, pipeline("b").role(&aws.add(weak_role("second-role"))));
    let function = Function::central(&aws, &[]);
    function.deliver(&json!({"tagwarden": "sweep"}));
    function.deliver(&aws.next_batch().unwrap()[0]);
    Table(&aws).edit(&format!("STACK#{}", crowded.id()), |body| {
        body["findings"] = vec![body["findings"][0].take(); MOST_FINDINGS].into();
    });
    function.drain(&aws);
    let [digest, rest] = &alerts(&aws)[..] else { panic!("{} alerts", alerts(&aws).len()) };
    assert_mentions(&digest.message, &["first-role"]);
    assert_mentions(&rest.message, &["second-role"]);
}

#[test]
fn a_clean_sweep_is_silent_and_leaves_excluded_stacks_alone() {
    let (aws, _) = aws_with(shop().with("Ledger", Type::Table));
    created(&aws, pipeline("sandbox-1").role(&aws.add(weak_role("dev"))));
    Function::central(&aws, &[("TAGWARDEN_EXCLUDE_STACKS", "sandbox-*")]).sweep(&aws);
    assert_eq!((alerts(&aws).len(), aws.take_calls_to("GetTemplate").len()), (0, 1));
}

#[test]
fn the_digest_waits_for_the_sweep_queue_but_not_for_ever() {
    let (aws, _) = etl_run_by(weak_role("release"));
    let function = Function::central(&aws, &[]);
    function.deliver(&json!({"tagwarden": "sweep"}));
    // The account is swept, and a copy of its message stays in the queue.
    let in_sweep_queue = |world: &mut World| {
        world.queued.iter().find(|it| it.queue != QUEUE.1).map(|it| it.body.clone())
    };
    function.deliver(&aws.world(in_sweep_queue).unwrap().into());
    let (mut messages, mut waited) = (0, 0);
    while let Some(wait) =
        aws.world(|world| world.queued.extract_if(.., |it| it.queue == QUEUE.1).next())
    {
        assert!(alerts(&aws).is_empty());
        function.deliver(&wait.body.into());
        (messages, waited) = (messages + 1, waited + wait.delay_seconds);
    }
    assert_mentions(&only_alert(&aws).subject, &["digest"]);
    assert!(messages < 15 && (7000..7500).contains(&waited), "{messages} in {waited} s");
}

#[test]
fn a_failure_at_any_step_repeats_little_and_loses_nothing() {
    let steps = ["ListAccounts", "AssumeRole", "SendMessageBatch", "DescribeStacks", "GetTemplate"];
    for operation in steps.into_iter().chain(["PutItem", "GetQueueAttributes", "Scan", "Publish"]) {
        let (aws, stacks) = organization();
        let function = Function::central(&aws, &[&EVERYWHERE[..], &[ONE_ATTEMPT]].concat());
        aws.fail_nth(operation, 1, Fault::ServerError);
        let (mut next, mut repeats) = (Some(vec![json!({"tagwarden": "sweep"})]), 0);
        while let Some(batch) = next {
            for id in function.failures(&batch) {
                function.deliver(&batch[id.as_str().unwrap()[1..].parse::<usize>().unwrap()]);
                repeats += 1;
            }
            next = aws.next_batch();
        }
        assert!(repeats <= 1 && !aws.take_calls_to(operation).is_empty(), "{operation}");
        assert!(stacks.iter().all(|it| Table(&aws).open(it) == [FLOW_PREDICTED]), "{operation}");
        assert_mentions(&only_alert(&aws).subject, &["2 new causes"]);
    }
}

#[test]
fn a_missed_deletion_resolves_findings_but_a_closed_account_does_not() {
    let (aws, stacks) = organization();
    Function::central(&aws, &EVERYWHERE).sweep(&aws);
    let [deleted, forgotten, closed, _] = &stacks[..] else { panic!("four stacks") };
    aws.deploy(deleted, Operation::delete());
    aws.world(|world| {
        world.region(&forgotten.location).stacks.clear();
        world.account(OTHER_MEMBER).principals.clear();
    });
    Function::central(&aws, &EVERYWHERE).sweep(&aws);
    assert_eq!(Table(&aws).resolved(deleted), [FLOW_PREDICTED]);
    assert_eq!(Table(&aws).resolved(forgotten), [FLOW_PREDICTED]);
    assert_eq!(Table(&aws).open(closed), [FLOW_PREDICTED]);
}
