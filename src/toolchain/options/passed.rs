//! The options that `nvcc` gets as they were written. They are looked up by their long names.

use super::parse::Given;
use super::syntax;
use super::table::{self, Role, Takes};
use crate::error::Result;
use crate::toolchain::settings::Output;

/// Options that put line numbers and paths into the output.
const LINE_OPTIONS: [&str; 4] = [
    "--debug",
    "--device-debug",
    "--generate-line-info",
    "--sanitize",
];

/// Options whose words go to a tool that may do anything with them.
const OPAQUE_OPTIONS: [&str; 2] = ["--cicc-options", "--cudafe-options"];

#[derive(Clone, Debug, Default)]
pub(in crate::toolchain) struct Passed(Vec<Given>);

impl Passed {
    /// Adds an option. One that takes no list replaces its earlier self, of which `nvcc` would
    /// warn.
    pub(super) fn push(&mut self, option: Given) {
        if let Some(spec) = option.spec
            && spec.takes != Takes::List
        {
            self.0.retain(|earlier| !earlier.is(spec.long));
        }
        self.0.push(option);
    }

    pub(super) fn all(&self) -> &[Given] {
        &self.0
    }

    pub(super) fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        debug_assert!(table::find(name).is_some_and(|spec| spec.long == name));
        let given = self.0.iter().filter(move |option| option.is(name));
        given.map(|option| option.value.as_str())
    }

    pub(in crate::toolchain) fn value(&self, name: &'static str) -> Option<&str> {
        self.values(name).next()
    }

    pub(in crate::toolchain) fn has(&self, name: &'static str) -> bool {
        self.value(name).is_some()
    }

    /// The words that an option such as `--ptxas-options` hands to its tool.
    pub(super) fn words_of(&self, name: &'static str) -> Vec<String> {
        self.values(name).flat_map(syntax::tool_words).collect()
    }

    /// The options as one argument each, without those of these names.
    pub(in crate::toolchain) fn words_except(&self, names: &[&str]) -> Vec<String> {
        let mut words = Vec::new();
        for option in &self.0 {
            if !names.iter().any(|name| option.is(name)) {
                words.push(option.word());
            }
        }
        words
    }

    /// Whether line numbers may get into the output. An option that we do not know may put them
    /// there.
    pub(super) fn keeps_line_numbers(&self) -> bool {
        let mut names = LINE_OPTIONS.iter().chain(&OPAQUE_OPTIONS);
        names.any(|name| self.has(name)) || self.0.iter().any(|option| option.spec.is_none())
    }

    /// Refuses an option that would make something other than `output`, or put it elsewhere.
    pub(in crate::toolchain) fn check_product(&self, output: Output) -> Result<()> {
        for option in &self.0 {
            if option.role() == Some(Role::Product) && option.word() != output.phase() {
                let why = "does not suit a compile whose output the builder chooses";
                let fix = "remove it, or run `nvcc_command()` yourself";
                return Err(option.refused(why).help(fix));
            }
        }
        self.check_stray_words()
    }

    /// Refuses a word that `nvcc` would take for a second source, and not name in its complaint.
    fn check_stray_words(&self) -> Result<()> {
        let mut unknown = self.0.iter().filter(|option| option.spec.is_none());
        // The word may be the value of an option that we do not know.
        if unknown.clone().any(|option| option.value.starts_with('-')) {
            return Ok(());
        }
        let Some(stray) = unknown.next() else {
            return Ok(());
        };
        Err(stray
            .refused("is not an option, as it does not start with `-`")
            .help("put a value with spaces between double quotes")
            .help("remove any comment, as nvcc has none; add a source with `file`"))
    }
}
