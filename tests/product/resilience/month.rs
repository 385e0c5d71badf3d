//! A month of random deployments, grants, fixes, sweeps, late events, duplicates and crashes.

use std::collections::BTreeSet;

use crate::support::*;

const SEEDS: std::ops::Range<u64> = 0..4;
const DAYS: usize = 30;
const ACTS_A_DAY: usize = 4;
const OWNERS: [&str; 2] = ["checkout", "search"];
const STACKS: usize = 4;
const SETTINGS: [Setting; 3] = [("TAGWARDEN_OWNER_TAG", "owner"), BUS, ONE_ATTEMPT];
/// The calls at which the function may stop.
const WRITES: [&str; 3] = ["PutItem", "Publish", "SendMessage"];

struct Month<'a> {
    aws: &'a FakeAws,
    random: fastrand::Rng,
    function: Function,
    /// One role deploys all the stacks, so they share one cause.
    is_role_weak: bool,
    stacks: Vec<Stack>,
    events: Vec<Value>,
    today: Day,
}

#[derive(Default)]
struct Day {
    /// The stacks in which a deployment failed or lost tags.
    broken: BTreeSet<usize>,
    /// These events are still on their way, and may come after those of later deployments.
    late_events: Vec<Value>,
    /// The revocations, sweeps and crashes, each of which may add a message.
    other_occasions: usize,
}

impl Month<'_> {
    fn act(&mut self) {
        let place = self.random.usize(..STACKS);
        match self.random.usize(..12) {
            0..5 => self.deploy(place),
            5 => {
                self.is_role_weak = !self.is_role_weak;
                self.aws.add(if self.is_role_weak {
                    weak_role("release")
                } else {
                    admin("release")
                });
                self.today.other_occasions += 1;
            }
            6 | 7 => {
                // Nobody puts a tag back before hearing that it is lost.
                self.deliver_late_events();
                let stack = &self.stacks[place];
                self.aws.set_tag(stack, "Flow", "build", &stack.tags["build"]);
                self.deliver(&status_change(&stack.clone()));
            }
            8 => {
                self.function.sweep(self.aws);
                self.today.other_occasions += 1;
            }
            _ => {
                if let Some(duplicate) = self.random.choice(&self.events).cloned() {
                    self.deliver(&duplicate);
                }
            }
        }
    }

    fn deploy(&mut self, place: usize) {
        let stack = self.stacks[place].clone();
        let role = weak_role("release");
        let changed = stack.clone().tag("build", &self.events.len().to_string());
        self.stacks[place] = if !self.is_role_weak {
            self.aws.deploy(&changed, Operation::update())
        } else if self.random.bool() {
            self.aws.deploy(&stack, update_denied(&stack, &role))
        } else {
            let reason = went_on(&denial(&role, TAG_FLOW, &stack.arn_of("Flow")));
            self.aws.deploy(&changed, Operation::update().skipping_tags("Flow", &reason))
        };
        if self.is_role_weak {
            self.today.broken.insert(place);
        }
        let event = status_change(&self.stacks[place]);
        if self.random.usize(..4) == 0 {
            self.today.late_events.push(event.clone());
        } else {
            self.deliver(&event);
        }
        self.events.push(event);
    }

    fn deliver_late_events(&mut self) {
        for event in std::mem::take(&mut self.today.late_events) {
            self.deliver(&event);
        }
    }

    /// One delivery in five meets a failed write, and its function is replaced.
    fn deliver(&mut self, event: &Value) {
        if self.random.usize(..5) == 0 {
            let write = WRITES[self.random.usize(..WRITES.len())];
            self.aws.fail_nth(write, self.random.usize(1..4), Fault::ServerError);
            let came_back = self.function.returns(event);
            self.aws.heal();
            if !came_back {
                return;
            }
            self.function = Function::central(self.aws, &SETTINGS);
            self.today.other_occasions += 1;
            Table(self.aws).end_leases();
        }
        self.function.deliver(event);
    }

    /// Holds the events on the bus against what is true now.
    #[track_caller]
    fn assert_no_false_recovery(&self, context: &str) {
        for change in changes(self.aws).iter().filter(|change| change["state"] == "resolved") {
            let stack = self.stacks.iter().find(|it| change["stack_id"] == it.id()).unwrap();
            let is_gone = match change["finding"]["kind"].as_str().unwrap() {
                "tags-skipped" | "tag-mismatch" => {
                    self.aws.live_tags(stack, "Flow").get("build") == stack.tags.get("build")
                }
                _ => !self.is_role_weak,
            };
            assert!(is_gone, "{context}: {change:#}");
        }
        self.aws.world(|world| world.bus_entries.clear());
    }

    #[track_caller]
    fn end_day(&mut self, context: &str) {
        self.deliver_late_events();
        self.function.drain(self.aws);
        let messages = self.aws.world(|world| std::mem::take(&mut world.published));
        let Day { broken, other_occasions, .. } = std::mem::take(&mut self.today);
        for stack in broken.iter().map(|&place| &self.stacks[place]) {
            let reaches_owner = |message: &Notification| {
                message.message.contains(&stack.name)
                    && message
                        .attributes
                        .get("owner")
                        .is_some_and(|it| it.contains(&stack.tags["owner"]))
            };
            assert!(messages.iter().any(reaches_owner), "{context}: {}: {messages:#?}", stack.name);
        }
        // One more is for a cause that is first seen on a later day than it came about. A cause
        // also alerts again when its severity rises.
        let has_risen = messages.windows(2).any(|pair| {
            pair[0].subject.contains("] medium:") && pair[1].subject.contains("] high:")
        });
        let most = broken.len() + other_occasions + 1 + usize::from(has_risen);
        assert!(messages.len() <= most, "{context}: {messages:#?}");
        Table(self.aws).age_alerts(TimeDelta::hours(25));
    }
}

fn live_through_a_month(seed: u64) {
    let aws = FakeAws::start();
    let role = aws.add(weak_role("release"));
    let stacks = (0..STACKS).map(|place| {
        let stack = pipeline(&format!("app-{place}")).tag("owner", OWNERS[place % 2]);
        created(&aws, stack.tag("build", "first").role(&role))
    });
    let mut month = Month {
        aws: &aws,
        random: fastrand::Rng::with_seed(seed),
        function: Function::central(&aws, &SETTINGS),
        is_role_weak: true,
        stacks: stacks.collect(),
        events: Vec::new(),
        today: Day::default(),
    };
    for day in 0..DAYS {
        let context = format!("seed {seed}, day {day}");
        for _ in 0..ACTS_A_DAY {
            month.act();
            month.assert_no_false_recovery(&context);
        }
        month.end_day(&context);
        month.assert_no_false_recovery(&context);
    }
}

#[test]
fn every_incident_reaches_its_owner_in_few_messages_and_no_recovery_is_false() {
    // A month mostly waits under the rate limits.
    std::thread::scope(|threads| {
        for seed in SEEDS {
            threads.spawn(move || live_through_a_month(seed));
        }
    });
}
