//! How the compilers spell an option and its value.

pub(crate) const INCLUDE_DIR: [&str; 6] = [
    "-I",
    "--include-path",
    "-isystem",
    "--system-include",
    "-iquote",
    "-idirafter",
];

pub(crate) const HOST_COMPILER: [&str; 2] = ["-ccbin", "--compiler-bindir"];

/// Whether `rest` can follow the option's name. The value of some needs nothing before it, as in `-Idir`.
fn ends_name(option: &str, rest: &str) -> bool {
    rest.is_empty()
        || rest.starts_with('=')
        || INCLUDE_DIR.contains(&option)
        || ["-L", "-l"].contains(&option)
}

/// The values of these options, whether written `-x=value` or `-x value`, and all other flags.
pub(crate) fn take(flags: &[String], options: &[&str]) -> (Vec<String>, Vec<String>) {
    let (mut values, mut others, mut flags) = (Vec::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        match options.iter().find_map(|option| {
            flag.strip_prefix(option)
                .filter(|rest| ends_name(option, rest))
        }) {
            Some("") => values.extend(flags.next().cloned()),
            Some(rest) => values.push(rest.strip_prefix('=').unwrap_or(rest).to_owned()),
            None => others.push(flag.clone()),
        }
    }
    (values, others)
}
