//! The directory that the linker sees, and the lines that name the files in it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{stand_in, write};
use crate::cargo::Batch;
use crate::catalog::{LibraryInfo, file_names};
use crate::environment::Context;
use crate::error::{ErrorKind, Result};
use crate::object::{self, Kind};
use crate::parts::{self, Finder, needs};
use crate::sys::{self, files, paths, words};
use crate::target::{Cpu, Os, Platform};

/// The linker prints this as the name of a duplicate symbol.
const MIXED_TOOLKITS: &str = "this program's crates were built against different CUDA toolkits; set CUDA_PATH to one of them and run cargo clean";

/// The files that this process has named with modifiers. rustc refuses to hear such a name twice.
static NAMED_WITH_MODIFIERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct Stage<'a> {
    cx: &'a Context,
    cargo: &'a crate::cargo::Cargo,
    dir: PathBuf,
    batch: Batch,
    named_with_modifiers: Vec<PathBuf>,
}

impl<'a> Stage<'a> {
    /// Each toolkit has its own directory, so nothing is left over from the one before.
    pub(super) fn new(
        cx: &'a Context,
        cargo: &'a crate::cargo::Cargo,
        identity: &str,
    ) -> Result<Self> {
        let dir = cargo.work_dir(&format!("lib-{}", sys::short_hash(identity)))?;
        let mut batch = Batch::default();
        batch.push(
            "rustc-link-search",
            &format!("native={}", paths::text(&dir)?),
        );
        Ok(Self {
            cx,
            cargo,
            dir,
            batch,
            named_with_modifiers: Vec::new(),
        })
    }

    fn archive_path(&self, stem: &str) -> PathBuf {
        self.dir.join(self.cx.target.archive_name(stem))
    }

    fn was_named_with_modifiers(&self, path: &PathBuf) -> bool {
        self.named_with_modifiers.contains(path) || sys::lock(&NAMED_WITH_MODIFIERS).contains(path)
    }

    fn name_once(&mut self, kind: &str, stem: &str) {
        let path = self.archive_path(stem);
        if !self.was_named_with_modifiers(&path) {
            self.batch.push("rustc-link-lib", &format!("{kind}={stem}"));
            self.named_with_modifiers.push(path);
        }
    }

    /// Archives are named with no kind: `static=` would copy them into the rlib, and `-bundle` cannot be repeated.
    pub(super) fn archive(&mut self, archive: &Path, whole: bool) -> Result<()> {
        let name = paths::name_of(archive);
        let stem = name
            .strip_suffix(".lib")
            .or(name
                .strip_prefix("lib")
                .and_then(|name| name.strip_suffix(".a")))
            .unwrap_or(name);
        let whole_stem = format!("{stem}_whole");
        if whole {
            files::link(archive, &self.archive_path(&whole_stem))?;
            self.name_once("static:+whole-archive,-bundle", &whole_stem);
        }
        if self.was_named_with_modifiers(&self.archive_path(&whole_stem)) {
            // Earlier lines may name the plain archive, whose objects would then be there twice.
            return files::write(&self.archive_path(stem), write::EMPTY_ARCHIVE);
        }
        self.batch.push("rustc-link-lib", stem);
        files::link(archive, &self.archive_path(stem))
    }

    pub(super) fn shared(
        &mut self,
        finder: Finder,
        library: &'static LibraryInfo,
        path: &Path,
    ) -> Result<()> {
        let target = &self.cx.target;
        let stem = library.shared_stem(target);
        let mut file_names = vec![paths::name_of(path).to_owned()];
        if target.is_windows() {
            self.import_library(finder, library, path)?;
        } else {
            file_names.extend(
                object::elf::dynamic(path)
                    .soname
                    .filter(|soname| !soname.contains('/')),
            );
            file_names.push(file_names::plain_shared_name(target, stem));
        }
        for name in file_names {
            files::link(path, &self.dir.join(name))?;
        }
        for companion in needs::companions(library, target, path) {
            files::link(&companion, &self.dir.join(paths::name_of(&companion)))?;
        }
        self.batch.push(
            "rustc-link-lib",
            &format!(
                "dylib={}",
                if target.is_windows() {
                    library.name
                } else {
                    stem
                }
            ),
        );
        Ok(())
    }

