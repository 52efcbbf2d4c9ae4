//! The command line: parses it, runs a subcommand, and turns its result into an exit code.
//!
//! Each subcommand has a file with its `Args` and its `run`. The doc comments on the fields of an
//! `Args` are the text of `--help`.

mod answer;
mod audit;
mod care;
mod check;
mod config;
mod counters;
mod daemon;
mod diff;
mod discover;
mod events;
mod graphviz;
mod help;
mod judging;
mod list;
mod logging;
mod manual;
mod map;
mod names;
mod options;
mod outcome;
mod output;
mod plan;
mod ports;
mod progress;
mod remote;
mod report;
mod routes;
mod show;
mod silence;
mod sm;
mod source;
mod state_dir;
mod sysfs;
mod telling;
mod top;
mod trace;
mod zabbix;

use std::{env, ffi::OsString, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use logging::LogStyle;
use options::GlobalOptions;
use outcome::{CommandResult, Failure, Outcome};
use output::to_stdout;

use crate::{model::printable, output::writer::Writer};

const EXIT_FAILED: u8 = 1;
const EXIT_BAD_USAGE: u8 = 2;
const EXIT_HAS_GAPS: u8 = 3;

/// InfiniBand fabric monitor
#[derive(Debug, Parser)]
#[command(name = "ibmon", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  ibmon check                         what is wrong, miscabling included
  ibmon check 'gpu[001-064]'          is the fabric to blame for these hosts?
  ibmon check gpu017 --at 03:00       or was it, last night?
  ibmon show gpu017                   why is it slow, or where was it plugged in?
  ibmon list cables -o cables.csv     an inventory
  ibmon check --from ibnetdiscover.txt

Exit codes: 0 complete, 1 failed, 2 bad usage or config, 3 a result with gaps.")]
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
    Check(Box<check::Args>),
    /// Show all that is known of a host, a switch or a cable
    Show(show::Args),
    /// List the hosts, switches, cables, jobs or repairs
    List(list::Args),
    /// List what has happened
    Events(events::Args),
    /// Keep planned work from raising alarms
    Silence(silence::Args),
    /// Start a cable's record afresh, after a repair
    Repaired(care::RepairedArgs),
    /// Retire a host, a switch or a cable that is gone for good
    Forget(care::ForgetArgs),
    /// Watch the busiest, most congested and worst links
    Top(top::Args),
    /// Draw the fabric
    Map(map::Args),
    /// Show what changed between two saved fabrics, or since one, or from a cabling plan
    Diff(diff::Args),
    /// Follow the route between two nodes, both ways
    Trace(trace::Args),
    /// Judge the forwarding tables, or say whose routes cross a cable
    Routes(routes::Args),
    /// Say who can reach whom, who may manage the fabric, and what is set differently
    Audit(Box<audit::Args>),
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
    /// Check a config file, print the default one, or test its notifications
    #[command(subcommand)]
    Config(config::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

/// `writers` are those that an embedding program adds to the daemon's.
pub(crate) fn main(writers: Vec<Box<dyn Writer>>) -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        // To Nagios, clap's exit code would mean "critical".
        Err(error) if error.use_stderr() && exits_as_nagios_plugin() => {
            error.print().ok();
            return ExitCode::from(check::UNKNOWN);
        }
        Err(error) => error.exit(),
    };
    let log_style = match cli.command {
        Command::Daemon(_) => LogStyle::Daemon,
        _ => LogStyle::Command,
    };
    logging::start(log_style, cli.global.log_level.unwrap_or_default());

    match run(cli.command, &cli.global, writers) {
        Ok(Outcome::Complete) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Ok(Outcome::HasGaps) => ExitCode::from(EXIT_HAS_GAPS),
        Ok(Outcome::Code(code)) => ExitCode::from(code),
        Err(Failure::Failed(error)) => fail(&error, EXIT_FAILED),
        Err(Failure::Usage(error)) => fail(&error, EXIT_BAD_USAGE),
    }
}

/// For a command line that does not parse: whether the first subcommand on it gives a verdict.
fn exits_as_nagios_plugin() -> bool {
    let root = Cli::command();
    for word in env::args_os().skip(1) {
        let mut subcommands = root.get_subcommands();
        if subcommands.any(|subcommand| word == subcommand.get_name()) {
            return ["check", "routes", "audit"].iter().any(|it| word == *it);
        }
    }
    false
}

/// `$IBMON_URL` stands for `--url` wherever that would be accepted. With a flag that needs the
/// fabric itself or a file, such as `--from`, the flag wins. Without the variable the address is
/// empty, which stands for the daemon on this host.
fn parse() -> Result<Cli, clap::Error> {
    let words: Vec<OsString> = env::args_os().collect();
    // Whether a daemon reads the physical layer is not for its client to say.
    if !words.iter().any(|word| word == "--phy") {
        let mut flag = OsString::from("--url=");
        flag.push(env::var_os("IBMON_URL").unwrap_or_default());
        let mut with_url = words.clone();
        let end_of_flags = words.iter().position(|word| word == "--");
        with_url.insert(end_of_flags.unwrap_or(words.len()), flag);
        if let Ok(cli) = parse_words(with_url) {
            return Ok(cli);
        }
    }
    parse_words(words)
}

fn parse_words(words: Vec<OsString>) -> Result<Cli, clap::Error> {
    let matches = help::arranged(Cli::command()).try_get_matches_from(words)?;
    Cli::from_arg_matches(&matches)
}

fn run(command: Command, global: &GlobalOptions, writers: Vec<Box<dyn Writer>>) -> CommandResult {
    match command {
        Command::Discover(args) => discover::run(global, &args),
        Command::Counters(args) => counters::run(global, &args),
        Command::Daemon(args) => daemon::run(global, &args, writers),
        Command::Check(args) => check::run(global, &args),
        Command::Show(args) => show::run(global, &args),
        Command::List(args) => list::run(global, &args),
        Command::Events(args) => events::run(global, &args),
        Command::Silence(args) => silence::run(global, &args),
        Command::Repaired(args) => care::repaired(global, &args),
        Command::Forget(args) => care::forget(global, &args),
        Command::Top(args) => top::run(global, &args),
        Command::Map(args) => map::run(global, &args),
        Command::Diff(args) => diff::run(global, &args),
        Command::Trace(args) => trace::run(global, &args),
        Command::Routes(args) => routes::run(global, &args),
        Command::Audit(args) => audit::run(global, &args),
        Command::Sm(args) => sm::run(global, &args),
        Command::Names(args) => names::run(global, &args),
        Command::Plan(args) => plan::run(global, &args),
        Command::Ports(args) => ports::run(global, &args),
        Command::Zabbix(args) => zabbix::run(global, &args),
        Command::Report(args) => report::run(global, &args),
        Command::Config(command) => config::run(global, &command),
        Command::Completions { shell } => print_completions(shell),
        Command::Man => print_manual(),
    }
}

fn print_completions(shell: clap_complete::Shell) -> CommandResult {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ibmon", &mut script);
    to_stdout(|out| out.write_all(&script))?;
    Ok(Outcome::Complete)
}

fn print_manual() -> CommandResult {
    to_stdout(|out| manual::write(&Cli::command(), out))?;
    Ok(Outcome::Complete)
}

fn fail(error: &anyhow::Error, code: u8) -> ExitCode {
    tracing::error!("{}", printable(&format!("{error:#}")));
    ExitCode::from(code)
}
