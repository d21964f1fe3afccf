//! The netcode lab, in which a real server and real clients play a scripted match in virtual time.
//!
//! Build a [`Scenario`], pass it to [`run`], and read the [`Measurements`]. [`report`] repeats the scenario over a
//! range of links and charts the results.
//!
//! Each scripted player acts only on what its own client shows. The measuring code reads both the clients and the
//! server, but never influences the match.

mod client_meter;
mod client_setup;
mod measurements;
mod report;
mod run;
mod scenario;
mod scripts;
mod shot_log;
mod sight;
mod sweep;

pub use client_setup::{ClientSetup, LinkSetup};
pub use measurements::{
    ClientMeasurements, CourseMeasurements, Measurements, PeekMeasurements, PropsMeasurements,
};
pub use report::report;
pub use run::{run, run_recorded};
pub use scenario::{RunLength, Scenario, ScenarioKind};
pub use scripts::SURFACES;
pub(crate) use scripts::rules_named;
pub use sight::{MissingEnemy, SightMeasurements};
