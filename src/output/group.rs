//! Findings grouped by what would fix them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Commands, advice};
use crate::model::{
    Arn, Cause, Denial, Finding, Kind, Remedy, Report, Severity, TagDelta, counted, principal_name,
    some_of,
};

/// The findings that share one cause.
pub(crate) struct Group<'a> {
    pub severity: Severity,
    /// Each finding with its stack, ordered by stack and resource.
    pub findings: Vec<(&'a Arn, &'a Finding)>,
    cause: Cause,
    /// The required key that it is about, where its findings' other keys have groups of their own.
    only_key: Option<String>,
}

/// One resource, with its findings of this cause, the most serious first.
pub(crate) struct ResourceRow<'a> {
    pub stack_id: &'a Arn,
    pub first: &'a Finding,
    pub findings: Vec<&'a Finding>,
}

/// One owner's causes. There is a single section, with no heading, if no finding has an owner.
pub(crate) struct Section<'a> {
    pub heading: Option<String>,
    pub groups: Vec<Group<'a>>,
}

pub(crate) fn by_owner(report: &Report) -> Vec<Section<'_>> {
    let by_owner = report.findings().into_group_map_by(|(_, finding)| finding.owner.as_deref());
    let has_owners = by_owner.keys().any(Option::is_some);
    let in_order = by_owner.into_iter().sorted_by_key(|(owner, _)| (owner.is_none(), *owner));
    let mut sections = Vec::new();
    for (owner, findings) in in_order {
        let count = counted(findings.len(), "finding");
        let heading = match owner {
            Some(owner) => Some(format!("Owner {owner}: {count}")),
            None if has_owners => Some(format!("No owner: {count}")),
            None => None,
        };
        sections.push(Section { heading, groups: by_cause_and_key(findings) });
    }
    sections
}

/// Highest severity first, then most resources. A finding is listed under its first action's cause.
pub(crate) fn by_cause<'a>(
    findings: impl IntoIterator<Item = (&'a Arn, &'a Finding)>,
) -> Vec<Group<'a>> {
    grouped(findings, |_| 1)
}

/// The same, but a finding of required tags is listed under each of its keys: each has its own fix.
pub(crate) fn by_cause_and_key<'a>(
    findings: impl IntoIterator<Item = (&'a Arn, &'a Finding)>,
) -> Vec<Group<'a>> {
    let causes_to_list = |it: &Finding| if it.kind == Kind::RequiredTag { usize::MAX } else { 1 };
    let mut groups = grouped(findings, causes_to_list);
    for group in &mut groups {
        if let Cause::Key { kind: Kind::RequiredTag, key } = &group.cause {
            group.only_key = Some(key.clone());
        }
    }
    groups
}

fn grouped<'a>(
    findings: impl IntoIterator<Item = (&'a Arn, &'a Finding)>,
    causes_to_list: fn(&Finding) -> usize,
) -> Vec<Group<'a>> {
    let mut by_cause = BTreeMap::<Cause, Vec<_>>::new();
    for (stack_id, finding) in findings {
        for cause in Cause::all_of(stack_id, finding).into_iter().take(causes_to_list(finding)) {
            by_cause.entry(cause).or_default().push((stack_id, finding));
        }
    }
    let groups = by_cause.into_iter().map(|(cause, mut findings)| {
        findings.sort_by_key(|&(stack_id, finding)| {
            (file_of(finding), stack_id, &finding.logical_id, finding.kind)
        });
        let severity =
            findings.iter().map(|(_, finding)| finding.severity).max().unwrap_or(Severity::Low);
        Group { severity, findings, cause, only_key: None }
    });
    groups.sorted_by_cached_key(|group| Reverse((group.severity, group.resource_count()))).collect()
}

impl<'a> Group<'a> {
    pub(crate) fn headline(&self) -> String {
        let resources = counted(self.resource_count(), "resource");
        let (kind, tags) = match &self.cause {
            Cause::Permission { .. } => {
                let denials = self.members().flat_map(|finding| &finding.denials).collect_vec();
                let is_in_force = denials.iter().any(|denial| denial.status.is_in_force());
                let actions = denials.iter().map(|denial| denial.label()).unique().join(", ");
                return format!(
                    "{} {} denied {actions}",
                    self.who(),
                    if is_in_force { "is" } else { "was" }
                );
            }
            Cause::Stack { kind, .. } => (*kind, "tags".to_owned()),
            Cause::Key { kind, .. } => match &self.keys()[..] {
                [only] => (*kind, format!("tag {only}")),
                keys => (*kind, format!("tags {}", some_of(keys))),
            },
        };
        match kind {
            Kind::TagMismatch => format!("{tags} not as declared on {resources}"),
            Kind::TagsSkipped => format!("a deployment skipped the {tags} of {resources}"),
            Kind::InvalidTag => format!("invalid {tags} on {resources}"),
            Kind::TagPolicy => format!("a tag policy rejects the {tags} of {resources}"),
            Kind::TaggingDenied => format!("tagging was denied on {resources}"),
            Kind::TagReplacement => format!("a change of {tags} replaces {resources}"),
            Kind::RequiredTag if self.has_disallowed_value() => {
                format!("required {tags} missing or not allowed on {resources}")
            }
            Kind::RequiredTag => format!("required {tags} missing on {resources}"),
            Kind::PermissionMissing | Kind::TagCondition => {
                format!("{}: {resources}", kind.meaning())
            }
        }
    }

