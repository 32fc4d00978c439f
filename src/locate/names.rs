//! The file names that NVIDIA gives its libraries and programs, and the first fit file among them.

use std::path::{Path, PathBuf};

use crate::catalog::Library;
use crate::object::{self, Kind, Reader};
use crate::target::Target;
use crate::{files, order, text};

/// Every stub is smaller than this, and says what it is somewhere in its text.
const STUB_LIMIT: u64 = 512 << 10;

/// A file that has a wanted name and cannot be used.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub note: String,
    pub wrong_platform: bool,
}

/// The names under which a loader asks for this major of a library. Before 12 they may hold a minor too.
pub(crate) fn usual_shared_names(target: &Target, stem: &str, major: u64) -> Vec<String> {
    let minors: &[u64] = if (9..12).contains(&major) {
        &[2, 1, 0]
    } else {
        &[]
    };
    let mut names = Vec::new();
    if target.is_windows() {
        names.extend([
            format!("{stem}64_{major}.dll"),
            format!("{stem}64_{major}0_0.dll"),
            format!("{stem}_{major}0_0.dll"),
        ]);
        names.extend(
            minors
                .iter()
                .map(|minor| format!("{stem}64_{major}{minor}.dll")),
        );
    } else {
        names.push(format!("lib{stem}.so.{major}"));
        names.extend(
            minors
                .iter()
                .map(|minor| format!("lib{stem}.so.{major}.{minor}")),
        );
    }
    names
}

pub(crate) fn plain_shared_name(target: &Target, stem: &str) -> String {
    if target.is_windows() {
        format!("{stem}.dll")
    } else {
        format!("lib{stem}.so")
    }
}

/// The version part of a shared library's file name, if the name is this library's. `libnvrtc.alt.so` is not NVRTC's.
pub(crate) fn version_part<'a>(file_name: &'a str, stem: &str) -> Option<&'a str> {
    let part = match file_name
        .len()
        .checked_sub(4)
        .and_then(|at| file_name.split_at_checked(at))
    {
        Some((base, extension)) if extension.eq_ignore_ascii_case(".dll") => {
            let (start, rest) = base.split_at_checked(stem.len())?;
            start
                .eq_ignore_ascii_case(stem)
                .then(|| rest.strip_prefix("64").unwrap_or(rest))?
        }
        _ => file_name
            .strip_prefix("lib")?
            .strip_prefix(stem)?
            .strip_prefix(".so")?,
    };
    part.bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'_')
        .then_some(part)
}

/// The numbers in a shared library's name, major first. CUPTI's years are no version, and a DLL's `130` is 13.
pub(crate) fn numbers_in(path: &Path, stem: &str) -> Vec<u64> {
    let name = files::name_of(path);
    let numbers = text::numbers(version_part(name, stem).unwrap_or_default());
    match numbers.first() {
        Some(1000..) if stem != "cuda" => Vec::new(),
        Some(&packed) if text::matches("*.dll", name) => {
            vec![if packed >= 40 { packed / 10 } else { packed }]
        }
        _ => numbers,
    }
}

/// The most telling numbers of a library: those of the file behind its links, else its own, else its soname's.
pub(crate) fn numbers_of(path: &Path, stem: &str) -> Vec<u64> {
    let linked = path
        .is_symlink()
        .then(|| numbers_in(&files::resolved(path), stem))
        .filter(|numbers| !numbers.is_empty());
    let named = linked.unwrap_or_else(|| numbers_in(path, stem));
    if named.is_empty() {
        return numbers_in(
            Path::new(&object::elf::dynamic(path).soname.unwrap_or_default()),
            stem,
        );
    }
    named
}

/// The files of one shared library in a directory, greatest version first and shortest name within it.
pub(crate) fn listed_shared_names(dir: &Path, stem: &str) -> Vec<String> {
    let mut names = files::names_in(dir);
    names.retain(|name| version_part(name, stem).is_some());
    let major = |name: &str| numbers_in(Path::new(name), stem).first().copied();
    order::sort_by(&mut names, &|a, b| {
        major(b).cmp(&major(a)).then(a.len().cmp(&b.len()))
    });
    names
}

/// The files beside a library that it opens by itself, such as NVRTC's built-ins and cuDNN's engines.
pub(crate) fn companions(library: &Library, target: &Target, path: &Path) -> Vec<PathBuf> {
    if !library.has_companions {
        return Vec::new();
    }
    let (dir, stem) = (files::dir_of(path), library.shared_stem(target));
    let patterns = [
        format!("lib{stem}-*.so.#*"),
        format!("lib{stem}_*.so.#*"),
        format!("{stem}-*.dll"),
        format!("{stem}_*.dll"),
    ];
    let mut names = files::names_in(dir);
    names.retain(|name| {
        !name.contains(".alt.") && patterns.iter().any(|pattern| text::matches(pattern, name))
    });
    names.iter().map(|name| dir.join(name)).collect()
}

