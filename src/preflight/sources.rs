//! The files behind the paths on the command line.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use itertools::Itertools;

use crate::document::file::{self, BadFile};
use crate::template::project::{self, Project, TemplateIndex, WHAT_TO_GIVE, discover};

/// What the paths stand for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// A folder is the one project in it, since a stack was named.
    OneProject,
    /// A folder is all that is below it.
    Everything,
    /// The same, and the files were not chosen by hand, so any may be of another sort.
    OnlyTemplates,
}

pub(crate) struct Source {
    pub path: PathBuf,
    pub project: Result<Project, BadFile>,
    /// The user named this very file, so a fault in it is an error and not an entry of the report.
    pub is_named: bool,
    pub index: Rc<TemplateIndex>,
}

/// `config_env` is the environment to take from samconfig files. `on_unbuilt` is given each folder
/// that holds apps with no templates yet, and their config files.
pub(crate) fn read(
    paths: &[PathBuf],
    reach: Reach,
    config_env: Option<&str>,
    on_unbuilt: impl Fn(&Path, &[&PathBuf]),
) -> Result<Vec<Source>, BadFile> {
    let mut sources = Vec::new();
    for given in paths {
        let index = Rc::new(TemplateIndex::around(given));
        let is_searched = given.is_dir() && reach != Reach::OneProject;
        let unbuilt = if is_searched { index.unbuilt_apps() } else { Vec::new() };
        if !unbuilt.is_empty() {
            on_unbuilt(given, &unbuilt);
        }
        let (files, is_named) = files_behind(given, &index, reach)?;
        if config_env.is_some() && !is_named && !files.iter().any(|it| project::has_samconfig(it)) {
            return Err(BadFile::new(given, "has no samconfig.toml. Leave out --config-env."));
        }
        for path in files {
            let config_env = config_env.filter(|_| is_named || project::has_samconfig(&path));
            let project = match project::read(&path, config_env) {
                Err(problem) if is_named => return Err(problem),
                project => project,
            };
            sources.push(Source { path, project, is_named, index: Rc::clone(&index) });
        }
    }
    // Two paths can lead to one file, as a folder and its template.yaml do.
    Ok(sources.into_iter().unique_by(|source| file::portable_path(&source.path)).collect())
}

/// Also returns whether the user named them.
fn files_behind(
    given: &Path,
    index: &TemplateIndex,
    reach: Reach,
) -> Result<(Vec<PathBuf>, bool), BadFile> {
    if !given.is_dir() {
        if reach != Reach::OnlyTemplates || !given.exists() {
            return Ok((vec![given.to_owned()], true));
        }
        let is_ours = discover::is_project_file(given);
        return Ok((if is_ours { vec![given.to_owned()] } else { Vec::new() }, false));
    }
    let main_file = project::main_file(given).filter(|_| reach != Reach::OnlyTemplates);
    if let Some(main_file) = main_file.as_ref().filter(|_| reach == Reach::OneProject) {
        return Ok((vec![main_file.clone()], true));
    }
    let files = index.projects();
    // The folder of a single project is as good as the name of its file.
    if let Some(main_file) = main_file
        && files.iter().all(|it| file::portable_path(it) == file::portable_path(&main_file))
    {
        return Ok((vec![files.into_iter().next().unwrap_or(main_file)], true));
    }
    if files.is_empty() && reach != Reach::OnlyTemplates {
        return Err(BadFile::new(given, format!("holds no template. {WHAT_TO_GIVE}")));
    }
    Ok((files, false))
}
