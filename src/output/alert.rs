//! An alert about findings: plain text within SNS's limits, and the few lines of it that go to chat.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::group::{self, Group};
use super::page::{PLAIN, Page};
use super::stack_list::StackList;
use super::{Commands, Presentation, json, printable, text_cause};
use crate::iam::{Policy, grants};
use crate::model::{AccountNames, Arn, Finding, Severity, counted, shortened, some_of};

/// The subject of an SNS message must have fewer than 100 characters.
const MAX_SUBJECT: usize = 99;
/// The limit for the text of one cause, which is more than anyone reads.
const MAX_CAUSE_BYTES: usize = 10_000;
/// How many causes are shown in full. Further causes get one line each.
const MAX_IN_FULL: usize = 10;
/// How many causes get a line. High ones get theirs beyond this too.
const MAX_IN_ONE_LINE: usize = 500;
/// With more stacks than this, the "Check again" command is left out, to stay within SNS's limit.
const MAX_TO_CHECK_AGAIN: usize = 500;
const MAX_ON_CARD: usize = 3;
const MAX_POLICIES: usize = 5;
const WHERE_MORE: &str = "the command at the end lists them all";
const MORE_POLICIES: &str =
    "Shortened: the commands above print the policies that are left out here.";
const ALERTS_ONCE: &str =
    "A cause alerts once. Other stacks that share it send mail only if a deployment breaks.";
const INCIDENTS_FOLLOW: &str = "Other deployments that break so within the hour come in one \
    message. A stack that keeps failing is named once a day.";

pub(crate) struct Alert {
    pub subject: String,
    pub body: String,
    pub card: Card,
    /// A subscription can filter on the severity, the accounts and the owners.
    pub severity: Severity,
    pub accounts: BTreeSet<String>,
    pub owners: BTreeSet<String>,
}

/// The short form of an alert, for chat.
#[derive(Default)]
pub(crate) struct Card {
    pub lines: Vec<String>,
    pub link: Option<String>,
    pub advice: Option<String>,
    pub commands: Vec<String>,
}

impl Alert {
    pub(crate) fn new(severity: Severity, subject: &str, body: String, card: Card) -> Self {
        let subject =
            printable(&format!("[tagwarden] {subject}")).replace(|c: char| !c.is_ascii(), "?");
        Self {
            subject: shortened(&subject, MAX_SUBJECT),
            body,
            card,
            severity,
            accounts: BTreeSet::new(),
            owners: BTreeSet::new(),
        }
    }

    /// Lets the alert pass the subscriptions that filter for these stacks.
    pub(super) fn address_to(&mut self, list: &StackList) {
        self.severity = self.severity.max(list.severity.unwrap_or(Severity::Low));
        self.accounts.extend(list.stacks.iter().map(|stack_id| stack_id.account().to_owned()));
        self.owners.extend(list.owners.iter().cloned());
    }
}

pub(crate) fn of_findings(
    findings: &[(&Arn, &Finding)],
    names: &AccountNames,
    commands: &Commands,
) -> Alert {
    let groups = group::by_cause(findings.iter().copied());
    let stacks = findings.iter().map(|&(stack_id, _)| stack_id).unique().collect_vec();
    let owners: BTreeSet<_> =
        findings.iter().filter_map(|(_, finding)| finding.owner.clone()).collect();
    let mut opening = vec![format!(
        "tagwarden found {} with tags in {}.",
        counted(groups.len(), "problem"),
        group::reach(&stacks)
    )];
    if !owners.is_empty() {
        opening.push(format!("Owner: {}", some_of(&owners)));
    }
    let link = match stacks[..] {
        [only] if only.is_complete() => console_link(only),
        _ => None,
    };

    let broken = StackList::broken(findings);
    let mut list = Page::default();
    if stacks.len() > 1 {
        broken.write_broken(&mut list, names);
    }
    let what_follows = if broken.stacks.is_empty() { ALERTS_ONCE } else { INCIDENTS_FOLLOW };
    let body = [
        opening.iter().map(|line| printable(line) + "\n").join("") + "\n",
        list.plain(),
        causes(&groups, names, commands),
        policies(findings),
        footer(&stacks, link.as_deref(), commands),
        format!("{what_follows}\n"),
    ];
    let mut card = card(opening, &groups, commands);
    if stacks.len() > 1 {
        card.lines.extend(broken.card_lines());
    }
    let severity = groups.first().map_or(Severity::Low, |group| group.severity);
    let accounts = stacks.iter().map(|stack_id| stack_id.account().to_owned()).collect();
    Alert {
        accounts,
        owners,
        ..Alert::new(severity, &subject(&groups, &stacks), body.concat(), card)
    }
}

