//! Generates `schemas/snapshot.json` from the records, and tests that the committed file is it.

use std::{env, fs, path::Path};

use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::Value;

use super::{fabric::SavedSnapshot, node::SavedNode};

/// Describes what ibmon writes, which is stricter than what it reads.
fn generate() -> Schema {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .with_transform(RecursiveTransform(forbid_null))
        .with_transform(RecursiveTransform(remove_rust_details))
        .with_transform(RecursiveTransform(unwrap_description))
        .into_generator()
        .into_root_schema_for::<SavedSnapshot<Vec<SavedNode>>>()
}

/// schemars lets an `Option` be null, but the snapshot leaves its key out instead.
fn forbid_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".to_owned(), only.clone());
    }
    if let Some(Value::Array(choices)) = schema.get("anyOf")
        && let [Value::Object(only), null] = choices.as_slice()
        && null["type"] == "null"
    {
        let only = only.clone();
        schema.remove("anyOf");
        schema.ensure_object().extend(only);
    }
}

/// Removes what tells only of ibmon's reader, and formats such as `uint32` that are not standard.
fn remove_rust_details(schema: &mut Schema) {
    schema.remove("default");
    schema.remove("readOnly");
    let kind = schema.get("type").and_then(Value::as_str);
    if matches!(kind, Some("integer" | "number")) {
        schema.remove("format");
    }
}

/// A doc comment's line breaks mean nothing.
fn unwrap_description(schema: &mut Schema) {
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

#[test]
fn the_committed_schema_is_the_generated_one() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas/snapshot.json");
    let generated = serde_json::to_string_pretty(&generate()).unwrap() + "\n";
    if env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == generated,
        "schemas/snapshot.json is out of date; run: UPDATE_SCHEMAS=1 cargo test --lib snapshot"
    );
}
