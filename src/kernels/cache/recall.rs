//! What the cache holds for a compile, and how it is found again.
//!
//! A source's key covers the compilers, the arguments and its own text. Under that key a `deps` entry names the last
//! few `list` entries of included files that it had. The key, a list and the present state of the list's files then
//! name the `out` entry.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::digest::{self, Digest, Digests};
use super::includes::{Includes, SearchPath, State};
use super::store::Cache;
use crate::cargo::Build;
use crate::error::{Error, Result};
use crate::kernels::sources;
use crate::sys::paths;

/// How many sets of included files are kept for one source, so that switching branches stays a hit.
const LISTS_KEPT: usize = 8;

/// Stands for `OUT_DIR`, which differs between profiles.
const OUT_DIR_MARK: &str = "\u{1}";

/// One set of included files, as it is now.
pub(in crate::kernels) struct Dependencies {
    id: Digest,
    pub includes: Includes,
    pub state: Option<State>,
}

impl Dependencies {
    pub(in crate::kernels) fn result_key(&self, key: Digest) -> Option<Digest> {
        Some(digest::of_bytes(
            &[key, self.id, self.state.as_ref()?.digest]
                .map(Digest::to_le_bytes)
                .concat(),
        ))
    }
}

pub(in crate::kernels) struct Recall {
    pub cache: Cache,
    pub digests: Digests,
    digests_key: Digest,
    out_dir: String,
}

impl Recall {
    pub(in crate::kernels) fn open(build: &Build) -> Result<Self> {
        let cache = Cache::open(build)?;
        let digests_key = digest::of_bytes(std::env::current_dir()?.as_os_str().as_encoded_bytes());
        let digests = Digests::from_bytes(&cache.read(digests_key, "seen").unwrap_or_default());
        let out_dir = paths::text(&sources::portable(&build.cargo.out_dir()?))?.to_owned();
        Ok(Self {
            cache,
            digests,
            digests_key,
            out_dir,
        })
    }

    /// The text as it is in every profile.
    pub(in crate::kernels) fn neutral(&self, text: &str) -> String {
        text.replace(&self.out_dir, OUT_DIR_MARK)
    }

    fn list_ids(&self, key: Digest) -> Vec<Digest> {
        let bytes = self.cache.read(key, "deps").unwrap_or_default();
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|id| Digest::from_le_bytes(*id))
            .collect()
    }

    /// The lists that this source has had, latest first. `known` spares the work for sources that share one.
    pub(in crate::kernels) fn lists(
        &self,
        key: Digest,
        search: &SearchPath,
        known: &mut HashMap<Digest, Arc<Dependencies>>,
    ) -> Vec<Arc<Dependencies>> {
        let read = |id| {
            let text = String::from_utf8(self.cache.read(id, "list").unwrap_or_default())
                .unwrap_or_default();
            let includes = Includes::from_text(&text.replace(OUT_DIR_MARK, &self.out_dir));
            let state = search
                .state(&includes, &self.digests)
                .filter(|_| !text.is_empty());
            Arc::new(Dependencies {
                id,
                includes,
                state,
            })
        };
        self.list_ids(key)
            .into_iter()
            .map(|id| Arc::clone(known.entry(id).or_insert_with(|| read(id))))
            .collect()
    }

    pub(in crate::kernels) fn describe(
        &self,
        includes: Includes,
        search: &SearchPath,
    ) -> Dependencies {
        let id = digest::of_bytes(self.neutral(&includes.to_text()).as_bytes());
        Dependencies {
            id,
            state: search.state(&includes, &self.digests),
            includes,
        }
    }

    pub(in crate::kernels) fn store_list(
        &self,
        key: Digest,
        list: &Dependencies,
    ) -> io::Result<()> {
        self.cache.write(
            list.id,
            "list",
            self.neutral(&list.includes.to_text()).as_bytes(),
        )?;
        let others = self.list_ids(key).into_iter().filter(|id| *id != list.id);
        let ids: Vec<u8> = std::iter::once(list.id)
            .chain(others)
            .take(LISTS_KEPT)
            .flat_map(Digest::to_le_bytes)
            .collect();
        self.cache.write(key, "deps", &ids)
    }

    /// Makes `output` hold the entry, if the cache has it whole.
    pub(in crate::kernels) fn restore(
        &self,
        key: Digest,
        output: &Path,
        scratch: &Path,
    ) -> Option<()> {
        let ((mut entry, digest), path) = (self.cache.entry(key, "out")?, output.to_str()?);
        if self.digests.of(path) != Some(digest) {
            let copy = scratch.join("restored");
            io::copy(&mut entry, &mut File::create(&copy).ok()?).ok()?;
            digest::of_stream(File::open(&copy).ok()?)
                .ok()
                .filter(|found| *found == digest)?;
            fs::rename(&copy, output).ok()?;
            self.digests.wrote(path, digest);
        }
        Some(())
    }

    /// Moves a fresh product into its place, and into the cache if it has a key. Tells why it could not be cached.
    pub(in crate::kernels) fn publish(
        &self,
        key: Option<Digest>,
        product: &Path,
        output: &Path,
    ) -> Result<io::Result<()>> {
        let digest = File::open(product)
            .and_then(digest::of_stream)
            .map_err(|cause| Error::io("read", product, &cause))?;
        let stored = key.map_or(Ok(()), |key| {
            self.cache
                .write_stream(key, "out", digest, &mut File::open(product)?)
        });
        fs::rename(product, output).map_err(|cause| Error::io("write", output, &cause))?;
        self.digests.wrote(paths::text(output)?, digest);
        Ok(stored)
    }
}

impl Drop for Recall {
    fn drop(&mut self) {
        if let Some(bytes) = self.digests.to_bytes() {
            let _ = self.cache.write(self.digests_key, "seen", &bytes);
        }
        self.cache.trim();
    }
}
