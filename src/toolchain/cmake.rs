//! The same toolkit and compilers, for CMake.

use std::fs;
use std::path::{Path, PathBuf};

use super::host::HostCompiler;
use super::options::{FLAG_VARIABLES, Options};
use super::settings::Settings;
use super::{archs, headers, host, nvcc};
use crate::cargo::Build;
use crate::catalog::{self, LIBRARIES, LibraryInfo, Origin};
use crate::discovery::layout::Packaging;
use crate::discovery::{usable, variables};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{files, paths, patterns, short_hash, words};

/// The libraries that FindCUDAToolkit knows by another name than their file's.
const RENAMED: [(&str, &str); 4] = [
    ("cufile", "cuFile"),
    ("nvidia-ml", "nvml"),
    ("nvrtc-builtins", "nvrtc_builtins"),
    ("nvtx3interop", "nvtx3_interop"),
];

/// Where in `OUT_DIR` scripts have CMake build. The `cmake` crate's default is `build`.
const BUILD_DIRS: [&str; 3] = [".", "*", "*/build"];

/// What Visual Studio's generators need in a toolkit to compile with it.
const VISUAL_STUDIO_INTEGRATION: &str = "extras/visual_studio_integration";

const TOOLSET_SCRIPT: &str = r#"
if(CMAKE_GENERATOR MATCHES "^Visual Studio" AND NOT CMAKE_GENERATOR_TOOLSET MATCHES "cuda=")
  if(CMAKE_GENERATOR_TOOLSET)
    string(APPEND CMAKE_GENERATOR_TOOLSET ",")
  endif()
  string(APPEND CMAKE_GENERATOR_TOOLSET [==[cuda=@ROOT@]==])
endif()
"#;

/// A path with forward slashes, as CMake reads a backslash as an escape.
fn cmake_path(path: &Path) -> Result<String> {
    let path = paths::without_verbatim_prefix(path);
    let text = paths::text(&path)?;
    if text.contains(';') {
        let summary = format!("CMake would take the path {text} for a list");
        return Err(Error::new(ErrorKind::BadSetting, summary).help("rename the directory"));
    }
    if cfg!(windows) {
        return Ok(text.replace('\\', "/"));
    }
    Ok(text.to_owned())
}

fn cmake_list(dirs: &[PathBuf]) -> Result<String> {
    let mut items = Vec::new();
    for dir in dirs {
        items.push(cmake_path(dir)?);
    }
    Ok(items.join(";"))
}

/// The name of a library's target, from the stem of its file.
fn target_name(stem: &str) -> String {
    for (start, cmake_start) in RENAMED {
        if let Some(rest) = stem.strip_prefix(start) {
            return format!("{cmake_start}{rest}");
        }
    }
    stem.to_owned()
}

struct Defines<'a> {
    build: &'a Build,
    list: Vec<(String, String)>,
}

/// The `-D` definitions that make CMake use this toolkit and the host compiler that we would use.
/// `driver_stub` is a file that the linker takes for the driver.
pub(crate) fn defines(build: &Build, driver_stub: Option<&Path>) -> Result<Vec<(String, String)>> {
    let mut defines = Defines {
        build,
        list: Vec::new(),
    };
    if build.cx.is_for_docs() {
        return Ok(defines.list);
    }
    if build.can_compile() {
        defines.add_compilers()?;
    } else {
        defines.add_root_without_nvcc()?;
    }
    defines.add_path("CUDA_TOOLKIT_ROOT_DIR", build.root())?;
    if let Some(archs) = archs::chosen_by_variable(build)? {
        defines.add("CMAKE_CUDA_ARCHITECTURES", archs::spelled(&archs));
    }
    if let Some(stub) = driver_stub {
        defines.add_path("CUDA_cuda_driver_LIBRARY", stub)?;
    }
    // FindCUDAToolkit looks only for names without a version, which the wheels do not have.
    for library in LIBRARIES {
        if !matches!(library.product.origin, Origin::AddOn | Origin::Driver) {
            defines.add_library(library)?;
        }
    }
    forget_earlier_defines(build, &defines.list)?;
    Ok(defines.list)
}

/// Makes the CMake projects in `OUT_DIR` configure afresh if the definitions have changed.
///
/// CMake's cache would keep those that are no longer given. Worse, when the compiler changes CMake
/// empties the cache by itself, and goes on without any of the definitions that it was just given.
fn forget_earlier_defines(build: &Build, defines: &[(String, String)]) -> Result<()> {
    let Ok(out_dir) = build.cargo.out_dir() else {
        return Ok(());
    };
    let record = build.cargo.work_dir("cmake")?.join("defines");
    let text = format!("{defines:#?}");
    if fs::read_to_string(&record).is_ok_and(|earlier| earlier != text) {
        for pattern in BUILD_DIRS {
            for dir in patterns::matching_dirs(&out_dir, pattern) {
                let _ = fs::remove_file(dir.join("CMakeCache.txt"));
            }
        }
    }
    files::write(&record, text.as_bytes())
}

/// A macro that changes with all that shapes an object and that CMake does not watch.
///
/// CMake compiles again when the flags change. But `nvcc` reads its variables and options files by
/// itself, and the host compiler is not among the flags.
fn settings_macro(build: &Build, host: &HostCompiler) -> Result<String> {
    let mut settings = format!("{:?} {host}", build.compiler()?.version());
    for name in FLAG_VARIABLES {
        let value = build.cx.var(name).map(|setting| setting.value);
        settings += &format!(" {value:?}");
    }
    for file in Options::resolve(build, &Settings::default())?.files() {
        build.cargo.watch(file)?;
        settings += &String::from_utf8_lossy(&fs::read(file).unwrap_or_default());
    }
    Ok(format!("-DCUDA_BUILD_SETTINGS=0x{}", short_hash(&settings)))
}

