//! The setters that `for_files` offers.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::request::{self, Changes};
use super::sources;
use crate::sys::words;

/// The settings of the sources that [`Kernels::for_files`](crate::Kernels::for_files) picks.
/// They come on top of the settings of all sources.
// Each setter returns a new handle to the same settings. A closure could not return a `&mut Self`
// where it may also return `()`, and `for_files` takes both.
#[derive(Debug)]
pub struct FileSettings(Rc<RefCell<Changes>>);

impl FileSettings {
    /// The changes that a crate's closure makes.
    pub(super) fn collect<R>(configure: impl FnOnce(Self) -> R) -> Changes {
        let changes = Rc::new(RefCell::default());
        configure(Self(Rc::clone(&changes)));
        changes.take()
    }

    fn change(&self, change: impl FnOnce(&mut Changes)) -> Self {
        change(&mut self.0.borrow_mut());
        Self(Rc::clone(&self.0))
    }

    /// Compiles these sources for exactly these architectures, whatever the others get.
    pub fn archs(&self, archs: impl IntoIterator<Item = impl ToString>) -> Self {
        let list = request::arch_list(archs);
        self.change(|changes| changes.archs = Some(list))
    }

    /// Compiles these sources only for the architectures from this compute capability on, such as
    /// 80. If that leaves none, they are [left out](crate::Kernels::left_out).
    pub fn min_arch(&self, capability: u32) -> Self {
        self.change(|changes| changes.min_arch = capability)
    }

    /// Adds an include directory.
    pub fn include(&self, dir: impl AsRef<Path>) -> Self {
        self.change(|changes| changes.includes.push(sources::portable(dir.as_ref())))
    }

    /// Defines a macro, in place of any value that `define` gave it for all sources.
    pub fn define<'a>(&self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        let definition = request::definition(name, value.into());
        self.change(|changes| changes.defines.push(definition))
    }

    /// Adds one argument for the compiler, in its own syntax.
    pub fn flag(&self, flag: &str) -> Self {
        self.flags([flag])
    }

    /// Adds arguments for the compiler.
    pub fn flags(&self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let flags = words::owned(flags);
        self.change(|changes| changes.flags.extend(flags))
    }
}
