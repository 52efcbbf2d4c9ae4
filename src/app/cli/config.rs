//! `ibmon config`

use std::path::PathBuf;

use anyhow::anyhow;
use serde_json::json;

use super::{CommandResult, Failure, Outcome, daemon, options::GlobalOptions, output::to_stdout};
use crate::app::config::{self, DEFAULT_FILE, DEFAULT_TEXT, Inputs};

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
}

pub(super) fn run(global: &GlobalOptions, command: &Command) -> CommandResult {
    let Command::Check { file, json } = command else {
        return to_stdout(|out| out.write_all(DEFAULT_TEXT.as_bytes())).map(|()| Outcome::Complete);
    };
    let path = file.as_deref().or(global.config_file());
    let path = path.ok_or_else(|| {
        Failure::Usage(anyhow!(
            "there is no {DEFAULT_FILE}; name the file to check"
        ))
    })?;
    let verdict = config::load(path)
        .and_then(|config| Inputs::load(&config).and_then(|_| daemon::check(&config)));
    to_stdout(|out| match (&verdict, json) {
        (Ok(()), true) => writeln!(out, "{}", json!({"schema": 1, "valid": true})),
        (Err(error), true) => {
            writeln!(
                out,
                "{}",
                json!({"schema": 1, "valid": false, "error": format!("{error:#}")})
            )
        }
        (Ok(()), false) => writeln!(out, "{} is valid", path.display()),
        (Err(_), false) => Ok(()),
    })?;
    verdict.map(|()| Outcome::Complete).map_err(Failure::Usage)
}
