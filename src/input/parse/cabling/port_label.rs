//! A port as people label it: `17`, `Port 17`, `9/1`, or an adapter such as `mlx5_3`.

use crate::model::without_domain;

/// What adapters are called: by their driver, by `rdma-ndd`, by udev and by IPoIB.
const ADAPTER_PREFIXES: [&str; 4] = ["mlx", "mthca", "hca", "ib"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct PortLabel<'a> {
    pub adapter: Option<&'a str>,
    pub port: u8,
}

/// `node` is the name in the same row.
pub(super) fn parse_port_label<'a>(cell: &'a str, node: &str) -> Option<PortLabel<'a>> {
    if let Some(port) = switch_port(&cell.to_ascii_lowercase()) {
        return Some(PortLabel {
            adapter: None,
            port,
        });
    }
    // UFM's NDT gives an adapter's whole description.
    let adapter = match cell.split_once(' ') {
        Some((host, adapter)) if is_same_host(host, node) && has_digit(adapter) => adapter.trim(),
        _ if is_adapter(cell) => cell,
        _ => return None,
    };
    let with_port = adapter.rsplit_once(['/', ':', ' ']);
    let with_port = with_port
        .and_then(|(adapter, port)| Some((adapter, switch_port(&port.to_ascii_lowercase())?)));
    let (adapter, port) = with_port.unwrap_or((adapter, 1));
    Some(PortLabel {
        adapter: Some(adapter),
        port,
    })
}

fn is_same_host(first: &str, second: &str) -> bool {
    without_domain(first).eq_ignore_ascii_case(without_domain(second))
}

fn is_adapter(cell: &str) -> bool {
    let name = cell.to_ascii_lowercase();
    let has_prefix = ADAPTER_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix));
    has_prefix && has_digit(&name)
}

fn has_digit(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

/// A cage holds two ports, so `9/2` is port 18. `1/17` and `1/9/2` start with the module, of which
/// a fixed switch has one. `1/1` and `1/2` mean the same either way. NVOS writes `sw9p2`.
fn switch_port(label: &str) -> Option<u8> {
    if let Some((cage, half)) = label
        .strip_prefix("sw")
        .and_then(|rest| rest.split_once('p'))
    {
        return in_cage(number(cage)?, number(half)?);
    }
    let bare = label.strip_prefix("port").or(label.strip_prefix('p'));
    let bare = bare.or(label.strip_prefix("ib").filter(|rest| rest.contains('/')));
    let numbers: Option<Vec<u8>> = bare.unwrap_or(label).split('/').map(number).collect();
    match numbers?[..] {
        [port] | [1, port] => Some(port),
        [cage, half] | [1, cage, half] => in_cage(cage, half),
        _ => None,
    }
}

fn in_cage(cage: u8, half: u8) -> Option<u8> {
    let port = (cage - 1).checked_mul(2)?.checked_add(half)?;
    (half <= 2).then_some(port)
}

/// From 1. A spreadsheet may save 3 as `3.0` or `3,00`.
fn number(text: &str) -> Option<u8> {
    let digits = match text.split_once(['.', ',']) {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => text,
    };
    digits.trim().parse().ok().filter(|&number| number > 0)
}
