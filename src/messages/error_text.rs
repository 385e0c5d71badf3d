//! Reads AWS's error messages by their structure: who, which action, what denied it.

use itertools::Itertools;

use super::{actions, arn, decoded, quoted_tags, topic};
use crate::document::limits::MAX_NAMES_IN_MESSAGE;
use crate::document::patterns;
use crate::model::{Arn, DeniedBy, Kind, ParsedError};

patterns! {
    DENIAL = r"(?i)(not|n.t) authori[sz]ed|unauthori[sz]ed|access ?(is |was )?denied|\bpermissions?\b|insufficient ?(permission|privilege|access)|(not|n.t) have (access|the right)|forbidden|authorization ?(error|fail)|not (allowed|permitted) to (perform|call|tag|untag)|explicit(ly)? den";
    WITH_TAGS = r"(?i)perform:? \S+ with tags";
    WENT_ON = r"(?i)(retry|continu|proceed)ing [^.]{0,30}without [^.]{0,20}tags|permissions? to process tags|tags were (skipped|not applied)";
    // CloudFormation's warning when a service refuses tags for a reason of its own.
    NOT_ADDED = r"(?i)not able to (add|update|remove) tags? on resource";
    TAG_POLICY = r"(?i)TagPolicy(Violation|Exception)|\btag(ging)? polic(y|ies)\b";
    // Names, links, paths and the SDK's trailers, whose words say nothing about the fault.
    NOISE = r#"\w+::\w+::\w+|\[\w+(?:, ?\w+)*\]|Parameter '\w+'|arn:\S+|https?://\S+|(?:^|[\s"'`(=\[])[\w.~/:@+-]*(?:/tags\b|\btags/)\S*|(?i:invalid request provided|permission ?set)|(?:Error ?Code|ErrorCode): ?(?:Invalid(?:Request|Input|Parameter\w*)|Validation\w*)"#;
    ACTOR = r#"(?i)(?:(?:user|principal|caller|identity):?\s*["'\\]*(arn:[\w-]+:(?:iam|sts)::\d+:[\w+=,.@/-]*\w))|(arn:[\w-]+:(?:iam|sts)::\d+:[\w+=,.@/-]*\w)["'\\]* (?:is not (?:authori[sz]ed|allowed)|does not have)"#;
    RESOURCE = r#"(?i)on (?:the )?resource:?\s*["'\\]*(arn:[^\s"'\\\]),]*[^\s"'\\\]),.])"#;
    ANY_RESOURCE = r#"(?i)on (?:the )?resource:?\s*["'\\]*\*(?:[\s"'\\),.]|$)"#;
    DENIER = r"(?i)(?:explicit(?:ly)? den(?:y|ied) (?:in|by|from)|because no|denied by) (?:an? |the |one or more )?(identity|permissions? boundar|service control|scp|resource control|rcp|session|resource|vpc endpoint)";
    POLICY = r#"(?i)(?:policy|boundary): ?["']?(arn:[\w-]+:(?:iam|organizations)::[\w-]*:policy/[\w+=,.@/-]*\w)"#;
    // The hook's type is the only sign of a tag policy, and `NOISE` takes types out.
    TAG_POLICY_HOOK = r"AWS::TagPolicies::";
    REJECTED_KEYS = r#"(?i)(?:tag keys?(?:\(s\))?:?|\bfor) ?(?:'([^']{1,128})'|"([^"]{1,128})"|\[([^\]]{1,512})\])"#;
    RESERVED_KEY = r"(?i)aws:.{0,3} (prefix|are reserved|is reserved)|(start|begin|prefix)\w* (with )?.?aws:";
    EXPLICIT = r"(?i)explicit(ly)? den";
    ESCAPED_BLANK = r"\\+[nrt]";
    ESCAPED_QUOTE = r#"\\+(["'])"#;
}

