//! Finds every name of a header in a file, whatever condition or comment it stands in.

use std::io::BufRead;
use std::ops::Range;

use crate::cargo::rerun::sources::has_source_extension;

/// How a file names a header.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::kernels) enum Role {
    Include,
    IncludeNext,
    /// In `__has_include`.
    Probe,
    /// In a macro or a condition, from where it may reach either of the others.
    Indirect,
}

#[derive(Debug)]
pub(in crate::kernels) struct Mention {
    pub name: String,
    pub role: Role,
    /// Between quotes, and so also sought beside the file.
    pub is_quoted: bool,
    /// The name with its quotes or brackets. For an include, from the word `include` on.
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub(in crate::kernels) struct Directives {
    pub mentions: Vec<Mention>,
    /// An `#include` takes its name from a macro.
    pub computes_include: bool,
    /// A `__has_include` asks about a name that may be written nowhere.
    pub computes_probe: bool,
    pub has_pragma_once: bool,
}

/// The position just after the next `byte`, or the end. Unoptimised, this far outruns a loop.
pub(in crate::kernels) fn after(text: &[u8], from: usize, byte: u8) -> usize {
    let mut rest = &text[from..];
    from + rest.skip_until(byte).unwrap_or_default()
}

/// Whether any of the words is in the text.
pub(in crate::kernels) fn has_any(text: &[u8], words: &[&str]) -> bool {
    let text = String::from_utf8_lossy(text);
    // Unoptimised, `matches` is several times faster than `contains`.
    words.iter().any(|word| text.matches(word).next().is_some())
}

/// Whether the text uses the date or the time, which differ in every compile.
pub(in crate::kernels) fn reads_the_clock(text: &[u8]) -> bool {
    has_any(text, &["__DATE__", "__TIME__", "__TIMESTAMP__"])
}

/// Whether the text may make the assembler read a file behind the preprocessor's back.
pub(super) fn has_assembler_include(text: &str) -> bool {
    // The assembler takes its directives in any letter case.
    let text = text.to_lowercase();
    let is_whole_word = |rest: &str| rest.starts_with([' ', '\t', '\\', '"']);
    let has = |directive: &str| text.split(directive).skip(1).any(is_whole_word);
    has(".incbin") || has(".include")
}

pub(in crate::kernels) fn scan(text: &[u8]) -> Directives {
    let mut scanner = Scanner {
        text,
        at: 0,
        found: Directives::default(),
    };
    loop {
        scanner.at = after(text, scanner.at, b'#');
        if scanner.at >= text.len() {
            return scanner.found;
        }
        scanner.directive();
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    found: Directives,
}

impl<'a> Scanner<'a> {
    /// Reads what follows a `#`.
    fn directive(&mut self) {
        self.skip_blanks();
        let start = self.at;
        match self.word() {
            b"include" | b"import" | b"embed" => self.include(start, Role::Include),
            b"include_next" => self.include(start, Role::IncludeNext),
            b"if" | b"elif" => self.rest_of_line(false),
            b"define" => self.rest_of_line(true),
            b"pragma" => {
                self.skip_blanks();
                self.found.has_pragma_once |= self.word() == b"once";
            }
            _ => {}
        }
    }

    fn include(&mut self, start: usize, role: Role) {
        self.skip_blanks();
        match self.header_name(role) {
            Some(mut mention) => {
                mention.span.start = start;
                self.found.mentions.push(mention);
            }
            None => self.found.computes_include = true,
        }
    }

    /// Reads a condition or a macro. The `#` may have been in a comment, so the line is not used
    /// up.
    fn rest_of_line(&mut self, is_macro: bool) {
        let start = self.at;
        let end = self.end_of_line();
        let line = &self.text[start..end];
        if !line.contains(&b'"') && !line.contains(&b'<') && !line.contains(&b'(') {
            return;
        }
        while self.at < end {
            match self.text[self.at] {
                b'_' => {
                    if matches!(
                        self.word(),
                        b"__has_include" | b"__has_include_next" | b"__has_embed"
                    ) {
                        self.probe(is_macro);
                    }
                }
                b'"' | b'<' => {
                    let next = self.at + 1;
                    let mention = self.header_name(Role::Indirect);
                    self.found.mentions.extend(mention.filter(could_be_header));
                    self.at = next;
                }
                _ => self.at += 1,
            }
        }
        self.at = start;
    }

    fn probe(&mut self, is_macro: bool) {
        self.skip_blanks();
        if self.text.get(self.at) != Some(&b'(') {
            return;
        }
        self.at += 1;
        self.skip_blanks();
        if let Some(mention) = self.header_name(Role::Probe) {
            // In a macro, a word between brackets may be a parameter.
            self.found.computes_probe |= is_macro && !mention.is_quoted;
            self.found.mentions.push(mention);
            return;
        }
        // A macro may pass its parameter on, as the name is then written where the macro is used.
        let has_word = !self.word().is_empty();
        let passes_on = is_macro && has_word && self.text.get(self.at) == Some(&b')');
        self.found.computes_probe |= !passes_on;
    }

    /// Reads a name between quotes or angle brackets.
    fn header_name(&mut self, role: Role) -> Option<Mention> {
        let start = self.at;
        let closing = match self.text.get(start)? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let rest = &self.text[start + 1..];
        let length = rest
            .iter()
            .position(|&byte| byte == closing || byte < b' ')?;
        if length == 0 || rest[length] != closing {
            return None;
        }
        self.at = start + length + 2;
        Some(Mention {
            name: String::from_utf8_lossy(&rest[..length]).into_owned(),
            role,
            is_quoted: closing == b'"',
            span: start..self.at,
        })
    }

    fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        while self.at < self.text.len()
            && matches!(self.text[self.at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
        {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Skips spaces, line continuations and comments.
    fn skip_blanks(&mut self) {
        loop {
            match self.text[self.at..] {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'/', b'*', ref rest @ ..] => {
                    let length = rest.windows(2).position(|pair| pair == b"*/");
                    self.at = length.map_or(self.text.len(), |length| self.at + length + 4);
                }
                _ => return,
            }
        }
    }

    /// The end of the line, with those that continue it.
    fn end_of_line(&self) -> usize {
        let mut end = self.at;
        loop {
            end = after(self.text, end, b'\n');
            let is_continued = matches!(
                self.text[..end],
                [.., b'\\', b'\n'] | [.., b'\\', b'\r', b'\n']
            );
            if !is_continued || end == self.text.len() {
                return end;
            }
        }
    }
}

/// Tells a header's name from a comparison, a message, or the path of a data file.
fn could_be_header(mention: &Mention) -> bool {
    let name = &mention.name;
    let is_path = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"./_-+".contains(&byte));
    let is_standard_style = !mention.is_quoted && !name.contains('.') && !name.starts_with('/');
    is_path && (has_source_extension(name) || is_standard_style)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::random_texts;

    fn names(text: &str) -> Vec<String> {
        let mentions = scan(text.as_bytes()).mentions;
        mentions.into_iter().map(|mention| mention.name).collect()
    }

    #[test]
    fn names_are_found_however_they_are_written() {
        let text = "// keep the #includes sorted\n # /* a */ include \\\r\n \"a b.h\"\n\
            /* #if */ #include<b>\n#if 1 < 2 && __has_include ( <c.x> ) || HAS(<d/e>)\n\
            #define F \\\n \"f.h\" \"a message\" \"/data/model.bin\"";
        let mut found = names(text);
        found.dedup();
        assert_eq!(found, ["a b.h", "b", "c.x", "d/e", "f.h"]);
        assert!(!scan(text.as_bytes()).computes_include);
    }

    #[test]
    fn computed_names_are_noticed() {
        assert!(scan(b"#include NAME").computes_include);
        for (text, is_computed) in [
            ("#if __has_include(NAME)", true),
            ("#define HAS(x) __has_include(#x)", true),
            ("#define HAS(x) __has_include(<dir/x>)", true),
            ("#define HAS(x) __has_include(x)", false),
            ("#if defined(__has_include)", false),
        ] {
            assert_eq!(scan(text.as_bytes()).computes_probe, is_computed, "{text}");
        }
    }

    #[test]
    fn an_include_is_found_after_any_line() {
        let pieces = &[
            "#",
            "if ",
            "define ",
            "include",
            "__has_include(",
            "\"",
            "<",
            "é",
            "\\",
            "/",
        ];
        for line in random_texts(pieces) {
            let text = format!("{line} \n#include \"v.h\"");
            let last = scan(text.as_bytes()).mentions.pop().unwrap();
            assert_eq!(&text[last.span], "include \"v.h\"", "{text}");
        }
    }
}
