//! Generates the table of driver functions.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::typedefs::{Symbol, Typedef, Typedefs};
use crate::cargo::Build;
use crate::catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{files, paths, words};

/// Generates the driver's types, and its functions as lazy look-ups. The program does not link the driver, and needs
/// `cuda-build` with the `runtime` feature as a normal dependency.
///
/// Each function becomes `pub unsafe fn name(..) -> Result<CUresult, cuda_build::Error>`, an error if there is no
/// driver or the driver lacks it. `FUNCTIONS` lists them all by name. Include the file in a module of its own.
///
/// ```no_run
/// let cuda = cuda_build::Config::new().probe()?;
/// cuda.driver_api()
///     .functions(["cuInit", "cuMemAlloc", "cuCtxCreate"])
///     .pin("cuCtxCreate", 3020) // CUDA 13 gave it another signature
///     .write_to_file(cuda_build::out_dir()?.join("driver.rs"))?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DriverApi {
    build: Arc<Build>,
    chosen: Option<Vec<String>>,
    pins: BTreeMap<String, u32>,
    per_thread: bool,
}

/// The names in a parameter list as bindgen spaces it, without those of parameters that are function pointers' own.
fn parameter_names(parameters: &str) -> Vec<&str> {
    let (mut names, mut depth) = (Vec::new(), 0);
    let words: Vec<&str> = parameters.split(' ').collect();
    for pair in words.windows(2) {
        names.extend((depth == 0 && pair[1] == ":").then_some(pair[0]));
        depth += pair[0].matches('(').count() as isize - pair[0].matches(')').count() as isize;
    }
    names
}

impl DriverApi {
    pub(crate) fn new(build: Arc<Build>) -> Self {
        Self {
            build,
            chosen: None,
            pins: BTreeMap::new(),
            per_thread: false,
        }
    }

    /// Generates only these functions, and those that are pinned. A name may end in `_v2`, `_ptds` or `_ptsz` to mean
    /// that very export.
    pub fn functions(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.chosen
            .get_or_insert_default()
            .extend(words::owned(names));
        self
    }

    /// Gives a function the signature that it had in a release, written as `CUDA_VERSION` is: 11040 for 11.4.
    pub fn pin(&mut self, name: &str, version: u32) -> &mut Self {
        self.pins.insert(name.to_owned(), version);
        self
    }

    /// Chooses the forms for which the null stream is each thread's own.
    pub fn per_thread_default_stream(&mut self, per_thread: bool) -> &mut Self {
        self.per_thread = per_thread;
        self
    }

    /// Writes the result of [`generate`](Self::generate).
    pub fn write_to_file(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write(path.as_ref(), self.generate()?.as_bytes())
    }

    /// The Rust source.
    pub fn generate(&self) -> Result<String> {
        let dir = self
            .build
            .finder()
            .header_dir(&catalog::products::CUDA)?
            .path;
        let header = dir.join("cudaTypedefs.h");
        if !header.is_file() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{} lacks cudaTypedefs.h", self.build.installation),
            )
            .help("set CUDA_PATH to CUDA 11.3 or later"));
        }
        // The macro brings in the typedefs of older signatures, and the types that they use.
        let (builder, _) = super::bindgen_without_allowlist(&self.build, &[])?;
        let types = builder
            .header(paths::text(&header)?)
            .clang_arg("-D__CUDA_API_VERSION_INTERNAL")
            .allowlist_item("(PFN_|CU|cu)[ -~]*")
            .ignore_functions()
            .generate_comments(false)
            .formatter(bindgen::Formatter::None)
            .generate()?
            .to_string();
        let mut signatures = BTreeMap::new();
        for item in types.split("pub type ").skip(1) {
            if let Some((name, rest)) = item
                .split(" ;")
                .next()
                .and_then(|item| item.split_once(" = "))
                && let Some((parameters, _)) = rest
                    .split_once("fn (")
                    .and_then(|(_, rest)| rest.rsplit_once(") -> CUresult"))
            {
                signatures.insert(name, parameters);
            }
        }
        let cuda_h = std::fs::read(dir.join("cuda.h"))
            .map_err(|cause| Error::io("read", &dir.join("cuda.h"), &cause))?;
        let functions = self.resolve(&Typedefs::new(
            &String::from_utf8_lossy(&cuda_h),
            signatures.keys().copied(),
        ))?;

        let mut table = format!(
            "pub static FUNCTIONS: [(&str, ::cuda_build::runtime::DriverFunction); {}] = [\n",
            functions.len()
        );
        let mut code = String::new();
        for (index, (name, typedef)) in functions.iter().enumerate() {
            let Typedef {
                base,
                version,
                per_thread,
            } = typedef;
            let parameters = signatures
                .get(typedef.name().as_str())
                .copied()
                .unwrap_or_default();
            let (per_thread, arguments) =
                (per_thread.is_some(), parameter_names(parameters).join(", "));
            table += &format!(
                "    ({name:?}, ::cuda_build::runtime::DriverFunction::new({base:?}, {version}, {per_thread})),\n"
            );
            code += &format!(
                "/// Calls the driver's `{}`.
#[inline]
pub unsafe fn {name}({parameters}) -> ::cuda_build::Result<CUresult> {{
    let __address = FUNCTIONS[{index}].1.address()?.as_ptr();
    // SAFETY: the driver gave this address for the version of this signature, and the caller vouches for the arguments.
    Ok(unsafe {{ ::core::mem::transmute::<*mut ::core::ffi::c_void, unsafe extern \"C\" fn({parameters}) -> CUresult>(__address)({arguments}) }})
}}\n",
                typedef.name()
            );
        }
        // One item to a line keeps rustc's messages readable.
        Ok(format!(
            "{}\n{table}];\n{code}",
            types.replace(" ; ", ";\n").replace(" } ", " }\n")
        ))
    }

    fn resolve(&self, typedefs: &Typedefs) -> Result<BTreeMap<String, Typedef>> {
        let resolve =
            |name: &str| typedefs.resolve(name, self.pins.get(name).copied(), self.per_thread);
        let mut functions = BTreeMap::new();
        if self.chosen.is_none() {
            functions.extend(
                typedefs
                    .declared
                    .iter()
                    .filter_map(|name| Some((name.clone(), resolve(name)?))),
            );
        }
        for name in self.chosen.iter().flatten().chain(self.pins.keys()) {
            let is_known = typedefs.declared.contains(name)
                || self.pins.contains_key(name)
                || Symbol::parse(name).base != name;
            let Some(typedef) =
                resolve(name).filter(|_| is_known && name.chars().all(words::is_identifier_char))
            else {
                let releases = typedefs.releases(Symbol::parse(name).base);
                if releases.is_empty() {
                    let known: Vec<&str> = typedefs
                        .declared
                        .iter()
                        .map(String::as_str)
                        .filter(|known| known != name)
                        .collect();
                    let error = catalog::unknown("driver function", name, &known);
                    return Err(error.note(format!(
                        "the cudaTypedefs.h of {} has no typedef for it",
                        self.build.installation
                    )));
                }
                return Err(Error::new(
                    ErrorKind::BadSetting,
                    format!("the driver function {name} has no such form"),
                )
                .help(format!("pin it to one of the versions {releases:?}")));
            };
            functions.insert(name.clone(), typedef);
        }
        Ok(functions)
    }
}