/// The card lists the first few causes. Its link, advice and fix commands are for the first cause.
pub(super) fn card(opening: Vec<String>, groups: &[Group], commands: &Commands) -> Card {
    let mut card = Card { lines: opening, ..Card::default() };
    for group in groups.iter().take(MAX_ON_CARD) {
        let severity = group.severity.into_str().to_uppercase();
        card.lines.push(format!("{severity}: {}", group.headline()));
    }
    if groups.len() > MAX_ON_CARD {
        card.lines.push(format!("And {}.", counted(groups.len() - MAX_ON_CARD, "more cause")));
    }
    if let Some(first) = groups.first() {
        card.link = first.stacks().into_iter().find(|id| id.is_complete()).and_then(console_link);
        card.advice = Some(first.advice());
        card.commands = first.fix_commands(commands);
    }
    card.commands.push(commands.findings());
    card
}

/// The alert's subject. The action comes first, since long names of stacks and roles get the end cut off.
fn subject(groups: &[Group], stacks: &[&Arn]) -> String {
    let Some(first) = groups.first() else { return String::new() };
    let place = match stacks {
        [only] => shortened(only.stack_name(), 32),
        _ => counted(stacks.len(), "stack"),
    };
    let more =
        if groups.len() > 1 { format!(" (+{} more)", groups.len() - 1) } else { String::new() };
    let what = match first.actions().first() {
        Some(action) => {
            format!(
                "{action} denied to {} in {place}{more}",
                shortened(first.who().split(',').next().unwrap_or_default(), 28)
            )
        }
        None => format!("{place}{more}, {}", first.headline()),
    };
    format!("{}: {what}", first.severity.into_str())
}

fn causes(groups: &[Group], names: &AccountNames, commands: &Commands) -> String {
    let how = Presentation { verbose: false, commands: Some(commands.clone()), rows: None };
    let (open, folded) = groups.split_at(groups.len().min(MAX_IN_FULL));
    let mut text = String::new();
    for group in open {
        let mut page = Page::default();
        text_cause::in_full(&mut page, group, names, &how, WHERE_MORE);
        text += &within_limit(page.plain());
    }
    let mut page = Page::default();
    causes_in_one_line(&mut page, folded, MAX_IN_ONE_LINE);
    text + &page.plain()
}

/// A line for each of the first `limit` causes, and for every high one.
pub(super) fn causes_in_one_line(page: &mut Page, groups: &[Group], limit: usize) {
    let high = groups.iter().take_while(|group| group.severity == Severity::High).count();
    let (shown, left_out) = groups.split_at(groups.len().min(limit.max(high)));
    for group in shown {
        text_cause::in_one_line(page, group);
    }
    if !left_out.is_empty() {
        let causes = counted(left_out.len(), "more cause");
        page.text(PLAIN, format!("Shortened: {causes}, none of them high; {WHERE_MORE}."));
    }
    if !groups.is_empty() {
        page.blank();
    }
}

fn within_limit(mut cause: String) -> String {
    if cause.len() > MAX_CAUSE_BYTES {
        cause.truncate(cause.floor_char_boundary(MAX_CAUSE_BYTES));
        cause.truncate(cause.rfind('\n').unwrap_or_default());
        cause += &format!("\n\nShortened: this alert leaves findings out; {WHERE_MORE}.\n\n");
    }
    cause
}

/// The grants that would fix the findings, ready to paste: one for each role, counting roles that
/// differ only by account and Region as one.
fn policies(findings: &[(&Arn, &Finding)]) -> String {
    let regions: BTreeMap<_, _> = findings
        .iter()
        .filter_map(|(stack_id, finding)| Some((finding.principal.as_ref()?, stack_id.region())))
        .collect();
    let all = grants::for_findings(findings);
    let fitting = all
        .iter()
        .filter(|(principal, policy)| policy.to_json().len() <= Policy::size_limit(principal));
    let distinct = fitting.unique_by(|(principal, _)| {
        regions.get(principal).map(|region| principal.in_any_account(region))
    });
    let shown = distinct.take(MAX_POLICIES).collect_vec();
    let mut page = Page::default();
    for (principal, policy) in &shown {
        page.text(PLAIN, format!("The policy that {principal} needs:"));
        page.blank();
        page.lines(&json(policy));
        page.blank();
    }
    if shown.len() < all.len() {
        page.text(PLAIN, MORE_POLICIES);
        page.blank();
    }
    page.plain()
}

fn footer(stacks: &[&Arn], link: Option<&str>, commands: &Commands) -> String {
    let mut page = Page::default();
    if let Some(link) = link {
        page.text(PLAIN, format!("The stack:    {link}"));
    }
    if stacks.len() <= MAX_TO_CHECK_AGAIN
        && let Some(command) = commands.check(stacks)
    {
        page.text(PLAIN, format!("Check again:  {command}"));
    }
    page.text(PLAIN, format!("All findings: {}", commands.findings()));
    page.blank();
    page.plain()
}

fn console_link(stack_id: &Arn) -> Option<String> {
    let host = match stack_id.location().partition() {
        "aws" => "console.aws.amazon.com",
        "aws-cn" => "console.amazonaws.cn",
        "aws-us-gov" => "console.amazonaws-us-gov.com",
        _ => return None,
    };
    let region = stack_id.region();
    let id = utf8_percent_encode(stack_id.as_str(), NON_ALPHANUMERIC);
    Some(format!("https://{host}/cloudformation/home?region={region}#/stacks/events?stackId={id}"))
}
