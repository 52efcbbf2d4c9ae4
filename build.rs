//! Generates the bindings to libibumad and libibmad.

use std::{env, panic, path::PathBuf, process::ExitCode};

const HEADERS: &str = "#include <infiniband/umad.h>\n#include <infiniband/mad.h>\n";

const PACKAGES: &str = "\
ibmon needs libclang and the headers of libibumad and libibmad. Install them:
  Debian, Ubuntu: apt-get install libclang-dev libibumad-dev libibmad-dev
  RHEL, Rocky:    dnf install clang-devel rdma-core-devel";

fn generate() -> Result<bindgen::Bindings, String> {
    // bindgen panics when it finds no libclang.
    panic::set_hook(Box::new(|_| {}));
    let attempt = panic::catch_unwind(|| {
        bindgen::builder()
            .header_contents("ibmon.h", HEADERS)
            .allowlist_function("umad_.*|mad_(get|set)_field(64)?")
            .parse_callbacks(Box::new(
                bindgen::CargoCallbacks::new().rerun_on_header_files(false),
            ))
            .prepend_enum_name(false)
            .derive_default(true)
            .generate_comments(false)
            .generate()
    });
    drop(panic::take_hook());
    attempt
        .map_err(|_| "libclang could not be loaded".to_owned())?
        .map_err(|error| error.to_string())
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-lib=dylib=ibumad");
    println!("cargo::rustc-link-lib=dylib=ibmad");
    let file =
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("bindings.rs");
    match generate() {
        Ok(bindings) => {
            bindings.write_to_file(file).expect("OUT_DIR is writable");
            ExitCode::SUCCESS
        }
        Err(cause) => {
            eprintln!("{}\n\n{PACKAGES}", cause.trim_end());
            ExitCode::FAILURE
        }
    }
}
