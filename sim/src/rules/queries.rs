//! The methods of [`Game`] that only read the match. They all use the current tick, with no lag compensation.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::{Game, Life, PlayerState, Struck, Traced};
use crate::ammo::AmmoId;
use crate::bullets::{Attachment, Encounter, NoTargets, Scene};
use crate::character::{ArmourSet, CharacterId};
use crate::content::Content;
use crate::entity::{MAX_SMOKES, Smoke};
use crate::hitbox::{Hitboxes, MAX_HITBOXES, Shape, Span};
use crate::input::PlayerId;
use crate::line_of_sight::LineOfSight;
use crate::map::{Blocks, Bounds, Marker, Spawn};
use crate::player::Player;
use crate::scoreboard::{Players, Scoreboard};
use crate::time::TICK_HZ;
use crate::weapon::Inventory;

/// A respawn picks the furthest from enemies of this many random spawn points.
const RESPAWN_CANDIDATES: usize = 3;

impl<'a> Game<'a> {
    /// The tick that is being run. There are 128 ticks in a second.
    pub fn tick(&self) -> i64 {
        self.tick.0
    }

    /// The seconds since the round started or, during an intermission, since it ended.
    pub fn round_s(&self) -> f64 {
        (self.tick - self.round_state.since) as f64 / TICK_HZ as f64
    }

    /// Whether the round has ended and the next one has not started.
    pub fn is_round_over(&self) -> bool {
        self.scoreboard().winner().is_some()
    }

    /// The teams, scores and replicated fields.
    pub fn scoreboard(&self) -> &Scoreboard {
        &self.round_state.scoreboard
    }

