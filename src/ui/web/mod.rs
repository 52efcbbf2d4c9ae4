//! The HTTP server. It only ever reads the last snapshots.

mod auth;
mod client;
mod config;
mod page;
mod routes;
mod server;
mod stream;

pub(crate) use client::Client;
pub(crate) use config::HttpConfig;
pub(crate) use routes::Feed;
pub(crate) use server::{Site, bind, serve};
