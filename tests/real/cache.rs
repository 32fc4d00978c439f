//! The cache rebuilds exactly what changed, and never gives a wrong output.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cuda_build::Compiler::{self, Nvcc, Nvrtc};
use cuda_build::Toolkit;

use crate::support::*;

const USES_VALUE: &str =
    "#include \"value.h\"\nextern \"C\" __global__ void f(int *p) { *p = VALUE; }";

fn project() -> Tree {
    let tree = Tree::new();
    tree.write("k/a.cu", USES_VALUE);
    tree.write("k/b.cu", "__global__ void g() {}");
    set_value(&tree, "second/value.h", 1111);
    tree
}

/// The length and the time stay the same, as after unpacking an archive.
fn set_value(tree: &Tree, header: &str, value: u32) {
    let file = fs::File::open(tree.write(header, format!("#define VALUE {value}\n"))).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
        .unwrap();
}

fn toolkit(tree: &Tree, variables: &[(&str, &str)]) -> Toolkit {
    tree.real(
        "wheels-13.0",
        &[
            &[("CUDAARCHS", "80"), ("CUDA_BUILD_CACHE_DIR", "@cache")],
            variables,
        ]
        .concat(),
    )
}

/// Checks the value in the PTX, and gives the stems of the sources that were compiled.
#[track_caller]
fn build(tree: &Tree, cuda: &Toolkit, compiler: Compiler, value: u32) -> String {
    let mut kernels = cuda.kernels();
    kernels
        .dir(tree.path("k"))
        .include(tree.path("first"))
        .include(tree.path("second"))
        .compiler(compiler);
    assert_has(
        &fs::read_to_string(&kernels.ptx().unwrap()[0]).unwrap(),
        &[&format!(", {value};")],
    );
    let compiled = |stem: &&str| progress(cuda).contains(&format!("/{stem}.cu: "));
    ["a", "b"].into_iter().filter(compiled).collect()
}

