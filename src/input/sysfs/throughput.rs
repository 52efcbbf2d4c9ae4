//! How fast a local port sends and receives, from two looks at its data counters.

use std::{path::Path, time::Duration};

use super::{
    attribute::{self, BYTES_PER_WORD},
    tree::Sysfs,
};
use crate::{mad::host::uptime, model::Source};

/// A port's data counters at one moment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Throughput {
    words_sent: Option<u64>,
    words_received: Option<u64>,
    uptime: Duration,
}

/// Bytes per second. Unknown for a counter that was cleared, or is stuck at its 32-bit maximum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ByteRates {
    pub sent: Option<f64>,
    pub received: Option<f64>,
}

impl Throughput {
    pub fn read(sysfs: &Sysfs, source: &Source) -> Self {
        let port = sysfs.port_directory(source);
        Self {
            words_sent: read_words(&port, "port_xmit_data"),
            words_received: read_words(&port, "port_rcv_data"),
            uptime: uptime(),
        }
    }

    pub fn rates_since(self, earlier: Self) -> ByteRates {
        let elapsed = self.uptime - earlier.uptime;
        ByteRates {
            sent: bytes_per_second(earlier.words_sent, self.words_sent, elapsed),
            received: bytes_per_second(earlier.words_received, self.words_received, elapsed),
        }
    }
}

/// Prefers the counter's 64-bit form.
fn read_words(port: &Path, name: &str) -> Option<u64> {
    attribute::number(&port.join(format!("counters_ext/{name}_64")))
        .or_else(|| attribute::number(&port.join(format!("counters/{name}"))))
}

fn bytes_per_second(earlier: Option<u64>, later: Option<u64>, elapsed: Duration) -> Option<f64> {
    let later = later?;
    if later == u64::from(u32::MAX) {
        return None;
    }
    let words = later.checked_sub(earlier?)?;
    Some(f64::from(BYTES_PER_WORD) * words as f64 / elapsed.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64, words_sent: u64, words_received: u64) -> Throughput {
        Throughput {
            words_sent: Some(words_sent),
            words_received: Some(words_received),
            uptime: Duration::from_secs(seconds),
        }
    }

    #[test]
    fn a_rate_is_in_bytes_and_unknown_across_a_clear() {
        let rates = at(3, 1500, 7).rates_since(at(1, 500, 9));
        assert_eq!(rates.sent, Some(2000.0));
        assert_eq!(rates.received, None);
    }

    #[test]
    fn a_saturated_counter_gives_no_rate_and_an_idle_one_gives_zero() {
        let full = u64::from(u32::MAX);
        let rates = at(3, full, 9).rates_since(at(1, full, 9));
        assert_eq!(rates.sent, None);
        assert_eq!(rates.received, Some(0.0));
    }
}
