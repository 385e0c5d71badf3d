//! Grants for many accounts that can be committed once, and the forecast of an SCP.

use crate::support::Operator::{Like, Null};
use crate::support::*;

const ROLLOUT: &str =
    "preflight --organization --member-role tagwarden-member --add-tag stage=prod";

/// Two accounts, each with a stack of a queue whose role may neither tag nor untag it.
fn two_accounts(has_stored_role: bool) -> FakeAws {
    let aws = FakeAws::start();
    for account in [MEMBER, OTHER_MEMBER] {
        enrol(&aws, account);
        let role = role_lacking("release", &["sqs:TagQueue", "sqs:UntagQueue"]).in_account(account);
        let role = aws.add(role);
        let stack = shop().in_account(account).with("Jobs", Type::Queue);
        created(&aws, if has_stored_role { stack.role(&role) } else { stack });
    }
    aws
}

#[test]
fn a_role_that_every_account_has_gets_one_snippet_with_what_check_asks_next() {
    let aws = two_accounts(true);
    let cli = Cli::new(&aws);
    let code = |format| cli.printed(&format!("{ROLLOUT} --scope type --policy={format}"), 1);
    for (format, account) in
        [("cloudformation", "${AWS::AccountId}"), ("terraform", "${data.aws_caller_identity.")]
    {
        let code = code(format);
        assert_mentions(&code, &[account, "For 2 accounts", "sqs:UntagQueue"]);
        assert!(code.matches("sqs:TagQueue").count() == 1 && !code.contains(MEMBER), "{code}");
    }
    let by_principal: Value = serde_json::from_str(&code("iam")).unwrap();
    assert_eq!(by_principal.as_object().unwrap().len(), 2);

    // The snippet, attached to a role with no other policy, is enough in each account.
    let role = "  Deploy: {Type: 'AWS::IAM::Role', Properties: {RoleName: release}}\n";
    let cli = Cli::new(&aws)
        .file("roles.yaml", code("cloudformation") + role)
        .file("t.json", crate::repository::queue_with(json!([])));
    let arn = format!("arn:aws:iam::{MEMBER}:role/release");
    let check = format!("preflight t.json --tag a=b --role {arn} --role-policy roles.yaml#Deploy");
    let report = cli.report(&format!("{check} --stack-name shop"));
    report.assert_finding("permission-missing Jobs", json!({"actions": ["sqs:ListQueueTags"]}));
}

#[test]
fn a_roles_name_stands_for_the_unknown_deployer_in_each_account() {
    let aws = two_accounts(false);
    let cli = Cli::new(&aws);
    cli.printed(ROLLOUT, 3);
    let report = cli.report(&format!("{ROLLOUT} --role release"));
    let blamed: Value =
        report.stacks().iter().map(|it| it["findings"][0]["principal"].clone()).collect();
    assert_eq!(
        blamed,
        json!([MEMBER, OTHER_MEMBER].map(|it| format!("arn:aws:iam::{it}:role/release")))
    );
}

fn forecast_of(statement: &Statement, more: &str) -> Report {
    let (aws, _) = aws_with(shop().with("Jobs", Type::Queue));
    let scp = json!({"Statement": [statement.to_json()]});
    Cli::new(&aws).file("scp.json", scp).report(&format!("preflight --all --scp scp.json {more}"))
}

#[test]
fn a_proposed_scp_names_the_tag_that_would_save_each_stack() {
    let demands = |action, key| deny(action).when(&format!("aws:RequestTag/{key}"), Null, "true");
    forecast_of(&demands("sqs:CreateQueue", "tier"), "").assert_clean();
    let on_queues = demands("sqs:CreateQueue", "stage");
    let fields = json!({"tag_keys": ["stage"], "denied_by": "scp", "actions": ["sqs:CreateQueue"]});
    forecast_of(&on_queues, "").assert_finding("tag-condition Jobs", fields);
    forecast_of(&on_queues, "--add-tag stage=prod").assert_clean();
    forecast_of(&demands("cloudformation:CreateStack", "stage"), "")
        .assert_findings(&["tag-condition"]);
    forecast_of(&deny("sqs:TagQueue"), "").assert_findings(&["permission-missing Jobs"]);
    let by_network = deny("sqs:*").when("aws:SourceVpce", Like, "vpce-1");
    forecast_of(&by_network, "").assert_incomplete("permission Jobs");
}

#[test]
fn a_proposed_scp_asks_for_both_the_tag_and_its_way_to_an_instances_volumes() {
    let instance = json!({"Resources": {"Host": {"Type": "AWS::EC2::Instance"}}});
    let (aws, _) = aws_with(shop().with("Host", Type::Instance).written_as(&instance.to_string()));
    let on_volumes = deny("ec2:RunInstances").on("arn:aws:ec2:*:*:volume/*");
    let scp =
        json!({"Statement": [on_volumes.when("aws:RequestTag/stage", Null, "true").to_json()]});
    let report = Cli::new(&aws).file("scp.json", scp).report("preflight --all --scp scp.json");
    let words = ["PropagateTagsToVolumeOnCreation", "stage"];
    crate::demanded_tags::assert_advice(&report, "tag-condition Host", &words);
}

#[test]
fn a_proposed_scp_breaks_the_creates_that_it_denies_once_it_is_attached() {
    let mut verdicts = std::collections::BTreeSet::new();
    for seed in 0..24 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let action = random.choice(["sqs:CreateQueue", "sns:CreateTopic", "sqs:Tag*"]).unwrap();
        let key = format!("aws:RequestTag/{}", random.choice(["tier", "stage"]).unwrap());
        let statement = match random.bool() {
            true => deny(action).when(&key, Null, "true"),
            false => deny(action).when(&key, Like, random.choice(["gold", "tin"]).unwrap()),
        };
        let forecast = forecast_of(&statement, "").stack()["verdict"] == "clean";

        let aws = FakeAws::start();
        let role = aws.add(admin("release")).arn();
        aws.world(|world| world.scps.push(statement));
        let cli = Cli::new(&aws).file("t.json", crate::repository::queue_with(json!([])));
        let command = format!("preflight t.json --role {role} --stack-name shop --tag tier=gold");
        assert_eq!(cli.report(&command).stack()["verdict"] == "clean", forecast, "seed {seed}");
        verdicts.insert(forecast);
    }
    assert_eq!(verdicts.len(), 2);
}
