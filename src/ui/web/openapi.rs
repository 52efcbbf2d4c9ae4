//! `/api/v1/openapi.json`: the routes, with the JSON schemas that the tests hold every answer to.

use serde_json::{Map, Value, json};

macro_rules! schemas {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../../schemas/", $name, ".json")))),+]
    };
}

const SCHEMAS: [(&str, &str); 8] = schemas!(
    "snapshot",
    "common",
    "check",
    "events",
    "events-summary",
    "list",
    "silences",
    "audit"
);

struct Route {
    name: &'static str,
    summary: &'static str,
    schema: &'static str,
    parameters: &'static [&'static str],
}

const ROUTES: [Route; 10] = [
    Route {
        name: "audit",
        summary: "Partitions, keys and settings, or whether two hosts can talk",
        schema: "audit",
        parameters: &["match", "fabric"],
    },
    Route {
        name: "repairs",
        summary: "A row for each thing to do by hand, the worst first",
        schema: "list",
        parameters: &["match", "fabric"],
    },
    Route {
        name: "silences",
        summary: "The silences that have not run out",
        schema: "silences",
        parameters: &[],
    },
    Route {
        name: "fabrics",
        summary: "The snapshot of the last sweep",
        schema: "snapshot",
        parameters: &["fabric"],
    },
    Route {
        name: "findings",
        summary: "The verdict, on all, on some hosts or on a job, now or in a period",
        schema: "check",
        parameters: &["match", "job", "run", "since", "until", "at", "fabric"],
    },
    Route {
        name: "jobs",
        summary: "A row for each running job, and with `since` for those that have ended",
        schema: "list",
        parameters: &["match", "since", "fabric"],
    },
    Route {
        name: "events",
        summary: "What has happened",
        schema: "events",
        parameters: &[
            "match", "since", "until", "kind", "job", "fabric", "limit", "summary",
        ],
    },
    Route {
        name: "hosts",
        summary: "A row for each host",
        schema: "list",
        parameters: &["match", "unfit", "fabric"],
    },
    Route {
        name: "switches",
        summary: "A row for each switch",
        schema: "list",
        parameters: &["match", "fabric"],
    },
    Route {
        name: "cables",
        summary: "A row for each cable",
        schema: "list",
        parameters: &["match", "fabric"],
    },
];

pub(super) fn document() -> Value {
    let mut schemas = Map::new();
    for (name, text) in SCHEMAS {
        let mut schema = serde_json::from_str(text).unwrap_or_default();
        point_into_document(&mut schema, name);
        schemas.insert(name.to_owned(), schema);
    }
    let mut paths: Map<_, _> = ROUTES
        .iter()
        .map(|route| (format!("/api/v1/{}", route.name), operation(route)))
        .collect();
    paths.insert("/api/v1/changes".to_owned(), changes());
    json!({
        "openapi": "3.1.0",
        "info": {"title": "ibmon", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "parameters": {
                "match": {
                    "name": "match", "in": "query",
                    "description": "A host, a switch, a host list, a glob or a GUID",
                    "schema": {"type": "array", "items": {"type": "string"}},
                },
                "job": {"name": "job", "in": "query", "schema": {"type": "string"}},
                "since": {"name": "since", "in": "query", "schema": {"type": "string", "examples": ["24h"]}},
                "until": {"name": "until", "in": "query", "schema": {"type": "string", "examples": ["2027-01-06T03:00:00Z"]}},
                "at": {"name": "at", "in": "query", "schema": {"type": "string", "examples": ["03:00"]}},
                "unfit": {"name": "unfit", "in": "query", "schema": {"type": "boolean"}},
                "run": {"name": "run", "in": "query", "schema": {"type": "integer", "minimum": 1}},
                "fabric": {"name": "fabric", "in": "query", "schema": {"type": "string"}},
                "kind": {"name": "kind", "in": "query", "schema": {"type": "string", "examples": ["link_down,node_lost"]}},
                "summary": {
                    "name": "summary", "in": "query",
                    "description": "Rank the cables instead, as in the schema events-summary",
                    "schema": {"type": "boolean"},
                },
                "limit": {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 0}},
            },
        },
    })
}

fn operation(route: &Route) -> Value {
    let parameters = route.parameters.iter();
    let parameters: Vec<_> = parameters
        .map(|name| json!({"$ref": format!("#/components/parameters/{name}")}))
        .collect();
    let schema = json!({"$ref": format!("#/components/schemas/{}", route.schema)});
    json!({"get": {
        "operationId": route.name,
        "summary": route.summary,
        "parameters": parameters,
        "responses": {
            "200": {"description": route.summary, "content": {"application/json": {"schema": schema}}},
            "default": {"description": "An unknown name, missing credentials, or no sweep yet"},
        },
    }})
}

fn changes() -> Value {
    let text = json!({"type": "string"});
    let instruction = json!({
        "type": "object",
        "required": ["action", "by"],
        "properties": {
            "action": {"enum": ["add_silence", "remove_silence", "repaired", "forget"]},
            "by": text, "fabric": text, "note": text, "check": text, "reason": text,
            "what": {"type": "array", "items": text},
            "until": {"type": "string", "format": "date-time"},
            "id": {"type": "integer"},
        },
    });
    json!({"post": {
        "operationId": "changes",
        "summary": "Add or remove a silence, or tell of a repair or of what is gone for good",
        "requestBody": {"required": true, "content": {"application/json": {"schema": instruction}}},
        "responses": {
            "200": {"description": "The silences and the events that have been stored"},
            "default": {"description": "A bad change, or no operator's token"},
        },
    }})
}

/// Turns `common.json#/$defs/end` into a reference within the one document.
fn point_into_document(schema: &mut Value, own_name: &str) {
    match schema {
        Value::Object(object) => {
            if let Some(Value::String(reference)) = object.get_mut("$ref")
                && let Some((file, pointer)) = reference.split_once('#')
            {
                let name = file.strip_suffix(".json").unwrap_or(own_name);
                *reference = format!("#/components/schemas/{name}{pointer}");
            }
            object
                .values_mut()
                .for_each(|child| point_into_document(child, own_name));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| point_into_document(item, own_name)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_reference_leads_somewhere() {
        let document = super::document();
        let text = document.to_string();
        let references: Vec<_> = text.split("\"$ref\":\"").skip(1).collect();
        assert!(references.len() > 50);
        for rest in references {
            let pointer = rest.split('"').next().unwrap().strip_prefix('#').unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
    }
}
