//! The `cuda-build` command. This is not part of the library's interface.

mod bundle;
mod compile_commands;
mod doctor;
mod render;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use serde_json::Value;

use crate::environment::{Context, Environment};
use crate::{Config, Located, Result, catalog, parts};

#[derive(Parser)]
#[command(
    name = "cuda-build",
    version,
    about = "Shows which CUDA toolkit build scripts will use, and what is wrong with it"
)]
struct Arguments {
    /// Look for files for this Rust target instead of this machine
    #[arg(long, global = true, value_name = "TRIPLE")]
    target: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the chosen toolkit; exits with 1 if it has a problem
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Require a release in this range, such as ">=12.0, <14"
        #[arg(long, value_name = "RANGE")]
        require: Option<String>,
    },
    /// Print the path of one part of the chosen toolkit
    Find {
        #[arg(ignore_case = true)]
        kind: Kind,
        /// A name from `cuda-build catalog`
        name: String,
    },
    /// List every installation, best first
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Copy programs, and the CUDA libraries that they need, into a folder
    Bundle(bundle::Arguments),
    /// Write compile_commands.json for the kernels of a built package or workspace, for clangd
    CompileCommands {
        /// The package or workspace
        #[arg(default_value = ".")]
        dir: std::path::PathBuf,
    },
    /// List the names that `find` knows
    Catalog,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Header,
    Static,
    Dynamic,
    Bitcode,
    Binary,
}

fn find(config: &mut Config, cx: &Context, kind: Kind, name: &str) -> Result<Located> {
    // The name is checked first, so that a typo is not reported as a missing toolkit.
    match kind {
        Kind::Header => drop(catalog::header_set(name)?),
        Kind::Bitcode => drop(catalog::bitcode(name)?),
        Kind::Binary => drop(catalog::binary(name)?),
        Kind::Dynamic if catalog::library(name)?.product.origin == catalog::Origin::Driver => {
            return parts::driver(cx, catalog::library(name)?);
        }
        Kind::Dynamic | Kind::Static => drop(catalog::library(name)?),
    }
    let toolkit = config.require_headers(false).probe()?;
    let found = match kind {
        Kind::Header => toolkit.header_dir(name),
        Kind::Static => toolkit.static_lib(name),
        Kind::Dynamic => toolkit.dynamic_lib(name),
        Kind::Bitcode => toolkit.bitcode(name),
        Kind::Binary => toolkit.binary(name),
    };
    for warning in doctor::warnings(&toolkit) {
        let _ = writeln!(anstream::stderr(), "{}", render::warning(&warning));
    }
    found
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let Arguments { target, command } = Arguments::parse();
    let cx = Context::new(Environment::current(), target.as_deref());
    let mut config = Config::new();
    config.cargo_metadata(false).target(&cx.target.triple);
    let (text, is_good) = match command {
        Command::Doctor { json, require } => {
            if let Some(range) = require {
                config.version(&range);
            }
            let report = doctor::examine(&config, &cx);
            (
                if json {
                    format!("{report:#}")
                } else {
                    render::doctor(&report)
                },
                report["usable"] == true,
            )
        }
        Command::Find { kind, name } => match find(&mut config, &cx, kind, &name) {
            Ok(found) => (found.path().display().to_string(), true),
            Err(error) => {
                let _ = writeln!(
                    anstream::stderr(),
                    "{}",
                    render::problem("error", &doctor::problem(&error))
                );
                return ExitCode::FAILURE;
            }
        },
        Command::List { json } => {
            let installations: Value = config
                .find_toolkits()
                .iter()
                .map(doctor::installation)
                .collect();
            (
                if json {
                    format!("{installations:#}")
                } else {
                    render::list(&installations)
                },
                true,
            )
        }
        Command::Bundle(arguments) => match bundle::run(&arguments, &mut config, &cx) {
            Ok(text) => (text, true),
            Err(error) => {
                eprintln!("{}", render::problem("error", &doctor::problem(&error)));
                return ExitCode::FAILURE;
            }
        },
        Command::CompileCommands { dir } => match compile_commands::run(&dir) {
            Ok(text) => (text, true),
            Err(error) => {
                eprintln!("{}", render::problem("error", &doctor::problem(&error)));
                return ExitCode::FAILURE;
            }
        },
        Command::Catalog => (render::catalog(), true),
    };
    // A closed pipe is the reader's choice, and no failure of ours.
    let _ = writeln!(anstream::stdout(), "{text}");
    ExitCode::from(u8::from(!is_good))
}
