//! The threshold file of ibqueryerrors(8): `Name=value` on each line.

use super::{
    problem::Problem,
    text::{before, c_integer, uncommented_lines},
};
use crate::model::{Counter, Counts, printable};

/// A misspelt name is an error. The stock tool passes over one, and leaves its threshold at 0.
pub(crate) fn parse_thresholds(text: &str) -> Result<Counts, Problem> {
    let mut thresholds = Counts::default();
    for (number, line) in uncommented_lines(text) {
        let Some((name, value)) = before(line, &['#']).split_once('=') else {
            let message = "expected a line such as SymbolErrorCounter=10";
            return Err(Problem::new(number, message));
        };
        let name = name.trim();
        let Some(counter) = counter_named(name) else {
            let message = format!("{name:.40} is no counter that `perfquery` prints");
            return Err(Problem::new(number, printable(&message)));
        };
        let Some(threshold) = c_integer(value.trim()) else {
            let message = "give a whole number, such as 10 or 0x5a";
            return Err(Problem::new(number, message));
        };
        thresholds.set(counter, Some(threshold));
    }
    Ok(thresholds)
}

fn counter_named(name: &str) -> Option<Counter> {
    let mut counters = Counter::ALL.iter().copied();
    counters.find(|counter| counter.name().eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        let text = "# limits\r\n  \r\nsymbolerrorcounter = 0x5a # ours\r\n";
        let thresholds: Vec<_> = parse_thresholds(text).unwrap().iter().collect();
        assert_eq!(thresholds, [(Counter::SymbolErrors, 90)]);
    }

    #[test]
    fn names_the_line_that_it_cannot_read() {
        for text in ["\nSymbolErrors=1", "\nPortRcvErrors=1e9", "\nx"] {
            assert_eq!(parse_thresholds(text).unwrap_err().line, 2, "{text}");
        }
    }
}
