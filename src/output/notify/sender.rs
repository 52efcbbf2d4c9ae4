//! Delivering one message, by HTTP or to a command. No error quotes the address.

use std::{
    io::{Seek, Write},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use url::Url;
use wait_timeout::ChildExt;

use super::{
    body::{CLOCK_MARGIN, Item, News, body, items},
    config::{Format, NotifyConfig},
    delivery::{Delivery, Setback},
    http::Client,
    own_findings::test_finding,
};
use crate::{
    input::files::read_secret, model::Finding, output::format::host_name, state::outbox::Message,
};

/// Half of what nginx takes by default.
const LONGEST_BODY: usize = 512 * 1024;

pub(crate) struct Sender {
    config: NotifyConfig,
    client: Client,
}

impl Sender {
    pub fn new(config: &NotifyConfig) -> Result<Self> {
        let given = [
            config.url.is_some(),
            config.url_file.is_some(),
            !config.command.is_empty(),
        ];
        ensure!(
            given.into_iter().filter(|&is_given| is_given).count() == 1,
            "in each [[notify]], give one of `url`, `url_file` and `command`"
        );
        let sender = Self {
            config: config.clone(),
            client: Client::new(config.timeout.get()),
        };
        sender.url().with_context(|| config.label())?;
        Ok(sender)
    }

    /// A file is read each time, so that a new address needs no reload. None for a command.
    fn url(&self) -> Result<Option<Url>> {
        let text = match (&self.config.url, &self.config.url_file) {
            (Some(url), _) => url.clone(),
            (None, Some(path)) => read_secret(path)?,
            (None, None) => return Ok(None),
        };
        let url = Url::parse(text.expose().trim()).ok();
        let mut url = url
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("its address must start with http:// or https://")?;
        if self.config.format == Format::Alertmanager && !url.path().ends_with("/alerts") {
            url.set_path(&format!(
                "{}/api/v2/alerts",
                url.path().trim_end_matches('/')
            ));
        }
        Ok(Some(url))
    }

    /// `firing` is all that is open.
    pub(super) fn send(&self, message: Message, firing: Vec<Finding>) -> Delivery {
        let items = items(self.config.format, message, firing);
        Delivery::of(&items, |part| self.transmit(part))
    }

    /// Sends a finding that is plainly a test. In Alertmanager it fires for a moment, and resolves.
    pub fn send_test(&self) -> Result<()> {
        let item = Item {
            news: match self.config.format {
                Format::Alertmanager => News::CameAndWent,
                Format::Json | Format::Slack => News::Opened,
            },
            finding: test_finding(self.config.min_severity),
        };
        match self.transmit(&[item]) {
            Ok(()) => Ok(()),
            Err(Setback::Refused { why }) => bail!("{why}; check its address and `format`"),
            Err(Setback::Unavailable(unavailable)) => Err(unavailable.error),
        }
    }

    fn transmit(&self, items: &[Item]) -> Result<(), Setback> {
        let format = self.config.format;
        let body_at = |now| format!("{}\n", body(format, &host_name(), items, now));
        let now = Timestamp::now();
        let body = body_at(now);
        if body.len() > LONGEST_BODY {
            let why = "the message is too long".to_owned();
            return Err(Setback::Refused { why });
        }
        let Some(url) = self.url()? else {
            return Ok(run(&self.config.command, &body, self.config.timeout.get())?);
        };
        let accepted = self.client.post(&url, &body)?;
        // Alertmanager goes by its own clock, and may hear a thing twice.
        if format == Format::Alertmanager
            && let Some(its_time) = accepted.date
            && now.duration_since(its_time).abs() >= CLOCK_MARGIN
        {
            self.client.post(&url, &body_at(its_time))?;
        }
        Ok(())
    }
}

/// No shell sees the body. It comes from a file, so that a command that does not read blocks nothing.
fn run(words: &[String], body: &str, timeout: Duration) -> Result<()> {
    let [program, arguments @ ..] = words else {
        bail!("`command` is empty");
    };
    let mut input = tempfile::tempfile().context("cannot make a temporary file")?;
    input.write_all(body.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(input).stdout(Stdio::null());
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {program}"))?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill().ok();
        child.wait().ok();
        bail!("{program} did not end within `timeout`");
    };
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}
