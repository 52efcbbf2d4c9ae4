//! The command line: one file for each subcommand.

mod config;
mod counters;
mod daemon;
mod discover;
mod logging;
mod options;
mod output;
mod progress;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use options::GlobalOptions;

use crate::{model::printable, writer::Writer};

/// InfiniBand fabric monitor
#[derive(Debug, Parser)]
#[command(name = "ibmon", version, max_term_width = 100)]
#[command(after_help = "Exit codes: 0 complete, 1 failed, 2 bad usage or config, 3 a result with gaps.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalOptions,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show the topology
    Discover(discover::Args),
    /// Show every port's counters
    Counters(counters::Args),
    /// Sweep for ever, feed the writers and serve HTTP
    Daemon(daemon::Args),
    /// Check a config file, or print the default one
    #[command(subcommand)]
    Config(config::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

/// How a command ends when it has a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Complete = 0,
    HasGaps = 3,
}

/// How a command ends when it has none.
#[derive(Debug)]
enum Failure {
    Failed(anyhow::Error),
    Usage(anyhow::Error),
    /// Whoever read our output has had enough.
    ClosedPipe,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

type CommandResult = Result<Outcome, Failure>;

pub(crate) fn main(writers: Vec<Box<dyn Writer>>) -> ExitCode {
    let Cli { command, global } = Cli::parse();
    logging::start(matches!(command, Command::Daemon(_)), global.log_level.unwrap_or_default());
    let print =
        |fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| output::to_stdout(fill).map(|()| Outcome::Complete);
    let result = match command {
        Command::Discover(args) => discover::run(&global, &args),
        Command::Counters(args) => counters::run(&global, &args),
        Command::Daemon(args) => daemon::run(&global, &args, writers),
        Command::Config(command) => config::run(&global, &command),
        Command::Completions { shell } => print(&|out| {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ibmon", &mut script);
            out.write_all(&script)
        }),
        Command::Man => print(&|out| write_manual(out)),
    };
    let (error, code) = match result {
        Ok(outcome) => return ExitCode::from(outcome as u8),
        Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::Failed(error)) => (error, 1),
        Err(Failure::Usage(error)) => (error, 2),
    };
    tracing::error!("{}", printable(&format!("{error:#}")));
    ExitCode::from(code)
}

/// One page, with a section for each subcommand.
fn write_manual(out: &mut dyn Write) -> io::Result<()> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let page = clap_mangen::Man::new(root.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    for command in root.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
        let title = format!(
            ".SH \"IBMON {}\"\n{}.",
            command.get_name().to_uppercase(),
            command.get_about().unwrap_or_default()
        );
        out.write_all(String::from_utf8_lossy(&options).replacen(".SH OPTIONS", &title, 1).as_bytes())?;
    }
    page.render_extra_section(out)
}
