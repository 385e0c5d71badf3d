//! Plays a stack operation, leaving the events, statuses and tags that CloudFormation would.
//!
//! The test says how each resource fares. Policies play no part, so the two can disagree.

use std::collections::HashMap;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use super::Stack;
use super::stack::{FailedHook, StackEvent, ValidationError};

const SEE_VALIDATION: &str = "Validation failed with 1 error(s). Call DescribeEvents to retrieve the full list of issues with resource and property details, resolve each error, then retry the operation.";

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    /// A change set for a stack that does not exist yet.
    Review,
    Create,
    Update,
    Delete,
}

enum Mishap {
    Fails(String),
    SkipsTags(String),
}

pub struct Operation {
    verb: Verb,
    start: Option<DateTime<Utc>>,
    mishaps: HashMap<String, Mishap>,
    unchanged: Vec<String>,
    hooks: HashMap<String, FailedHook>,
    validation_error: Option<ValidationError>,
    finishes: bool,
    deletes_on_failure: bool,
    rolls_back: bool,
}

impl Operation {
    fn new(verb: Verb) -> Self {
        Self {
            verb,
            start: None,
            mishaps: HashMap::new(),
            unchanged: Vec::new(),
            hooks: HashMap::new(),
            validation_error: None,
            finishes: true,
            deletes_on_failure: false,
            rolls_back: true,
        }
    }

    pub fn review() -> Self {
        Self::new(Verb::Review).unfinished()
    }

    pub fn create() -> Self {
        Self::new(Verb::Create)
    }

    pub fn update() -> Self {
        Self::new(Verb::Update)
    }

    pub fn delete() -> Self {
        Self::new(Verb::Delete)
    }

    /// By default a stack's first operation was hours ago, and the next ones are well apart.
    pub fn at(self, start: DateTime<Utc>) -> Self {
        Self { start: Some(start), ..self }
    }

    pub fn failing(mut self, logical_id: &str, reason: &str) -> Self {
        self.mishaps.insert(logical_id.into(), Mishap::Fails(reason.into()));
        self
    }

    pub fn skipping_tags(mut self, logical_id: &str, reason: &str) -> Self {
        self.mishaps.insert(logical_id.into(), Mishap::SkipsTags(reason.into()));
        self
    }

    /// The update changes nothing of the resource, which then has no event.
    pub fn leaving_alone(mut self, logical_id: &str) -> Self {
        self.unchanged.push(logical_id.into());
        self
    }

    /// The resource fails too, unless the hook only warns.
    pub fn with_hook(mut self, logical_id: &str, hook: FailedHook) -> Self {
        self.hooks.insert(logical_id.into(), hook.clone());
        if hook.mode == "WARN" {
            return self;
        }
        self.failing(logical_id, &format!("The following hook(s) failed: [{}]", hook.type_name))
    }

    /// An update that is rolled back before it reaches any resource.
    pub fn failing_validation(error: ValidationError) -> Self {
        Self { validation_error: Some(error), ..Self::update() }
    }

    /// It has begun, and reached no resource yet.
    pub fn unfinished(self) -> Self {
        Self { finishes: false, ..self }
    }

    pub fn deleting_on_failure(self) -> Self {
        Self { deletes_on_failure: true, ..self }
    }

    /// It stops at the first failure, and leaves the rest as they were.
    pub fn without_rollback(self) -> Self {
        Self { rolls_back: false, ..self }
    }

    pub fn run(&self, mut stack: Stack) -> Stack {
        let start = self.start.unwrap_or_else(|| match stack.events.last() {
            Some(previous) => previous.time + TimeDelta::minutes(20),
            None => Utc::now() - TimeDelta::hours(8),
        });
        let clock = start.trunc_subsecs(0);
        stack.starts.push(clock);
        let mut run = Run { stack, clock };
        let verb = self.verb_name();
        run.stack_event(&format!("{verb}_IN_PROGRESS"), Some("User Initiated"));
        if let Some(error) = &self.validation_error {
            run.stack.validation_errors.push((run.clock, error.clone()));
            run.stack_event("UPDATE_ROLLBACK_IN_PROGRESS", Some(SEE_VALIDATION));
            run.stack_event("UPDATE_ROLLBACK_COMPLETE", None);
        } else if self.finishes {
            let all = 0..run.stack.resources.len();
            let most = if self.rolls_back { usize::MAX } else { 1 };
            let failed: Vec<_> =
                all.filter(|&index| !self.apply(&mut run, index)).take(most).collect();
            self.finish(&mut run, &failed);
        }
        run.stack
    }