/// Parses an error message. The kind is never `Kind::TagCondition`: a denied create is an `other_denial`.
pub(crate) fn read(message: &str) -> ParsedError {
    let text = one_line(message);
    let prose = NOISE.replace_all(&text, " ");
    let mut error = ParsedError {
        principal: principal(&text),
        resource: RESOURCE.captures(&text).and_then(|found| arn::parse(&found[1])),
        is_on_any_resource: ANY_RESOURCE.is_match(&text),
        denied_by: DENIER.captures(&prose).map(|found| denier(&found[1])),
        explicit_deny: EXPLICIT.is_match(&prose),
        policy: POLICY.captures(&text).and_then(|found| arn::parse(&found[1])),
        ..ParsedError::default()
    };
    let decoded = decoded::parse(&text);
    let is_decoded = decoded.is_some();
    let is_denial = is_decoded || DENIAL.is_match(&prose);
    let denied = match decoded {
        // A decoded message's statements list actions that were never called.
        Some(decoded) => {
            error.principal = decoded.principal.or(error.principal);
            error.resource = decoded.resource.or(error.resource);
            error.explicit_deny = decoded.explicit_deny;
            decoded.action.into_iter().collect()
        }
        None if is_denial => actions::denied(&prose),
        None => Vec::new(),
    };
    let tagging = denied.iter().filter_map(|name| actions::tagging(name, error.resource.as_ref()));
    error.actions = tagging.unique().collect();

    error.kind = if !error.actions.is_empty() || (is_denial && WITH_TAGS.is_match(&prose)) {
        Some(kind_of_tagging_denial(&prose))
    } else if is_decoded || !denied.is_empty() {
        // CloudFormation calls some denials of other actions a "tagging operation" too.
        None
    } else {
        kind_from_wording(&text, &prose, is_denial)
    };
    if is_denial && error.kind.is_none() {
        error.other_denial = Some(denied.into_iter().unique().collect());
    }
    if error.kind == Some(Kind::TagPolicy) {
        error.tag_keys = rejected_keys(&text);
    }
    if error.kind == Some(Kind::InvalidTag) {
        error.tag_keys = quoted_tags::keys_at_fault(&text);
        error.rejects_reserved_key = RESERVED_KEY.is_match(&text);
    }
    error
}

fn principal(text: &str) -> Option<Arn> {
    let found = ACTOR.captures(text)?;
    let arn = arn::parse(found.get(1).or(found.get(2))?.as_str())?;
    // Where a log has masked the name, only the word before it is left.
    let has_name = arn.resource().contains('/') || arn.resource() == "root";
    if has_name { Some(arn) } else { None }
}

/// The kind of an error that names no denied action. `prose` is `text` without `NOISE`.
fn kind_from_wording(text: &str, prose: &str, is_denial: bool) -> Option<Kind> {
    if NOT_ADDED.is_match(prose) {
        Some(Kind::TagsSkipped)
    } else if TAG_POLICY.is_match(prose) || TAG_POLICY_HOOK.is_match(text) {
        Some(Kind::TagPolicy)
    } else if is_denial && topic::is_about_tags(prose) {
        Some(kind_of_tagging_denial(prose))
    } else if topic::rejects_tags(text, prose) {
        Some(Kind::InvalidTag)
    } else {
        None
    }
}

fn kind_of_tagging_denial(prose: &str) -> Kind {
    if WENT_ON.is_match(prose) { Kind::TagsSkipped } else { Kind::TaggingDenied }
}

fn rejected_keys(text: &str) -> Vec<String> {
    let lists = REJECTED_KEYS
        .captures_iter(text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()));
    let keys = lists
        .flat_map(|list| list.split(','))
        .map(|key| key.trim_matches([' ', '\'', '"']).to_owned());
    keys.filter(|key| !key.is_empty()).unique().take(MAX_NAMES_IN_MESSAGE).collect()
}

/// The message with single spaces, and without the escapes that a message gains inside another message.
pub(crate) fn one_line(message: &str) -> String {
    let unescaped = ESCAPED_BLANK.replace_all(message, " ");
    ESCAPED_QUOTE.replace_all(&unescaped, "$1").split_whitespace().join(" ")
}

/// Whether `read` could find anything, at a fraction of its cost.
pub(crate) fn may_matter(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    let words = ["arn:", "tag", "authori", "denied", "propagateatlaunch"];
    words.iter().any(|word| message.contains(word))
}