    /// Most Windows wheels have a DLL and no import library.
    fn import_library(
        &self,
        finder: Finder,
        library: &'static LibraryInfo,
        dll: &Path,
    ) -> Result<()> {
        let staged = self.archive_path(library.name);
        match finder.quietly().import_library(library) {
            Ok(found) => files::link(found.path(), &staged),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                stand_in::import_library(self.cx, dll, &staged)
            }
            Err(error) => Err(error),
        }
    }

    /// On Linux the file that stands for the driver is staged as `libcuda.a`. Linkers go by its content, and no loader
    /// looks for that name.
    pub(super) fn driver(&mut self, finder: Finder, library: &'static LibraryInfo) -> Result<()> {
        let target = &self.cx.target;
        let (stem, staged) = self.name_driver(library);
        if target.is_windows() {
            return match finder.import_library(library) {
                Ok(found) => files::link(found.path(), &staged),
                Err(missing) => stand_in::import_library(
                    self.cx,
                    parts::driver(self.cx, library).or(Err(missing))?.path(),
                    &staged,
                ),
            };
        }
        let mut stubs = finder.toolkit.dirs.lib.iter().map(|dir| {
            dir.join("stubs")
                .join(file_names::plain_shared_name(target, stem))
        });
        if let Some(stub) =
            stubs.find(|stub| object::check(stub, Kind::Shared, target.platform).is_ok())
        {
            return files::link(&stub, &staged);
        }
        match stand_in::driver_stub(finder, library) {
            Ok(stub) => files::write(&staged, &stub),
            Err(missing) => files::link(
                parts::driver(self.cx, library).or(Err(missing))?.path(),
                &staged,
            ),
        }
    }

    pub(super) fn installed_driver(&mut self, library: &LibraryInfo, path: &Path) -> Result<()> {
        self.cargo.watch_installed(path)?;
        let (_, staged) = self.name_driver(library);
        if self.cx.target.is_windows() {
            stand_in::import_library(self.cx, path, &staged)
        } else {
            files::link(path, &staged)
        }
    }

    fn name_driver(&mut self, library: &LibraryInfo) -> (&'static str, PathBuf) {
        let stem = if self.cx.target.is_windows() {
            library.name
        } else {
            library.stem
        };
        self.batch.push("rustc-link-lib", &format!("dylib={stem}"));
        (stem, self.archive_path(stem))
    }

    /// What NVIDIA's static libraries need from the system.
    pub(super) fn system_libraries(&mut self, unusual: &mut dyn Iterator<Item = &str>) {
        for name in unusual.map(str::to_owned).chain(system_libraries(self.cx)) {
            self.batch.push("rustc-link-lib", &name);
        }
    }

    /// rustc copies such an archive into the crate, and no two in a link may have one name.
    fn own_archive(&mut self, purpose: &str, content: &dyn Fn(&str) -> Vec<u8>) -> Result<()> {
        let unique = format!(
            "cuda_build_{purpose}_{}",
            sys::short_hash(&self.dir.to_string_lossy())
        );
        files::write(&self.archive_path(&unique), &content(&unique))?;
        self.name_once("static:+whole-archive", &unique);
        Ok(())
    }

    /// See [`write::constructor_runner`].
    pub(super) fn constructor_runner(&mut self) -> Result<()> {
        if self.cx.target.platform
            != (Platform {
                cpu: Cpu::X86_64,
                os: Os::Linux,
            })
        {
            return Ok(());
        }
        self.own_archive("constructors", &|_| write::constructor_runner())
    }

    /// Adds the archive that makes a link fail if another crate brings one with another identity.
    pub(super) fn finish_with_marker(mut self, identity: &str) -> Result<Batch> {
        let (platform, value) = (
            self.cx.target.platform,
            format!("cuda_toolkit_{}", sys::short_hash(identity)),
        );
        self.own_archive("toolkit", &|unique| {
            write::exclusive_marker(platform, MIXED_TOOLKITS, &value, unique)
        })?;
        Ok(self.finish())
    }

    pub(super) fn finish(mut self) -> Batch {
        sys::lock(&NAMED_WITH_MODIFIERS).append(&mut self.named_with_modifiers);
        self.batch
    }
}

/// The C++ library, which `CXXSTDLIB` names as it does for `cc`, and the C library's parts.
pub(crate) fn system_libraries(cx: &Context) -> Vec<String> {
    if cx.target.is_windows() {
        return words::owned(["user32", "ws2_32"]);
    }
    let cxx = cx
        .setting("CXXSTDLIB")
        .map_or_else(|| "stdc++".to_owned(), |setting| setting.value);
    words::owned([
        cxx.lines().next().unwrap_or_default(),
        "dl",
        "rt",
        "pthread",
        "m",
    ])
}
