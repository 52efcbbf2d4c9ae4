//! The part of the migration to format 5 that turns each memo's open findings into faults.
//!
//! It spells out both forms of the JSON, so that it stays as it is when the types change.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, params};
use serde::Deserialize;
use serde_json::{Value, json};

use super::columns::{guid_to_sql, read_guid};
use crate::model::{End, Group, PortId};

#[derive(Deserialize)]
struct Memo {
    #[serde(default)]
    open: BTreeMap<String, Value>,
    /// The ids of the findings that the last sweep lacked.
    #[serde(default)]
    closing: Vec<String>,
}

/// One that is damaged stays so, and the first sweep reports that.
pub(super) fn convert_memos(connection: &Connection) -> rusqlite::Result<()> {
    let mut select = connection.prepare("SELECT fabric, memo FROM memos")?;
    let rows = select.query_map([], |row| row.try_into())?;
    let memos: Vec<(String, String)> = rows.collect::<Result<_, _>>()?;
    for (fabric, text) in memos {
        let Ok(memo) = serde_json::from_str::<Memo>(&text) else {
            continue;
        };
        let mut faults = Vec::new();
        let mut logged = BTreeMap::new();
        for (id, finding) in &memo.open {
            faults.extend(faults_of(
                connection,
                id,
                finding,
                memo.closing.contains(id),
            )?);
            if finding["severity"] != "info" && finding["silence"].is_null() {
                logged.insert(id, json!({"finding": finding, "is_silenced": false}));
            }
        }
        // Of two with one key, the first counts.
        faults.sort_by_key(|fault| fault["phase"] == "resolving");
        let converted = json!({"faults": faults, "logged": logged}).to_string();
        connection.execute("REPLACE INTO memos VALUES (?, ?)", [fabric, converted])?;
    }
    Ok(())
}

/// A finding of one cable or node is one fault. Of a group it is not known which of its places are
/// the faults' subjects, so each becomes one that ends unless the next sweep finds it.
fn faults_of(
    connection: &Connection,
    id: &str,
    finding: &Value,
    is_closing: bool,
) -> rusqlite::Result<Vec<Value>> {
    let ends = Vec::<End>::deserialize(&finding["ends"]).unwrap_or_default();
    let unseen = finding
        .get("unseen_since")
        .map(|since| json!({"unseen": {"since": since}}));
    let group = Group::in_id(id);
    let is_group = !matches!(group, Group::Cable(_) | Group::Node(_)) || ends.len() > 2;
    let subject = match group {
        Group::Cable(port) => json!({"cable": port}),
        Group::Node(guid) => json!({"node": guid}),
        other => json!({"named": other.to_string()}),
    };
    let phase = match unseen {
        Some(unseen) => unseen,
        None if is_closing || is_group => json!("resolving"),
        None => json!("firing"),
    };
    let mut faults = vec![tracked(finding, &subject, &phase)];
    for end in ends.iter().filter(|_| is_group) {
        let mut subjects = Vec::new();
        match end.place() {
            None => subjects.push(json!({"named": end.name})),
            Some(PortId { guid, port: 0 }) => subjects.push(json!({"node": guid})),
            Some(port) => {
                subjects.push(json!({"cable": port}));
                if let Some(peer) = peer_of(connection, port)? {
                    subjects.extend([json!({"cable": peer}), json!({"node": peer.guid})]);
                }
            }
        }
        let mut without_ends = finding.clone();
        without_ends["ends"] = json!([]);
        let resolving = json!("resolving");
        faults.extend(
            subjects
                .iter()
                .map(|it| tracked(&without_ends, it, &resolving)),
        );
    }
    Ok(faults)
}

fn peer_of(connection: &Connection, id: PortId) -> rusqlite::Result<Option<PortId>> {
    let query = "SELECT peer_guid, peer_port FROM links WHERE guid = ? AND port = ?";
    let peer = connection.query_row(query, params![guid_to_sql(id.guid), id.port], |row| {
        Ok(PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        })
    });
    peer.optional()
}

fn tracked(finding: &Value, subject: &Value, phase: &Value) -> Value {
    let first_end = End::deserialize(&finding["ends"][0]).ok();
    let owner = first_end.and_then(|end| end.place());
    let is_of_managers = finding["check"]
        .as_str()
        .is_some_and(|it| it.starts_with("sm_"));
    json!({
        "check": finding["check"],
        "phase": phase,
        "since": finding.get("since").unwrap_or(&json!("1970-01-01T00:00:00Z")),
        "fault": {
            "subject": subject,
            "severity": finding["severity"],
            "cause": {
                "summary": finding["summary"],
                "advice": finding["advice"],
                "evidence": finding.get("evidence").unwrap_or(&json!({})),
            },
            "ends": finding["ends"],
            "extent": if is_of_managers { "everywhere" } else { "ends" },
            "rests_on": probes_of(finding),
            "owner": owner.map_or(json!("leader"), |port| json!({"reader": port})),
            "weight": 0,
        },
    })
}

fn probes_of(finding: &Value) -> Vec<Value> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let port_of = |at: &Value| {
        format!(
            "{}:{}",
            at["guid"].as_str().unwrap_or("0"),
            at["port"].as_u64().unwrap_or(0)
        )
    };
    let evidence = &finding["evidence"];
    let first_end = &finding["ends"][0];
    let mut witnesses = list(&finding["witnesses"]);
    let mut probes = vec![json!("topology")];
    match finding["check"].as_str().unwrap_or_default() {
        "node_silent" | "sm_stalled" => probes.clear(),
        // Format 1 names no ports, and its first end stood in.
        "link_errors" if witnesses.is_empty() => witnesses.push(first_end.clone()),
        "link_signal" => witnesses.clear(),
        "hardware" => {
            witnesses.clear();
            let node = &first_end["guid"];
            probes.extend(evidence.get("slow_fans").map(|_| json!({"fans": node})));
            probes.extend(
                evidence
                    .get("temperature_c")
                    .map(|_| json!({"chip_temperature": node})),
            );
        }
        _ => {}
    }
    for witness in &witnesses {
        let rising = list(&witness["counters"]);
        probes.push(if finding["check"] == "congestion" {
            let counter = rising.first().cloned().unwrap_or(json!("PortXmitWait"));
            json!({"traffic": {"port": port_of(witness), "rising": counter}})
        } else {
            json!({"counters": {"port": port_of(witness), "rising": rising}})
        });
    }
    for symptom in &list(&evidence["signal"]) {
        let port = port_of(symptom);
        probes.push(if symptom.get("power_dbm").is_some() {
            json!({"light": port})
        } else if symptom.get("temperature_c").is_some() {
            json!({"module_temperature": port})
        } else {
            json!({"bit_errors": {"port": port, "over_interval": symptom["interval"] == true}})
        });
    }
    probes
}
