//! The daemon's HTTP server, with the web page and the API, and the client that asks it.
//!
//! A question only reads what the sweeps have published or stored, so it never reaches the fabric.

mod auth;
mod changes;
mod client;
mod config;
mod connections;
mod endpoint;
mod log;
mod openapi;
mod page;
mod query_string;
mod questions;
mod routes;
mod server;
mod sockets;
mod stream;
mod tls;
mod unix_transport;

pub(crate) use client::{Client, Parameters};
pub(crate) use config::HttpConfig;
pub(crate) use endpoint::{Endpoint, Refusal};
pub(crate) use routes::Feed;
pub(crate) use server::{Site, bind, serve, serve_socket};
pub(crate) use sockets::{Purpose, Sockets};
