//! The `cuda-build` command. This is not part of the library's interface.

mod bundle;
mod compile_commands;
mod doctor;
mod find;
mod render;
mod report;
mod trial;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use report::{Listed, Problem};

use crate::discovery::choice;
use crate::environment::{Context, Environment};
use crate::{Config, Result};

#[derive(Parser)]
#[command(name = "cuda-build", version)]
#[command(about = "Shows which CUDA toolkit build scripts will use, and what is wrong with it")]
struct CommandLine {
    /// Look for files for this Rust target instead of this machine
    #[arg(long, global = true, value_name = "TRIPLE", value_parser = triple)]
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
        kind: find::PartKind,
        /// A name from `cuda-build catalog`
        name: String,
    },
    /// List every installation that CUDA_BUILD_VERSION allows, best first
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
        dir: PathBuf,
    },
    /// List the names that `find` knows
    Catalog,
}

fn triple(text: &str) -> Result<String, &'static str> {
    if text.contains('-') {
        Ok(text.to_owned())
    } else {
        Err("write a Rust target, such as x86_64-unknown-linux-gnu")
    }
}

fn as_json(report: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(report).map_err(io::Error::from)?)
}

fn run(command: Command, target: Option<&str>) -> Result<ExitCode> {
    // The command examines this machine, even where that machine makes documentation.
    let environment = Environment::current().var("DOCS_RS", "");
    let cx = Context::new(environment.clone(), target);
    let mut config = Config::new();
    config
        .environment(environment)
        .cargo_metadata(false)
        .target(&cx.target.triple);

    let mut status = ExitCode::SUCCESS;
    let text = match command {
        Command::Doctor { json, require } => {
            let diagnosis = doctor::examine(&config, require.as_deref(), &cx);
            if !diagnosis.usable {
                status = ExitCode::FAILURE;
            }
            if json {
                as_json(&diagnosis)?
            } else {
                render::diagnosis(&diagnosis)
            }
        }
        Command::Find { kind, name } => {
            let found = find::run(&mut config, &cx, kind, &name)?;
            found.path().display().to_string()
        }
        Command::List { json } => {
            let found = choice::allowed(&cx, None)?;
            let listed: Vec<Listed> = found.iter().map(Listed::from).collect();
            if json {
                as_json(&listed)?
            } else {
                render::list(&listed)
            }
        }
        Command::Bundle(arguments) => bundle::run(&arguments, &mut config, &cx)?,
        Command::CompileCommands { dir } => compile_commands::run(&dir)?,
        Command::Catalog => render::catalog(),
    };
    // A closed pipe is the reader's choice, and no failure of ours.
    let _ = writeln!(anstream::stdout(), "{text}");
    Ok(status)
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let CommandLine { target, command } = CommandLine::parse();
    run(command, target.as_deref()).unwrap_or_else(|error| {
        let report = render::problem("error", &Problem::from(&error));
        let _ = writeln!(anstream::stderr(), "{report}");
        ExitCode::FAILURE
    })
}
