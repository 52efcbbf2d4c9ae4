//! Questions about a fabric that need no I/O.

mod choose;

pub(crate) use choose::choose_ports;
