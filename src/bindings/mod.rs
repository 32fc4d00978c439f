//! A bindgen builder that is set up for one toolkit.

mod barriers;
mod callbacks;
mod comments;
mod driver_api;
mod driver_source;
mod errors;
mod file_patterns;
mod typedefs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bindgen::{Builder, EnumVariation};
pub use driver_api::DriverApi;
use quote::ToTokens;

use crate::cargo::Build;
use crate::catalog::{self, Product, products};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;
use crate::toolchain::headers;

/// A header set, and the include directories that hold it.
struct HeaderSet {
    product: &'static Product,
    dirs: Vec<PathBuf>,
}

impl HeaderSet {
    fn find(build: &Build, name: &str) -> Result<Self> {
        let product = catalog::header_set(name)?;
        let mut dirs = build.header_dirs(name)?;
        if product.name == products::CUDART.name && build.version().major >= 10 {
            let crt = build.finder().header_dir(&products::CRT);
            let crt = crt.map_err(|error| error.note("the runtime's headers include it"))?;
            paths::push_new(&mut dirs, crt.path);
        }
        Ok(Self { product, dirs })
    }
}

/// Generates the items of `header_sets` and of the crate's own headers. Each import names another
/// header set, and the crate whose bindings to it are used in place of new ones.
pub(crate) fn builder(
    build: &Arc<Build>,
    header_sets: &[String],
    imports: &[(String, String)],
) -> Result<Builder> {
    let mut own = Vec::new();
    for name in header_sets {
        own.push(HeaderSet::find(build, name)?);
    }
    let mut imported = Vec::new();
    for (name, _) in imports {
        let set = HeaderSet::find(build, name)?;
        if own.iter().any(|own| own.product.name == set.product.name) {
            let summary = format!("the bindings to {name} cannot be both generated and imported");
            return Err(Error::new(ErrorKind::BadSetting, summary).help("name it only once"));
        }
        imported.push(set);
    }

    let mut cuda_dirs = build.include_dirs().to_vec();
    for dir in own.iter().chain(&imported).flat_map(|set| &set.dirs) {
        paths::push_new(&mut cuda_dirs, dir.clone());
    }
    let mut builder = with_presets(build, &cuda_dirs)?;
    for set in &own {
        for dir in &set.dirs {
            builder = builder.allowlist_file(file_patterns::of_product(set.product, dir)?);
        }
        if set.product.name == products::CUDART.name {
            builder = with_library_types(builder, &set.dirs[0])?;
        }
    }
    for pattern in file_patterns::of_package(&build.cx, &cuda_dirs)? {
        builder = builder.allowlist_file(pattern);
    }
    for (set, (_, source)) in imported.iter().zip(imports) {
        for dir in &set.dirs {
            builder = builder.blocklist_file(file_patterns::of_import(set.product, dir)?);
        }
        builder = builder.raw_line(import_line(source)?);
    }
    if !imports.is_empty() {
        builder = builder.parse_callbacks(Box::new(callbacks::ImportedTypes));
    }
    Ok(builder)
}

/// `cuda_runtime_api.h` leaves out `cudaDataType` and its kin, which other crates will want to
/// import with the rest.
fn with_library_types(builder: Builder, runtime_dir: &Path) -> Result<Builder> {
    let header = runtime_dir.join("library_types.h");
    if !header.is_file() {
        return Ok(builder);
    }
    Ok(builder.clang_args(["-include", paths::text(&header)?]))
}

/// It is public because bindgen writes a typedef of an enum as `pub use`, which takes only public
/// names.
fn import_line(source: &str) -> Result<String> {
    // Cargo writes a package's dashes as underscores in its crate's name.
    let parsed =
        syn::parse::Parser::parse_str(syn::Path::parse_mod_style, &source.replace('-', "_"));
    let Ok(path) = parsed else {
        let summary = format!("{source:?} is not the path of a crate or a module");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .help("write it as in a `use` line, such as `cudart_sys` or `cuda::runtime`"));
    };
    let path = path.to_token_stream().to_string().replace(' ', "");
    Ok(format!("#[allow(unused_imports)]\npub use {path}::*;"))
}

/// A builder with no allowlist, for headers in `cuda_dirs`, which start with the toolkit's own.
fn with_presets(build: &Arc<Build>, cuda_dirs: &[PathBuf]) -> Result<Builder> {
    let (toolkit_dirs, add_on_dirs) = cuda_dirs.split_at(build.include_dirs().len());
    let mut searched = toolkit_dirs.to_vec();
    // An add-on may lie in a directory that holds another toolkit's headers too, so it comes last.
    searched.extend(barriers::write(build, add_on_dirs)?);
    searched.extend_from_slice(add_on_dirs);
    searched.retain(|dir| !headers::is_system_dir(dir));

    errors::ensure_libclang()?;
    let presets = callbacks::Presets::new(Arc::clone(build), cuda_dirs.to_vec());
    let mut builder = Builder::default()
        .clang_arg(format!("--target={}", build.cx.target.triple))
        .default_enum_style(EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .derive_default(true)
        // Recording which patterns matched makes every match run to its end.
        .record_matches(false)
        .parse_callbacks(Box::new(presets));
    for dir in searched {
        builder = builder.clang_arg(format!("-I{}", paths::text(&dir)?));
    }
    Ok(builder)
}
