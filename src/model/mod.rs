//! What a fabric is: nodes, ports, links, counters, and what could not be read.

mod counter;
mod counts;
mod end;
mod fabric;
mod finding;
mod id;
mod link;
mod node;
mod reading;
mod secret;
mod text;
mod topology;

pub use counter::Counter;
pub(crate) use counter::{Capability, CounterGroup, CounterSet};
pub use counts::Counts;
pub(crate) use end::End;
pub(crate) use fabric::Effort;
pub use fabric::{Fabric, Gap, GapKind, PortReading, SmState, Source, SubnetManager};
pub(crate) use finding::{Coverage, Event, Finding, Severity, Silence, Status, Verdict, now};
pub use id::{Guid, Lid, PortId};
pub(crate) use link::{LinkModes, LinkRate};
pub use link::{PhysState, PortState, Speed, Width};
pub(crate) use node::{LastRemote, Link, is_factory_name, link_rate};
pub use node::{Node, NodeKind, Port};
pub use reading::Reading;
pub(crate) use reading::{Detail, Rate, Rates};
pub(crate) use secret::Secret;
pub(crate) use text::{count_of, printable, ranges};
pub use topology::Topology;

/// Declares an enum whose variants each have one spelling, shared by every format and parser.
macro_rules! spelt_enum {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $vis enum $name {
            $(#[doc = concat!("`", $text, "`")] #[serde(rename = $text)] $variant),+
        }

        impl $name {
            #[allow(dead_code, reason = "not every enum is iterated")]
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// In any letter case.
            #[allow(dead_code, reason = "not every enum is parsed")]
            pub(crate) fn from_spelling(text: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.as_str().eq_ignore_ascii_case(text))
            }

            /// Its spelling in ibmon's output.
            $vis const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use spelt_enum;