    fn has_disallowed_value(&self) -> bool {
        let keys = self.keys();
        self.members().flat_map(|finding| &finding.remedies).any(|remedy| {
            !matches!(remedy, Remedy::AddRequiredKey { .. } | Remedy::RenameKey { .. })
                && remedy.required_key().is_some_and(|key| keys.iter().any(|it| it == key))
        })
    }

    fn keys(&self) -> Vec<String> {
        if let Some(key) = &self.only_key {
            return vec![key.clone()];
        }
        let causes =
            self.findings.iter().flat_map(|(stack_id, finding)| Cause::all_of(stack_id, finding));
        causes
            .filter_map(|cause| if let Cause::Key { key, .. } = cause { Some(key) } else { None })
            .sorted()
            .dedup()
            .collect()
    }

    pub(crate) fn actions(&self) -> Vec<&'a str> {
        self.members().flat_map(|finding| &finding.actions).map(String::as_str).unique().collect()
    }

    /// Whether a permission was denied. If not, the deployer is not to blame.
    pub(crate) fn is_about_permission(&self) -> bool {
        self.members()
            .any(|finding| !finding.denials.is_empty() || finding.kind.is_observed_denial())
    }

    pub(crate) fn stacks(&self) -> Vec<&'a Arn> {
        self.findings.iter().map(|&(stack_id, _)| stack_id).dedup().collect()
    }

    /// "stack shop (111122223333)", or "12 stacks in 3 accounts". One template is named by its file.
    pub(crate) fn reach(&self) -> String {
        let stacks = self.stacks();
        match self.members().find_map(file_of) {
            Some(file) if stacks.len() == 1 => file.to_owned(),
            _ => reach(&stacks),
        }
    }

    pub(crate) fn rows(&self) -> Vec<ResourceRow<'a>> {
        let by_resource = self.findings.chunk_by(|(stack_id, finding), (next_stack_id, next)| {
            // A template can have one kind of finding for each of a parameter's allowed values.
            stack_id == next_stack_id
                && finding.logical_id == next.logical_id
                && finding.kind != next.kind
        });
        let mut rows = Vec::new();
        for of_resource in by_resource {
            let mut findings = of_resource.iter().map(|&(_, finding)| finding).collect_vec();
            // Live tags that are wrong matter more than the permission that explains them.
            findings.sort_by_key(|finding| {
                (Reverse(finding.severity), finding.kind == Kind::PermissionMissing)
            });
            if let Some(&(stack_id, _)) = of_resource.first()
                && let Some(&first) = findings.first()
            {
                rows.push(ResourceRow { stack_id, first, findings });
            }
        }
        rows
    }

    /// The principals in words, as the subject of the headline.
    pub(crate) fn who(&self) -> String {
        let principals = self.principals();
        let accounts = principals.iter().map(|arn| arn.account()).unique().count();
        let definitions = self.findings.iter().filter_map(|(stack_id, finding)| {
            Some(finding.principal.as_ref()?.in_any_account(stack_id.region()))
        });
        match (&principals[..], definitions.unique().exactly_one()) {
            ([], _) => principal_name(None),
            ([only], _) => principal_name(Some(only)),
            (_, Ok(definition)) if accounts > 1 => format!(
                "{}, in {},",
                definition.replacen('/', " ", 1),
                counted(accounts, "account")
            ),
            ([first, others @ ..], _) => {
                format!("{}, like {},", principal_name(Some(first)), counted(others.len(), "other"))
            }
        }
    }

    pub(crate) fn resource_count(&self) -> usize {
        let mut distinct = BTreeSet::new();
        for (stack_id, finding) in &self.findings {
            distinct.extend(self.resources_in(finding).into_iter().map(|id| (stack_id, id)));
        }
        distinct.len()
    }

    /// `None` is the stack itself.
    fn resources_in(&self, finding: &'a Finding) -> Vec<Option<&'a String>> {
        match &self.only_key {
            // A finding from the table does not say which resource lacks which key.
            Some(key) if !finding.unmet_keys.is_empty() => {
                let unmet = finding.unmet_keys.iter().filter(|unmet| unmet.key == *key);
                unmet.map(|unmet| Some(&unmet.logical_id)).collect()
            }
            _ if finding.resources.is_empty() => vec![finding.logical_id.as_ref()],
            _ => finding.resources.iter().map(Some).collect(),
        }
    }

    /// A finding's steps, without those for a key that has its own group.
    fn steps_of(&self, finding: &Finding, who: &str, denials: &[&Denial]) -> Vec<String> {
        let Some(key) = &self.only_key else { return advice::steps(finding, who, denials) };
        let mut narrowed = finding.clone();
        narrowed.remedies.retain(|remedy| remedy.required_key().is_none_or(|it| it == key));
        advice::steps(&narrowed, who, denials)
    }

    pub(crate) fn principals(&self) -> Vec<&'a Arn> {
        self.members().filter_map(|finding| finding.principal.as_ref()).unique().collect_vec()
    }

    /// The policies that deny, in words.
    pub(crate) fn deniers(&self) -> Vec<String> {
        const MAX_DENIERS: usize = 6;
        let denials = self.members().flat_map(|finding| &finding.denials);
        denials.filter_map(denier).unique().take(MAX_DENIERS).collect()
    }

    pub(crate) fn message(&self) -> Option<&'a str> {
        self.members().find_map(|finding| finding.message.as_deref())
    }

    /// The findings' advice, with each step once for all their principals.
    pub(crate) fn advice(&self) -> String {
        const MAX_STEPS: usize = 12;
        let names = self.members().map(|finding| principal_name(finding.principal.as_ref()));
        let who =
            names.unique().exactly_one().unwrap_or_else(|_| "each of these principals".into());
        let to_grant = self.members().filter(|finding| finding.kind != Kind::TagCondition);
        let denials = to_grant.flat_map(|finding| &finding.denials).collect_vec();
        // Findings with the same steps are worded once, because wording goes through every denial.
        let mut steps = self
            .members()
            .unique_by(|finding| {
                (&finding.remedies, &finding.principal, finding.denied_by, finding.explicit_deny)
            })
            .flat_map(|finding| self.steps_of(finding, &who, &denials))
            .unique();
        let shown = steps.by_ref().take(MAX_STEPS).join(" ");
        match steps.count() {
            0 => shown,
            more => format!("{shown} The JSON report has {}.", counted(more, "more step")),
        }
    }

    /// The commands that plan the fix. They change nothing without `--apply`.
    pub(crate) fn fix_commands(&self, commands: &Commands) -> Vec<String> {
        let to_grant = self.stacks_with_open(|finding| {
            finding.logical_id.is_some()
                && finding.denials.iter().any(|denial| denial.an_allow_would_help())
        });
        let to_retag =
            self.stacks_with_open(|finding| finding.remedies.contains(&Remedy::RestoreTags));
        commands.fix_policy(&to_grant).into_iter().chain(commands.fix_tags(&to_retag)).collect()
    }

    /// The stacks that have an open finding of this cause for which `is_wanted` holds.
    fn stacks_with_open(&self, is_wanted: fn(&Finding) -> bool) -> Vec<&'a Arn> {
        let open = self.findings.iter().filter(|(_, finding)| finding.resolved_at.is_none());
        open.filter(|(_, finding)| is_wanted(finding)).map(|&(stack_id, _)| stack_id).collect()
    }

    fn members(&self) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().map(|&(_, finding)| finding)
    }
}

