//! How many compilers run, in which order, and when they stop.

use std::fs;

use cuda_build::ErrorKind::{BadSetting, CompilerFailed};

use crate::kernels::{new_run, read};
use crate::support::*;

/// A wrapper for nvcc that writes each command to the file `log`, and "end" when it has ended.
fn logging_wrapper(tree: &Tree) -> String {
    let log = tree.text("log");
    let script = format!(
        "echo \"$@\" >> '{log}'
        \"$@\"
        status=$?
        echo end >> '{log}'
        exit $status"
    );
    tree.script("wrapper", &script);
    tree.text("wrapper")
}

/// The most compilers that ran at once under the [`logging_wrapper`].
fn most_at_once(tree: &Tree) -> usize {
    let mut running = 0;
    let mut most = 0;
    for line in read(tree.path("log")).lines() {
        if line == "end" {
            running -= 1;
        } else {
            running += 1;
        }
        most = most.max(running);
    }
    most
}

#[test]
fn the_longest_job_goes_first_and_limits_hold() {
    for (variable, in_code, expected) in [("1", 9, 1), ("", 2, 2), ("", 9, 3)] {
        let tree = Tree::new();
        for (name, size) in [("a", 0), ("b", 0), ("large", 50_000), ("c", 0)] {
            tree.write(&format!("k/{name}.cu"), " ".repeat(size));
        }
        let variables = [
            ("NUM_JOBS", "3"),
            ("CUDA_BUILD_JOBS", variable),
            ("CUDA_BUILD_WRAPPER", &logging_wrapper(&tree)),
        ];
        let cuda = new_run(&tree, &variables);
        cuda.kernels()
            .dir(tree.path("k"))
            .jobs(in_code)
            .ptx()
            .unwrap();

        assert_eq!(most_at_once(&tree), expected);
        let log = read(tree.path("log"));
        assert!(
            log.lines()
                .take(expected)
                .any(|line| line.contains("large.cu")),
            "{log}"
        );
    }
}

#[test]
fn a_bad_job_limit_is_refused() {
    let tree = Tree::new();
    let cuda = new_run(&tree, &[("CUDA_BUILD_JOBS", "many")]);
    let refused = cuda.kernels().file(tree.write("a.cu", "")).fatbin();
    assert_refused(refused, BadSetting, &["CUDA_BUILD_JOBS"]);
}

#[test]
fn free_slots_go_to_a_files_architectures() {
    let tree = Tree::new();
    let cuda = new_run(&tree, &[("CUDAARCHS", "80;86;90"), ("NUM_JOBS", "2")]);
    cuda.kernels()
        .file(tree.write("a.cu", ""))
        .fatbin()
        .unwrap();
    assert_has(
        &read(tree.path("out/cuda-build/kernels.log")),
        &["--threads=2"],
    );
}

#[test]
fn free_slots_go_to_ptxas_and_change_no_code() {
    // The comment makes the PTX large enough to be worth splitting.
    let source = format!(
        "__global__ void f(int *p) {{ asm volatile(\"// {}\"); *p = 1; }}
        __global__ void g(int *p) {{ *p *= 3; }}",
        "x".repeat(250_000)
    );
    for name in ["wheels-13.0", "conda-12.9"] {
        let build = |variables: &[(&str, &str)]| {
            let tree = Tree::new();
            let cuda = tree.real(name, &[&[("CUDAARCHS", "80")], variables].concat());
            let fatbin = &cuda
                .kernels()
                .file(tree.write("a.cu", &source))
                .fatbin()
                .unwrap()[0];
            let ptx = succeed(cuobjdump().arg("--dump-ptx").arg(fatbin));
            assert!(!ptx.contains("split"), "the driver must not get the option");
            let has_three_threads = progress(&cuda).contains("ptxas on 3 threads");
            // From CUDA 13 on, ptxas notes the options that it really got.
            if cuda.version().major >= 13 {
                assert_eq!(read(fatbin).contains("-split-compile 3"), has_three_threads);
            }
            Built {
                has_three_threads,
                code: machine_code(&succeed(cuobjdump().arg("--dump-elf").arg(fatbin))),
            }
        };
        let alone = build(&[("NUM_JOBS", "1")]);
        let split = build(&[("NUM_JOBS", "3")]);
        let reproducible = build(&[("NUM_JOBS", "3"), ("SOURCE_DATE_EPOCH", "1")]);
        assert!(!alone.has_three_threads && !reproducible.has_three_threads);
        assert!(split.has_three_threads, "{name}");
        assert_eq!(split.code, alone.code);
    }
}

