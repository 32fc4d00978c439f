//! Compiles with NVRTC, inside the build script. It has no preprocessor output, so the key of a
//! compile is made of the very strings that it is handed.

mod file;
mod headers;
pub(super) mod library;
mod program;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use file::SourceFile;
use headers::Headers;
use library::{NvrtcLibrary, Program};

use super::{Setup, diagnose};
use crate::cargo::Build;
use crate::error::{Error, Result};
use crate::kernels::cache::digest::{self, Digest};
use crate::kernels::cache::notebook::Notebook;
use crate::kernels::cache::places::ANYWHERE;
use crate::kernels::cache::search_dirs::SearchDirs;
use crate::kernels::cache::survey::Findings;
use crate::kernels::cache::{Cache, directives};
use crate::sys::{lock, paths, words};

use crate::toolchain::{Arch, Options, Output};

/// What puts a file's path into the code. NVRTC's `assert` is built in.
const PATH_WORDS: [&str; 4] = ["__FILE__", "__builtin_FILE", "source_location", "assert"];

pub(in crate::kernels) struct NvrtcBackend {
    pub setup: Setup,
    library: Arc<NvrtcLibrary>,
    /// In the order in which they are searched.
    include_dirs: Vec<PathBuf>,
    /// NVRTC has no option for this.
    warnings_are_errors: bool,
    /// The files that have been read, which sources share.
    files: Mutex<HashMap<String, Arc<SourceFile>>>,
}

impl NvrtcBackend {
    pub(super) fn new(
        build: &Build,
        library: Arc<NvrtcLibrary>,
        options: &Options,
        output: Output,
        arch: &Arch,
    ) -> Result<Self> {
        let translated = options.nvrtc(build, output, arch)?;
        let mut identity = library.identity();
        identity += &format!(" {}", translated.warnings_are_errors);
        for dir in &translated.include_dirs {
            identity += &format!("\0-I{}", paths::text(dir)?);
        }
        for name in &translated.forced_includes {
            identity += &format!("\0-include{name}");
        }
        let setup = Setup {
            output,
            archs: vec![*arch],
            identity,
            arguments: translated.arguments,
            option_files: options.files().to_vec(),
            programs: Vec::new(),
            dirs: SearchDirs::new(&translated.include_dirs, build.include_dirs()),
            forced_includes: translated.forced_includes,
            keeps_paths: options.keeps_paths(),
        };
        Ok(Self {
            setup,
            library,
            include_dirs: translated.include_dirs,
            warnings_are_errors: translated.warnings_are_errors,
            files: Mutex::default(),
        })
    }

    fn read(&self, path: &str) -> Result<Arc<SourceFile>> {
        if let Some(file) = lock(&self.files).get(path) {
            return Ok(Arc::clone(file));
        }
        let file = Arc::new(SourceFile::read(path)?);
        lock(&self.files).insert(path.to_owned(), Arc::clone(&file));
        Ok(file)
    }

    pub(in crate::kernels) fn command_line(&self) -> String {
        format!("NVRTC {}", self.setup.arguments.join(" "))
    }
}

/// How one call of NVRTC ended.
pub(in crate::kernels) enum Attempt {
    Compiled {
        code: Vec<u8>,
        log: String,
    },
    /// It asked for a header whose name a macro computed. The input now has that header.
    NeedsAnother,
}

/// One source with its headers.
pub(in crate::kernels) struct Input<'a> {
    backend: &'a NvrtcBackend,
    source: &'a Path,
    headers: Headers<'a>,
    program: Program,
}

impl<'a> Input<'a> {
    pub(in crate::kernels) fn gather(
        backend: &'a NvrtcBackend,
        cache: &'a Cache,
        source: &'a Path,
    ) -> Result<Self> {
        let notebook = Notebook::new(cache, &backend.setup.dirs);
        let mut headers = Headers::gather(backend, notebook, paths::text(source)?)?;
        let program = headers.program()?;
        Ok(Self {
            backend,
            source,
            headers,
            program,
        })
    }

