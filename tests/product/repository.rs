//! `preflight` on a whole repository, with no credentials.

use std::collections::BTreeMap;

use crate::support::*;

pub fn queue_with(tags: Value) -> Value {
    json!({"Resources": {"Jobs": {"Type": "AWS::SQS::Queue", "Properties": {"Tags": tags}}}})
}

pub fn reserved() -> Value {
    queue_with(json!([{"Key": "aws:team", "Value": "web"}]))
}

pub fn nesting(url: Value) -> Value {
    let child = json!({"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}});
    json!({"Parameters": {"Bucket": {"Type": "String"}}, "Resources": {"Child": child}})
}

/// Each entry's file and verdict.
fn verdicts(report: &Report) -> Vec<String> {
    let entry = |stack: &Value| format!("{} {}", stack["file"], stack["verdict"]).replace('"', "");
    report.stacks().iter().map(entry).collect()
}

#[test]
fn a_folder_gives_every_project_and_nothing_else() {
    let stack =
        json!({"type": "aws:cloudformation:stack", "properties": {"templateFile": "a.json"}});
    let aws = FakeAws::start();
    let cli = Cli::new(&aws)
        .file(".gitignore", "cdk.out\nscratch/\n")
        .file("app/cdk.out/manifest.json", json!({"artifacts": {"App": stack}}))
        .file("app/cdk.out/a.json", reserved())
        .file("broken.yaml", "AWSTemplateFormatVersion: 2010-09-09\nResources: [\n")
        .file("ci.yaml", "jobs: {}")
        .file("empty.json", "")
        .file("network/vpc.template", "Resources: {Host: {Type: 'AWS::EC2::Instance', Properties: {UserData: 'cd ${env:TEMP}'}}}")
        .file("node_modules/x/template.yaml", reserved())
        .file("scratch/template.yaml", reserved())
        .file("service/part.yml", queue_with(json!([{"Key": "a", "Value": "${self:service}"}])))
        .file("service/serverless.yml", "service: shop")
        .file("site/manifest.json", json!({"name": "site"}));
    assert_eq!(
        verdicts(&cli.report("preflight .")),
        ["app/cdk.out/a.json findings", "broken.yaml incomplete", "network/vpc.template clean"]
    );
    cli.assert_refuses("preflight service", &["holds no template"]);
    cli.assert_refuses("preflight ci.yaml", &["is no template"]);
    cli.printed("preflight --only-templates ci.yaml empty.json site network/vpc.template", 0);
    cli.printed("preflight --only-templates ci.yaml broken.yaml", 3);
}

#[test]
fn a_nested_template_is_found_by_its_name_and_checked_once() {
    let aws = FakeAws::start();
    let url = json!({"Fn::Sub": "https://${Bucket}.s3.amazonaws.com/v1/child.json"});
    let cli = Cli::new(&aws).file("root.json", nesting(url)).file("a/child.json", reserved());
    let both = ["root.json clean", "a/child.json findings"];
    assert_eq!(verdicts(&cli.report("preflight .")), both);
    assert_eq!(verdicts(&cli.report("preflight root.json")), both);

    let cli = cli.file("b/child.json", reserved());
    assert_mentions(&cli.printed("preflight root.json", 3), &["several are called"]);
}

#[test]
fn a_broken_nested_template_or_a_loop_hides_no_other_file() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws)
        .file("loop.json", nesting(json!("loop.json")))
        .file("root.json", nesting(json!("child.yaml")))
        .file("child.yaml", "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n   x: [\n");
    assert_eq!(
        verdicts(&cli.report("preflight .")),
        ["loop.json incomplete", "root.json clean", "child.yaml incomplete"]
    );
}

