//! The threshold file of `ibqueryerrors`: `Name=value` on each line.

use super::{Problem, c_integer, uncommented_lines};
use crate::model::{Counter, Counts, printable};

/// The stock tool passes over a misspelt name, which silently leaves its threshold at 0.
pub(crate) fn parse_thresholds(text: &str) -> Result<Counts, Problem> {
    let entry = |(number, line): (usize, &str)| {
        let line = line.split('#').next().unwrap_or_default();
        let (name, value) = line
            .split_once('=')
            .ok_or_else(|| Problem::new(number, "expected a line such as SymbolErrorCounter=10"))?;
        let counter = Counter::ALL
            .iter()
            .find(|counter| counter.name().eq_ignore_ascii_case(name.trim()));
        let counter = counter.ok_or_else(|| {
            Problem::new(
                number,
                printable(&format!(
                    "{:.40} is no counter that `perfquery` prints",
                    name.trim()
                )),
            )
        })?;
        Ok((
            *counter,
            c_integer(value.trim())
                .ok_or_else(|| Problem::new(number, "give a whole number, such as 10 or 0x5a"))?,
        ))
    };
    uncommented_lines(text).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type_and_names_what_it_cannot() {
        let thresholds =
            parse_thresholds("# limits\r\n  \r\nsymbolerrorcounter = 0x5a # ours\r\n").unwrap();
        assert_eq!(
            thresholds.iter().collect::<Vec<_>>(),
            [(Counter::SymbolErrors, 90)]
        );
        assert_eq!(
            ["\nSymbolErrors=1", "\nPortRcvErrors=1e9", "\nx"]
                .map(|text| parse_thresholds(text).unwrap_err().line),
            [2; 3]
        );
    }
}
