//! What bindgen is told while it parses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bindgen::callbacks::{
    DeriveTrait, ImplementsTrait, ItemInfo, ItemKind, ParseCallbacks, Token, TokenKind,
};

use super::comments;
use super::typedefs::SymbolName;
use crate::cargo::Build;

/// Headers here come with the system, and do not change between builds.
const SYSTEM_DIRS: [&str; 2] = ["/usr/include", "/usr/lib"];

#[derive(Debug)]
pub(super) struct Presets {
    build: Arc<Build>,
    cuda_dirs: Vec<PathBuf>,
    /// From a versioned symbol to the macro that selects it. libclang reports all macros before any
    /// function.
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

    fn is_crates_own(&self, path: &Path) -> bool {
        let out_dir = self.build.cargo.out_dir();
        let is_generated = out_dir.is_ok_and(|dir| path.starts_with(dir));
        let is_cuda = self.cuda_dirs.iter().any(|dir| path.starts_with(dir));
        let is_system = SYSTEM_DIRS.iter().any(|dir| path.starts_with(dir));
        !is_generated && !is_cuda && !is_system
    }
}

/// Whether `symbol` is a form of the function that C programs call `name`.
fn is_form_of(symbol: &str, name: &str) -> bool {
    // cuBLAS has `cublasSgemm_64` select `cublasSgemm_v2_64`.
    if let (Some(symbol), Some(name)) = (symbol.strip_suffix("_64"), name.strip_suffix("_64")) {
        return is_form_of(symbol, name);
    }
    symbol.starts_with(name) && SymbolName::parse(symbol).base == name
}

impl ParseCallbacks for Presets {
    fn modify_macro(&self, name: &str, tokens: &mut Vec<Token>) {
        // The first token is the macro's own name.
        for token in tokens.iter().skip(1) {
            if token.kind == TokenKind::Identifier
                && let Ok(symbol) = str::from_utf8(&token.raw)
                && is_form_of(symbol, name)
            {
                let mut selected_by = self.selected_by.borrow_mut();
                let entry = selected_by.entry(symbol.to_owned());
                entry.or_insert_with(|| name.to_owned());
            }
        }
    }

    fn generated_name_override(&self, item: ItemInfo<'_>) -> Option<String> {
        if item.kind != ItemKind::Function {
            return None;
        }
        let export = SymbolName::parse(item.name).legacy_form;
        let selected_by = self.selected_by.borrow();
        let name = selected_by.get(export).map_or(export, String::as_str);
        (name != item.name).then(|| name.to_owned())
    }

    fn process_comment(&self, comment: &str) -> Option<String> {
        Some(comments::for_rustdoc(comment))
    }

    fn header_file(&self, path: &str) {
        self.include_file(path);
    }

    fn include_file(&self, path: &str) {
        let (cargo, path) = (&self.build.cargo, Path::new(path));
        if self.is_crates_own(path)
            && let Err(error) = cargo.watch_installed(path)
        {
            cargo.warn(error.summary());
        }
    }

    fn read_env_var(&self, name: &str) {
        self.build.cargo.watch_variable(name);
    }
}

/// bindgen knows nothing of a type that it does not generate, and would make no struct that holds
/// one `Copy`.
#[derive(Debug)]
pub(super) struct ImportedTypes;

impl ParseCallbacks for ImportedTypes {
    fn blocklisted_type_implements_trait(
        &self,
        _name: &str,
        derive: DeriveTrait,
    ) -> Option<ImplementsTrait> {
        (derive == DeriveTrait::Copy).then_some(ImplementsTrait::Yes)
    }
}
