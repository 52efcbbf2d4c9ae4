//! A port as people label it: `17`, `Port 17`, `9/1`, or an adapter such as `mlx5_3`.

use crate::model::without_domain;

/// What adapters are called: by their driver, by `rdma-ndd`, by udev and by IPoIB.
const ADAPTER_PREFIXES: [&str; 4] = ["mlx", "mthca", "hca", "ib"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct PortCell<'a> {
    pub adapter: Option<&'a str>,
    /// A director's, such as `L16/U2`.
    pub chip: Option<String>,
    pub port: u8,
    /// If it is given as the front panel has it, such as `9/1`.
    pub on_panel: Option<String>,
}

/// `node` is the name in the same row.
pub(super) fn parse_port_label<'a>(cell: &'a str, node: &str) -> Option<PortCell<'a>> {
    let lower = cell.to_ascii_lowercase();
    let bare = without_prefix(&lower);
    if let Some(port) = switch_port(&lower).or_else(|| pci_port(bare)) {
        return Some(PortCell {
            port,
            on_panel: bare.contains(['/', 'w']).then(|| bare.to_owned()),
            ..PortCell::default()
        });
    }
    if let Some(on_blade) = blade_port(&lower) {
        return Some(on_blade);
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
    Some(PortCell {
        adapter: Some(adapter),
        port,
        ..PortCell::default()
    })
}

/// The number of a port that is given by its label alone.
pub(in crate::input::parse) fn port_labelled(label: &str) -> Option<u8> {
    let label = label.to_ascii_lowercase();
    switch_port(&label).or_else(|| pci_port(&label))
}

/// UFM's NDT has `Blade 16_Port 2/20` for port 20 of the second chip of line card 16.
fn blade_port(cell: &str) -> Option<PortCell<'static>> {
    let (blade, rest) = cell.strip_prefix("blade")?.split_once("port")?;
    let blade = number(blade.trim_end_matches(['_', ' ']))?;
    let (chip, port) = rest.split_once('/')?;
    Some(PortCell {
        chip: Some(format!("L{blade:02}/U{}", number(chip)?)),
        port: number(port)?,
        ..PortCell::default()
    })
}

/// ibdiagnet labels an adapter's port with its PCI address and its number: `B193D0F0/0/0/1`.
fn pci_port(label: &str) -> Option<u8> {
    let (address, _) = label.strip_prefix('b')?.split_once('/')?;
    let is_address = address.contains('d') && address.contains('f') && has_digit(address);
    number(label.rsplit('/').next()?).filter(|_| is_address)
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
    let bare = without_prefix(label);
    if let Some((cage, half)) = bare.strip_prefix("sw").and_then(|it| it.split_once('p')) {
        return in_cage(number(cage)?, number(half)?);
    }
    let numbers: Option<Vec<u8>> = bare.split('/').map(number).collect();
    match numbers?[..] {
        [port] | [1, port] => Some(port),
        [cage, half] | [1, cage, half] => in_cage(cage, half),
        [cage, half, split] | [1, cage, half, split] => in_cage(in_cage(cage, half)?, split),
        _ => None,
    }
}

fn without_prefix(label: &str) -> &str {
    let bare = label.strip_prefix("port").or(label.strip_prefix('p'));
    let bare = bare.or(label.strip_prefix("ib").filter(|rest| rest.contains('/')));
    bare.unwrap_or(label).trim()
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
