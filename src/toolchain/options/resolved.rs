//! The options of one compile, from all sources, as types.

use std::path::{Path, PathBuf};

use super::codes::Codes;
use super::host_words::{HostWords, Preprocessing};
use super::nvrtc::{Compile, NvrtcOptions};
use super::parse::Given;
use super::sources::{self, NamedCompiler};
use super::syntax;
use super::table::{self, Role, Takes};
use crate::cargo::Build;
use crate::error::Result;
use crate::sys::words;
use crate::toolchain::arch::Arch;
use crate::toolchain::archs::Request;
use crate::toolchain::settings::{Output, Settings};

/// Options that put line numbers and paths into the output.
const LINE_OPTIONS: [&str; 4] = [
    "--debug",
    "--device-debug",
    "--generate-line-info",
    "--sanitize",
];

/// Options whose words go to a tool that may do anything with them.
const OPAQUE_OPTIONS: [&str; 2] = ["--cicc-options", "--cudafe-options"];

/// The options whose words can name a file that is read.
const TOOL_OPTIONS: [&str; 4] = [
    "--ptxas-options",
    "--nvlink-options",
    "--cicc-options",
    "--cudafe-options",
];

/// The variables from which `nvcc.profile` takes more words for the preprocessor.
const PROFILE_VARIABLES: [&str; 2] = ["INCLUDES", "SYSTEM_INCLUDES"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// What `nvcc` is asked to tell the preprocessor, in order.
    pub(in crate::toolchain) preprocessing: Vec<Preprocessing>,
    /// The options that `nvcc` gets as they were written. One that takes one value is here once.
    pub(super) passed: Vec<Given>,
    /// Every word that reaches the host compiler.
    pub(in crate::toolchain) host_words: HostWords,
    pub(in crate::toolchain) host_compiler: Option<NamedCompiler>,
    /// Whether the crate asked for unoptimised code. A `-g` among the flags does not.
    pub(in crate::toolchain) debug: bool,
    fast: bool,
    /// Whether a flag asks for LTO. The crate's setting applies only to static libraries.
    pub(in crate::toolchain) lto_flag: bool,
    lto_setting: bool,
    relocatable: bool,
    architectures: Request,
    keep: bool,
    keep_dir: Option<PathBuf>,
    files: Vec<PathBuf>,
}

impl Options {
    /// Reads the settings, the variables and any options files. This starts no process.
    pub(crate) fn resolve(build: &Build, settings: &Settings) -> Result<Self> {
        let parser = sources::gather(&build.cx, settings)?;
        let codes = Codes::read(&parser.options)?;
        let mut options = Self {
            host_compiler: sources::named_compiler(&build.cx, &parser.options),
            debug: settings.debug,
            fast: settings.fast,
            lto_flag: codes.has_lto,
            lto_setting: settings.lto,
            architectures: Request {
                list: settings.archs.clone(),
                defaults: settings.default_archs.clone(),
                minimum: settings.min_arch,
                skip_below: settings.skip_below,
                flagged: codes.flagged,
            },
            files: parser.files,
            ..Self::default()
        };
        if let Some(compiler) = &options.host_compiler {
            options.host_words.extend(compiler.flags.clone());
        }
        for dir in &settings.includes {
            options
                .preprocessing
                .push(Preprocessing::IncludeDir(dir.clone()));
        }
        for option in parser.options {
            options.add(option)?;
        }
        for name in PROFILE_VARIABLES {
            if let Some(setting) = build.cx.var(name) {
                options
                    .host_words
                    .extend(words::split_words(&setting.value));
            }
        }
        options.find_named_files();
        Ok(options)
    }

    fn add(&mut self, option: Given) -> Result<()> {
        let Some(spec) = option.spec else {
            // `nvcc` refuses it, unless it is newer than our table or is to be forwarded.
            self.host_words.extend(vec![option.value.clone()]);
            self.passed.push(option);
            return Ok(());
        };
        let value = &option.value;
        match spec.role {
            Role::Define => self.preprocess(syntax::macros(value), Preprocessing::Define),
            Role::Undefine => self.preprocess(syntax::macros(value), Preprocessing::Undefine),
            Role::IncludeDir => self.preprocess(syntax::paths(value), Preprocessing::IncludeDir),
            Role::SystemDir => self.preprocess(syntax::paths(value), Preprocessing::SystemDir),
            Role::ForcedInclude => {
                self.preprocess(syntax::paths(value), Preprocessing::ForcedInclude);
            }
            Role::Relocatable => match value.parse() {
                Ok(relocatable) => self.relocatable = relocatable,
                Err(_) => return Err(option.refused("is neither true nor false")),
            },
            Role::RelocatableObject => self.relocatable = true,
            Role::WholeObject => self.relocatable = false,
            Role::Lto => self.lto_flag = true,
            Role::Keep => self.keep = true,
            Role::KeepDir => self.keep_dir = Some(words::unquote(value).into()),
            // These have been read already.
            Role::Architecture | Role::Codes | Role::GenerateCode => {}
            Role::HostCompiler | Role::OptionsFile => {}
            Role::HostOptions => {
                self.host_words.extend(syntax::tool_words(value));
                self.passed.push(option);
            }
            _ => {
                // `nvcc` would warn of the earlier one.
                if spec.takes != Takes::List {
                    self.passed.retain(|earlier| !earlier.is(spec.long));
                }
                self.passed.push(option);
            }
        }
        Ok(())
    }

    fn preprocess<T: From<String>>(&mut self, values: Vec<String>, kind: fn(T) -> Preprocessing) {
        for value in values {
            self.preprocessing.push(kind(value.into()));
        }
    }

