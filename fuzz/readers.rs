//! Feeds libFuzzer's inputs to the reader that `FUZZ_READER` names. `scripts/fuzz` runs it.
#![no_main]

use std::sync::LazyLock;

use ibmon::FuzzedReader;

static READER: LazyLock<FuzzedReader> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_READER").unwrap_or_default();
    name.parse().expect("FUZZ_READER names a reader")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| READER.read(bytes));
