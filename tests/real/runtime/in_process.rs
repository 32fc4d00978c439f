//! Libraries that others have brought into the process.

use cuda_build::ErrorKind::Incompatible;
use cuda_build::FoundVia;
use cuda_build::runtime::{Loader, load};

use super::*;

#[test]
fn a_copy_in_the_process_is_reused_and_leads_to_its_siblings() {
    let preloaded = cudart_12();
    let variables = [("LD_PRELOAD", &*preloaded), ("LD_LIBRARY_PATH", &lib_13())];
    in_own_process("wheels", &variables, || {
        let cudart = load("cudart").unwrap();
        assert_eq!(cudart.path(), preloaded);
        assert!(cudart.was_already_loaded());
        assert_eq!(cudart.found_via(), &FoundVia::Process);
        for sibling in ["nvrtc", "nvJitLink", "nvvm"] {
            let library = load(sibling).unwrap();
            assert!(
                library.path().starts_with(installed("wheels-12.9")),
                "{library:?}"
            );
            assert_eq!(library.found_via(), &FoundVia::LoadedLibrary);
        }
        assert_refused(
            load("nvtx3interop"),
            Incompatible,
            &["does not belong with", "CUDA 12.9"],
        );
    });
}

#[test]
fn every_layout_leads_from_one_library_to_the_others() {
    for (toolkit, loaded, wanted) in [
        (
            "wheels-11.8",
            "nvidia/cuda_runtime/lib/libcudart.so.11.0",
            "nvrtc",
        ),
        // As through PyTorch's run path.
        (
            "wheels-12.9",
            "nvidia/cuda_nvrtc/lib/../../nvjitlink/lib/libnvJitLink.so.12",
            "cudart",
        ),
        (
            "wheels-12.9-dnn",
            "nvidia/cuda_runtime/lib/libcudart.so.12",
            "cudnn",
        ),
        (
            "wheels-13.0-math",
            "nvidia/cu13/lib/libcudart.so.13",
            "nccl",
        ),
        ("conda-12.9", "lib/libcudart.so.12", "nvvm"),
        ("conda-12.9-dnn", "lib/libcudart.so.12", "cudnn"),
    ] {
        in_own_process(toolkit, &[], || {
            load_behind_our_back(installed(toolkit).join(loaded));
            let library = load(wanted).unwrap();
            assert!(
                library.path().starts_with(installed(toolkit)),
                "{library:?}"
            );
        });
    }
}

#[test]
fn the_siblings_of_what_others_loaded_go_before_cuda_path() {
    let wheels = installed("wheels-12.9-dnn");
    let cudart = wheels.join("nvidia/cuda_runtime/lib/libcudart.so.12");
    // The first has no cuDNN, the second has its own, and the third is of another major.
    for named in ["conda-12.9", "conda-12.9-dnn", "wheels-13.0"] {
        in_own_process(named, &[("CUDA_PATH", &installed(named))], || {
            load_behind_our_back(&cudart);
            for name in ["cublasLt", "cudnn"] {
                let library = load(name).unwrap();
                assert!(library.path().starts_with(&wheels), "{library:?}");
            }
        });
    }
    let conda = installed("conda-12.9");
    in_own_process("gap", &[("CUDA_PATH", &conda)], || {
        load_behind_our_back(&cudart);
        assert!(load("nvrtc").unwrap().path().starts_with(&conda));
    });
}

#[test]
fn a_librarys_own_variable_goes_before_siblings_and_leads_to_no_others() {
    let conda = installed("conda-12.9");
    in_own_process("own", &[("CUDA_BUILD_NVRTC_DIR", &conda)], || {
        load_behind_our_back(cudart_12());
        assert!(load("nvrtc").unwrap().path().starts_with(&conda));
    });
    let variables = [
        ("CUDA_PATH", &*conda),
        ("CUDA_BUILD_CUDART_DIR", &lib_12("cuda_runtime")),
    ];
    in_own_process("others", &variables, || {
        assert_eq!(load("cudart").unwrap().path(), cudart_12());
        assert!(load("nvrtc").unwrap().path().starts_with(&conda));
    });
}