#[test]
fn each_environment_is_checked_if_none_is_the_default() {
    let config = "version = 0.1\n[default.build.parameters]\ncached = true\n\
        [prod.deploy.parameters]\ntags = 'team=web'\n[test.deploy.parameters]\ntags = 'a=b'\n";
    let aws = FakeAws::start();
    let cli =
        Cli::new(&aws).file("samconfig.toml", config).file("template.json", queue_with(json!([])));
    let report = cli.report("preflight . --require-tag team");
    let by_name = report.stacks().iter().map(|it| (it["stack_name"].as_str(), &it["verdict"]));
    assert_eq!(
        json!(by_name.map(|(name, it)| (name.unwrap(), it)).collect::<BTreeMap<_, _>>()),
        json!({"template-prod": "clean", "template-test": "findings"})
    );
    cli.report("preflight . --require-tag team --config-env prod").assert_clean();
}

#[test]
fn every_combination_of_allowed_values_is_tried_and_the_rest_names_its_option() {
    let is = |name: &str, value: &str| json!({"Fn::Equals": [{"Ref": name}, value]});
    let mut template = reserved();
    template["Parameters"] = json!({
        "Stage": {"Type": "String", "AllowedValues": ["dev", "prod"]},
        "Size": {"Type": "String", "AllowedValues": ["large", "small"]},
    });
    template["Conditions"] =
        json!({"Both": {"Fn::And": [is("Stage", "prod"), is("Size", "large")]}});
    template["Resources"]["Jobs"]["Condition"] = "Both".into();
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", &template);
    let report = cli.report("preflight t.json");
    let summary = report.finding("invalid-tag Jobs")["summary"].as_str().unwrap();
    assert_mentions(summary, &["Stage=prod", "Size=large"]);
    cli.report("preflight t.json --parameter Stage=dev").assert_clean();

    let mut open = queue_with(json!([{"Key": "team", "Value": {"Ref": "Team"}}]));
    open["Parameters"] = json!({"Team": {"Type": "String"}});
    let printed = cli.file("t.json", open).printed("preflight t.json --format github", 3);
    assert_mentions(&printed, &["pass --parameter Team=VALUE"]);
}

#[test]
fn a_cdk_resource_is_shown_with_its_construct_in_every_place() {
    let metadata = json!({"aws:cdk:path": "Shop/Orders/Queue/Resource"});
    let mut template = reserved();
    template["Resources"]["Jobs"]["Metadata"] = metadata;
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("t.json", &template);
    for format in ["text", "json", "markdown", "sarif", "github", "html"] {
        let printed = cli.printed(&format!("preflight t.json --format {format}"), 1);
        assert_mentions(&printed, &["Shop/Orders/Queue"]);
    }

    template["Resources"]["Jobs"]["Properties"] = json!({});
    let role = aws.add(role_lacking("release", &["sqs:TagQueue"]));
    let stack = shop().with("Jobs", Type::Queue).written_as(&template.to_string());
    let stack = created(&aws, stack.role(&role));
    assert_mentions(&cli.printed("check shop", 1), &["Shop/Orders/Queue"]);
    Function::deployed(&aws).deliver(&status_change(&stack));
    assert_mentions(&alerts(&aws)[0].message, &["Shop/Orders/Queue"]);
}

#[test]
fn an_annotation_is_one_line_whatever_the_file_and_the_tag_hold() {
    let template = queue_with(
        json!([{"Key": "a\n::error::%0A", "Value": "x"}, {"Key": "aws:b", "Value": "x"}]),
    );
    let aws = FakeAws::start();
    let printed =
        Cli::new(&aws).file("a,b.json", template).printed("preflight . --format github", 1);
    let commands: Vec<_> = printed.lines().filter(|line| line.starts_with("::")).collect();
    let [only] = commands[..] else { panic!("{printed}") };
    assert!(only.starts_with("::error file=a%2Cb.json,line=1,title=tagwarden invalid-tag::"));
    assert!(!only.contains("::%0A"), "{only}");
}

