//! `ibmon zabbix`

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Outcome, options::GlobalOptions, output::to_stdout, ports::SysfsOptions,
};
use crate::input::sysfs::zabbix::{discovery, item};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    sysfs: SysfsOptions,
    /// Print a value as JSON; discovery always is
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List the ports for low-level discovery
    Discovery,
    /// Print one value
    Get {
        /// state, phys_state, rate, rate_bps, port_xmit_bytes, port_rcv_bytes, or a counter's file name
        key: String,
        #[arg(value_name = "DEVICE:PORT")]
        port: String,
    },
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let sysfs = args.sysfs.sysfs();
    let answer = match &args.command {
        Command::Discovery => discovery(&sysfs, &args.sysfs.filter(&global.load_config()?)).to_string(),
        Command::Get { key, port } => match item(&sysfs, &args.sysfs.filter(&Default::default()), key, port) {
            Some(value) if args.json => json!({"schema": 1, "value": value.parse::<u64>().map_or(json!(value), |number| json!(number))}).to_string(),
            Some(value) => value,
            None => {
                to_stdout(|out| writeln!(out, "ZBX_NOTSUPPORTED"))?;
                return Err(anyhow!("{port} has no {key}; `ibmon ports --json` shows what there is").into());
            }
        },
    };
    to_stdout(|out| writeln!(out, "{answer}")).map(|()| Outcome::Complete)
}
