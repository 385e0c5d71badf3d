//! Builds the `Planned` subject of a file from its declarations and its destination.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::Utc;

use super::destination::Destination;
use crate::document::file;
use crate::model::{Declarations, FileId, Gap, HiddenTags};
use crate::subject::{
    Before, Contents, Deployer, Evidence, PlanFile, PlanSource, Planned, Subject, Unexpanded,
};
use crate::template::project::TemplateFile;

pub(crate) fn file_id(path: &Path) -> FileId {
    FileId::new(&file::portable_path(path))
}

pub(crate) fn file_without_lines(path: &Path, id: FileId) -> PlanFile {
    let portable_path = file::portable_path(path);
    PlanFile { id, path: path.display().to_string(), portable_path, lines: BTreeMap::new() }
}

/// `unexpanded` has the logical id and the reason of each part that only a deployment can expand.
pub(crate) fn of_template(
    source: &TemplateFile,
    id: FileId,
    destination: &Destination,
    declarations: Declarations,
    unexpanded: Vec<(Option<String>, String)>,
) -> Planned {
    let file = PlanFile { lines: source.lines.clone(), ..file_without_lines(&source.path, id) };
    let of_parent = destination.tags_gap.clone().map(|why| (None, why));
    let unexpanded = unexpanded.into_iter().chain(of_parent);
    Planned {
        unexpanded: unexpanded
            .map(|(logical_id, reason)| Unexpanded { logical_id, reason })
            .collect(),
        ..planned(PlanSource::Template(file), destination, declarations)
    }
}

pub(crate) fn planned(
    source: PlanSource,
    destination: &Destination,
    declarations: Declarations,
) -> Planned {
    let mut before = None;
    let mut kept = Vec::new();
    if let Some(current) = &destination.current {
        for resource in &current.resources {
            // A resource whose type or name changes is replaced, so its present ARN says nothing.
            if let Some(new) = declarations.get(&resource.logical_id)
                && let Some(old) = current.declarations.get(&resource.logical_id)
                && new.resource_type == old.resource_type
                && new.naming == old.naming
            {
                kept.push(resource.clone());
            }
        }
        before = Some(Before {
            stack: current.stack.clone(),
            declarations: current.declarations.clone(),
        });
    }
    let name = destination.stack.report_id().stack_name().to_owned();
    Planned {
        source,
        stack_name: if destination.name_is_known { Some(name) } else { None },
        tags: destination.tags.clone(),
        hidden_tags: HiddenTags::default(),
        partial_tags: destination.partial_tags.clone(),
        lacks_some_tags: destination.tags_gap.is_some(),
        contents: Contents { resources: Ok(kept), template: Ok(declarations) },
        unexpanded: Vec::new(),
        deployer: Deployer {
            requested_role: destination.requested_role.clone(),
            stored_role: destination.stored_role.clone(),
            role_gap: destination.role_gap.clone(),
            membership: Ok(None),
            stack_call: destination.stack_call.clone(),
            is_optional: before.is_none() && destination.latest_call.is_none(),
        },
        before,
    }
}

/// With the answers that finding the destination has brought.
pub(crate) fn evidence(planned: Planned, destination: &Destination) -> Evidence {
    let subject = Subject::Planned(Box::new(planned));
    let mut evidence = Evidence::new(destination.stack.clone(), Utc::now(), subject);
    evidence.answers.trail = destination.latest_call.clone().unwrap_or_else(Gap::not_asked);
    // Whatever kept the role out of reach keeps the account's tag policy out of reach too.
    evidence.answers.tag_policy = destination.role_gap.clone().map(Err);
    evidence
}