#[test]
fn a_suppression_matches_a_file_and_one_by_id_does_not_grow() {
    let rules = |selector: Value| {
        let rule = json!({"match": selector, "reason": "old", "expires": "2999-01-01"});
        json!({"suppressions_version": 1, "suppressions": [rule]})
    };
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("old/t.json", queue_with(json!([])));
    let check = "preflight . --suppressions rules.json --require-tag";
    let id = cli.report("preflight . --require-tag team").finding("required-tag")["id"].clone();
    let cli = cli.file("rules.json", rules(json!({"id": id})));
    cli.printed(&format!("{check} team"), 0);
    cli.printed(&format!("{check} team,owner"), 1);

    let cli = cli.file("rules.json", rules(json!({"file": "./old/*"})));
    cli.printed(&format!("{check} team,owner"), 0);
    cli.file("new/t.json", reserved()).printed(&format!("{check} team"), 1);
}

#[test]
fn the_figures_have_the_worst_of_the_allowed_values() {
    let mut template = queue_with(json!([{"Key": "stage", "Value": {"Ref": "Stage"}}]));
    template["Parameters"] = json!({"Stage": {"Type": "String", "AllowedValues": ["dev", "prod"]}});
    let aws = FakeAws::start();
    let report = Cli::new(&aws).stdin(template).json("preflight - --tag-values stage=dev", 1);
    assert_eq!(report["coverage"][0]["disallowed"], 1);
}

#[test]
fn a_project_whose_template_a_url_seems_to_name_keeps_its_own_check() {
    let aws = FakeAws::start();
    Cli::new(&aws)
        .file("root.json", nesting(json!("https://vendor.example/template.json")))
        .file("other/template.json", queue_with(json!([])))
        .file("other/samconfig.toml", "[default.deploy.parameters]\ntags = 'aws:team=web'")
        .printed("preflight .", 1);
}

#[test]
fn of_two_templates_with_one_name_the_urls_folders_pick_the_nested_one() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws)
        .file("app/child.json", queue_with(json!([])))
        .file("x/child.json", queue_with(json!([])))
        .file("network/child.json", reserved());
    let below = |folder: &str| {
        nesting(json!({"Fn::Sub": format!("https://example.com/v1/{folder}/child.json")}))
    };
    let cli = cli.file("root.json", below("network"));
    assert_eq!(
        verdicts(&cli.report("preflight root.json")),
        ["root.json clean", "network/child.json findings"]
    );
    let printed = cli.file("root.json", below("${Bucket}")).printed("preflight root.json", 3);
    assert_mentions(&printed, &["several are called"]);
}

#[test]
fn a_path_that_is_written_for_a_build_folder_finds_its_template() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws)
        .file("orders/a.json", nesting(json!("../../shared/child.json")))
        .file("orders/b.json", nesting(json!("../../child.json")))
        .file("orders/c.json", nesting(json!("../../vendor/child.json")))
        .file("shared/child.json", reserved());
    assert_eq!(
        verdicts(&cli.report("preflight .")),
        [
            "orders/a.json clean",
            "shared/child.json findings",
            "orders/b.json incomplete",
            "orders/c.json incomplete"
        ]
    );
}

