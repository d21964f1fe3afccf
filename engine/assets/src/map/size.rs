//! Detects wrong units or a wrong up axis from a map's size.

use tickshot_sim::map::{Bounds, MAX_COORDINATE_M, Mesh};

/// A map smaller than this is too small for two players to avoid each other.
const MIN_ACROSS_M: f32 = 4.0;
/// A room that was modelled in centimetres and read as metres is at least this wide and this high.
const OVERSIZE_ACROSS_M: f32 = 500.0;
const OVERSIZE_HEIGHT_M: f32 = 200.0;
/// Such a room has no edge shorter than this, unlike a real valley with houses in it.
const OVERSIZE_MIN_EDGE_M: f32 = 0.5;
/// Most maps are at least this many times wider than they are high.
const MIN_ASPECT_RATIO: f32 = 2.5;

const UNITS: &str = "`scale` (--scale) is the metres in one unit of the file: 0.01 for centimetres, 0.001 for \
                     millimetres, 0.0254 for inches";

/// How far a box reaches from the origin along any axis.
fn reach_m(bounds: Bounds) -> f32 {
    bounds.min.abs().max(bounds.max.abs()).max_element()
}

/// Refuses a map of which some named `parts` are out of range while others are within it, and names the farthest.
pub(super) fn check_part_ranges(parts: &[(&str, Bounds)]) -> Result<(), String> {
    let reaches = parts.iter().map(|&(name, bounds)| (name, reach_m(bounds)));
    let has_part_in_range = reaches.clone().any(|(_, reach_m)| reach_m <= MAX_COORDINATE_M);
    match reaches.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((name, reach_m)) if reach_m > MAX_COORDINATE_M && has_part_in_range && !name.is_empty() => {
            Err(format!(
                "has the part {name:.80?}, which reaches {reach_m:.0} m from the origin, where the limit is \
             {MAX_COORDINATE_M} m. If it is only a backdrop, set `leave_out = true` for it in [[map.parts]]; \
             otherwise set the map's units. {UNITS}"
            ))
        }
        _ => Ok(()),
    }
}

/// Refuses a map that extends beyond the range in which an `f32` has millimetre precision.
pub(super) fn check_range(bounds: Bounds) -> Result<(), String> {
    let reach_m = reach_m(bounds);
    if reach_m <= MAX_COORDINATE_M {
        return Ok(());
    }
    let across_m = (bounds.max - bounds.min).max_element();
    let remedy =
        if across_m < reach_m / 2.0 { "move it to the origin, or set its units" } else { "set its units" };
    Err(format!(
        "is {across_m:.0} m across and reaches {reach_m:.0} m from the origin, where the limit is \
         {MAX_COORDINATE_M} m; {remedy}. {UNITS}"
    ))
}

/// Returns a warning if the map's size or proportions suggest a wrong `scale` or `up`.
pub(super) fn scale_warning(bounds: Bounds, mesh: &Mesh) -> Option<String> {
    let size = bounds.max - bounds.min;
    let across_m = size.max_element();
    let has_detail = || {
        let mut edges = mesh.triangles.iter().flat_map(|triangle| {
            [0, 1, 2].map(|index| triangle.corners[index] - triangle.corners[(index + 1) % 3])
        });
        edges.any(|edge| edge.length() > 0.0 && edge.length() < OVERSIZE_MIN_EDGE_M)
    };
    if across_m < MIN_ACROSS_M {
        Some(format!("is only {across_m:.3} m across; if that is wrong, {UNITS}"))
    } else if across_m > OVERSIZE_ACROSS_M && size.min_element() > OVERSIZE_HEIGHT_M && !has_detail() {
        Some(format!("is {across_m:.0} m across, with nothing a player's size; if that is wrong, {UNITS}"))
    } else if size.x.min(size.y) > MIN_ASPECT_RATIO * size.z {
        let height_m = size.y;
        let depth_m = size.z;
        Some(format!(
            "is {height_m:.0} m high and {depth_m:.0} m deep; if it is on its side, set `up` (--up) to the file's up axis"
        ))
    } else {
        None
    }
}
