//! The command line: one file for each subcommand.

mod check;
mod config;
mod counters;
mod daemon;
mod diff;
mod discover;
mod events;
mod graphviz;
mod logging;
mod manual;
mod map;
mod names;
mod options;
mod output;
mod plan;
mod plan_extras;
mod ports;
mod progress;
mod remote;
mod report;
mod sm;
mod source;
mod top;
mod trace;
mod zabbix;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use options::GlobalOptions;

use crate::{model::printable, output::writer::Writer};

/// InfiniBand fabric monitor
#[derive(Debug, Parser)]
#[command(name = "ibmon", version, max_term_width = 100)]
#[command(
    after_help = "Exit codes: 0 complete, 1 failed, 2 bad usage or config, 3 a result with gaps."
)]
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
    /// Say what is wrong with the fabric, worst first
    Check(check::Args),
    /// List what has happened
    Events(events::Args),
    /// Watch the busiest, most congested and worst links
    Top(top::Args),
    /// Draw the fabric
    Map(map::Args),
    /// Show what changed between two saved fabrics, or since one, or from a cabling plan
    Diff(diff::Args),
    /// Follow the route between two nodes, both ways
    Trace(trace::Args),
    /// List the subnet managers
    Sm(sm::Args),
    /// Write, extend or lint a node name map
    Names(names::Args),
    /// Split the ports among sampler hosts
    Plan(plan::Args),
    /// Show this host's adapters, from sysfs
    Ports(ports::Args),
    /// Answer the Zabbix agent
    Zabbix(zabbix::Args),
    /// Write a support bundle from every port
    Report(report::Args),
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
    Complete,
    HasGaps,
    /// For a command with exit codes of its own.
    Code(u8),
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

fn is_check() -> bool {
    let names: Vec<_> = Cli::command()
        .get_subcommands()
        .map(|command| command.get_name().to_owned())
        .collect();
    std::env::args_os()
        .skip(1)
        .find(|word| names.iter().any(|name| word == name.as_str()))
        .is_some_and(|word| word == "check")
}

pub(crate) fn main(writers: Vec<Box<dyn Writer>>) -> ExitCode {
    let Cli { command, global } = match Cli::try_parse() {
        Ok(cli) => cli,
        // To Nagios, clap's exit code would mean "critical".
        Err(error) if error.use_stderr() && is_check() => {
            error.print().ok();
            return ExitCode::from(check::UNKNOWN);
        }
        Err(error) => error.exit(),
    };
    logging::start(
        matches!(command, Command::Daemon(_)),
        global.log_level.unwrap_or_default(),
    );
    let print = |fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        output::to_stdout(fill).map(|()| Outcome::Complete)
    };
    let result = match command {
        Command::Discover(args) => discover::run(&global, &args),
        Command::Counters(args) => counters::run(&global, &args),
        Command::Daemon(args) => daemon::run(&global, &args, writers),
        Command::Check(args) => check::run(&global, &args),
        Command::Events(args) => events::run(&global, &args),
        Command::Top(args) => top::run(&global, &args),
        Command::Map(args) => map::run(&global, &args),
        Command::Diff(args) => diff::run(&global, &args),
        Command::Trace(args) => trace::run(&global, &args),
        Command::Sm(args) => sm::run(&global, &args),
        Command::Names(args) => names::run(&global, &args),
        Command::Plan(args) => plan::run(&global, &args),
        Command::Ports(args) => ports::run(&global, &args),
        Command::Zabbix(args) => zabbix::run(&global, &args),
        Command::Report(args) => report::run(&global, &args),
        Command::Config(command) => config::run(&global, &command),
        Command::Completions { shell } => print(&|out| {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ibmon", &mut script);
            out.write_all(&script)
        }),
        Command::Man => print(&|out| manual::write(Cli::command(), out)),
    };
    let (error, code) = match result {
        Ok(Outcome::Complete) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Ok(Outcome::HasGaps) => return ExitCode::from(3),
        Ok(Outcome::Code(code)) => return ExitCode::from(code),
        Err(Failure::Failed(error)) => (error, 1),
        Err(Failure::Usage(error)) => (error, 2),
    };
    tracing::error!("{}", printable(&format!("{error:#}")));
    ExitCode::from(code)
}
