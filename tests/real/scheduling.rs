//! How many compilers run, in which order, and when they stop.

use std::fs;

use cuda_build::ErrorKind::{BadSetting, CompilerFailed};

use crate::support::*;

/// The most compilers that ran at once, from the log of [`logging_wrapper`].
fn most_at_once(log: &str) -> i32 {
    let steps = log.lines().map(|line| if line == "end" { -1 } else { 1 });
    steps
        .fold((0, 0), |(running, most), step| {
            (running + step, most.max(running + step))
        })
        .1
}

fn logging_wrapper(tree: &Tree) -> String {
    let log = tree.text("log");
    tree.script(
        "wrapper",
        &format!("echo \"$@\" >> '{log}'; \"$@\"; status=$?; echo end >> '{log}'; exit $status"),
    );
    tree.text("wrapper")
}

#[test]
fn the_longest_job_goes_first_and_limits_hold() {
    for (variable, in_code, expected) in [("1", 9, 1), ("", 2, 2), ("", 9, 3)] {
        let tree = Tree::new();
        for (name, size) in [("a", 0), ("b", 0), ("large", 50_000), ("c", 0)] {
            tree.write(&format!("k/{name}.cu"), " ".repeat(size));
        }
        let wrapper = logging_wrapper(&tree);
        let variables = [
            ("CUDAARCHS", "80"),
            ("NUM_JOBS", "3"),
            ("CUDA_BUILD_JOBS", variable),
            ("CUDA_BUILD_WRAPPER", &wrapper),
        ];
        tree.real("wheels-13.0", &variables)
            .kernels()
            .dir(tree.path("k"))
            .jobs(in_code)
            .ptx()
            .unwrap();
        let log = fs::read_to_string(tree.path("log")).unwrap();
        assert_eq!(most_at_once(&log), expected);
        assert!(
            log.lines()
                .take(expected as usize)
                .any(|line| line.contains("large.cu")),
            "{log}"
        );
    }
}

#[test]
fn free_slots_go_to_a_files_architectures() {
    let tree = Tree::new();
    let variables = [
        ("CUDAARCHS", "80;86;90"),
        ("NUM_JOBS", "2"),
        ("CUDA_BUILD_WRAPPER", &logging_wrapper(&tree)),
    ];
    let mut kernels = tree.real("wheels-13.0", &variables).kernels();
    kernels.file(tree.write("a.cu", "")).fatbin().unwrap();
    assert_has(
        &fs::read_to_string(tree.path("log")).unwrap(),
        &["--threads=2"],
    );
    let kernels = tree
        .real("wheels-13.0", &[("CUDA_BUILD_JOBS", "many")])
        .kernels()
        .file(tree.path("a.cu"))
        .fatbin();
    assert_refused(kernels, BadSetting, &["CUDA_BUILD_JOBS"]);
}

#[test]
fn the_first_error_stops_the_rest() {
    let tree = Tree::new();
    let (pid, never) = (tree.text("pid"), tree.text("never"));
    let cases = format!(
        "*endless.cu*) sleep 9999 & echo $! > '{pid}'; wait ;; *later.cu*) touch '{never}' ;; *) \"$@\" ;;"
    );
    tree.script("wrapper", &format!("case \"$*\" in {cases} esac"));
    let sources = [
        ("endless.cu", " ".repeat(900)),
        ("broken.cu", "broken ".repeat(9)),
        ("later.cu", String::new()),
    ];
    let cuda = tree.real(
        "wheels-13.0",
        &[
            ("CUDAARCHS", "80"),
            ("NUM_JOBS", "2"),
            ("CUDA_BUILD_WRAPPER", "@wrapper"),
        ],
    );
    assert_refused(
        cuda.kernels()
            .files(sources.map(|(name, text)| tree.write(name, text)))
            .ptx(),
        CompilerFailed,
        &["broken.cu"],
    );
    let state = fs::read_to_string(format!(
        "/proc/{}/stat",
        fs::read_to_string(pid).unwrap().trim()
    ))
    .unwrap_or_default();
    assert!(
        !state.contains(") S ") && !tree.path("never").exists(),
        "{state}"
    );
}

#[test]
fn cargos_job_slots_are_used_and_not_exceeded() {
    let tree = Tree::new();
    let wrapper = logging_wrapper(&tree);
    tree.package("slots", "cuda.probe()?.kernels().dir(\"k\").ptx()?;", "");
    tree.write("slots/src/lib.rs", "");
    for jobs in [1, 3] {
        (0..4).for_each(|index| {
            drop(tree.write(&format!("slots/k/{index}.cu"), format!("// {jobs}")))
        });
        tree.write("log", "");
        succeed(
            tree.cargo(
                "slots",
                installed("wheels-13.0"),
                &format!("check -j{jobs}"),
            )
            .env("CUDA_BUILD_WRAPPER", &wrapper),
        );
        assert_eq!(
            most_at_once(&fs::read_to_string(tree.path("log")).unwrap()),
            jobs
        );
    }
}
