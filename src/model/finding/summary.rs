//! The words for what is wrong: a `Cause` prints as its finding's summary.

use std::{
    fmt::{self, Display, Formatter},
    time::Duration,
};

use itertools::Itertools;

use super::{
    cause::{BackPressure, Cause, CongestedPort, Discards, FasterRate, Hidden, Unreadable},
    port_errors::{BitErrorRate, CounterValue, ErrorPattern, ExceededLimit, PortErrors, Trend},
};
use crate::model::{ErrorDetail, count_of, first_few, time_span};

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::PortDisabled { down_for, .. } => write!(f, "disabled{}", lasting(*down_for)),
            Self::TrunkDown { down_for } => write!(f, "the link is down{}", lasting(*down_for)),
            Self::UplinksDown { capacity, ports } => {
                let noun = if ports.len() == 1 { "port" } else { "ports" };
                write!(f, "{capacity}; no link at {noun} {}", first_few(ports))
            }
            Self::Starved { capacity, cause } => write!(f, "{capacity}: {cause}"),
            Self::SwitchGone {
                down_for,
                links,
                behind,
            } => {
                let links = count_of(*links, "link");
                write!(f, "the switch is gone{}, with {links}", lasting(*down_for))?;
                write_hidden_by_one(f, *behind)
            }
            Self::CutOff {
                down_for,
                links,
                behind,
            } => {
                let links = count_of(*links, "link");
                write!(
                    f,
                    "{links} are down{}, which cuts off {behind}",
                    lasting(*down_for)
                )
            }
            Self::HostLinkDown { down_for, links_up } => {
                let others = count_of(*links_up, "other link");
                write!(
                    f,
                    "the link is down{}, while the host has {others} up",
                    lasting(*down_for)
                )
            }
            Self::HostAway { down_for } => write!(f, "the host is away{}", lasting(*down_for)),
            Self::HostsAway { hosts, down_for } => {
                write!(
                    f,
                    "{} on this switch are away{}",
                    count_of(*hosts, "host"),
                    lasting(*down_for)
                )
            }

            Self::Unreadable { what, .. } => what.fmt(f),

            Self::LinkErrors {
                ports,
                ports_downstream,
                ..
            } => {
                write!(f, "{}", ports.iter().format("; "))?;
                if *ports_downstream > 0 {
                    let ports = count_of(*ports_downstream, "port");
                    write!(
                        f,
                        "; {ports} got packets that were spoilt on an earlier link"
                    )?;
                    f.write_str(", and need nothing")?;
                }
                Ok(())
            }

            Self::Flapping {
                failures, seconds, ..
            } => {
                write!(f, "went down {failures} times in {}", time_span(*seconds))
            }
            Self::WithSymptom { cause, symptom } => write!(f, "{cause}; {symptom}"),

            Self::SlowLink { rate, faster } => {
                write!(f, "running at {rate}; {}", faster.iter().format(", and "))
            }

            Self::LinkNotActive { state } => write!(f, "the link is up, but in state {state}"),

            Self::Miscabled { difference, .. } => f.write_str(difference),
            Self::FailedBurnIn(cable) => write!(f, "since the baseline, {cable}"),
            Self::Signal { symptoms } => write!(f, "{}", symptoms.iter().format("; ")),
            Self::Bounced { falls, period } => {
                let times = match falls {
                    1 => "once".to_owned(),
                    _ => format!("{falls} times"),
                };
                let [since, until] = [period.since, period.until].map(crate::model::local_time);
                let zone = crate::model::zone_at(period.until);
                if since == until {
                    return write!(f, "the link went down {times} at {until} {zone}");
                }
                write!(
                    f,
                    "the link went down {times} between {since} and {until} {zone}"
                )
            }
            Self::OnCable { cause, notes } => write!(f, "{cause}{notes}"),
            Self::Hardware { faults } => write!(f, "{}", faults.iter().format("; ")),
            Self::Route(fault) => write!(f, "{fault}"),
            Self::Local(fault) => write!(f, "{fault}"),
            Self::OffPattern(miscabling) => write!(f, "{miscabling}"),
            Self::SlowTogether { place, links, each } => {
                write!(f, "{links} links of {place} are slow: each {each}")
            }
            Self::NoLid { ports: 1 } => f.write_str("has a link but no LID"),
            Self::NoLid { ports } => write!(f, "{ports} adapter ports have a link but no LID"),

            Self::Congested { ports, .. } => write!(f, "{}", ports.iter().format("; ")),

            Self::ErrorCountersSaturated { ports } => write!(
                f,
                "stuck at the maximum, so new errors cannot be seen: {}",
                ports.iter().format("; ")
            ),
            Self::BeyondCounters { last_seen, ports } => write!(
                f,
                "{last_seen}, when last seen; whether it goes on is unknown, because this is \
                 stuck at the maximum: {}",
                ports.iter().format("; ")
            ),
            Self::RoutineCountersSaturated { ports, .. } => write!(
                f,
                "traffic, wait, relay or VL15 counters are full on {}, and count no further",
                count_of(*ports, "port")
            ),

            Self::OnHostLinks {
                worst,
                links,
                hosts: 1,
            } => write!(f, "on {links} links of this host: {worst}"),
            Self::OnHostLinks {
                worst,
                links,
                hosts,
            } => write!(f, "on {links} links of {hosts} hosts: {worst}"),
            Self::Worded(words) => f.write_str(&words.summary),
        }
    }
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Peer { why } => {
                write!(f, "the link is up, but its far end cannot be read: {why}")
            }
            Self::KnownSwitch { links, behind } => {
                write!(
                    f,
                    "the switch is silent, at the far end of {}",
                    count_of(*links, "link")
                )?;
                write_hidden_by_one(f, *behind)
            }
            Self::KnownSwitches { links, behind } => {
                write!(
                    f,
                    "no switch answers beyond {}, which hides {behind}",
                    count_of(*links, "link")
                )
            }
            Self::ProbableSwitch { links } => write!(
                f,
                "something is silent, probably a switch, at the far end of {}; \
                 nothing behind it can be read",
                count_of(*links, "link")
            ),
            Self::Switch {
                only_counters,
                why,
                with_its_hosts,
            } => {
                let part = if *only_counters {
                    "counters"
                } else {
                    "details"
                };
                write!(f, "its {part} cannot be read: {why}")?;
                if *with_its_hosts {
                    f.write_str("; nor can those of its hosts")?;
                }
                Ok(())
            }
            Self::Adapter {
                node,
                only_counters,
                why,
            } => {
                let part = if *only_counters {
                    "counters"
                } else {
                    "details"
                };
                write!(f, "{node}: its {part} cannot be read: {why}")
            }
            Self::Places { count: 1 } => f.write_str("it was not read in the last sweep"),
            Self::Places { count } => {
                write!(
                    f,
                    "{count} ports or devices were not read in the last sweep"
                )
            }
            Self::BeyondOwnPort { own } => write!(
                f,
                "nothing answers through this host's own {own}, though its link is up"
            ),
            Self::RestOfFile => f.write_str("the file is cut off, and may lack what shows a fault"),
            Self::ManyAdapters { adapters } => {
                write!(f, "{} cannot be read", count_of(*adapters, "adapter"))
            }
        }
    }
}

