//! Brings each output up to date: from the cache where it can, else by compiling.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::digest::{self, Digest};
use super::includes::{Includes, listed};
use super::recall::Dependencies;
use super::schedule;
use super::session::{Engine, Session};
use crate::cargo::{self, Batch, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::{files, guard, headers, locate, order, version};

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
        let cx = self.kernels.toolkit.cx();
        let limit = schedule::limit(cx, self.kernels.jobs)?;
        let (mut jobs, mut known, mut used) = (Vec::new(), HashMap::new(), Vec::new());
        for (source, output) in sources.iter().zip(outputs) {
            self.watch(source)?;
            let source = cargo::path_text(source)?;
            let key = self.source_key(source)?;
            let lists = self.recall.lists(key, &self.search, &mut known);
            let restore = |list: &&Arc<Dependencies>| {
                let result =
                    list.result_key(key).filter(|result| self.recall.restore(*result, output, &self.scratch).is_some());
                result
                    .map(|result| {
                        self.show(&String::from_utf8_lossy(&self.recall.cache.read(result, "log").unwrap_or_default()))
                    })
                    .is_some()
            };
            match lists.iter().find(restore) {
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
        used.iter().try_for_each(|list| self.check_headers(&list.includes))?;
        cx.cargo.progress(&format!(
            "{} of {} kernel files are up to date or cached",
            sources.len() - jobs.len(),
            sources.len()
        ));

        order::sort_by(&mut jobs, &|a, b| b.expected_millis.cmp(&a.expected_millis));
        let (finished, used) = (AtomicUsize::new(0), Mutex::new(used));
        let run = |index: usize, threads, stop: &AtomicBool| {
            let job = &jobs[index];
            cx.cargo.progress(&format!("compiling {}: {}", job.source, job.reason));
            let started = SystemTime::now();
            let list = self.compile(job, &self.scratch.join(index.to_string()), threads, stop)?;
            let (elapsed, count) =
                (started.elapsed().unwrap_or_default(), finished.fetch_add(1, Ordering::Relaxed) + 1);
            let _ = self.recall.cache.write(
                self.timing_key(job.source),
                "time",
                elapsed.as_millis().to_string().as_bytes(),
            );
            cx.cargo.progress(&format!(
                "[{count}/{}] compiled {} in {:.1} s",
                jobs.len(),
                job.source,
                elapsed.as_secs_f64()
            ));
            let mut used = lock(&used);
            if used.iter().all(|known| known.includes != list.includes) {
                used.push(Arc::new(list));
            }
            Ok(())
        };
        if !jobs.is_empty() {
            schedule::run_all(cx, limit, (jobs.len(), self.archs.len()), &run)?;
        }
        lock(&used).iter().try_for_each(|list| self.watch_list(list))
    }

    fn source_key(&self, source: &str) -> Result<Digest> {
        let unreadable = || Error::new(ErrorKind::Io, format!("cannot read the kernel source {source}"));
        let content = self.recall.digests.of(source).ok_or_else(unreadable)?;
        Ok(digest::of_bytes(
            &[&self.key.to_le_bytes(), &content.to_le_bytes(), self.recall.neutral(source).as_bytes()].concat(),
        ))
    }

    fn timing_key(&self, source: &str) -> Digest {
        digest::of_bytes(format!("{:?} {:?} {}", self.output, self.archs, self.recall.neutral(source)).as_bytes())
    }

    /// What it took last time, or a guess from its size.
    fn expected_millis(&self, source: &str) -> u64 {
        let recorded = self
            .recall
            .cache
            .read(self.timing_key(source), "time")
            .and_then(|text| String::from_utf8(text).ok()?.parse().ok());
        recorded.unwrap_or_else(|| {
            (400 + fs::metadata(source).map_or(0, |metadata| metadata.len() / 10)) * self.archs.len() as u64
        })
    }

    fn reason(&self, source: &str, output: &Path, latest: Option<&Arc<Dependencies>>) -> String {
        let digests = &self.recall.digests;
        match latest
            .map(|list| list.includes.files.iter().find(|file| digests.has_changed(file) || !Path::new(file).exists()))
        {
            Some(Some(header)) => format!("{header} changed"),
            Some(None) => "a new file shadows one that it includes, or its cache entry is gone".to_owned(),
            None if digests.has_changed(source) => "the source changed".to_owned(),
            None if output.exists() => {
                "a flag, a variable or a compiler changed, or its cache entry is gone".to_owned()
            }
            None => "it is not in the cache".to_owned(),
        }
    }

    fn show(&self, log: &str) {
        let mut batch = Batch::default();
        for line in log.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(WARNING_LINES) {
            batch.push("warning", line);
        }
        self.kernels.toolkit.cx().cargo.emit(batch);
    }

    fn compile(&self, job: &Job, scratch: &Path, threads: usize, stop: &AtomicBool) -> Result<Dependencies> {
        files::create_dir(scratch)?;
        let (source, product) =
            (Path::new(job.source), scratch.join("product").with_extension(self.output.extension()));
        let (started, mut includes) = (SystemTime::now(), Includes::default());
        let (log, read) = match &self.engine {
            Engine::Nvcc(nvcc) => nvcc
                .compile(&self.arguments, self.output, (source, &product), threads, stop)
                .map(|(log, read)| (log, Some(read)))?,
            Engine::Nvrtc(nvrtc) => {
                let log = nvrtc.compile(&self.arguments, self.output, (source, &product))?;
                let (read, absent) = nvrtc.includes(&self.arguments, source, &self.search).unzip();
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
            fs::metadata(file)
                .is_ok_and(|metadata| !(started..=SystemTime::now()).contains(&digest::changed_at(&metadata)))
        };
        let is_sound = list.includes.files.iter().chain([&job.source.to_owned()]).all(has_settled)
            && self.source_key(job.source)? == job.key;
        let key = list.result_key(job.key).filter(|_| is_sound);
        let stored = self.recall.publish(key, &product, job.output)?.and_then(|()| match key {
            Some(key) if !log.is_empty() => self.recall.cache.write(key, "log", log.as_bytes()),
            _ => Ok(()),
        });
        if let Err(cause) = stored.and_then(|()| key.map_or(Ok(()), |_| self.recall.store_list(job.key, &list))) {
            self.kernels.toolkit.cx().cargo.progress(&format!("cannot cache {}: {cause}", job.source));
        }
        let _ = fs::remove_dir_all(scratch);
        Ok(list)
    }

    /// Proves from the included files that no part of the toolkit was taken from anywhere else. A crate may bring its own
    /// copy of one, such as a newer CCCL, as long as that is not another toolkit's.
    fn check_headers(&self, includes: &Includes) -> Result<()> {
        let toolkit = &self.kernels.toolkit;
        for (header, product) in headers::markers() {
            for file in includes
                .files
                .iter()
                .filter(|file| file.ends_with(header))
                .map(Path::new)
                .filter(|file| file.ends_with(header))
            {
                let real = files::resolved(file);
                let is_in = |dir: &Path| real.starts_with(files::resolved(dir));
                let is_ours = || {
                    toolkit.include_dirs().iter().any(|dir| {
                        real == files::resolved(&dir.join(header)) || (is_in(dir) && !headers::is_system_dir(dir))
                    })
                };
                let is_crates = || {
                    let release = locate::sources::release_around(toolkit.cx(), &real);
                    !self.search.is_installed(&file.to_string_lossy())
                        && release.is_none_or(|release| version::same_release(&release, toolkit.version()))
                };
                if is_ours()
                    || is_crates()
                    || toolkit
                        .finder()
                        .quietly()
                        .header_dir(product)
                        .is_ok_and(|found| is_in(found.path()) && !headers::is_system_dir(found.path()))
                {
                    continue;
                }
                let error = Error::new(
                    ErrorKind::Incompatible,
                    format!("a kernel included {}, which is not part of {}", file.display(), toolkit.0.installation),
                );
                let error = match toolkit.finder().header_dir(product) {
                    Err(missing) => missing.fixes().iter().fold(error.note(missing.summary()), Error::help),
                    Ok(_) => error.help("take that directory out of the include directories and flags"),
                };
                guard::refuse(toolkit.cx(), error)?;
            }
        }
        Ok(())
    }

    /// What the script itself writes is newer than its start, so watching that would rerun it every time.
    fn is_generated(&self, path: &Path) -> bool {
        self.recall.neutral(&path.to_string_lossy()) != path.to_string_lossy()
    }

    fn watch(&self, path: &Path) -> Result<()> {
        if self.is_generated(path) { Ok(()) } else { self.kernels.toolkit.cx().cargo.watch(path) }
    }

    fn watch_list(&self, list: &Dependencies) -> Result<()> {
        let cx = self.kernels.toolkit.cx();
        for file in &list.includes.files {
            if self.search.is_installed(file) {
                cx.cargo.watch_installed(Path::new(file))?
            } else {
                self.watch(Path::new(file))?
            }
        }
        let mut shadows = list.state.as_ref().map(|state| state.shadows.clone()).unwrap_or_default();
        shadows.retain(|path| !self.is_generated(path));
        if list.state.is_none() || !cfg!(unix) {
            let out_dir = files::resolved(&cx.out_dir()?);
            let dirs = list.includes.own_dirs.iter().chain(&self.search.own).map(Path::new);
            dirs.filter(|dir| dir.is_dir() && !out_dir.starts_with(files::resolved(dir)))
                .try_for_each(|dir| self.watch(dir))?;
        }
        let package = std::env::current_dir()?;
        cx.cargo
            .watch_absent(&cx.work_dir("awaited")?, &shadows.iter().map(|path| package.join(path)).collect::<Vec<_>>())
    }
}
