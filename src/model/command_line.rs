//! Parts of the commands that advice gives. They will be pasted into a root shell, while any host
//! can choose its own name and a saved file any device's.

use super::{End, Source, short_name_in};

/// Whether a shell and a command both take it as just that name.
fn is_plain(word: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    word.starts_with(|c: char| c.is_ascii_alphanumeric()) && word.chars().all(is_safe)
}

/// Such as `-C mlx5_0 -P 1 `, which makes a stock tool go through that local port.
pub(crate) fn options_for(source: Option<&Source>) -> String {
    match source.filter(|it| is_plain(&it.ca)) {
        Some(source) => format!("-C {} -P {} ", source.ca, source.port),
        None => String::new(),
    }
}

/// The name of a host, or a placeholder if that is not fit for a shell.
pub(crate) fn host_as_argument(host: &str) -> &str {
    if is_plain(host) { host } else { "HOST" }
}

impl End {
    /// Such as `leaf1:5`, for a command of ibmon. The GUID stands in for a name that will not do.
    pub fn as_argument(&self) -> String {
        let name = short_name_in(&self.name);
        let node = match self.guid {
            Some(guid) if !is_plain(&name) => guid.to_string(),
            Some(_) => self.short_name(),
            None => host_as_argument(&name).to_owned(),
        };
        match self.port {
            Some(port) => format!("{node}:{port}"),
            None => node,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Guid;

    #[test]
    fn a_name_that_a_shell_would_read_gives_way_to_the_guid() {
        let guid = Guid::from_hex("0x0000000000000007");
        let argument = |name: &str| End::named(guid, name).on_port(5, None).as_argument();

        assert_eq!(argument("MF0;leaf1:MQM9700/U1"), "leaf1:5");
        for name in ["$(reboot)", "a;b", "--all", "two words", ""] {
            assert_eq!(argument(name), "0x0000000000000007:5");
        }
    }
}
