//! The visual effects of shots: muzzle flashes, streaks, bullet holes, dust, hit markers and
//! corpses. It also keeps the sounds that the HUD shows.

use std::time::Duration;

use tickshot::client::{Event, SoundKind};
use tickshot::glam::Vec3;
use tickshot::{Aim, Figure, Hit, MaterialId, PlayerId};

use super::expiring::ExpiringList;

/// The offset from the local player's eye to the muzzle as it is drawn: ahead, right and up.
pub const OWN_MUZZLE_M: Vec3 = Vec3::new(1.02, 0.2, -0.17);
/// The same offset for other players.
pub const OTHERS_MUZZLE_M: Vec3 = Vec3::new(0.8, 0.08, -0.19);
/// A bullet that lands within this distance may fly between two frames, so its whole path is drawn
/// at once.
const STREAK_M: f32 = 30.0;
/// The cosine of the angle from the barrel beyond which a bullet counts as deflected.
const STRAIGHT: f32 = 0.998;

/// A muzzle flash.
#[derive(Clone, Copy)]
pub struct Flash {
    pub eye: Vec3,
    pub muzzle: Vec3,
    direction: Vec3,
}

/// A bullet impact. It has a material if it hit the map, and none if it hit a player.
#[derive(Clone, Copy)]
pub struct ImpactEffect {
    pub point: Vec3,
    pub normal: Vec3,
    pub material: Option<MaterialId>,
}

/// The kind of hit marker, in rising order of priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HitMarker {
    /// The client predicted a hit, which the server has not confirmed yet.
    Seen,
    Confirmed,
    Kill,
}

/// The effects that are currently visible.
pub struct Effects {
    /// Each shooter's last muzzle flash, from which their bullets' streaks are drawn.
    last_flashes: Vec<Option<Flash>>,
    /// Other players who have just fired.
    pub flashes: ExpiringList<PlayerId>,
    pub recoil: ExpiringList<()>,
    pub streaks: ExpiringList<[Vec3; 2]>,
    pub dust: ExpiringList<ImpactEffect>,
    pub holes: ExpiringList<ImpactEffect>,
    pub markers: ExpiringList<HitMarker>,
    /// For each recent hit on the local player, the attacker's position, if it is known.
    pub damage_sources: ExpiringList<Option<Vec3>>,
    pub corpses: ExpiringList<(PlayerId, Figure)>,
    /// The recent sounds of enemies, and where each came from.
    pub enemy_sounds: ExpiringList<(SoundKind, Vec3)>,
}

impl Default for Effects {
    fn default() -> Self {
        Self {
            last_flashes: vec![None; 256],
            flashes: ExpiringList::new(128, 0.05),
            recoil: ExpiringList::new(1, 0.14),
            streaks: ExpiringList::new(256, 0.06),
            dust: ExpiringList::new(256, 0.55),
            holes: ExpiringList::new(512, 30.0),
            markers: ExpiringList::new(8, 0.35),
            damage_sources: ExpiringList::new(8, 1.2),
            corpses: ExpiringList::new(32, 5.0),
            enemy_sounds: ExpiringList::new(48, 0.8),
        }
    }
}

impl Effects {
    pub fn last_flash(&self, shooter: PlayerId) -> Option<Flash> {
        self.last_flashes[shooter.index()]
    }

    /// Adds the effects of one event. `me` is the player whose eyes the camera is in. `last_seen` returns a player as
    /// last drawn, even if that was some frames ago.
    pub fn handle_event(
        &mut self,
        event: &Event,
        me: Option<PlayerId>,
        last_seen: impl Fn(PlayerId) -> Option<Figure>,
        now: Duration,
    ) {
        let is_me = |player: Option<PlayerId>| player.is_some() && player == me;
        let position_of = |player: Option<PlayerId>| Some(last_seen(player?)?.position);
        match *event {
            Event::Fired { shooter, origin, direction, .. } => {
                let is_own = Some(shooter) == me;
                let offset_m = if is_own { OWN_MUZZLE_M } else { OTHERS_MUZZLE_M };
                let muzzle = origin + along_axes(Aim::along(direction).axes(), offset_m);
                let flash = Flash { eye: origin, muzzle, direction };
                self.last_flashes[shooter.index()] = Some(flash);
                if is_own { self.recoil.add(now, ()) } else { self.flashes.add(now, shooter) }
            }
            Event::Impact { shooter, point, normal, material, .. } => {
                self.add_impact(Some(shooter), ImpactEffect { point, normal, material: Some(material) }, now);
            }
            Event::Sound { kind, position, is_enemy: true, .. } => {
                self.enemy_sounds.add(now, (kind, position))
            }
            Event::HitSeen { point, .. } => {
                self.add_impact(me, ImpactEffect { point, normal: Vec3::Y, material: None }, now);
                self.markers.add(now, HitMarker::Seen);
            }
            Event::EntityHitSeen { .. } => self.markers.add(now, HitMarker::Seen),
            Event::Hit(hit) if Some(hit.victim) == me => {
                self.damage_sources.add(now, position_of(hit.shooter))
            }
            Event::Hurt { victim, attacker, .. } if Some(victim) == me => {
                self.damage_sources.add(now, position_of(attacker))
            }
            Event::Hit(Hit { shooter: attacker, .. }) | Event::Hurt { attacker, .. } if is_me(attacker) => {
                self.markers.add(now, HitMarker::Confirmed)
            }
            Event::EntityHit { .. } => self.markers.add(now, HitMarker::Confirmed),
            Event::Died { victim, killer, .. } if is_me(killer) && Some(victim) != me => {
                self.markers.add(now, HitMarker::Kill)
            }
            _ => {}
        }
    }

    fn add_impact(&mut self, shooter: Option<PlayerId>, impact: ImpactEffect, now: Duration) {
        self.dust.add(now, impact);
        if impact.material.is_some() {
            self.holes.add(now, impact);
        }
        let Some(flash) = shooter.and_then(|shooter| self.last_flash(shooter)) else { return };
        let (to_impact, distance_m) = (impact.point - flash.eye).normalize_and_length();
        if distance_m < STREAK_M && to_impact.dot(flash.direction) > STRAIGHT {
            self.streaks.add(now, [flash.muzzle, impact.point]);
        }
    }
}

/// Converts amounts along three axes into a world-space vector.
pub fn along_axes([ahead, right, up]: [Vec3; 3], amounts: Vec3) -> Vec3 {
    ahead * amounts.x + right * amounts.y + up * amounts.z
}
