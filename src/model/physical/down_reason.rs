//! Why a link last went down, as one of its ends recorded it.

use std::{fmt, ops::RangeInclusive};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const PEER_WENT_DOWN: RangeInclusive<u8> = 32..=37;

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "last_down")]
pub(crate) struct LastDown {
    /// NVIDIA's code for this end's reason.
    pub code: u8,
    pub reason: String,
    pub blame: Option<Blame>,
    /// The reason that the far end gave, if it could.
    pub peer_code: Option<u8>,
    pub peer_reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum Blame {
    ThisEnd,
    FarEnd,
}

impl LastDown {
    /// None if the link has not gone down, which both codes show by being 0.
    pub fn new(code: u8, peer_code: u8, blame: Option<Blame>) -> Option<Self> {
        let peer_code = (peer_code != 0).then_some(peer_code);
        (code != 0 || peer_code.is_some()).then(|| Self {
            code,
            reason: words_for(code),
            blame,
            peer_code,
            peer_reason: peer_code.map(words_for),
        })
    }

    /// Whether the other end is likely to know more.
    pub fn is_only_that_peer_fell(&self) -> bool {
        self.code == 0 || PEER_WENT_DOWN.contains(&self.code)
    }
}

fn words_for(code: u8) -> String {
    let words = match code {
        0 => "no reason recorded",
        2 => "high bit error rate",
        3..=5 => "lost lock on the signal",
        10 => "retransmission timeout",
        12 => "credit watchdog",
        15..=18 | 22 => "taken down by a command",
        23 => "cable unplugged",
        25 => "too hot",
        27 => "power budget exceeded",
        28..=31 => "fast recovery",
        code if PEER_WENT_DOWN.contains(&code) => "the peer went down",
        other => return format!("reason {other}"),
    };
    words.to_owned()
}

impl fmt::Display for LastDown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)?;
        if let Some(reason) = &self.peer_reason {
            write!(f, ", and at the far end: {reason}")?;
        }
        match self.blame {
            Some(Blame::ThisEnd) => f.write_str(" (it blames its own end)"),
            Some(Blame::FarEnd) => f.write_str(" (it blames the far end)"),
            None => Ok(()),
        }
    }
}
