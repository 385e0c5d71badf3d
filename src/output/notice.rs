//! Alerts that are not one stack's findings: an account that cannot be read, held alerts, a test.

use super::alert::{self, Alert, Card};
use super::page::{PLAIN, Page};
use super::stack_list::StackList;
use super::{Commands, group};
use crate::model::{AccountNames, Arn, Finding, Severity, counted, shortened, some_of};

const MAX_ACCOUNTS: usize = 30;
const MAX_REASON: usize = 600;
const FIX_ACCESS: &str = "Deploy member.yaml to the account, or correct its role.";

pub(crate) struct ClosedAccount {
    pub id: String,
    pub reason: String,
}

pub(crate) fn inaccessible(account: &ClosedAccount, commands: &Commands) -> Alert {
    let id: String = account.id.chars().filter(char::is_ascii_alphanumeric).take(20).collect();
    let opening = format!("tagwarden cannot read account {id}, so its stacks are not checked.");
    compose(&format!("account {id} cannot be checked"), opening, None, &[account], commands)
}

pub(crate) fn held(
    findings: &[(&Arn, &Finding)],
    closed: &[&ClosedAccount],
    names: &AccountNames,
    commands: &Commands,
) -> Alert {
    let mut others = findings.to_vec();
    others.retain(|(_, finding)| !finding.broke_a_deployment());
    let causes = new_causes(&others, closed);
    let broken = StackList::broken(findings).stacks.len();
    let stacks = counted(broken, "more stack");
    let news = match (broken, others.len() + closed.len()) {
        (0, _) => format!("{causes} that waited"),
        (_, 0) => format!("{stacks} failed or lost tags"),
        _ => format!("{stacks} failed or lost tags, and {causes}"),
    };
    let opening = format!("This digest has the alerts that were held back: {news}.");
    let mut of_findings = None;
    if !findings.is_empty() {
        of_findings = Some(alert::of_findings(findings, names, commands));
    }
    compose(&format!("digest: {news}"), opening, of_findings, closed, commands)
}

pub(crate) fn test() -> Alert {
    let text =
        "Someone asked tagwarden for a test alert. Its queue, its function and this channel work.";
    // The severity is high, so that a subscription which filters by severity gets it too.
    Alert::new(
        Severity::High,
        "test alert",
        format!("{text}\n"),
        Card { lines: vec![text.into()], ..Card::default() },
    )
}

pub(super) fn new_causes(findings: &[(&Arn, &Finding)], closed: &[&ClosedAccount]) -> String {
    counted(group::by_cause(findings.iter().copied()).len() + closed.len(), "new cause")
}

/// An alert of `opening`, the accounts that cannot be read, and the alert about findings.
fn compose(
    subject: &str,
    opening: String,
    of_findings: Option<Alert>,
    closed: &[&ClosedAccount],
    commands: &Commands,
) -> Alert {
    let mut page = Page::default();
    page.text(PLAIN, &opening);
    page.blank();
    closed_accounts(&mut page, closed, commands);
    let card = Card { lines: vec![opening], ..Card::default() };
    let mut alert = Alert::new(Severity::Low, subject, page.plain(), card);
    if let Some(mut of_findings) = of_findings {
        of_findings.card.lines.splice(..0, alert.card.lines);
        alert =
            Alert { subject: alert.subject, body: alert.body + &of_findings.body, ..of_findings };
    }
    address_closed_accounts(&mut alert, closed, commands);
    alert
}

/// Gives the alert the severity, the attributes and the card's advice for accounts that cannot be read.
pub(super) fn address_closed_accounts(
    alert: &mut Alert,
    closed: &[&ClosedAccount],
    commands: &Commands,
) {
    if !closed.is_empty() {
        alert.severity = Severity::High;
        alert.accounts.extend(closed.iter().map(|account| account.id.clone()));
        alert.card.advice.get_or_insert(FIX_ACCESS.into());
        alert.card.commands.push(commands.doctor());
    }
}

pub(super) fn closed_accounts(page: &mut Page, closed: &[&ClosedAccount], commands: &Commands) {
    if closed.is_empty() {
        return;
    }
    page.text(PLAIN, format!("NOT CHECKED  {}", counted(closed.len(), "account")));
    let (shown, rest) = closed.split_at(closed.len().min(MAX_ACCOUNTS));
    for account in shown {
        page.paragraph("Why", &shortened(&account.reason, MAX_REASON));
    }
    if !rest.is_empty() {
        page.paragraph(
            "",
            &format!(
                "Shortened: {}. The command below lists them all.",
                some_of(rest.iter().map(|account| &account.id))
            ),
        );
    }
    page.paragraph("Fix", FIX_ACCESS);
    page.field("Check it", &[(PLAIN, &commands.doctor())]);
    page.blank();
}
