//! The state of the map's doors, lifts and breakable parts.

use std::ffi::c_char;

use tickshot::glam::Vec3;
use tickshot::{Aim, Mover, MoverState, Operator};

use super::TickshotClient;
use crate::call::CallError;
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The mover is broken. It blocks nothing, and should not be drawn.
pub const TICKSHOT_MOVER_BROKEN: u32 = 1;
/// The mover is a door that ignores the use key for now.
pub const TICKSHOT_MOVER_LOCKED: u32 = 2;
/// The mover is a door that the use key operates.
pub const TICKSHOT_MOVER_DOOR: u32 = 4;
/// The mover can break.
pub const TICKSHOT_MOVER_BREAKABLE: u32 = 8;

/// A door, lift or breakable part as it is drawn in this frame. A point `p` of its geometry in the map file is now at
/// `p.x * x_axis + p.y * y_axis + p.z * z_axis + translation`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMoverState {
    pub size: u32,
    /// A combination of `TICKSHOT_MOVER_` flags.
    pub flags: u32,
    /// How far it is open: 0 where it was modelled, and 1 or -1 at the end of its travel.
    pub position: f32,
    /// The position that it rests at or is heading for.
    pub target: f32,
    pub x_axis: TickshotVec3,
    pub y_axis: TickshotVec3,
    pub z_axis: TickshotVec3,
    pub translation: TickshotVec3,
}
extensible!(TickshotMoverState = 64);

impl TickshotMoverState {
    fn new(mover: &Mover, state: MoverState) -> Self {
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let [x_axis, y_axis, z_axis] = Vec3::AXES.map(|axis| (state.placement.rotation() * axis).into());
        Self {
            size: 0,
            flags: flag(state.is_broken, TICKSHOT_MOVER_BROKEN)
                | flag(state.is_locked, TICKSHOT_MOVER_LOCKED)
                | flag(mover.operator == Operator::UseKey, TICKSHOT_MOVER_DOOR)
                | flag(mover.break_hits.is_some(), TICKSHOT_MOVER_BREAKABLE),
            position: state.position,
            target: state.target,
            x_axis,
            y_axis,
            z_axis,
            translation: state.placement.translation().into(),
        }
    }
}

/// Writes the state of each of the map's movers, in the order of `tickshot_client_movers`. There are at most 64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_mover_states(
    client: TickshotClient,
    states: *mut TickshotMoverState,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let movers = view.map().movers.iter().zip(view.movers());
        let items = movers.map(|(mover, state)| TickshotMoverState::new(mover, state));
        memory::write_array("states", items, states, capacity, count)
    })
}

/// Writes the name that the map gives the mover with this index, or returns `TICKSHOT_EMPTY` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_mover_name(
    client: TickshotClient,
    mover: u32,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let mover = view.map().movers.get(mover as usize).ok_or_else(CallError::empty)?;
        memory::write_text(&mover.name, text, capacity, length)
    })
}

/// Writes the index of the door that `TICKSHOT_HOLD_USE` would reach with this aim, or returns `TICKSHOT_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_door_in_reach(
    client: TickshotClient,
    yaw_rad: f32,
    pitch_rad: f32,
    door: *mut u32,
) -> i32 {
    client.call(|client| {
        let write_output = memory::out_value("door", door)?;
        for (name, angle_rad) in [("yaw_rad", yaw_rad), ("pitch_rad", pitch_rad)] {
            if !angle_rad.is_finite() {
                return Err(CallError::out_of_range(name, angle_rad));
            }
        }
        let found =
            client.door_in_reach(Aim::from_radians(yaw_rad, pitch_rad)).ok_or_else(CallError::empty)?;
        write_output(found.0.into());
        Ok(())
    })
}
