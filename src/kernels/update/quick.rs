//! The quick check, which says "certainly unchanged" or nothing, and the records that it reads.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::Stale;
use crate::cargo::Build;
use crate::error::Result;
use crate::kernels::backend::Setup;
use crate::kernels::cache::record::{self, Record};
use crate::kernels::cache::snapshot::Snapshot;
use crate::kernels::cache::store::Kind;
use crate::kernels::cache::survey::Findings;
use crate::kernels::cache::{Cache, Digest, digest};
use crate::kernels::provenance;
use crate::sys::lock;

const ENTRY_IS_GONE: &str = "its cache entry is gone";

pub(super) enum Answer {
    /// The output is in place.
    Restored { log: String },
    /// The source was compiled with these options before, and this is what differs.
    Changed(String),
    /// It was not, so preprocessing could find nothing either.
    Unknown(String),
}

/// A snapshot that still holds, or what has changed.
type Checked = std::result::Result<Arc<Snapshot>, String>;

/// A product that is in the cache.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub key: Digest,
    /// The checkout or profile that its code is tied to, if any.
    pub location: Digest,
}

pub(super) struct QuickCheck<'a> {
    build: &'a Build,
    cache: &'a Cache,
    /// Sources share snapshots, and each is checked once.
    checked: Mutex<HashMap<Digest, Checked>>,
    /// The snapshots that the present outputs rest on.
    used: Mutex<HashMap<Digest, Arc<Snapshot>>>,
}

impl<'a> QuickCheck<'a> {
    pub(super) fn new(build: &'a Build, cache: &'a Cache) -> Self {
        Self {
            build,
            cache,
            checked: Mutex::default(),
            used: Mutex::default(),
        }
    }

    pub(super) fn ask(
        &self,
        key: Digest,
        source: &Path,
        output: &Path,
        setup: &Setup,
    ) -> Result<Answer> {
        let content = self.cache.file_digest(source)?;
        let Some(records) = record::read(&self.cache.store, key) else {
            let reason = "it is not in the cache with these flags, variables and compilers";
            return Ok(Answer::Unknown(reason.to_owned()));
        };
        let mut first_reason = None;
        for record in records.iter().filter(|record| record.source == content) {
            match self.restore_record(record, output, setup)? {
                Answer::Changed(reason) => first_reason = first_reason.or(Some(reason)),
                restored => return Ok(restored),
            }
        }
        let otherwise = if records.is_empty() {
            "only the preprocessor can tell whether it changed"
        } else {
            "the source changed"
        };
        Ok(Answer::Changed(
            first_reason.unwrap_or_else(|| otherwise.to_owned()),
        ))
    }

    fn restore_record(&self, record: &Record, output: &Path, setup: &Setup) -> Result<Answer> {
        if !self.cache.places.is_here(record.location) {
            return Ok(Answer::Changed(
                "its code holds the path of another build".to_owned(),
            ));
        }
        let mut snapshots = Vec::new();
        for key in [record.own, record.installed] {
            match self.check(key) {
                Ok(snapshot) => snapshots.push((key, snapshot)),
                Err(change) => return Ok(Answer::Changed(change)),
            }
        }
        let Some(log) = self.restore(record.product, output) else {
            return Ok(Answer::Changed(ENTRY_IS_GONE.to_owned()));
        };
        for (key, snapshot) in snapshots {
            self.rely_on(key, snapshot, setup)?;
        }
        Ok(Answer::Restored { log })
    }

    fn check(&self, key: Digest) -> Checked {
        let load_and_check = || {
            let bytes = self.cache.store.read(key, Kind::Snapshot);
            let snapshot = bytes.and_then(|bytes| Snapshot::from_bytes(&bytes, self.cache));
            let snapshot = snapshot.ok_or(ENTRY_IS_GONE)?;
            match snapshot.first_change(self.cache) {
                Some(change) => Err(change),
                None => Ok(Arc::new(snapshot)),
            }
        };
        lock(&self.checked)
            .entry(key)
            .or_insert_with(load_and_check)
            .clone()
    }

    /// Puts a product in place, and gives the log of its compile.
    pub(super) fn restore(&self, product: Digest, output: &Path) -> Option<String> {
        let log = self.cache.store.read(product, Kind::Log)?;
        let is_restored = self.cache.restore(product, output);
        is_restored.then(|| String::from_utf8_lossy(&log).into_owned())
    }

    /// Moves a fresh product to `output`, and stores it with its log if it has a key.
    pub(super) fn publish(
        &self,
        key: Option<Digest>,
        product: &Path,
        log: &str,
        output: &Path,
    ) -> Result<()> {
        let Some(key) = key else {
            return self.cache.install(product, output).map(drop);
        };
        self.cache.publish(key, product, output)?;
        let stored = self.cache.store.write(key, Kind::Log, log.as_bytes());
        self.cache.tolerate(stored, output);
        Ok(())
    }

    fn rely_on(&self, key: Digest, snapshot: Arc<Snapshot>, setup: &Setup) -> Result<()> {
        if !lock(&self.used).contains_key(&key) {
            provenance::check_headers(self.build, &setup.dirs, &snapshot)?;
            lock(&self.used).insert(key, snapshot);
        }
        Ok(())
    }

    /// Takes note of the files behind an output that the slow path has put in place.
    /// If the findings are complete and the product is stored, the next check will find it.
    pub(super) fn remember(
        &self,
        stale: &Stale,
        findings: Findings,
        stored: Option<Stored>,
        setup: &Setup,
    ) -> Result<()> {
        let own = self.adopt(findings.own, setup)?;
        let installed = self.adopt(findings.installed, setup)?;
        let record = stored.map(|stored| Record {
            source: findings.source,
            location: stored.location,
            own,
            installed,
            product: stored.key,
        });
        let record = record.filter(|_| findings.is_complete);
        let added = record::add(&self.cache.store, stale.key, record);
        self.cache.tolerate(added, &stale.output);
        Ok(())
    }

    /// Stores a new snapshot, and gives its key.
    fn adopt(&self, snapshot: Snapshot, setup: &Setup) -> Result<Digest> {
        let bytes = snapshot.to_bytes(self.cache);
        let key = digest::of_bytes(&bytes);
        if !lock(&self.used).contains_key(&key) {
            // A record whose snapshot is missing is only a miss.
            let _ = self.cache.store.write(key, Kind::Snapshot, &bytes);
        }
        self.rely_on(key, Arc::new(snapshot), setup)?;
        Ok(key)
    }

    pub(super) fn used_snapshots(&self) -> Vec<Arc<Snapshot>> {
        lock(&self.used).values().cloned().collect()
    }
}
