//! The `ibmon` command.

mod allocator;

fn main() -> std::process::ExitCode {
    allocator::give_back_soon();
    ibmon::main_with_writers(Vec::new())
}
