//! The list of sources, and the names of their outputs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Kernels;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{paths, patterns};

/// Far above any real crate; `dir("/")` reaches it quickly.
const ENTRY_LIMIT: usize = 200_000;

/// Relative to the package where it lies inside, so that cache entries serve other checkouts.
pub(super) fn portable(path: &Path) -> PathBuf {
    let package = std::env::current_dir().unwrap_or_default();
    let path: PathBuf = path
        .strip_prefix(package)
        .unwrap_or(path)
        .components()
        .collect();
    match path.strip_prefix(".").unwrap_or(&path) {
        inside if inside.as_os_str().is_empty() => PathBuf::from("."),
        // It would be read as an option.
        inside if inside.as_os_str().as_encoded_bytes().starts_with(b"-") => {
            Path::new(".").join(inside)
        }
        inside => inside.to_owned(),
    }
}

fn is_excluded(kernels: &Kernels, path: &Path) -> bool {
    kernels
        .excluded
        .iter()
        .any(|pattern| patterns::ends_with(path, pattern))
}

fn walk(kernels: &Kernels, top: &Path, sources: &mut Vec<PathBuf>) -> Result<()> {
    let cargo = &kernels.build.cargo;
    let out_dir = paths::resolved(&cargo.out_dir()?);
    let (mut pending, mut seen, mut entries) = (vec![(top.to_owned(), false)], HashSet::new(), 0);
    while let Some((dir, is_watched)) = pending.pop() {
        let real = paths::resolved(&dir);
        if !seen.insert(real.clone()) {
            continue;
        }
        // Cargo watches a directory with all that is below it, which must not be our own output.
        let can_watch = !out_dir.starts_with(&real) && !real.starts_with(&out_dir);
        if can_watch && !is_watched {
            cargo.watch(&dir)?;
        }
        for entry in std::fs::read_dir(&dir)
            .map_err(|cause| Error::io("read", &dir, &cause))?
            .flatten()
        {
            let path = entry.path();
            entries += 1;
            if entries > ENTRY_LIMIT {
                return Err(Error::new(
                    ErrorKind::BadSetting,
                    format!("{} holds more than {ENTRY_LIMIT} files", top.display()),
                )
                .help("give `dir` the directory of the kernels alone"));
            }
            if paths::name_of(&path).starts_with('.') || is_excluded(kernels, &path) {
                continue;
            }
            if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
                && path.is_file()
            {
                sources.push(path);
            } else if path.is_dir() && !path.join("CACHEDIR.TAG").exists() {
                pending.push((path, can_watch));
            }
        }
    }
    Ok(())
}

pub(super) fn collect(kernels: &Kernels) -> Result<Vec<PathBuf>> {
    let mut listed = kernels.files.clone();
    listed.retain(|path| {
        !portable(path)
            .ancestors()
            .any(|part| is_excluded(kernels, part))
    });
    for dir in &kernels.dirs {
        let start = listed.len();
        walk(kernels, dir, &mut listed)?;
        listed[start..].sort();
    }
    let (mut sources, mut seen) = (Vec::new(), HashSet::new());
    for path in listed.iter().map(|path| portable(path)) {
        paths::text(&path)?;
        if !path.is_file() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("the kernel source {} does not exist", path.display()),
            )
            .help("a relative path starts at the directory of Cargo.toml"));
        }
        if seen.insert(path.clone()) {
            sources.push(path);
        }
    }
    if sources.is_empty() {
        return Err(Error::new(
            ErrorKind::BadSetting,
            "there are no kernel sources to compile",
        )
        .help("add some with `file`, `files` or `dir`, and check what `exclude` leaves"));
    }
    Ok(sources)
}

pub(super) fn stem(path: &Path) -> &str {
    path.file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default()
}

/// `<dir>/<stem>.<extension>` for each source. Case does not tell stems apart, as it does not on all file systems.
pub(super) fn named_by_stem(
    sources: &[PathBuf],
    dir: &Path,
    extension: &str,
) -> Result<Vec<PathBuf>> {
    let mut owners = HashMap::new();
    for source in sources {
        if let Some(first) = owners.insert(stem(source).to_lowercase(), source) {
            let summary = format!(
                "{} and {} would both become {}.{extension}",
                first.display(),
                source.display(),
                stem(source)
            );
            return Err(Error::new(ErrorKind::BadSetting, summary)
                .help("rename one, or leave it out with `exclude`"));
        }
    }
    Ok(sources
        .iter()
        .map(|source| dir.join(format!("{}.{extension}", stem(source))))
        .collect())
}
