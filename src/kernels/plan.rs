//! Sorts the sources of a call into groups with equal settings, and finds each one's architectures.

use std::collections::HashMap;
use std::path::PathBuf;

use super::mode::Mode;
use super::pattern::Surroundings;
use super::request::{Request, Rule};
use super::sources::{self, Sources};
use crate::cargo::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{paths, short_hash};
use crate::toolchain::{self, Arch, Options, Output, Settings};

/// Settings that some sources have in common.
pub(super) struct Group {
    pub settings: Settings,
    /// A hash of the settings and of the choice of compiler.
    pub recipe: String,
}

pub(super) struct Source {
    pub path: PathBuf,
    /// An index into [`Plan::groups`].
    pub group: usize,
}

/// What one call is to compile.
#[derive(Default)]
pub(super) struct Plan {
    /// Each has a source.
    pub groups: Vec<Group>,
    pub sources: Vec<Source>,
    /// The sources for which `min_arch` leaves no architecture.
    pub left_out: Vec<PathBuf>,
}

/// The settings of a source that no `for_files` picks.
pub(super) fn common_settings(build: &Build, request: &Request, mode: Mode) -> Result<Settings> {
    let mut settings = request.settings.clone();
    settings.fast = mode == Mode::Fast;
    if mode != Mode::Docs {
        for name in &request.header_sets {
            for dir in build.header_dirs(name)? {
                if !build.include_dirs().contains(&dir) {
                    paths::push_new(&mut settings.includes, dir);
                }
            }
        }
    }
    Ok(settings)
}

/// The architectures that a library with these settings holds.
pub(super) fn archs(build: &Build, settings: &Settings) -> Result<Vec<Arch>> {
    let supported = if build.cx.is_for_docs() {
        toolchain::known_archs(build.version())
    } else {
        toolchain::supported_archs(build)?
    };
    Options::resolve(build, settings)?.archs(build, &supported, Output::Object)
}

impl Plan {
    pub(super) fn new(build: &Build, request: &Request, common: &Settings) -> Result<Self> {
        let surroundings = sources::surroundings(build);
        let sources = request.selection.collect(build, &surroundings)?;
        check_each_picks_something(&request.rules, &sources, &surroundings)?;

        let mut plan = Self::default();
        // By the indexes of the rules that apply. `None` is for sources that are left out.
        let mut groups: HashMap<Vec<usize>, Option<usize>> = HashMap::new();
        for path in sources.files {
            let candidate = surroundings.candidate(&path);
            let mut rules: Vec<usize> = (0..request.rules.len()).collect();
            rules.retain(|&index| request.rules[index].pattern.covers(&candidate));
            if !groups.contains_key(&rules) {
                let mut settings = common.clone();
                for &index in &rules {
                    request.rules[index].changes.apply(&mut settings);
                }
                groups.insert(rules.clone(), plan.add_group(build, request, settings)?);
            }
            match groups[&rules] {
                Some(group) => plan.sources.push(Source { path, group }),
                None => plan.left_out.push(path),
            }
        }
        Ok(plan)
    }

    /// Gives the index of the group with these settings, unless they leave no architecture.
    fn add_group(
        &mut self,
        build: &Build,
        request: &Request,
        settings: Settings,
    ) -> Result<Option<usize>> {
        if settings.skip_below > 0 && archs(build, &settings)?.is_empty() {
            return Ok(None);
        }
        let recipe = short_hash(&format!("{settings:?} {:?}", request.compiler));
        if let Some(known) = self.groups.iter().position(|group| group.recipe == recipe) {
            return Ok(Some(known));
        }
        self.groups.push(Group { settings, recipe });
        Ok(Some(self.groups.len() - 1))
    }

    /// Refuses a call that named no source at all. One whose sources are all left out is fine.
    pub(super) fn check_has_sources(&self) -> Result<()> {
        if !self.sources.is_empty() || !self.left_out.is_empty() {
            return Ok(());
        }
        let summary = "there are no kernel sources to compile";
        Err(Error::new(ErrorKind::BadSetting, summary)
            .help("add some with `file`, `files` or `dir`, and check what `exclude` leaves"))
    }

    pub(super) fn sources_of(&self, group: usize) -> Vec<PathBuf> {
        let members = self.sources.iter().filter(|source| source.group == group);
        members.map(|source| source.path.clone()).collect()
    }

    /// A hash of all that decides what a source compiles to, but the files' contents.
    pub(super) fn recipe_of(&self, source: &Source) -> String {
        let settings = &self.groups[source.group].recipe;
        short_hash(&format!("{settings} {}", source.path.display()))
    }

    /// The same for all sources together.
    pub(super) fn recipe(&self) -> String {
        let recipes: String = self
            .sources
            .iter()
            .map(|source| self.recipe_of(source))
            .collect();
        short_hash(&recipes)
    }

    /// Names the sources in a few words.
    pub(super) fn describe(&self) -> String {
        match self.sources.as_slice() {
            [] => "no source".to_owned(),
            [only] => only.path.display().to_string(),
            [first, rest @ ..] => format!("{} and {} more", first.path.display(), rest.len()),
        }
    }
}

/// A mistyped pattern would give its sources the wrong settings, with no sign.
fn check_each_picks_something(
    rules: &[Rule],
    sources: &Sources,
    surroundings: &Surroundings,
) -> Result<()> {
    let mut unmatched: Vec<&Rule> = rules.iter().collect();
    for path in sources.files.iter().chain(&sources.excluded) {
        if unmatched.is_empty() {
            break;
        }
        let candidate = surroundings.candidate(path);
        unmatched.retain(|rule| !rule.pattern.covers(&candidate));
    }
    let Some(rule) = unmatched.first() else {
        return Ok(());
    };
    let summary = format!(
        "`for_files({:?}, ..)` matches no source",
        rule.pattern.text()
    );
    Err(Error::new(ErrorKind::BadSetting, summary)
        .help("write the end of a source's path or of its directory's, as `moe_*.cu` or `hopper`"))
}
