//! `ibmon zabbix`: answers the Zabbix agent's questions about this host's ports, from sysfs.

use anyhow::anyhow;
use serde_json::{Value, json};

use super::{
    CommandResult, Failure, Outcome, options::GlobalOptions, output::to_stdout, sysfs::SysfsOptions,
};
use crate::{
    app::config::Config,
    input::sysfs::zabbix::{discovery, item},
};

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
        /// state, phys_state, rate, rate_bps, port_xmit_bytes, port_rcv_bytes, or a counter's
        /// file name
        key: String,
        #[arg(value_name = "DEVICE:PORT")]
        port: String,
    },
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let answer = match &args.command {
        Command::Discovery => {
            let filter = args.sysfs.filter(&global.load_config()?)?;
            discovery(&args.sysfs.sysfs(), &filter).to_string()
        }
        Command::Get { key, port } => get(args, key, port)?,
    };
    to_stdout(|out| writeln!(out, "{answer}"))?;
    Ok(Outcome::Complete)
}

/// One value of one port. It reads no config file.
fn get(args: &Args, key: &str, port: &str) -> Result<String, Failure> {
    let filter = args.sysfs.filter(&Config::default())?;
    let Some(value) = item(&args.sysfs.sysfs(), &filter, key, port) else {
        to_stdout(|out| writeln!(out, "ZBX_NOTSUPPORTED"))?;
        let error = anyhow!("{port} has no {key}; `ibmon ports --json` shows what there is");
        return Err(error.into());
    };
    if args.json {
        Ok(json!({"schema": 1, "value": number_or_text(&value)}).to_string())
    } else {
        Ok(value)
    }
}

fn number_or_text(value: &str) -> Value {
    match value.parse::<u64>() {
        Ok(number) => json!(number),
        Err(_) => json!(value),
    }
}
