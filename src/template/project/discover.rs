//! Tells templates from the other files of a repository.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;

use super::{cdk, serverless};
use crate::document::{Node, file, patterns};

const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "template", "cfn"];
/// Every template, even a broken one, has one of these keys at its top.
const SECTIONS: [&str; 3] = ["AWSTemplateFormatVersion", "Resources", "Resource"];

patterns! {
    // For a file that cannot be parsed.
    TEMPLATE_SIGN = r#"(?m)^(\{?\s*")?AWSTemplateFormatVersion"?\s*:|^(\{?\s*")?Resources"?\s*:(?s:.*?)Type"?\s*:\s*["']?AWS::"#;
    TERRAFORM_SIGN = r#"\A\s*\{\s*"format_version"\s*:"#;
    SERVERLESS_VARIABLE = r"\$\{(self|opt|sls|env|param|cf|ssm):|\$\{file\(";
}

/// Whether a file, such as one of those that a commit changes, is one that `preflight` reads.
pub(crate) fn is_project_file(path: &Path) -> bool {
    let is_terraform = || file::read(path).is_ok_and(|text| TERRAFORM_SIGN.is_match(&text));
    is_template(path) || cdk::is_manifest(path) || serverless::is_package(path) || is_terraform()
}

/// Whether the file is meant as a template, even if it is broken.
pub(super) fn is_template(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if !path.is_file() || !EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return false;
    }
    let Ok(text) = file::read_lossy(path) else {
        // A file that cannot be opened may be a template. One that is empty or no text is none.
        return std::fs::File::open(path).is_err();
    };
    if !SECTIONS.iter().any(|name| text.contains(name)) || is_json_without_sections(&text) {
        return false;
    }
    match Node::parse(&text) {
        Ok(root) if root.get("AWSTemplateFormatVersion").is_some() => true,
        Ok(root) => has_resources_of_aws(&root) && !is_serverless_fragment(path, &text),
        Err(_) => TEMPLATE_SIGN.is_match(&text) && !is_serverless_fragment(path, &text),
    }
}

/// Repositories hold large JSON files of other sorts, and this is far quicker than parsing them in full.
fn is_json_without_sections(text: &str) -> bool {
    serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text)
        .is_ok_and(|top| !SECTIONS.iter().any(|name| top.contains_key(*name)))
}

/// A file that a serverless.yml includes looks like a template, but only the package holds its values.
fn is_serverless_fragment(path: &Path, text: &str) -> bool {
    let has_service = |folder: &Path| {
        let config = folder.join("serverless");
        ["yml", "yaml", "json", "js", "ts"].iter().any(|it| config.with_extension(it).is_file())
    };
    SERVERLESS_VARIABLE.is_match(text) && path.ancestors().skip(1).any(has_service)
}

fn has_resources_of_aws(root: &Node) -> bool {
    // With a slip such as `Resource` or `type` it is a broken template, and must not pass for another sort of file.
    let Some(resources) = root.get("Resources").or(root.get("Resource")) else { return false };
    // Alibaba Cloud's templates have the same shape.
    let is_of_aws = |type_name: &str| type_name.contains("::") && !type_name.starts_with("ALIYUN");
    let mut types =
        resources.entries().filter_map(|(_, it)| it.text_of("Type").or(it.text_of("type")));
    root.get("Transform").is_some() || types.any(is_of_aws)
}
