//! What the kernel builder calls until it has moved to `Options`.

use super::archs::Request;
pub(crate) use super::archs::known_archs as known_for;
use super::{Arch, Output};
use crate::cargo::Build;
use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct Wishes {
    pub archs: Option<String>,
    pub defaults: Option<String>,
    pub minimum: u32,
}

pub(crate) struct Resolver<'a> {
    pub build: &'a Build,
    pub supported: &'a [u32],
    pub minimum: u32,
}

impl Resolver<'_> {
    pub(crate) fn preferred(&self, wishes: &Wishes) -> Result<Option<Vec<Arch>>> {
        let request = Request {
            list: wishes.archs.clone(),
            defaults: wishes.defaults.clone(),
            minimum: self.minimum,
            ..Request::default()
        };
        request
            .resolve(self.build, self.supported, Output::Object)
            .map(Some)
    }

    pub(crate) fn spread(&self, _: bool) -> Result<Vec<Arch>> {
        Ok(self.preferred(&Wishes::default())?.unwrap_or_default())
    }
}
