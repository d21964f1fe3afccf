//! Tests of the offline commands, which run the built program as a user would.

mod ballistics;
mod config;
mod exported_map;
mod general;
mod inspect;
mod lab;
mod map;
#[cfg(target_os = "linux")]
mod output_files;
mod program;
mod report;
mod rig;
mod summary;

use std::path::{Path, PathBuf};

/// Returns the folder of reference data that the ignored tests read.
fn reference_data() -> PathBuf {
    let beside_workspace = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    std::env::var_os("TICKSHOT_DATA").map_or_else(beside_workspace, PathBuf::from)
}
