//! The key of a compile: a digest of its preprocessed text, for each architecture and the host.
//!
//! Line markers, empty lines and indentation are left out, so that editing a comment keeps the key.
//! They stay in wherever they could reach the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, panic, thread};

use super::Cache;
use super::digest::{self, Digest};
use super::directives::after;
use super::passage::{self, Passage};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{lock, paths, words};

/// One for each architecture and the host, in all but the longest lists.
const PRELUDES_KEPT: usize = 16;

/// What one compile's preprocessor wrote.
pub(in crate::kernels) struct Text {
    pub digest: Digest,
    /// The files that the line markers name.
    pub files: BTreeSet<String>,
    /// The checkout or profile that strings in the code tie it to.
    pub location: Digest,
    /// The code depends on files that the text does not show, so it must not be cached.
    pub is_incomplete: bool,
    /// It is incomplete because the assembler reads files.
    pub has_assembler_include: bool,
}

/// Reads the texts of sources that share their options.
pub(in crate::kernels) struct TextReader {
    /// The options put lines into the code.
    keeps_lines: bool,
    preludes: Mutex<Vec<Prelude>>,
}

/// All that comes before the source, which is a megabyte of `cuda_runtime.h` in every text.
/// Comparing it with the last one is many times faster than reading it again.
struct Prelude {
    bytes: Vec<u8>,
    passage: Arc<Passage>,
}

/// The text for one architecture, or for the host.
struct Pass {
    digest: Digest,
    files: Vec<String>,
    paths_in_code: String,
    has_assembler_include: bool,
}

impl TextReader {
    pub(in crate::kernels) fn new(keeps_lines: bool) -> Self {
        Self {
            keeps_lines,
            preludes: Mutex::default(),
        }
    }

    /// `passes` are the files that the preprocessor wrote. `threads` may read them side by side.
    pub(in crate::kernels) fn read(
        &self,
        passes: &[PathBuf],
        threads: usize,
        cache: &Cache,
    ) -> Result<Text> {
        let mut digests = Vec::new();
        let mut files = BTreeSet::new();
        let mut paths_in_code = String::new();
        let mut has_assembler_include = false;
        for pass in passes
            .chunks(threads)
            .flat_map(|paths| self.read_files(paths))
        {
            let pass = pass?;
            digests.push(pass.digest);
            files.extend(pass.files);
            paths_in_code += &pass.paths_in_code;
            has_assembler_include |= pass.has_assembler_include;
        }
        // An option such as `-P` has removed the markers.
        let is_incomplete = files.is_empty() || has_assembler_include;
        for file in &files {
            check_legible(file)?;
        }
        Ok(Text {
            digest: digest::of_digests(&digests),
            files,
            location: cache.places.location_of(&paths_in_code),
            is_incomplete,
            has_assembler_include,
        })
    }

    /// Reads each file on a thread of its own.
    fn read_files(&self, paths: &[PathBuf]) -> Vec<Result<Pass>> {
        let read = |path: &PathBuf| {
            let text = fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
            Ok(self.read_pass(&text))
        };
        thread::scope(|scope| {
            let others: Vec<_> = paths[1..]
                .iter()
                .map(|path| scope.spawn(|| read(path)))
                .collect();
            let mut passes = vec![read(&paths[0])];
            for other in others {
                passes.push(
                    other
                        .join()
                        .unwrap_or_else(|cause| panic::resume_unwind(cause)),
                );
            }
            passes
        })
    }

    fn read_pass(&self, text: &[u8]) -> Pass {
        // The first line names the source.
        let (first_line, mut rest) = split_line(text);
        let source = passage::marker_name(first_line.trim_ascii());
        if source.is_none() {
            rest = text;
        }
        let prelude = self.prelude(rest, source);
        let body = Passage::read(&rest[prelude.length..], None);

        let mut pass = Pass {
            digest: digest::of_digests(&[prelude.digest, body.digest]),
            files: [&prelude.files[..], &body.files].concat(),
            paths_in_code: prelude.paths_in_code.clone() + &body.paths_in_code,
            has_assembler_include: prelude.has_assembler_include || body.has_assembler_include,
        };
        if self.keeps_lines || prelude.depends_on_layout || body.depends_on_layout {
            pass.digest = digest::of_content(text);
            pass.paths_in_code += &words::escaped(&pass.files.join("\n"), "\\");
        }
        pass
    }

    /// The start of `text`, up to where the preprocessor comes back to the source.
    fn prelude(&self, text: &[u8], source: Option<&[u8]>) -> Arc<Passage> {
        for known in lock(&self.preludes).iter() {
            if let Some(rest) = text.strip_prefix(&known.bytes[..])
                && passage::marker_name(split_line(rest).0.trim_ascii()) == source
                && source.is_some()
            {
                return Arc::clone(&known.passage);
            }
        }
        let passage = Arc::new(Passage::read(text, source));
        let mut preludes = lock(&self.preludes);
        let has_ended_at_marker = passage.length < text.len();
        if has_ended_at_marker && preludes.len() < PRELUDES_KEPT {
            let bytes = text[..passage.length].to_vec();
            preludes.push(Prelude {
                bytes,
                passage: Arc::clone(&passage),
            });
        }
        passage
    }
}

fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(after(text, 0, b'\n'))
}

/// A file whose path lost letters on its way through the compiler could never be watched.
fn check_legible(file: &str) -> Result<()> {
    if cfg!(windows) && file.contains('?') {
        let summary =
            format!("nvcc read {file}, which has letters outside this system's code page");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .help("move it, or turn on Windows's \"Use Unicode UTF-8\" setting"));
    }
    paths::text(Path::new(file)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::random_texts;

    fn digest(text: &str, keeps_lines: bool) -> Digest {
        TextReader::new(keeps_lines)
            .read_pass(text.as_bytes())
            .digest
    }

    #[test]
    fn layout_counts_only_where_it_can_reach_the_code() {
        let counts = |code: &str, keeps_lines: bool| {
            let moved = format!("# 9 \"b.h\" 1\n\n  {}", code.replace('\n', "\n\n "));
            digest(code, keeps_lines) != digest(&moved, keeps_lines)
        };
        for code in [
            "int a;\nint b;",
            "f(R\"x(one line)x\");\nf(\"ERROR\", g());",
        ] {
            assert!(!counts(code, false) && counts(code, true), "{code}");
        }
        for code in ["int a = __builtin_LINE();", "f(R\"x(two)\"\nlines)x\");"] {
            assert!(counts(code, false), "{code}");
        }
        assert_ne!(
            digest("#pragma unroll 2", false),
            digest("#pragma unroll 3", false)
        );
    }

    #[test]
    fn a_digest_does_not_depend_on_the_texts_read_before() {
        let lines = &["# 1 \"k.cu\"\n", "# 1 \"v.h\" 1\n", "a\n", "b", "\n"];
        let texts: Vec<String> = random_texts(lines)
            .map(|text| format!("{}{text}", lines[0]))
            .collect();
        for batch in texts.chunks(PRELUDES_KEPT) {
            let reader = TextReader::new(false);
            for text in batch {
                assert_eq!(
                    reader.read_pass(text.as_bytes()).digest,
                    digest(text, false),
                    "{text}"
                );
            }
        }
    }
}