#[test]
fn a_value_that_is_valid_whatever_it_becomes_is_not_unchecked() {
    let aws = FakeAws::start();
    let report_on = |value: Value| {
        let mut template = queue_with(json!([{"Key": "where", "Value": value}]));
        template["Parameters"] = json!({
            "Vpc": {"Type": "AWS::EC2::VPC::Id"},
            "Count": {"Type": "Number"},
            "KeyPair": {"Type": "AWS::EC2::KeyPair::KeyName"},
            "Vpcs": {"Type": "List<AWS::EC2::VPC::Id>"},
        });
        template["Resources"]["Files"] = json!({"Type": "AWS::S3::Bucket"});
        template["Resources"]["Worker"] = json!({"Type": "AWS::IAM::Role"});
        template["Resources"]["Net"] = json!({"Type": "AWS::EC2::Subnet"});
        for (id, name) in [("Log", "/aws/${Files}"), ("OddLog", "${Files}#1"), ("Loop", "${Loop}")]
        {
            let properties = json!({"LogGroupName": {"Fn::Sub": name}});
            template["Resources"][id] =
                json!({"Type": "AWS::Logs::LogGroup", "Properties": properties});
        }
        Cli::new(&aws).file("t.json", template).report("preflight t.json")
    };
    report_on(json!({"Fn::Sub": "${Vpc}-${Count}-${Files}-${Log}"})).assert_clean();
    report_on(json!({"Fn::GetAtt": ["Net", "AvailabilityZone"]})).assert_clean();
    report_on(json!({"Fn::Sub": "${Net.AvailabilityZone}"})).assert_clean();
    report_on(json!({"Fn::GetAtt": "Worker.Arn"})).assert_incomplete("tags Jobs");
    report_on(json!({"Ref": "OddLog"})).assert_findings(&["invalid-tag Jobs"]);
    report_on(json!({"Ref": "Loop"})).assert_incomplete("tags Jobs");
    report_on(json!({"Fn::Select": [0, {"Fn::GetAZs": ""}]})).assert_clean();
    report_on(json!({"Fn::Sub": format!("${{Vpc}}{}", "a".repeat(257))}))
        .assert_findings(&["invalid-tag Jobs"]);
    // Each of these can hold a comma.
    for name in ["KeyPair", "Vpcs", "Worker"] {
        report_on(json!({"Ref": name})).assert_incomplete("tags Jobs");
    }
}

#[test]
fn what_is_known_of_a_parents_parameter_or_tag_reaches_its_nested_template() {
    let aws = FakeAws::start();
    let mut child = json!({
        "Parameters": {"Name": {"Type": "String", "Default": "unused"}},
        "Resources": {"Worker": {"Type": "AWS::IAM::Role"}},
    });
    child["Resources"]["Worker"]["Properties"] =
        json!({"Tags": [{"Key": "name", "Value": {"Ref": "Name"}}]});
    let report_on = |parameter: &str, tag: &str| {
        let mut root = nesting(json!("child.json"));
        let properties = &mut root["Resources"]["Child"]["Properties"];
        properties["Parameters"] = json!({"Name": {"Fn::Sub": parameter}});
        properties["Tags"] = json!([{"Key": "team", "Value": {"Fn::Sub": tag}}]);
        let cli = Cli::new(&aws).file("root.json", root).file("child.json", &child);
        verdicts(&cli.report("preflight ."))
    };
    let (valid, open) = ("${AWS::StackName}-a", "${Bucket}-a");
    let with_comma = "${AWS::StackName},a";
    assert_eq!(report_on(valid, valid), ["root.json clean", "child.json clean"]);
    assert_eq!(report_on(open, valid), ["root.json clean", "child.json incomplete"]);
    assert_eq!(report_on(valid, open), ["root.json incomplete", "child.json incomplete"]);
    assert_eq!(report_on(with_comma, valid)[1], "child.json findings");
    assert_eq!(report_on(valid, with_comma)[1], "child.json findings");
}

#[test]
fn an_app_that_is_not_built_yet_is_named() {
    let aws = FakeAws::start();
    let stack =
        json!({"type": "aws:cloudformation:stack", "properties": {"templateFile": "a.json"}});
    let run = Cli::new(&aws)
        .file("built/cdk.json", "{}")
        .file("built/cdk.out/manifest.json", json!({"artifacts": {"App": stack}}))
        .file("built/cdk.out/a.json", queue_with(json!([])))
        .file("new/cdk.json", "{}")
        .file("sam/serverless.yml", queue_with(json!([])))
        .file("service/serverless.yml", "service: shop")
        .run("preflight .");
    assert_eq!(run.stderr.lines().count(), 1);
    assert_mentions(&run.stderr, &["(new/cdk.json, service/serverless.yml)", "cdk synth"]);
}

