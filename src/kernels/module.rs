//! The Rust file that embeds compiled kernels.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::error::{Error, ErrorKind, Result};
use crate::kernels::sources;
use crate::sys::paths;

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

pub(super) fn source(outputs: &[PathBuf]) -> Result<String> {
    let (mut code, mut owners) = (String::new(), HashMap::new());
    for output in outputs {
        let (stem, path) = (sources::stem(output), paths::text(output)?);
        let name = constant_name(stem);
        if let Some(first) = owners.insert(name.clone(), stem) {
            let summary =
                format!("the kernels {first:?} and {stem:?} would both become the constant {name}");
            return Err(Error::new(ErrorKind::BadSetting, summary).help("rename one"));
        }
        code += &format!("#[doc = {:?}]\n", format!("The compiled `{stem}`."));
        code += &if path.ends_with(".ptx") {
            format!("pub const {name}: &str = include_str!({path:?});\n")
        } else {
            // The driver reads these as structures, and `include_bytes!` alone promises no alignment.
            format!(
                "pub const {name}: &[u8] = {{
    #[repr(C, align(16))]
    struct Aligned<T: ?Sized>(T);
    const ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!({path:?}));
    &ALIGNED.0
}};\n"
            )
        };
    }
    Ok(code)
}
