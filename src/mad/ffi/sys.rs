//! The raw bindings, which `build.rs` generates from `umad.h` and `mad.h`.

#![allow(non_camel_case_types, non_upper_case_globals, dead_code, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
