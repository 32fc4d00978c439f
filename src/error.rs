//! The one error type, which prints as a report.

use std::fmt;
use std::io;
use std::path::Path;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure an [`Error`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The toolkit, or a part of it, is not installed.
    NotFound,
    /// The name is not in the [catalogue](crate::catalog).
    UnknownName,
    /// NVIDIA does not ship this for the target.
    NotAvailable,
    /// A guard rail refused a proven mismatch.
    Incompatible,
    /// A version is needed and cannot be read.
    InsufficientMetadata,
    /// A variable or an argument has a value that cannot be used.
    BadSetting,
    /// A compiler, archiver or bindgen ran and failed.
    CompilerFailed,
    /// A file could not be read or written.
    Io,
}

/// A report: what was wanted, what was found, and how to fix it.
///
/// `Debug` prints the same text as `Display`, so returning it from `main` reads well.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Report>);

#[derive(Clone)]
struct Report {
    kind: ErrorKind,
    summary: String,
    notes: Vec<String>,
    fixes: Vec<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, summary: impl Into<String>) -> Self {
        Self(Box::new(Report {
            kind,
            summary: summary.into(),
            notes: Vec::new(),
            fixes: Vec::new(),
        }))
    }

    pub(crate) fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(
            ErrorKind::Io,
            format!("cannot {action} {}: {cause}", path.display()),
        )
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub(crate) fn with_notes(mut self, notes: Vec<String>) -> Self {
        self.0.notes.extend(notes);
        self
    }

    pub(crate) fn help(mut self, fix: impl Into<String>) -> Self {
        self.0.fixes.push(fix.into());
        self
    }

    /// Takes over what another report found, and its fixes.
    #[cfg(feature = "kernels")]
    pub(crate) fn caused_by(self, cause: &Self) -> Self {
        cause
            .fixes()
            .iter()
            .fold(self.note(cause.summary()), Self::help)
    }

    /// The kind of failure, for code that handles some of them.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first line of the report.
    pub fn summary(&self) -> &str {
        &self.0.summary
    }

    /// What was found and why it was refused.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// The ways to fix it, best first.
    pub fn fixes(&self) -> &[String] {
        &self.0.fixes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for (label, lines) in [("note", &self.notes), ("help", &self.fixes)] {
            for line in lines {
                write!(f, "\n  {label}: {}", line.replace('\n', "\n        "))?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::new(ErrorKind::Io, cause.to_string())
    }
}
