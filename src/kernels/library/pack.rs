//! From objects to the static library, by way of the cache and the device link.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::device_link::DeviceLink;
use super::{archiver, private_runtime};
use crate::cargo::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::backend::usage;
use crate::kernels::cache::Cache;
use crate::kernels::cache::digest::{self, Digest};
use crate::kernels::call::Call;
use crate::kernels::jobs::Runner;
use crate::object;
use crate::sys::{files, paths};
use crate::toolchain::Nvcc;

/// Host code reaches its data by signed 32-bit offsets, and the device code lies in between.
const DEVICE_CODE_LIMIT: u64 = 1 << 31;

/// The sections of a host object that hold finished and relocatable device code.
const DEVICE_CODE_SECTIONS: [&str; 2] = [".nv_fatbin", "__nv_relfatbin"];

/// What a library is made of.
pub(super) struct Library<'a> {
    pub name: &'a str,
    pub nvcc: &'a Nvcc,
    pub objects: &'a [PathBuf],
    pub device_link: Option<&'a DeviceLink>,
}

impl Library<'_> {
    /// Brings `archive` up to date. What the device link printed is kept in `objects_dir`.
    pub(super) fn update(
        &self,
        call: &Call,
        runner: &mut Runner,
        cache: &Cache,
        archive: &Path,
        objects_dir: &Path,
    ) -> Result<()> {
        let description = self.describe(call.build, cache)?;
        let key =
            |part: &str| -> Digest { digest::of_bytes(format!("{part} {description}").as_bytes()) };
        let link_log = objects_dir.join("device-link.log");

        let is_cached =
            cache.restore(key("archive"), archive) && cache.restore(key("log"), &link_log);
        if !is_cached {
            // Nothing else of this call can go on meanwhile, so it goes ahead of other calls' jobs.
            runner.run_all(&[Duration::MAX], &|_, job| {
                let scratch = cache.scratch_dir()?;
                let packed = self.pack(call, scratch.path(), job.stop)?;
                let log = scratch.path().join("device-link.log");
                files::write(&log, packed.printed.as_bytes())?;
                cache.publish(key("log"), &log, &link_log)?;
                cache.publish(key("archive"), &packed.archive, archive)
            })?;
        }

        if let Some(device_link) = self.device_link {
            let printed = fs::read_to_string(&link_log).unwrap_or_default();
            let (messages, mut kernels) = usage::parse(&printed);
            if let Some(arch) = device_link.only_arch() {
                for kernel in &mut kernels {
                    kernel.arch.clone_from(&arch);
                }
            }
            let name = Path::new(paths::name_of(archive));
            call.log.warnings(&call.build.cargo, &messages);
            call.log.usage(name, &kernels, device_link.reporter());
        }
        Ok(())
    }

    /// All that decides the bytes of the library.
    fn describe(&self, build: &Build, cache: &Cache) -> Result<String> {
        let version = env!("CARGO_PKG_VERSION");
        let mut description = format!("{version} {} {}", build.cx.target.triple, self.name);
        for setting in [
            archiver::setting(&build.cx, "AR"),
            archiver::setting(&build.cx, "ARFLAGS"),
            private_runtime::objcopy_setting(build),
        ] {
            let value = setting.map(|setting| setting.value);
            description += &format!(" {value:?}");
        }
        let mut inputs = self.objects.to_vec();
        if let Some(device_link) = self.device_link {
            description += &cache.portable(&device_link.describe(build)?);
            description += &private_runtime::suffix(build, self.name).unwrap_or_default();
            inputs.extend(device_link.other_inputs());
        }
        for input in &inputs {
            description += &format!(" {} {:x}", paths::name_of(input), cache.file_digest(input)?);
        }
        Ok(description)
    }

    fn pack(&self, call: &Call, scratch: &Path, stop: &AtomicBool) -> Result<Packed> {
        let build = call.build;
        let mut members = self.objects.to_vec();
        let mut printed = String::new();
        if let Some(device_link) = self.device_link {
            call.progress(&format!("device-linking {}", self.name));
            let linked = scratch.join(format!("{}-dlink.o", self.name));
            printed = device_link.run(build, self.name, self.objects, &linked, stop)?;
            let parts = private_runtime::Parts {
                name: self.name,
                objects: self.objects,
                linked: &linked,
                device_link,
            };
            members = private_runtime::members(build, &parts, stop)?;
        }
        self.check_size(build, &members)?;
        let archive = scratch.join(build.cx.target.archive_name(self.name));
        archiver::pack(build, self.nvcc, &members, &archive, stop)?;
        Ok(Packed { archive, printed })
    }

    /// The linker would only list relocations that are out of range.
    fn check_size(&self, build: &Build, members: &[PathBuf]) -> Result<()> {
        let mut size = 0;
        for member in members {
            for section in DEVICE_CODE_SECTIONS {
                size += object::section_size(member, section).unwrap_or(0);
            }
        }
        if size < DEVICE_CODE_LIMIT {
            return Ok(());
        }
        let summary = format!(
            "the library {} holds {} MiB of device code",
            self.name,
            size >> 20
        );
        let error = Error::new(ErrorKind::Incompatible, summary)
            .note("a program with 2 GiB or more cannot be linked")
            .help("name fewer architectures in CUDAARCHS")
            .help("compress the code with `.flag(\"-Xfatbin=-compress-all\")`");
        build.cx.refuse(error)
    }
}

struct Packed {
    archive: PathBuf,
    /// By the device link.
    printed: String,
}
