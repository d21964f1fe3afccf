//! The simulation, through its public interface.

mod ballistics;
mod bullets;
mod flight_accuracy;
mod movement;
mod queries;
mod surfaces;

#[track_caller]
pub(crate) fn assert_near(got: f32, wanted: f32, tolerance: f32) {
    assert!((got - wanted).abs() <= tolerance, "{got} is not within {tolerance} of {wanted}");
}
