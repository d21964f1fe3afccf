//! Helpers for the map tests, which load maps from files as users do.

mod builtin;
mod conventions;
mod depot;
mod doors;
mod gltf;
mod level;
mod markers;
mod obj;
mod play;

use glam::Vec3;
use tempfile::TempDir;

use super::*;

/// Writes `files` to a temporary folder. Returns settings that name the first file, and the folder's guard.
fn write_files(files: &[(&str, &[u8])]) -> (MapSettings, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    (MapSettings { file: Some(folder.path().join(files[0].0)), ..MapSettings::default() }, folder)
}

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<MapModel, LoadError> {
    MapModel::read(&write_files(&[(name, content.as_ref())]).0)
}

/// Each triangle's area, along its normal.
fn areas(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    mesh.triangles.iter().map(|triangle| {
        (triangle.corners[1] - triangle.corners[0]).cross(triangle.corners[2] - triangle.corners[0]) / 2.0
    })
}

fn corners(model: &MapModel) -> Vec<[[f32; 3]; 3]> {
    model.fixed.triangles.iter().map(|triangle| triangle.corners.map(Vec3::into)).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, LoadError>, expected: &str) {
    let message = result.err().unwrap_or_else(|| panic!("accepted, in place of: {expected}")).to_string();
    assert!(message.contains(expected), "{message}\nlacks: {expected}");
}

#[track_caller]
fn assert_warned(warnings: &[String], expected: &str) {
    assert!(warnings.iter().any(|warning| warning.contains(expected)), "{warnings:?}\nlacks: {expected}");
}
