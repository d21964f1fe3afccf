//! The methods of [`Game`] that query a volume: sphere sweeps and explosions. They use the current tick.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::{Game, Struck};
use crate::entity::{EntityId, MAX_HITTABLE_ENTITIES};
use crate::grid::MAX_TARGETS;
use crate::hitbox::{Hitboxes, Torso};
use crate::input::PlayerId;
use crate::map::{Blocks, Bounds, MoverId};
use crate::movement::mover_overlaps;

const MAX_BODIES: usize = MAX_TARGETS + MAX_HITTABLE_ENTITIES;
const MAX_SWEEP_RADIUS_M: f32 = 32.0;
/// An explosion's rays start this far from its centre, so that a surface which the centre lies on does not stop them.
const SURFACE_GAP_M: f32 = 0.005;

/// Where a swept sphere first touches something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Swept {
    /// The centre of the sphere at that moment. It is the start of the sweep if the sphere overlaps there.
    pub center: Vec3,
    /// The point of contact.
    pub point: Vec3,
    /// The surface normal, which points toward `center`.
    pub normal: Vec3,
    /// What the sphere touched.
    pub struck: Struck,
}

/// Something that has hitboxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Victim {
    /// A living player.
    Player(PlayerId),
    /// An entity.
    Entity(EntityId),
}

impl Victim {
    pub(super) fn struck(self, hitbox: u8) -> Struck {
        match self {
            Self::Player(player) => Struck::Player(player, hitbox),
            Self::Entity(entity) => Struck::Entity(entity, hitbox),
        }
    }
}

/// A player or an entity that an explosion reaches.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExplosionHit {
    /// Who or what it reaches.
    pub victim: Victim,
    /// The nearest point of the hitboxes that it reaches.
    pub point: Vec3,
    /// The distance to that point.
    pub distance_m: f32,
    /// The share of the hitboxes that it reaches, above 0 and up to 1.
    pub exposure: f32,
    /// `exposure`, scaled from 1 at the centre to 0 at the radius. Multiply the explosion's damage by this.
    pub strength: f32,
}

/// The players and then the entities that an explosion reaches. It borrows nothing, so a loop over it can deal damage.
#[derive(Clone, Debug)]
pub struct ExplosionHits(arrayvec::IntoIter<ExplosionHit, MAX_BODIES>);

impl Iterator for ExplosionHits {
    type Item = ExplosionHit;

    fn next(&mut self) -> Option<ExplosionHit> {
        self.0.next()
    }
}

/// A player's or an entity's hitboxes.
pub(super) struct PosedBody {
    pub victim: Victim,
    /// The point that the hitboxes are relative to.
    pub root: Vec3,
    /// A point of the body that is on its own side of any wall.
    core: Vec3,
    /// A player's torso, in world space.
    torso: Option<Torso>,
    pub hitboxes: Hitboxes,
}

