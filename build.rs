//! Generates the bindings to libibumad and libibmad.

use std::{env, panic, path::PathBuf, process::ExitCode};

const HEADERS: &str = "#include <infiniband/umad.h>\n#include <infiniband/mad.h>\n";

const INSTALL_ADVICE: &str = "\
ibmon needs libclang and the headers of libibumad and libibmad. Install them:
  Debian, Ubuntu: apt-get install libclang-dev libibumad-dev libibmad-dev
  RHEL, Rocky:    dnf install clang-devel rdma-core-devel";

fn builder() -> bindgen::Builder {
    let callbacks = bindgen::CargoCallbacks::new().rerun_on_header_files(false);
    bindgen::builder()
        .header_contents("ibmon.h", HEADERS)
        .allowlist_function("umad_.*|mad_(get|set)_field(64)?")
        .parse_callbacks(Box::new(callbacks))
        .prepend_enum_name(false)
        .derive_default(true)
        .generate_comments(false)
}

fn generate() -> Result<bindgen::Bindings, String> {
    // bindgen panics when it finds no libclang. The empty hook keeps that off the screen.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let attempt = panic::catch_unwind(|| builder().generate());
    panic::set_hook(usual_hook);

    match attempt {
        Ok(Ok(bindings)) => Ok(bindings),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_panic) => Err("libclang could not be loaded".to_owned()),
    }
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-lib=dylib=ibumad");
    println!("cargo::rustc-link-lib=dylib=ibmad");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let file = out_dir.join("bindings.rs");
    match generate() {
        Ok(bindings) => {
            bindings.write_to_file(file).expect("OUT_DIR is writable");
            ExitCode::SUCCESS
        }
        Err(cause) => {
            eprintln!("{}\n\n{INSTALL_ADVICE}", cause.trim_end());
            ExitCode::FAILURE
        }
    }
}
