//! Works out which of a driver function's typedefs a name means.
//!
//! `cudaTypedefs.h` has one typedef for each signature that a function ever had, named after the release that brought
//! it. The export `name_vK` is the K-th of those, and `cuda.h` has a macro that selects one export.

use std::collections::{BTreeMap, BTreeSet};

use crate::discovery::macros;
use crate::sys::words;

/// A name with its suffixes taken off.
#[derive(Debug, PartialEq)]
pub(super) struct Symbol<'a> {
    pub base: &'a str,
    /// The number after `_v`: a generation in an export's name, a release in a typedef's.
    pub number: Option<u32>,
    pub per_thread: Option<&'static str>,
}

impl<'a> Symbol<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        let per_thread = ["_ptds", "_ptsz"]
            .into_iter()
            .find(|suffix| name.ends_with(suffix));
        let name = &name[..name.len() - per_thread.map_or(0, str::len)];
        let numbered = name
            .rsplit_once("_v")
            .and_then(|(base, number)| Some((base, number.parse().ok()?)));
        Self {
            base: numbered.map_or(name, |(base, _)| base),
            number: numbered.map(|(_, number)| number),
            per_thread,
        }
    }
}

/// One signature of one function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Typedef {
    pub base: String,
    pub version: u32,
    pub per_thread: Option<&'static str>,
}

impl Typedef {
    pub(super) fn name(&self) -> String {
        format!(
            "PFN_{}_v{}{}",
            self.base,
            self.version,
            self.per_thread.unwrap_or_default()
        )
    }
}

#[derive(Default)]
pub(super) struct Typedefs {
    /// By base name, oldest first.
    versions: BTreeMap<String, BTreeSet<Typedef>>,
    /// The export that each of `cuda.h`'s macros selects.
    macros: BTreeMap<String, String>,
    /// Every name that a C program can call.
    pub declared: BTreeSet<String>,
}

impl Typedefs {
    pub(super) fn new<'a>(cuda_h: &str, typedef_names: impl Iterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        for symbol in typedef_names
            .filter_map(|name| name.strip_prefix("PFN_"))
            .map(Symbol::parse)
        {
            if let Some(version) = symbol.number {
                let typedef = Typedef {
                    base: symbol.base.to_owned(),
                    version,
                    per_thread: symbol.per_thread,
                };
                all.versions
                    .entry(typedef.base.clone())
                    .or_default()
                    .insert(typedef);
            }
        }
        let is_function = |word: &&str| word.starts_with("cu");
        // What follows the first `#undef` is for building the driver itself.
        let public = cuda_h.split("#undef cu").next().unwrap_or_default();
        for after_marker in public.split("CUDAAPI ").skip(1) {
            all.declared.extend(
                words::identifiers(after_marker)
                    .next()
                    .filter(is_function)
                    .map(str::to_owned),
            );
        }
        for (name, value) in public
            .lines()
            .filter_map(macros::parse_define)
            .filter(|(name, _)| is_function(name))
        {
            if let Some(export) = words::identifiers(value).find(is_function) {
                all.declared.insert(name.to_owned());
                all.macros
                    .entry(name.to_owned())
                    .or_insert_with(|| export.to_owned());
            }
        }
        all
    }

    /// The releases in which a function's signature changed.
    pub(super) fn releases(&self, base: &str) -> Vec<u32> {
        let legacy = self
            .versions
            .get(base)
            .into_iter()
            .flatten()
            .filter(|typedef| typedef.per_thread.is_none());
        legacy.map(|typedef| typedef.version).collect()
    }

    /// The typedef for `name` as it is in the release `pin`, or else as `cuda.h` has it.
    pub(super) fn resolve(
        &self,
        name: &str,
        pin: Option<u32>,
        per_thread: bool,
    ) -> Option<Typedef> {
        let asked = Symbol::parse(name);
        let export = self
            .macros
            .get(&name[..name.len() - asked.per_thread.map_or(0, str::len)]);
        let Symbol { base, number, .. } = export
            .filter(|_| pin.is_none() && asked.per_thread.is_none())
            .map_or_else(|| Symbol::parse(name), |export| Symbol::parse(export));
        let releases = self.releases(base);
        let generation = match pin {
            Some(pin) => releases.iter().rposition(|release| *release <= pin)?,
            None => (number.unwrap_or(1) as usize).checked_sub(1)?,
        };
        let (first, next) = (
            *releases.get(generation)?,
            releases.get(generation + 1).copied().unwrap_or(u32::MAX),
        );
        let mut forms = self
            .versions
            .get(base)?
            .iter()
            .filter(|typedef| (first..next).contains(&typedef.version));
        let threaded = forms.clone().rfind(|typedef| typedef.per_thread.is_some());
        match asked.per_thread {
            Some(_) => threaded.cloned(),
            None => threaded
                .filter(|_| per_thread)
                .or_else(|| forms.find(|typedef| typedef.per_thread.is_none()))
                .cloned(),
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
        let typedefs = Typedefs::new(
            "#define cuCopy  __CUDA_API_PTDS(cuCopy_v2)\n",
            names.into_iter(),
        );
        let resolve = |name, pin, per_thread| {
            typedefs
                .resolve(name, pin, per_thread)
                .map(|typedef| typedef.name())
        };
        assert_eq!(resolve("cuCopy", None, false).unwrap(), names[1]);
        assert_eq!(resolve("cuCopy", None, true).unwrap(), names[2]);
        assert_eq!(resolve("cuCopy_v2_ptds", None, false).unwrap(), names[2]);
        assert_eq!(resolve("cuCopy_v3", None, true).unwrap(), names[3]);
        assert_eq!(resolve("cuCopy", Some(3010), true).unwrap(), names[0]);
        assert_eq!(resolve("cuCopy", Some(1000), false), None);
        assert_eq!(resolve("cuCopy_v0", None, false), None);
    }

    #[test]
    fn a_symbol_keeps_a_prefix_of_its_name() {
        for name in crate::sys::random_texts(&["cu", "_v", "2", "_ptds", "_ptsz", "é"]) {
            assert!(name.starts_with(Symbol::parse(&name).base));
        }
    }
}
