//! Preprocesses and compiles one source with `nvcc`.

mod assembler;
mod job;
mod wrapper;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;

pub(in crate::kernels) use job::{Compiled, Job};
use wrapper::Wrapper;

use super::{Setup, run};
use crate::cargo::Build;
use crate::error::{Error, Result};
use crate::kernels::cache::Scratch;
use crate::kernels::cache::search_dirs::SearchDirs;
use crate::kernels::cache::text::{Text, TextReader};
use crate::sys::files;
use crate::toolchain::{self, Arch, Family, Nvcc, Output, temp_dir};

/// The header that nvcc includes before every CUDA source.
const IMPLICIT_HEADER: &str = "cuda_runtime.h";

pub(in crate::kernels) struct NvccBackend {
    pub setup: Setup,
    pub nvcc: Nvcc,
    /// Where the user wants the intermediate files.
    pub users_keep_dir: Option<PathBuf>,
    wrapper: Option<Wrapper>,
    reader: TextReader,
}

impl NvccBackend {
    pub(super) fn new(build: &Build, nvcc: Nvcc, output: Output, archs: &[Arch]) -> Result<Self> {
        // nvcc hands the full path of each source to its shell.
        toolchain::checked_path(&std::env::current_dir()?)?;
        let mut own_dirs = nvcc.options.include_dirs();
        own_dirs.extend(nvcc.search_dirs());
        let installed_dirs = [build.include_dirs(), &nvcc.host.search_dirs].concat();
        let mut forced_includes = nvcc.options.forced_includes();
        forced_includes.push(IMPLICIT_HEADER.to_owned());
        let mut setup = Setup {
            output,
            archs: archs.to_vec(),
            identity: nvcc.identity(build)?,
            arguments: nvcc.arguments(output, archs)?,
            option_files: nvcc.options.files().to_vec(),
            programs: vec![nvcc.path().to_owned(), nvcc.host.path.clone()],
            dirs: SearchDirs::new(&own_dirs, &installed_dirs),
            forced_includes,
            keeps_paths: nvcc.options.keeps_paths(),
        };
        let users_keep_dir = nvcc.options.keep_dir(build)?;
        // A wrapper that hits makes no intermediate files.
        let wrapper = Wrapper::of(&nvcc).filter(|_| users_keep_dir.is_none());
        if let Some(wrapper) = &wrapper
            && wrapper.hides_source_path
        {
            setup.identity += " with the source included";
        }
        Ok(Self {
            setup,
            users_keep_dir,
            reader: TextReader::new(nvcc.options.keeps_line_numbers()),
            nvcc,
            wrapper,
        })
    }

    fn working_wrapper(&self) -> Option<&Wrapper> {
        self.wrapper.as_ref().filter(|wrapper| wrapper.works())
    }

    fn is_cuda(&self, source: &Path) -> bool {
        self.nvcc.is_cuda_source(self.setup.output, source)
    }

    /// Whether compiling leaves the preprocessed text behind.
    /// It does not for plain C++, which the host compiler takes in one step, nor behind a wrapper.
    pub(in crate::kernels) fn leaves_text(&self, source: &Path) -> bool {
        self.is_cuda(source) && self.working_wrapper().is_none()
    }

    pub(in crate::kernels) fn assembler_reads_files(&self, text: &Text) -> bool {
        text.has_assembler_include && self.setup.output == Output::Object
    }

    /// Whether it reads files and can list them, which clang's own assembler cannot.
    pub(in crate::kernels) fn can_ask_assembler(&self, text: &Text) -> bool {
        self.assembler_reads_files(text) && self.nvcc.host.family == Family::Gcc
    }

    /// Whether `ptxas` makes final code, and so knows what each kernel uses.
    fn allocates_registers(&self) -> bool {
        let has_native_code = self.setup.archs.iter().any(|arch| arch.real);
        self.runs_ptxas() && has_native_code && !self.nvcc.options.is_relocatable()
    }

    /// Whether the user asked for those figures, and so expects them among the messages.
    pub(in crate::kernels) fn is_usage_wanted(&self) -> bool {
        let asks_ptxas = |word: &String| word == "-v" || word == "--verbose";
        let asks_nvcc = |word: &String| word == "--resource-usage" || word == "-res-usage";
        self.nvcc.options.ptxas_words().iter().any(asks_ptxas)
            || self.setup.arguments.iter().any(asks_nvcc)
    }

    fn runs_ptxas(&self) -> bool {
        !matches!(self.setup.output, Output::Ptx | Output::LtoIr) && !self.nvcc.options.has_lto()
    }

    /// The options, the source, and what to make of it.
    fn arguments(&self, source: &Path, phase: &str, product: &Path) -> Result<Vec<String>> {
        let mut arguments = self.setup.arguments.clone();
        let plain = self.nvcc.source_arguments(self.setup.output, source)?;
        let name = toolchain::checked_path(source)?;
        let wrapper = self.wrapper.as_ref().filter(|_| self.is_cuda(source));
        match wrapper.and_then(|wrapper| wrapper.source_arguments(name)) {
            Some(included) => arguments.extend(included),
            None => arguments.extend(plain),
        }
        arguments.extend([phase, "-o", toolchain::checked_path(product)?].map(str::to_owned));
        Ok(arguments)
    }

