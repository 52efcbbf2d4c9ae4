//! `ibmon config`: checks a config file, or prints the default one.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::anyhow;
use serde_json::json;

use super::{CommandResult, Failure, Outcome, daemon, options::GlobalOptions, output::to_stdout};
use crate::{
    app::config::{self, DEFAULT_FILE, DEFAULT_TEXT, Inputs},
    output::{notify::Sender, writer::WriterHealth},
};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Read the config and every file that it names, and touch nothing
    Check {
        /// The same as --config
        file: Option<PathBuf>,
        /// Print the verdict as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the config that ibmon ships with, which shows every key
    Default,
    /// Send a test to every [[notify]] target
    TestNotify,
}

pub(super) fn run(global: &GlobalOptions, command: &Command) -> CommandResult {
    match command {
        Command::Default => to_stdout(|out| out.write_all(DEFAULT_TEXT.as_bytes()))?,
        Command::TestNotify => test_notify(global)?,
        Command::Check { file, json } => {
            let Some(path) = file.as_deref().or(global.config_file()) else {
                let error = anyhow!("there is no {DEFAULT_FILE}; name the file to check");
                return Err(Failure::Usage(error));
            };
            let verdict = check(path);
            if *json {
                print_as_json(&verdict)?;
            } else if verdict.is_ok() {
                to_stdout(|out| writeln!(out, "{} is valid", path.display()))?;
            }
            verdict.map_err(Failure::Usage)?;
        }
    }
    Ok(Outcome::Complete)
}

/// Reads all that the daemon would read at its start.
fn check(path: &Path) -> anyhow::Result<()> {
    let config = config::load(path)?;
    Inputs::load(&config)?;
    daemon::check(&config)
}

fn print_as_json(verdict: &anyhow::Result<()>) -> Result<(), Failure> {
    let value = match verdict {
        Ok(()) => json!({"schema": 1, "valid": true}),
        Err(error) => json!({"schema": 1, "valid": false, "error": format!("{error:#}")}),
    };
    to_stdout(|out| writeln!(out, "{value}"))
}

fn test_notify(global: &GlobalOptions) -> Result<(), Failure> {
    let targets = global.load_config()?.notify;
    if targets.is_empty() {
        return Err(Failure::Usage(anyhow!(
            "the config has no [[notify]] section; add one"
        )));
    }
    let mut failures = 0;
    let mut labels = BTreeSet::new();
    for target in &targets {
        let label = WriterHealth::unique_name(&target.label(), |name| labels.contains(name));
        labels.insert(label.clone());
        match Sender::new(target).and_then(|sender| sender.send_test()) {
            Ok(()) => to_stdout(|out| writeln!(out, "{label}: sent"))?,
            Err(error) => {
                tracing::error!("{label}: {error:#}");
                failures += 1;
            }
        }
    }
    if failures > 0 {
        return Err(anyhow!(
            "{failures} of {} targets did not get the test",
            targets.len()
        )
        .into());
    }
    Ok(())
}
