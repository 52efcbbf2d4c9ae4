//! Host lists as Slurm and pdsh write them: `gpu[001-064],io[1-2]`.
//!
//! The crates for this either build a whole range before its size can be refused, or drop the
//! leading zeros.

use std::collections::BTreeMap;

use itertools::Itertools;

/// The most names that one list may stand for. A subnet has fewer than 49,152 addresses.
const MAX_NAMES: u64 = 100_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum HostListError {
    #[error("its brackets do not pair up; write it like gpu[001-064],io[1-2]")]
    Brackets,
    #[error("{0:?} is not a number or a rising range; write it like gpu[001-064,070]")]
    Range(String),
    #[error("it stands for more than {MAX_NAMES} names; narrow it, or use a glob such as 'gpu*'")]
    TooLarge,
}

/// Numbers from `first` to `last`, padded with zeros to `digits`.
#[derive(Debug, Clone, Copy)]
struct Range {
    first: u64,
    last: u64,
    digits: usize,
}

enum Part<'a> {
    Text(&'a str),
    Numbers(Vec<Range>),
}

/// Every name that the list stands for, in its order.
pub(crate) fn expand_host_list(list: &str) -> Result<Vec<String>, HostListError> {
    let mut patterns = Vec::new();
    let mut total: u64 = 0;
    for item in split_host_list(list) {
        let parts = parts_of(item)?;
        let counts = parts.iter().map(Part::count);
        total = total.saturating_add(counts.fold(1, u64::saturating_mul));
        if total > MAX_NAMES {
            return Err(HostListError::TooLarge);
        }
        patterns.push(parts);
    }
    Ok(patterns.iter().flat_map(|parts| names_of(parts)).collect())
}

/// Splits at the commas that are outside brackets.
fn split_host_list(list: &str) -> Vec<&str> {
    let mut is_in_brackets = false;
    let items = list.split(|letter| {
        match letter {
            '[' => is_in_brackets = true,
            ']' => is_in_brackets = false,
            _ => {}
        }
        letter == ',' && !is_in_brackets
    });
    let items = items.map(str::trim);
    items.filter(|item| !item.is_empty()).collect()
}

fn parts_of(item: &str) -> Result<Vec<Part<'_>>, HostListError> {
    let mut parts = Vec::new();
    let mut rest = item;
    while let Some((text, after)) = rest.split_once('[') {
        let (ranges, after) = after.split_once(']').ok_or(HostListError::Brackets)?;
        if text.contains(']') {
            return Err(HostListError::Brackets);
        }
        let ranges = ranges.split(',').map(Range::parse).try_collect()?;
        parts.push(Part::Text(text));
        parts.push(Part::Numbers(ranges));
        rest = after;
    }
    if rest.contains(']') {
        return Err(HostListError::Brackets);
    }
    parts.push(Part::Text(rest));
    Ok(parts)
}

fn names_of(parts: &[Part]) -> Vec<String> {
    let spellings = parts.iter().map(Part::spellings);
    let combinations = spellings.multi_cartesian_product();
    combinations.map(|pieces| pieces.concat()).collect()
}

impl Part<'_> {
    fn count(&self) -> u64 {
        match self {
            Self::Text(_) => 1,
            Self::Numbers(ranges) => ranges
                .iter()
                .map(|range| (range.last - range.first).saturating_add(1))
                .fold(0, u64::saturating_add),
        }
    }

    fn spellings(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![(*text).to_owned()],
            Self::Numbers(ranges) => ranges
                .iter()
                .flat_map(|range| (range.first..=range.last).map(|number| range.spell(number)))
                .collect(),
        }
    }
}

impl Range {
    /// As many as the largest `u64` has.
    const MAX_DIGITS: usize = 20;

    fn parse(text: &str) -> Result<Self, HostListError> {
        let text = text.trim();
        let (first_text, last_text) = text.split_once('-').unwrap_or((text, text));
        let is_number =
            |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if !is_number(first_text) || !is_number(last_text) || first_text.len() > Self::MAX_DIGITS {
            return Err(HostListError::Range(text.to_owned()));
        }
        let (Ok(first), Ok(last)) = (first_text.parse(), last_text.parse()) else {
            return Err(HostListError::TooLarge);
        };
        if first > last {
            return Err(HostListError::Range(text.to_owned()));
        }
        Ok(Self {
            first,
            last,
            digits: first_text.len(),
        })
    }

    fn spell(&self, number: u64) -> String {
        format!("{number:0digits$}", digits = self.digits)
    }

    fn written(&self) -> String {
        if self.first == self.last {
            self.spell(self.first)
        } else {
            format!("{}-{}", self.spell(self.first), self.spell(self.last))
        }
    }
}

