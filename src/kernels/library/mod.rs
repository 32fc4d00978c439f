//! From objects to a linked static library, by way of the device link.

mod device_libraries;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;

use super::backend::nvcc::{self, Nvcc};
use super::cache::digest;
use super::library::device_libraries::DEVICE_CODE_SYMBOL;
use super::session::{Engine, Output, Session};
use super::{Cudart, Kernels, escape, flags, sources};
use crate::cargo::Batch;
use crate::discovery::usable;
use crate::error::{Error, ErrorKind, Result};
use crate::link::closure::Linkage;
use crate::parts::{Located, guard};
use crate::sys::{self, files, paths, patterns, process, words};
use crate::{catalog, link, object};

static NEVER: AtomicBool = AtomicBool::new(false);

/// Options that suit a compile, and that the device link refuses or would misread.
const NOT_FOR_DEVICE_LINK: [&str; 4] = ["-cudart", "--cudart", "-x", "--x"];

/// The name without `lib` and `.a`, as `cc` takes it too.
fn library_name<'a>(kernels: &Kernels, given: &'a str) -> Result<&'a str> {
    let name = given
        .strip_prefix("lib")
        .and_then(|name| name.strip_suffix(".a"))
        .unwrap_or(given);
    let refused = |why: String| {
        Err(Error::new(
            ErrorKind::BadSetting,
            format!("a kernel library cannot be named {given:?}"),
        )
        .note(why)
        .help("choose a name such as `my_kernels`"))
    };
    if !name.starts_with(words::is_identifier_char)
        || !name
            .chars()
            .all(|character| words::is_identifier_char(character) || "-.".contains(character))
    {
        return refused(
            "the name goes on the linker's command line, so it may hold only letters, digits, `_`, `-` and `.`"
                .to_owned(),
        );
    }
    let system = link::system_libraries(&kernels.build.cx);
    if catalog::library(name).is_ok()
        || ["c", "gcc", "gcc_s", "util"].contains(&name)
        || system.iter().any(|known| known == name)
    {
        return refused(format!(
            "the linker would take it for the real {name} library"
        ));
    }
    Ok(name)
}

pub(in crate::kernels) fn compile(kernels: &Kernels, name: &str) -> Result<()> {
    let (build, cx) = (&kernels.build, &kernels.build.cx);
    let (name, sources, out_dir) = (
        library_name(kernels, name)?,
        sources::collect(kernels)?,
        build.cargo.out_dir()?,
    );
    let session = Session::new(kernels, Output::Object)?;
    let cudadevrt = kernels
        .relocatable
        .then(|| build.finder().archive(catalog::library("cudadevrt")?))
        .transpose()?;
    if let Some(cudadevrt) = &cudadevrt {
        guard::device_runtime_fits(build.finder(), cudadevrt)?;
    }
    let dir = build.cargo.work_dir(&format!("objects-{name}"))?;
    let object = |source: &PathBuf| {
        let id = sys::short_hash(&session.recall.neutral(&source.to_string_lossy()));
        dir.join(format!(
            "{}-{}.o",
            &id[..8],
            sources::stem(source).replace(|character| !words::is_identifier_char(character), "_")
        ))
    };
    let objects: Vec<PathBuf> = sources.iter().map(object).collect();
    session.compile_all(&sources, &objects)?;
    if let Engine::Nvcc(nvcc) = &session.engine {
        Packer {
            session: &session,
            nvcc,
            name,
        }
        .update(
            &objects,
            cudadevrt.as_ref(),
            &out_dir.join(cx.target.archive_name(name)),
        )?;
    }

    let mut own = Batch::default();
    own.push(
        "rustc-link-search",
        &format!("native={}", paths::text(&out_dir)?),
    );
    own.push("rustc-link-lib", &format!("static={name}"));
    let runtime = match kernels.cudart {
        None => Some(Linkage::Default),
        Some(Cudart::Static) => Some(Linkage::Static),
        Some(Cudart::Shared) => Some(Linkage::Shared),
        Some(Cudart::None) => None,
    };
    let rest = link::lines_after_kernels(build, cudadevrt, runtime)?;
    build.cargo.emit(own);
    build.cargo.emit(rest);
    Ok(())
}

