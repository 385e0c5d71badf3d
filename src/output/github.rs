//! The report as GitHub's workflow commands, which it shows as annotations on a pull request.

use super::{advice, printable, summary};
use crate::model::{Position, Report, Severity};

/// The most serious come first, since GitHub shows only ten of each level for one step.
pub(crate) fn report(report: &Report) -> String {
    let mut findings: Vec<_> = report.findings().map(|(_, finding)| finding).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut text = String::new();
    for finding in findings {
        let level = if finding.severity == Severity::Low { "warning" } else { "error" };
        let message = advice::with_summary(finding);
        text += &command(level, finding.kind.into_str(), finding.position.as_ref(), &message);
    }
    for (stack_id, unchecked) in report.gaps() {
        let what = stack_id.label(unchecked.logical_id.as_deref());
        let message = format!("{what}: {}", unchecked.gap.reason);
        text += &command("warning", "not checked", unchecked.position.as_ref(), &message);
    }
    text + &printable(&summary::verdict(report)) + "\n"
}

fn command(level: &str, title: &str, position: Option<&Position>, message: &str) -> String {
    let mut place = String::new();
    if let Some(Position { portable_file, line, .. }) = position {
        let file = escaped(portable_file).replace(':', "%3A").replace(',', "%2C");
        place = format!("file={file},line={},", line.unwrap_or(1));
    }
    format!("::{level} {place}title=tagwarden {title}::{}\n", escaped(message))
}

/// `printable` leaves no line break, after which a user's text could pass for a command.
fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}
