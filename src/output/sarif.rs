//! The report as SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use strum::VariantArray;

use super::report_json::ScopeV1;
use crate::model::{Arn, Finding, Kind, Location, Position, Report, Severity};
use crate::output::advice;

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn report(report: &Report) -> String {
    let rule =
        |kind: &Kind| json!({"id": kind.into_str(), "shortDescription": {"text": kind.meaning()}});
    let rules: Vec<_> = Kind::VARIANTS.iter().map(rule).collect();
    let results: Vec<_> =
        report.findings().map(|(stack_id, finding)| result(stack_id, finding)).collect();
    let gaps = report.gaps().map(|(stack_id, unchecked)| {
        json!({
            "level": "warning",
            "message": message(&format!("Not checked ({}): {}", unchecked.check.into_str(), unchecked.gap.reason)),
            "locations": [location(stack_id, unchecked.logical_id.as_deref(), unchecked.position.as_ref())],
        })
    });
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "tagwarden", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": gaps.collect::<Vec<_>>()}],
            "results": results,
            "properties": {"scope": ScopeV1::from(&report.scope)},
        }],
    }))
}

fn result(stack_id: &Arn, finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    json!({
        "ruleId": finding.kind.into_str(),
        "level": level,
        "message": message(&advice::with_summary(finding)),
        "locations": [location(stack_id, finding.logical_id.as_deref(), finding.position.as_ref())],
        "partialFingerprints": {"tagwarden/v1": finding.id},
    })
}

/// In SARIF's plain text, square brackets make a link.
fn message(text: &str) -> Value {
    json!({"text": super::printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn location(stack_id: &Arn, logical_id: Option<&str>, position: Option<&Position>) -> Value {
    let stack = stack_id.stack_name();
    let name = logical_id.map_or_else(|| stack.to_owned(), |id| format!("{stack}/{id}"));
    // GitHub refuses a whole upload for one result without a file, so a stack gets a path too.
    let (path, line) = match position {
        Some(Position { portable_file, line, .. }) => (portable_file.clone(), *line),
        None => {
            let Location { account, region } = stack_id.location();
            (format!("stacks/{account}/{region}/{stack}"), None)
        }
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&path, PATH));
    json!({
        "logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}],
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.unwrap_or(1)}},
    })
}
