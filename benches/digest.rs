//! The digest that ends the first sweep of an organization with many weak roles.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::fake_aws::{FakeAws, Operation, Principal, Stack, Type, allow_all_but};
use crate::function::{Function, TIMEOUT};
use crate::goal::Goal;
use crate::measure::{peak_mebibytes, processor_time, table};
use crate::memory::HALF_OF_ITS_MEMORY;
use crate::organization::MEMBER_ROLE;

const ACCOUNTS: usize = 200;
const STACKS: usize = 10_000;
const ROLES: usize = 1_000;
const LATENCY: Duration = Duration::from_millis(10);
/// Lambda gives a function a whole core at 1,769 MB, and this one has 512 MB.
const SHARE_OF_A_CORE: f64 = 512.0 / 1769.0;

pub fn run() {
    let is_timed = Arc::new(AtomicBool::new(false));
    let has_latency = Arc::clone(&is_timed);
    let aws = FakeAws::with_latency(move |_| {
        if has_latency.load(Ordering::Relaxed) { LATENCY } else { Duration::ZERO }
    });
    (0..STACKS).for_each(|number| deploy_without_tags(&aws, number));
    sweep_all_accounts(&aws);

    is_timed.store(true, Ordering::Relaxed);
    let function = Function::start(&aws, Stdio::null());
    let mut slowest_on_lambda = Duration::ZERO;
    while let Some(batch) = aws.next_batch() {
        let (start, processor_time_before) = (Instant::now(), processor_time(&function.process));
        function.deliver(&batch);
        let computing = processor_time(&function.process) - processor_time_before;
        let on_lambda = start.elapsed() + computing.div_f64(SHARE_OF_A_CORE);
        slowest_on_lambda = slowest_on_lambda.max(on_lambda);
    }

    let messages: Vec<_> =
        aws.world(|world| world.published.drain(..).map(|it| it.message).collect());
    let told = messages.concat();
    for name in (0..STACKS).map(stack_name).chain((0..ROLES).map(role_name)) {
        assert!(told.contains(&name), "no message names {name}");
    }
    let row = [
        Goal::AtMost(TIMEOUT.as_seconds_f64()).judge(slowest_on_lambda.as_secs_f64(), " s"),
        HALF_OF_ITS_MEMORY.judge(peak_mebibytes(&function.process).expect("Linux's /proc"), " MiB"),
        messages.len().to_string(),
    ];
    table(["Slowest invocation, on Lambda's share of a core", "Peak memory", "Messages"], [row]);
}

fn stack_name(number: usize) -> String {
    format!("service-{number:05}")
}

fn role_name(number: usize) -> String {
    format!("narrow-{number:04}")
}

/// The stack's role may not tag its state machine, which was created without tags: a high finding.
fn deploy_without_tags(aws: &FakeAws, number: usize) {
    let account = format!("5555{:08}", number % ACCOUNTS);
    aws.world(|world| world.organization.insert(account.clone(), "ACTIVE"));
    aws.add(Principal::role(MEMBER_ROLE).in_account(&account));
    let role = Principal::role(&role_name(number % ROLES)).in_account(&account);
    let role = aws.add(role.with(allow_all_but(&["states:TagResource"])));
    let stack = Stack::named(&stack_name(number)).in_account(&account).role(&role);
    let stack = stack.tag("owner", "payments").tag("stage", "live");
    let user = role.acting_arn("AWSCloudFormation");
    let reason = format!(
        "Encountered a permissions error performing a tagging operation, please add required tag \
         permissions. Retrying request without including tags. Resource handler returned message: \
         \"User: {user} is not authorized to perform: states:TagResource\""
    );
    let creation = Operation::create().skipping_tags("Flow", &reason);
    aws.deploy(&stack.with("Flow", Type::StateMachine), creation);
}

/// Leaves the digest's message in the queue.
fn sweep_all_accounts(aws: &FakeAws) {
    let function = Function::start(aws, Stdio::null());
    function.deliver(&[json!({"tagwarden": "sweep"})]);
    let digest = aws.world(|world| world.queued.pop_if(|it| it.body.contains("digest")));
    while let Some(batch) = aws.next_batch() {
        function.deliver(&batch);
    }
    aws.world(|world| world.queued.push(digest.expect("the digest's message")));
}
