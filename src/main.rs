//! The `cuda-build` command. It lives in the library, whose guard rails it reports.

fn main() -> std::process::ExitCode {
    cuda_build::cli::main()
}
