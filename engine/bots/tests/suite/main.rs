//! Bots against a real server, in virtual time.

mod bot_match;
mod coverage;
mod defuse;
mod fair;
mod load_bots;
mod workload;
