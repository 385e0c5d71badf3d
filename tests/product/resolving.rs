//! Nothing is called resolved that no check has seen gone, and the digest tells what really changed.

use crate::support::*;

const ORGANIZATION: Setting = ("TAGWARDEN_SWEEP_ACCOUNTS", "organization");
const FINDINGS: &str = "findings --table findings";

fn latest_alert(aws: &FakeAws) -> Notification {
    alerts(aws).pop().unwrap()
}

#[test]
fn a_finding_that_changes_its_kind_is_resolved_only_with_its_successor() {
    let (aws, stack) = etl_run_by(weak_role("release"));
    let function = Function::central(&aws, &[BUS]);
    function.sweep(&aws);
    let failed = aws.deploy(&stack, update_denied(&stack, &weak_role("release")));
    function.deliver(&status_change(&failed));
    function.sweep(&aws);
    assert!(changes(&aws).iter().all(|change| change["state"] == "opened"));
    assert!(!latest_alert(&aws).message.contains("RESOLVED"));
    Cli::new(&aws).report(&format!("{FINDINGS} --state all")).assert_findings(&[FLOW_DENIED]);

    aws.add(admin("release"));
    function.deliver(&status_change(&aws.deploy(&failed, Operation::update())));
    assert_eq!(changes(&aws).iter().filter(|change| change["state"] == "resolved").count(), 2);
}

#[test]
fn skipped_tags_stay_lost_until_they_are_read() {
    let (aws, stack) = aws_with(pipeline("etl"));
    let function = Function::deployed(&aws);
    let skipping = Operation::update().skipping_tags("Flow", &went_on("Denied"));
    let stack = aws.deploy(&stack.tag("tier", "gold"), skipping);
    aws.fail("GetResources", Fault::Refuse);
    aws.fail("ListTagsForResource", Fault::Refuse);
    function.deliver(&status_change(&stack));
    let stack = aws.deploy(&stack, Operation::update());
    function.deliver(&status_change(&stack));
    assert_eq!(Table(&aws).open(&stack), ["tags-skipped Flow"]);

    aws.heal();
    aws.set_tag(&stack, "Flow", "tier", "gold");
    function.deliver(&status_change(&stack));
    assert_eq!(Table(&aws).open(&stack), [""; 0]);
}

#[test]
fn a_digest_names_a_new_finding_of_an_old_cause_and_leaves_out_what_has_not_changed() {
    let (aws, _) = etl_run_by(weak_role("release"));
    let function = Function::central(&aws, &[]);
    function.sweep(&aws);
    weak_stack(&aws, ACCOUNT, "ledger");
    function.sweep(&aws);
    let digest = latest_alert(&aws).message;
    assert_mentions(&digest, &["NEW FINDINGS  1 stack", "ledger", "open findings from 1 to 2"]);
    assert!(!digest.contains("etl") && !digest.contains("100% to 100%"), "{digest}");
    function.sweep(&aws);
    assert_eq!(alerts(&aws).len(), 2);
}

#[test]
fn suppressing_is_no_progress_and_an_expired_rule_is_news() {
    let (aws, _) = etl_run_by(weak_role("release"));
    let function = Function::central(&aws, &[]);
    function.sweep(&aws);
    let add = "suppress add --table findings --stack etl --reason Retiring --expires 1d --apply";
    Cli::new(&aws).printed(add, 0);
    function.sweep(&aws);
    let report = Cli::new(&aws).json(FINDINGS, 0);
    let open: Vec<_> = items(&report["trend"]).iter().map(|it| &it["open_findings"]).collect();
    assert_eq!(open, [1, 1]);

    let days_ago = |days| Utc::now() - TimeDelta::days(days);
    Table(&aws).edit("SUPPRESSIONS", |body| {
        body["suppressions"][0]["expires"] = json!(days_ago(2).date_naive());
    });
    Table(&aws).edit("SWEEPS", |body| body["totals"][1]["ended"] = json!(days_ago(7)));
    function.sweep(&aws);
    assert_mentions(&latest_alert(&aws).message, &["EXPIRED  1 suppression", "Retiring"]);
}

#[test]
fn an_account_that_has_left_closes_its_findings_and_leaves_the_figures() {
    let aws = FakeAws::start();
    enrol(&aws, ACCOUNT);
    enrol(&aws, MEMBER);
    weak_stack(&aws, MEMBER, "orders");
    let function = Function::central(&aws, &[ORGANIZATION]);
    function.sweep(&aws);
    aws.world(|world| world.organization.remove(MEMBER));
    function.sweep(&aws);
    assert_mentions(&latest_alert(&aws).message, &["the account left the organization", "orders"]);

    let open = Cli::new(&aws).json(FINDINGS, 0);
    assert!(!open["by_account"].to_string().contains(MEMBER), "{open:#}");
    let resolved = Cli::new(&aws).json(&format!("{FINDINGS} --state resolved"), 0);
    assert_eq!(resolved["stacks"][0]["findings"][0]["resolution"], "account-left");
    function.sweep(&aws);
    assert_eq!(alerts(&aws).len(), 2);
}

#[test]
fn an_account_that_can_be_entered_again_is_no_gap() {
    let aws = FakeAws::start();
    let role = aws.add(admin("release").in_account(MEMBER));
    let stack = created(&aws, pipeline("orders").in_account(MEMBER).role(&role));
    Function::central(&aws, &[]).deliver(&status_change(&stack));
    assert_mentions(&Cli::new(&aws).printed(FINDINGS, 3), &["could not be entered", MEMBER]);
    enrol(&aws, MEMBER);
    Function::central(&aws, &[]).deliver(&status_change(&stack));
    Cli::new(&aws).printed(FINDINGS, 0);
}

#[test]
fn a_denial_is_not_resolved_by_a_deployment_whose_permission_cannot_be_checked() {
    for fault in [Fault::Throttle, Fault::Refuse] {
        let (aws, stack) = etl_run_by(weak_role("release"));
        let function = Function::central(&aws, &[BUS, ONE_ATTEMPT]);
        let failed = aws.deploy(&stack, update_denied(&stack, &weak_role("release")));
        function.deliver(&status_change(&failed));
        let later = aws.deploy(&failed, Operation::update().leaving_alone("Flow"));
        aws.fail("SimulatePrincipalPolicy", fault);
        function.returns(&status_change(&later));
        assert_eq!(Table(&aws).open(&stack), [FLOW_DENIED], "{fault:?}");
        assert!(changes(&aws).iter().all(|change| change["state"] == "opened"));

        // With the simulator out of reach for good, the resource's own success has to do.
        aws.heal();
        aws.fail("SimulatePrincipalPolicy", Fault::Refuse);
        let function = Function::central(&aws, &[BUS]);
        function.deliver(&status_change(&aws.deploy(&later, Operation::update())));
        assert_eq!(Table(&aws).open(&stack), [""; 0], "{fault:?}");
    }
}

#[test]
fn an_account_that_closes_again_is_news_once() {
    let aws = FakeAws::start();
    let role = aws.add(admin("release").in_account(MEMBER));
    let stack = created(&aws, pipeline("orders").in_account(MEMBER).role(&role));
    enrol(&aws, MEMBER);
    for expected in [1, 2, 2] {
        aws.fail("AssumeRole", Fault::Refuse);
        Function::central(&aws, &[]).deliver(&status_change(&stack));
        assert_eq!(alerts(&aws).len(), expected);
        aws.heal();
        Function::central(&aws, &[]).deliver(&status_change(&stack));
    }
}