struct Packer<'a> {
    session: &'a Session<'a>,
    nvcc: &'a Nvcc,
    name: &'a str,
}

impl Packer<'_> {
    fn update(
        &self,
        objects: &[PathBuf],
        cudadevrt: Option<&Located>,
        archive: &Path,
    ) -> Result<()> {
        let (session, cx) = (self.session, &self.session.kernels.build.cx);
        let mut description = format!(
            "{:x} {} {:?}",
            session.key,
            self.name,
            ["AR", "ARFLAGS", "OBJCOPY"].map(|name| cx.setting(name).map(|setting| setting.value))
        );
        let libraries = cudadevrt
            .map(|_| session.device_libraries())
            .transpose()?
            .unwrap_or_default();
        let others = session
            .flag_files
            .iter()
            .map(Path::new)
            .chain(cudadevrt.map(Located::path));
        for input in objects
            .iter()
            .chain(&libraries)
            .map(PathBuf::as_path)
            .chain(others)
        {
            description += &format!(
                " {} {:?}",
                paths::name_of(input),
                session.recall.digests.of(paths::text(input)?)
            );
        }
        let key = digest::of_bytes(description.as_bytes());
        if session
            .recall
            .restore(key, archive, &session.scratch)
            .is_some()
        {
            return Ok(());
        }
        let mut members = objects.to_vec();
        if let Some(cudadevrt) = cudadevrt {
            session
                .kernels
                .build
                .cargo
                .progress(&format!("device-linking {}", self.name));
            let linked = self.device_link(&[objects, &libraries].concat(), cudadevrt.path())?;
            members = if cx.target.is_windows() {
                [members, vec![linked]].concat()
            } else {
                vec![self.merge(objects, &linked, &libraries, cudadevrt.path())?]
            };
        }
        let mut build = cc::Build::new();
        build
            .target(&cx.target.triple)
            .host(&cx.host.triple)
            .opt_level(3)
            .debug(false)
            .out_dir(&session.scratch)
            .cargo_metadata(false);
        let product = build
            .try_create_archive(self.name, &members)
            .map_err(|cause| {
                Error::new(
                    ErrorKind::CompilerFailed,
                    format!("cannot pack the library {}", self.name),
                )
                .note(cause.to_string())
                .help("install binutils, or name an archiver in AR")
            })?;
        let product = product.with_file_name(paths::name_of(archive));
        session
            .recall
            .publish(Some(key), &product, archive)
            .map(drop)
    }

    /// `nvlink` takes nothing new after cudadevrt, which `-l` flags would follow, so their libraries are among the inputs.
    fn device_link(&self, inputs: &[PathBuf], cudadevrt: &Path) -> Result<PathBuf> {
        let (session, kernels) = (self.session, self.session.kernels);
        let product = session.scratch.join(format!("{}-dlink.o", self.name));
        let mut arguments = self.nvcc.base_arguments(kernels)?;
        // nvlink makes only native code. Relocatable PTX stays in the objects, for the driver to link.
        let native: Vec<_> = session
            .archs
            .iter()
            .map(|arch| crate::toolchain::arch::Arch {
                real: true,
                ptx: kernels.lto && arch.ptx,
                ..*arch
            })
            .collect();
        arguments.extend(nvcc::code_options(&native, false));
        arguments.extend(kernels.lto.then(|| "-dlto".to_owned()));
        arguments.extend(flags::without(&kernels.flags, &NOT_FOR_DEVICE_LINK));
        // The wheels' nvcc looks for the library in a directory that they do not have.
        arguments.extend(words::owned(["-dlink", "--cudadevrt=none", "-o"]));
        for path in std::iter::once(product.as_path())
            .chain(inputs.iter().map(PathBuf::as_path))
            .chain([cudadevrt])
        {
            arguments.push(escape::checked_path(path)?.to_owned());
        }
        let mut command = self.nvcc.command(&arguments);
        if kernels.lto {
            self.lead_to_nvvm(&mut command)?;
        }
        self.nvcc.run(
            command,
            &format!("the device link of {} failed", self.name),
            &product,
            &NEVER,
        )?;
        Ok(product)
    }

    /// `nvlink` optimises with `lib64/libnvvm.so` beside the directory of libdevice, and the wheels keep it elsewhere.
    /// Only without its profile does `nvcc` let that directory be moved.
    fn lead_to_nvvm(&self, command: &mut Command) -> Result<()> {
        let build = &self.session.kernels.build;
        if build.cx.host.is_windows() {
            return Ok(());
        }
        let bin = paths::dir_of(&paths::resolved(build.compiler()?.path())).to_owned();
        if !patterns::ends_with(&bin, "nvidia/cu##/bin") {
            return Ok(());
        }
        let Some(nvvm) = usable::shared_in(
            &build.cx.host,
            &[bin.with_file_name("lib")],
            "nvvm",
            None,
            &mut Vec::new(),
        ) else {
            return Ok(());
        };
        let (libdevice, lib) = (
            self.session.scratch.join("libdevice"),
            self.session.scratch.join("lib64"),
        );
        files::link(
            paths::dir_of(build.finder().bitcode("device", None)?.path()),
            &libdevice,
        )?;
        files::create_dir(&lib)?;
        files::link(&nvvm, &lib.join("libnvvm.so"))?;
        let path = build.cx.undeclared("PATH").unwrap_or_default();
        let dirs: Vec<PathBuf> = std::iter::once(bin)
            .chain(std::env::split_paths(&path))
            .collect();
        command
            .env("PATH", paths::joined(&dirs)?)
            .args(["-noprof", "-ldir"])
            .arg(libdevice);
        for dir in crate::toolchain::headers::dirs_for_compiler(&build) {
            command.arg(escape::include_option(&dir)?);
        }
        Ok(())
    }

    /// Each device link registers cudadevrt under the same symbol. So that several can be in one program, each gets a
    /// private copy: all is merged into one object, in which what the device link and cudadevrt define is made local.
    fn merge(
        &self,
        objects: &[PathBuf],
        linked: &Path,
        libraries: &[PathBuf],
        cudadevrt: &Path,
    ) -> Result<PathBuf> {
        let (scratch, cx) = (&self.session.scratch, &self.session.kernels.build.cx);
        let (merged, list, product) = (
            scratch.join("merged.o"),
            scratch.join("private"),
            scratch.join(format!("{}.o", self.name)),
        );
        let failed = format!("cannot merge the objects of {}", self.name);
        let mut linker = self.nvcc.tool(&self.nvcc.host.path);
        linker
            .args(&self.nvcc.host.flags)
            .args(["-r", "-nostdlib", "-o"])
            .arg(&merged)
            .args(objects)
            .arg(linked)
            .args(libraries)
            .arg(cudadevrt);
        self.nvcc.run(linker, &failed, &merged, &NEVER)?;

        let mut private = vec![format!("{DEVICE_CODE_SYMBOL}*")];
        for file in [linked, cudadevrt] {
            private.extend(object::strong_definitions(file).ok_or_else(|| {
                Error::new(ErrorKind::CompilerFailed, &failed)
                    .note(format!("{} is not ELF", file.display()))
            })?);
        }
        files::write(&list, (private.join("\n") + "\n").as_bytes())?;
        let of_compiler = || {
            let mut command = self.nvcc.tool(&self.nvcc.host.path);
            command.arg("-print-prog-name=objcopy");
            process::ask(command, process::PATIENCE).map(|answer| answer.text.trim().to_owned())
        };
        let objcopy = cx
            .setting("OBJCOPY")
            .map_or_else(of_compiler, |setting| Ok(setting.value))?;
        let mut command = self.nvcc.tool(Path::new(&objcopy));
        command
            .args(["--wildcard", "--localize-symbols"])
            .args([&list, &merged, &product]);
        self.nvcc
            .run(command, &failed, &product, &NEVER)
            .map_err(|error| error.help("install binutils, or name its objcopy in OBJCOPY"))?;
        Ok(product)
    }
}
