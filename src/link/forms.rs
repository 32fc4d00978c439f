//! Chooses the one form that a script's program gets of a library that it links in both.
//!
//! A linker takes the first form that it meets. The order of the lines cannot decide that, as those
//! of earlier calls are printed already, and rustc moves a name that is repeated to the end. So the
//! files behind the lines are changed. The runtime has rules of its own, in `runtime`.

use super::closure::{Closure, Entry, LibraryFile};
use super::shipping;
use super::stage::{self, Stage};
use crate::cargo::linked::{Form, LibraryUse};
use crate::catalog::{self, LibraryInfo};
use crate::error::{Error, ErrorKind, Result};

/// The name that both forms of a library have.
fn common_name(file: &LibraryFile, form: Form) -> &str {
    match (file.library, form) {
        _ if file.is_form_of("cufft") => "cufft",
        (Some(library), _) => library.name,
        (None, Form::Shared) => shipping::stem_of_shared(&file.path),
        (None, Form::Static) => stage::stem_of_archive(&file.path).trim_end_matches("_static"),
    }
}

/// The files of one call.
pub(super) fn uses_in(closure: &Closure) -> Vec<LibraryUse> {
    let mut uses = Vec::new();
    for entry in &closure.entries {
        let (file, form) = match entry {
            Entry::Archive(file) => (file, Form::Static),
            Entry::Shared(file) => (file, Form::Shared),
            Entry::Driver(_) | Entry::Runtime => continue,
        };
        let asks_for_it = |&(name, asked): &(&str, Form)| asked == form && file.is_form_of(name);
        // Only `link_file` brings an archive that the catalogue does not know.
        let is_given = form == Form::Static && file.library.is_none();
        uses.push(LibraryUse {
            name: common_name(file, form).to_owned(),
            form,
            was_asked_for: is_given || closure.asked_for.iter().any(asks_for_it),
            path: file.path.clone(),
        });
    }
    uses
}

/// The form that a call has named for this library.
pub(super) fn asked_for(uses: &[LibraryUse], library: &LibraryInfo) -> Option<Form> {
    let decides = |used: &&LibraryUse| used.was_asked_for && used.name == library.name;
    Some(uses.iter().find(decides)?.form)
}

/// A library that has lines for both forms, and the form that all of them must mean.
pub(super) struct Redirection<'a> {
    library: &'static LibraryInfo,
    archive: &'a LibraryUse,
    shared: &'a LibraryUse,
    to: Form,
}

impl Redirection<'_> {
    pub(super) fn apply(&self, stage: &mut Stage) -> Result<()> {
        let (archive, stem) = (&self.archive.path, stage.stem_of(self.library));
        stage.redirect(stem, stage::stem_of_archive(archive), self.to)?;
        if self.to == Form::Static {
            stage.imported(stem, &self.shared.path)?;
        }
        Ok(())
    }
}

/// What must be redirected once `latest` is staged. `all` are the script's uses, those included.
pub(super) fn redirections<'a>(
    all: &'a [LibraryUse],
    latest: &[LibraryUse],
) -> Result<Vec<Redirection<'a>>> {
    let mut names: Vec<&str> = latest.iter().map(|used| used.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let mut redirections = Vec::new();
    for name in names {
        let uses: Vec<&LibraryUse> = all.iter().filter(|used| used.name == name).collect();
        redirections.extend(redirection(&uses)?);
    }
    Ok(redirections)
}

/// The shared form wins if a call names it, and else the static one.
fn redirection<'a>(uses: &[&'a LibraryUse]) -> Result<Option<Redirection<'a>>> {
    let first_in = |form| uses.iter().copied().find(|used| used.form == form);
    let (Some(archive), Some(shared)) = (first_in(Form::Static), first_in(Form::Shared)) else {
        return Ok(None);
    };
    // Only the two files of NVIDIA's libraries are sure to have different names for the linker.
    let known = catalog::library(&archive.name).ok();
    let archive_stem = stage::stem_of_archive(&archive.path);
    let Some(library) = known.filter(|library| library.stem != archive_stem) else {
        return Err(both_forms(archive, shared)
            .note("`link_file` also links what a shared library imports from its own directory")
            .help("link only the shared one"));
    };
    let is_asked_for = |form| {
        uses.iter()
            .any(|used| used.form == form && used.was_asked_for)
    };
    let to = match (is_asked_for(Form::Static), is_asked_for(Form::Shared)) {
        (true, true) => {
            let fix = "name its form in one call only; `link` follows that call";
            return Err(both_forms(archive, shared).help(fix));
        }
        (false, true) => Form::Shared,
        (_, false) => Form::Static,
    };
    Ok(Some(Redirection {
        library,
        archive,
        shared,
        to,
    }))
}

fn both_forms(archive: &LibraryUse, shared: &LibraryUse) -> Error {
    let name = &archive.name;
    let summary = format!("this build script links both the static and the shared {name}");
    let (archive, shared) = (archive.path.display(), shared.path.display());
    Error::new(ErrorKind::BadSetting, summary).note(format!("they are {archive} and {shared}"))
}
