//! Casts rays against a map, either on its own or as a client has it in a match.

use tickshot::glam::Vec3;
use tickshot::{Blocks, MaterialId, Moment, RayHit};

use crate::TICKSHOT_NONE;
use crate::call::{CallError, call};
use crate::client::TickshotClient;
use crate::files::{MAPS, TickshotMap};
use crate::memory::{self, extensible};
use crate::shapes::TickshotVec3;

/// The surfaces that players collide with.
pub const TICKSHOT_BLOCKS_PLAYERS: u32 = 1;
/// The surfaces that bullets meet.
pub const TICKSHOT_BLOCKS_BULLETS: u32 = 2;
/// The surfaces that players cannot see through.
pub const TICKSHOT_BLOCKS_SIGHT: u32 = 4;
const _: () = assert!(
    TICKSHOT_BLOCKS_PLAYERS == Blocks::PLAYERS.bits() as u32
        && TICKSHOT_BLOCKS_BULLETS == Blocks::BULLETS.bits() as u32
        && TICKSHOT_BLOCKS_SIGHT == Blocks::SIGHT.bits() as u32
);

/// A ray between two points.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotRay {
    pub size: u32,
    /// A combination of at least one `TICKSHOT_BLOCKS_` flag. The ray stops at a surface that has any of them.
    pub blocks: u32,
    pub start: TickshotVec3,
    pub end: TickshotVec3,
}

/// Where a ray meets the map.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotRayHit {
    pub size: u32,
    /// The surface's id in `TICKSHOT_LIST_MATERIALS`. It is `TICKSHOT_NONE` until a server has sent its materials.
    pub material: u32,
    /// Everything that the surface blocks, as `TICKSHOT_BLOCKS_` flags.
    pub blocks: u32,
    /// The distance from the ray's start.
    pub distance_m: f32,
    pub point: TickshotVec3,
    /// The surface's unit normal, on the side that the ray came from.
    pub normal: TickshotVec3,
}
extensible!(TickshotRay = 32, TickshotRayHit = 40);

/// Checks the arguments, and writes what `find` returns for the ray's two ends and its set of properties.
unsafe fn cast(
    ray: *const TickshotRay,
    hit: *mut TickshotRayHit,
    find: impl FnOnce(Vec3, Vec3, Blocks) -> Option<(RayHit, Option<MaterialId>)>,
) -> Result<(), CallError> {
    let ray = memory::read("ray", ray)?;
    let write_output = memory::out_struct("hit", hit)?;
    let blocks = u8::try_from(ray.blocks).ok().and_then(Blocks::from_bits).filter(|&set| set != Blocks::NONE);
    let blocks = blocks.ok_or_else(|| CallError::out_of_range("ray.blocks", ray.blocks))?;
    let start = Vec3::from(ray.start);
    let end = Vec3::from(ray.end);
    if !(start.is_finite() && end.is_finite()) {
        return Err(CallError::invalid("ray", "has an end that is not finite"));
    }
    let (found, material) = find(start, end, blocks).ok_or_else(CallError::empty)?;
    write_output(TickshotRayHit {
        size: 0,
        material: material.map_or(TICKSHOT_NONE, |id| id.0.into()),
        blocks: found.blocks.bits().into(),
        distance_m: found.distance_m,
        point: found.point.into(),
        normal: found.normal.into(),
    });
    Ok(())
}

/// Finds the first surface on a ray, or returns `TICKSHOT_EMPTY`. Movers are where they are at tick 0, and surfaces
/// block what they did when the map was loaded. In a match, use `tickshot_client_cast_ray`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_map_cast_ray(
    map: TickshotMap,
    ray: *const TickshotRay,
    hit: *mut TickshotRayHit,
) -> i32 {
    call(|| {
        let loaded = MAPS.get(map.id)?;
        cast(ray, hit, |start, end, blocks| {
            Some((loaded.map.cast_ray(start, end, Moment::default(), blocks)?, None))
        })
    })
}

/// Finds the first surface of the client's map on a ray, or returns `TICKSHOT_EMPTY`. Movers are where they are
/// drawn, and surfaces block what the server says. Players are not hit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_cast_ray(
    client: TickshotClient,
    ray: *const TickshotRay,
    hit: *mut TickshotRayHit,
) -> i32 {
    client.call_view(|view| {
        cast(ray, hit, |start, end, blocks| {
            let found = view.cast_ray(start, end, blocks)?;
            let index = usize::from(found.surface.0);
            Some((found, view.content().and_then(|content| content.surfaces.get(index).copied())))
        })
    })
}