fn denier(words: &str) -> DeniedBy {
    match words.to_ascii_lowercase().as_str() {
        "identity" => DeniedBy::IdentityPolicy,
        "service control" | "scp" => DeniedBy::Scp,
        "resource control" | "rcp" => DeniedBy::Rcp,
        "session" => DeniedBy::SessionPolicy,
        "resource" => DeniedBy::ResourcePolicy,
        "vpc endpoint" => DeniedBy::VpcEndpointPolicy,
        _ => DeniedBy::PermissionsBoundary,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ActionRole;

    const WHO: &str = "arn:aws:sts::111122223333:assumed-role/ship/AWSCloudFormation";

    fn denial(action: &str, rest: &str) -> String {
        format!("User: {WHO} is not authorized to perform: {action} {rest}")
    }

    fn actions(message: &str) -> Vec<String> {
        read(message).actions.into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn a_role_whose_name_is_masked_is_not_known() {
        let who = "arn:aws:sts::111122223333:assumed-role/***/AWSCloudFormation";
        let error = read(&format!("User: {who} is not authorized to perform: sqs:TagQueue"));
        assert_eq!((error.kind, error.principal), (Some(Kind::TaggingDenied), None));
    }

    #[test]
    fn a_denial_gives_who_what_and_why() {
        let rest = "on resource: arn:aws:ecr:eu-west-1:111122223333:repository/web with an explicit deny in a service control policy";
        let error = read(&denial("ECR:tagresource", rest));
        assert_eq!(error.kind, Some(Kind::TaggingDenied));
        assert_eq!(error.actions, [("ecr:TagResource".to_owned(), ActionRole::Tag)]);
        assert_eq!(error.principal.unwrap().as_str(), WHO);
        assert_eq!(error.resource.unwrap().leaf(), "web");
        assert_eq!((error.denied_by, error.explicit_deny), (Some(DeniedBy::Scp), true));
    }

    #[test]
    fn every_kind_of_policy_is_told_apart() {
        for (words, wanted) in [
            ("identity-based policy", DeniedBy::IdentityPolicy),
            ("permissions boundary", DeniedBy::PermissionsBoundary),
            ("resource control policy", DeniedBy::Rcp),
            ("resource-based policy", DeniedBy::ResourcePolicy),
            ("session policy", DeniedBy::SessionPolicy),
            ("VPC endpoint policy", DeniedBy::VpcEndpointPolicy),
        ] {
            let error = read(&denial("kms:TagResource", &format!("because no {words} allows it")));
            assert_eq!((error.denied_by, error.explicit_deny), (Some(wanted), false));
        }
    }

    #[test]
    fn the_inner_action_outranks_the_wrapper() {
        let wrapped = |action| {
            format!("Permissions error performing a tagging operation: \"{}\"", denial(action, ""))
        };
        assert_eq!(read(&wrapped("ecr:CreateRepository")).kind, None);
        assert_eq!(read(&wrapped("ecr:PutImageTagMutability")).kind, None);
        assert_eq!(read(&wrapped("iam:TagPolicy")).kind, Some(Kind::TaggingDenied));
    }

    #[test]
    fn api_gateway_methods_count_only_on_the_tags_path() {
        let on = |path| {
            denial(
                "apigateway:DELETE",
                &format!("on resource: arn:aws:apigateway:eu-west-1::{path}"),
            )
        };
        assert_eq!(actions(&on("/tags/arn%3Aaws")), ["apigateway:DELETE"]);
        assert_eq!(read(&on("/restapis/a1")).kind, None);
    }

    #[test]
    fn actions_are_found_in_other_wordings() {
        assert_eq!(actions("API: ec2:CreateTags Access denied"), ["ec2:CreateTags"]);
        assert_eq!(
            actions("Missing permissions: [sqs:TagQueue, sqs:UntagQueue]"),
            ["sqs:TagQueue", "sqs:UntagQueue"]
        );
        assert_eq!(actions("API: ec2:createTags You are not authorized"), ["ec2:CreateTags"]);
        assert_eq!(actions("API: s3:SetBucketTagging Access Denied"), ["s3:PutBucketTagging"]);
        assert_eq!(
            actions("operation error S3: GetBucketTagging, api error AccessDenied"),
            ["s3:GetBucketTagging"]
        );
        assert_eq!(actions(&denial("brandnew:UntagResource", "")), ["brandnew:UntagResource"]);
    }

    #[test]
    fn a_decoded_message_is_about_the_action_in_its_context() {
        let decoded = |action| {
            read(&format!(
                r#"{{"allowed":false,"explicitDeny":true,"matchedStatements":{{"items":[{{
                "effect":"DENY","actions":{{"items":[{{"value":"ec2:DeleteTags"}}]}}}}]}},
                "context":{{"principal":{{"arn":"{WHO}"}},"action":"{action}"}}}}"#
            ))
        };
        let create = decoded("RunInstances");
        assert_eq!((create.kind, create.explicit_deny), (None, true));
        assert_eq!(create.other_denial.unwrap(), ["ec2:RunInstances"]);
        assert_eq!(create.principal.unwrap().as_str(), WHO);
        let tagging = decoded("ec2:CreateTags");
        assert_eq!(tagging.actions, [("ec2:CreateTags".to_owned(), ActionRole::Tag)]);
    }

    #[test]
    fn messages_without_an_action_are_sorted_by_what_they_say() {
        for (message, wanted) in [
            ("AccessDenied when calling the TagResource operation", Some(Kind::TaggingDenied)),
            (
                "No permission for tagging. Retrying the call without its tags.",
                Some(Kind::TagsSkipped),
            ),
            ("The tags do not comply with your tag policy", Some(Kind::TagPolicy)),
            ("Value at 'tags.2.member.value' failed to satisfy constraint", Some(Kind::InvalidTag)),
            ("TooManyTagsException", Some(Kind::InvalidTag)),
            ("Value '[a,b]' at 'tagKeys' failed to satisfy constraint", Some(Kind::InvalidTag)),
            (
                "Validation failed (#: extraneous key [Tags] is not permitted)",
                Some(Kind::InvalidTag),
            ),
            ("Key not found in Tags property", Some(Kind::InvalidTag)),
            ("Invalid Tags on an AWS::Lambda::Permission", Some(Kind::InvalidTag)),
            (
                "When calling the PutBucketTagging operation: Access Denied",
                Some(Kind::TaggingDenied),
            ),
            ("Insufficient privileges to tag this vault", Some(Kind::TaggingDenied)),
            ("Hook failed: [AWS::TagPolicies::TaggingComplianceValidator]", Some(Kind::TagPolicy)),
            ("Invalid template: could not determine a constructor for the tag '!Ref'", None),
            ("invalid tag \"Web:1\": invalid reference format", None),
            ("Access denied: the role does not accept session tags", None),
            ("Invalid image tag: nightly", None),
            ("API error (500): invalid tag format", None),
            ("The entity tag in If-Match is not valid", None),
            ("Invalid path '/v1/tags/{id}': a part cannot be empty", None),
            ("fatal: invalid reference refs/tags/v2", None),
            ("GET /repos/shop/tags/latest: 403 Forbidden", None),
            ("Error listing tags: InvalidVpcID.NotFound", None),
            ("#/tags/0: expected type: JSONObject", Some(Kind::InvalidTag)),
            ("Value 'docker,image' at 'tags.1.member.value' failed", Some(Kind::InvalidTag)),
            ("Set 'a: [Duplicate tag keys found]' did not stabilize", Some(Kind::InvalidTag)),
            (r"Failed:\nTags cannot be empty", Some(Kind::InvalidTag)),
            ("Not able to add tag on resource AWS::ECS::Service.", Some(Kind::TagsSkipped)),
            ("The following resource(s) failed to update: [SyncTags, ApiPermission].", None),
            ("Parameters: [ResourceTags] must have values", None),
            ("updating Cluster (shop) tags: tagging resource: InvalidState: not available", None),
            ("listing tags for Bucket (shop): ListTagsForResource, AccountId must be digits", None),
            ("Invalid target: Key tag:Name must have at least one value", None),
            (
                "As part of the import operation, you cannot modify or add [Tags]",
                Some(Kind::InvalidTag),
            ),
            ("Rate exceeded for operation 'TagResource'", None),
            ("Bucket name price-tag-store is invalid", None),
            ("Access denied for arn:aws:s3:::tags", None),
            ("Waiting for tags timed out (HandlerErrorCode: InvalidRequest)", None),
        ] {
            assert_eq!(read(message).kind, wanted, "{message}");
        }
    }
}
