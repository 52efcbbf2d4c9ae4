//! Every way to name a node.

use super::*;
use crate::model::{Lid, Node, NodeKind, Port, Topology};

/// Its port GUID is one above its node GUID. A switch has two ports, and an adapter one.
fn node(guid: u64, kind: NodeKind, name: &str, lid: u16) -> Node {
    let port_count = if kind == NodeKind::Switch { 2 } else { 1 };
    let ports = (1..=port_count).map(|number| Port {
        number,
        lid: Lid::new(lid),
        guid: Some(Guid::from(guid + 1)),
        ..Port::default()
    });
    Node {
        name: name.into(),
        ports: ports.collect(),
        ..Node::new(Guid::from(guid), kind)
    }
}

/// Each selected port as `node GUID:port`.
fn select(word: &str) -> Result<Vec<String>, SelectError> {
    let topology = Topology::new(vec![
        node(0x10, NodeKind::Switch, "MF0;leaf1:MQM8700/U1", 1),
        node(0x20, NodeKind::Ca, "gpu1 mlx5_0", 2),
        node(0x30, NodeKind::Ca, "gpu1 mlx5_1", 3),
        node(0x40, NodeKind::Ca, "localhost HCA-1", 4),
        node(0x60, NodeKind::Switch, "MF0;top:MQM8700/U1", 6),
        node(0x70, NodeKind::Ca, "top mlx5_0", 7),
        node(0x80, NodeKind::Ca, "dgx1 mlx5_0", 8),
        node(0x90, NodeKind::Ca, "dgx1 mlx5_3", 9),
        node(0xa0, NodeKind::Ca, "vm1 mlx5_ib3", 10),
        node(0xb0, NodeKind::Ca, "vm1 mlx5_ib4", 11),
        node(0x50, NodeKind::Ca, "localhost HCA-1", 5),
    ]);
    let fabric = NamedTopology::new("compute", &topology);
    let selected = Directory::new(vec![fabric]).select(&[word.to_owned()])?;
    let describe = |id: &PortId| format!("{:#x}:{}", id.guid.get(), id.port);
    Ok(selected.of_fabric[0].ports.iter().map(describe).collect())
}

#[test]
fn takes_hosts_names_guids_and_lids() {
    assert_eq!(select("GPU1").unwrap(), ["0x20:1", "0x30:1"]);
    assert_eq!(select("gpu1.example.org").unwrap(), ["0x20:1", "0x30:1"]);
    assert_eq!(select("gpu1 mlx5_1").unwrap(), ["0x30:1"]);
    assert_eq!(select("leaf1:2").unwrap(), ["0x10:2"]);
    assert_eq!(
        select("MF0;leaf1:MQM8700/U1").unwrap(),
        ["0x10:1", "0x10:2"]
    );
    assert_eq!(select("0x41").unwrap(), ["0x40:1"]);
    assert_eq!(select("5:1").unwrap(), ["0x50:1"]);
}

#[test]
fn says_what_else_to_try() {
    let message = |word| select(word).unwrap_err().to_string();
    let ambiguous = message("localhost HCA-1");
    assert!(ambiguous.contains("0x0000000000000040"));
    assert!(ambiguous.contains("0x0000000000000050"));
    assert_eq!(
        message("gpu2"),
        "found no node \"gpu2\"; did you mean \"gpu1\"?"
    );
    assert_eq!(message("leaf1:9"), "leaf1 has no port 9 on this fabric");
}

#[test]
fn takes_every_spelling_of_a_guid() {
    for word in [
        "0x0000000000000020",
        "0000000000000020",
        "0000:0000:0000:0020",
        "00:00:00:00:00:00:00:20",
        "H-0000000000000020",
        "fe80::0:0:0:21",
        "0000:0000:0000:0020:1",
    ] {
        assert_eq!(select(word).unwrap(), ["0x20:1"], "{word}");
    }
}

#[test]
fn takes_host_lists_globs_and_adapters() {
    assert_eq!(select("gpu[1-3]").unwrap(), ["0x20:1", "0x30:1"]);
    assert_eq!(select("gpu1:MLX5_1,leaf1:2").unwrap(), ["0x10:2", "0x30:1"]);
    assert_eq!(select("GPU*:mlx5_0:1").unwrap(), ["0x20:1"]);
    assert_eq!(select("lea?1").unwrap(), ["0x10:1", "0x10:2"]);
}

#[test]
fn a_list_or_an_adapter_that_means_nothing_is_explained() {
    let message = |word| select(word).unwrap_err().to_string();
    assert_eq!(
        message("gpu1:mlx5_7"),
        "gpu1 has no adapter mlx5_7; it has mlx5_0, mlx5_1"
    );
    assert!(message("gpu[2-3]").contains("did you mean \"gpu1\"?"));
    assert!(message("gpu[1-").contains("brackets"));
    assert!(message("gpu[1-99999999999]").contains("more than 100000 names"));
    assert!(message("g[1-999]*").contains("too many globs"));
}

#[test]
fn a_host_cannot_hide_a_switch_by_taking_its_name() {
    assert_eq!(select("top").unwrap(), ["0x60:1", "0x60:2", "0x70:1"]);
    assert_eq!(select("top:2").unwrap(), ["0x60:2"]);
}

#[test]
fn an_interface_means_its_adapter_unless_that_is_in_doubt() {
    assert_eq!(select("gpu1-ib1").unwrap(), ["0x30:1"]);
    assert_eq!(select("GPU1-ib0.example.org").unwrap(), ["0x20:1"]);
    assert_eq!(select("vm1-ib4").unwrap(), ["0xb0:1"]);
    assert_eq!(select("gpu1-ib0<43210>").unwrap(), ["0x20:1", "0x30:1"]);
    assert_eq!(select("gpu1-ib99").unwrap(), ["0x20:1", "0x30:1"]);
    assert_eq!(select("dgx1-ib3").unwrap(), ["0x80:1", "0x90:1"]);
}
