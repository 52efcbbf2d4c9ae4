//! The daemon's HTTP server, with the web page and the API, and the client that asks it.
//!
//! The server only ever reads what the sweeps have published, so no request reaches the fabric.

mod auth;
mod client;
mod config;
mod openapi;
mod page;
mod questions;
mod routes;
mod server;
mod stream;
mod tls;

pub(crate) use client::{Client, Refusal};
pub(crate) use config::HttpConfig;
pub(crate) use routes::Feed;
pub(crate) use server::{Site, bind, serve};