/// Ends a sentence about one missing switch with what else is out of reach, if anything.
fn write_hidden_by_one(f: &mut Formatter<'_>, hidden: Hidden) -> fmt::Result {
    let cut_off = hidden.hosts - hidden.hosts_in_reach;
    let hosts = count_of(cut_off, "host");
    if hidden.switches > 1 {
        let switches = count_of(hidden.switches - 1, "more switch");
        write!(f, ", and hides {switches} and {hosts}")?;
    } else if cut_off > 0 {
        write!(f, ", and hides {hosts}")?;
    }
    write_hosts_in_reach(f, hidden)
}

fn write_hosts_in_reach(f: &mut Formatter<'_>, hidden: Hidden) -> fmt::Result {
    match hidden.hosts_in_reach {
        0 => Ok(()),
        1 => f.write_str("; 1 host has lost some of its links, and keeps others"),
        hosts => write!(
            f,
            "; {hosts} hosts have lost some of their links, and keep others"
        ),
    }
}

impl Display for Hidden {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let switches = count_of(self.switches, "switch");
        let hosts = count_of(self.hosts - self.hosts_in_reach, "host");
        write!(f, "{switches} and {hosts}")?;
        write_hosts_in_reach(f, *self)
    }
}

impl Display for PortErrors {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let end = &self.end;
        match &self.pattern {
            ErrorPattern::Rising {
                rises,
                is_lower_bound,
                seconds,
                bit_error_rate,
                details,
            } => {
                let at_least = if *is_lower_bound { "at least " } else { "" };
                let rises = rises.iter().format(", ");
                let time = time_span(*seconds);
                write!(f, "{end} counted {at_least}{rises} in {time}")?;
                if let Some(bit_error_rate) = bit_error_rate {
                    write!(f, ", {bit_error_rate}")?;
                }
                write_details(f, details)
            }
            ErrorPattern::SinceBoot {
                counts,
                is_lower_bound,
                uptime_seconds,
                bit_error_rate,
            } => {
                let at_least = if *is_lower_bound { "at least " } else { "" };
                let counts = counts.iter().format(", ");
                let uptime = time_span(*uptime_seconds);
                write!(f, "{end} counted {at_least}{counts} ")?;
                write!(f, "in the {uptime} since it started")?;
                match bit_error_rate {
                    Some(bit_error_rate) => write!(f, ", {bit_error_rate}"),
                    None => Ok(()),
                }
            }
            ErrorPattern::OverThreshold { counters, .. } => {
                let counters = counters.iter().format(", ");
                write!(f, "{end} is over the threshold file's limit: {counters}")
            }
            ErrorPattern::Old { counts, trend } => {
                let counts = counts.iter().format(", ");
                write!(f, "{end} has errors that {trend}: {counts}")
            }
        }
    }
}

