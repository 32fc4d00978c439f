//! A temporary directory that stands for a machine.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_build::{Config, Environment, Toolkit};

use super::{LINUX, installed, succeed};

pub(crate) struct Tree {
    root: PathBuf,
    _deleted_on_drop: Option<tempfile::TempDir>,
}

/// The first bytes of a library for the platform that its path suggests.
fn hollow_content(path: &str) -> Vec<u8> {
    let mut elf = b"\x7fELF\x02\x01\x01".to_vec();
    elf.resize(64, 0);
    elf[18] = if path.contains("sbsa") || path.contains("aarch64") {
        183
    } else {
        62
    };
    let archive = |member: &[u8]| {
        [
            format!("!<arch>\n{:48}{:<10}`\n", "a.o/", member.len()).as_bytes(),
            member,
        ]
        .concat()
    };
    match Path::new(path).extension().and_then(OsStr::to_str) {
        Some("h" | "bc") => b"// hollow\n".to_vec(),
        Some("a") => archive(&elf),
        Some("lib") => archive(b"\x64\x86\0\0"),
        Some("dll" | "exe") => [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0\x64\x86"].concat(),
        _ => elf,
    }
}

impl Tree {
    /// Its path has a space, as people's do.
    pub(crate) fn new() -> Self {
        let dir = tempfile::Builder::new()
            .prefix("cuda build ")
            .tempdir()
            .unwrap();
        Self {
            root: dir.path().to_owned(),
            _deleted_on_drop: Some(dir),
        }
    }

    /// The tree of another process.
    pub(crate) fn borrowed(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            _deleted_on_drop: None,
        }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    pub(crate) fn text(&self, relative: &str) -> String {
        self.path(relative).to_str().unwrap().to_owned()
    }

    fn place_for(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.place_for(relative);
        if path.is_symlink() {
            fs::remove_file(&path).unwrap();
        }
        fs::write(&path, content).unwrap();
        path
    }

    /// Another process writes the file: one that we held open while a thread forked could not be run.
    pub(crate) fn script(&self, relative: &str, body: &str) -> PathBuf {
        let (text, path) = (
            self.write("script.txt", format!("#!/bin/sh\n{body}\n")),
            self.place_for(relative),
        );
        succeed(Command::new("install").args([&text, &path]));
        path
    }

    pub(crate) fn link(&self, relative: &str, target: impl AsRef<Path>) -> PathBuf {
        let path = self.place_for(relative);
        let _ = fs::remove_file(&path);
        symlink(target, &path).unwrap();
        path
    }

    pub(crate) fn remove(&self, relative: &str) {
        fs::remove_file(self.path(relative)).unwrap();
    }

    /// Hollow files in one directory, with spaces between their names.
    pub(crate) fn files(&self, dir: &str, names: &str) {
        for path in names.split_whitespace().map(|name| format!("{dir}/{name}")) {
            self.write(&path, hollow_content(&path));
        }
    }

    pub(crate) fn headers(&self, dir: &str, (major, minor): (u32, u32)) {
        let number = major * 1000 + minor * 10;
        self.write(
            &format!("{dir}/cuda.h"),
            format!("#ifndef H\n#define CUDA_VERSION {number}\n#endif\n"),
        );
        self.write(
            &format!("{dir}/cuda_runtime_api.h"),
            format!("#define CUDART_VERSION  {number}\n"),
        );
        self.files(dir, "cuda_runtime.h nvrtc.h crt/host_config.h");
    }

    pub(crate) fn libraries(&self, dir: &str, (major, minor): (u32, u32)) {
        for stem in ["cudart", "nvrtc"] {
            let full = format!("lib{stem}.so.{major}.{minor}.7");
            self.files(dir, &full);
            self.link(&format!("{dir}/lib{stem}.so.{major}"), &full);
            self.link(&format!("{dir}/lib{stem}.so"), &full);
        }
        self.files(dir, "libcudart_static.a libcudadevrt.a libculibos.a");
    }

    pub(crate) fn tool(&self, relative: &str, (major, minor): (u32, u32)) {
        self.script(
            relative,
            &format!("echo 'Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.7'"),
        );
    }

    pub(crate) fn compiler(&self, dir: &str, release: (u32, u32)) {
        for name in ["nvcc", "ptxas", "nvlink"] {
            self.tool(&format!("{dir}/{name}"), release);
        }
        self.write(&format!("{dir}/nvcc.profile"), "");
    }

    /// A hollow toolkit as NVIDIA's installer lays it out.
    pub(crate) fn installer(&self, root: &str, release: (u32, u32)) -> PathBuf {
        self.headers(&format!("{root}/targets/x86_64-linux/include"), release);
        self.libraries(&format!("{root}/targets/x86_64-linux/lib"), release);
        self.link(&format!("{root}/include"), "targets/x86_64-linux/include");
        self.link(&format!("{root}/lib64"), "targets/x86_64-linux/lib");
        self.compiler(&format!("{root}/bin"), release);
        self.files(root, "nvvm/libdevice/libdevice.10.bc");
        self.path(root)
    }

    /// A working toolkit in the installer's layout, from conda's files.
    pub(crate) fn real_installer(&self, root: &str) -> PathBuf {
        let (conda, path) = (
            installed("conda-12.9"),
            self.place_for(&format!("{root}/bin")),
        );
        let path = path.parent().unwrap();
        succeed(
            Command::new("cp")
                .arg("-rs")
                .args(["bin", "nvvm", "targets"].map(|dir| conda.join(dir)))
                .arg(path),
        );
        // nvcc finds its toolkit from its own real path.
        succeed(
            Command::new("cp")
                .arg("--remove-destination")
                .args([conda.join("bin/nvcc"), path.join("bin")]),
        );
        self.link(&format!("{root}/include"), "targets/x86_64-linux/include");
        self.link(&format!("{root}/lib64"), "targets/x86_64-linux/lib");
        path.to_owned()
    }

    /// A driver for CUDA 13.0 that reports GPUs of these compute capabilities, and can do nothing else.
    pub(crate) fn mock_driver(&self, dir: &str, capabilities: &[u32]) {
        let source = format!(
            "#include <string.h>
            static const int gpus[] = {{ {} }};
            int cuInit(unsigned flags) {{ return 0; }}
            int cuDriverGetVersion(int *version) {{ *version = 13000; return 0; }}
            int cuDeviceGetCount(int *count) {{ *count = sizeof gpus / sizeof *gpus; return 0; }}
            int cuDeviceGet(int *device, int ordinal) {{ *device = ordinal; return 0; }}
            int cuDeviceGetName(char *name, int size, int device) {{ strncpy(name, \"Mock\", size); return 0; }}
            int cuDeviceGetAttribute(int *value, int which, int device) {{
                *value = which == 75 ? gpus[device] / 10 : which == 76 ? gpus[device] % 10 : 0;
                return 0;
            }}",
            capabilities.iter().map(|capability| format!("{capability},")).collect::<String>()
        );
        let (source, library) = (
            self.write("driver.c", source),
            self.place_for(&format!("{dir}/libcuda.so.1")),
        );
        succeed(
            Command::new("gcc")
                .args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o"])
                .args([library, source]),
        );
    }

    pub(crate) fn wheel_record(&self, site: &str, name_and_version: &str) {
        self.write(&format!("{site}/{name_and_version}.dist-info/METADATA"), "");
    }

    /// A build script's view of this tree as the whole machine.
    pub(crate) fn config(&self, variables: &[(&str, &str)]) -> Config {
        let mut environment = Environment::empty()
            .system_root(self.path(""))
            .var("HOST", LINUX)
            .var("TARGET", LINUX);
        fs::create_dir_all(self.path("out")).unwrap();
        environment = environment.var("OUT_DIR", self.path("out"));
        for (name, value) in variables {
            environment = environment.var(name, value.replace('@', &format!("{}/", self.text(""))));
        }
        let mut config = Config::new();
        config.environment(environment).cargo_metadata(false);
        config
    }

    /// In a value, `@` stands for the tree's root.
    pub(crate) fn probe(&self, variables: &[(&str, &str)]) -> cuda_build::Result<Toolkit> {
        self.config(variables).probe()
    }

    /// A real toolkit, with the machine's compilers and this tree's `out` directory.
    pub(crate) fn real(&self, name: &str, variables: &[(&str, &str)]) -> Toolkit {
        let root = installed(name);
        self.probe(
            &[
                &[
                    ("CUDA_PATH", root.to_str().unwrap()),
                    ("PATH", "/usr/bin:/bin"),
                ],
                variables,
            ]
            .concat(),
        )
        .unwrap()
    }
}
