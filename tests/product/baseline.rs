//! A baseline lets old findings pass, and nothing else.

use crate::repository::{nesting, queue_with, reserved};
use crate::support::*;

const WRITE: &str = "--write-baseline known.json";
const COMPARE: &str = "--baseline known.json";

fn queues(tags: &[(&str, &[&str])]) -> Value {
    let queue = |keys: &[&str]| {
        let tags: Vec<_> = keys.iter().map(|key| json!({"Key": key, "Value": "x"})).collect();
        json!({"Type": "AWS::SQS::Queue", "Properties": {"Tags": tags}})
    };
    let resources: serde_json::Map<_, _> =
        tags.iter().map(|&(name, keys)| (name.to_owned(), queue(keys))).collect();
    json!({"Resources": resources})
}

#[test]
fn a_key_that_another_resource_already_lacked_is_new() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", queues(&[("A", &["team"]), ("B", &["owner"])]));
    let check = "preflight . --require-tag team,owner";
    cli.printed(&format!("{check} {WRITE}"), 0);
    assert_eq!(
        cli.read("known.json"),
        r#"{
  "baseline_version": 1,
  "known": [
    {"file":"t.json","resource":"A","kind":"required-tag","key":"owner"},
    {"file":"t.json","resource":"B","kind":"required-tag","key":"team"}
  ]
}
"#
    );
    let compare = format!("{check} {COMPARE}");
    let json = cli.json(&compare, 0);
    assert_eq!(json["baseline"], json!({"new": 0, "known": 2, "fixed": 0}));
    assert_eq!(json["stacks"][0]["verdict"], "findings");

    let cli = cli.file("t.json", queues(&[("A", &[]), ("B", &["team", "owner"])]));
    assert_mentions(&cli.printed(&compare, 1), &["1 new, 0 known, 1 fixed", "New: team on A"]);
}

#[test]
fn what_was_not_looked_for_is_not_fixed_and_a_known_gap_hides_no_broken_file() {
    let aws = FakeAws::start();
    let mut template = queue_with(json!([]));
    template["Transform"] = "Unknown".into();
    let cli = Cli::new(&aws).file("macro.json", template).file("a.json", reserved());
    cli.printed(&format!("preflight . --require-tag team {WRITE}"), 0);
    let without_key = cli.printed(&format!("preflight a.json {COMPARE}"), 0);
    assert_mentions(&without_key, &["0 new, 1 known, 0 fixed"]);

    let broken = "{\"AWSTemplateFormatVersion\": [";
    let cli = cli.file("macro.json", broken).file("a.json", broken);
    let printed = cli.printed(&format!("preflight . --require-tag team {COMPARE}"), 3);
    assert_mentions(&printed, &["2 new, 0 known, 0 fixed"]);
}

#[test]
fn a_deployed_stacks_baseline_holds_its_findings_and_never_an_outage() {
    let (aws, _) = etl_run_by(weak_role("release"));
    let cli = Cli::new(&aws).without_retries();
    cli.printed(&format!("check etl {WRITE}"), 0);
    assert_mentions(&cli.printed(&format!("check etl {COMPARE}"), 0), &["0 new, 1 known"]);

    aws.fail("SimulatePrincipalPolicy", Fault::Throttle);
    assert_mentions(&cli.printed(&format!("check etl {COMPARE}"), 3), &["0 fixed"]);
    let known = cli.read("known.json");
    cli.printed(&format!("check etl {WRITE}"), 3);
    assert_eq!(cli.read("known.json"), known);
}

#[test]
fn a_file_that_is_no_baseline_is_neither_read_nor_replaced() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", reserved());
    cli.assert_refuses("preflight t.json --baseline t.json", &["--write-baseline"]);
    cli.assert_refuses("preflight t.json --write-baseline t.json", &["is no baseline"]);
    let newer = cli.file("known.json", json!({"baseline_version": 2}));
    newer.assert_refuses(&format!("preflight t.json {COMPARE}"), &["newer tagwarden"]);
}

#[test]
fn a_fault_that_is_known_in_one_environment_is_new_in_another() {
    let config =
        |tags| format!("[dev.deploy.parameters]\n[prod.deploy.parameters]\ntags = '{tags}'");
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("template.json", queue_with(json!([])));
    let cli = cli.file("samconfig.toml", config("team=web"));
    cli.printed(&format!("preflight . --require-tag team {WRITE}"), 0);
    let compare = format!("preflight . --require-tag team {COMPARE}");
    cli.printed(&compare, 0);
    assert_mentions(
        &cli.file("samconfig.toml", config("a=b")).printed(&compare, 1),
        &["1 new, 1 known"],
    );
}

#[test]
fn a_finding_on_old_and_new_resources_points_at_a_new_one() {
    let old = "Resources:\n  Archive:\n    Type: AWS::SQS::Queue\n";
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.yaml", old);
    cli.printed(&format!("preflight . --require-tag team {WRITE}"), 0);
    let cli = cli.file("t.yaml", format!("{old}  Jobs:\n    Type: AWS::SQS::Queue\n"));
    let compare = format!("preflight . --require-tag team {COMPARE} --format github");
    assert_mentions(&cli.printed(&compare, 1), &["::error file=t.yaml,line=4,"]);
}

#[test]
fn a_fault_that_is_known_under_one_parent_is_new_under_another() {
    let mut child = queue_with(json!([{"Key": {"Ref": "Key"}, "Value": "x"}]));
    child["Parameters"] = json!({"Key": {"Type": "String"}});
    let parent = |passes: bool| {
        let mut parent = nesting(json!("child.json"));
        let key = if passes { "team" } else { "aws:team" };
        parent["Resources"]["Child"]["Properties"]["Parameters"] = json!({"Key": key});
        parent
    };
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("child.json", child);
    let cli = cli.file("a.json", parent(false)).file("b.json", parent(true));
    cli.printed(&format!("preflight . {WRITE}"), 0);
    let printed = cli.file("b.json", parent(false)).printed(&format!("preflight . {COMPARE}"), 1);
    assert_mentions(&printed, &["1 new, 1 known"]);
}

#[test]
fn a_baseline_of_every_environment_serves_a_check_of_one() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("template.json", reserved());
    let cli = cli.file("samconfig.toml", "[dev.deploy.parameters]\n[prod.deploy.parameters]");
    cli.printed(&format!("preflight . {WRITE}"), 0);
    cli.printed(&format!("preflight . --config-env prod {COMPARE}"), 0);
    cli.printed(&format!("preflight . --config-env prod {WRITE}"), 0);
    cli.printed(&format!("preflight . --config-env dev {COMPARE}"), 1);
}

#[test]
fn a_value_that_is_not_allowed_is_new_where_the_key_was_missing() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", queues(&[("A", &[])]));
    cli.printed(&format!("preflight . --tag-values team=web {WRITE}"), 0);
    let cli = cli.file("t.json", queues(&[("A", &["team"])]));
    cli.printed(&format!("preflight . --tag-values team=web {COMPARE}"), 1);
}

#[test]
fn a_second_unchecked_tag_of_a_resource_is_new() {
    let imported = |keys: &[&str]| {
        let tag = |key| json!({"Key": key, "Value": {"Fn::ImportValue": "shared"}});
        queue_with(keys.iter().map(tag).collect())
    };
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", imported(&["old"]));
    cli.printed(&format!("preflight . {WRITE}"), 0);
    let cli = cli.file("t.json", imported(&["old", "added"]));
    assert_mentions(&cli.printed(&format!("preflight . {COMPARE}"), 3), &["1 new", "added"]);
}
