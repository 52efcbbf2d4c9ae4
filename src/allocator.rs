//! The program's allocator. The C library's keeps much of what a bad day has left free, and is slower.

use mimalloc::{MiMalloc, sys::mi_option_purge_delay};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// By default, freed memory goes back to the system only after a second, in which a whole sweep's
/// can pile up. Giving it back at once costs a fifth more time.
pub fn give_back_soon() {
    const DELAY_MILLISECONDS: std::ffi::c_long = 50;
    mimalloc::option_set(mi_option_purge_delay, DELAY_MILLISECONDS);
}