fn denier(denial: &Denial) -> Option<String> {
    let how = if denial.explicit_deny {
        "an explicit Deny"
    } else if denial.fails_tag_condition {
        "a condition on tags"
    } else {
        "no Allow"
    };
    let source = denial.source().map(|source| format!(": {source}")).unwrap_or_default();
    Some(format!("{how} in the {}{source}", denial.denied_by?))
}

fn file_of(finding: &Finding) -> Option<&str> {
    finding.position.as_ref().map(|position| position.file.as_str())
}

/// "stack shop (111122223333)", or "12 stacks in 3 accounts".
pub(crate) fn reach(stacks: &[&Arn]) -> String {
    if let [only] = stacks {
        return format!("stack {}", only.label(None));
    }
    let count = counted(stacks.len(), "stack");
    let accounts = stacks.iter().map(|stack_id| stack_id.known_account()).unique().collect_vec();
    match accounts[..] {
        [None] => count,
        [Some(account)] => format!("{count} in account {account}"),
        _ => format!("{count} in {}", counted(accounts.len(), "account")),
    }
}

impl ResourceRow<'_> {
    /// "tags-skipped, tag-mismatch"
    pub(crate) fn kinds(&self) -> String {
        self.findings.iter().map(|finding| finding.kind.into_str()).join(", ")
    }

    pub(crate) fn tags(&self) -> Option<&TagDelta> {
        self.findings.iter().find_map(|finding| finding.tags.as_ref())
    }
}
