//! Values that a flag and the config file spell alike, and check alike.
//!
//! Each type's `FromStr` serves both clap and serde. Its error tells the user what to give instead.

use std::{
    fmt,
    marker::PhantomData,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    ops::RangeInclusive,
    str::FromStr,
    time::Duration,
};

use serde::{Deserialize, Deserializer, de};
use tracing::Level;
use url::Url;

use crate::{input::parse::c_integer, mad::host::PortPattern, model::printable};

const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_hours(24);

/// Reads a value of the config file as if it had been typed after a flag.
struct FromStrVisitor<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for FromStrVisitor<T> {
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

/// Implements `Deserialize` through `FromStr`.
macro_rules! deserialize_by_parsing {
    ($($name:ty),+) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(FromStrVisitor(PhantomData))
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

/// A whole number from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bounded<const MIN: u32, const MAX: u32>(pub u32);

/// How often a MAD that got no answer is sent again.
pub(crate) type Retries = Bounded<0, 10>;
/// How many SMPs may be unanswered at once.
pub(crate) type SmpWindow = Bounded<1, 64>;
/// The same for counter queries. A port's 512 receive buffers are shared with all that uses it.
pub(crate) type PmaWindow = Bounded<1, 256>;

impl<const MIN: u32, const MAX: u32> Bounded<MIN, MAX> {
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<const MIN: u32, const MAX: u32> FromStr for Bounded<MIN, MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(number) = c_integer(text.trim())
            && let Ok(number) = u32::try_from(number)
            && (MIN..=MAX).contains(&number)
        {
            return Ok(Self(number));
        }
        Err(format!("give a whole number from {MIN} to {MAX}"))
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Bounded<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FromStrVisitor(PhantomData))
    }
}

/// Reads a time such as `10s`. `None` unless it is in the range, to the millisecond.
fn duration_within(text: &str, range: RangeInclusive<Duration>) -> Option<Duration> {
    let duration = humantime::parse_duration(text.trim()).ok()?;
    let milliseconds = range.start().as_millis()..=range.end().as_millis();
    milliseconds
        .contains(&duration.as_millis())
        .then_some(duration)
}

/// How often something is done, or how long it may take.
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
        match duration_within(text, Duration::from_millis(100)..=DAY) {
            Some(duration) => Ok(Self(duration)),
            None => Err("give a time from 100ms to 24h with its unit, such as \"10s\"".to_owned()),
        }
    }
}

/// How long to wait for the answer to a MAD.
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
        let is_bare_number = text.trim().parse::<u64>().is_ok();
        let unit = if is_bare_number { "ms" } else { "" };
        let range = Duration::from_millis(1)..=10 * SECOND;
        match duration_within(&format!("{text}{unit}"), range) {
            Some(duration) => Ok(Self(duration)),
            None => Err("give a time from 1ms to 10s; a bare number is in ms".to_owned()),
        }
    }
}

/// How long something is kept, or put up with.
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
        const JUST_OVER_100_YEARS: Duration = Duration::from_secs(3_200_000_000);
        match duration_within(text, SECOND..=JUST_OVER_100_YEARS) {
            Some(duration) => Ok(Self(duration)),
            None => Err("give a time from 1s to 100y with its unit, such as \"90d\"".to_owned()),
        }
    }
}

/// The least severe level that is logged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LogLevel(pub Level);

impl Default for LogLevel {
    fn default() -> Self {
        Self(Level::INFO)
    }
}

impl LogLevel {
    pub fn get(self) -> Level {
        self.0
    }
}

impl FromStr for LogLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The further spellings are syslog's and FabricMon's.
        let level = match text.trim().to_ascii_lowercase().as_str() {
            "error" | "eror" | "crit" => Level::ERROR,
            "warn" | "warning" => Level::WARN,
            "info" => Level::INFO,
            "debug" | "dbug" => Level::DEBUG,
            "trace" => Level::TRACE,
            _ => return Err("give error, warn, info, debug or trace".to_owned()),
        };
        Ok(Self(level))
    }
}

/// The name that a user gives a fabric.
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
        let name = text.trim();
        if !(1..=64).contains(&name.len()) || printable(text) != text {
            return Err("give the fabric a name of 1 to 64 printable characters".to_owned());
        }
        Ok(Self(name.to_owned()))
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
        let text = text.trim();
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self::Off);
        }
        match text.trim_end_matches('%').parse() {
            Ok(percent @ 25..=100) => Ok(Self::Percent(percent)),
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

/// The address to serve HTTP on, or `None` for `off`.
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
        let text = text.trim();
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self(None));
        }
        let hint = "give an IP address and port, such as \"127.0.0.1:9315\", or \"off\"";
        let address = socket_address(text).ok_or(hint)?;
        Ok(Self(Some(address)))
    }
}

/// Also reads `localhost:PORT`, and `:PORT` for every address of the host.
fn socket_address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let address = match host {
        "localhost" => Ipv4Addr::LOCALHOST.into(),
        "" => Ipv6Addr::UNSPECIFIED.into(),
        _ => return text.parse().ok(),
    };
    Some(SocketAddr::new(address, port.parse().ok()?))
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
        let url = match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return Err("give a URL such as \"http://influx.example.org:8086\"".to_owned()),
        };
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        if has_credentials || url.query().is_some() {
            let hint = "the URL must hold no credentials or query; they have keys of their own";
            return Err(hint.to_owned());
        }
        Ok(Self(url))
    }
}
