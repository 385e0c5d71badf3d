//! A check of a stack takes in the stacks below it.

use crate::support::*;

/// Three levels, of which the last has lost a tag.
fn family() -> (FakeAws, [Stack; 3]) {
    let (aws, root) = aws_with(shop().with("Search", Type::NestedStack));
    let middle = created(&aws, root.child("Search").with("Index", Type::NestedStack));
    let leaf = created(&aws, middle.child("Index").with("Terms", Type::Table));
    aws.remove_tag(&leaf, "Terms", "tier");
    (aws, [root, middle, leaf])
}

#[test]
fn each_level_is_reported_once_with_its_own_findings() {
    let (aws, [root, middle, leaf]) = family();
    for names in ["shop", "shop shop-Search-Index"] {
        let report = Cli::new(&aws).check(names);
        report.about(&root).assert_clean();
        report.about(&middle).assert_clean();
        report.about(&leaf).assert_mismatch("Terms", json!({"add": {"tier": "gold"}}));
    }
}

#[test]
fn drift_is_detected_on_every_level_and_does_not_cover_the_nesting_itself() {
    let (aws, [root, ..]) = family();
    let report = Cli::new(&aws).check("shop --drift");
    assert_eq!(aws.take_calls_to("DetectStackDrift").len(), 3);
    assert_eq!(report.about(&root).stack()["drift"]["not_covered"], json!(["Search"]));
}

#[test]
fn a_nested_stack_that_lacks_its_parents_tag_is_a_mismatch_of_the_parent() {
    let (aws, root) = aws_with(shop().with("Search", Type::NestedStack));
    created(&aws, root.child("Search").tag("tier", "tin"));
    Cli::new(&aws)
        .check("shop")
        .about(&root)
        .assert_mismatch("Search", json!({"update": {"tier": "gold"}}));
}

#[test]
fn a_nested_stack_that_cannot_be_found_is_unchecked() {
    let (aws, root) = aws_with(shop().with("Search", Type::NestedStack));
    Cli::new(&aws).check("shop").about(&root).assert_incomplete("tags Search");
}

#[test]
fn the_function_leaves_alone_what_is_nested_in_an_excluded_stack() {
    let (aws, [.., leaf]) = family();
    let function = Function::central(&aws, &[("TAGWARDEN_EXCLUDE_STACKS", "shop")]);
    function.deliver(&status_change(&leaf));
    function.sweep(&aws);
    assert_eq!((Table(&aws).bodies("STACK#").len(), alerts(&aws).len()), (0, 0));
}
