//! The report for a name that is not known.

use super::file_names;
use crate::error::{Error, ErrorKind};

/// The known name that is closest to a mistyped one, if any is close enough to be meant.
fn nearest<'a>(wrong: &str, known: &[&'a str]) -> Option<&'a str> {
    let wrong = wrong.to_ascii_lowercase();
    let mut best: Option<(usize, &str)> = None;
    for name in known {
        // As in rustc, a third of the letters may be wrong.
        let allowed = name.len().div_ceil(3);
        if wrong.len().abs_diff(name.len()) > allowed {
            continue;
        }
        let distance = strsim::osa_distance(&wrong, &name.to_ascii_lowercase());
        if distance <= allowed && best.is_none_or(|(least, _)| distance < least) {
            best = Some((distance, name));
        }
    }
    best.map(|(_, name)| name)
}

pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(
        ErrorKind::UnknownName,
        format!("{name:?} is not a known CUDA {kind}"),
    );
    match nearest(name.trim(), known).or_else(|| nearest(file_names::stem_of(name), known)) {
        Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
        None => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        let known = ["cublas", "cublasLt", "nvrtc"];
        assert_eq!(nearest("CUBALS", &known), Some("cublas"));
        assert_eq!(nearest("cublaslite", &known), Some("cublasLt"));
        for far in ["", "opencl", "rocblas_extra", &"x".repeat(1 << 20)] {
            assert_eq!(nearest(far, &known), None);
        }
    }
}
