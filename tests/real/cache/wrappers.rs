//! A wrapper can save time, and can never cost a result.

use super::*;

#[test]
fn ccache_and_sccache_give_fresh_code() {
    let sccache = installed("sccache").join("bin/sccache");
    for wrapper in ["ccache", sccache.to_str().unwrap()] {
        let tree = project();
        let variables = [
            ("CCACHE_DIR", "@wrapper"),
            ("SCCACHE_DIR", "@wrapper"),
            ("SCCACHE_SERVER_UDS", "@socket"),
            ("SCCACHE_IDLE_TIMEOUT", "10"),
            ("HOME", "@"),
            ("CUDA_BUILD_WRAPPER", wrapper),
            ("CUDA_BUILD_CACHE_SIZE", "0"),
        ];
        for (value, host_name) in [(1111, "first"), (2222, "first"), (2222, "second")] {
            let host_code = format!("#ifndef __CUDA_ARCH__\nint {host_name}_name;\n#endif");
            tree.write(
                "second/value.h",
                format!("#define VALUE {value}\n{host_code}"),
            );
            let cuda = toolkit(&tree, &variables);
            build(&tree, &cuda, Nvcc, value);
            kernels(&tree, &cuda).compile("wrapped").unwrap();
            assert_eq!(said(&cuda, "warning"), [""; 0]);
            let library = tree.path("out/libwrapped.a");
            assert_has(
                &succeed(cuobjdump().arg("-ptx").arg(&library)),
                &[&format!(", {value};")],
            );
            assert_has(
                &succeed(clean_command("nm").arg(&library)),
                &[&format!("{host_name}_name")],
            );
        }

        let embedding = format!(r#"asm(".incbin \"{}\"");"#, tree.text("data"));
        tree.write("k/a.cu", embedding);
        for data in ["the first data", "the second data"] {
            tree.write("data", data);
            let cuda = toolkit(&tree, &variables);
            kernels(&tree, &cuda).compile("wrapped").unwrap();
            let library = fs::read(tree.path("out/libwrapped.a")).unwrap();
            assert_has(&String::from_utf8_lossy(&library), &[data]);
        }

        tree.write("k/a.cu", "#error not ready");
        let failed = kernels(&tree, &toolkit(&tree, &variables)).compile("wrapped");
        let report = failed.unwrap_err().to_string();
        assert_has(&report, &["not ready"]);
        assert!(!report.contains("Could not open input file"), "{report}");
    }
}

#[test]
fn a_wrapper_that_fails_is_left_out_with_one_warning() {
    let tree = project();
    tree.write("k/b.cu", "");
    let calls = tree.write("calls", "");
    tree.script(
        "dead",
        &format!("echo >> '{}'; echo no server; exit 2", calls.display()),
    );
    let cuda = toolkit(
        &tree,
        &[("CUDA_BUILD_WRAPPER", "@dead"), ("CUDA_BUILD_JOBS", "1")],
    );
    assert_eq!(build(&tree, &cuda, Nvcc, 1111), Work::Compiled);
    assert_has(
        &said(&cuda, "warning").join("\n"),
        &["wrapper failed", "no server"],
    );
    assert_eq!(fs::read_to_string(calls).unwrap(), "\n");
    assert_eq!(rebuild(&tree, Nvcc, 1111), Work::Nothing);
}
