//! The Rust file that embeds compiled kernels.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::sources;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;

/// Where a module is written.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// At this path, relative to `OUT_DIR`.
    InOutDir(&'a Path),
    /// Anywhere else.
    Elsewhere,
}

/// The module's text. The outputs are relative to `OUT_DIR`.
pub(super) fn source(place: Place, outputs: &[PathBuf]) -> Result<String> {
    let mut code = String::new();
    let mut stems_by_name = HashMap::new();
    for output in outputs {
        let stem = sources::stem(output);
        let name = constant_name(stem);
        if let Some(first) = stems_by_name.insert(name.clone(), stem) {
            let summary =
                format!("the kernels {first:?} and {stem:?} would both become the constant {name}");
            return Err(Error::new(ErrorKind::BadSetting, summary).help("rename one"));
        }

        let file = path_expression(place, output)?;
        code += &format!("#[doc = {:?}]\n", format!("The compiled `{stem}`."));
        if output
            .extension()
            .is_some_and(|extension| extension == "ptx")
        {
            code += &format!("pub const {name}: &str = include_str!({file});\n");
        } else {
            code += &aligned_bytes(&name, &file);
        }
    }
    Ok(code)
}

fn constant_name(stem: &str) -> String {
    let name = stem
        .to_ascii_uppercase()
        .replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name
    } else {
        format!("_{name}")
    }
}

/// Names an output without an absolute path, which in a copy of the target directory would still
/// lead to the original's file.
fn path_expression(place: Place, output: &Path) -> Result<String> {
    let output = paths::text(output)?;
    Ok(match place {
        Place::InOutDir(module) => {
            let depth = paths::dir_of(module).components().count();
            format!("{:?}", "../".repeat(depth) + output)
        }
        Place::Elsewhere => format!("concat!(env!(\"OUT_DIR\"), \"/\", {output:?})"),
    })
}

/// The driver reads these files as structures, and `include_bytes!` alone promises no alignment.
fn aligned_bytes(name: &str, file: &str) -> String {
    format!(
        "pub const {name}: &[u8] = {{
    #[repr(C, align(16))]
    struct Aligned<T: ?Sized>(T);
    const ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!({file}));
    &ALIGNED.0
}};\n"
    )
}
