//! What the physical layer and the hardware show to be wrong.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::{End, ErrorStage, LastDown, PortId, zoned_time};

/// Something wrong at one end of a cable.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Symptom {
    pub end: End,
    pub sign: Sign,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Sign {
    /// Over `seconds` of ibmon's own, or else by the device's average.
    ErrorRate {
        stage: ErrorStage,
        rate: f64,
        limit: f64,
        seconds: Option<f64>,
    },
    /// The effective rate is still within its limit, but far above its average.
    Worsening {
        rate: f64,
        average: f64,
    },
    /// The average is over the limit, but the last interval was clean.
    Recovered {
        stage: ErrorStage,
        average: f64,
    },
    /// The lanes are the port's own, from 0. `dbm` is that of the dimmest.
    Dim {
        direction: Direction,
        lanes: Vec<usize>,
        dbm: f64,
        limit: f64,
    },
    Hot {
        celsius: f64,
        limit: f64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Direction {
    Receives,
    Sends,
}

/// What the physical layer adds to any finding on a cable.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct CableNotes {
    pub last_down: Option<RecordedFall>,
    /// One for a cable, and two for a fibre between transceivers.
    pub serials: Vec<String>,
    pub length_m: Option<f64>,
    /// When it was repaired or replaced, if the fault has come back since.
    pub failed_repair: Option<jiff::Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RecordedFall {
    pub end: End,
    pub last_down: LastDown,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum HardwareFault {
    Hot { celsius: f64, limit: f64 },
    SlowFan { index: u8, rpm: Option<u16> },
}

impl Sign {
    pub fn takes_two_readings(&self) -> bool {
        matches!(
            self,
            Self::ErrorRate {
                seconds: Some(_),
                ..
            } | Self::Worsening { .. }
        )
    }

    pub fn advice(&self) -> &'static str {
        match self {
            Self::ErrorRate { .. } | Self::Worsening { .. } => {
                "clean and reseat both ends at the next chance, and replace the cable if it stays"
            }
            Self::Recovered { .. } => "nothing, unless it comes back",
            Self::Dim {
                direction: Direction::Receives,
                ..
            } => {
                "clean both connectors and look for a tight bend; if that does not help, replace the cable"
            }
            Self::Dim {
                direction: Direction::Sends,
                ..
            } => "replace the module, since its laser is failing",
            Self::Hot { .. } => "check the airflow around the port, and the device's fans",
        }
    }
}

impl Symptom {
    pub(super) fn evidence(&self) -> Value {
        let mut figures = match &self.sign {
            Sign::ErrorRate {
                stage, rate, limit, ..
            } => json!({ format!("{stage}_ber"): rate, "limit": limit }),
            Sign::Worsening { rate, average } => {
                json!({ "effective_ber": rate, "average": average })
            }
            Sign::Recovered { average, .. } => json!({ "average": average }),
            Sign::Dim {
                lanes, dbm, limit, ..
            } => json!({ "lanes": lanes, "power_dbm": dbm, "limit": limit }),
            Sign::Hot { celsius, limit } => json!({ "temperature_c": celsius, "limit": limit }),
        };
        if self.sign.takes_two_readings() {
            figures["interval"] = json!(true);
        }
        figures["guid"] = json!(self.end.guid);
        figures["port"] = json!(self.end.port);
        figures
    }
}

impl Symptom {
    /// The limit that a figure, such as `temperature_c`, is beyond at that port. It goes by a
    /// finding's evidence, which a stored one has too.
    pub fn limit_in(
        evidence: &serde_json::Map<String, Value>,
        figure: &str,
        id: PortId,
    ) -> Option<f64> {
        let is_meant = |symptom: &&Value| {
            symptom["guid"] == json!(id.guid)
                && symptom["port"] == id.port
                && symptom[figure].is_number()
        };
        let mut symptoms = evidence.get("signal")?.as_array()?.iter();
        symptoms.find(is_meant)?["limit"].as_f64()
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let end = &self.end;
        match &self.sign {
            Sign::ErrorRate {
                stage,
                rate,
                limit,
                seconds,
            } => {
                write!(f, "the {stage} bit error rate at {end} is {rate:.0e}")?;
                if let Some(seconds) = seconds {
                    write!(f, " in the last {:.0} s", seconds.max(1.0))?;
                }
                write!(f, ", over the limit of {limit:e}")
            }
            Sign::Worsening { rate, average } => write!(
                f,
                "the effective bit error rate at {end} has risen to {rate:.0e} from an average of {average:.0e}"
            ),
            Sign::Recovered { stage, average } => write!(
                f,
                "the {stage} bit error rate at {end} averages {average:.0e}, but is within its limit now"
            ),
            Sign::Dim {
                direction,
                lanes,
                dbm,
                limit,
            } => {
                let noun = if lanes.len() == 1 { "lane" } else { "lanes" };
                let lanes = lanes.iter().join(", ");
                write!(
                    f,
                    "{end} {direction} {dbm} dBm on {noun} {lanes}, below the module's limit of {limit} dBm"
                )
            }
            Sign::Hot { celsius, limit } => {
                write!(
                    f,
                    "the module in {end} is at {celsius:.0} °C, and its limit is {limit:.0} °C"
                )
            }
        }
    }
}

/// Each part follows the finding's own summary.
impl fmt::Display for CableNotes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(RecordedFall { end, last_down }) = &self.last_down {
            write!(f, "; {end} gives as the reason: {last_down}")?;
        }
        if let Some(time) = self.failed_repair {
            write!(f, "; the repair of {} did not help", zoned_time(time))?;
        }
        if !self.serials.is_empty() {
            write!(f, "; cable {}", self.serials.join(" and "))?;
            if let Some(length) = self.length_m {
                write!(f, ", {length} m")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for HardwareFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hot { celsius, limit } => write!(
                f,
                "its chip is at {celsius:.0} °C, and the limit is {limit:.0} °C"
            ),
            Self::SlowFan {
                index,
                rpm: Some(rpm),
            } => write!(f, "fan {index} is too slow, at {rpm} rpm"),
            Self::SlowFan { index, rpm: None } => write!(f, "fan {index} is too slow"),
        }
    }
}
