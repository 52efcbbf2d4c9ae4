//! Asking a running daemon, or the first of several that is fresh.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::endpoint::{Endpoint, Health};
use crate::{
    input::parse::{Saved, parse_saved},
    model::{Fabric, LoggedEvent, Silences},
    ui::view::{EventList, LogQuery, Query, Ranking},
};

/// A command that goes on asking, such as `top`, looks this often for a fresher daemon.
const LIFETIME_OF_CHOICE: Duration = Duration::from_secs(10);

pub(crate) struct Client {
    /// There is at least one.
    endpoints: Vec<Endpoint>,
    /// The only fabric to ask about.
    fabric: Option<String>,
    choice: Mutex<Option<Choice>>,
}

#[derive(Clone, Copy)]
struct Choice {
    index: usize,
    made_at: Instant,
}

/// Those of a query string, in which a key may be repeated.
#[derive(Default, Clone)]
pub(crate) struct Parameters(Vec<(&'static str, String)>);

impl Parameters {
    pub fn matching(words: &[String]) -> Self {
        Self(words.iter().map(|word| ("match", word.clone())).collect())
    }

    fn of_log(query: &LogQuery) -> Self {
        let kinds = Some(query.kinds.iter().join(",")).filter(|it| !it.is_empty());
        Self::matching(&query.what)
            .with("since", Some(query.period.since))
            .with("until", query.period.until)
            .with("kind", kinds)
            .with("job", query.job.as_ref())
    }

    pub fn with(mut self, key: &'static str, value: Option<impl ToString>) -> Self {
        self.0.extend(value.map(|value| (key, value.to_string())));
        self
    }
}

impl Client {
    pub fn new(endpoints: Vec<Endpoint>, fabric: Option<String>) -> Self {
        Self {
            endpoints,
            fabric,
            choice: Mutex::default(),
        }
    }

    /// The first that is fresh, else the first that answers, else the first.
    fn chosen(&self) -> &Endpoint {
        if let [only] = &self.endpoints[..] {
            return only;
        }
        let mut choice = self.choice.lock();
        choice.take_if(|it| it.made_at.elapsed() > LIFETIME_OF_CHOICE);
        let choose = || {
            let mut first_stale = None;
            let mut indexes = 0..self.endpoints.len();
            let fresh = indexes.find(|&index| match self.health_of(&self.endpoints[index]) {
                Ok(Health::Fresh) => true,
                Ok(Health::Stale(_)) => {
                    first_stale.get_or_insert(index);
                    false
                }
                Err(_) => false,
            });
            Choice {
                index: fresh.or(first_stale).unwrap_or(0),
                made_at: Instant::now(),
            }
        };
        &self.endpoints[choice.get_or_insert_with(choose).index]
    }

    fn health_of(&self, endpoint: &Endpoint) -> Result<Health> {
        endpoint.health(&self.query(Parameters::default())?)
    }

    fn query(&self, parameters: Parameters) -> Result<String> {
        let Parameters(pairs) = parameters.with("fabric", self.fabric.as_ref());
        Ok(serde_urlencoded::to_string(pairs)?)
    }

    /// The JSON at a route such as `api/v1/findings`.
    pub fn ask<T: DeserializeOwned>(&self, route: &str, parameters: Parameters) -> Result<T> {
        self.chosen()
            .get(&format!("{route}?{}", self.query(parameters)?))
    }

    /// For the past, which one daemon may have watched while the other was away. The first answer
    /// that is whole counts, or else that of the daemon which `ask` would take.
    pub fn ask_any<T: DeserializeOwned>(
        &self,
        route: &str,
        parameters: Parameters,
        is_whole: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let route = format!("{route}?{}", self.query(parameters)?);
        let chosen = self.chosen();
        let first = chosen.get(&route);
        if first.as_ref().is_ok_and(&is_whole) {
            return first;
        }
        let others = self
            .endpoints
            .iter()
            .filter(|it| !std::ptr::eq(*it, chosen));
        let answering = others.filter(|other| self.health_of(other).is_ok());
        let mut answers = answering.filter_map(|other| other.get(&route).ok());
        answers.find(is_whole).map_or(first, Ok)
    }

    /// The running jobs, and those that have ended since then.
    pub fn jobs<T: DeserializeOwned>(
        &self,
        words: &[String],
        since: Option<Timestamp>,
    ) -> Result<T> {
        self.ask(
            "api/v1/jobs",
            Parameters::matching(words).with("since", since),
        )
    }

    pub fn events(&self, query: &LogQuery) -> Result<Vec<LoggedEvent>> {
        let list: EventList<_> = self.ask("api/v1/events", Parameters::of_log(query))?;
        Ok(list.events)
    }

    pub fn ranking(&self, query: &LogQuery) -> Result<Ranking> {
        self.ask(
            "api/v1/events",
            Parameters::of_log(query).with("summary", Some(true)),
        )
    }

    /// One of the views, as `Views::answer` gives it.
    pub fn view(&self, view: &str, query: &Query) -> Result<serde_json::Value> {
        let own = serde_urlencoded::to_string(query)?;
        let only = serde_urlencoded::to_string([("only", &self.fabric)])?;
        self.chosen().get(&format!("ui/{view}?{own}&{only}"))
    }

    pub fn silences(&self) -> Result<Silences> {
        self.chosen().get("ui/silences")
    }

    /// The daemon's latest sweep of each fabric. It is an error if it reaches none.
    pub fn snapshot(&self) -> Result<Saved> {
        let endpoint = self.chosen();
        let text = endpoint.text(&format!(
            "api/v1/fabrics?{}",
            self.query(Parameters::default())?
        ))?;
        let Some(Ok(saved)) = parse_saved(&text, "") else {
            bail!(endpoint.not_ibmon());
        };
        if saved.fabrics.iter().all(Fabric::is_unreachable) {
            let reason = match self.health_of(endpoint) {
                Ok(Health::Stale(reason)) => reason,
                _ => "see its log".to_owned(),
            };
            bail!("{} has no fabric in sight: {reason}", endpoint.name);
        }
        Ok(saved)
    }

    /// Fails if the daemon's last sweep is too old to be taken for the present.
    pub fn ensure_fresh(&self) -> Result<()> {
        let endpoint = self.chosen();
        match self.health_of(endpoint)? {
            Health::Fresh => Ok(()),
            Health::Stale(reason) => bail!("{} says: {reason}", endpoint.name),
        }
    }
}
