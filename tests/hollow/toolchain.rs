//! The choice and the checks of compilers, with scripts that stand in for them.

use cuda_build::ErrorKind::{BadSetting, CompilerFailed, Incompatible, NotFound};

use crate::support::*;

const HOST: (&str, &str) = ("PATH", "@host");

/// A toolkit that takes gcc up to 12, and a gcc of each of these majors.
fn machine(compilers: &[(&str, u32)]) -> Tree {
    let tree = Tree::new();
    tree.installer("opt/cuda", (12, 4));
    tree.write(
        "opt/cuda/include/crt/host_config.h",
        "#if __GNUC__ > 12\n#error\n#endif\n",
    );
    for (name, major) in compilers {
        tree.script(
            &format!("host/{name}"),
            &format!("echo '#define __GNUC__ {major}'"),
        );
    }
    tree
}

fn host_compiler(tree: &Tree, variables: &[(&str, &str)]) -> cuda_build::Result<String> {
    let defines = tree
        .probe(&[&[HOST], variables].concat())?
        .cmake_defines()?;
    Ok(defines
        .into_iter()
        .find(|(name, _)| name == "CMAKE_CUDA_HOST_COMPILER")
        .unwrap()
        .1)
}

#[test]
fn a_skewed_or_broken_compiler_stops_only_compiling() {
    let tree = machine(&[("g++", 12)]);
    assert!(host_compiler(&tree, &[]).is_ok());
    tree.tool("opt/cuda/bin/ptxas", (12, 2));
    assert_refused(
        host_compiler(&tree, &[]),
        Incompatible,
        &["12.2.7", "cuda-nvcc-12-4"],
    );
    tree.remove("opt/cuda/bin/nvcc");
    tree.files("opt/cuda/bin", "nvcc");
    assert_refused(host_compiler(&tree, &[]), CompilerFailed, &["does not run"]);
    tree.probe(&[]).unwrap().link(["cudart"]).unwrap();
}

#[cfg(feature = "kernels")]
#[test]
fn cudadevrt_must_not_be_newer_than_nvlink() {
    let tree = machine(&[("g++", 12)]);
    tree.tool("opt/cuda/bin/nvlink", (12, 2));
    let compiled = tree
        .probe(&[HOST])
        .unwrap()
        .kernels()
        .file(tree.write("k.cu", ""))
        .relocatable(true)
        .compile("k");
    assert_refused(compiled, Incompatible, &["nvlink 12.2.7", "cudadevrt 12.4"]);
}

#[test]
fn a_host_compiler_that_is_too_new_gives_way_to_an_older_one() {
    let tree = machine(&[("g++", 14), ("g++-11", 11), ("g++-12", 12), ("g++-13", 13)]);
    assert_eq!(host_compiler(&tree, &[]).unwrap(), tree.text("host/g++-12"));
    for variable in [
        ("NVCC_CCBIN", "g++-11"),
        ("CUDAHOSTCXX", "@host/g++-11"),
        ("CXX", "ccache g++-11"),
        ("NVCC_PREPEND_FLAGS", "-O1 -ccbin=g++-11"),
    ] {
        assert_eq!(
            host_compiler(&tree, &[variable]).unwrap(),
            tree.text("host/g++-11"),
            "{variable:?}"
        );
    }
    assert_refused(
        host_compiler(&tree, &[("CXX", "g++-13")]),
        Incompatible,
        &["up to 12", "CXX"],
    );
    assert_refused(
        host_compiler(&tree, &[("NVCC_CCBIN", "gone")]),
        BadSetting,
        &["NVCC_CCBIN"],
    );
    assert_refused(
        host_compiler(&machine(&[("g++", 14)]), &[]),
        Incompatible,
        &["gcc up to 12", "gcc 14", "g++-12"],
    );
    assert_refused(
        host_compiler(&machine(&[]), &[]),
        NotFound,
        &["apt install g++"],
    );
}

#[test]
fn cmake_gets_architectures_only_when_they_are_chosen() {
    let tree = machine(&[("g++", 12)]);
    let archs = |list| {
        let defines = tree
            .probe(&[HOST, ("CUDAARCHS", list)])
            .unwrap()
            .cmake_defines()
            .unwrap();
        defines
            .into_iter()
            .find(|(name, _)| name == "CMAKE_CUDA_ARCHITECTURES")
            .map(|(_, value)| value)
    };
    assert_eq!(
        [archs(""), archs("sm_90a, 8.0-real")],
        [None, Some("80-real;90a".to_owned())]
    );
}

#[cfg(feature = "kernels")]
#[test]
fn msvc_gets_the_c_runtime_that_rust_uses() {
    let tree = Tree::new();
    tree.headers("cuda/include", (12, 4));
    tree.files("cuda", "lib/x64/cudart_static.lib");
    tree.tool("cuda/bin/nvcc.exe", (12, 4));
    tree.script("host/cl.exe", "");
    for (features, flag) in [
        ("sse2", "-Xcompiler=/MD"),
        ("crt-static,sse2", "-Xcompiler=/MT"),
    ] {
        let variables = [
            HOST,
            ("HOST", WINDOWS),
            ("TARGET", WINDOWS),
            ("CUDA_PATH", "@cuda"),
            ("CARGO_CFG_TARGET_FEATURE", features),
        ];
        let command = format!(
            "{:?}",
            tree.probe(&variables)
                .unwrap()
                .kernels()
                .nvcc_command()
                .unwrap()
        );
        assert_has(&command, &[flag, "cl.exe"]);
        assert!(!command.contains("fPIC"));
    }
}
