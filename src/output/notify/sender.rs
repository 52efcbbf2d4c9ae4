//! Delivering one message, by HTTP or to a command. No error quotes the address.

use std::{
    io::{Seek, Write},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;
use wait_timeout::ChildExt;

use super::{
    body::{body, brief_alert},
    config::{Format, NotifyConfig},
};
use crate::{
    input::files::read_secret,
    model::{Cause, CheckKind, Finding, Severity},
    output::format::host_name,
    state::outbox::Message,
};

pub(crate) struct Sender {
    config: NotifyConfig,
    agent: ureq::Agent,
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
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(config.timeout.get()))
            .user_agent(concat!("ibmon/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls)
            .build();
        let sender = Self {
            config: config.clone(),
            agent: agent.into(),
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

    pub(super) fn send(&self, message: &Message, firing: &[Finding]) -> Result<()> {
        let Some(body) = body(self.config.format, &host_name(), message, firing) else {
            return Ok(());
        };
        let body = format!("{body}\n");
        match self.url()? {
            Some(url) => self.post(&url, &body),
            None => run(&self.config.command, &body, self.config.timeout.get()),
        }
    }

    /// Sends a finding that is plainly a test. In Alertmanager it fires for a moment, and resolves.
    pub fn send_test(&self) -> Result<()> {
        let finding = Finding {
            since: Some(Timestamp::now()),
            ..own_finding(
                "test",
                "test",
                self.config.min_severity,
                "this is a test of ibmon's notifications",
                "nothing",
            )
        };
        if let (Format::Alertmanager, Some(url)) = (self.config.format, self.url()?) {
            let alerts = brief_alert(&host_name(), &finding);
            return self.post(&url, &alerts.to_string());
        }
        let message = Message {
            opened: vec![finding],
            ..Message::default()
        };
        self.send(&message, &message.opened)
    }

    fn post(&self, url: &Url, body: &str) -> Result<()> {
        let request = self
            .agent
            .post(url.as_str())
            .content_type("application/json");
        let response = request.send(body).map_err(|error| match error {
            ureq::Error::Io(error) => anyhow!("cannot reach the receiver ({})", error.kind()),
            ureq::Error::Timeout(_) => anyhow!("the receiver did not answer in time"),
            ureq::Error::HostNotFound => anyhow!("the receiver's host name is not known"),
            _ => anyhow!("cannot reach the receiver; check its address and its certificate"),
        })?;
        let status = response.status();
        ensure!(
            status.is_success(),
            "the receiver answered {status}; check its address and `format`"
        );
        Ok(())
    }
}

/// A finding that no check has made.
pub(super) fn own_finding(
    fabric: &str,
    topic: &str,
    severity: Severity,
    summary: &str,
    advice: &str,
) -> Finding {
    Finding {
        id: format!(
            "{}/{}/{topic}",
            CheckKind::MonitorState,
            fabric.replace(':', "-")
        ),
        check: CheckKind::MonitorState,
        severity,
        fabric: fabric.to_owned(),
        ends: Vec::new(),
        hosts: Box::default(),
        is_about_port: false,
        cause: Cause::Recorded {
            summary: summary.to_owned(),
            advice: advice.to_owned(),
            evidence: Box::default(),
        },
        since: None,
        jobs: None,
        until: None,
        silence: None,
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
