//! Plain data, shared by every other module.

mod action;
mod answer;
mod arn;
mod attempt;
mod baseline;
mod call;
mod cause;
mod common;
mod coverage;
mod declaration;
mod denial;
mod finding;
mod fingerprint;
mod forecast;
mod identity;
mod inventory;
mod kind;
mod live_tags;
mod note;
mod operation;
mod outcomes;
mod parsed_error;
mod position;
mod remedy;
mod report;
mod request;
mod requirements;
mod scope;
mod service_call;
mod stack;
mod stack_ref;
mod stack_set;
mod subject_id;
mod suppression;
mod tag_change;
mod tags;
mod tally;

pub(crate) use action::ActionRole;
pub(crate) use answer::{Answer, Gap, GapKind, optional};
pub(crate) use arn::{Arn, Location};
pub(crate) use attempt::{Attempt, RequestedTags};
pub(crate) use baseline::{BaselineComparison, KnownPart};
pub(crate) use call::{Call, CallKind, Caller, RefusingCondition};
pub(crate) use cause::{Cause, CauseId};
pub(crate) use common::{Time, counted, digest, shortened, some_of};
pub(crate) use coverage::Coverage;
pub(crate) use declaration::{Declaration, Declarations, InnerTags, Launched, Malformed};
pub(crate) use denial::{Denial, DenialStatus, DeniedBy};
pub(crate) use finding::{Basis, Finding, MismatchCause, Resolution, SupersededFinding, UnmetKey};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use forecast::{Forecast, GivenRole, Outcome};
pub(crate) use identity::{Identity, Organization};
pub(crate) use inventory::{InventoryRow, KeyState, RequiredTag};
pub(crate) use kind::{Kind, Severity};
pub(crate) use live_tags::{Drift, LiveTags, TagSource};
pub(crate) use note::{Note, NoteKind};
pub(crate) use operation::{FailureEvent, Operation, Window};
pub(crate) use parsed_error::ParsedError;
pub(crate) use position::{Excerpt, Position};
pub(crate) use remedy::{KeyPlace, Manager, Remedy, TagDemand, TagPlace};
pub(crate) use report::{
    Check, PlannedResource, Principal, PrincipalSource, Report, Skipped, StackReport, Unchecked,
    Verdict, principal_name,
};
pub(crate) use request::{DriftMode, InnerStacks, Request};
pub(crate) use requirements::{AllowedValues, Requirements, TagPolicy, TagPolicyRule};
pub(crate) use scope::{AccountNames, Scope};
pub(crate) use service_call::{RequestBody, ServiceEndpoint, ServiceRequest};
pub(crate) use stack::{HiddenTags, NESTED_STACK_TYPE, Resource, Stack, Status};
pub(crate) use stack_ref::{StackKey, StackRef};
pub(crate) use stack_set::{Instance, SetMembership, StackSet};
pub(crate) use subject_id::{FileId, SubjectId};
pub(crate) use suppression::{Selector, Suppression, Suppressions};
pub(crate) use tag_change::{RequestTags, TagChange};
pub(crate) use tags::{
    DeclaredTags, ExpectedTags, PartialTags, PartialText, TagDelta, TagValue, Tags, is_reserved,
    loose_spelling, yaml_boolean,
};
pub(crate) use tally::{KeyCoverage, SweepTotals, Tally, Totals};
