//! The `cuda_ge_*` cfgs.

use semver::Version;

use crate::cargo::Batch;
use crate::nvrtc;

const FIRST_MAJOR: u64 = 9;

/// The last major that is known by name without a toolkit that has it. Later ones work once they are found.
pub(crate) const LAST_MAJOR: u64 = 15;

/// Every major counts as having at least these minors, so `cuda_ge_12_7` works though 12.7 was never released.
const MINORS: u64 = 12;

/// Each name with the release that it stands for.
fn names(found: Option<&Version>) -> Vec<(String, (u64, u64))> {
    let (major, minor) = found.map_or((FIRST_MAJOR, 0), |version| (version.major, version.minor));
    let mut names = Vec::new();
    for each in FIRST_MAJOR.min(major)..=LAST_MAJOR.max(major) {
        names.push((format!("cuda_ge_{each}"), (each, 0)));
        let last_minor = if each == major {
            MINORS.max(minor)
        } else {
            MINORS
        };
        names.extend(
            (0..=last_minor).map(|minor| (format!("cuda_ge_{each}_{minor}"), (each, minor))),
        );
    }
    names
}

/// Tells rustc which cfgs exist, so that code behind them is free of warnings with or without a toolkit.
pub(crate) fn declarations(found: Option<&Version>) -> Batch {
    let mut all: Vec<String> = names(found).into_iter().map(|(name, _)| name).collect();
    all.extend(nvrtc::CFGS.map(str::to_owned));
    let mut batch = Batch::default();
    batch.push("rustc-check-cfg", &format!("cfg({})", all.join(",")));
    batch
}

pub(crate) fn reached(version: &Version) -> Batch {
    let mut batch = Batch::default();
    for (name, release) in names(Some(version)) {
        if release <= (version.major, version.minor) {
            batch.push("rustc-cfg", &name);
        }
    }
    batch.push(
        "rustc-env",
        &format!("CUDA_BUILD_TOOLKIT_VERSION={version}"),
    );
    batch
}
