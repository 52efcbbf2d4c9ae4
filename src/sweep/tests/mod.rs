mod counters;
mod discovery;
mod ledger;
mod resets;
