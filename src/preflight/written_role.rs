//! A role that is known only from files. tagwarden's own evaluation stands in for IAM's simulator.

use crate::iam::evaluation::AccessRequest;
use crate::iam::principal_arn::identity_key;
use crate::iam::question::{ContextValue, RESOURCE_TAG, is_about_request_tags, tag_in};
use crate::iam::{Decision, Policies};
use crate::model::{Answer, Arn, Gap, Identity, Tags};
use crate::rules;
use crate::rules::permissions::access::Access;
use crate::subject::{Evidence, Options, StackView};

pub(super) struct WrittenRole {
    pub arn: Arn,
    /// Otherwise the ARN is only a name for reports.
    pub is_arn_known: bool,
    pub tags: Tags,
    pub policies: Policies,
    /// The names of its policies that could not be read.
    pub unread: Vec<String>,
}

impl WrittenRole {
    /// Answers what the rules would ask IAM, round by round.
    pub(super) fn answer_needs(&self, evidence: &mut Evidence, options: &Options) {
        let identity = Identity { arn: self.arn.clone(), tags: self.tags.clone(), boundary: None };
        evidence.answers.identities.insert(identity_key(&self.arn), Ok(identity));
        evidence.answers.policies.insert(self.arn.clone(), Ok(self.policies.clone()));
        while self.answer_questions(evidence, options) {}
        while self.answer_trials(evidence, options) {}
    }

    /// Returns whether there were any.
    fn answer_questions(&self, evidence: &mut Evidence, options: &Options) -> bool {
        let mut answers = Vec::new();
        if let Some(view) = StackView::new(evidence, options) {
            for access in rules::needs(&view).accesses.iter().filter(|it| it.answer().is_none()) {
                let decision = access.as_request(|request| self.decide_access(access, request));
                answers.extend(access.open_question().zip(decision));
            }
        }
        let had_any = !answers.is_empty();
        for (question, decision) in answers {
            evidence.answers.add_simulation(question, decision);
        }
        had_any
    }

    /// Returns whether there were any.
    fn answer_trials(&self, evidence: &mut Evidence, options: &Options) -> bool {
        let view = StackView::new(evidence, options);
        let trials = view.map(|view| rules::needs(&view).trials).unwrap_or_default();
        let had_any = !trials.is_empty();
        // A trial's tags are all that its request has.
        let is_surely_absent =
            &|key: &str| is_about_request_tags(key) || tag_in(key, RESOURCE_TAG).is_some();
        for trial in trials {
            let request =
                AccessRequest { question: &trial.question, any_arn: None, is_surely_absent };
            let decision = self.decide(&request);
            evidence.answers.add_trial(trial, decision);
        }
        had_any
    }

    fn decide_access(&self, access: &Access, request: &AccessRequest) -> Answer<Decision> {
        // Such a question asks what happens if the resource has no tags yet.
        let is_surely_absent = &|key: &str| {
            (access.may_lack_resource_tags && tag_in(key, RESOURCE_TAG).is_some())
                || (request.is_surely_absent)(key)
        };
        let request = AccessRequest { is_surely_absent, ..*request };
        let decision = self.decide(&request)?;
        if decision != Decision::Allowed || !access.is_guess() {
            return Ok(decision);
        }
        // An Allow of a guessed name says nothing of the real one.
        let location = access.view.id.location();
        let type_info = access.resource.type_info();
        let any_arn =
            type_info.and_then(|it| it.policy_resource_for_type(&access.action, &location));
        match self.decide(&AccessRequest { any_arn: any_arn.as_deref(), ..request }) {
            Ok(Decision::Allowed) => Ok(decision),
            _ => Err(Gap::permanent(format!(
                "whether {} is allowed depends on the resource's name, which is not known; pass --stack-name, --parameter, --region or --role",
                access.action.name
            ))),
        }
    }

    fn decide(&self, request: &AccessRequest) -> Answer<Decision> {
        let mut question = request.question.clone();
        let location = question.stack_id.location();
        let context = &mut question.context;
        if !self.is_arn_known {
            context.remove("aws:PrincipalArn");
        }
        for (place, known) in [
            (&location.account, location.known_account()),
            (&location.region, location.known_region()),
        ] {
            let placeholder = ContextValue::Text(place.clone());
            context.retain(|_, value| known.is_some() || *value != placeholder);
        }
        let request = AccessRequest { question: &question, ..*request };
        request.decide(&self.policies).ok_or_else(|| self.why_undecided(&request))
    }

    fn why_undecided(&self, request: &AccessRequest) -> Gap {
        let keys = request.unknown_deciding_keys(&self.policies);
        Gap::permanent(match self.unread.first() {
            Some(policy) => format!(
                "the role's policy {policy} cannot be read here; pass its document as --role-policy {}.json, or its values with --parameter",
                policy.rsplit('/').next().unwrap_or(policy)
            ),
            None if keys.is_empty() => format!(
                "whether {} is allowed depends on a value in the policy that is not known; pass --parameter, --region or --role",
                request.question.action
            ),
            None => format!(
                "whether {} is allowed depends on {}; pass --region and --role, or use --role alone to ask IAM",
                request.question.action,
                keys.join(", ")
            ),
        })
    }
}