/// The shortest list, give or take, that expands to these names. Only a number at the end of a name
/// is folded, as Slurm does it.
pub(crate) fn fold_host_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut items = Vec::new();
    let mut by_prefix = BTreeMap::<&str, Vec<Range>>::new();
    for name in names.into_iter().unique() {
        let prefix = name.trim_end_matches(|letter: char| letter.is_ascii_digit());

        match Range::parse(&name[prefix.len()..]) {
            Ok(number) if !is_guid(name) => by_prefix.entry(prefix).or_default().push(number),
            _ => items.push(name.to_owned()),
        }
    }
    for (prefix, numbers) in by_prefix {
        let is_single = numbers.len() == 1;
        let ranges = joined(numbers).iter().map(Range::written).join(",");
        if is_single {
            items.push(format!("{prefix}{ranges}"));
        } else {
            items.push(format!("{prefix}[{ranges}]"));
        }
    }
    items.sort_by(|a, b| compare_names(a, b));
    items.join(",")
}

/// The order of names in every list: `gpu2`, `gpu10`, and then the GUIDs of the nameless.
/// Long lists get cut, and a name tells more than a GUID.
pub(crate) fn compare_names(a: &str, b: &str) -> std::cmp::Ordering {
    let by_kind = is_guid(a).cmp(&is_guid(b));
    by_kind.then_with(|| natord::compare(a, b))
}

fn is_guid(name: &str) -> bool {
    name.starts_with("0x")
}

/// Joins single numbers into ranges. `9` runs on into `10`, but not into `010`.
fn joined(mut numbers: Vec<Range>) -> Vec<Range> {
    numbers.sort_by_key(|number| (number.digits, number.first));
    let mut ranges: Vec<Range> = Vec::new();
    for number in numbers {
        match ranges.last_mut() {
            Some(range)
                if range.last.checked_add(1) == Some(number.first)
                    && range.spell(number.first).len() == number.digits =>
            {
                range.last = number.first;
            }
            _ => ranges.push(number),
        }
    }
    ranges
}

/// A host list that can be pasted into Slurm, unless the names do not fold into a line.
pub(crate) fn hosts_in_words(hosts: &[String]) -> String {
    const LONGEST_LIST: usize = 200;

    let list = fold_host_list(hosts.iter().map(String::as_str));
    if list.len() <= LONGEST_LIST {
        list
    } else {
        super::first_few(hosts)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    #[test]
    fn a_list_keeps_its_zeros_and_multiplies_its_ranges() {
        assert_eq!(
            expand_host_list("gpu[008-010,12], r[1-2]n[1-2]x,login").unwrap(),
            [
                "gpu008", "gpu009", "gpu010", "gpu12", "r1n1x", "r1n2x", "r2n1x", "r2n2x", "login"
            ]
        );
    }

    #[test]
    fn a_huge_list_is_refused_before_it_is_built() {
        for list in [
            "gpu[0-18446744073709551615]",
            "gpu[1-999999999999999999999999]",
            "r[1-1000]n[1-1000]",
        ] {
            assert_eq!(expand_host_list(list), Err(HostListError::TooLarge));
        }
    }

    #[test]
    fn a_broken_list_says_what_is_wrong() {
        assert_eq!(expand_host_list("gpu[1-2"), Err(HostListError::Brackets));
        assert_eq!(expand_host_list("gpu1-2]"), Err(HostListError::Brackets));
        assert_eq!(
            expand_host_list("gpu[9-1]"),
            Err(HostListError::Range("9-1".into()))
        );
    }

    #[test]
    fn names_fold_as_slurm_folds_them() {
        let names = ["n9", "n10", "gpu002", "gpu001", "gpu004", "login", "io1"];
        assert_eq!(fold_host_list(names), "gpu[001-002,004],io1,login,n[9-10]");
    }

    #[test]
    fn hosts_with_no_name_come_last() {
        let names = ["0x0000000000000010", "gpu1"];
        assert_eq!(fold_host_list(names), "gpu1,0x0000000000000010");
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn folded_names_expand_to_the_same_names(
            names in prop::collection::btree_set("[ab]{1,2}[0-9]{0,3}", 0..60),
        ) {
            let list = fold_host_list(names.iter().map(String::as_str));
            let expanded = expand_host_list(&list).unwrap();
            prop_assert_eq!(expanded.len(), names.len());
            prop_assert_eq!(expanded.into_iter().collect::<BTreeSet<_>>(), names);
        }

        #[test]
        fn any_text_is_expanded_or_refused(list in "[a0-9,\\[\\]é -]{0,16}") {
            if let Ok(names) = expand_host_list(&list) {
                prop_assert!(names.len() as u64 <= MAX_NAMES);
            }
        }
    }
}
