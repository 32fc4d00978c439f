//! What a crate has asked for, as plain data.

use std::path::PathBuf;

use super::pattern::Pattern;
use super::sources::Selection;
use crate::toolchain::Settings;

/// Which CUDA runtime [`Kernels::compile`](crate::Kernels::compile) links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cudart {
    /// `cudart_static`.
    Static,
    /// The shared library.
    Shared,
    /// None, because something else links it.
    None,
}

/// Which compiler makes PTX, cubins and LTO IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compiler {
    /// `nvcc`, the default where the toolkit has it.
    Nvcc,
    /// NVRTC, which starts much faster and needs no host compiler, but has no host headers such as
    /// `<stdint.h>`.
    Nvrtc,
}

/// All that the setters of [`Kernels`](crate::Kernels) have stored.
#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub selection: Selection,
    /// Objects that were compiled elsewhere, for the library.
    pub objects: Vec<PathBuf>,
    /// Those of all sources.
    pub settings: Settings,
    pub rules: Vec<Rule>,
    /// The names of header sets in the catalogue.
    pub header_sets: Vec<String>,
    pub jobs: Option<usize>,
    pub cudart: Option<Cudart>,
    pub compiler: Option<Compiler>,
    pub module: Option<PathBuf>,
    pub out_dir: PathBuf,
}

/// One call of `for_files`.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub pattern: Pattern,
    pub changes: Changes,
}

/// How some sources' settings differ from those of all.
#[derive(Clone, Debug, Default)]
pub(super) struct Changes {
    pub archs: Option<String>,
    pub min_arch: u32,
    pub includes: Vec<PathBuf>,
    pub defines: Vec<String>,
    pub flags: Vec<String>,
}

impl Changes {
    pub(super) fn apply(&self, settings: &mut Settings) {
        if self.archs.is_some() {
            settings.archs.clone_from(&self.archs);
        }
        settings.skip_below = settings.skip_below.max(self.min_arch);
        settings.includes.extend_from_slice(&self.includes);
        for define in &self.defines {
            // The compiler would warn of a second value.
            let name = macro_name(define);
            settings.defines.retain(|known| macro_name(known) != name);
            settings.defines.push(define.clone());
        }
        settings.flags.extend_from_slice(&self.flags);
    }
}

fn macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define)
}

/// A macro as `-D` takes it.
pub(super) fn definition(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("{name}={value}"),
        None => name.to_owned(),
    }
}

/// A list of architectures as `CUDAARCHS` would hold it.
pub(super) fn arch_list(archs: impl IntoIterator<Item = impl ToString>) -> String {
    let names: Vec<String> = archs.into_iter().map(|arch| arch.to_string()).collect();
    names.join(";")
}
