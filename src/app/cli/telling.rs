//! Getting a change to the state that counts: every daemon's that is named, this host's, or cron's.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::anyhow;
use jiff::Timestamp;

use super::{
    Failure, Outcome,
    options::{GlobalOptions, open_state},
    remote::{RemoteOptions, daemons_on_this_host, ensure_only_one, failure_of, running},
    state_dir::state_dir_to_ask,
};
use crate::{
    app::config::Config,
    model::{Action, Instruction, Receipt, printable},
    output::format::host_name,
    state::{change_silences, has_database},
    ui::web::{Endpoint, Purpose, Sockets},
};

#[derive(Debug, clap::Args)]
pub(super) struct TellOptions {
    /// The state to change [default: that of the daemon on this host, else /var/lib/ibmon]
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    #[command(flatten)]
    pub remote: RemoteOptions,
}

pub(super) enum Keeper {
    /// There is at least one.
    Daemons(Vec<Endpoint>),
    /// No daemon is using it now.
    Directory { path: PathBuf, config: Box<Config> },
}

/// What the first who took a change has stored.
pub(super) struct Told {
    pub receipt: Receipt,
    /// `HasGaps` if a daemon has missed it.
    pub outcome: Outcome,
}

impl TellOptions {
    pub fn keeper(&self, global: &GlobalOptions) -> Result<Keeper, Failure> {
        let named = self.remote.endpoints()?;
        if !named.is_empty() {
            return Ok(Keeper::Daemons(named));
        }
        let config = global.load_config_if_readable()?;
        let daemons = match &self.state_dir {
            Some(path) => running(Sockets::of_state(path), Purpose::Changes)?,
            None => daemons_on_this_host(&config, Purpose::Changes)?,
        };
        ensure_only_one(&daemons)?;
        if !daemons.is_empty() {
            return Ok(Keeper::Daemons(daemons));
        }
        let path = state_dir_to_ask(self.state_dir.as_deref(), &config)?;
        self.ensure_in_use(&path, &config)?;
        let config = Box::new(config);
        Ok(Keeper::Directory { path, config })
    }

    /// A change that nobody will read must not pass for one that has been made.
    fn ensure_in_use(&self, path: &Path, config: &Config) -> Result<(), Failure> {
        let has_daemon_elsewhere =
            !daemons_on_this_host(config, Purpose::Changes).is_ok_and(|it| it.is_empty());
        let shown = path.display();
        if has_database(path) {
            if has_daemon_elsewhere {
                tracing::warn!(
                    "the daemon on this host does not use {shown}; to tell it, leave out --state-dir"
                );
            }
            return Ok(());
        }
        if has_daemon_elsewhere {
            return Err(anyhow!(
                "no daemon uses {shown}; leave out --state-dir to tell the one on this host"
            )
            .into());
        }
        // Someone may be preparing it for a daemon's first start.
        if self.state_dir.is_some() && path.is_dir() {
            return Ok(());
        }
        let cure = "start `ibmon daemon`, run as its user, or give its --state-dir or --url";
        Err(anyhow!("no daemon runs on this host, and {shown} holds no state that this user may read; {cure}").into())
    }
}

impl Keeper {
    pub fn tell(&self, global: &GlobalOptions, action: Action) -> Result<Told, Failure> {
        self.tell_unless(global, action, |_| Ok(()))
    }

    /// A daemon for which `objection` fails is not told, and counts as one that has missed it.
    pub fn tell_unless(
        &self,
        global: &GlobalOptions,
        action: Action,
        objection: impl Fn(&Endpoint) -> anyhow::Result<()> + Sync,
    ) -> Result<Told, Failure> {
        let instruction = Instruction {
            action,
            by: this_user(),
            fabric: global.fabric.clone(),
        };
        let told = match self {
            Self::Daemons(daemons) => tell_each(daemons, &instruction, &objection)?,
            Self::Directory { path, config } => Told {
                receipt: tell_directory(path, config, &instruction)?,
                outcome: Outcome::Complete,
            },
        };
        for warning in &told.receipt.warnings {
            tracing::warn!("{}", printable(warning));
        }
        Ok(told)
    }
}

fn tell_each(
    daemons: &[Endpoint],
    instruction: &Instruction,
    objection: &(impl Fn(&Endpoint) -> anyhow::Result<()> + Sync),
) -> Result<Told, Failure> {
    let tell = |daemon: &Endpoint| {
        objection(daemon)?;
        daemon.post::<Receipt>("api/v1/changes", instruction)
    };
    if let [only] = daemons {
        let receipt = tell(only).map_err(failure_of)?;
        let outcome = Outcome::Complete;
        return Ok(Told { receipt, outcome });
    }
    let mut receipts = Vec::new();
    let mut last_error = None;
    for (daemon, answer) in daemons.iter().zip(at_once(daemons, tell)) {
        match answer {
            Ok(receipt) => receipts.push(receipt),
            Err(error) => {
                tracing::error!(
                    "{} has not confirmed this change: {}",
                    daemon.name,
                    printable(&format!("{error:#}"))
                );
                last_error = Some(error);
            }
        }
    }
    let outcome = last_error
        .as_ref()
        .map_or(Outcome::Complete, |_| Outcome::HasGaps);
    match (receipts.into_iter().next(), last_error) {
        (Some(receipt), _) => Ok(Told { receipt, outcome }),
        (None, error) => Err(failure_of(
            error
                .unwrap_or_else(|| anyhow!("no daemon is named"))
                .context("no daemon has taken it"),
        )),
    }
}

/// Asks them side by side, so that one that hangs holds up no other.
pub(super) fn at_once<T: Send>(
    daemons: &[Endpoint],
    ask: impl Fn(&Endpoint) -> anyhow::Result<T> + Sync,
) -> Vec<anyhow::Result<T>> {
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(daemons.iter().map(|daemon| scope.spawn(|| ask(daemon))));
        let answers = threads.into_iter().map(|thread| thread.join());
        answers
            .map(|answer| answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn tell_directory(
    path: &Path,
    config: &Config,
    instruction: &Instruction,
) -> Result<Receipt, Failure> {
    let now = Timestamp::now();
    if let Action::AddSilence { .. } | Action::RemoveSilence { .. } = instruction.action {
        return change_silences(path, instruction, now).map_err(failure_of);
    }
    if !has_database(path) {
        return Err(anyhow!(
            "{} holds no state; give the daemon's --state-dir",
            path.display()
        )
        .into());
    }
    let mut state = open_state(config, path, "ibmon repaired or forget")?;
    state.obey(instruction, now).map_err(failure_of)
}

/// Such as `ops@admin1`. Under sudo it is whoever called that.
fn this_user() -> String {
    let mut variables = ["SUDO_USER", "USER", "LOGNAME"]
        .into_iter()
        .flat_map(env::var);
    let user = variables.find(|name| !name.is_empty()).unwrap_or_else(|| {
        match rustix::process::getuid().as_raw() {
            0 => "root".to_owned(),
            uid => format!("uid {uid}"),
        }
    });
    format!("{user}@{}", host_name())
}