impl Display for CounterValue {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.counter, self.value)
    }
}

impl Display for ExceededLimit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} (limit {})", self.counter, self.value, self.limit)
    }
}

impl Display for BitErrorRate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::FarOverLimit { estimate } => {
                write!(f, "a bit error rate of about {estimate:.0e}")
            }
            Self::OverLimit { estimate, limit } => write!(
                f,
                "a bit error rate of about {estimate:.0e} against a limit of {limit:.0e}"
            ),
            Self::TooFewToTell => {
                f.write_str("too few to tell its bit error rate in so short a time")
            }
            Self::WithinLimit { limit } => write!(f, "within the bit error rate of {limit:.0e}"),
        }
    }
}

impl Display for Trend {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RoseWithReboot => "came while its link was down or silent",
            Self::Steady => "are not rising",
            Self::Unknown => "may be old",
        })
    }
}

impl Display for FasterRate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfSiblings { links, rate } => {
                let siblings = count_of(*links, "sibling link");
                let verb = if *links == 1 { "runs" } else { "run" };
                write!(f, "its {siblings} {verb} at {rate}")
            }
            Self::Earlier(rate) => write!(f, "it ran at {rate} before"),
            Self::Supported(rate) => write!(f, "both ends support {rate}"),
            Self::Enabled(rate) => write!(f, "both ends enable {rate}"),
        }
    }
}

impl Display for CongestedPort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let end = &self.end;
        match (&self.back_pressure, &self.discards) {
            (Some(pressure), Some(discards)) => write!(f, "{end} {pressure}; it {discards}"),
            (Some(pressure), None) => write!(f, "{end} {pressure}"),
            (None, Some(discards)) => write!(f, "{end} {discards}"),
            (None, None) => write!(f, "{end}"),
        }
    }
}

impl Display for BackPressure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "sends {:.0}% of the time and is stalled {:.0}%",
            100.0 * self.sending,
            100.0 * self.stalled
        )?;
        if self.ports_held_up > 0 {
            let ports = count_of(self.ports_held_up, "port");
            write!(f, ", and holds up {ports} behind it")?;
        }
        Ok(())
    }
}

impl Display for Discards {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let time = time_span(self.seconds);
        write!(f, "dropped {} packets in {time}", self.packets)?;
        write_details(f, &self.details)
    }
}

/// Ends a sentence with what the optional attributes add, if anything.
fn write_details(f: &mut Formatter<'_>, details: &[ErrorDetail]) -> fmt::Result {
    if details.is_empty() {
        return Ok(());
    }
    let counts = details
        .iter()
        .map(|detail| format!("{} {}", detail.count, detail.kind));
    write!(f, "; in all it has counted {}", counts.format(", "))
}

/// Such as ` for 3 h`, or nothing for less than a second.
fn lasting(time: Duration) -> String {
    if time.as_secs() == 0 {
        return String::new();
    }
    format!(" for {}", time_span(time.as_secs_f64()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_span_takes_a_larger_unit_once_there_are_two_of_it() {
        assert_eq!(time_span(0.2), "0.2 s");
        assert_eq!(time_span(119.0), "119 s");
        assert_eq!(time_span(120.0), "2 min");
        assert_eq!(time_span(7200.0), "2 h");
        assert_eq!(time_span(172_800.0), "2 days");
    }
}
