//! Brings the output of one source up to date: by the quick check, by its text, or by compiling.

mod quick;
mod with_nvcc;
mod with_nvrtc;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use quick::{Answer, QuickCheck};

use super::backend::usage::{self, KernelUsage};
use super::backend::{Backend, Slots};
use super::cache::Cache;
use super::cache::digest::{self, Digest};
use super::cache::disk::{self, Stamp};
use super::cache::store::Kind;
use super::cache::survey::Survey;
use super::reruns::{self, Watchlist};
use crate::cargo::Build;
use crate::error::Result;
use crate::sys::{lock, paths};
use crate::toolchain::{Family, Output};

pub(super) enum Lookup {
    Fresh(Outcome),
    Stale(Stale),
}

/// A source that the quick check could not vouch for.
pub(super) struct Stale {
    pub reason: String,
    /// How long compiling it is likely to take.
    pub expected: Duration,
    source: PathBuf,
    output: PathBuf,
    /// Stands for the compilers, the options and the source's path.
    key: Digest,
    /// It has been compiled with that key, so the text may be one that the cache knows.
    was_compiled: bool,
}

/// What it took to bring an output up to date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    /// The quick check found that no file had changed.
    Unchanged,
    /// Files had changed, but the compiler would have read the same text.
    SameText,
    Compiled,
}

pub(super) struct Outcome {
    pub work: Work,
    /// The compiler's warnings, also where the product came from the cache.
    pub messages: String,
    pub kernels: Vec<KernelUsage>,
    /// Empty unless the source was compiled.
    pub command: String,
}

/// How the slow path ended.
struct Update {
    work: Work,
    log: String,
    command: String,
}

/// Updates the sources that share a compiler and its options.
pub(super) struct Updater<'a> {
    build: &'a Build,
    cache: &'a Cache,
    backend: Backend,
    /// The crate asked for the kernels' figures itself, so they stay among the messages.
    is_usage_wanted: bool,
    key: Digest,
    /// Those of the programs and option files, from before they went into the key.
    stamps: Vec<Option<Stamp>>,
    created: SystemTime,
    quick_check: QuickCheck<'a>,
    watchlist: Mutex<Watchlist>,
}

fn stamps_of(backend: &Backend) -> Vec<Option<Stamp>> {
    let setup = backend.setup();
    let mut stamps = Vec::new();
    for path in setup.programs.iter().chain(&setup.option_files) {
        stamps.push(
            fs::metadata(path)
                .ok()
                .map(|metadata| disk::loose_stamp(&metadata)),
        );
    }
    stamps
}

/// Stands for everything but the source and what it includes.
fn key_of(build: &Build, cache: &Cache, backend: &Backend) -> Result<Digest> {
    let setup = backend.setup();
    let mut description = format!(
        "{} {:?} {} {}",
        env!("CARGO_PKG_VERSION"),
        setup.output,
        build.cx.target.triple,
        cache.portable(&setup.identity)
    );
    for argument in &setup.arguments {
        description.push('\0');
        description += &cache.portable(argument);
    }
    let mut digests = vec![digest::of_bytes(description.as_bytes())];
    for file in &setup.option_files {
        digests.push(cache.file_digest(file)?);
    }
    if setup.keeps_paths {
        digests.push(cache.places.package_location());
    }
    Ok(digest::of_digests(&digests))
}

impl<'a> Updater<'a> {
    pub(super) fn new(build: &'a Build, cache: &'a Cache, backend: Backend) -> Result<Self> {
        Ok(Self {
            build,
            cache,
            created: SystemTime::now(),
            stamps: stamps_of(&backend),
            key: key_of(build, cache, &backend)?,
            is_usage_wanted: matches!(&backend, Backend::Nvcc(nvcc) if nvcc.is_usage_wanted()),
            backend,
            quick_check: QuickCheck::new(build, cache),
            watchlist: Mutex::default(),
        })
    }