impl Game<'_> {
    /// Moves a sphere between two points, and returns its first contact with the surfaces of the map and the movers
    /// that block any of `blocks`. The radius is limited to 32 m.
    pub fn sweep_map(&self, from: Vec3, to: Vec3, radius_m: f32, blocks: Blocks) -> Option<Swept> {
        let contact =
            self.map().sweep_sphere(from, to, sweep_radius_m(radius_m), self.tick.moment(), blocks)?;
        let material =
            self.content().surfaces.get(usize::from(contact.surface.0)).copied().unwrap_or_default();
        Some(Swept {
            center: contact.center,
            point: contact.point,
            normal: contact.normal,
            struck: Struck::Map(material),
        })
    }

    /// Like [`Self::sweep_map`] for the surfaces that meet bullets, but the sphere also meets the hitboxes of entities
    /// and of living players other than `ignored`.
    pub fn sweep(&self, from: Vec3, to: Vec3, radius_m: f32, ignored: Option<PlayerId>) -> Option<Swept> {
        let radius_m = sweep_radius_m(radius_m);
        let mut first = self.sweep_map(from, to, radius_m, Blocks::BULLETS);
        let region = Bounds::of([from, first.map_or(to, |first| first.center)]).grown(radius_m);
        let players =
            self.players_touching(region).filter(|body| Some(body.victim) != ignored.map(Victim::Player));
        for body in players.chain(self.entities_touching(region)) {
            for (hitbox, index) in body.hitboxes.iter().zip(0..) {
                let path = first.map_or(to, |first| first.center) - from;
                let Some(along) = hitbox.shape.sweep_sphere(from - body.root, path, radius_m) else {
                    continue;
                };
                let center = from + path * along;
                let point = body.root + hitbox.shape.nearest_to(center - body.root);
                if self.is_joined(&body, point) {
                    let normal = (center - point).normalize_or((from - to).normalize_or(Vec3::Y));
                    first = Some(Swept { center, point, normal, struck: body.victim.struck(index) });
                }
            }
        }
        first
    }

    /// Finds the living players and the entities with hitboxes that an explosion at `center` reaches. It deals no
    /// damage: pass each result to [`Self::hurt`] or [`Self::hurt_entity`].
    ///
    /// A hitbox is reached if it is within `radius_m`, and no surface that meets bullets lies between `center` and
    /// its centre. A limb that sticks out through a wall is not reached. Bodies give no cover.
    pub fn explosion(&self, center: Vec3, radius_m: f32) -> ExplosionHits {
        let region = Bounds::of([center]).grown(radius_m);
        let mut hits = ArrayVec::new();
        for body in self.players_touching(region).chain(self.entities_touching(region)) {
            let mut nearest = None;
            let mut reached = 0;
            for hitbox in &body.hitboxes {
                let point = body.root + hitbox.shape.nearest_to(center - body.root);
                let middle = body.root + hitbox.shape.center();
                if point.distance(center) < radius_m
                    && self.is_clear(center.move_towards(middle, SURFACE_GAP_M), middle)
                    && self.is_joined(&body, middle)
                {
                    reached += 1;
                    if nearest.is_none_or(|nearest: Vec3| point.distance(center) < nearest.distance(center)) {
                        nearest = Some(point);
                    }
                }
            }
            if let Some(point) = nearest {
                let distance_m = point.distance(center);
                let exposure = reached as f32 / body.hitboxes.len() as f32;
                let strength = exposure * (1.0 - distance_m / radius_m);
                hits.push(ExplosionHit { victim: body.victim, point, distance_m, exposure, strength });
            }
        }
        ExplosionHits(hits.into_iter())
    }

    /// The entities whose hitboxes may be in `region`.
    pub(super) fn entities_touching(&self, region: Bounds) -> impl Iterator<Item = PosedBody> {
        self.round_state.entities.hittable().filter_map(move |record| {
            let root = record.transform.position;
            if !Bounds::of([root]).grown(record.state.hitboxes.reach_m()).touches(&region) {
                return None;
            }
            let hitboxes = record.state.hitboxes.pose(record.transform.rotation);
            let core = root + hitboxes.first()?.shape.center();
            Some(PosedBody { victim: Victim::Entity(record.state.id), root, core, torso: None, hitboxes })
        })
    }

    /// The living players whose hitboxes may be in `region`.
    fn players_touching(&self, region: Bounds) -> impl Iterator<Item = PosedBody> {
        self.players.iter().filter(|player| player.is_alive()).filter_map(move |player| {
            let root = self.feet(player);
            let figure = player.body().pose(player.life).figure();
            if !self.assets.poser.bound(&figure).moved(root).touches(&region) {
                return None;
            }
            let mut hitboxes = Hitboxes::new();
            self.assets.poser.pose(&figure, &mut hitboxes);
            let torso = player.movement(self.content()).torso(figure.stance);
            let core = root + torso.center;
            let torso = Some(Torso { center: core, ..torso });
            Some(PosedBody { victim: Victim::Player(player.id), root, core, torso, hitboxes })
        })
    }

    /// Whether `point` is on the same side of every wall as the core of `body`. As for a bullet, a mover that is passing
    /// through the torso is no wall.
    fn is_joined(&self, body: &PosedBody, point: Vec3) -> bool {
        let map = self.map();
        let now = self.tick.moment();
        let is_in_torso = |id: MoverId| {
            let mover = &map.movers[id.index()];
            body.torso.is_some_and(|torso| mover_overlaps(id, mover, map.position(id, now), &torso))
        };
        !map.parts_near(body.core, point, now).any(|(mover, geometry, placement)| {
            geometry.is_blocked(placement.to_local(body.core), placement.to_local(point), Blocks::PLAYERS)
                && !mover.is_some_and(is_in_torso)
        })
    }

    fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        !self.map().is_blocked(from, to, self.tick.moment(), Blocks::BULLETS)
    }
}

/// Limits a radius to the range that sweeps support. NaN becomes the smallest.
fn sweep_radius_m(radius_m: f32) -> f32 {
    if radius_m > 0.001 { radius_m.min(MAX_SWEEP_RADIUS_M) } else { 0.001 }
}
