//! Works out which of a driver function's typedefs a name means.
//!
//! `cudaTypedefs.h` has one typedef for each signature that a function ever had, named after the
//! release that brought it. The export `name_vK` is the K-th of those, and `cuda.h` has a macro
//! that selects one export.

use std::collections::{BTreeMap, BTreeSet};

use crate::discovery::macros;
use crate::sys::words;

const PER_THREAD_SUFFIXES: [&str; 2] = ["_ptds", "_ptsz"];

/// The parts of a name such as `cuMemcpyHtoD_v2_ptds`.
#[derive(Debug, PartialEq)]
pub(super) struct SymbolName<'a> {
    /// `cuMemcpyHtoD`.
    pub base: &'a str,
    /// `cuMemcpyHtoD_v2`, the name of the form for the legacy default stream.
    pub legacy_form: &'a str,
    /// The number after `_v`: a generation in an export's name, a release in a typedef's.
    pub number: Option<u32>,
    pub per_thread_suffix: Option<&'static str>,
}

impl<'a> SymbolName<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        let mut parsed = Self {
            base: name,
            legacy_form: name,
            number: None,
            per_thread_suffix: None,
        };
        for suffix in PER_THREAD_SUFFIXES {
            if let Some(rest) = name.strip_suffix(suffix) {
                parsed.base = rest;
                parsed.legacy_form = rest;
                parsed.per_thread_suffix = Some(suffix);
            }
        }
        if let Some((base, digits)) = parsed.legacy_form.rsplit_once("_v")
            && let Ok(number) = digits.parse()
        {
            parsed.base = base;
            parsed.number = Some(number);
        }
        parsed
    }
}

/// One signature of one function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Typedef {
    pub base: String,
    pub version: u32,
    pub per_thread_suffix: Option<&'static str>,
}

impl Typedef {
    fn parse(name: &str) -> Option<Self> {
        let symbol = SymbolName::parse(name.strip_prefix("PFN_")?);
        Some(Self {
            base: symbol.base.to_owned(),
            version: symbol.number?,
            per_thread_suffix: symbol.per_thread_suffix,
        })
    }

    pub(super) fn name(&self) -> String {
        let suffix = self.per_thread_suffix.unwrap_or_default();
        format!("PFN_{}_v{}{suffix}", self.base, self.version)
    }

    pub(super) fn is_per_thread(&self) -> bool {
        self.per_thread_suffix.is_some()
    }
}

#[derive(Default)]
pub(super) struct Typedefs {
    /// By base name, oldest first.
    by_function: BTreeMap<String, BTreeSet<Typedef>>,
    /// The export that each of `cuda.h`'s macros selects.
    macros: BTreeMap<String, String>,
    /// Every name that a C program can call.
    pub declared: BTreeSet<String>,
}

fn is_function(word: &str) -> bool {
    word.starts_with("cu")
}

impl Typedefs {
    pub(super) fn new<'a>(cuda_h: &str, typedef_names: impl Iterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        for typedef in typedef_names.filter_map(Typedef::parse) {
            let forms = all.by_function.entry(typedef.base.clone()).or_default();
            forms.insert(typedef);
        }
        // What follows the first `#undef` is for building the driver itself.
        let public = cuda_h.split("#undef cu").next().unwrap_or_default();
        for declaration in public.split("CUDAAPI ").skip(1) {
            if let Some(name) = words::identifiers(declaration).next()
                && is_function(name)
            {
                all.declared.insert(name.to_owned());
            }
        }
        for (name, value) in public.lines().filter_map(macros::parse_define) {
            if is_function(name)
                && let Some(export) = words::identifiers(value).find(|word| is_function(word))
            {
                all.declared.insert(name.to_owned());
                let entry = all.macros.entry(name.to_owned());
                entry.or_insert_with(|| export.to_owned());
            }
        }
        all
    }

    fn forms(&self, base: &str) -> impl Iterator<Item = &Typedef> {
        self.by_function.get(base).into_iter().flatten()
    }

    /// The releases in which a function's signature changed.
    pub(super) fn releases(&self, base: &str) -> Vec<u32> {
        let legacy = self.forms(base).filter(|form| !form.is_per_thread());
        legacy.map(|form| form.version).collect()
    }

    /// The typedef for `name` as it is in the release `pin`, or else as `cuda.h` has it.
    pub(super) fn resolve(
        &self,
        name: &str,
        pin: Option<u32>,
        per_thread: bool,
    ) -> Option<Typedef> {
        let mut export = SymbolName::parse(name);
        let names_per_thread_form = export.per_thread_suffix.is_some();
        if pin.is_none()
            && let Some(selected) = self.macros.get(name)
        {
            export = SymbolName::parse(selected);
        }
        let releases = self.releases(export.base);
        let generation = match pin {
            Some(pin) => releases.iter().rposition(|release| *release <= pin)?,
            None => (export.number.unwrap_or(1) as usize).checked_sub(1)?,
        };
        let first = *releases.get(generation)?;
        let next = releases.get(generation + 1).copied().unwrap_or(u32::MAX);

        // A generation has one legacy form, and may have gained a per-thread one in a later
        // release.
        let (mut legacy, mut threaded) = (None, None);
        for form in self.forms(export.base) {
            if !(first..next).contains(&form.version) {
                continue;
            }
            if form.is_per_thread() {
                threaded = Some(form.clone());
            } else {
                legacy = Some(form.clone());
            }
        }
        if names_per_thread_form || (per_thread && threaded.is_some()) {
            threaded
        } else {
            legacy
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_resolve_to_their_generation() {
        let names = [
            "PFN_cuCopy_v2000",
            "PFN_cuCopy_v3020",
            "PFN_cuCopy_v7000_ptds",
            "PFN_cuCopy_v13000",
        ];
        let cuda_h = "#define cuCopy  __CUDA_API_PTDS(cuCopy_v2)\n";
        let typedefs = Typedefs::new(cuda_h, names.into_iter());
        let resolve = |name, pin, per_thread| Some(typedefs.resolve(name, pin, per_thread)?.name());
        assert_eq!(resolve("cuCopy", None, false).unwrap(), names[1]);
        assert_eq!(resolve("cuCopy", None, true).unwrap(), names[2]);
        assert_eq!(resolve("cuCopy_v2_ptds", None, false).unwrap(), names[2]);
        assert_eq!(resolve("cuCopy_v3", None, true).unwrap(), names[3]);
        assert_eq!(resolve("cuCopy", Some(3010), true).unwrap(), names[0]);
        assert_eq!(resolve("cuCopy", Some(1000), false), None);
        assert_eq!(resolve("cuCopy_v0", None, false), None);
    }

    #[test]
    fn the_parts_of_a_name_give_it_back() {
        for name in crate::sys::random_texts(&["cu", "_v", "2", "_ptds", "_ptsz", "é"]) {
            let parts = SymbolName::parse(&name);
            let number = parts.number.map(|number| format!("_v{number}"));
            let legacy_form = parts.base.to_owned() + &number.unwrap_or_default();
            assert_eq!(legacy_form, parts.legacy_form);
            assert_eq!(
                legacy_form + parts.per_thread_suffix.unwrap_or_default(),
                name
            );
        }
    }
}