/// Stubs load and export everything, but do nothing.
pub(crate) fn is_stub(path: &Path) -> bool {
    let says_so = |content: Vec<u8>| {
        let text = String::from_utf8_lossy(&content);
        text.contains("stub version") || text.contains("is a stub library")
    };
    let in_stubs = |path: &Path| files::name_of(files::dir_of(path)) == "stubs";
    let Some(content) = Reader::open(path)
        .ok()
        .and_then(|reader| reader.whole(STUB_LIMIT))
    else {
        return in_stubs(path);
    };
    // The driver's stub has no such text, but unlike any working driver it needs not even the C library.
    let is_inert_driver = || {
        let dynamic = object::elf::dynamic(path);
        dynamic.soname.as_deref() == Some("libcuda.so.1") && dynamic.needed.is_empty()
    };
    in_stubs(path) || in_stubs(&files::resolved(path)) || says_so(content) || is_inert_driver()
}

/// Whether `path` exists and is what its name promises. One that exists and is not, is recorded.
pub(crate) fn is_fit(
    path: &Path,
    kind: Kind,
    target: &Target,
    rejections: &mut Vec<Rejection>,
) -> bool {
    if path.symlink_metadata().is_err() {
        return false;
    }
    let (reason, wrong_platform) = match object::check(path, kind, target.platform) {
        Err(unfit) => (unfit.reason, unfit.wrong_platform),
        Ok(()) if kind == Kind::Shared && is_stub(path) => {
            ("is a stub, which links but cannot run".to_owned(), false)
        }
        Ok(()) => return true,
    };
    let note = format!("{} {reason}", path.display());
    if rejections.iter().all(|known| known.note != note) {
        rejections.push(Rejection {
            note,
            wrong_platform,
        });
    }
    false
}

/// The first fit file, trying each name in all directories before the next.
pub(crate) fn first_fit(
    target: &Target,
    dirs: &[PathBuf],
    file_names: &[String],
    kind: Kind,
    rejections: &mut Vec<Rejection>,
) -> Option<PathBuf> {
    for name in file_names {
        for dir in dirs {
            let path = dir.join(name);
            if is_fit(&path, kind, target, rejections) {
                return Some(path);
            }
        }
    }
    None
}

/// A shared library, by the names of `major` if that is known. Only if no name fits are the directories listed.
pub(crate) fn shared_in(
    target: &Target,
    dirs: &[PathBuf],
    stem: &str,
    major: Option<u64>,
    rejections: &mut Vec<Rejection>,
) -> Option<PathBuf> {
    let mut usual = major
        .map(|major| usual_shared_names(target, stem, major))
        .unwrap_or_default();
    usual.push(plain_shared_name(target, stem));
    let Some(found) = first_fit(target, dirs, &usual, Kind::Shared, rejections) else {
        return dirs.chunks(1).find_map(|dir| {
            first_fit(
                target,
                dir,
                &listed_shared_names(&dir[0], stem),
                Kind::Shared,
                rejections,
            )
        });
    };
    // Wheels cannot hold links, so a `.so` there is a copy of the file that everything else loads.
    let is_copy = files::name_of(&found).ends_with(".so") && !found.is_symlink();
    let original = is_copy
        .then(|| object::elf::dynamic(&found).soname)
        .flatten()
        .map(|soname| found.with_file_name(soname));
    original
        .filter(|original| is_fit(original, Kind::Shared, target, rejections))
        .or(Some(found))
}

pub(crate) fn program_in(
    host: &Target,
    dirs: &[PathBuf],
    name: &str,
    rejections: &mut Vec<Rejection>,
) -> Option<PathBuf> {
    let endings: &[&str] = if host.is_windows() {
        &[".exe", ".bat", ".cmd"]
    } else {
        &[""]
    };
    let file_names: Vec<String> = endings
        .iter()
        .map(|ending| format!("{name}{ending}"))
        .collect();
    first_fit(host, dirs, &file_names, Kind::Program, rejections)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_numbers() {
        for (name, stem, numbers) in [
            ("libcudart.so.12.9.79", "cudart", &[12, 9, 79][..]),
            ("cudart64_110.dll", "cudart", &[11]),
            ("NVRTC64_130_0.DLL", "nvrtc", &[13]),
            ("nvJitLink_120_0.dll", "nvJitLink", &[12]),
            ("nvvm64_40_0.dll", "nvvm", &[4]),
            ("cudnn64_9.dll", "cudnn", &[9]),
            ("libcupti.so.2022.3.0", "cupti", &[]),
        ] {
            assert_eq!(numbers_in(Path::new(name), stem), numbers, "{name}");
        }
    }

    #[test]
    fn lookalikes_are_other_libraries() {
        for name in [
            "libnvrtc.alt.so.13",
            "nvrtc64_130_0.alt.dll",
            "libnvrtc-builtins.so.13.0",
            "libnvrtc.so.13.bak",
        ] {
            assert_eq!(version_part(name, "nvrtc"), None, "{name}");
        }
    }

    #[test]
    fn a_version_part_is_only_ever_numbers() {
        for name in
            text::tests::random_texts(&["lib", "a", ".so", ".dll", "64", "_", ".", "1", "é"])
        {
            assert!(
                version_part(&name, "a").is_none_or(|part| !part.contains(char::is_alphabetic)),
                "{name}"
            );
        }
    }
}
