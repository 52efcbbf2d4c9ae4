//! The config file that the packages install. It lists every key, most of them commented out.

pub(crate) const DEFAULT_FILE: &str = "/etc/ibmon/ibmon.toml";
pub(crate) const DEFAULT_TEXT: &str = include_str!("../../../packaging/ibmon.toml");

/// The headings of the sections that have a key of that name, such as `[http]`.
pub(super) fn sections_with_key(wanted: &str) -> Vec<&'static str> {
    let mut sections = Vec::new();
    let mut section = "the top of the file";
    for line in DEFAULT_TEXT.lines() {
        let line = line.strip_prefix('#').unwrap_or(line);
        if line.starts_with('[') {
            section = line;
        }
        if key_on(line) == Some(wanted) {
            sections.push(section);
        }
    }
    sections
}

fn key_on(line: &str) -> Option<&str> {
    let (key, _value) = line.split_once(" = ")?;
    let is_prose = key.contains(' ');
    if is_prose { None } else { Some(key) }
}
