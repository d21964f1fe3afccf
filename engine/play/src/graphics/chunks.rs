//! Splits a map's triangles into compact chunks for frustum culling.

use tickshot::{Bounds, Geometry, Map, Triangle};

use super::appearance::Appearance;
use super::shapes::Solids;

/// Smaller chunks cull better, but need more draw calls.
const MAX_TRIANGLES: usize = 1_024;

pub struct MapChunk {
    pub bounds: Bounds,
    /// Whether it is glass, which is drawn last and casts no shadow.
    pub is_transparent: bool,
    pub solids: Solids,
}

/// Calls `visit` with one chunk at a time, so that a large map's vertices are never all in memory.
/// `geometry` is the static geometry of `map` or one of its movers, and `appearances` has one entry for each
/// surface. Player clips and collision hulls are left out.
pub fn split(map: &Map, geometry: &Geometry, appearances: &[Appearance], mut visit: impl FnMut(MapChunk)) {
    let appearance_of = |triangle: &Triangle| appearances[usize::from(triangle.surface.0)];
    let (mut clear, mut opaque): (Vec<_>, Vec<_>) = geometry
        .triangles()
        .filter(|triangle| map.is_drawn(triangle.surface))
        .partition(|triangle| appearance_of(triangle).is_transparent());
    let mut waiting = vec![&mut opaque[..], &mut clear[..]];
    while let Some(triangles) = waiting.pop() {
        let middle = |triangle: &Triangle| triangle.corners.iter().sum::<tickshot::glam::Vec3>();
        if triangles.len() > MAX_TRIANGLES {
            let spread = Bounds::of(triangles.iter().map(middle));
            let axis = (spread.max - spread.min).max_position();
            let half = triangles.len() / 2;
            triangles.select_nth_unstable_by(half, |a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
            waiting.extend(<[_; 2]>::from(triangles.split_at_mut(half)));
        } else if let Some(first) = triangles.first() {
            let mut solids = Solids::default();
            for triangle in &*triangles {
                solids.triangle(triangle.corners, appearance_of(triangle));
            }
            let bounds = Bounds::of(triangles.iter().flat_map(|triangle| triangle.corners));
            visit(MapChunk { bounds, is_transparent: appearance_of(first).is_transparent(), solids });
        }
    }
}

#[cfg(test)]
mod tests {
    use tickshot::assets::Config;
    use tickshot::glam::{Vec2, Vec3};
    use tickshot::{Aim, BlockOverride, Blocks, Mesh, Surface};

    use super::super::Camera;
    use super::*;

    #[test]
    fn foliage_is_drawn_and_a_player_clip_is_not() {
        let mut mesh = Mesh::default();
        mesh.add_box(Vec3::ZERO, Vec3::ONE, Surface(0));
        mesh.add_box(Vec3::splat(5.0), Vec3::splat(6.0), Surface(1));
        let geometry = Geometry::with_blocks(&mesh, &[Blocks::NONE, Blocks::PLAYERS]).unwrap();
        let mut map = Map::new(geometry, Vec::new(), Vec::new(), vec!["foliage".into(), "clip".into()]);
        map.surface_overrides[1] = BlockOverride::COLLISION_ONLY;
        let mut drawn = Vec::new();
        split(&map, &map.geometry, &[Appearance::of_material("foliage"); 2], |chunk| {
            drawn.push(chunk.bounds)
        });
        assert_eq!(drawn, [Bounds { min: Vec3::ZERO, max: Vec3::ONE }]);
    }

    #[test]
    fn from_the_village_square_most_of_the_map_is_culled_and_nothing_on_screen_is() {
        let map = Config::default().prepare().unwrap().map.map;
        let appearances: Vec<_> =
            map.surface_names.iter().map(|name| Appearance::of_material(name)).collect();
        let screen = Vec2::new(1_280.0, 720.0);
        let camera = Camera::new(Vec3::new(8.0, 1.65, 8.0), Aim::from_radians(0.6, 0.0), 0.1, 0.65, screen);
        let mut all = 0;
        let mut drawn = 0;
        split(&map, &map.geometry, &appearances, |chunk| {
            all += chunk.solids.0.len() / 3;
            if camera.sees(&chunk.bounds) {
                drawn += chunk.solids.0.len() / 3;
                return;
            }
            let near = chunk
                .solids
                .0
                .iter()
                .map(|vertex| vertex.position)
                .filter(|at| at.distance(camera.eye) < 600.0);
            assert!(near.filter_map(|at| camera.project(at)).all(|at| at.clamp(Vec2::ZERO, screen) != at));
        });
        assert_eq!(all, map.geometry.triangles().count());
        assert!((all / 10..all * 2 / 5).contains(&drawn), "{drawn} of {all}");
    }
}
