//! One warm copy of the function, with both of its queues.

use std::process::{Child, Stdio};

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::fake_aws::events::sqs_batch;
use crate::fake_aws::{FakeAws, RuntimeApi};
use crate::measure::tagwarden_lambda;
use crate::organization::MEMBER_ROLE;

/// The template's.
pub const TIMEOUT: TimeDelta = TimeDelta::minutes(15);
const SETTINGS: [(&str, &str); 3] = [
    ("TAGWARDEN_SWEEP_QUEUE_URL", "http://127.0.0.1/111122223333/sweep"),
    ("TAGWARDEN_SWEEP_ACCOUNTS", "organization"),
    ("TAGWARDEN_MEMBER_ROLE", MEMBER_ROLE),
];

pub struct Function {
    runtime: RuntimeApi,
    pub process: Child,
}

impl Function {
    pub fn start(aws: &FakeAws, log: Stdio) -> Self {
        let (runtime, mut command) = (RuntimeApi::start(), tagwarden_lambda());
        command.envs(aws.environment()).envs(runtime.environment()).envs(SETTINGS);
        Self { process: command.stdout(log).spawn().unwrap(), runtime }
    }

    /// No message may come back.
    pub fn deliver(&self, bodies: &[Value]) {
        self.runtime.send(&sqs_batch(bodies), TIMEOUT);
        assert_eq!(
            self.runtime.answer_within(TIMEOUT.to_std().unwrap()),
            Some(Ok(json!({"batchItemFailures": []})))
        );
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}
