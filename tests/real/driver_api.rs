//! The generated table against the C++ compiler's view of `cuda.h`, and against the real driver's exports.

use std::collections::BTreeMap;

use cuda_build::ErrorKind::{BadSetting, UnknownName};

use crate::support::*;

const TOOLKITS: [&str; 3] = ["wheels-11.8", "wheels-12.9", "wheels-13.0"];

/// Each generated function with its typedef.
fn typedefs(source: &str) -> BTreeMap<&str, &str> {
    let items = source.split("/// Calls the driver's `").skip(1);
    items
        .filter_map(|item| {
            Some((
                item.split_once("fn ")?.1.split('(').next()?,
                item.split('`').next()?,
            ))
        })
        .collect()
}

#[test]
fn every_name_has_the_signature_that_cuda_h_gives_it() {
    for name in TOOLKITS {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        let source = cuda.driver_api().generate().unwrap();
        let functions = typedefs(&source);
        assert!(functions.len() > 350, "{name} has {}", functions.len());
        let assertion = |(name, typedef): (&&str, &&str)| {
            format!("static_assert(std::is_same<decltype(&{name}), {typedef}>::value, \"\");\n")
        };
        let check = format!(
            "#include <type_traits>\n#include <cudaTypedefs.h>\n{}",
            functions.iter().map(assertion).collect::<String>()
        );
        let include = cuda.header_dir("cuda").unwrap();
        succeed(
            clean_command("g++")
                .args(["-fsyntax-only", "-w", "-I"])
                .arg(include.path())
                .arg(tree.write("check.cpp", check)),
        );
    }
}

#[test]
fn unknown_names_and_versions_are_explained() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    assert_refused(
        cuda.driver_api().functions(["cuMemAloc"]).generate(),
        UnknownName,
        &["`cuMemAlloc`"],
    );
    assert_refused(
        cuda.driver_api().pin("cuMemAlloc", 1000).generate(),
        BadSetting,
        &["[2000, 3020]"],
    );
    let source = cuda
        .driver_api()
        .functions(["cuCtxGetDevice", "cuCtxGetDevice_v2", "cuMemcpy_ptds"])
        .generate()
        .unwrap();
    assert_eq!(
        Vec::from_iter(typedefs(&source).into_values()),
        [
            "PFN_cuCtxGetDevice_v2000",
            "PFN_cuCtxGetDevice_v13000",
            "PFN_cuMemcpy_v7000_ptds"
        ]
    );
}

/// Prints the name under which the driver exports each resolved address.
const PROGRAM: &str = r#"
    #[allow(warnings)] mod all { include!(concat!(env!("OUT_DIR"), "/all.rs")); }
    #[allow(warnings)] mod threaded { include!(concat!(env!("OUT_DIR"), "/threaded.rs")); }
    #[allow(warnings)] mod few { include!(concat!(env!("OUT_DIR"), "/few.rs")); }
    fn main() -> cuda_build::Result<()> {
        let (mut version, mut context) = (0, std::ptr::null_mut());
        unsafe { println!("{:?} {:?} {version}", few::cuDriverGetVersion(&mut version)?, few::cuCtxCreate(&mut context, 0, 0)?) };
        let exports = std::env::var("EXPORTS").unwrap();
        let driver = cuda_build::runtime::load("cuda")?;
        let exports: Vec<_> = exports.lines().filter_map(|name| Some((driver.address(name).ok()?, name))).collect();
        for (table, functions) in [("all", &all::FUNCTIONS[..]), ("threaded", &threaded::FUNCTIONS[..])] {
            for (name, function) in functions {
                match function.address() {
                    Ok(address) => println!("{table} {name} {}", exports.iter().find(|export| export.0 == address).map_or("?", |export| export.1)),
                    Err(error) => assert!(function.version() > 12020, "{error}"),
                }
            }
        }
        Ok(())
    }"#;

#[test]
fn one_source_builds_everywhere_and_each_address_is_the_export_that_c_would_call() {
    let tree = Tree::new();
    let script = r#"let (cuda, out) = (cuda.probe()?, cuda_build::out_dir()?);
        cuda.driver_api().write_to_file(out.join("all.rs"))?;
        cuda.driver_api().per_thread_default_stream(true).write_to_file(out.join("threaded.rs"))?;
        cuda.driver_api().functions(["cuDriverGetVersion"]).pin("cuCtxCreate", 3020).write_to_file(out.join("few.rs"))?;"#;
    tree.package("table", script, &package::runtime_dependency());
    tree.write("table/src/main.rs", PROGRAM);
    let exports = succeed(
        clean_command("nm")
            .args(["-D", "--defined-only", "-j"])
            .arg(driver_dir().join("libcuda.so.1")),
    );
    for name in TOOLKITS {
        let printed = succeed(
            tree.cargo("table", installed(name), "run -q")
                .env("LD_LIBRARY_PATH", driver_dir())
                .env("EXPORTS", &exports),
        );
        let include = tree.real(name, &[]).header_dir("cuda").unwrap();
        assert_eq!(
            printed.lines().next(),
            Some("cudaError_enum(0) cudaError_enum(3) 12020")
        );
        for (table, define) in [
            ("all ", "-DLEGACY"),
            ("threaded ", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"),
        ] {
            let resolved: Vec<(&str, &str)> = printed
                .lines()
                .filter_map(|line| line.strip_prefix(table)?.split_once(' '))
                .collect();
            assert!(resolved.len() > 350, "{printed}");
            let names: String = resolved
                .iter()
                .map(|(name, _)| format!("{name}\n"))
                .collect();
            let source = tree.write("names.c", format!("#include <cuda.h>\nNAMES\n{names}"));
            let expanded = succeed(
                clean_command("gcc")
                    .args(["-E", "-P", define, "-I"])
                    .arg(include.path())
                    .arg(source),
            );
            let expected = expanded
                .split_once("NAMES\n")
                .unwrap()
                .1
                .lines()
                .map(str::trim);
            // That one is an inline function of the header, and no export.
            let expected = expected.map(|name| {
                name.replace("cuGetProcAddress_v2_ptsz", "cuGetProcAddress_v2")
                    .replace("cuGetProcAddress_ptsz", "cuGetProcAddress")
            });
            let wrong: Vec<_> = resolved
                .iter()
                .zip(expected)
                .filter(|((_, export), expected)| export != expected)
                .collect();
            assert!(wrong.is_empty(), "{name} {table}{wrong:?}");
        }
    }
    assert!(
        !succeed(
            clean_command("readelf")
                .arg("-d")
                .arg(package::target_dir().join("debug/table"))
        )
        .contains("libcuda")
    );
    assert_has(
        &fail(&mut tree.cargo("table", installed(TOOLKITS[2]), "run -q")),
        &["driver is not installed"],
    );
}
