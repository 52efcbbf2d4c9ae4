//! Posting a body to a receiver. No error quotes its address, which is a secret.

use std::{env, time::Duration};

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use percent_encoding::percent_decode_str;
use ureq::{
    Agent, Proxy,
    http::{HeaderMap, StatusCode, header},
    tls::{RootCerts, TlsConfig},
};
use url::Url;

use super::delivery::{Setback, Unavailable};

/// A receiver must not be able to put the news off for good.
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

pub(super) struct Client {
    agent: Agent,
}

pub(super) struct Accepted {
    /// What the receiver's clock showed, to the second.
    pub date: Option<Timestamp>,
}

impl Client {
    pub fn new(timeout: Duration) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(timeout))
            .user_agent(concat!("ibmon/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls)
            .build();
        Self {
            agent: config.into(),
        }
    }

    pub fn post(&self, url: &Url, body: &str) -> Result<Accepted, Setback> {
        let proxy = proxy_for(url)?;
        let way = match &proxy {
            Some(proxy) => format!(" through the proxy {}:{}", proxy.host(), proxy.port()),
            None => String::new(),
        };
        let mut request = self.agent.post(url.as_str()).config().proxy(proxy).build();
        if let Some(credentials) = credentials_in(url) {
            request = request.header(header::AUTHORIZATION, credentials);
        }
        let response = request.content_type("application/json").send(body);
        let response = response.map_err(|error| match error {
            ureq::Error::Io(error) => anyhow!("cannot reach the receiver{way} ({})", error.kind()),
            ureq::Error::Timeout(_) => anyhow!("the receiver did not answer in time{way}"),
            ureq::Error::HostNotFound => anyhow!("cannot reach the receiver{way}: no such host"),
            _ => anyhow!("cannot reach the receiver{way}; check its address and its certificate"),
        })?;

        let headers = response.headers();
        let date = text_of(headers, header::DATE).and_then(parse_date);
        let status = response.status();
        let why = format!("the receiver answered {status}{way}");
        match status {
            _ if status.is_success() => Ok(Accepted { date }),
            StatusCode::BAD_REQUEST
            | StatusCode::PAYLOAD_TOO_LARGE
            | StatusCode::UNPROCESSABLE_ENTITY => Err(Setback::Refused { why }),
            _ => Err(Setback::Unavailable(Unavailable {
                error: anyhow!("{why}; check its address and `format`"),
                retry_after: retry_after(headers, date.unwrap_or_else(Timestamp::now)),
            })),
        }
    }
}

/// As curl chooses it. ureq by itself would take `https_proxy` for a plain `http` address too.
fn proxy_for(url: &Url) -> Result<Option<Proxy>> {
    let is_exempt = |any: Proxy| url.as_str().parse().is_ok_and(|uri| any.is_no_proxy(&uri));
    if Proxy::try_from_env().is_some_and(is_exempt) {
        return Ok(None);
    }
    for lower_case in [format!("{}_proxy", url.scheme()), "all_proxy".to_owned()] {
        for name in [lower_case.clone(), lower_case.to_uppercase()] {
            if let Some(address) = env::var(&name).ok().filter(|value| !value.is_empty()) {
                let proxy = Proxy::new(&address).ok();
                return proxy
                    .with_context(|| format!("${name} is no proxy's address"))
                    .map(Some);
            }
        }
    }
    Ok(None)
}

/// ureq by itself would send them as the address has them, which is percent-encoded.
fn credentials_in(url: &Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let encoded = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let bytes: Vec<u8> = percent_decode_str(&encoded).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = text_of(headers, header::RETRY_AFTER)?;
    let pause = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => parse_date(text)?.duration_since(now).try_into().ok()?,
    };
    Some(pause.min(LONGEST_RETRY_AFTER))
}

fn text_of(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn parse_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
        let now = parse_date("Fri, 01 Jan 2027 12:00:00 GMT").unwrap();
        for (text, seconds) in [
            ("90", Some(90)),
            ("Fri, 01 Jan 2027 12:02:00 GMT", Some(120)),
            ("Fri, 01 Jan 2027 11:00:00 GMT", None),
            ("999999999", Some(3600)),
            ("soon", None),
        ] {
            let headers = HeaderMap::from_iter([(header::RETRY_AFTER, text.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), seconds.map(Duration::from_secs));
        }
    }
}
