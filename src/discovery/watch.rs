//! Makes Cargo rerun a script when its toolkit is switched, upgraded or installed, and at no other time.
//!
//! Cargo compares only times, and packages keep their old ones. So we watch paths that hold a full version: they
//! vanish when anything else takes their place.

use std::path::{Path, PathBuf};

use super::layout::Packaging;
use super::{FoundVia, Installation, guesses, place};
use crate::catalog::{self, Product};
use crate::environment::Context;
use crate::error::Result;
use crate::files;

/// Watches the record of a product's package. Tells whether there is one.
pub(crate) fn package(
    cx: &Context,
    installation: &Installation,
    product: &Product,
) -> Result<bool> {
    let Some(package) = installation.package(product) else {
        return Ok(false);
    };
    let prefix = &installation.prefix;
    let up = if installation.layout.packaging == Packaging::Wheels {
        "../.."
    } else {
        ".."
    };
    let record = match installation
        .site()
        .and_then(|site| package.record.strip_prefix(site).ok())
    {
        Some(within) if prefix.path != prefix.real => prefix.path.join(up).join(within),
        _ => package.record.clone(),
    };
    cx.cargo.watch_installed(&record)?;
    Ok(true)
}

/// Watches a file, and the fully versioned name that it links to beside it. Tells whether there is such a name.
pub(crate) fn file(cx: &Context, path: &Path) -> Result<bool> {
    cx.cargo.watch_installed(path)?;
    let versioned = path.with_file_name(files::name_of(&files::resolved(path)));
    let is_versioned =
        crate::text::numbers(files::name_of(&versioned)).len() >= 3 && versioned.exists();
    if is_versioned {
        cx.cargo.watch_installed(&versioned)?;
    }
    Ok(is_versioned)
}

pub(crate) fn toolkit(cx: &Context, installation: &Installation) -> Result<()> {
    let mut is_versioned = package(cx, installation, catalog::product("cudart"))?;
    for path in installation.cuda_h.iter().chain(&installation.cudart) {
        is_versioned |= file(cx, path)?;
    }
    // A directory is dated when it is unpacked, which shows a reinstallation. This one holds a single file.
    for dir in installation
        .dirs
        .bitcode
        .iter()
        .filter(|dir| dir.ends_with("libdevice"))
    {
        cx.cargo.watch_installed(dir)?;
    }
    // Cargo reads a link's own time too, but then scans all that is behind it, so this is the last resort.
    let root = installation.root();
    if !is_versioned
        && root.is_symlink()
        && !cx
            .out_dir()
            .is_ok_and(|out| out.starts_with(&installation.prefix.real))
    {
        cx.cargo.watch_installed(root)?;
    }
    Ok(())
}

/// Watches for a toolkit to be installed in a place that would be preferred to the guess that was `chosen`.
pub(crate) fn better_guesses(cx: &Context, chosen: Option<&Installation>) -> Result<()> {
    let Ok(work_dir) = cx.work_dir("awaited") else {
        return Ok(());
    };
    let is_last = |via: &FoundVia, root: &Path| {
        chosen.is_some_and(|chosen| {
            chosen.class() == 0 && (chosen.via == *via || chosen.root() == root)
        })
    };
    let mut awaited: Vec<PathBuf> = Vec::new();
    'places: {
        for name in guesses::ENVIRONMENTS {
            let Some(root) = cx.var(name).map(|setting| PathBuf::from(setting.value)) else {
                continue;
            };
            if is_last(&FoundVia::Variable(name.to_owned()), &root) {
                break 'places;
            }
            awaited.push(root.join("bin/nvcc"));
            for site in place::site_packages(&root) {
                let nvidia = site.join("nvidia");
                awaited.extend(
                    [
                        "cuda_runtime/include/cuda.h",
                        "cu13/include/cuda.h",
                        "cu13/bin/nvcc",
                    ]
                    .map(|f| nvidia.join(f)),
                );
            }
        }
        for root in guesses::FIXED_PREFIXES.map(|prefix| cx.system_path(prefix)) {
            if is_last(&FoundVia::NvccOnPath, &root) {
                break 'places;
            }
            awaited.extend([root.join("include/cuda.h"), root.join("bin/nvcc")]);
        }
        awaited.extend(
            chosen
                .is_none()
                .then(|| cx.system_path("usr/include/cuda.h")),
        );
    }
    awaited.retain(|path| !path.exists());
    cx.cargo.watch_absent(&work_dir, &awaited)
}
