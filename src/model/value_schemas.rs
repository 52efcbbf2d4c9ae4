//! The JSON Schemas of GUIDs, LIDs and the like, for `#[schemars(schema_with = ..)]`.
//!
//! They are functions because a `JsonSchema` impl on a public type would put schemars in the API.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, json};

use crate::model::{GapKind, NodeKind, PhysState, PortState, Rate, SmState, Speed, Width};

/// Puts a schema under `$defs`, where `schemas/common.json` finds it too, and refers to it.
fn define(generator: &mut SchemaGenerator, name: &str, schema: Schema) -> Schema {
    let definitions = generator.definitions_mut();
    definitions.insert(name.to_owned(), schema.to_value());
    Schema::new_ref(format!("#/$defs/{name}"))
}

pub(super) fn guid(generator: &mut SchemaGenerator) -> Schema {
    let schema = json_schema!({"type": "string", "pattern": "^0x[0-9a-f]{16}$"});
    define(generator, "guid", schema)
}

pub(super) fn lid(generator: &mut SchemaGenerator) -> Schema {
    const LAST_UNICAST_LID: u16 = 0xBFFF;
    let schema = json_schema!({"type": "integer", "minimum": 1, "maximum": LAST_UNICAST_LID});
    define(generator, "lid", schema)
}

pub(super) fn port_number(generator: &mut SchemaGenerator) -> Schema {
    let schema = json_schema!({"type": "integer", "minimum": 0, "maximum": u8::MAX});
    define(generator, "port_number", schema)
}

/// For a number whose size in Rust is no promise of the format's.
pub(super) fn whole_number(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "integer", "minimum": 0})
}

// Closed lists of words.

pub(super) fn node_kind(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": NodeKind::ALL})
}

pub(super) fn gap_kind(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": GapKind::ALL})
}

pub(super) fn sm_state(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": SmState::ALL})
}

pub(super) fn state(generator: &mut SchemaGenerator) -> Schema {
    define(generator, "state", json_schema!({"enum": PortState::ALL}))
}

// Lists of words to which new hardware may add, so they are only examples.

pub(super) fn phys_state(generator: &mut SchemaGenerator) -> Schema {
    let schema = json_schema!({"type": "string", "examples": PhysState::ALL});
    define(generator, "phys_state", schema)
}

pub(super) fn width(generator: &mut SchemaGenerator) -> Schema {
    let schema = json_schema!({"type": "string", "examples": Width::ALL});
    define(generator, "width", schema)
}

pub(super) fn speed(generator: &mut SchemaGenerator) -> Schema {
    let schema = json_schema!({"type": "string", "examples": Speed::ALL});
    define(generator, "speed", schema)
}

pub(super) fn widths(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": width(generator)})
}

pub(super) fn speeds(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": speed(generator)})
}

/// An object with an optional key for each `Rate`.
pub(super) fn rate_values(_: &mut SchemaGenerator) -> Schema {
    let mut properties = Map::new();
    for rate in Rate::all() {
        properties.insert(rate.to_string(), json!({"type": "number", "minimum": 0}));
    }
    json_schema!({"type": "object", "properties": properties})
}
