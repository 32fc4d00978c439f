//! Brings each output up to date: from the cache where it can, else by compiling.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use super::cache::digest::{self, Digest};
use super::cache::includes::{Includes, listed};
use super::cache::recall::Dependencies;
use super::jobs;
use super::session::{Engine, Session};
use crate::cargo::Batch;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{self, files, paths};

/// How much of a successful compile's output becomes Cargo warnings.
const WARNING_LINES: usize = 40;

struct Job<'a> {
    source: &'a str,
    output: &'a Path,
    key: Digest,
    reason: String,
    expected_millis: u64,
}

impl Session<'_> {
    pub(super) fn compile_all(&self, sources: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
        let cx = &self.kernels.build.cx;
        let limit = jobs::limit(cx, self.kernels.jobs)?;
        let (mut jobs, mut known, mut used) = (Vec::new(), HashMap::new(), Vec::new());
        for (source, output) in sources.iter().zip(outputs) {
            self.watch(source)?;
            let source = paths::text(source)?;
            let key = self.source_key(source)?;
            let lists = self.recall.lists(key, &self.search, &mut known);
            match lists
                .iter()
                .find(|list| self.restore(key, list, output).is_some())
            {
                Some(list) if used.iter().any(|known| Arc::ptr_eq(known, list)) => {}
                Some(list) => used.push(Arc::clone(list)),
                None => jobs.push(Job {
                    source,
                    output,
                    key,
                    reason: self.reason(source, output, lists.first()),
                    expected_millis: self.expected_millis(source),
                }),
            }
        }
        used.iter()
            .try_for_each(|list| self.check_headers(&list.includes))?;
        self.kernels.build.cargo.progress(&format!(
            "{} of {} kernel files are up to date or cached",
            sources.len() - jobs.len(),
            sources.len()
        ));

        jobs.sort_by(|a, b| b.expected_millis.cmp(&a.expected_millis));
        let (finished, used) = (AtomicUsize::new(0), Mutex::new(used));
        let run = |index: usize, threads, stop: &AtomicBool| {
            let job = &jobs[index];
            self.kernels
                .build
                .cargo
                .progress(&format!("compiling {}: {}", job.source, job.reason));
            let started = Instant::now();
            let list = self.compile(job, &self.scratch.join(index.to_string()), threads, stop)?;
            let (source, elapsed, count) = (
                job.source,
                started.elapsed(),
                finished.fetch_add(1, Ordering::Relaxed) + 1,
            );
            let _ = self.recall.cache.write(
                self.timing_key(source),
                "time",
                elapsed.as_millis().to_string().as_bytes(),
            );
            self.kernels.build.cargo.progress(&format!(
                "[{count}/{}] compiled {source} in {elapsed:.1?}",
                jobs.len()
            ));
            let mut used = sys::lock(&used);
            if used.iter().all(|known| known.includes != list.includes) {
                used.push(Arc::new(list));
            }
            Ok(())
        };
        if !jobs.is_empty() {
            jobs::run_all(cx, limit, (jobs.len(), self.archs.len()), &run)?;
        }
        self.watch_lists(&sys::lock(&used))
    }

    /// Takes the output, and the warnings that came with it, from the cache.
    fn restore(&self, source_key: Digest, list: &Dependencies, output: &Path) -> Option<()> {
        let key = list.result_key(source_key)?;
        self.recall.restore(key, output, &self.scratch)?;
        self.show(&String::from_utf8_lossy(
            &self.recall.cache.read(key, "log").unwrap_or_default(),
        ));
        Some(())
    }

    fn source_key(&self, source: &str) -> Result<Digest> {
        let unreadable = || {
            Error::new(
                ErrorKind::Io,
                format!("cannot read the kernel source {source}"),
            )
        };
        let content = self.recall.digests.of(source).ok_or_else(unreadable)?;
        Ok(digest::of_bytes(
            &[
                &self.key.to_le_bytes(),
                &content.to_le_bytes(),
                self.recall.neutral(source).as_bytes(),
            ]
            .concat(),
        ))
    }

    fn timing_key(&self, source: &str) -> Digest {
        digest::of_bytes(
            format!(
                "{:?} {:?} {}",
                self.output,
                self.archs,
                self.recall.neutral(source)
            )
            .as_bytes(),
        )
    }

    /// What it took last time, or a guess from its size.
    fn expected_millis(&self, source: &str) -> u64 {
        let recorded = self
            .recall
            .cache
            .read(self.timing_key(source), "time")
            .and_then(|text| String::from_utf8(text).ok()?.parse().ok());
        recorded.unwrap_or_else(|| {
            (400 + fs::metadata(source).map_or(0, |metadata| metadata.len() / 10))
                * self.archs.len() as u64
        })
    }

    fn reason(&self, source: &str, output: &Path, latest: Option<&Arc<Dependencies>>) -> String {
        let digests = &self.recall.digests;
        match latest.map(|list| {
            list.includes
                .files
                .iter()
                .find(|file| digests.has_changed(file) || !Path::new(file).exists())
        }) {
            Some(Some(header)) => format!("{header} changed"),
            Some(None) => {
                "a new file shadows one that it includes, or its cache entry is gone".to_owned()
            }
            None if digests.has_changed(source) => "the source changed".to_owned(),
            None if output.exists() => {
                "a flag, a variable or a compiler changed, or its cache entry is gone".to_owned()
            }
            None => "it is not in the cache".to_owned(),
        }
    }

    fn show(&self, log: &str) {
        let mut batch = Batch::default();
        for line in log
            .split(['\n', '\r'])
            .filter(|line| !line.trim().is_empty())
            .take(WARNING_LINES)
        {
            batch.push("warning", line);
        }
        self.kernels.build.cargo.emit(batch);
    }

    fn compile(
        &self,
        job: &Job,
        scratch: &Path,
        threads: usize,
        stop: &AtomicBool,
    ) -> Result<Dependencies> {
        files::create_dir(scratch)?;
        let (source, product) = (
            Path::new(job.source),
            scratch
                .join("product")
                .with_extension(self.output.extension()),
        );
        let (started, mut includes) = (SystemTime::now(), Includes::default());
        let (log, read) = match &self.engine {
            Engine::Nvcc(nvcc) => nvcc
                .compile(
                    &self.arguments,
                    self.output,
                    (source, &product),
                    threads,
                    stop,
                )
                .map(|(log, read)| (log, Some(read)))?,
            Engine::Nvrtc(nvrtc) => {
                let log = nvrtc.compile(&self.arguments, self.output, (source, &product))?;
                let (read, absent) = nvrtc
                    .includes(&self.arguments, source, &self.search)
                    .unzip();
                includes.probed.extend(absent.unwrap_or_default());
                (log, read)
            }
        };
        self.show(&log);
        includes.add_own(job.source);
        for file in read
            .iter()
            .flatten()
            .chain(&self.flag_files)
            .map(|file| listed(Path::new(file)))
            .filter(|file| file != job.source)
        {
            if !includes.files.contains(&file) && !self.search.is_installed(&file) {
                includes.add_own(&file);
            }
            includes.files.insert(file);
        }
        self.check_headers(&includes)?;
        let mut list = self.recall.describe(includes, &self.search);
        if read.is_none() {
            list.state = None;
        }
        // The digests were taken after the compile, so they hold only for files that have not changed since its start.
        let has_settled = |file: &String| {
            fs::metadata(file).is_ok_and(|metadata| {
                !(started..=SystemTime::now()).contains(&digest::changed_at(&metadata))
            })
        };
        let is_sound = list
            .includes
            .files
            .iter()
            .chain([&job.source.to_owned()])
            .all(has_settled)
            && self.source_key(job.source)? == job.key;
        let key = list.result_key(job.key).filter(|_| is_sound);
        let stored = self
            .recall
            .publish(key, &product, job.output)?
            .and_then(|()| match key {
                Some(key) if !log.is_empty() => self.recall.cache.write(key, "log", log.as_bytes()),
                _ => Ok(()),
            });
        if let Err(cause) =
            stored.and_then(|()| key.map_or(Ok(()), |_| self.recall.store_list(job.key, &list)))
        {
            self.kernels
                .build
                .cargo
                .progress(&format!("cannot cache {}: {cause}", job.source));
        }
        let _ = fs::remove_dir_all(scratch);
        Ok(list)
    }
}
