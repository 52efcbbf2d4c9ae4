//! The `ibmon` command.

fn main() -> std::process::ExitCode {
    ibmon::main_with_writers(Vec::new())
}