    /// nvcc without the wrapper, leaving its intermediate files in `keep_dir`.
    fn direct_command(
        &self,
        job: &Job,
        mut arguments: Vec<String>,
        keep_dir: &Scratch,
    ) -> Result<Command> {
        let keep_dir = toolchain::checked_path(keep_dir.path())?;
        arguments.extend(["--keep", "--keep-dir", keep_dir].map(str::to_owned));
        let mut command = self.nvcc.direct_command(job.build, &arguments);
        command.stdin(Stdio::null());
        temp_dir::set(job.build, &mut command, job.scratch.path())?;
        Ok(command)
    }

    /// Runs the preprocessor as a compile would, and nothing after it.
    pub(in crate::kernels) fn preprocess(&self, job: &Job) -> Result<Text> {
        let keep_dir = job.keep_dir()?;
        let product = job.scratch.path().join("preprocessed");
        // `-E` makes one pass. To list dependencies, nvcc makes all the passes of a compile.
        let has_one_pass = self.setup.output.has_one_arch() || !self.is_cuda(job.source);
        let phase = if has_one_pass { "-E" } else { "-M" };
        let mut arguments = self.arguments(job.source, phase, &product)?;
        let mut threads = 1;
        if !has_one_pass {
            threads = job.slots.claim_to_preprocess(self.setup.archs.len() + 1);
            arguments.extend(self.nvcc.parallel_arguments(threads, 1));
        }
        let mut command = self.direct_command(job, arguments, &keep_dir)?;
        job.run(&mut command, &product)?;
        if has_one_pass {
            return self.read_text(job, &[product], 1);
        }
        self.read_text(job, &self.passes_in(keep_dir.path()), threads)
    }

    /// `expected` is the text, if the caller has it already.
    pub(in crate::kernels) fn compile(
        &self,
        job: &Job,
        expected: Option<&Text>,
    ) -> Result<Compiled> {
        let output = self.setup.output;
        let name = format!("product.{}", output.extension());
        let product = job.scratch.path().join(name);
        let mut arguments = self.arguments(job.source, output.phase(), &product)?;
        if self.allocates_registers() {
            arguments.push("--resource-usage".to_owned());
        }
        let threads = job.slots.claim(self.setup.archs.len());
        arguments.extend(self.nvcc.parallel_arguments(threads, 1));

        if expected.is_some_and(|text| self.can_ask_assembler(text)) {
            let list = job.scratch.path().join("assembled");
            arguments.extend(assembler::listing_arguments(&list)?);
            let mut compiled = self.compile_directly(job, arguments, product)?;
            compiled.assembler_inputs = assembler::listed_files(&list);
            return Ok(compiled);
        }
        // A wrapper keys its results by the text too, and would serve old ones.
        let expected = expected.filter(|text| !text.is_incomplete);
        let (Some(wrapper), Some(expected)) = (self.working_wrapper(), expected) else {
            return self.compile_directly(job, arguments, product);
        };
        let failure = match wrapper::compile(&self.nvcc, job, &arguments, &product, expected) {
            Ok(compiled) => return Ok(compiled),
            Err(failure) if job.stop.load(Ordering::Relaxed) => return Err(failure),
            Err(failure) => failure,
        };
        // The wrapper's server may be down. If the source is at fault, this fails too.
        let compiled = self.compile_directly(job, arguments, product)?;
        wrapper.give_up(job.build, &failure);
        Ok(compiled)
    }

    fn compile_directly(
        &self,
        job: &Job,
        arguments: Vec<String>,
        product: PathBuf,
    ) -> Result<Compiled> {
        let keep_dir = job.keep_dir()?;
        let mut command = self.direct_command(job, arguments, &keep_dir)?;
        let can_split = self.runs_ptxas() && !self.nvcc.parallel_arguments(1, 2).is_empty();
        let sharing = can_split.then(|| job.slots.share_with_ptxas(&mut command));
        let log = job.run(&mut command, &product);
        drop(sharing);
        if let Some(users) = &self.users_keep_dir {
            copy_files(keep_dir.path(), users)?;
        }
        let log = log?;
        let passes = self.passes_in(keep_dir.path());
        let text = if passes.is_empty() {
            None
        } else {
            Some(self.read_text(job, &passes, 1)?)
        };
        Ok(Compiled {
            product,
            log,
            command: run::command_line(&command),
            text,
            assembler_inputs: None,
        })
    }

    /// The preprocessed files that this output is made from: each architecture's, then the host's.
    fn passes_in(&self, keep_dir: &Path) -> Vec<PathBuf> {
        let has_host_code = self.setup.output == Output::Object;
        let mut names = files::names_in(keep_dir);
        names.retain(|name| {
            name.ends_with(".cpp1.ii") || (has_host_code && name.ends_with(".cpp4.ii"))
        });
        names.sort();
        names.iter().map(|name| keep_dir.join(name)).collect()
    }

    fn read_text(&self, job: &Job, passes: &[PathBuf], threads: usize) -> Result<Text> {
        let mut text = self.reader.read(passes, threads, job.cache)?;
        text.files.remove(wrapper::EMPTY_MAIN_FILE);
        // With this option the PTX quotes the sources, comments and all.
        let quotes_sources = |word: &String| word.ends_with("-in-ptx");
        text.is_incomplete |= self.setup.arguments.iter().any(quotes_sources);
        Ok(text)
    }
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    files::create_dir(to)?;
    for name in files::names_in(from) {
        let copy = to.join(&name);
        fs::copy(from.join(&name), &copy).map_err(|cause| Error::io("write", &copy, &cause))?;
    }
    Ok(())
}
