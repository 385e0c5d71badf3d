//! The function's peak memory on a full batch of the largest templates, and on a sweep of large accounts.

use std::process::Stdio;

use serde_json::json;

use crate::fake_aws::events::status_change;
use crate::fake_aws::{ACCOUNT, FakeAws, Operation, Principal, Resource, Stack, Type};
use crate::function::Function;
use crate::goal::Goal;
use crate::measure::{peak_mebibytes, table};
use crate::organization::{MEMBER_ROLE, populate};
use crate::stacks::deploy_role;

const BATCH: usize = 10;
const RESOURCES: usize = 500;
const STACKS_AN_ACCOUNT: usize = 900;
pub const HALF_OF_ITS_MEMORY: Goal = Goal::AtMost(256.0);

type Filling = fn(Resource) -> Resource;

pub fn run() {
    let tags: Filling = |resource| {
        (0..50).fold(resource, |resource, n| {
            resource.tag(&format!("key-{n}"), &format!("value-{n:07}"))
        })
    };
    let properties: Filling = |resource| {
        (0..140).fold(resource, |resource, n| resource.property(&format!("P{n}"), "text"))
    };
    let cases = [("50 tags", tags, 1), ("50 tags", tags, BATCH), ("140 properties", properties, 1)];
    table(["Each resource has", "Accounts", "Template", "Peak memory"], cases.map(batch));
}

/// One invocation sweeps all the accounts side by side.
pub fn run_sweep() {
    let aws = FakeAws::start();
    let stacks = populate(&aws, BATCH, BATCH * STACKS_AN_ACCOUNT, 10).len();
    let function = Function::start(&aws, Stdio::null());
    function.deliver(&[json!({"tagwarden": "sweep"})]);
    while let Some(batch) = aws.next_batch() {
        function.deliver(&batch);
    }
    let digest = aws.world(|world| world.published.pop()).expect("a digest").message;
    assert!(digest.contains(&format!("It checked {stacks} stacks.")), "{digest}");
    let peak = peak_mebibytes(&function.process).expect("Linux's /proc");
    let row = [BATCH.to_string(), stacks.to_string(), HALF_OF_ITS_MEMORY.judge(peak, " MiB")];
    table(["Accounts", "Stacks", "Peak memory"], [row]);
}

/// Every tenth resource has a finding.
fn batch((name, filling, accounts): (&str, Filling, usize)) -> [String; 4] {
    let aws = FakeAws::start();
    let deploy = |number: usize| {
        let account = if accounts == 1 { ACCOUNT.into() } else { format!("5555{number:08}") };
        aws.add(Principal::role(MEMBER_ROLE).in_account(&account));
        let role = aws.add(deploy_role().in_account(&account));
        let stack = Stack::named(&format!("large-{number}")).in_account(&account).role(&role);
        let stack = if name.ends_with("tags") { stack } else { stack.tag("owner", "retail") };
        let resource = |n| {
            filling(Resource::new(
                &format!("Part{n}"),
                if n % 10 == 0 { Type::StateMachine } else { Type::Queue },
            ))
        };
        aws.deploy(
            &(0..RESOURCES).map(resource).fold(stack, Stack::with_resource),
            Operation::create(),
        )
    };
    let stacks: Vec<_> = (0..BATCH).map(deploy).collect();
    let function = Function::start(&aws, Stdio::null());
    function.deliver(&stacks.iter().map(status_change).collect::<Vec<_>>());
    let recorded =
        aws.world(|world| world.items.keys().filter(|key| key.starts_with("STACK#")).count());
    assert_eq!((recorded, aws.next_batch()), (BATCH, None));
    [
        name.to_owned(),
        accounts.to_string(),
        format!("{:.2} MB", stacks[0].template().len() as f64 / 1e6),
        HALF_OF_ITS_MEMORY.judge(peak_mebibytes(&function.process).expect("Linux's /proc"), " MiB"),
    ]
}
