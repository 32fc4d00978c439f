//! Versions and ranges, and reading them from headers.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use semver::{Version, VersionReq};

use crate::error::{Error, ErrorKind, Result};
use crate::text;

/// Version macros stand near the top; the rest of a header, often over a megabyte, is never read.
const HEADER_PREFIX: u64 = 128 << 10;

pub(crate) fn from_numbers(numbers: &[u64]) -> Option<Version> {
    let at = |index: usize| numbers.get(index).copied().unwrap_or(0);
    Some(Version::new(*numbers.first()?, at(1), at(2)))
}

/// Decodes the `1000 * major + 10 * minor` of `CUDA_VERSION` and `cuDriverGetVersion`.
pub(crate) fn from_cuda_number(number: u64) -> Version {
    Version::new(number / 1000, number % 1000 / 10, 0)
}

/// `major.minor`, which is how NVIDIA names a release.
pub(crate) fn release(version: &Version) -> String {
    format!("{}.{}", version.major, version.minor)
}

pub(crate) fn same_release(a: &Version, b: &Version) -> bool {
    (a.major, a.minor) == (b.major, b.minor)
}

/// Parses a range in Cargo's syntax.
pub(crate) fn range(text: &str) -> Result<VersionReq> {
    VersionReq::parse(text).map_err(|cause| {
        Error::new(
            ErrorKind::BadSetting,
            format!("{text:?} is not a version range: {cause}"),
        )
        .help("write it as in Cargo.toml, such as \">=12.0, <14\"")
    })
}

/// Parses a range that picks a release, where `12.4` means 12.4.x. `cuda.h` knows no patch level, so one is dropped.
pub(crate) fn pin(text: &str) -> Result<VersionReq> {
    let bare = text.trim().trim_start_matches(['v', 'V', '=']);
    if !bare.is_empty() && bare.split('.').all(|part| part.parse::<u64>().is_ok()) {
        return range(&format!(
            "={}",
            bare.split('.').take(2).collect::<Vec<_>>().join(".")
        ));
    }
    range(text)
}

/// The name and the rest of a `#define` line.
pub(crate) fn parse_define(line: &str) -> Option<(&str, &str)> {
    let rest = line
        .trim_start()
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("define")?;
    let (name, value) = rest
        .strip_prefix([' ', '\t'])?
        .trim_start()
        .split_once([' ', '\t'])?;
    Some((name, value.trim()))
}

/// The values of integer macros near the top of a header, in the order asked, up to the first that is missing.
/// Also tells whether the header opened a conditional before them.
fn scan_defines(header: &File, names: &[&str]) -> io::Result<(Vec<u64>, bool)> {
    let mut reader = BufReader::new(header.take(HEADER_PREFIX));
    let mut values = vec![None; names.len()];
    let (mut line, mut depth, mut missing) = (Vec::new(), 0, names.len());
    while missing > 0 && reader.read_until(b'\n', &mut line)? > 0 {
        if line.contains(&b'#') {
            let line = String::from_utf8_lossy(&line);
            depth += i32::from(line.starts_with("#if")) - i32::from(line.starts_with("#endif"));
            if let Some((name, value)) = parse_define(&line)
                && let Some(index) = names.iter().position(|wanted| *wanted == name)
                && let Some(&number) = text::numbers(value).first()
                && values[index].replace(number).is_none()
            {
                missing -= 1;
            }
        }
        line.clear();
    }
    Ok((
        values.into_iter().map_while(|value| value).collect(),
        depth > 0,
    ))
}

/// The version that a header spells out in a major, a minor and a patch macro.
pub(crate) fn from_macros(header: &Path, macros: &[&str]) -> Option<Version> {
    from_numbers(&scan_defines(&File::open(header).ok()?, macros).ok()?.0)
}

/// The toolkit's version, or what is wrong with this `cuda.h`.
pub(crate) fn from_cuda_h(path: &Path) -> Result<Version, String> {
    let read = || {
        let mut header = File::open(path)?;
        let (values, guarded) = scan_defines(&header, &["CUDA_VERSION"])?;
        let mut tail = Vec::new();
        let length = header.metadata()?.len();
        header.seek(SeekFrom::Start(length.saturating_sub(128)))?;
        header.read_to_end(&mut tail)?;
        let last_line = tail
            .trim_ascii()
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        io::Result::Ok((
            values.first().copied(),
            !guarded || last_line.trim_ascii().starts_with(b"#endif"),
        ))
    };
    match read() {
        Ok((Some(number @ 1000..1_000_000), true)) => Ok(from_cuda_number(number)),
        Ok((Some(_), false)) => {
            Err("is truncated: it ends before its include guard closes".to_owned())
        }
        Ok(_) => Err("does not define CUDA_VERSION: it is truncated or not NVIDIA's".to_owned()),
        Err(cause) => Err(format!("cannot be read: {cause}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_pin_means_that_release() {
        for text in ["12.4", " v12.4.1 ", "==12.4", "12.4.*"] {
            let pin = pin(text).unwrap();
            assert!(
                pin.matches(&Version::new(12, 4, 0)) && !pin.matches(&Version::new(12, 5, 0)),
                "{text}"
            );
        }
        assert!(pin("12").unwrap().matches(&Version::new(12, 9, 0)));
    }

    #[test]
    fn no_truncation_of_a_header_gives_a_wrong_version() {
        let whole = "/* x */\r\n#ifndef G\r\n#define G\r\n#  define\tCUDA_VERSION 12100 /* 3 */\r\nint f();\r\n#endif /* G */\r\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        for length in 0..=whole.len() {
            std::fs::write(file.path(), &whole[..length]).unwrap();
            let expected = whole[..length]
                .contains("#endif")
                .then(|| Version::new(12, 10, 0));
            assert_eq!(from_cuda_h(file.path()).ok(), expected, "{length}");
        }
    }

    #[test]
    fn defines_have_a_one_word_name() {
        for line in
            text::tests::random_texts(&["#", "define", "#define ", " ", "\t", "A", "1", "é"])
        {
            assert!(
                parse_define(&line)
                    .is_none_or(|(name, _)| !name.is_empty() && !name.contains([' ', '\t'])),
                "{line}"
            );
        }
    }
}