#[test]
fn a_published_application_names_no_option_that_would_not_help() {
    let location = json!({"ApplicationId": "arn:aws:serverlessrepo:us-east-1:111122223333:applications/a", "SemanticVersion": "1.0.0"});
    let template = json!({
        "Transform": "AWS::Serverless-2016-10-31",
        "Resources": {"App": {"Type": "AWS::Serverless::Application", "Properties": {"Location": location}}},
    });
    let aws = FakeAws::start();
    let printed = Cli::new(&aws).file("t.json", template).printed("preflight t.json", 3);
    assert_mentions(&printed, &["no option gives it"]);
}

#[test]
fn the_text_names_what_each_allowed_value_breaks() {
    let queue = |condition| json!({"Type": "AWS::SQS::Queue", "Condition": condition});
    let is = |value| json!({"Fn::Equals": [{"Ref": "Stage"}, value]});
    let template = json!({
        "Parameters": {"Stage": {"Type": "String", "AllowedValues": ["dev", "prod"]}},
        "Conditions": {"Dev": is("dev"), "Prod": is("prod")},
        "Resources": {"Scratch": queue("Dev"), "Orders": queue("Prod")},
    });
    let aws = FakeAws::start();
    let printed =
        Cli::new(&aws).file("t.json", template).printed("preflight . --require-tag team", 1);
    assert_mentions(&printed, &["missing on 2 resources", "Scratch", "Orders"]);
}

#[test]
fn a_template_with_a_slip_in_its_types_is_not_skipped() {
    let aws = FakeAws::start();
    let cli = Cli::new(&aws).file("a.yaml", "Resources: {Jobs: {type: 'AWS::SQS::Queue'}}");
    let report = cli.file("b.json", queue_with(json!([]))).report("preflight .");
    assert_eq!(verdicts(&report), ["a.yaml incomplete", "b.json clean"]);
}

#[test]
fn annotations_and_suppressions_take_a_file_as_the_repository_names_it() {
    let aws = FakeAws::start();
    let rule = json!({"match": {"file": "legacy/*"}, "reason": "Old", "expires": "2999-01-01"});
    let cli = Cli::new(&aws)
        .file("app/root.json", nesting(json!("../legacy/child.json")))
        .file("legacy/child.json", reserved())
        .file("rules.json", json!({"suppressions_version": 1, "suppressions": [rule]}));
    let check = format!("preflight {}", cli.path("app").canonicalize().unwrap().display());
    assert_mentions(
        &cli.printed(&format!("{check} --format github"), 1),
        &["file=legacy/child.json,"],
    );
    assert_mentions(
        &cli.printed(&format!("{check} --format sarif"), 1),
        &[r#""legacy/child.json""#],
    );
    cli.printed(&format!("{check} --suppressions rules.json"), 0);
}

#[test]
fn a_parameter_that_the_parent_leaves_out_is_asked_of_the_parent() {
    let mut child = queue_with(json!([{"Key": "team", "Value": {"Ref": "Team"}}]));
    child["Parameters"] = json!({"Team": {"Type": "String"}});
    let aws = FakeAws::start();
    let cli =
        Cli::new(&aws).file("root.json", nesting(json!("child.json"))).file("child.json", child);
    assert_mentions(&cli.printed("preflight . --format github", 3), &["in the parent template"]);
}

#[test]
fn a_parents_partly_known_tags_count_against_the_limit_of_a_tree() {
    let tag = |number| json!({"Key": format!("k{number}"), "Value": {"Ref": "AWS::StackName"}});
    let mut root = nesting(json!("child.json"));
    root["Resources"]["Child"]["Properties"]["Tags"] = (0..2_000).map(tag).collect();
    let queue = |number| (format!("Queue{number}"), json!({"Type": "AWS::SQS::Queue"}));
    let queues: serde_json::Map<_, _> = (0..500).map(queue).collect();
    let aws = FakeAws::start();
    let cli =
        Cli::new(&aws).file("root.json", root).file("child.json", json!({"Resources": queues}));
    cli.assert_refuses("preflight root.json", &["with their tags"]);
}
