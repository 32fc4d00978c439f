//! The last few compiles of one source, through which the quick check finds a product.

use std::io;

use super::digest::{self, Digest};
use super::store::{Kind, Store};

/// How many compiles are kept for one source, so that switching branches stays quick.
const KEPT: usize = 8;

/// If the source, the location and both snapshots are as they were, the text is the same.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernels) struct Record {
    /// The digest of the source's content.
    pub source: Digest,
    /// The checkout or profile that the code is tied to, if any.
    pub location: Digest,
    /// The key of the snapshot of what the crate's own files include.
    pub own: Digest,
    /// The key of the snapshot of the toolkit's and the system's headers, which sources share.
    pub installed: Digest,
    /// The key of the product and its log.
    pub product: Digest,
}

impl Record {
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self {
            source: digest::take(bytes)?,
            location: digest::take(bytes)?,
            own: digest::take(bytes)?,
            installed: digest::take(bytes)?,
            product: digest::take(bytes)?,
        })
    }

    fn to_bytes(self) -> Vec<u8> {
        digest::to_bytes(&[
            self.source,
            self.location,
            self.own,
            self.installed,
            self.product,
        ])
    }
}

/// The records under a key, latest first. `None` if nothing was ever compiled for it.
pub(in crate::kernels) fn read(store: &Store, key: Digest) -> Option<Vec<Record>> {
    let bytes = store.read(key, Kind::Records)?;
    let mut rest = &bytes[..];
    let mut records = Vec::new();
    while let Some(record) = Record::take(&mut rest) {
        records.push(record);
    }
    Some(records)
}

/// Notes that a source was compiled, with its record if one could be made.
pub(in crate::kernels) fn add(
    store: &Store,
    key: Digest,
    latest: Option<Record>,
) -> io::Result<()> {
    let mut records = read(store, key).unwrap_or_default();
    if let Some(latest) = latest {
        records.retain(|record| *record != latest);
        records.insert(0, latest);
        records.truncate(KEPT);
    }
    let bytes: Vec<u8> = records.into_iter().flat_map(Record::to_bytes).collect();
    store.write(key, Kind::Records, &bytes)
}