struct Built {
    has_three_threads: bool,
    code: Vec<String>,
}

/// The sections of instructions in cuobjdump's listing of a cubin.
fn machine_code(listing: &str) -> Vec<String> {
    let mut sections = Vec::new();
    for rest in listing.split("\n.text.").skip(1) {
        sections.extend(rest.split("\n\n").next().map(str::to_owned));
    }
    assert_eq!(sections.len(), 2, "{listing}");
    sections
}

#[test]
fn the_first_error_stops_the_rest() {
    let tree = Tree::new();
    let script = format!(
        "case \"$*\" in
            *endless.cu*) sleep 9999 & echo $! > '{pid}'; wait ;;
            *later.cu*) touch '{never}' ;;
            *) \"$@\" ;;
        esac",
        pid = tree.text("pid"),
        never = tree.text("never"),
    );
    tree.script("wrapper", &script);
    // Their sizes decide the order.
    let sources = [
        tree.write("endless.cu", " ".repeat(900)),
        tree.write("broken.cu", "broken ".repeat(9)),
        tree.write("later.cu", ""),
    ];
    let cuda = new_run(
        &tree,
        &[("NUM_JOBS", "2"), ("CUDA_BUILD_WRAPPER", "@wrapper")],
    );
    assert_refused(
        cuda.kernels().files(sources).ptx(),
        CompilerFailed,
        &["broken.cu"],
    );

    assert!(!tree.path("never").exists());
    let pid = read(tree.path("pid"));
    let state = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    assert!(!state.contains(") S "), "it still sleeps: {state}");
}

#[test]
fn two_calls_from_two_probes_use_cargos_slots_and_no_more() {
    let tree = Tree::new();
    let script = r#"cuda_build::join(
        || cuda.probe()?.kernels().dir("first").ptx(),
        || cuda.probe()?.kernels().dir("second").ptx(),
    )?;"#;
    tree.package("slots", script, "");
    tree.write("slots/src/lib.rs", "");
    let wrapper = logging_wrapper(&tree);
    for jobs in [1, 3] {
        for name in ["first/a", "first/b", "second/c", "second/d"] {
            tree.write(&format!("slots/{name}.cu"), format!("int jobs = {jobs};"));
        }
        tree.write("log", "");
        let mut cargo = tree.cargo(
            "slots",
            installed("wheels-13.0"),
            &format!("check -j{jobs}"),
        );
        succeed(cargo.env("CUDA_BUILD_WRAPPER", &wrapper));
        assert_eq!(most_at_once(&tree), jobs);
    }
}

#[test]
fn the_log_is_written_while_the_compiler_runs() {
    let tree = Tree::new();
    let log = tree.text("out/cuda-build/kernels.log");
    let copy = tree.text("seen");
    tree.script("wrapper", &format!("cp '{log}' '{copy}'; exec \"$@\""));
    let cuda = new_run(&tree, &[("CUDA_BUILD_WRAPPER", "@wrapper")]);
    cuda.kernels().file(tree.write("a.cu", "")).ptx().unwrap();

    assert_has(
        &read(&copy),
        &["0 of 1 kernel files", "s compiling", "a.cu"],
    );
    assert_has(&read(&log), &["[1/1] compiled", " -ptx "]);
}

#[test]
fn registers_and_spills_are_listed_by_file_and_kernel_also_from_the_cache() {
    let tree = Tree::new();
    let source = "extern \"C\" __global__ void light() {}
        extern \"C\" __global__ void heavy(volatile double *p) {
            double x[40];
            for (int i = 0; i < 40; i++) x[i] = p[i];
            for (int i = 0; i < 40; i++) p[i] = x[39 - i];
        }";
    let source = tree.write("a.cu", source);
    for _run in 0..2 {
        let cuda = new_run(&tree, &[]);
        cuda.kernels()
            .file(&source)
            .flag("-maxrregcount=24")
            .cubin()
            .unwrap();

        let table = read(tree.path("out/cuda-build/usage.txt"));
        let row = |kernel: &str| -> Vec<&str> {
            let row = table
                .lines()
                .find(|row| row.ends_with(&format!("a.cu: {kernel}")));
            row.expect(&table).split_whitespace().collect()
        };
        assert_eq!(row("heavy")[0], "24");
        assert_ne!(row("heavy")[1], "0");
        assert_eq!(row("light")[1..3], ["0", "0"]);
        assert_eq!(said(&cuda, "warning"), [""; 0]);
    }
}
