//! Bindings, against plain bindgen on the same headers.

use cuda_build::Toolkit;
use cuda_build::bindgen::{self, Builder, EnumVariation};

use crate::support::*;
use crate::timing::{median, once, report};

fn compare(cuda: &Toolkit, libraries: &[&str], headers: &[&str]) {
    let includes = headers.iter().map(|name| format!("#include <{name}>\n"));
    let wrapper: String = includes.collect();
    let generate = |builder: Builder| {
        let builder = builder.header_contents("wrapper.h", &wrapper);
        builder.generate().unwrap().to_string()
    };
    let ours = || generate(cuda.bindgen(libraries).unwrap());
    let mut dirs = cuda.include_dirs().to_vec();
    dirs.extend(cuda.header_dirs("cudnn").unwrap());
    let options = dirs.iter().map(|dir| format!("-I{}", dir.display()));
    let plain = bindgen::builder().clang_args(options);
    // This one writes the same code for each item as we do.
    let alike = plain
        .clone()
        .derive_default(true)
        .default_enum_style(EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        });
    let time = |builder: &Builder| median(3, || once(|| generate(builder.clone())));

    // The first call of a process also loads libclang.
    let size = generate(plain.clone()).len() / 1000;
    report(
        &format!("{}: {size} kB", libraries.join(", ")),
        median(3, || once(ours)),
        &[
            ("plain bindgen", time(&plain)),
            ("with our derives and enums", time(&alike)),
        ],
    );
}

pub(crate) fn run() {
    let tree = Tree::new();
    let cudnn = installed("cudnn-13");
    let variables = [("CUDA_BUILD_CUDNN_DIR", cudnn.to_str().unwrap())];
    let cuda = tree.real("wheels-13.0-math", &variables);
    compare(&cuda, &["cudart"], &["cuda_runtime_api.h"]);
    compare(&cuda, &["cublas"], &["cublas_v2.h"]);
    compare(&cuda, &["cudnn"], &["cudnn.h"]);
    let libraries = ["cuda", "cudart", "cublas", "cublasLt", "curand", "cudnn"];
    let headers = [
        "cuda.h",
        "cuda_runtime_api.h",
        "cublas_v2.h",
        "cublasXt.h",
        "cublasLt.h",
        "curand.h",
        "cudnn.h",
    ];
    compare(&cuda, &libraries, &headers);
    let table = median(3, || once(|| cuda.driver_api().generate().unwrap()));
    report("driver_api, all functions", table, &[]);
}
