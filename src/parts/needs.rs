//! What a shared library needs at run time.

use std::path::{Path, PathBuf};

use crate::catalog::{LIBRARIES, LibraryInfo, file_names};
use crate::object::elf;
use crate::sys::{files, paths, patterns};
use crate::target::Target;

/// The catalogue's libraries that a shared library may load, and whether the file says that it must.
pub(crate) fn shared_needs(
    library: &LibraryInfo,
    path: &Path,
) -> Vec<(&'static LibraryInfo, bool)> {
    let needed = elf::dynamic(path).needed;
    let mut needs = Vec::new();
    for other in LIBRARIES
        .iter()
        .filter(|other| other.shared && other.name != library.name)
    {
        let is_required = needed
            .iter()
            .any(|name| file_names::version_part(name, other.stem).is_some());
        if is_required || library.needs.contains(&other.name) {
            needs.push((other, is_required));
        }
    }
    needs
}

/// The files beside a library that it opens by itself, such as NVRTC's built-ins and cuDNN's engines.
pub(crate) fn companions(library: &LibraryInfo, target: &Target, path: &Path) -> Vec<PathBuf> {
    if !library.has_companions {
        return Vec::new();
    }
    let (dir, stem) = (paths::dir_of(path), library.shared_stem(target));
    let forms = [
        format!("lib{stem}-*.so.#*"),
        format!("lib{stem}_*.so.#*"),
        format!("{stem}-*.dll"),
        format!("{stem}_*.dll"),
    ];
    let mut names = files::names_in(dir);
    names.retain(|name| {
        !name.contains(".alt.") && forms.iter().any(|pattern| patterns::matches(pattern, name))
    });
    names.iter().map(|name| dir.join(name)).collect()
}
