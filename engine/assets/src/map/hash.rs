//! The hash with which a client and a server check that they have the same map.
//!
//! It covers what the map file and `[map]` give, and nothing that depends on mods, `[surfaces]` or a material
//! library. Spawn points count as they are declared, before they are placed on the ground. Every list is preceded by
//! its length, so no two maps serialise to the same bytes. Every number is little-endian, so all platforms agree.

use glam::Vec3;
use tickshot_sim::map::{BlockOverride, Map, Marker, Mesh, Property, Spawn, Triangle, Volume};
use xxhash_rust::xxh3::Xxh3;

/// The hash of `map`, whose fixed geometry was made from `fixed`. `spawns` and `overrides` replace its own.
pub(super) fn map_hash(map: &Map, fixed: &Mesh, spawns: &[Spawn], overrides: &[BlockOverride]) -> u64 {
    let mut hash = MapHasher(Xxh3::new());
    hash.triangles(&fixed.triangles);
    hash.count(map.movers.len());
    for mover in &map.movers {
        hash.triangles(&mover.geometry.triangles().collect::<Vec<_>>());
        hash.words(bits(mover.travel));
        hash.words([mover.travel_ticks, mover.rest_ticks, mover.phase_ticks]);
        hash.words([mover.operator as u32, mover.delay_ticks, mover.break_hits.map_or(u32::MAX, u32::from)]);
        hash.count(mover.hinge().iter().len());
        if let Some(hinge) = mover.hinge() {
            hash.words(bits(hinge.point));
            hash.words(bits(hinge.axis));
            hash.words([hinge.angle_rad.to_bits(), hinge.both_ways.into()]);
        }
    }
    hash.count(spawns.len());
    for spawn in spawns {
        hash.placement(spawn.position, spawn.yaw_rad, spawn.team);
    }
    hash.count(map.surface_names.len());
    for (name, change) in map.surface_names.iter().zip(overrides) {
        hash.text(name);
        hash.0.update(&[change.set.bits(), change.clear.bits()]);
    }
    hash.count(map.markers.len());
    for marker in &map.markers {
        hash.marker(marker);
    }
    hash.0.digest()
}

/// The hash of one marker, by which markers of the same name are put in a canonical order.
pub(super) fn marker_hash(marker: &Marker) -> u64 {
    let mut hash = MapHasher(Xxh3::new());
    hash.marker(marker);
    hash.0.digest()
}

struct MapHasher(Xxh3);

impl MapHasher {
    fn words<const N: usize>(&mut self, words: [u32; N]) {
        self.0.update(words.map(u32::to_le_bytes).as_flattened());
    }

    fn count(&mut self, count: usize) {
        self.words([count as u32]);
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.update(text.as_bytes());
    }

    fn triangles(&mut self, triangles: &[Triangle]) {
        self.count(triangles.len());
        for triangle in triangles {
            for corner in triangle.corners {
                self.words(bits(corner));
            }
            self.words([triangle.surface.0.into()]);
        }
    }

    fn placement(&mut self, position: Vec3, yaw_rad: f32, team: Option<u8>) {
        self.words(bits(position));
        self.words([yaw_rad.to_bits(), team.map_or(u32::MAX, u32::from)]);
    }

    fn marker(&mut self, marker: &Marker) {
        self.text(&marker.name);
        self.text(marker.kind.name());
        self.placement(marker.position, marker.yaw_rad, marker.team);
        let triangles = marker.volume.as_ref().map_or(&[][..], Volume::triangles);
        self.count(triangles.len());
        for &corner in triangles.as_flattened() {
            self.words(bits(corner));
        }
        self.count(marker.properties.len());
        for (key, value) in &marker.properties {
            self.text(key);
            self.property(value);
        }
    }

    fn property(&mut self, value: &Property) {
        match value {
            Property::Bool(flag) => self.0.update(&[0, u8::from(*flag)]),
            Property::Number(number) => {
                self.0.update(&[1]);
                self.0.update(&number.to_le_bytes());
            }
            Property::Text(text) => {
                self.0.update(&[2]);
                self.text(text);
            }
            _ => {
                let items = value.as_list().unwrap_or_default();
                self.0.update(&[3]);
                self.count(items.len());
                for item in items {
                    self.property(item);
                }
            }
        }
    }
}

fn bits(point: Vec3) -> [u32; 3] {
    point.to_array().map(f32::to_bits)
}
