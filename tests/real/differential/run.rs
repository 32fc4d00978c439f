//! Runs sequences of edits, and checks the build after each.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;

use super::change::Change;
use super::code;
use super::edits::{self, Editor};
use super::project::{Machine, Output, Project};
use crate::support::outcome;

/// Each sequence has a project and a seed of its own, so that a failure is quick to repeat.
const STEPS_IN_A_SEQUENCE: u64 = 25;

/// How the build differs from what it should be.
type Checked = Result<(), String>;

struct Sequence {
    project: Project,
    editor: Editor,
    history: Vec<String>,
    /// What takes the last step back.
    undo: Vec<Change>,
}

impl Sequence {
    fn new(mut project: Project, seed: u64) -> Self {
        for change in edits::first_files(&project) {
            change.apply(&mut project);
        }
        Self {
            project,
            editor: Editor {
                random: Rng::with_seed(seed),
            },
            history: Vec::new(),
            undo: Vec::new(),
        }
    }

    /// Gives the changes that take these back.
    fn apply(&mut self, changes: &[Change]) -> Vec<Change> {
        let mut undo = Vec::new();
        for change in changes {
            self.history.push(change.to_string());
            undo = [change.apply(&mut self.project), undo].concat();
        }
        undo
    }

    fn check(&mut self) -> Checked {
        self.history.push("build".to_owned());
        let (built, printed) = outcome(self.project.cargo("build").arg("-vv"));
        let printed = telling_lines(&printed);
        let expected = match (built, self.project.expected_code()) {
            (true, Ok(expected)) => expected,
            (false, Err(_)) if printed.contains("broken") => return Ok(()),
            (false, _) => return Err(format!("the build failed:\n{printed}")),
            (true, Err(complaint)) => return Err(format!("only nvcc failed:\n{complaint}")),
        };

        let found = self.project.built_code();
        if found != expected {
            let ours = code::lines_only_in(&found, &expected);
            let theirs = code::lines_only_in(&expected, &found);
            return Err(format!("we have\n{ours}nvcc makes\n{theirs}{printed}"));
        }

        let (_, printed) = outcome(self.project.cargo("build").arg("-v"));
        if printed.contains("Compiling") || !printed.contains("Finished") {
            return Err(format!("a further build did something:\n{printed}"));
        }
        Ok(())
    }

    /// Waits for about as long as the compilers run, or less.
    fn pause(&mut self) {
        let longest = match self.project.output {
            Output::Object => 400,
            Output::Ptx | Output::NvrtcPtx => 120,
        };
        let milliseconds = self.editor.random.u64(0..longest);
        self.history.push(format!("wait {milliseconds} ms"));
        sleep(Duration::from_millis(milliseconds));
    }

    /// That build may give the old code or the new, but it must not spoil a later one.
    fn edit_during_a_build(&mut self) -> Checked {
        let cause = self.editor.new_source_text(&self.project);
        self.apply(&[cause]);
        let edit = [self.editor.racing_edit(&self.project)];

        self.history.push("start a build".to_owned());
        let signal = self.project.start_signal();
        let _ = fs::remove_file(&signal);
        let mut cargo = self.project.cargo("build");
        cargo.stdout(Stdio::null()).stderr(Stdio::null());
        let mut build = cargo.spawn().unwrap();
        while !signal.exists() && build.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(2));
        }

        self.pause();
        let mut undo = self.apply(&edit);
        if self.editor.random.bool() {
            // Now the files are the same before and after the compile, but not during it.
            self.pause();
            undo = self.apply(&undo);
        }
        self.history.push("let it end".to_owned());
        build.wait().unwrap();

        self.check()?;
        self.undo = self.apply(&undo);
        self.check()
    }

    fn break_and_mend(&mut self) -> Checked {
        let error = self.editor.syntax_error(&self.project);
        let undo = self.apply(&[error]);
        self.check()?;
        self.apply(&undo);
        self.undo.clear();
        self.check()
    }

    fn step(&mut self) -> Checked {
        let changes = match self.editor.random.u8(0..20) {
            0..2 => return self.edit_during_a_build(),
            2 => return self.break_and_mend(),
            3..5 if !self.undo.is_empty() => self.undo.clone(),
            _ => self.editor.edit(&self.project),
        };
        self.undo = self.apply(&changes);
        self.check()
    }

    /// Gives the number of steps that passed, and what ended them.
    fn run(&mut self, steps: u64) -> (u64, Checked) {
        if let Err(difference) = self.check() {
            return (0, Err(difference));
        }
        for passed in 0..steps {
            if let Err(difference) = self.step() {
                return (passed, Err(difference));
            }
        }
        (steps, Ok(()))
    }
}

/// The lines of a verbose build that say why it did what it did.
fn telling_lines(printed: &str) -> String {
    let is_telling = |line: &&str| {
        let is_from_script = line.starts_with("[differential") && !line.contains("] cargo:");
        is_from_script || line.contains("Dirty ") || line.starts_with("error")
    };
    let lines: Vec<&str> = printed.lines().filter(is_telling).take(40).collect();
    lines.join("\n")
}

fn number_in(variable: &str) -> Option<u64> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().expect("the variable must be a number"))
}

/// Goes on after a failure, so that a long run shows all that it can find.
pub(crate) fn sequences<M: Machine + 'static>(
    output: Output,
    usual_steps: u64,
    machine_for_seed: impl Fn(u64) -> M,
) {
    let mut steps_left = number_in("DIFFERENTIAL_STEPS").unwrap_or(usual_steps);
    let mut seed = number_in("DIFFERENTIAL_SEED").unwrap_or(output as u64 * 100);
    let mut failed_seeds = Vec::new();
    while steps_left > 0 {
        let steps = steps_left.min(STEPS_IN_A_SEQUENCE);
        let project = Project::new(Box::new(machine_for_seed(seed)), output);
        let mut sequence = Sequence::new(project, seed);
        let (passed, checked) = sequence.run(steps);
        println!("{output:?}, seed {seed}: {passed} steps passed");
        if let Err(difference) = checked {
            let history = sequence.history.join("\n    ");
            println!("{output:?}, seed {seed} FAILED after\n    {history}\n{difference}");
            failed_seeds.push(seed);
        }
        sequence.project.clean_all_profiles();
        steps_left -= steps;
        seed += 1;
    }
    assert!(failed_seeds.is_empty(), "seeds {failed_seeds:?} failed");
}
