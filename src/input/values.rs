//! Values that a flag and the config file spell alike, and check alike.

use std::{
    fmt,
    marker::PhantomData,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    ops::RangeInclusive,
    str::FromStr,
    time::Duration,
};

use serde::{Deserialize, Deserializer, de};

use url::Url;

use crate::{input::parse::c_integer, mad::host::PortPattern, model::printable};

struct Parser<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for Parser<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a whole number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! deserialize_by_parsing {
    ($($name:ty),+) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Parser(PhantomData))
            }
        }
    )+};
}

deserialize_by_parsing!(
    Interval,
    Timeout,
    Retention,
    LogLevel,
    FabricName,
    Threshold,
    PortPattern,
    Listen,
    ServerUrl
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bounded<const MIN: u32, const MAX: u32>(pub u32);

pub(crate) type Retries = Bounded<0, 10>;
pub(crate) type SmpWindow = Bounded<1, 64>;
/// A port's 512 receive buffers are shared with everything else that uses it.
pub(crate) type PmaWindow = Bounded<1, 256>;

impl<const MIN: u32, const MAX: u32> Bounded<MIN, MAX> {
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<const MIN: u32, const MAX: u32> FromStr for Bounded<MIN, MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = c_integer(text.trim())
            .and_then(|number| number.try_into().ok())
            .filter(|number| (MIN..=MAX).contains(number));
        number
            .map(Self)
            .ok_or_else(|| format!("give a whole number from {MIN} to {MAX}"))
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Bounded<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Parser(PhantomData))
    }
}

fn duration(
    text: &str,
    milliseconds: RangeInclusive<u128>,
    hint: &str,
) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text.trim()).ok();
    duration
        .filter(|duration| milliseconds.contains(&duration.as_millis()))
        .ok_or_else(|| hint.to_owned())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interval(pub Duration);

impl Interval {
    pub fn get(self) -> Duration {
        self.0
    }
}

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        duration(
            text,
            100..=86_400_000,
            "give a time from 100ms to 24h with its unit, such as \"10s\"",
        )
        .map(Self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Timeout(pub Duration);

impl Timeout {
    pub fn get(self) -> Duration {
        self.0
    }
}

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unit = if text.trim().parse::<u64>().is_ok() {
            "ms"
        } else {
            ""
        };
        duration(
            &format!("{text}{unit}"),
            1..=10_000,
            "give a time from 1ms to 10s; a bare number is in ms",
        )
        .map(Self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Retention(pub Duration);

impl Retention {
    pub fn get(self) -> Duration {
        self.0
    }
}

impl FromStr for Retention {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        duration(
            text,
            1000..=3_200_000_000_000,
            "give a time from 1s to 100y with its unit, such as \"90d\"",
        )
        .map(Self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LogLevel(pub tracing::Level);

impl Default for LogLevel {
    fn default() -> Self {
        Self(tracing::Level::INFO)
    }
}

impl LogLevel {
    pub fn get(self) -> tracing::Level {
        self.0
    }
}

impl FromStr for LogLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use tracing::Level;
        // The second spellings are syslog's and FabricMon's.
        Ok(Self(match text.trim().to_ascii_lowercase().as_str() {
            "error" | "eror" | "crit" => Level::ERROR,
            "warn" | "warning" => Level::WARN,
            "info" => Level::INFO,
            "debug" | "dbug" => Level::DEBUG,
            "trace" => Level::TRACE,
            _ => return Err("give error, warn, info, debug or trace".to_owned()),
        }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FabricName(pub String);

impl FabricName {
    pub fn get(&self) -> &str {
        &self.0
    }
}

impl FromStr for FabricName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (1..=64).contains(&text.trim().len()) && printable(text) == text {
            true => Ok(Self(text.trim().to_owned())),
            false => Err("give the fabric a name of 1 to 64 printable characters".to_owned()),
        }
    }
}

/// How full a counter must be to be reset.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Threshold {
    #[default]
    Off,
    Percent(u8),
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().trim_end_matches('%').parse() {
            Ok(percent @ 25..=100) => Ok(Self::Percent(percent)),
            _ if text.trim().eq_ignore_ascii_case("off") => Ok(Self::Off),
            _ => Err("give a percentage from 25 to 100, or \"off\"".to_owned()),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("off"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Listen(pub Option<SocketAddr>);

impl Listen {
    pub fn get(self) -> Option<SocketAddr> {
        self.0
    }
}

impl FromStr for Listen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = match text.trim().split_once(':') {
            None if text.trim().eq_ignore_ascii_case("off") => return Ok(Self(None)),
            Some(("localhost", port)) => port
                .parse()
                .ok()
                .map(|port| (Ipv4Addr::LOCALHOST, port).into()),
            Some(("", port)) => port
                .parse()
                .ok()
                .map(|port| (Ipv6Addr::UNSPECIFIED, port).into()),
            _ => text.trim().parse().ok(),
        };
        address.map(|address| Self(Some(address))).ok_or_else(|| {
            "give an IP address and port, such as \"127.0.0.1:9315\", or \"off\"".to_owned()
        })
    }
}

/// An HTTP URL with no credentials in it, so that it can be logged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ServerUrl(pub Url);

impl ServerUrl {
    pub fn get(&self) -> &Url {
        &self.0
    }
}

impl FromStr for ServerUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            None => Err("give a URL such as \"http://influx.example.org:8086\"".to_owned()),
            Some(url)
                if !url.username().is_empty()
                    || url.password().is_some()
                    || url.query().is_some() =>
            {
                Err(
                    "the URL must hold no credentials or query; they have keys of their own"
                        .to_owned(),
                )
            }
            Some(url) => Ok(Self(url)),
        }
    }
}