    fn own_files(&self) -> impl Iterator<Item = &SourceFile> {
        let dirs = &self.backend.setup.dirs;
        self.headers
            .files()
            .filter(|file| !dirs.is_installed(&file.path))
    }

    /// Stands for all that NVRTC is handed. There is none for code that holds the time.
    pub(in crate::kernels) fn digest(&self) -> Option<Digest> {
        if self
            .own_files()
            .any(|file| directives::reads_the_clock(&file.text))
        {
            return None;
        }
        let mut digests = Vec::new();
        for file in self.program.headers.iter().chain([&self.program.source]) {
            digests.push(digest::of_content(file.name.as_bytes()));
            digests.push(digest::of_content(file.text.as_bytes()));
        }
        for option in &self.program.options {
            digests.push(digest::of_content(option.as_bytes()));
        }
        Some(digest::of_digests(&digests))
    }

    /// The checkout or profile that the code is tied to, if the path of a file can get into it.
    pub(in crate::kernels) fn location(&self, cache: &Cache) -> Digest {
        let mut paths = String::new();
        for file in self.own_files() {
            paths += &words::escaped(&file.path, "\\");
            paths.push('\n');
        }
        let location = cache.places.location_of(&paths);
        let setup = &self.backend.setup;
        let asks_for_path = |text: &[u8]| directives::has_any(text, &PATH_WORDS);
        let is_tied = location != ANYWHERE
            && (setup.keeps_paths
                || setup
                    .arguments
                    .iter()
                    .any(|word| asks_for_path(word.as_bytes()))
                || self.headers.files().any(|file| asks_for_path(&file.text)));
        if is_tied { location } else { ANYWHERE }
    }

    pub(in crate::kernels) fn compile(&mut self, build: &Build) -> Result<Attempt> {
        let backend = self.backend;
        let mut answer = backend
            .library
            .compile(&self.program, backend.setup.output)?;
        let source = self.source.to_string_lossy();
        answer.log = answer
            .log
            .replace(&program::name_of_source(&source), &source);
        if answer.status == 0 && !answer.code.is_empty() {
            if backend.warnings_are_errors && answer.log.contains("warning") {
                let error = self.failure(build, "a warning", &answer.log);
                return Err(error.note("warnings count as errors here"));
            }
            return Ok(Attempt::Compiled {
                code: answer.code,
                log: answer.log,
            });
        }
        if let Some(missing) = missing_header(&answer.log)
            && self.headers.add_computed(missing.name, missing.is_quoted)?
        {
            self.program = self.headers.program()?;
            return Ok(Attempt::NeedsAnother);
        }
        Err(self.failure(build, &format!("status {}", answer.status), &answer.log))
    }

    fn failure(&self, build: &Build, cause: &str, log: &str) -> Error {
        let summary = format!(
            "NVRTC could not compile {} ({cause})",
            self.source.display()
        );
        diagnose::report(build, &summary, &self.backend.command_line(), log)
    }

    pub(in crate::kernels) fn into_findings(self) -> Findings {
        let source = self.headers.files().next().map(|file| file.digest);
        let mut own = self.headers.notebook.finish();
        let installed = own.take_installed(&self.backend.setup.dirs);
        Findings {
            source: source.unwrap_or_default(),
            own,
            installed,
            is_complete: true,
        }
    }
}

struct MissingHeader<'a> {
    name: &'a str,
    is_quoted: bool,
}

/// Reads `cannot open source file "v.h"`. For a name in angle brackets, NVRTC says "could not"
/// and adds that it had no directory to look in.
fn missing_header(log: &str) -> Option<MissingHeader<'_>> {
    let (_, rest) = log.split_once("not open source file \"")?;
    let (name, remark) = rest.split_once('"')?;
    Some(MissingHeader {
        name,
        is_quoted: !remark.starts_with(" (no directories"),
    })
}