    fn verb_name(&self) -> &'static str {
        match self.verb {
            Verb::Review => "REVIEW",
            Verb::Create => "CREATE",
            Verb::Update => "UPDATE",
            Verb::Delete => "DELETE",
        }
    }

    /// Whether the resource came through.
    fn apply(&self, run: &mut Run, index: usize) -> bool {
        let resource = &run.stack.resources[index];
        if self.unchanged.contains(&resource.logical_id) {
            return true;
        }
        let is_new = self.verb == Verb::Update && resource.live.is_none();
        let verb = if is_new { "CREATE" } else { self.verb_name() };
        if let Some(hook) = self.hooks.get(&resource.logical_id) {
            run.resource_event(index, &format!("{verb}_IN_PROGRESS"), None);
            run.stack.events.last_mut().unwrap().hook = Some(hook.clone());
        }
        let resource = &run.stack.resources[index];
        let (warning, tags) = match self.mishaps.get(&resource.logical_id) {
            Some(Mishap::Fails(reason)) => {
                run.resource_event(index, &format!("{verb}_IN_PROGRESS"), None);
                run.resource_event(index, &format!("{verb}_FAILED"), Some(reason));
                return false;
            }
            Some(Mishap::SkipsTags(reason)) => {
                (Some(reason.as_str()), resource.live.clone().unwrap_or_default())
            }
            None => (None, resource.expected_tags(&run.stack.tags)),
        };
        run.resource_event(index, &format!("{verb}_IN_PROGRESS"), warning);
        let resource = &mut run.stack.resources[index];
        resource.created = true;
        resource.live = if self.verb == Verb::Delete { None } else { Some(tags) };
        run.resource_event(index, &format!("{verb}_COMPLETE"), None);
        true
    }

    fn finish(&self, run: &mut Run, failed: &[usize]) {
        let verb = self.verb_name();
        if failed.is_empty() {
            if self.verb == Verb::Update {
                run.stack_event("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", None);
            }
            return run.stack_event(&format!("{verb}_COMPLETE"), None);
        }
        let names: Vec<_> =
            failed.iter().map(|&it| run.stack.resources[it].logical_id.as_str()).collect();
        let reason =
            format!("The following resource(s) failed to {}: {names:?}.", verb.to_lowercase())
                .replace('"', "");
        let retreat = match self.verb {
            Verb::Delete => return run.stack_event("DELETE_FAILED", Some(&reason)),
            _ if !self.rolls_back => {
                return run.stack_event(&format!("{verb}_FAILED"), Some(&reason));
            }
            Verb::Update => "UPDATE_ROLLBACK",
            _ if self.deletes_on_failure => "DELETE",
            _ => "ROLLBACK",
        };
        run.stack_event(&format!("{retreat}_IN_PROGRESS"), Some(&reason));
        for index in 0..run.stack.resources.len() {
            let live = &mut run.stack.resources[index].live;
            live.take_if(|_| self.verb == Verb::Create);
            let status = if live.is_some() { "UPDATE_COMPLETE" } else { "DELETE_COMPLETE" };
            run.resource_event(index, status, None);
        }
        run.stack_event(&format!("{retreat}_COMPLETE"), None);
    }
}

struct Run {
    stack: Stack,
    clock: DateTime<Utc>,
}

impl Run {
    fn stack_event(&mut self, status: &str, reason: Option<&str>) {
        self.stack.status = status.into();
        let subject = (self.stack.name.clone(), self.stack.id(), "AWS::CloudFormation::Stack");
        self.log(subject, status, reason);
    }

    fn resource_event(&mut self, index: usize, status: &str, reason: Option<&str>) {
        self.stack.resources[index].status = Some(status.into());
        let resource = &self.stack.resources[index];
        let physical_id =
            if resource.created { resource.physical_id(&self.stack) } else { String::new() };
        self.log((resource.logical_id.clone(), physical_id, resource.kind.name()), status, reason);
    }

    fn log(&mut self, subject: (String, String, &'static str), status: &str, reason: Option<&str>) {
        let (logical_id, physical_id, resource_type) = subject;
        let (time, status, reason) = (self.clock, status.into(), reason.map(str::to_owned));
        self.stack.events.push(StackEvent {
            time,
            logical_id,
            physical_id,
            resource_type,
            status,
            reason,
            hook: None,
        });
        self.clock += TimeDelta::seconds(1);
    }
}
