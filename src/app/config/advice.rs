//! Turns serde's complaints about a config file into advice.
//!
//! The toml crate hands over serde's errors only as text, so this has to go by their wording:
//! that of the provided methods of `serde::de::Error`.

use super::shipped::sections_with_key;

/// Above this Jaro-Winkler similarity, a wrong name is taken for a misspelling.
const MISSPELLING_SIMILARITY: f64 = 0.75;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Unknown {
    Key,
    Value,
}

/// A message that is of no known form is returned as it is.
pub(super) fn reword(message: &str) -> String {
    // The first part of this one quotes the value, which may be a secret.
    if message.starts_with("invalid ")
        && let Some((_found, expected)) = message.rsplit_once(", expected ")
    {
        return format!("expected {expected}");
    }
    let unknown = if message.starts_with("unknown field ") {
        Unknown::Key
    } else if message.starts_with("unknown variant ") {
        Unknown::Value
    } else {
        return message.to_owned();
    };
    // Such as "unknown field `a`, expected one of `b`, `c`".
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let Some((wrong, valid)) = quoted.split_first() else {
        return message.to_owned();
    };
    let advice = advice_on(unknown, wrong, valid);
    format!("unknown {unknown} `{wrong}`; {advice}")
}

fn advice_on(unknown: Unknown, wrong: &str, valid: &[&str]) -> String {
    if unknown == Unknown::Key {
        let sections = sections_with_key(wrong);
        if !sections.is_empty() {
            return format!("it belongs under {}", sections.join(" or "));
        }
    }
    let wrong = wrong.to_lowercase();
    let similarity = |name: &str| strsim::jaro_winkler(&wrong, name);
    let names = valid.iter().copied();
    match names.max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if similarity(nearest) > MISSPELLING_SIMILARITY => {
            format!("did you mean `{nearest}`?")
        }
        nearest => {
            let nearest = nearest.unwrap_or_default();
            format!("the nearest is `{nearest}`, of: {}", valid.join(", "))
        }
    }
}
