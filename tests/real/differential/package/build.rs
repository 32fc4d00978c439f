// The build script of the package under test.

use std::fs;

use cuda_build::{Compiler, Config};

include!("settings.rs");

fn main() -> cuda_build::Result<()> {
    println!("cargo::rerun-if-changed=flags.txt");
    let flags = fs::read_to_string("flags.txt")?;

    let mut kernels = Config::new().probe()?.kernels();
    kernels.dir("k").flags(FIXED_FLAGS).flags(flags.lines());
    for dir in INCLUDE_DIRS {
        kernels.include(dir);
    }
    if OUTPUT == "NvrtcPtx" {
        kernels.compiler(Compiler::Nvrtc);
    }

    fs::write("../started", "")?;
    let mut items = String::new();
    if OUTPUT == "Object" {
        kernels.compile("kernels")?;
    } else {
        items += r#"include!(concat!(env!("OUT_DIR"), "/ptx.rs"));"#;
        for path in kernels.module("ptx.rs").ptx()? {
            let name = path.file_stem().unwrap().to_str().unwrap().to_uppercase();
            items += &format!("pub static MARKED_{name}: [u8; 4096] = marked({name});");
        }
    }
    fs::write(cuda_build::out_dir()?.join("items.rs"), items)?;
    Ok(())
}
