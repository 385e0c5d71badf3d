//! `findings`: the table, as a report.

use crate::support::*;

const FINDINGS: &str = "findings --table findings";

/// `etl` lacks a permission, a member's `orders` was denied it, and `gone` is deleted.
fn recorded() -> FakeAws {
    let aws = FakeAws::start();
    enrol(&aws, MEMBER);
    let [_, orders, gone] = [(ACCOUNT, "etl"), (MEMBER, "orders"), (ACCOUNT, "gone")]
        .map(|(account, name)| weak_stack(&aws, account, name));
    let function = Function::central(&aws, &[]);
    function.sweep(&aws);
    let denied = update_denied(&orders, &weak_role("release").in_account(MEMBER));
    function.deliver(&status_change(&aws.deploy(&orders, denied)));
    function.deliver(&status_change(&aws.deploy(&gone, Operation::delete())));
    aws
}

#[test]
fn each_filter_narrows_the_list() {
    let aws = recorded();
    for (filter, expected) in [
        ("", &["etl", "orders"][..]),
        ("--state resolved", &["gone"]),
        ("--state all", &["etl", "gone", "orders"]),
        ("--severity high", &["orders"]),
        ("--account 4444*", &["orders"]),
        ("--account 4444-5555-6666", &["orders"]),
        ("--stack e?l", &["etl"]),
        ("--kind permission-missing", &["etl"]),
        ("--action STATES:* --principal release --logical-id Flow", &["etl", "orders"]),
        ("--resource-type AWS::DynamoDB::*", &[]),
    ] {
        let report = Cli::new(&aws).json(&format!("{FINDINGS} {filter} --fail-on never"), 0);
        let names: Vec<_> = items(&report["stacks"]).iter().map(|it| &it["stack_name"]).collect();
        assert_eq!(json!(names), json!(expected), "{filter}");
    }
}

#[test]
fn every_format_lists_them_with_nothing_but_the_table() {
    let aws = recorded();
    aws.take_calls();
    let cli = Cli::new(&aws);
    for format in ["text", "csv", "html", "markdown"] {
        let printed = cli.printed(&format!("{FINDINGS} --format {format}"), 1);
        assert_mentions(&printed, &["etl", "orders", TAG_FLOW]);
    }
    assert_eq!(cli.printed(&format!("{FINDINGS} --format csv"), 1).lines().count(), 3);
    let report = cli.report(&format!("{FINDINGS} --stack etl"));
    assert!(report.finding(FLOW_PREDICTED)["opened_at"].is_string());
    assert!(aws.take_calls().iter().all(|call| ["dynamodb", "sts"].contains(&&*call.service)));
}

#[test]
fn every_page_of_the_table_is_read() {
    let aws = FakeAws::start();
    (0..30).for_each(|n| drop(weak_stack(&aws, ACCOUNT, &format!("etl-{n}"))));
    Function::central(&aws, &[]).sweep(&aws);
    assert_eq!(Cli::new(&aws).report(FINDINGS).stacks().len(), 30);
}

#[test]
fn a_table_that_cannot_be_found_or_read_is_no_empty_list() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws);
    cli.assert_refuses("findings", &["tagwarden", "--installation", "--table"]);
    aws.fail("Scan", Fault::Refuse);
    cli.assert_refuses(FINDINGS, &["dynamodb:Scan"]);
}

#[test]
fn an_item_that_cannot_be_decoded_is_unchecked_and_hides_no_other() {
    let aws = FakeAws::start();
    let key = format!("STACK#{}", Stack::named("damaged").id());
    let item = json!({"pk": {"S": key}, "format": {"N": "1"}, "body": {"S": "{"}});
    aws.world(|world| world.items.insert(key, item));
    let etl = weak_stack(&aws, ACCOUNT, "etl");
    Function::central(&aws, &[]).sweep(&aws);
    assert_mentions(&only_alert(&aws).message, &[TAG_FLOW]);

    let report = Cli::new(&aws).report(FINDINGS);
    report.about(&etl).assert_findings(&[FLOW_PREDICTED]);
    report.about(&Stack::named("damaged")).assert_incomplete("stack");
}

#[test]
fn what_could_not_be_checked_is_listed_and_is_not_clean() {
    let (aws, stack) = etl_run_by(weak_role("release"));
    aws.fail("SimulatePrincipalPolicy", Fault::Refuse);
    Function::deployed(&aws).deliver(&status_change(&stack));
    let cli = Cli::new(&aws);
    assert_mentions(&cli.printed(FINDINGS, 3), &["Incomplete", "iam:SimulatePrincipalPolicy"]);
    cli.printed(&format!("{FINDINGS} --stack other"), 0);
}

#[test]
fn the_owner_narrows_the_list_and_the_figures() {
    let aws = FakeAws::start();
    let role = aws.add(weak_role("release"));
    for owner in ["checkout", "search"] {
        created(&aws, pipeline(owner).tag("owner", owner).role(&role));
    }
    Function::central(&aws, &[("TAGWARDEN_OWNER_TAG", "owner")]).sweep(&aws);
    let cli = Cli::new(&aws);
    assert_mentions(&cli.printed(FINDINGS, 1), &["4 of 4 resources"]);
    for filter in ["--owner search", "--stack search"] {
        let printed = cli.printed(&format!("{FINDINGS} {filter}"), 1);
        assert_mentions(&printed, &["2 of 2 resources", "search"]);
        assert!(!printed.contains("checkout"), "{printed}");
    }
    created(&aws, pipeline("clean").tag("owner", "search").role(&aws.add(admin("sound"))));
    Function::central(&aws, &[("TAGWARDEN_OWNER_TAG", "owner")]).sweep(&aws);
    assert_mentions(&cli.printed(&format!("{FINDINGS} --owner search"), 1), &["4 of 4 resources"]);
}

#[test]
fn it_says_when_its_data_was_gathered_and_that_resolved_findings_are_resolved() {
    let aws = recorded();
    for key in Table(&aws).bodies("STACK#").keys() {
        Table(&aws).edit(key, |body| body["checked_at"] = "2020-02-03T04:05:00Z".into());
    }
    let cli = Cli::new(&aws);
    let run = cli.run(&format!("{FINDINGS} --state resolved"));
    assert_mentions(&run.stdout, &["1 resolved finding", "the stack was deleted"]);
    let report = cli.command(&format!("{FINDINGS} --state resolved")).output().unwrap();
    assert_mentions(&String::from_utf8(report.stdout).unwrap(), &["Checked 2020-02-03 04:05"]);
}
