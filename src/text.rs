//! Small parsers for settings and file names.

use std::hash::{DefaultHasher, Hasher};

use crate::order;

/// Drops surrounding space and one pair of quotes, which `set X="..."` and `.env` files leave in a value.
pub(crate) fn unquote(text: &str) -> &str {
    let text = text.trim();
    for quote in ['"', '\''] {
        if let Some(inner) = text
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
            && !inner.contains(quote)
        {
            return inner.trim();
        }
    }
    text
}

/// Splits a list of paths at `;` and `:`. A colon after a drive letter is not a separator.
pub(crate) fn split_paths(list: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut start = 0;
    for (at, separator) in list.match_indices([':', ';']) {
        let before = list[start..at].trim_start_matches([' ', '"', '\'']);
        let drive = before.strip_prefix(r"\\?\").unwrap_or(before).as_bytes();
        let is_drive = matches!(drive, [letter] if letter.is_ascii_alphabetic())
            && list[at + 1..].starts_with(['/', '\\']);
        if separator == ";" || !is_drive {
            paths.push(unquote(&list[start..at]));
            start = at + 1;
        }
    }
    paths.push(unquote(&list[start..]));
    paths.retain(|path| !path.is_empty());
    paths
}

/// Splits a command at spaces outside quotes. Backslashes stay, as they are Windows' separator.
pub(crate) fn split_words(command: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut open_quote = None;
    for character in command.chars() {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            None if character == '"' || character == '\'' => open_quote = Some(character),
            None if character.is_whitespace() => words.push(String::new()),
            _ => words
                .last_mut()
                .into_iter()
                .for_each(|word| word.push(character)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Matches a name, ignoring case, against a pattern in which `*` is any text and `#` is one digit.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    let (mut p, mut n, mut last_star) = (0, 0, None);
    while n < name.len() {
        match pattern.get(p) {
            Some(b'*') => {
                p += 1;
                last_star = Some((p, n));
            }
            Some(&wanted)
                if wanted.eq_ignore_ascii_case(&name[n])
                    || (wanted == b'#' && name[n].is_ascii_digit()) =>
            {
                (p, n) = (p + 1, n + 1);
            }
            _ => {
                let Some((after_star, taken)) = last_star else {
                    return false;
                };
                (p, n, last_star) = (after_star, taken + 1, Some((after_star, taken + 1)));
            }
        }
    }
    pattern[p..].iter().all(|&rest| rest == b'*')
}

/// Every run of digits in the text.
pub(crate) fn numbers(text: &str) -> Vec<u64> {
    text.split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

/// Sorts names by the numbers in them, so that `12.10` comes before `12.9`.
pub(crate) fn sort_greatest_first(names: &mut [String]) {
    order::sort_by(names, &|a, b| {
        numbers(b).cmp(&numbers(a)).then_with(|| a.cmp(b))
    });
}

pub(crate) fn is_identifier_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Every run of letters, digits and underscores in the text.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_identifier_char(character))
        .filter(|word| !word.is_empty())
}

/// The known name that is closest to a mistyped one.
pub(crate) fn nearest<'a>(wrong: &str, known: &[&'a str]) -> Option<&'a str> {
    let wrong: Vec<u8> = wrong.bytes().take(64).collect();
    let distance = |name: &str| {
        let mut row: Vec<usize> = (0..=wrong.len()).collect();
        for letter in name.bytes() {
            let mut diagonal = row[0];
            row[0] += 1;
            for (at, other) in wrong.iter().enumerate() {
                let replace = diagonal + usize::from(!letter.eq_ignore_ascii_case(other));
                diagonal = row[at + 1];
                row[at + 1] = replace.min(diagonal + 1).min(row[at] + 1);
            }
        }
        row[wrong.len()]
    };
    known.iter().copied().min_by_key(|name| distance(name))
}

/// A name for a directory or symbol that stands for `text` within one build.
pub(crate) fn short_hash(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

/// A word as it must be typed into a shell, for the commands that reports suggest.
pub(crate) fn shell_word(word: &str) -> String {
    if word
        .chars()
        .all(|character| is_identifier_char(character) || "/.-=:+".contains(character))
    {
        word.to_owned()
    } else if cfg!(windows) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The text with a backslash before each of the `special` characters.
#[cfg(any(feature = "bindgen", feature = "kernels"))]
pub(crate) fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        escaped.extend(special.contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// Collects the names that a public method takes.
pub(crate) fn owned(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    names
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Seeded random strings over the given pieces, the same on every run.
    pub(crate) fn random_texts(pieces: &'static [&'static str]) -> impl Iterator<Item = String> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..5000).map(move |_| {
            (0..rng.usize(..9))
                .map(|_| pieces[rng.usize(..pieces.len())])
                .collect()
        })
    }

    #[test]
    fn drive_colons_are_not_separators() {
        assert_eq!(
            split_paths(r#"C:\cuda; "D:/x y" ;"#),
            [r"C:\cuda", "D:/x y"]
        );
        assert_eq!(split_paths(":/x/cuda/bin:/y\r"), ["/x/cuda/bin", "/y"]);
    }

    #[test]
    fn joined_paths_split_back() {
        for body in random_texts(&["a", "é", "/", " b", "-", "1"]) {
            let paths = [format!("/{body}x"), format!(r"C:\{body}x")];
            assert_eq!(split_paths(&paths.join(";")), paths);
            assert_eq!(split_paths(&paths.join(":")), paths);
        }
    }

    #[test]
    fn splitters_return_only_pieces_of_their_input() {
        for input in random_texts(&["C", ":", ";", "\\", "/", "\"", "'", " ", "é", "\n"]) {
            assert!(
                split_paths(&input)
                    .iter()
                    .all(|path| !path.is_empty() && input.contains(path))
            );
            assert!(split_words(&input).concat().len() <= input.len());
        }
    }

    #[test]
    fn words_keep_quoted_spaces() {
        assert_eq!(
            split_words(r#" ccache "C:\Program Files\nvcc" -O3"#),
            ["ccache", r"C:\Program Files\nvcc", "-O3"]
        );
    }

    #[test]
    fn patterns_agree_with_the_plain_definition() {
        fn plain(pattern: &[u8], name: &[u8]) -> bool {
            match (pattern, name) {
                ([], _) => name.is_empty(),
                ([b'*', rest @ ..], _) => (0..=name.len()).any(|taken| plain(rest, &name[taken..])),
                ([p, rest @ ..], [n, tail @ ..]) => {
                    (p == n || (*p == b'#' && n.is_ascii_digit())) && plain(rest, tail)
                }
                _ => false,
            }
        }
        for (pattern, name) in
            random_texts(&["a", "b", "*", "*", "#"]).zip(random_texts(&["a", "b", "1"]).skip(7))
        {
            assert_eq!(
                matches(&pattern, &name),
                plain(pattern.as_bytes(), name.as_bytes()),
                "{pattern} {name}"
            );
        }
    }
}
