//! The read-only inputs of the pipeline: the map, the targets, and the prepared cartridges and materials.

use glam::Vec3;

use super::Targets;
use super::penetration::Liquids;
use crate::ammo::{Ammo, AmmoId};
use crate::ballistics::{Air, Integrator};
use crate::grid::{Grid, TargetId};
use crate::invalid::Invalid;
use crate::map::{Bounds, Crossing, HeightCull, MAX_MOVERS, Map, MapView, Surface};
use crate::material::{Material, MaterialId};
use crate::simd::Simd;

/// A match's cartridges, materials and air, validated and prepared for one map.
#[derive(Clone, Debug)]
pub struct Physics {
    ammo: Vec<Ammo>,
    materials: Vec<Material>,
    /// For each material, the sine of the angle below which bullets ricochet.
    critical_sines: Vec<f32>,
    surfaces: Vec<MaterialId>,
    pub(super) flesh: MaterialId,
    pub(super) integrator: Integrator,
    /// A broadphase of the space that each mover sweeps. Its ids are the movers' indices.
    pub(super) movers: Box<Grid>,
    /// The map's height cull, in which the space that movers sweep is marked.
    pub(super) height_cull: HeightCull,
    /// The bounds of the map and its movers.
    pub(super) world: Bounds,
    pub(super) liquids: Liquids,
}

impl Physics {
    /// Validates the content and prepares it for `map`. `surfaces` gives the material of each of the map's
    /// surfaces, and a surface beyond the end of that list has the first material.
    pub fn new(
        map: &Map,
        ammo: &[Ammo],
        materials: &[Material],
        flesh: MaterialId,
        surfaces: &[MaterialId],
        air: &Air,
    ) -> Result<Self, Invalid> {
        Invalid::check("ammo", ammo.len(), 1..=256)?;
        Invalid::check("materials", materials.len(), 1..=256)?;
        Invalid::check("movers", map.movers.len(), 0..=MAX_MOVERS)?;
        for (index, mover) in map.movers.iter().enumerate() {
            mover.validate().map_err(|error| error.within(&format!("movers[{index}]")))?;
        }
        for ammo in ammo {
            ammo.validate().map_err(|error| error.within(&ammo.name).within("ammo"))?;
        }
        for material in materials {
            material.validate().map_err(|error| error.within(&material.name).within("materials"))?;
        }
        let check_material =
            |key, material: MaterialId| Invalid::check(key, material.0.into(), 0..=materials.len() - 1);
        check_material("flesh", flesh)?;
        for &material in surfaces {
            check_material("surfaces", material)?;
        }
        air.validate().map_err(|error| error.within("air"))?;

        let mut movers = Box::<Grid>::default();
        movers
            .rebuild(map.movers.iter().zip(0..).map(|(mover, id)| (TargetId(id), mover.reach().grown(0.01))));
        let mut height_cull = map.geometry.height_cull().clone();
        for mover in &map.movers {
            height_cull.mark(mover.reach().grown(0.01));
        }
        let is_liquid = |surface: Surface| {
            let material = surfaces.get(usize::from(surface.0)).copied().unwrap_or_default();
            materials[usize::from(material.0)].is_liquid()
        };
        Ok(Self {
            liquids: Liquids::new(&map.geometry, is_liquid),
            ammo: ammo.to_vec(),
            materials: materials.to_vec(),
            critical_sines: materials
                .iter()
                .map(|material| libm::sinf(material.ricochet_deg.to_radians()))
                .collect(),
            surfaces: surfaces.to_vec(),
            flesh,
            integrator: Integrator::new(ammo, air),
            world: map.geometry.bounds().union(movers.bounds()),
            movers,
            height_cull,
        })
    }

    /// Returns physics in which no bullet is removed for being far from the map and the targets.
    #[must_use]
    pub fn unbounded(self) -> Self {
        Self { world: Bounds { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY }, ..self }
    }

    pub(super) fn ammo(&self, ammo: AmmoId) -> Option<&Ammo> {
        self.ammo.get(usize::from(ammo.0))
    }

    pub(super) fn material(&self, material: MaterialId) -> &Material {
        self.materials.get(usize::from(material.0)).unwrap_or(&self.materials[0])
    }

    /// The sine of the ricochet angle of a material that [`Self::material_of`] returned.
    pub(super) fn critical_sine(&self, material: MaterialId) -> f32 {
        self.critical_sines[usize::from(material.0)]
    }

    /// Whether a face bounds one of the map's liquids. A mover is a solid, whatever it is made of.
    pub(super) fn is_liquid(&self, face: &Crossing) -> bool {
        self.material(self.material_of(face.surface)).is_liquid() && face.shell.mover().is_none()
    }

    pub(super) fn material_of(&self, surface: Surface) -> MaterialId {
        self.surfaces.get(usize::from(surface.0)).copied().unwrap_or_default()
    }
}

/// Everything that bullets fly through.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The map, with every change. Each bullet meets only those of its [`Step::knowledge`](super::Step::knowledge).
    pub map: MapView<'a>,
    /// The content, prepared for that map. It must not change while any bullet is in flight.
    pub physics: &'a Physics,
    /// The bodies that can be hit.
    pub targets: &'a dyn Targets,
    /// The wind velocity, up to 100 m/s along each axis.
    pub wind_mps: Vec3,
}

/// The threads and the instruction set that the pipeline uses. Neither choice changes any result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workers {
    /// The instruction set.
    pub simd: Simd,
    /// Whether large loads may use the current rayon pool.
    pub parallel: bool,
}

impl Workers {
    /// Uses only the calling thread, with the fastest instruction set.
    pub fn serial() -> Self {
        Self::default()
    }

    /// Uses the current rayon pool, with the fastest instruction set.
    pub fn pool() -> Self {
        Self { parallel: true, ..Self::default() }
    }
}