fn entries(tree: &Tree) -> Vec<PathBuf> {
    fs::read_dir(tree.path("cache/kernels-v1"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn exactly_what_a_change_reaches_is_rebuilt() {
    for compiler in [Nvcc, Nvrtc] {
        let tree = project();
        let rebuilt = |value| build(&tree, &toolkit(&tree, &[]), compiler, value);
        assert_eq!([rebuilt(1111), rebuilt(1111)], ["ab", ""]);
        set_value(&tree, "second/value.h", 2222);
        let cuda = toolkit(&tree, &[]);
        assert_eq!(build(&tree, &cuda, compiler, 2222), "a");
        assert_has(&progress(&cuda), &["second/value.h changed"]);
        assert!(said(&cuda, "rerun-if-changed").contains(&tree.text("second/value.h")));
        for (shadow, value) in [("first/value.h", 3333), ("k/value.h", 4444)] {
            set_value(&tree, shadow, value);
            assert_eq!(rebuilt(value), "a");
        }
        tree.remove("k/value.h");
        assert_eq!(rebuilt(3333), "");
    }
}

#[test]
fn a_header_that_was_only_asked_about_counts_too() {
    for compiler in [Nvcc, Nvrtc] {
        let tree = project();
        tree.write(
            "second/value.h",
            "#if __has_include(<sub/extra.h>)\n#define VALUE 2222\n#else\n#define VALUE 1111\n#endif",
        );
        build(&tree, &toolkit(&tree, &[]), compiler, 1111);
        tree.write("first/sub/extra.h", "");
        assert_eq!(build(&tree, &toolkit(&tree, &[]), compiler, 2222), "a");
    }
}

#[test]
fn flags_variables_and_compilers_are_part_of_the_key() {
    let tree = project();
    tree.remove("k/b.cu");
    tree.write(
        "second/value.h",
        "#ifndef VALUE\n#define VALUE (__GNUC__ * 100 + __CUDACC_VER_MAJOR__)\n#endif",
    );
    let options = |value: u32| {
        format!(
            "--options-file \"{}\"",
            tree.write("options", format!("-DVALUE={value}")).display()
        )
    };
    build(
        &tree,
        &toolkit(&tree, &[("NVCC_CCBIN", "g++-12")]),
        Nvcc,
        1213,
    );
    build(&tree, &toolkit(&tree, &[("CXX", "g++-11")]), Nvcc, 1113);
    build(
        &tree,
        &toolkit(
            &tree,
            &[
                ("CXX", "g++-11"),
                ("CUDA_PATH", installed("conda-12.9").to_str().unwrap()),
            ],
        ),
        Nvcc,
        1112,
    );
    build(
        &tree,
        &toolkit(&tree, &[("NVCC_APPEND_FLAGS", "-DVALUE=5555")]),
        Nvcc,
        5555,
    );
    for value in [6666, 7777] {
        let flags = options(value);
        let mut kernels = toolkit(&tree, &[]).kernels();
        kernels
            .dir(tree.path("k"))
            .include(tree.path("second"))
            .flags(flags.splitn(2, ' '));
        assert_has(
            &fs::read_to_string(&kernels.ptx().unwrap()[0]).unwrap(),
            &[&value.to_string()],
        );
    }
}

/// Builds with flags in which `@` stands for a directory, after an edit to the header and after each new one that shadows it.
#[track_caller]
fn assert_flags_are_followed(compiler: Compiler, source: &str, flags: &[&str]) {
    let tree = Tree::new();
    let in_tree = |text: &str| text.replace('@', &format!("{}/a=b/", tree.text("")));
    tree.write("a=b/second/outer.h", "#include <value.h>");
    tree.write(
        "a=b/options",
        in_tree("-I\"@first\"\r\n--options-file \"@more\""),
    );
    tree.write("a=b/more", in_tree("-I \"@second\""));
    tree.write(
        "k/a.cu",
        format!("{source}\n__global__ void f(int *p) {{ *p = VALUE; }}"),
    );
    for (header, value) in [
        ("second/value.h", 1111),
        ("second/value.h", 2222),
        ("first/value.h", 3333),
    ] {
        set_value(&tree, &format!("a=b/{header}"), value);
        let mut kernels = toolkit(&tree, &[]).kernels();
        kernels
            .file(tree.path("k/a.cu"))
            .compiler(compiler)
            .flags(flags.iter().map(|flag| in_tree(flag)));
        let ptx = fs::read_to_string(&kernels.ptx().unwrap()[0]).unwrap();
        assert!(
            ptx.contains(&format!(", {value};")),
            "{compiler:?} with {flags:?} missed {header}"
        );
    }
}

#[test]
fn include_directories_count_in_every_spelling() {
    for (compiler, flags) in [
        (Nvrtc, &["-I @first", "-I @second"][..]),
        (Nvrtc, &["-I", "@first", "--include-path=@second"]),
        (Nvrtc, &["-I=@first", "--include-path", "@second"]),
        (Nvcc, &["-I @first", "-isystem", "@second"]),
        (Nvcc, &["-I\"@first\",\"@second\""]),
        (Nvcc, &["--options-file", "@options"]),
        (Nvcc, &["-Xcompiler", "-I'@first' -I '@second'"]),
    ] {
        assert_flags_are_followed(compiler, "#include <outer.h>", flags);
    }
}

#[test]
fn a_forced_header_counts_with_all_that_it_includes() {
    for compiler in [Nvcc, Nvrtc] {
        for forced in [
            &["-include", "outer.h"][..],
            &["--pre-include", "@second/outer.h"],
            &["--pre-include=outer.h"],
        ] {
            assert_flags_are_followed(compiler, "", &[&["-I@first", "-I@second"], forced].concat());
        }
    }
}

#[test]
fn a_cache_directory_serves_another_output_directory() {
    let tree = project();
    build(&tree, &toolkit(&tree, &[]), Nvrtc, 1111);
    assert_eq!(
        build(
            &tree,
            &toolkit(&tree, &[("OUT_DIR", "@release")]),
            Nvrtc,
            1111
        ),
        ""
    );
}

#[test]
fn a_damaged_entry_or_output_is_a_miss() {
    let tree = project();
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..40 {
        build(&tree, &toolkit(&tree, &[]), Nvrtc, 1111);
        let entries = entries(&tree);
        let entry = &entries[round % entries.len()];
        let mut content = fs::read(entry).unwrap();
        let at = random.usize(..content.len().max(1));
        match content.get_mut(at) {
            Some(byte) if random.bool() => *byte ^= 1,
            _ => content.truncate(at),
        }
        fs::write(entry, content).unwrap();
        tree.write("out/a.ptx", "stale");
    }
}

#[test]
fn a_header_that_changes_during_the_compile_is_not_cached_under_its_new_content() {
    let tree = project();
    tree.remove("k/b.cu");
    let header = tree.text("second/value.h");
    tree.script(
        "editor",
        &format!("\"$@\" && echo '#define VALUE 2222' > '{header}'"),
    );
    build(
        &tree,
        &toolkit(&tree, &[("CUDA_BUILD_WRAPPER", "@editor")]),
        Nvcc,
        1111,
    );
    assert_eq!(build(&tree, &toolkit(&tree, &[]), Nvcc, 2222), "a");
}

#[test]
fn concurrent_builds_share_one_cache() {
    let tree = project();
    tree.write("second/value.h", "");
    std::thread::scope(|scope| {
        for thread in 0..6 {
            let tree = &tree;
            scope.spawn(move || {
                let cuda = toolkit(
                    tree,
                    &[
                        ("OUT_DIR", &format!("@out{thread}")),
                        ("CUDA_BUILD_CACHE_SIZE", "40K"),
                    ],
                );
                for value in (1000..1008).map(|value: u32| (value + thread % 2).to_string()) {
                    let mut kernels = cuda.kernels();
                    kernels
                        .file(tree.path("k/a.cu"))
                        .include(tree.path("second"))
                        .define("VALUE", value.as_str());
                    assert_has(
                        &fs::read_to_string(&kernels.compiler(Nvrtc).ptx().unwrap()[0]).unwrap(),
                        &[&value],
                    );
                }
            });
        }
    });
    let size: u64 = entries(&tree)
        .iter()
        .map(|entry| entry.metadata().unwrap().len().next_multiple_of(4096))
        .sum();
    assert!(size <= 64 << 10, "{size}");
}

/// Runs the test's own `case` on the tree in another process, behind a shell prefix that makes it suffer.
fn suffering(tree: &Tree, prefix: &str) -> (bool, String) {
    let (program, test) = (
        std::env::current_exe().unwrap(),
        std::thread::current().name().unwrap().to_owned(),
    );
    let mut shell = clean_command("unshare");
    shell
        .args([
            "-rm",
            "sh",
            "-c",
            &format!("{prefix} \"$0\" --exact \"$1\" --nocapture"),
        ])
        .arg(program)
        .arg(test);
    outcome(shell.env("SUFFERING_TREE", tree.path("")))
}

/// In the process that [`suffering`] started, builds the parent's tree and tells so.
fn has_suffered() -> bool {
    let Some(tree) = std::env::var_os("SUFFERING_TREE").map(Tree::borrowed) else {
        return false;
    };
    let value = fs::read_to_string(tree.path("second/value.h")).unwrap()[14..18]
        .parse()
        .unwrap();
    let cuda = toolkit(&tree, &[]);
    build(&tree, &cuda, Nvrtc, value);
    println!("{}", progress(&cuda));
    true
}

#[test]
fn a_build_that_is_killed_at_any_write_leaves_nothing_wrong() {
    if has_suffered() {
        return;
    }
    let (tree, mut value) = (project(), 1111);
    tree.remove("k/b.cu");
    for call in ["rename", "write"] {
        for nth in 1.. {
            value += 1;
            set_value(&tree, "second/value.h", value);
            let (survived, _) = suffering(
                &tree,
                &format!("strace -fo /dev/null -e inject={call}:signal=KILL:when={nth}"),
            );
            build(&tree, &toolkit(&tree, &[]), Nvrtc, value);
            if survived {
                assert!(nth > 2, "{call} was called only {nth} times");
                break;
            }
        }
    }
}

#[test]
fn a_full_cache_disk_costs_only_the_caching() {
    if has_suffered() {
        return;
    }
    let tree = project();
    fs::create_dir(tree.path("cache")).unwrap();
    let (succeeded, text) = suffering(
        &tree,
        "mount -t tmpfs -o size=8k none \"$SUFFERING_TREE/cache\" &&",
    );
    assert!(succeeded && text.contains("No space left"), "{text}");
}

#[test]
fn a_full_output_disk_is_an_error_and_poisons_nothing() {
    if has_suffered() {
        return;
    }
    let tree = project();
    fs::create_dir(tree.path("out")).unwrap();
    let (succeeded, text) = suffering(
        &tree,
        "cd \"$SUFFERING_TREE\" && mount -t tmpfs -o size=4k none out && echo > out/full &&",
    );
    assert!(!succeeded && text.contains("No space left"), "{text}");
    build(&tree, &toolkit(&tree, &[]), Nvrtc, 1111);
}

#[test]
fn ccache_and_sccache_work_as_wrappers() {
    let sccache = installed("sccache").join("bin/sccache");
    for wrapper in ["ccache", sccache.to_str().unwrap()] {
        let tree = project();
        let own = [
            ("CCACHE_DIR", "@wrapper"),
            ("SCCACHE_DIR", "@wrapper"),
            ("SCCACHE_SERVER_UDS", "@socket"),
            ("SCCACHE_IDLE_TIMEOUT", "10"),
            ("HOME", "@"),
        ];
        let variables = [
            &own[..],
            &[
                ("CUDA_BUILD_WRAPPER", wrapper),
                ("CUDA_BUILD_CACHE_SIZE", "0"),
            ],
        ]
        .concat();
        tree.remove("k/b.cu");
        for value in [1111, 2222, 1111] {
            set_value(&tree, "second/value.h", value);
            let cuda = toolkit(&tree, &variables);
            build(&tree, &cuda, Nvcc, value);
            cuda.kernels()
                .dir(tree.path("k"))
                .include(tree.path("second"))
                .relocatable(true)
                .compile("wrapped")
                .unwrap();
            assert_has(
                &succeed(
                    cuobjdump()
                        .args(["-all", "-ptx"])
                        .arg(tree.path("out/libwrapped.a")),
                ),
                &[&format!(", {value};")],
            );
        }
    }
}
