//! How the compilers spell an option and its value.

/// Their value may also follow with nothing between, as in `-Idir`.
pub(crate) const INCLUDE_DIR: [&str; 6] =
    ["-I", "--include-path", "-isystem", "--system-include", "-iquote", "-idirafter"];

pub(crate) const HOST_COMPILER: [&str; 2] = ["-ccbin", "--compiler-bindir"];

/// The values of these options, whether written `-x=value` or `-x value`, and all other flags.
pub(crate) fn take(flags: &[String], options: &[&str]) -> (Vec<String>, Vec<String>) {
    let (mut values, mut others, mut flags) = (Vec::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let is_whole_name =
            |option: &str, rest: &str| rest.is_empty() || rest.starts_with('=') || INCLUDE_DIR.contains(&option);
        match options.iter().find_map(|option| flag.strip_prefix(option).filter(|rest| is_whole_name(option, rest))) {
            Some("") => values.extend(flags.next().cloned()),
            Some(rest) => values.push(rest.strip_prefix('=').unwrap_or(rest).to_owned()),
            None => others.push(flag.clone()),
        }
    }
    (values, others)
}
