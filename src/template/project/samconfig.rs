//! The deployment settings in a samconfig file.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::deployment::Settings;
use super::values::{self, Pairs};
use crate::document::file::{self, BadFile};

const NAMES: [&str; 3] = ["samconfig.toml", "samconfig.yaml", "samconfig.yml"];

pub(crate) const DEFAULT_ENVIRONMENT: &str = "default";

pub(super) fn file_beside(template: &Path) -> Option<PathBuf> {
    // `sam build` writes its template two folders below the project.
    let is_built = template.parent().is_some_and(|folder| folder.ends_with(".aws-sam/build"));
    let folder = template.ancestors().nth(if is_built { 3 } else { 1 }).unwrap_or(Path::new(""));
    NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The settings of each environment that is to be checked. There is at least one.
pub(crate) fn beside(template: &Path, environment: Option<&str>) -> Result<Vec<Settings>, BadFile> {
    let Some(path) = file_beside(template) else {
        let problem = "has no samconfig.toml beside it. Leave out --config-env.";
        return match environment {
            Some(_) => Err(BadFile::new(template, problem)),
            None => Ok(vec![Settings::default()]),
        };
    };
    let text = file::read_document(&path)?;
    let config = if path.extension().is_some_and(|extension| extension == "toml") {
        parse_toml(&text)
    } else {
        values::as_written(&text)
    };
    config
        .and_then(|config| environments(&config, environment))
        .map_err(|problem| BadFile::new(&path, format!("{problem}. Correct it there.")))
}

fn parse_toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.split('\n').count(), error.message())
    })
}

/// The chosen environment, else the default one, or else each one that deploys.
fn environments(config: &Value, environment: Option<&str>) -> Result<Vec<Settings>, String> {
    let sections = config.as_object().into_iter().flatten().filter(|(_, value)| value.is_object());
    let names: Vec<_> = sections.map(|(name, _)| name.as_str()).collect();
    if let Some(name) = environment.filter(|name| !names.contains(name)) {
        return Err(format!("there is no environment {name}, only {}", names.join(", ")));
    }
    let deploys = |name: &str| config[name].get("deploy").is_some();
    let mut others = Vec::new();
    if environment.is_none() && !deploys(DEFAULT_ENVIRONMENT) {
        for name in names.into_iter().filter(|&name| name != DEFAULT_ENVIRONMENT) {
            if deploys(name) || config[name].get("global").is_some() {
                let environment = Some(name.to_owned());
                others.push(Settings { environment, ..settings(&config[name])? });
            }
        }
    }
    if others.is_empty() {
        return Ok(vec![settings(&config[environment.unwrap_or(DEFAULT_ENVIRONMENT)])?]);
    }
    Ok(others)
}

fn settings(commands: &Value) -> Result<Settings, String> {
    Ok(Settings {
        stack_name: text_option(commands, "stack_name"),
        role: text_option(commands, "role_arn"),
        region: text_option(commands, "region"),
        tags: pairs_option(commands, "tags")?,
        parameters: pairs_option(commands, "parameter_overrides")?.unwrap_or_default(),
        ..Settings::default()
    })
}

/// An option of `sam deploy`, from that command's section or else from the global section.
fn option<'a>(commands: &'a Value, key: &str) -> Option<&'a Value> {
    commands["deploy"]["parameters"].get(key).or(commands["global"]["parameters"].get(key))
}

fn text_option(commands: &Value, key: &str) -> Option<String> {
    let text = option(commands, key)?.as_str()?;
    if text.is_empty() { None } else { Some(text.to_owned()) }
}

fn pairs_option(commands: &Value, key: &str) -> Result<Option<Pairs>, String> {
    let Some(value) = option(commands, key) else { return Ok(None) };
    pairs(value).map(Some).map_err(|problem| format!("in {key}, {problem}"))
}

/// SAM takes `a=1 b="two words"` in one string, a list of such strings, or a table.
fn pairs(value: &Value) -> Result<Pairs, String> {
    match value {
        Value::String(text) => {
            let words = shlex::split(text).ok_or("a quote is not closed")?;
            words.iter().map(|word| values::pair(word)).collect()
        }
        Value::Array(items) => items.iter().map(item_pairs).flatten_ok().collect(),
        other => values::pairs(other),
    }
}

/// An item of a list needs no quotes around a value with spaces.
fn item_pairs(item: &Value) -> Result<Pairs, String> {
    match (pairs(item), item.as_str()) {
        (Err(_), Some(text)) => Ok(Pairs::from([values::pair(text)?])),
        (parsed, _) => parsed,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_of_pairs_reads_the_same() {
        for value in [
            json!(r#"a=1 "b"="two words""#),
            json!(["a=1", "b=two words"]),
            json!("ParameterKey=a,ParameterValue=1 ParameterKey=b,ParameterValue='two words'"),
            json!({"a": 1, "b": "two words"}),
        ] {
            let wanted =
                [("a".to_owned(), "1".to_owned()), ("b".to_owned(), "two words".to_owned())];
            assert_eq!(pairs(&value), Ok(wanted.into()), "{value}");
        }
    }
}
