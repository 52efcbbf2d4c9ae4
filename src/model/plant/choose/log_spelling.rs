//! Peers as a job's log names them. `guid_spelling` has the GIDs.

use crate::model::{Lid, without_domain, without_network};

/// Takes `17` and `0x11`, also after `lid`, `lid=` or `lid:`. The word is in lower case.
pub(super) fn parse_lid(word: &str) -> Option<Lid> {
    let number = match word.strip_prefix("lid") {
        Some(rest) => rest.strip_prefix([' ', '=', ':'])?.trim_start(),
        None => word,
    };
    let number = match number.strip_prefix("0x") {
        // A longer one is a GUID.
        Some(digits) if digits.len() <= 4 => u16::from_str_radix(digits, 16),
        _ => number.parse(),
    };
    Lid::new(number.ok()?)
}

/// The host in `gpu17<43210>`, `gpu17-ib6<43210>` or `gpu17:4242:4300`. NCCL adds a TCP port to a
/// peer's name, and starts each line with its own host, process and thread.
pub(super) fn host_in_log(word: &str) -> Option<&str> {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let with_port = word.strip_suffix('>').and_then(|it| it.rsplit_once('<'));
    let name = match (with_port, &word.split(':').collect::<Vec<_>>()[..]) {
        (Some((name, port)), _) if is_number(port) => name,
        (None, &[name, process, thread]) if is_number(process) && is_number(thread) => name,
        (None, [_]) => word,
        _ => return None,
    };
    let short = without_domain(name);
    let stem = without_network(short);
    let host = if stem == short { name } else { stem };
    (host != word).then_some(host)
}

/// The 6 in `gpu17-ib6`. With a TCP port after it, that would be only the interface over which NCCL
/// first met the peer, which is the same whichever adapter has failed.
pub(super) fn ipoib_number(word: &str) -> Option<usize> {
    let (_host, number) = without_domain(word).rsplit_once("-ib")?;
    number.parse().ok().filter(|_| !word.ends_with('>'))
}

/// The position of the adapter that has the interface `ibN`, among all the adapters of one host.
///
/// No MAD tells that. Azure's names say it, as in `mlx5_ib6`. Otherwise Linux numbers interfaces and
/// adapters in the same order, so the numbers agree unless one is skipped, as for an Ethernet port.
pub(super) fn adapter_with_interface(adapters: &[&str], number: usize) -> Option<usize> {
    let position_of = |ending: &str| adapters.iter().position(|name| name.ends_with(ending));
    let numbered = |number: usize| position_of(&format!("_{number}"));
    let has_no_hole = (0..adapters.len()).all(|number| numbered(number).is_some());
    position_of(&format!("_ib{number}")).or(numbered(number).filter(|_| has_no_hole))
}
