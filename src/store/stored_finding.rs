//! A finding as a stack's item holds it. A change to `Finding` fails to compile here.

use serde::{Deserialize, Serialize};

use crate::model::{
    Arn, Basis, Denial, DeniedBy, Finding, Kind, MismatchCause, Position, Remedy, Resolution,
    Severity, Suppression, TagDelta, Time, UnmetKey,
};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Finding")]
pub(crate) struct StoredFinding {
    id: String,
    kind: Kind,
    severity: Severity,
    basis: Basis,
    logical_id: Option<String>,
    resource_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    construct_path: Option<String>,
    principal: Option<Arn>,
    actions: Vec<String>,
    denied_by: Option<DeniedBy>,
    explicit_deny: bool,
    denials: Vec<Denial>,
    tags: Option<TagDelta>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tag_keys: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    resources: Vec<String>,
    #[serde(skip)]
    unmet_keys: Vec<UnmetKey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
    mismatch_cause: Option<MismatchCause>,
    message: Option<String>,
    #[serde(skip)]
    position: Option<Position>,
    #[serde(skip)]
    opened_at: Option<Time>,
    #[serde(skip)]
    resolved_at: Option<Time>,
    #[serde(skip)]
    resolution: Option<Resolution>,
    #[serde(skip)]
    suppression: Option<Box<Suppression>>,
    summary: String,
    remedies: Vec<Remedy>,
}
