//! Tests of the library through its public API, on loopback and in real time. None asserts a speed.
//!
//! The tests of `tickshot serve` cover the rest of the library's behaviour, through the program's flags.

mod fake_sidecar;
mod health;
mod hosting;
mod http_client;
mod matches;
mod setup;