impl Defines<'_> {
    fn add(&mut self, name: &str, value: String) {
        self.list.push((name.to_owned(), value));
    }

    fn add_path(&mut self, name: &str, path: &Path) -> Result<()> {
        self.add(name, cmake_path(path)?);
        Ok(())
    }

    fn add_compilers(&mut self) -> Result<()> {
        let build = self.build;
        let nvcc = build.compiler()?.path();
        let host = host::host_compiler(build)?;
        self.add_path("CUDAToolkit_ROOT", build.root())?;
        self.add_path("CMAKE_CUDA_COMPILER", nvcc)?;
        if let Some(wrapper) = nvcc::find_wrapper(build)? {
            self.add_path("CMAKE_CUDA_COMPILER_LAUNCHER", &wrapper)?;
        }
        if build.cx.host.is_windows() {
            // On Windows CMake gives `nvcc` the `cl.exe` that its generator has chosen.
            self.add_visual_studio_toolset()?;
        } else {
            self.add_path("CMAKE_CUDA_HOST_COMPILER", &host.path)?;
        }

        let mut flags = nvcc::host_needs(build, &host);
        if let Some((_, line)) = variables::compiler_line(&build.cx) {
            flags.extend(line.flags);
        }
        // The wheels' `nvcc` looks for the runtime in a `lib64` that they do not have.
        if build.installation.layout.packaging == Packaging::Wheels && !build.cx.host.is_windows() {
            for dir in &build.installation.dirs.lib {
                flags.push(format!("-L{}", cmake_path(dir)?));
            }
        }
        flags.push(settings_macro(build, &host)?);
        let quoted: Vec<String> = flags.iter().map(|flag| words::shell_word(flag)).collect();
        self.add("CMAKE_CUDA_FLAGS_INIT", quoted.join(" "));
        self.add_further_headers(nvcc)
    }

    /// Visual Studio's generators ignore `CMAKE_CUDA_COMPILER`, and take the toolkit from their
    /// toolset. The other generators refuse a toolset and the `cmake` crate sets its own, so a
    /// script adds to it.
    fn add_visual_studio_toolset(&mut self) -> Result<()> {
        let (root, cargo) = (self.build.root(), &self.build.cargo);
        if !root.join(VISUAL_STUDIO_INTEGRATION).is_dir() || cargo.out_dir().is_err() {
            return Ok(());
        }
        let script = cargo.work_dir("cmake")?.join("toolset.cmake");
        let text = TOOLSET_SCRIPT.replace("@ROOT@", &cmake_path(root)?);
        files::write(&script, text.as_bytes())?;
        self.add_path("CMAKE_PROJECT_INCLUDE_BEFORE", &script)
    }

    /// CMake knows only the headers that `nvcc` knows. A toolkit of several prefixes has more.
    fn add_further_headers(&mut self, nvcc: &Path) -> Result<()> {
        let nvcc = paths::resolved(nvcc);
        let prefix_of_nvcc = paths::dir_of(paths::dir_of(&nvcc));
        let mut dirs = headers::dirs_for_compiler(self.build);
        dirs.retain(|dir| !paths::resolved(dir).starts_with(prefix_of_nvcc));
        if dirs.is_empty() {
            return Ok(());
        }
        for language in ["C", "CXX", "CUDA"] {
            let name = format!("CMAKE_{language}_STANDARD_INCLUDE_DIRECTORIES");
            self.add(&name, cmake_list(&dirs)?);
        }
        Ok(())
    }

    /// Without `nvcc`, FindCUDAToolkit takes a directory for a toolkit only if it has
    /// `version.txt`.
    fn add_root_without_nvcc(&mut self) -> Result<()> {
        let build = self.build;
        let mut root = build.root().to_owned();
        if build.cargo.out_dir().is_ok() {
            root = build.cargo.work_dir("cmake")?;
            let line = format!("CUDA Version {}\n", build.version());
            files::write(&root.join("version.txt"), line.as_bytes())?;
        }
        self.add_path("CUDAToolkit_ROOT", &root)?;
        // The first is for CMake up to 3.26.
        for name in ["CUDAToolkit_INCLUDE_DIR", "CUDAToolkit_INCLUDE_DIRECTORIES"] {
            self.add(name, cmake_list(build.include_dirs())?);
        }
        Ok(())
    }

    /// The file that the linker takes for the shared form of a library, if that is installed.
    fn shared_file(&self, library: &'static LibraryInfo) -> Option<PathBuf> {
        let finder = self.build.finder().quietly();
        let target = &self.build.cx.target;
        let found = if target.is_windows() {
            finder.import_library(library)
        } else if library.name == "nvrtc-builtins" {
            // The catalogue has this file only as a companion of NVRTC.
            let nvrtc = finder.shared(catalog::library("nvrtc").ok()?).ok()?;
            let dirs = [paths::dir_of(nvrtc.path()).to_owned()];
            return usable::shared_in(target, &dirs, library.stem, None, &mut Vec::new());
        } else {
            finder.shared(library)
        };
        Some(found.ok()?.path().to_owned())
    }

    fn add_library(&mut self, library: &'static LibraryInfo) -> Result<()> {
        if let Some(file) = self.shared_file(library) {
            self.add_path(
                &format!("CUDA_{}_LIBRARY", target_name(library.stem)),
                &file,
            )?;
            if library.name == "cudart" {
                self.add_path("CUDA_CUDART", &file)?;
            }
        }
        if let Some(stem) = library.archives().first()
            && let Ok(archive) = self.build.finder().quietly().archive(library)
        {
            self.add_path(
                &format!("CUDA_{}_LIBRARY", target_name(stem)),
                archive.path(),
            )?;
        }
        Ok(())
    }
}
