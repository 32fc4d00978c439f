//! Finding toolkits where Windows has them, however their paths are spelled.

use cuda_build::ErrorKind::NotFound;
use cuda_build::{FoundVia, Version};

use crate::machine::*;
use crate::support::package::program_calling;
use crate::support::*;

#[test]
fn the_installers_toolkit_is_found_with_no_variable() {
    let tree = Tree::new();
    let root = tree.path("Program Files/NVIDIA GPU Computing Toolkit/CUDA/v13.0");
    installer(&root);

    let program_files = tree.text("Program Files");
    let cuda = config(&tree, &[("ProgramFiles", &program_files)])
        .probe()
        .unwrap();
    assert_eq!(cuda.root(), root);
    assert_eq!(cuda.found_via(), &FoundVia::StandardPrefix);
    assert_eq!(
        cuda.binary("nvcc").unwrap().path(),
        root.join(r"bin\nvcc.exe")
    );
    let nvrtc = cuda.dynamic_lib("nvrtc").unwrap();
    assert_eq!(nvrtc.path(), root.join(r"bin\x64\nvrtc64_130_0.dll"));
}

#[test]
fn wheels_are_found_in_a_virtual_environment() {
    for (wheels, release) in [("windows-13.0", (13, 0)), ("windows-12.9", (12, 9))] {
        let tree = Tree::new();
        link_all(&installed(wheels), &tree.path("venv/Lib/site-packages"));

        let cuda = config(&tree, &[("VIRTUAL_ENV", &tree.text("venv"))])
            .probe()
            .unwrap();
        let Version { major, minor, .. } = *cuda.version();
        assert_eq!((major, minor), release);
        assert!(cuda.root().starts_with(tree.path("venv")));
        assert!(cuda.nvrtc().available);
    }
}

/// Any user may create a directory at the top of a drive.
#[test]
fn unix_prefixes_are_not_searched() {
    let tree = Tree::new();
    for prefix in ["usr/local/cuda", "usr/local/cuda-13.0", "opt/cuda", "usr"] {
        installer(&tree.path(prefix));
    }
    let found = config(&tree, &[]).find_toolkits();
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn one_toolkit_in_many_spellings_is_one_toolkit() {
    let root = text(&wheels_13()).to_owned();
    let spellings = [
        root.to_uppercase(),
        root.to_lowercase(),
        root.replace('\\', "/"),
        format!(r"\\?\{root}"),
        format!(r#""{root}\""#),
    ];
    let trees = spellings.each_ref().map(|_| Tree::new());
    let mut scripts = Vec::new();
    for (tree, spelling) in trees.iter().zip(&spellings) {
        let nvcc = format!(r"{root}\bin\nvcc.exe");
        let cuda = probe(
            tree,
            &[
                ("CUDA_PATH", spelling),
                ("CUDA_HOME", &root),
                ("NVCC", &nvcc),
            ],
        );
        cuda.link(["cudart"]).unwrap();
        assert_eq!(said(&cuda, "warning"), [""; 0], "{spelling}");
        assert!(
            text(cuda.root()).eq_ignore_ascii_case(&root),
            "{:?}",
            cuda.root()
        );
        scripts.push(cuda);
    }

    // The linker refuses a program with the markers of two toolkits.
    let scripts: Vec<_> = scripts.iter().collect();
    let source = program_calling(&["cudaDriverGetVersion"]);
    let printed = link_and_run(&trees[0], &scripts, &source);
    assert_eq!(printed.trim(), "cudaDriverGetVersion 0 0");
}

/// `cmd.exe` hands single quotes on to the program.
#[test]
fn suggested_commands_suit_windows() {
    let tree = Tree::new();
    let cuda = probe(&tree, &[]);
    let missing_part = cuda.dynamic_lib("cublas").unwrap_err();
    let missing_toolkit = config(&tree, &[]).probe().unwrap_err();

    for error in [missing_part, missing_toolkit] {
        assert_eq!(error.kind(), NotFound);
        let report = error.to_string();
        assert_has(&report, &["pip install ", r#" "cuda-toolkit["#]);
        for unix_only in ["'cuda-toolkit", "sudo", "export "] {
            assert!(!report.contains(unix_only), "{report}");
        }
    }
}
