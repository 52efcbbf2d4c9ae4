//! A cabling plan as a spreadsheet saves it: node, port, peer, peer port, and perhaps width and speed.

use super::{Problem, lines};
use crate::model::{Guid, Speed, Width, printable};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PlannedEnd {
    pub name: String,
    pub guid: Option<Guid>,
    pub port: u8,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PlannedLink {
    pub line: usize,
    pub ends: [PlannedEnd; 2],
    pub width: Option<Width>,
    pub speed: Option<Speed>,
}

/// Each column's titles, without case or punctuation, in the order that a file with no header has.
const TITLES: [&[&str]; 8] = [
    &[
        "node", "name", "nodename", "switch", "device", "from", "source",
    ],
    &["port", "nodeport", "switchport", "fromport", "sourceport"],
    &[
        "peer",
        "peernode",
        "peername",
        "remote",
        "remotenode",
        "to",
        "destination",
        "host",
        "hostname",
    ],
    &[
        "peerport",
        "remoteport",
        "toport",
        "destinationport",
        "hostport",
    ],
    &["width"],
    &["speed", "rate", "linkrate"],
    &["guid"],
    &["peerguid"],
];

type Columns = [Option<usize>; TITLES.len()];
const UNTITLED: Columns = [
    Some(0),
    Some(1),
    Some(2),
    Some(3),
    Some(4),
    Some(5),
    None,
    None,
];

fn cells(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .buffer_capacity(256)
        .from_reader(line.as_bytes());
    let record = reader
        .records()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default();
    record
        .iter()
        .map(|cell| printable(cell.trim().trim_matches('"')).replace('\u{a0}', " "))
        .collect()
}

fn titled(cells: &[String]) -> Option<Columns> {
    let keys: Vec<_> = cells
        .iter()
        .map(|cell| {
            cell.to_lowercase()
                .replace(|c: char| !c.is_alphabetic(), "")
        })
        .collect();
    let mut columns =
        TITLES.map(|titles| keys.iter().position(|key| titles.contains(&key.as_str())));
    for column in [4, 5] {
        columns[column] = keys
            .iter()
            .position(|key| key.contains(TITLES[column][0]))
            .or(columns[column]);
    }
    // Both ends' columns may be titled just "port".
    columns[3] = columns[3].or_else(|| {
        keys.iter()
            .rposition(|key| key == "port")
            .filter(|&last| Some(last) > columns[1])
    });
    columns[..4].iter().all(Option::is_some).then_some(columns)
}

fn link(line: usize, cells: &[String], columns: Columns) -> Result<PlannedLink, String> {
    let cell = |column: usize| {
        columns[column]
            .and_then(|index| cells.get(index))
            .map_or("", String::as_str)
    };
    let end = |name: usize, guid: usize| {
        let (text, port) = (cell(name), cell(name + 1));
        let number = port
            .split_once(['.', ','])
            .filter(|(_, zeros)| zeros.bytes().all(|byte| byte == b'0'))
            .map_or(port, |parts| parts.0);
        let port = number
            .parse()
            .ok()
            .filter(|&port| port != 0)
            .ok_or_else(|| format!("\"{port}\" is no port number"))?;
        // Undoes the guard that keeps a spreadsheet from running a name.
        let name = text
            .strip_prefix('\'')
            .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
            .unwrap_or(text);
        let end = PlannedEnd {
            name: name.to_owned(),
            guid: Guid::from_hex(cell(guid)),
            port,
        };
        if name.is_empty() {
            Err("a node's name is missing".to_owned())
        } else {
            Ok(end)
        }
    };
    let width = Width::from_spelling(&format!("{}X", cell(4).trim_matches(['x', 'X'])));
    match (width, Speed::from_spelling(cell(5))) {
        (None, _) if !cell(4).is_empty() => Err(format!(
            "\"{}\" is no width; write 1X, 2X, 4X, 8X or 12X",
            cell(4)
        )),
        (_, None) if !cell(5).is_empty() => Err(format!(
            "\"{}\" is no speed; write one such as EDR or HDR",
            cell(5)
        )),
        (width, speed) => Ok(PlannedLink {
            line,
            ends: [end(0, 6)?, end(2, 7)?],
            width,
            speed,
        }),
    }
}

/// `None` if no line is a header or a link.
pub(crate) fn parse_cabling(text: &str) -> Option<Result<Vec<PlannedLink>, Problem>> {
    const LONGEST_BANNER: usize = 50;
    let shape = |line: &str| {
        b",;\t|".iter().find_map(|&separator| {
            let cells = cells(line, separator);
            let untitled = || link(0, cells.get(..4)?, UNTITLED).ok().map(|_| UNTITLED);
            Some((separator, titled(&cells).or_else(untitled)?))
        })
    };
    let mut top = lines(text).take(LONGEST_BANNER).enumerate();
    let (first, (separator, columns)) =
        top.find_map(|(index, (_, line))| Some((index, shape(line)?)))?;
    // A quoted cell can run over several lines, and only the first of them holds the link.
    let mut is_quoted = false;
    let starts = lines(text)
        .enumerate()
        .filter(|(_, (_, line))| !line.starts_with('#'))
        .filter(|(_, (_, line))| {
            let opens = line.matches('"').count() % 2 == 1
                && (is_quoted
                    || line.starts_with('"')
                    || line.contains(&format!("{}\"", separator as char)));
            is_quoted ^= opens;
            is_quoted == opens
        });
    let rows = starts.filter_map(|(index, (number, line))| {
        let cells = cells(line, separator);
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let has_peer = |column: &Option<usize>| {
            column
                .and_then(|at| cells.get(at))
                .is_none_or(|cell| !cell.is_empty())
        };
        match shape(line) {
            _ if titled(&cells).is_some() => None,
            Some((other, _)) if other != separator => Some(Err(Problem::new(
                number,
                "this row has another separator than the first",
            ))),
            // A title has few cells, or no numbers. A port with no peer is unused.
            _ if filled < 2
                || index < first
                    && (filled < 4 || !cells.iter().any(|cell| cell.parse::<u8>().is_ok())) =>
            {
                None
            }
            _ => columns[2..4].iter().any(has_peer).then(|| {
                link(number, &cells, columns).map_err(|message| Problem::new(number, message))
            }),
        }
    });
    Some(rows.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let words = |PlannedLink {
                         ends: [a, b],
                         width,
                         speed,
                         ..
                     }| {
            format!(
                "{}:{} {}:{} {width:?} {speed:?}",
                a.name, a.port, b.name, b.port
            )
        };
        parse_cabling(text)
            .unwrap()
            .unwrap()
            .into_iter()
            .map(words)
            .collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_links() {
        let expected = ["leaf, 1:3 gpu1:1 Some(X4) Some(Hdr)", "b:4 c:5 None None"];
        for text in [
            "\"leaf, 1\",3,gpu1,1,4X,HDR\nb,4,c,5\n",
            "Rack 7;;;\r\n\r\nNode;Port;Peer;Peer Port;Width;Speed\r\nleaf, 1;3,0;gpu1;1;4;hdr\r\n;;;\r\nb;4;c;5;;\r\nb;6;;;;\r\n",
            "note\tSPEED\tnode\tport\tpeer\tpeer_port\twidth\nnew\tHDR\tleaf, 1\t3\tgpu1\t1\tx4\nold\t\tb\t4\tc\t5\n",
        ] {
            assert_eq!(read(text), expected);
        }
    }

    #[test]
    fn a_bad_row_is_named() {
        assert_eq!(
            parse_cabling("a,1,b,2\na,1/3,b,2")
                .unwrap()
                .unwrap_err()
                .to_string(),
            "line 2: \"1/3\" is no port number"
        );
        assert_eq!(
            parse_cabling("a,1,b,x\na,2,b,2").unwrap().unwrap_err().line,
            1
        );
        assert_eq!(
            parse_cabling("a,P1,b,1\na,2,b,2")
                .unwrap()
                .unwrap_err()
                .line,
            1
        );
        assert_eq!(
            parse_cabling("a,1,b,1\na;2;b;2").unwrap().unwrap_err().line,
            2
        );
        assert_eq!(
            read(
                "Switch,Port,Host,Host port,Expected speed,Note\na,1,b,1,EDR,\"rack 1,\nrack 2,3\"\n"
            ),
            ["a:1 b:1 None Some(Edr)"]
        );
        assert!(parse_cabling("hello, world").is_none());
    }
}
