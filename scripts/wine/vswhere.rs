//! Stands for `vswhere.exe`. It lists the Visual Studios in the `Program Files` beside its own
//! `Program Files (x86)`.
//!
//! It knows `-latest`, `-property NAME` and the text format.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Each directory with its version, the newest first.
const RELEASES: [(&str, &str); 2] = [("18", "18.0.11205.157"), ("2022", "17.14.36301.6")];

fn installed(root: &Path) -> Vec<(PathBuf, &'static str)> {
    let mut studios = Vec::new();
    for (release, version) in RELEASES {
        let Ok(editions) = fs::read_dir(root.join(release)) else {
            continue;
        };
        for edition in editions {
            studios.push((edition.unwrap().path(), version));
        }
    }
    studios
}

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let position = |option: &str| arguments.iter().position(|word| word == option);
    if let Some(index) = position("-format") {
        let format = &arguments[index + 1];
        assert!(format == "text" || format == "value", "no {format} here");
    }

    let program = env::current_exe().unwrap();
    let drive = program.ancestors().nth(4).unwrap();
    let mut studios = installed(&drive.join(r"Program Files\Microsoft Visual Studio"));
    if position("-latest").is_some() {
        studios.truncate(1);
    }
    let wanted = position("-property").map(|index| &arguments[index + 1]);
    for (path, version) in studios {
        let properties = [
            ("installationName", format!("VisualStudio/{version}")),
            ("installationPath", path.display().to_string()),
            ("installationVersion", version.to_owned()),
        ];
        for (name, value) in properties {
            match wanted {
                None => print!("{name}: {value}\r\n"),
                Some(wanted) if wanted == name => print!("{value}\r\n"),
                Some(_) => {}
            }
        }
        if wanted.is_none() {
            print!("\r\n");
        }
    }
}