    /// Restores `output` if the source is certainly unchanged. It starts no process.
    pub(super) fn look_up(&self, source: &Path, output: &Path) -> Result<Lookup> {
        lock(&self.watchlist).sources.push(source.to_owned());
        let name = self.cache.portable(paths::text(source)?);
        let key = digest::of_digests(&[self.key, digest::of_bytes(name.as_bytes())]);
        let answer = if self.must_compile() {
            Answer::Unknown("its intermediate files are wanted".to_owned())
        } else {
            self.quick_check
                .ask(key, source, output, self.backend.setup())?
        };
        let (reason, was_compiled) = match answer {
            Answer::Restored { log } => {
                let update = Update {
                    work: Work::Unchanged,
                    log,
                    command: String::new(),
                };
                return Ok(Lookup::Fresh(self.outcome(update)));
            }
            Answer::Changed(reason) => (reason, true),
            Answer::Unknown(reason) => (reason, false),
        };
        Ok(Lookup::Stale(Stale {
            reason,
            expected: self.expected_duration(source),
            source: source.to_owned(),
            output: output.to_owned(),
            key,
            was_compiled,
        }))
    }

    /// Takes the output from the cache if its text is there, and else compiles it.
    pub(super) fn update(
        &self,
        stale: &Stale,
        slots: &dyn Slots,
        stop: &AtomicBool,
    ) -> Result<Outcome> {
        let started = Instant::now();
        let updated = match &self.backend {
            Backend::Nvcc(nvcc) => with_nvcc::update(self, nvcc, stale, slots, stop),
            Backend::Nvrtc(nvrtc) => with_nvrtc::update(self, nvrtc, stale, slots),
        };
        // A script that goes on after the error must run again when a header is mended.
        if updated.is_err() && !stop.load(Ordering::Relaxed) {
            self.watch_possible_headers(&stale.source);
        }
        let update = updated?;
        if update.work == Work::Compiled {
            let millis = started.elapsed().as_millis().to_string();
            let key = self.duration_key(&stale.source);
            let _ = self
                .cache
                .store
                .write(key, Kind::Duration, millis.as_bytes());
        }
        Ok(self.outcome(update))
    }

    /// Makes Cargo rerun the script when anything that the sources rest on changes.
    pub(super) fn finish(&self) -> Result<()> {
        reruns::watch(
            self.build,
            self.backend.setup(),
            &lock(&self.watchlist),
            &self.quick_check.used_snapshots(),
            self.created,
        )
    }

    /// For a compile that named none of its files, because it failed or wrote no line markers.
    fn watch_possible_headers(&self, source: &Path) {
        let headers = self.survey().possible_headers(&source.to_string_lossy());
        lock(&self.watchlist).add(headers);
    }

    fn survey(&self) -> Survey<'_> {
        let setup = self.backend.setup();
        let is_msvc = match &self.backend {
            Backend::Nvcc(nvcc) => nvcc.nvcc.host.family == Family::Msvc,
            Backend::Nvrtc(_) => false,
        };
        Survey {
            cache: self.cache,
            dirs: &setup.dirs,
            forced: &setup.forced_includes,
            is_msvc,
        }
    }

    /// The cache does not hold the intermediate files that `--keep` asks for.
    fn must_compile(&self) -> bool {
        matches!(&self.backend, Backend::Nvcc(nvcc) if nvcc.users_keep_dir.is_some())
    }

    /// Whether the programs and option files are still those that the key stands for.
    fn is_key_current(&self) -> bool {
        stamps_of(&self.backend) == self.stamps
    }

    fn outcome(&self, update: Update) -> Outcome {
        let (mut messages, kernels) = usage::parse(&update.log);
        if self.is_usage_wanted {
            messages = update.log;
        }
        Outcome {
            work: update.work,
            messages,
            kernels,
            command: update.command,
        }
    }

    /// Leaves out the options, which seldom change the order of the sources' times.
    fn duration_key(&self, source: &Path) -> Digest {
        let setup = self.backend.setup();
        let name = self.cache.portable(&source.to_string_lossy());
        digest::of_bytes(format!("{:?} {:?} {name}", setup.output, setup.archs).as_bytes())
    }

    /// What it took last time, or a guess from its size.
    fn expected_duration(&self, source: &Path) -> Duration {
        if let Some(text) = self
            .cache
            .store
            .read(self.duration_key(source), Kind::Duration)
            && let Ok(millis) = String::from_utf8_lossy(&text).parse()
        {
            return Duration::from_millis(millis);
        }
        let setup = self.backend.setup();
        let size = fs::metadata(source).map_or(0, |metadata| metadata.len());
        let for_ptx = Duration::from_millis(400 + size / 10);
        // ptxas and the host compiler take about twice as long again.
        let steps = if matches!(setup.output, Output::Ptx | Output::LtoIr) {
            1
        } else {
            3
        };
        for_ptx * steps * setup.archs.len() as u32
    }
}
