//! The map's markers, such as its sites and spawn points.

use std::ffi::c_char;

use tickshot::{MarkerKind, Property};

use super::TickshotClient;
use crate::TICKSHOT_NONE;
use crate::call::CallError;
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// A named point or volume of the map. Its name is in `TICKSHOT_LIST_MARKERS`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMarker {
    pub size: u32,
    /// What it stands for, as an id in `TICKSHOT_LIST_MARKER_KINDS`.
    pub kind: u32,
    /// The team that it belongs to, or `TICKSHOT_NONE`.
    pub team: u32,
    pub position: TickshotVec3,
    /// The direction that it faces. 0 faces -Z, and it increases to the left.
    pub yaw_rad: f32,
    /// The box that contains its volume. For a point, both corners are its position.
    pub bounds_min: TickshotVec3,
    pub bounds_max: TickshotVec3,
}
extensible!(TickshotMarker = 52);

/// Writes the markers of the client's map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_markers(
    client: TickshotClient,
    markers: *mut TickshotMarker,
    capacity: u32,
    count: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let items = view.map().markers.iter().map(|marker| {
            let kind = MarkerKind::ALL.iter().position(|&kind| kind == marker.kind);
            let bounds = marker.bounds();
            TickshotMarker {
                size: 0,
                kind: kind.map_or(TICKSHOT_NONE, |index| index as u32),
                team: marker.team.map_or(TICKSHOT_NONE, u32::from),
                position: marker.position.into(),
                yaw_rad: marker.yaw_rad,
                bounds_min: bounds.min.into(),
                bounds_max: bounds.max.into(),
            }
        });
        memory::write_array("markers", items, markers, capacity, count)
    })
}

/// Writes a marker's custom property, such as a site's "label", as text. The items of a list are separated by commas.
/// Returns `TICKSHOT_EMPTY` if there is no such marker or property.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_marker_property(
    client: TickshotClient,
    marker: u32,
    name: *const c_char,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call_view(|view| {
        let name = memory::text("name", name)?;
        let property = view.map().markers.get(marker as usize).and_then(|marker| marker.property(name));
        memory::write_text(&property_text(property.ok_or_else(CallError::empty)?), text, capacity, length)
    })
}

fn property_text(property: &Property) -> String {
    match property {
        Property::Bool(value) => value.to_string(),
        Property::Number(value) => value.to_string(),
        Property::Text(value) => value.clone(),
        Property::List(items) => items.iter().map(property_text).collect::<Vec<_>>().join(","),
        _ => String::new(),
    }
}