    fn find_named_files(&mut self) {
        self.files.extend(self.host_words.response_files.clone());
        let mut tool_words = self.host_words.all().to_vec();
        for name in TOOL_OPTIONS {
            tool_words.extend(self.words_of(name));
        }
        for word in &tool_words {
            let value = word
                .split_once('=')
                .map_or(word.as_str(), |(_, value)| value);
            if Path::new(value).is_file() {
                self.files.push(value.into());
            }
        }
    }

    fn values(&self, long_name: &'static str) -> impl Iterator<Item = &str> {
        debug_assert!(table::find(long_name).is_some(), "{long_name}");
        let given = self
            .passed
            .iter()
            .filter(move |option| option.is(long_name));
        given.map(|option| option.value.as_str())
    }

    /// Whether anybody gave this option.
    pub(in crate::toolchain) fn has(&self, long_name: &'static str) -> bool {
        self.values(long_name).next().is_some()
    }

    pub(in crate::toolchain) fn value(&self, long_name: &'static str) -> Option<&str> {
        self.values(long_name).next()
    }

    /// The words that an option such as `--ptxas-options` hands to its tool.
    fn words_of(&self, long_name: &'static str) -> Vec<String> {
        self.values(long_name)
            .flat_map(syntax::tool_words)
            .collect()
    }

    pub(crate) fn ptxas_words(&self) -> Vec<String> {
        self.words_of("--ptxas-options")
    }

    /// The options that are passed on, one word each, without those of these long names.
    pub(in crate::toolchain) fn passed_except(&self, long_names: &[&str]) -> Vec<String> {
        let mut words = Vec::new();
        for option in &self.passed {
            if !long_names.iter().any(|name| option.is(name)) {
                words.push(option.word());
            }
        }
        words
    }

    /// Refuses an option that would make something other than `output`, or put it elsewhere.
    pub(in crate::toolchain) fn check_product(&self, output: Output) -> Result<()> {
        for option in &self.passed {
            if option.role() == Some(Role::Product) && option.word() != output.phase() {
                let why = "does not suit a compile whose output the builder chooses";
                let fix = "remove it, or run `nvcc_command()` yourself";
                return Err(option.refused(why).help(fix));
            }
        }
        Ok(())
    }

    /// The architectures for an output, out of those that its compiler supports.
    pub(crate) fn archs(
        &self,
        build: &Build,
        supported: &[u32],
        output: Output,
    ) -> Result<Vec<Arch>> {
        output.check_release(build.version())?;
        self.architectures.resolve(build, supported, output)
    }

    /// Whether objects need a device link.
    pub(crate) fn is_relocatable(&self) -> bool {
        self.relocatable || self.has_lto()
    }

    pub(crate) fn has_lto(&self) -> bool {
        self.lto_setting || self.lto_flag
    }

    /// Whether moving code to another line can change the output.
    pub(crate) fn keeps_line_numbers(&self) -> bool {
        LINE_OPTIONS
            .iter()
            .chain(&OPAQUE_OPTIONS)
            .any(|name| self.has(name))
            || self.passed.iter().any(|option| option.spec.is_none())
            || self.host_words.has_debug_information()
    }

    /// Whether the working directory gets into the output. It does so along with line numbers.
    pub(crate) fn keeps_paths(&self) -> bool {
        self.keeps_line_numbers()
    }

    /// All that the preprocessor is told, in order. `nvcc` puts the host compiler's words first.
    pub(in crate::toolchain) fn all_preprocessing(&self) -> Vec<Preprocessing> {
        let mut all = self.host_words.preprocessing();
        all.extend_from_slice(&self.preprocessing);
        all
    }

    /// Every include directory that anybody named.
    pub(crate) fn include_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for step in self.all_preprocessing() {
            if let Preprocessing::IncludeDir(dir) | Preprocessing::SystemDir(dir) = step {
                dirs.push(dir);
            }
        }
        dirs
    }

    pub(crate) fn forced_includes(&self) -> Vec<String> {
        let mut names = Vec::new();
        for step in self.all_preprocessing() {
            if let Preprocessing::ForcedInclude(name) = step {
                names.push(name);
            }
        }
        names
    }

    /// Options files, and the files that options name for other tools.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn library_dirs(&self) -> Vec<PathBuf> {
        let dirs = self.values("--library-path").flat_map(syntax::paths);
        dirs.map(PathBuf::from).collect()
    }

    pub(crate) fn libraries(&self) -> Vec<String> {
        self.values("--library").flat_map(syntax::paths).collect()
    }

    /// Where the intermediate files go, if `--keep` asks for them.
    pub(crate) fn keep_dir(&self, build: &Build) -> Result<Option<PathBuf>> {
        if !self.keep {
            return Ok(None);
        }
        match &self.keep_dir {
            Some(dir) => Ok(Some(dir.clone())),
            None => build.cargo.work_dir("keep").map(Some),
        }
    }

    /// These options, translated for NVRTC.
    pub(crate) fn nvrtc(&self, build: &Build, output: Output, arch: &Arch) -> Result<NvrtcOptions> {
        self.check_product(output)?;
        let compile = Compile {
            output,
            arch,
            relocatable: self.is_relocatable(),
            fast: self.takes_fast_compile(build),
            preprocessing: self.all_preprocessing(),
            passed: &self.passed,
            host_words: &self.host_words,
        };
        compile.translate(build)
    }

    /// Whether to add `-Ofc=max`, which came with CUDA 12.9 and does not go with `-G`.
    pub(in crate::toolchain) fn takes_fast_compile(&self, build: &Build) -> bool {
        let release = (build.version().major, build.version().minor);
        let is_overruled = self.has("--Ofast-compile") || self.has("--device-debug");
        self.fast && release >= (12, 9) && !is_overruled
    }
}
