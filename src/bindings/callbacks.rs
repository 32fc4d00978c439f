//! What bindgen is told while it parses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bindgen::callbacks::{ItemInfo, ItemKind, ParseCallbacks, Token};
use std::sync::Arc;

use super::typedefs::Symbol;
use crate::cargo::Build;
use crate::sys::words;

#[derive(Debug)]
pub(super) struct Presets {
    build: Arc<Build>,
    cuda_dirs: Vec<PathBuf>,
    /// From a versioned symbol to the macro that selects it. libclang reports all macros before any function.
    selected_by: RefCell<HashMap<String, String>>,
}

impl Presets {
    pub(super) fn new(build: Arc<Build>, cuda_dirs: Vec<PathBuf>) -> Self {
        Self {
            build,
            cuda_dirs,
            selected_by: RefCell::default(),
        }
    }
}

/// A word that reads in rustdoc as it did in the header.
fn as_markdown(word: &str) -> String {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return word.to_owned();
    }
    let Some(start) = word.find("https://").or_else(|| word.find("http://")) else {
        return words::escaped(word, "\\`~[]<>*_#");
    };
    let (before, rest) = word.split_at(start);
    let url = rest
        .split([')', '<', '>', '"'])
        .next()
        .unwrap_or(rest)
        .trim_end_matches(['.', ',', ';']);
    format!(
        "{}<{url}>{}",
        as_markdown(before),
        as_markdown(&rest[url.len()..])
    )
}

impl ParseCallbacks for Presets {
    fn modify_macro(&self, name: &str, tokens: &mut Vec<Token>) {
        for token in tokens
            .iter()
            .skip(1)
            .filter_map(|token| str::from_utf8(&token.raw).ok())
        {
            let symbol = Symbol::parse(token);
            // cuBLAS has `cublasSgemm_64` select `cublasSgemm_v2_64`.
            if symbol.base == name || token.replacen("_v2_", "_", 1) == name && token != name {
                self.selected_by
                    .borrow_mut()
                    .entry(token.to_owned())
                    .or_insert_with(|| name.to_owned());
            }
        }
    }

    fn generated_name_override(&self, item: ItemInfo<'_>) -> Option<String> {
        let legacy = item
            .name
            .strip_suffix("_ptds")
            .or(item.name.strip_suffix("_ptsz"))
            .unwrap_or(item.name);
        let name = self
            .selected_by
            .borrow()
            .get(legacy)
            .cloned()
            .unwrap_or_else(|| legacy.to_owned());
        (item.kind == ItemKind::Function && name != item.name).then_some(name)
    }

    /// Doxygen's indents, brackets and fences would be read as code, links and doctests.
    fn process_comment(&self, comment: &str) -> Option<String> {
        let line = |line: &str| {
            line.split_whitespace()
                .map(as_markdown)
                .collect::<Vec<_>>()
                .join(" ")
        };
        Some(
            comment
                .lines()
                .map(line)
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end()
                .to_owned(),
        )
    }

    fn header_file(&self, path: &str) {
        self.include_file(path);
    }

    fn include_file(&self, path: &str) {
        let (cargo, path) = (&self.build.cargo, Path::new(path));
        let is_generated = cargo.out_dir().is_ok_and(|dir| path.starts_with(dir));
        let is_installed = self.cuda_dirs.iter().any(|dir| path.starts_with(dir))
            || ["/usr/include", "/usr/lib"]
                .iter()
                .any(|dir| path.starts_with(dir));
        if !is_generated
            && !is_installed
            && let Err(error) = cargo.watch_installed(path)
        {
            cargo.warn(error.summary());
        }
    }

    fn read_env_var(&self, name: &str) {
        self.build.cargo.watch_variable(name);
    }
}
