//! The objects that describe the map, and what flies through it.

use godot::prelude::*;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Tracer, WorldView};
use tickshot::{Marker, Mover, MoverState, Property, RayHit};

use crate::convert::{self, aabb, vector};

value_class! {
    /// What [method TickshotMap.check] found.
    TickshotMapReport {
        /// Why a server would refuse the map. It is empty if the map can be played.
        error: GString,
        /// What the loader warned about.
        warnings: PackedStringArray,
        /// The hash that both ends compare, as `tickshot check` prints it.
        hash: GString,
        /// The number of triangles that are played, including those of movers.
        triangles: i64,
        /// The number of spawn points.
        spawns: i64,
        /// Whether the spawn points were found by a search, because the map declares none.
        spawns_are_guessed: bool,
        /// The number of doors, lifts and breakable parts.
        movers: i64,
    }
}

impl TickshotMapReport {
    pub fn new(result: Result<LoadedMap, String>) -> Gd<Self> {
        let loaded = result.as_ref().ok();
        let map = loaded.map(|loaded| &loaded.map);
        let geometries = map
            .into_iter()
            .flat_map(|map| map.movers.iter().map(|mover| &mover.geometry).chain([&map.geometry]));
        Gd::from_object(Self {
            error: convert::text(result.as_ref().err().map(String::as_str)),
            warnings: loaded.into_iter().flat_map(|loaded| &loaded.warnings).map(GString::from).collect(),
            hash: convert::text(loaded.map(|loaded| format!("{:016x}", loaded.hash)).as_deref()),
            triangles: geometries.map(|geometry| geometry.triangles().count() as i64).sum(),
            spawns: map.map_or(0, |map| map.spawns.len() as i64),
            spawns_are_guessed: loaded.is_some_and(|loaded| loaded.spawns_are_guessed),
            movers: map.map_or(0, |map| map.movers.len() as i64),
        })
    }
}

value_class! {
    /// A named point or volume of the server's map, from [method TickshotClient.get_markers].
    TickshotMarkerInfo {
        /// Its name, which need not be unique.
        name: GString,
        /// One of `spawn`, `site`, `trigger`, `kill`, `ladder`, `water` and `other`.
        kind: GString,
        /// Its position.
        position: Vector3,
        /// The direction that it faces, as a rotation about Y.
        yaw_rad: f32,
        /// The team that it belongs to, or -1.
        team: i64,
        /// The box around its volume. A point's has no size.
        bounds: Aabb,
        /// Its custom properties, by name.
        properties: VarDictionary,
    }
}

impl TickshotMarkerInfo {
    pub fn new(marker: &Marker) -> Gd<Self> {
        let mut properties = VarDictionary::new();
        for (key, value) in &marker.properties {
            properties.set(key.as_str(), &property(value));
        }
        Gd::from_object(Self {
            name: (&marker.name).into(),
            kind: marker.kind.name().into(),
            position: vector(marker.position),
            yaw_rad: marker.yaw_rad,
            team: convert::number(marker.team),
            bounds: aabb(marker.bounds()),
            properties,
        })
    }
}

fn property(value: &Property) -> Variant {
    match value {
        Property::Bool(flag) => flag.to_variant(),
        Property::Number(number) => number.to_variant(),
        Property::Text(text) => text.to_variant(),
        Property::List(items) => items.iter().map(property).collect::<VarArray>().to_variant(),
        _ => Variant::nil(),
    }
}

value_class! {
    /// A door, a lift or a breakable part as it is drawn, from [method TickshotClient.get_movers].
    TickshotMoverState {
        /// The name of its node.
        name: GString,
        /// How far it is open: 0 where it was modelled, and 1 or -1 at the end of its travel.
        position: f32,
        /// The position that it rests at or is heading for.
        target: f32,
        /// Whether it is broken.
        is_broken: bool,
        /// Whether it is a door that ignores the use key.
        is_locked: bool,
        /// The transform from where it was modelled to where it is.
        transform: Transform3D,
        /// The box around it, where it was modelled.
        bounds: Aabb,
    }
}

impl TickshotMoverState {
    pub fn new(mover: &Mover, state: &MoverState) -> Gd<Self> {
        Gd::from_object(Self {
            name: (&mover.name).into(),
            position: state.position,
            target: state.target,
            is_broken: state.is_broken,
            is_locked: state.is_locked,
            transform: convert::placement(&state.placement),
            bounds: aabb(mover.geometry.bounds()),
        })
    }
}

value_class! {
    /// The surface that [method TickshotClient.cast_ray] met.
    TickshotRayHit {
        /// The point on the surface.
        point: Vector3,
        /// The surface's normal, on the side that the ray came from.
        normal: Vector3,
        /// The distance from the start of the ray.
        distance_m: f32,
        /// The server's material for the surface, such as `wood`.
        material: GString,
        /// The name of the mover that the surface belongs to. It is empty for the fixed parts of the map.
        mover: GString,
    }
}

impl TickshotRayHit {
    pub fn new(view: WorldView<'_>, hit: &RayHit) -> Gd<Self> {
        let material = view.content().and_then(|content| content.surfaces.get(usize::from(hit.surface.0)));
        let mover = hit.mover.and_then(|mover| view.map().movers.get(usize::from(mover.0)));
        Gd::from_object(Self {
            point: vector(hit.point),
            normal: vector(hit.normal),
            distance_m: hit.distance_m,
            material: material.map(|&material| convert::material_name(view, material)).unwrap_or_default(),
            mover: convert::text(mover.map(|mover| &*mover.name)),
        })
    }
}

value_class! {
    /// A bullet in flight, from [method TickshotClient.get_tracers].
    TickshotTracer {
        /// The player who fired it, or -1 if they are hidden or it is no player's.
        shooter: i64,
        /// Its position.
        position: Vector3,
        /// Its velocity.
        velocity_mps: Vector3,
    }
}

impl TickshotTracer {
    pub fn new(view: WorldView<'_>, tracer: &Tracer) -> Gd<Self> {
        Gd::from_object(Self {
            shooter: convert::shooter_number(view, tracer.shooter),
            position: vector(tracer.position),
            velocity_mps: vector(tracer.velocity_mps),
        })
    }
}