    /// The match's cartridges, weapons, materials and character.
    pub fn content(&self) -> &'a Content {
        &self.assets.content
    }

    /// Looks up a cartridge by the name that its mod file gives it.
    pub fn ammo(&self, name: &str) -> Option<AmmoId> {
        self.content().ammo.iter().position(|ammo| ammo.name == name).map(|index| AmmoId(index as u8))
    }

    /// The bit of [`Life::weapons`] for the weapon with this name, or 0 if it is not in the match's loadout.
    pub fn weapon_bit(&self, name: &str) -> u8 {
        let content = self.content();
        content.loadout.iter().position(|&id| content.weapon(id).name == name).map_or(0, |slot| 1 << slot)
    }

    /// The map's spawn points. There is at least one.
    pub fn spawns(&self) -> &'a [Spawn] {
        &self.assets.map.spawns
    }

    /// The map's named points and volumes.
    pub fn markers(&self) -> &'a [Marker] {
        &self.assets.map.markers
    }

    /// The first marker that has exactly this name.
    pub fn marker(&self, name: &str) -> Option<&'a Marker> {
        self.markers().iter().find(|marker| marker.name == name)
    }

    /// The living players for whom some point on the line from feet to head is in the volume of `marker`. There are
    /// none if it has no volume.
    pub fn players_in(&self, marker: &Marker) -> Players {
        let is_inside = |player: &&Player| {
            let body =
                player.body().cylinder(player.movement(self.content()), self.map(), self.tick.moment());
            marker
                .volume
                .as_ref()
                .is_some_and(|volume| volume.touches_player(body.feet, body.feet, body.height_m))
        };
        self.living().filter(is_inside).map(|player| player.id).collect()
    }

    /// All players in the match, including those who are dead or away.
    pub fn players(&self) -> Players {
        self.scoreboard().players()
    }

    /// A player's current state, if they are in the match.
    pub fn player(&self, player: PlayerId) -> Option<PlayerState> {
        let player = self.occupied_slot(player)?;
        let body = player.body();
        Some(PlayerState {
            alive: player.is_alive(),
            health: player.health,
            has_lived: player.has_lived,
            feet: self.feet(player),
            eye: body.eye(player.movement(self.content()), self.map(), self.tick.moment()),
            aim: body.aim(),
            velocity_mps: body.velocity_mps(),
            mode: body.mode(),
            grounded: body.is_grounded(),
            held: player.held,
            pressed: player.pressed,
            use_held: player.use_key.is_held,
            use_pressed: player.use_key.is_pressed,
            used_door: player.use_key.door,
            character: body.character(),
            armour: player.armour,
            slot: player.weapon_state().held(),
            aiming: body.aiming(),
            reloading: player.weapon_state().is_reloading(player.body_time()),
        })
    }

    /// The players who are alive.
    pub fn living_players(&self) -> Players {
        self.living().map(|player| player.id).collect()
    }

    /// The living players for whom some point on the line from feet to head is within `radius_m` of `center`.
    pub fn players_within(&self, center: Vec3, radius_m: f32) -> Players {
        let is_near = |player: &&Player| {
            let body =
                player.body().cylinder(player.movement(self.content()), self.map(), self.tick.moment());
            let up_m = (center.y - body.feet.y).clamp(0.0, body.height_m);
            (body.feet + Vec3::Y * up_m).distance(center) <= radius_m
        };
        self.living().filter(is_near).map(|player| player.id).collect()
    }

    /// Casts a ray between two points, and returns the first surface of the map or a mover that a bullet would
    /// meet.
    pub fn trace_map(&self, from: Vec3, to: Vec3) -> Option<Traced> {
        self.trace_map_of(from, to, Blocks::BULLETS)
    }

    /// Like [`Self::trace_map`], for the surfaces that block any of `blocks`. With [`Blocks::SIGHT`], `None` means
    /// that there is a line of sight.
    pub fn trace_map_of(&self, from: Vec3, to: Vec3, blocks: Blocks) -> Option<Traced> {
        let hit = self.map().cast_ray(from, to, self.tick.moment(), blocks)?;
        let material = self.content().surfaces.get(usize::from(hit.surface.0)).copied().unwrap_or_default();
        Some(Traced { point: hit.point, normal: hit.normal, struck: Struck::Map(material), mover: hit.mover })
    }

    /// Casts a ray between two points, and returns the first thing that it hits: the map, a mover, an entity's hitbox,
    /// or a limb of a living player other than `ignored`. As with bullets, a part of a body that the map cuts off from the
    /// torso cannot be hit.
    pub fn trace(&self, from: Vec3, to: Vec3, ignored: Option<PlayerId>) -> Option<Traced> {
        let normal = (from - to).normalize_or_zero();
        let mut hitboxes = Hitboxes::new();
        let mut nearest = self.trace_map(from, to);
        for player in self.living().filter(|player| Some(player.id) != ignored) {
            let path = nearest.map_or(to, |nearest| nearest.point) - from;
            if let Some((limb, point)) = self.trace_player(player, from, path, &mut hitboxes) {
                nearest =
                    Some(Traced { point, normal, struck: Struck::Player(player.id, limb), mover: None });
            }
        }
        for body in self.entities_touching(Bounds::of([from, to])) {
            for (hitbox, index) in body.hitboxes.iter().zip(0..) {
                let path = nearest.map_or(to, |nearest| nearest.point) - from;
                if let Some(along) = hitbox.shape.sweep_sphere(from - body.root, path, 0.0) {
                    nearest = Some(Traced {
                        point: from + path * along,
                        normal,
                        mover: None,
                        struck: body.victim.struck(index),
                    });
                }
            }
        }
        nearest
    }

    /// Returns the first of a player's limbs on the segment from `from` to `from + path`, and the entry point.
    /// `hitboxes` is scratch space.
    fn trace_player(
        &self,
        player: &Player,
        from: Vec3,
        path: Vec3,
        hitboxes: &mut Hitboxes,
    ) -> Option<(u8, Vec3)> {
        // Hitboxes are relative to the feet. Pose the skeleton only if the segment's bounds overlap the body's.
        let feet = self.feet(player);
        let start = from - feet;
        let end = start + path;
        let figure = player.body().pose(player.life).figure();
        let bound = self.assets.poser.bound(&figure);
        if !(start.min(end).cmple(bound.max).all() && start.max(end).cmpge(bound.min).all()) {
            return None;
        }
        hitboxes.clear();
        self.assets.poser.pose(&figure, hitboxes);

        let shapes: ArrayVec<Shape, MAX_HITBOXES> = hitboxes.iter().map(|hitbox| hitbox.shape).collect();
        let scene = Scene { map: self.map(), ..self.assets.scene(&NoTargets) };
        let mover_times = [self.tick.moment(); 2];
        let encounter = Encounter { path: [from, from + path], roots: [feet; 2], bound, mover_times };
        let torso = self.content().movement_of(figure.character).torso(figure.stance);
        let attachment = Attachment::new(&scene, encounter, &shapes, Some(torso));
        let (limb, span) = Span::of_hitboxes(hitboxes, start, path)
            .flat_map(|(limb, span)| {
                attachment.attached_parts(limb.into(), span).map(move |part| (limb, part))
            })
            .filter(|(_, part)| part.exit >= 0.0 && part.enter <= 1.0)
            .min_by(|(_, a), (_, b)| a.enter.total_cmp(&b.enter))?;
        Some((limb, from + path * span.enter.max(0.0)))
    }

    /// Whether any part of `target`'s hitboxes is in line of sight of `viewer`'s eye. It is false unless both are
    /// alive.
    ///
    /// Only smoke and the surfaces that block sight count, including those of movers.
    /// The direction in which the viewer looks,
    /// other players' bodies, latency, [`Self::reveal`] and [`Self::conceal`] make no difference. As with bullets, a
    /// part of a body that the map cuts off from the torso is ignored.
    pub fn sees(&self, viewer: PlayerId, target: PlayerId) -> bool {
        let living = |player| self.occupied_slot(player).filter(|player| player.is_alive());
        let (Some(viewer), Some(target)) = (living(viewer), living(target)) else { return false };
        let at = self.tick.moment();
        let map = self.map();
        let sight = LineOfSight {
            map,
            at,
            eye: viewer.body().eye(viewer.movement(self.content()), map, at),
            smokes: &[],
        };
        let feet = self.feet(target);
        let figure = target.body().pose(target.life).figure();
        let bound = self.assets.poser.bound(&figure);
        if !sight.sees_bounds(&bound.moved(feet)) {
            return false;
        }

        let mut hitboxes = Hitboxes::new();
        self.assets.poser.pose(&figure, &mut hitboxes);
        let shapes: ArrayVec<Shape, MAX_HITBOXES> = hitboxes.iter().map(|hitbox| hitbox.shape).collect();
        let scene = Scene { map: self.map(), ..self.assets.scene(&NoTargets) };
        let torso = self.content().movement_of(figure.character).torso(figure.stance);
        let smokes: ArrayVec<Smoke, MAX_SMOKES> = self.round_state.entities.smokes().collect();
        let sight = LineOfSight { smokes: &smokes, ..sight };
        shapes.iter().enumerate().any(|(limb, shape)| {
            sight.sees_shape(shape, feet, &|point| {
                let encounter = Encounter { path: [point; 2], roots: [feet; 2], bound, mover_times: [at; 2] };
                let attachment = Attachment::new(&scene, encounter, &shapes, Some(torso));
                attachment.attached_parts(limb, Span { enter: 0.0, exit: 0.0 }).next().is_some()
            })
        })
    }

    /// Whether a player has not spawned yet in this round, or has been dead for the configured `respawn_s`.
    pub fn may_respawn(&self, player: PlayerId) -> bool {
        let Some(player) = self.occupied_slot(player) else { return false };
        !player.has_lived || self.tick.moment() - player.died_at.moment() >= self.respawn_subticks
    }

    /// The default way to start a life, with full health, the whole loadout, no armour and the default character.
    ///
    /// A player's first life in a round starts at a spawn point of their own, on their team's side of the map.
    /// A later life starts at whichever of three random spawn points is furthest from enemies. If the map has
    /// spawn points for the player's team, both use those.
    pub fn usual_life(&self, player: PlayerId) -> Life {
        let has_lived = self.occupied_slot(player).is_some_and(|player| player.has_lived);
        let spawn = if has_lived { self.spawn_far_from_enemies(player) } else { self.first_spawn(player) };
        Life {
            position: spawn.position,
            yaw_rad: spawn.yaw_rad,
            health: self.spawn_health,
            weapons: u8::MAX,
            inventory: Inventory::default(),
            armour: ArmourSet::NONE,
            character: CharacterId::default(),
        }
    }

    fn first_spawn(&self, player: PlayerId) -> Spawn {
        let spawns = self.spawns();
        let scoreboard = self.scoreboard();
        let usable = self.usable_spawns(player);
        let by_id = usable.clone().cycle().nth(player.index()).copied().unwrap_or(spawns[0]);
        let Some(team) = scoreboard.team(player) else { return by_id };
        let is_earlier_ally = |&other: &PlayerId| other < player && scoreboard.are_allies(player, other);
        let index_in_team = scoreboard.players().filter(is_earlier_ally).count();

        // A team that outnumbers its own points also uses those for no team that are nearer to them than to the enemy's.
        let centre = |is_own: bool| {
            let points =
                spawns.iter().filter(|spawn| spawn.team.is_some_and(|other| (other == team.0) == is_own));
            let count = points.clone().count();
            if count == 0 {
                None
            } else {
                Some(points.map(|spawn| spawn.position).sum::<Vec3>() / count as f32)
            }
        };
        if let Some(home) = centre(true) {
            let enemy = centre(false).unwrap_or(Vec3::INFINITY);
            let overflow = spawns.iter().filter(|spawn| {
                spawn.team.is_none() && spawn.position.distance(home) < spawn.position.distance(enemy)
            });
            return usable.chain(overflow).cycle().nth(index_in_team).copied().unwrap_or(by_id);
        }

        // Split the spawn points along the longer horizontal axis of their bounds. Even teams get one half, and
        // odd teams get the other.
        let positions = || usable.clone().map(|spawn| spawn.position);
        let min = positions().fold(by_id.position, Vec3::min);
        let max = positions().fold(by_id.position, Vec3::max);
        let axis = if max.x - min.x >= max.z - min.z { Vec3::X } else { Vec3::Z };
        let is_on_team_side =
            |spawn: &&Spawn| ((spawn.position - min.midpoint(max)).dot(axis) > 0.0) == (team.0 % 2 == 1);
        usable.filter(is_on_team_side).cycle().nth(index_in_team).copied().unwrap_or(by_id)
    }

    /// The spawn points of the player's team, if there are any. Otherwise they are those for no team, if the map has
    /// one for each player slot, or else all of them.
    fn usable_spawns(&self, player: PlayerId) -> impl Iterator<Item = &'a Spawn> + Clone + use<'a> {
        let spawns = self.spawns();
        let count = |team| spawns.iter().filter(|spawn| spawn.team == team).count();
        let team = self.scoreboard().team(player).map(|team| team.0).filter(|&team| count(Some(team)) > 0);
        let uses_all = team.is_none() && count(None) < self.players.len();
        spawns.iter().filter(move |spawn| uses_all || spawn.team == team)
    }

    fn spawn_far_from_enemies(&self, player: PlayerId) -> Spawn {
        let spawns = self.spawns();
        let usable = self.usable_spawns(player);
        let count = usable.clone().count();
        let enemy_distance_squared = |spawn: &Spawn| {
            self.living()
                .filter(|other| !self.scoreboard().are_allies(player, other.id))
                .map(|enemy| self.feet(enemy).distance_squared(spawn.position))
                .fold(f32::INFINITY, f32::min)
        };
        let mut random = self.seed.for_spawn(player, self.tick);
        let candidates = [(); RESPAWN_CANDIDATES].map(|()| usable.clone().nth(random.below(count)));
        candidates
            .into_iter()
            .flatten()
            .copied()
            .max_by(|a, b| enemy_distance_squared(a).total_cmp(&enemy_distance_squared(b)))
            .unwrap_or(spawns[0])
    }

    pub(super) fn occupied_slot(&self, player: PlayerId) -> Option<&Player> {
        self.players.get(player.index()).filter(|player| player.join_id.is_some())
    }

    fn living(&self) -> impl Iterator<Item = &Player> {
        self.players.iter().filter(|player| player.is_alive())
    }

    pub(crate) fn feet(&self, player: &Player) -> Vec3 {
        player.body().feet(self.map(), self.tick.moment())
    }
}
