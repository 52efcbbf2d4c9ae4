mod counters;
mod discovery;
mod ledger;
mod resets;
mod routes;
