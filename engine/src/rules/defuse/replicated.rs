//! What the mode's teams, fields, buttons and entity kinds mean. The rules and clients both read them through this.

use glam::Vec3;

use crate::rules::{FieldAudience, Game, Scoreboard, Team};
use crate::{Marker, MarkerKind, PlayerId, Property};

/// The team that plants the bomb. At half time the players change teams, and take their score with them.
pub const ATTACKERS: Team = Team(0);
/// The team that defends the sites.
pub const DEFENDERS: Team = Team(1);
/// A defender can defuse the bomb while their feet are within this distance of it.
pub const DEFUSE_REACH_M: f32 = 1.6;

/// A site that is only a point extends this far around it.
const POINT_SITE_RADIUS_M: f32 = 4.0;
/// A player is on a site if its volume touches the line that rises this far from their feet.
const SITE_PROBE_M: f32 = 1.0;

// The match's fields.
pub(super) const PHASE_FIELD: usize = 0;
pub(super) const OUTCOME_FIELD: usize = 1;

// Each player's fields.
const MONEY_FIELD: usize = 0;
const GEAR_FIELD: usize = 1;
const HAS_BOMB_FIELD: usize = 2;
/// It is 1 from a spawn until the player loses their equipment.
pub(super) const HAS_SURVIVED_FIELD: usize = 3;

/// The mode's bits of `Intent::buttons`.
pub mod button {
    /// Throws a fragmentation grenade.
    pub const FRAG: u8 = 1;
    /// Throws a smoke grenade.
    pub const SMOKE: u8 = 1 << 1;
    /// Drops the bomb.
    pub const DROP_BOMB: u8 = 1 << 2;
}

/// The values of `Entity::kind`.
pub mod kind {
    /// The bomb, whether it is carried, dropped or planted. Once it is planted, every client is sent it.
    pub const BOMB: u16 = 1;
    /// A point that tells the attackers where the dropped bomb lies.
    pub const BOMB_LOCATOR: u16 = 2;
    /// A dropped weapon. Its fields are those of `CarriedWeapon::to_fields`, and then its inventory slot.
    pub const WEAPON: u16 = 3;
    /// A fragmentation grenade that has been thrown.
    pub const FRAG_GRENADE: u16 = 4;
    /// A smoke grenade that has been thrown.
    pub const SMOKE_GRENADE: u16 = 5;
    /// A cloud of smoke.
    pub const SMOKE: u16 = 6;
    /// The flash of an explosion.
    pub const BLAST: u16 = 7;
}

/// The part of a round that is being played. During an intermission, it is the part in which the round ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// One of the teams has no player yet.
    Waiting = 0,
    /// Players buy, and cannot move or fire.
    Freeze = 1,
    /// The attackers try to plant the bomb.
    Live = 2,
    /// The bomb's fuse is running.
    Planted = 3,
}

impl Phase {
    /// Reads the current phase.
    pub fn of(scoreboard: &Scoreboard) -> Self {
        let value = scoreboard.fields()[PHASE_FIELD];
        let mut phases = [Self::Freeze, Self::Live, Self::Planted].into_iter();
        phases.find(|&phase| phase as i32 == value).unwrap_or(Self::Waiting)
    }
}

/// How a round was decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The bomb exploded.
    Exploded = 1,
    /// No defender was left alive.
    DefendersEliminated = 2,
    /// The bomb was defused.
    Defused = 3,
    /// No attacker was left alive, and the bomb had not been planted.
    AttackersEliminated = 4,
    /// The bomb was not planted in time.
    TimeUp = 5,
}

impl Outcome {
    /// Reads how the round was decided, if it has been.
    pub fn of(scoreboard: &Scoreboard) -> Option<Self> {
        let value = scoreboard.fields()[OUTCOME_FIELD];
        [Self::Exploded, Self::DefendersEliminated, Self::Defused, Self::AttackersEliminated, Self::TimeUp]
            .into_iter()
            .find(|&outcome| outcome as i32 == value)
    }

    /// The team that wins a round in this way.
    pub fn winner(self) -> Team {
        match self {
            Self::Exploded | Self::DefendersEliminated => ATTACKERS,
            Self::Defused | Self::AttackersEliminated | Self::TimeUp => DEFENDERS,
        }
    }
}

/// What a player has besides weapons and armour. Their team is sent `has_bomb`, and only they are sent the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Belongings {
    /// Their money.
    pub money: i32,
    /// Whether they have a fragmentation grenade.
    pub has_frag: bool,
    /// Whether they have a smoke grenade.
    pub has_smoke: bool,
    /// Whether they have a defuse kit.
    pub has_kit: bool,
    /// Whether they carry the bomb.
    pub has_bomb: bool,
}

impl Belongings {
    /// Reads a player's belongings. Whatever a client is not sent is 0 or false.
    pub fn of(scoreboard: &Scoreboard, player: PlayerId) -> Self {
        let fields = scoreboard.standing(player).map(|standing| standing.fields).unwrap_or_default();
        let [has_frag, has_smoke, has_kit] = [0, 1, 2].map(|bit| fields[GEAR_FIELD] & 1 << bit != 0);
        Self {
            money: fields[MONEY_FIELD],
            has_frag,
            has_smoke,
            has_kit,
            has_bomb: fields[HAS_BOMB_FIELD] != 0,
        }
    }

    pub(super) fn store(self, game: &mut Game<'_>, player: PlayerId) {
        let gear = i32::from(self.has_frag) | i32::from(self.has_smoke) << 1 | i32::from(self.has_kit) << 2;
        game.set_player_field(player, MONEY_FIELD, self.money);
        game.set_player_field(player, GEAR_FIELD, gear);
        game.set_player_field(player, HAS_BOMB_FIELD, self.has_bomb.into());
    }

    pub(super) fn update(game: &mut Game<'_>, player: PlayerId, change: impl FnOnce(&mut Self)) {
        let mut belongings = Self::of(game.scoreboard(), player);
        change(&mut belongings);
        belongings.store(game, player);
    }
}

pub(super) fn set_audiences(game: &mut Game<'_>) {
    for field in [MONEY_FIELD, GEAR_FIELD, HAS_SURVIVED_FIELD] {
        game.set_player_field_audience(field, FieldAudience::Owner);
    }
    game.set_player_field_audience(HAS_BOMB_FIELD, FieldAudience::Team);
}

/// The bomb sites among a map's markers.
pub fn sites(markers: &[Marker]) -> impl Iterator<Item = &Marker> + Clone {
    markers.iter().filter(|marker| marker.kind == MarkerKind::Site)
}

/// The site on which a player stands, if there is one.
pub fn site_at(markers: &[Marker], feet: Vec3) -> Option<&Marker> {
    sites(markers).find(|site| match &site.volume {
        Some(volume) => volume.touches(feet, feet + Vec3::Y * SITE_PROBE_M),
        None => site.position.distance(feet) <= POINT_SITE_RADIUS_M,
    })
}

/// What players call a site, which is its `label` property or else its name.
pub fn site_label(site: &Marker) -> &str {
    site.property("label").and_then(Property::as_text).unwrap_or(&site.name)
}
