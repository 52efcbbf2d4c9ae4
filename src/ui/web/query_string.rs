//! The parameters of a request, in which a key may be repeated.

use std::str::FromStr;

pub(super) struct QueryString(pub Vec<(String, String)>);

/// A parameter that makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("for `{key}`, {advice}")]
pub(super) struct BadParameter {
    pub key: &'static str,
    pub advice: String,
}

impl QueryString {
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let pairs = self.0.iter().filter(move |(key, _)| key == name);
        pairs.map(|(_, value)| value.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// What `match` names.
    pub fn words(&self) -> Vec<String> {
        let words = self.values("match").filter(|word| !word.is_empty());
        words.map(str::to_owned).collect()
    }

    pub fn parsed<T: FromStr<Err: ToString>>(
        &self,
        key: &'static str,
    ) -> Result<Option<T>, BadParameter> {
        let parsed = self.value(key).map(str::parse).transpose();
        parsed.map_err(|error: T::Err| BadParameter {
            key,
            advice: error.to_string(),
        })
    }
}
