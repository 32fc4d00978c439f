//! Reruns for a toolkit that is switched, upgraded or newly installed.

use std::path::{Path, PathBuf};

use super::{installed_file, versioned_name, when_created};
use crate::cargo::Cargo;
use crate::catalog::products;
use crate::discovery::{Completeness, FoundVia, Installation, guesses, place};
use crate::environment::Context;
use crate::error::Result;

/// The files below `site-packages/nvidia` that mark a toolkit of wheels.
const IN_WHEELS: [&str; 3] = [
    "cuda_runtime/include/cuda.h",
    "cu13/include/cuda.h",
    "cu13/bin/nvcc",
];

/// Reruns the script when another toolkit takes the place of this one.
pub(crate) fn when_replaced(cargo: &Cargo, installation: &Installation) -> Result<()> {
    let mut has_versioned_path = false;
    if let Some(record) = installation.package_record(&products::CUDART) {
        cargo.watch_installed(&record)?;
        has_versioned_path = true;
    }
    for path in installation.cuda_h.iter().chain(&installation.cudart) {
        installed_file(cargo, path)?;
        has_versioned_path |= versioned_name(path).is_some();
    }
    // A directory is dated when it is unpacked, which shows a reinstallation.
    // This one holds a single file, so it is quick to scan.
    for dir in &installation.dirs.bitcode {
        if dir.ends_with("libdevice") {
            cargo.watch_installed(dir)?;
        }
    }
    // Cargo reads a link's own time too, but then scans all behind it, so this is the last resort.
    let root = installation.root();
    if !has_versioned_path && root.is_symlink() {
        let out_dir = cargo.out_dir();
        let holds_our_output = out_dir.is_ok_and(|dir| dir.starts_with(&installation.prefix.real));
        if !holds_our_output {
            cargo.watch_installed(root)?;
        }
    }
    Ok(())
}

/// Reruns the script when a toolkit appears that would be preferred to the guess that was `chosen`.
pub(crate) fn when_outranked(
    cx: &Context,
    cargo: &Cargo,
    chosen: Option<&Installation>,
) -> Result<()> {
    let mut awaited = files_of_better_guesses(cx, chosen);
    awaited.retain(|path| !path.exists());
    when_created(cargo, &awaited)
}

/// Follows the search order as far as a toolkit could still beat the chosen one.
fn files_of_better_guesses(cx: &Context, chosen: Option<&Installation>) -> Vec<PathBuf> {
    // An incomplete toolkit is beaten by a complete one in any place.
    let complete = chosen.filter(|chosen| chosen.completeness() == Completeness::Complete);
    let reaches_chosen = |via: FoundVia, root: &Path| {
        complete.is_some_and(|chosen| chosen.via == via || chosen.root() == root)
    };

    let mut files = Vec::new();
    for name in guesses::ENVIRONMENTS {
        let Some(setting) = cx.var(name) else {
            continue;
        };
        let root = PathBuf::from(setting.value);
        if reaches_chosen(FoundVia::Variable(setting.name), &root) {
            return files;
        }
        files.push(root.join("bin/nvcc"));
        for site in place::site_packages(&root) {
            files.extend(IN_WHEELS.map(|file| site.join("nvidia").join(file)));
        }
    }
    for prefix in guesses::FIXED_PREFIXES {
        let root = cx.system_path(prefix);
        if reaches_chosen(FoundVia::NvccOnPath, &root) {
            return files;
        }
        files.push(root.join("include/cuda.h"));
        files.push(root.join("bin/nvcc"));
    }
    if chosen.is_none() {
        files.push(cx.system_path("usr/include/cuda.h"));
    }
    files
}
