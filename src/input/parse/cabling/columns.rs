//! Which column of a cabling plan holds what.

// The titles of each column, without case or punctuation.
const NODE: &[&str] = &[
    "node", "name", "nodename", "switch", "device", "from", "source",
];
const PORT: &[&str] = &["port", "nodeport", "switchport", "fromport", "sourceport"];
const PEER: &[&str] = &[
    "peer",
    "peernode",
    "peername",
    "remote",
    "remotenode",
    "to",
    "destination",
    "host",
    "hostname",
];
const PEER_PORT: &[&str] = &[
    "peerport",
    "remoteport",
    "toport",
    "destinationport",
    "hostport",
];
/// These serve if no title has the word `speed` in it.
const RATE: &[&str] = &["rate", "linkrate"];

/// The index of each column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Columns {
    pub node: EndColumns,
    pub peer: EndColumns,
    pub width: Option<usize>,
    pub speed: Option<usize>,
}

/// The columns of one end of a link.
#[derive(Debug, Clone, Copy)]
pub(super) struct EndColumns {
    pub name: usize,
    pub port: usize,
    pub guid: Option<usize>,
}

impl Columns {
    /// Every link needs a name and a port at each end.
    pub const REQUIRED: usize = 4;

    /// Those of a file with no header.
    pub const UNTITLED: Self = Self {
        node: EndColumns {
            name: 0,
            port: 1,
            guid: None,
        },
        peer: EndColumns {
            name: 2,
            port: 3,
            guid: None,
        },
        width: Some(4),
        speed: Some(5),
    };

    /// `None` unless the row is a header, with a title for each required column.
    pub fn from_header(cells: &[String]) -> Option<Self> {
        let titles: Vec<String> = cells.iter().map(|cell| letters_of(cell)).collect();
        let titled = |any: &[&str]| titles.iter().position(|title| any.contains(&&**title));
        let title_with = |word: &str| titles.iter().position(|title| title.contains(word));

        let port = titled(PORT)?;
        // Both ends' columns may be titled just "port".
        let last_port = titles.iter().rposition(|title| title == "port");
        let second_port = last_port.filter(|&column| column > port);
        Some(Self {
            node: EndColumns {
                name: titled(NODE)?,
                port,
                guid: titled(&["guid"]),
            },
            peer: EndColumns {
                name: titled(PEER)?,
                port: titled(PEER_PORT).or(second_port)?,
                guid: titled(&["peerguid"]),
            },
            width: title_with("width"),
            speed: title_with("speed").or(titled(RATE)),
        })
    }
}

/// Such as `peerport` for `Peer Port`.
fn letters_of(title: &str) -> String {
    title
        .to_lowercase()
        .replace(|c: char| !c.is_alphabetic(), "")
}
