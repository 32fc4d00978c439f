//! A product is found by its preprocessed text: that of each architecture, and of the host.

use super::*;

/// Makes a library for two architectures, and gives it as text.
fn library(tree: &Tree) -> (String, Work) {
    let cuda = toolkit(tree, &[("CUDAARCHS", "80-virtual;86-virtual")]);
    kernels(tree, &cuda).compile("k").unwrap();
    let bytes = fs::read(tree.path("out/libk.a")).unwrap();
    (
        String::from_utf8_lossy(&bytes).into_owned(),
        work_for(&cuda, "/a.cu"),
    )
}

fn add_comment(tree: &Tree, file: &str) {
    let text = fs::read_to_string(tree.path(file)).unwrap();
    tree.write(file, format!("/* more{} */\n\n  {text}", "\n".repeat(12)));
}

#[test]
fn a_comment_is_not_compiled_and_gives_what_a_compile_would() {
    let tree = project();
    let source = "#include <value.h>\nnamespace { __device__ int total; }\n\
        __global__ void f(int *p) { __shared__ int s[2]; s[*p] = [&] { return total++; }(); *p = s[1] + VALUE; }";
    tree.write("k/a.cu", source);
    let code = |variables: &[(&str, &str)]| {
        let cuda = toolkit(&tree, variables);
        (ptx(&kernels(&tree, &cuda)), work_for(&cuda, "/a.cu"))
    };
    code(&[]);
    add_comment(&tree, "k/a.cu");
    add_comment(&tree, "second/value.h");
    let (fresh, _) = code(&[("CUDA_BUILD_CACHE_DIR", "@empty")]);
    assert_eq!(code(&[]), (fresh.clone(), Work::Reused));
    assert_eq!(code(&[]), (fresh, Work::Nothing));
}

#[test]
fn preprocessing_gives_the_text_of_the_compile_for_every_output() {
    for name in ["wheels-13.0", "conda-12.9"] {
        let tree = project();
        let root = installed(name);
        let make_all = || {
            let cuda = toolkit(&tree, &[("CUDA_PATH", root.to_str().unwrap())]);
            let mut kernels = kernels(&tree, &cuda);
            kernels.cubin().unwrap();
            kernels.lto_ir().unwrap();
            kernels.archs(["80", "86-virtual"]).fatbin().unwrap();
            kernels.compile("k").unwrap();
            work_for(&cuda, "/a.cu")
        };
        make_all();
        add_comment(&tree, "second/value.h");
        assert_eq!(make_all(), Work::Reused, "{name}");
    }
}

#[test]
fn the_text_of_each_architecture_and_of_the_host_counts() {
    let tree = project();
    let source = |older: u32, newer: u32, host: u32| {
        format!(
            "#if __CUDA_ARCH__ == 800\n#define VALUE {older}\n#elif __CUDA_ARCH__ == 860\n\
             #define VALUE {newer}\n#else\n#define VALUE 0\nint v{host};\n#endif\n{KERNEL}"
        )
    };
    for (older, newer, host) in [(1111, 2222, 3333), (2222, 1111, 3333), (2222, 1111, 4444)] {
        tree.write("k/a.cu", source(older, newer, host));
        let (code, work) = library(&tree);
        assert_eq!(work, Work::Compiled);
        assert_has(&code, &[&format!("v{host}")]);
    }
}

#[test]
fn lines_count_where_they_reach_the_code() {
    for (code, flags) in [
        (
            "__global__ void f(int *p) { *p = __builtin_LINE(); }",
            &[][..],
        ),
        ("__global__ void f(int *p) { *p = __LINE__; }", &[]),
        ("__global__ void f(int *p) { *p = 1; }", &["-lineinfo"]),
        ("__device__ char text[] = R\"(\n@)\";", &[]),
    ] {
        let tree = project();
        let [before, after] = ["", "\n"].map(|lines| {
            tree.write("k/a.cu", format!("{lines}{}", code.replace('@', lines)));
            ptx(kernels(&tree, &toolkit(&tree, &[])).flags(flags))
        });
        assert_ne!(before, after, "{code}");
    }
}

#[test]
fn plain_c_plus_plus_is_cached_by_its_text_too() {
    let tree = project();
    tree.write(
        "host.cpp",
        "#include <value.h>\nextern \"C\" { int VALUE; }",
    );
    let build = |name: &str| {
        let cuda = toolkit(&tree, &[]);
        let mut kernels = cuda.kernels();
        kernels
            .file(tree.path("host.cpp"))
            .include(tree.path("second"));
        kernels.compile("host").unwrap();
        let library = fs::read(tree.path("out/libhost.a")).unwrap();
        assert_has(&String::from_utf8_lossy(&library), &[name]);
        work_for(&cuda, "/host.cpp")
    };
    for name in ["first_name", "second_name"] {
        tree.write("second/value.h", format!("#define VALUE {name}"));
        assert_eq!(build(name), Work::Compiled);
    }
    add_comment(&tree, "second/value.h");
    assert_eq!(build("second_name"), Work::Reused);
    assert_eq!(build("second_name"), Work::Nothing);
}

#[test]
fn a_file_that_the_assembler_includes_is_never_stale() {
    let tree = project();
    tree.write(
        "k/a.cu",
        format!("asm(\".incbin \\\"{}\\\"\");", tree.text("data")),
    );
    for data in ["the first data", "the second data"] {
        tree.write("data", data);
        assert_has(&library(&tree).0, &[data]);
    }
}

#[test]
fn a_text_without_line_markers_is_never_stale() {
    let tree = project();
    tree.write("second/value.h", "#include <inner.h>");
    for value in [1111, 2222] {
        set_value(&tree, "second/inner.h", value);
        let code = ptx(kernels(&tree, &toolkit(&tree, &[])).flag("-Xcompiler=-P"));
        assert_has(&code, &[&format!(", {value};")]);
    }
}

#[test]
fn warnings_come_back_with_the_product() {
    let tree = project();
    tree.write("k/a.cu", "__global__ void f() { int forgotten; }");
    for expected in [Work::Compiled, Work::Nothing] {
        let cuda = toolkit(&tree, &[]);
        kernels(&tree, &cuda).cubin().unwrap();
        assert_eq!(work_for(&cuda, "/a.cu"), expected);
        let warnings = said(&cuda, "warning").join("\n");
        assert!(
            warnings.contains("forgotten") && !warnings.contains("ptxas"),
            "{warnings}"
        );
    }
}

#[test]
fn a_comma_in_the_output_directory_does_no_harm() {
    let tree = project();
    let cuda = toolkit(&tree, &[("OUT_DIR", "@a,b")]);
    let fatbin = &kernels(&tree, &cuda).fatbin().unwrap()[0];
    assert_has(&succeed(cuobjdump().arg("-ptx").arg(fatbin)), &[", 1111;"]);
}
