//! The `ibmon` command.

/// The C library's keeps much of what a bad day has left free, and is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ibmon::main_with_writers(Vec::new())
}
