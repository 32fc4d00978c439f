//! GPU architectures and their many spellings.

use std::fmt;

use crate::error::{Error, ErrorKind, Result};

/// No list of real architectures is longer.
const LIST_LIMIT: usize = 256;

/// A GPU architecture to compile for. It prints as CMake spells it: `89`, `90a-real`, `120-virtual`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Arch {
    /// The compute capability without its dot, such as 89.
    pub capability: u32,
    /// `a` for features of this chip alone, `f` for those of its family.
    pub suffix: Option<char>,
    /// Whether native code is made.
    pub real: bool,
    /// Whether PTX is embedded, which later GPUs compile when they load it.
    pub ptx: bool,
}

impl Arch {
    /// The name without `sm_` or `compute_`, such as `90a`.
    pub fn name(&self) -> String {
        format!(
            "{}{}",
            self.capability,
            self.suffix.map(String::from).unwrap_or_default()
        )
    }

    fn parse(word: &str) -> Option<Self> {
        let (mut rest, mut real, mut ptx) = (word, true, true);
        if let Some(number) = rest.strip_prefix("compute_") {
            (rest, real) = (number, false);
        }
        rest = rest
            .strip_prefix("sm_")
            .or(rest.strip_prefix("sm"))
            .unwrap_or(rest);
        for (ending, is_real, has_ptx) in [
            ("-real", true, false),
            ("-virtual", false, true),
            ("+ptx", true, true),
        ] {
            if let Some(number) = rest.strip_suffix(ending) {
                (rest, real, ptx) = (number, is_real, has_ptx);
                break;
            }
        }
        let suffix = rest
            .chars()
            .next_back()
            .filter(|last| matches!(last, 'a' | 'f'));
        let number = &rest[..rest.len() - usize::from(suffix.is_some())];
        let digits = match number.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => number.to_owned(),
        };
        let capability = digits
            .parse()
            .ok()
            .filter(|number| (20..1000).contains(number) && !digits.starts_with('+'))?;
        Some(Self {
            capability,
            suffix,
            real,
            ptx,
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = match (self.real, self.ptx) {
            (true, false) => "-real",
            (false, _) => "-virtual",
            (true, true) => "",
        };
        write!(f, "{}{ending}", self.name())
    }
}

/// One entry of a list, as somebody wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spec {
    One(Arch),
    Native,
    All,
    AllMajor,
}

pub(crate) fn parse_list(list: &str) -> Result<Vec<Spec>> {
    let bad = |what: String| {
        Error::new(ErrorKind::BadSetting, what)
            .help("write a list such as `80;89`, `8.6+PTX`, `sm_90a` or `80-real`, or `native`, `all` or `all-major`")
    };
    let mut specs = Vec::new();
    for word in list
        .split([';', ',', ' ', '\t', '\r', '\n', '"', '\''])
        .filter(|word| !word.is_empty())
    {
        specs.push(match word.to_ascii_lowercase().as_str() {
            _ if specs.len() == LIST_LIMIT => {
                return Err(bad(format!(
                    "more than {LIST_LIMIT} GPU architectures are listed"
                )));
            }
            "native" => Spec::Native,
            "all" => Spec::All,
            "all-major" => Spec::AllMajor,
            lower => Spec::One(
                Arch::parse(lower)
                    .ok_or_else(|| bad(format!("{word:?} is not a GPU architecture")))?,
            ),
        });
    }
    if specs.is_empty() {
        Err(bad(format!("{list:?} lists no GPU architecture")))
    } else {
        Ok(specs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(list: &str) -> Result<String> {
        let name = |spec: &Spec| {
            if let Spec::One(arch) = spec {
                arch.to_string()
            } else {
                format!("{spec:?}")
            }
        };
        Ok(parse_list(list)?
            .iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(";"))
    }

    #[test]
    fn every_spelling_is_read() {
        let list = "89; 8.9,SM_90a 100f\r\n80-real 8.6+PTX compute_75 12.0a 70-Virtual NATIVE all all-major";
        assert_eq!(
            spelled(list).unwrap(),
            "89;89;90a;100f;80-real;86;75-virtual;120a;70-virtual;Native;All;AllMajor"
        );
        for wrong in [
            "8",
            "8.10",
            "ampere",
            "89x",
            "+89",
            ";",
            "8..9",
            "99999999999",
        ] {
            assert_eq!(
                spelled(wrong).unwrap_err().kind(),
                ErrorKind::BadSetting,
                "{wrong}"
            );
        }
    }

    #[test]
    fn what_is_printed_reads_back_the_same() {
        for list in
            crate::sys::random_texts(&["8", "9", "0", ".", "a", "sm_", "-real", "+PTX", ";", "é"])
        {
            if let Ok(printed) = spelled(&list) {
                assert_eq!(
                    parse_list(&printed).unwrap(),
                    parse_list(&list).unwrap(),
                    "{list}"
                );
            }
        }
    }
}
