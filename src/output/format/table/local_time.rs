//! Times as the administrator's clock shows them.

use jiff::{Timestamp, tz::TimeZone};

pub(super) fn local_time(time: Timestamp) -> String {
    TimeZone::system()
        .to_datetime(time)
        .strftime("%F %T")
        .to_string()
}