#[test]
fn a_library_is_known_by_what_it_is_and_not_by_its_name() {
    for (file, soname) in [
        ("libcudart-9335f6a2.so.12", Some("libcudart-9335f6a2.so.12")),
        ("libvendored.so", Some("libvendored.so")),
        ("libcudart.so.13", None),
    ] {
        in_own_process(file, &[("LD_LIBRARY_PATH", &lib_13())], || {
            let tree = Tree::new();
            let path = copy(&cudart_12(), &tree, file);
            if let Some(soname) = soname {
                succeed(
                    clean_command("patchelf")
                        .args(["--set-soname", soname])
                        .arg(&path),
                );
            }
            load_behind_our_back(&path);
            assert_refused(load("nvrtc"), Incompatible, &[file, "(CUDA 12)"]);
            assert_eq!(load("cudart").unwrap().path(), path);
        });
    }
    in_own_process("impostor", &[("LD_LIBRARY_PATH", &lib_13())], || {
        let tree = Tree::new();
        let other = lib_13().join("libnvrtc-builtins.so.13.0");
        load_behind_our_back(copy(&other, &tree, "libcudart.so.12"));
        assert_eq!(
            load("cudart").unwrap().path(),
            lib_13().join("libcudart.so.13")
        );
    });
}

#[test]
fn a_copy_stays_known_when_its_path_no_longer_leads_to_it() {
    in_own_process("relative", &[], || {
        std::env::set_current_dir(lib_12("cuda_runtime")).unwrap();
        load_behind_our_back("./libcudart.so.12");
        std::env::set_current_dir("/").unwrap();
        assert_eq!(load("cudart").unwrap().path(), cudart_12());
        assert!(load("nvrtc").is_ok());
    });
    in_own_process("deleted", &[], || {
        let tree = Tree::new();
        load_behind_our_back(copy(&cudart_12(), &tree, "libcudart.so.12"));
        tree.remove("libcudart.so.12");
        assert!(load("cudart").unwrap().address("cudaMalloc").is_ok());
    });
}

#[test]
fn of_two_majors_in_the_process_the_program_gets_the_one_that_it_asks_for() {
    for (range, toolkit) in [
        ("13", "wheels-13.0"),
        ("12", "wheels-12.9"),
        ("*", "wheels-13.0"),
    ] {
        in_own_process(range, &[], || {
            load_behind_our_back(cudart_12());
            load_behind_our_back(lib_13().join("libcudart.so.13"));
            Loader::new().version(range).install().unwrap();
            for name in ["nvrtc", "cudart"] {
                let library = load(name).unwrap();
                assert!(
                    library.path().starts_with(installed(toolkit)),
                    "{library:?}"
                );
            }
            assert!(load("cudart").unwrap().was_already_loaded());
        });
    }
}

#[test]
fn a_copy_that_is_not_what_the_program_names_is_an_error() {
    in_own_process("root", &[("LD_PRELOAD", &cudart_12())], || {
        Loader::new()
            .root(installed("conda-12.9"))
            .install()
            .unwrap();
        assert_refused(
            load("cudart"),
            Incompatible,
            &["in this process already", "conda-12.9"],
        );
    });
}

#[test]
fn a_static_runtime_decides_the_major() {
    let tree = Tree::new();
    let script = r#"cuda.probe()?.link_static(["cudart"])?;"#;
    tree.package("static-runtime", script, &package::runtime_dependency());
    tree.write("static-runtime/src/main.rs", LOADING_PROGRAM);
    succeed(&mut tree.cargo("static-runtime", installed("wheels-12.9"), "build"));
    let with_path = |dirs: &[PathBuf]| {
        let mut command = clean_command(package::target_dir().join("debug/static-runtime"));
        command.arg("nvrtc").env("LD_LIBRARY_PATH", path_list(dirs));
        command
    };
    let printed = succeed(&mut with_path(&[lib_13(), lib_12("cuda_nvrtc")]));
    assert_has(&printed, &["libnvrtc.so.12"]);
    assert_has(
        &fail(&mut with_path(&[lib_13()])),
        &["the static runtime of", "(CUDA 12)"],
    );
}
