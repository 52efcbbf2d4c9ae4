//! Finding things in ibmon's JSON.

use serde_json::Value;

/// Empty for anything but an array.
pub fn items(array: &Value) -> &[Value] {
    match array {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// The nodes of a snapshot's first fabric.
pub fn nodes(snapshot: &Value) -> &[Value] {
    items(&snapshot["fabrics"][0]["nodes"])
}

/// A port of the first node whose name starts with `name`. `Null` if there is none.
pub fn port<'a>(snapshot: &'a Value, name: &str, number: u64) -> &'a Value {
    let has_name = |node: &&Value| node["name"].as_str().unwrap().starts_with(name);
    let Some(node) = nodes(snapshot).iter().find(has_name) else {
        return &Value::Null;
    };
    items(&node["ports"])
        .iter()
        .find(|port| port["number"] == number)
        .unwrap_or(&Value::Null)
}
