//! The messages for clients that ask for telemetry: the server's tick times, and the result of each rewind.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tickshot_sim::character::{ArmourSet, CharacterId};
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::pose::{Figure, LifeId};
use tickshot_sim::time::Tick;
use tickshot_sim::weapon::WeaponId;

/// How long the server's recent ticks took to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TickTimes {
    pub mean_us: u32,
    pub max_us: u32,
}

/// The rewound pose of the player nearest to a shot's line, at the time that the bullet was spawned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RewindReport {
    pub shot: ShotNumber,
    /// How far the server rewound, measured back from the tick that fired the shot.
    pub age_subticks: u32,
    pub player: PlayerId,
    pub figure: WireFigure,
    /// The tick that was rewound to, rounded down. It is not sent.
    #[serde(skip)]
    pub at: Tick,
}

/// An exact copy of a [`Figure`] that is in world space, not relative to a mover.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WireFigure {
    life: u16,
    teleports: u8,
    position: Vec3,
    velocity_mps: Vec2,
    /// Yaw, pitch, lean, stance, airborne, stride and aiming.
    posture: [f32; 7],
    character: CharacterId,
    armour: ArmourSet,
    weapon: Option<WeaponId>,
    reloading: bool,
}

impl WireFigure {
    pub fn of(figure: &Figure) -> Self {
        let Figure { position, velocity_mps, yaw_rad, pitch_rad, lean, stance, airborne, stride, .. } =
            *figure;
        let posture = [yaw_rad, pitch_rad, lean, stance, airborne, stride, figure.aiming];
        let Figure { character, armour, weapon, reloading, .. } = *figure;
        Self {
            life: figure.life.0,
            teleports: figure.teleports,
            position,
            velocity_mps,
            posture,
            character,
            armour,
            weapon,
            reloading,
        }
    }

    /// Converts back to a figure. Returns `None` if a value is outside the range that a snapshot can hold.
    pub fn to_figure(self) -> Option<Figure> {
        let ranges =
            [0.0..=TAU, -FRAC_PI_2..=FRAC_PI_2, -1.0..=1.0, 0.0..=2.0, 0.0..=1.0, 0.0..=1.0, 0.0..=1.0];
        let is_valid = self.position.is_finite()
            && self.velocity_mps.abs().cmple(Vec2::splat(16.0)).all()
            && ranges.iter().zip(&self.posture).all(|(range, value)| range.contains(value));
        if !is_valid {
            return None;
        }
        let mut figure = Figure::default();
        figure.life = LifeId(self.life);
        figure.teleports = self.teleports;
        figure.position = self.position;
        figure.velocity_mps = self.velocity_mps;
        [
            figure.yaw_rad,
            figure.pitch_rad,
            figure.lean,
            figure.stance,
            figure.airborne,
            figure.stride,
            figure.aiming,
        ] = self.posture;
        figure.character = self.character;
        figure.armour = self.armour;
        figure.weapon = self.weapon;
        figure.reloading = self.reloading;
        Some(figure)
    }
}
