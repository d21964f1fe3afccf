//! The sounds that players make.

use tickshot_sim::content::Content;
use tickshot_sim::weapon::WeaponId;

/// Steps are silent up to this fraction of the standing speed.
pub(crate) const QUIET_SPEED_FRACTION: f32 = 0.6;

/// What made a sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SoundKind {
    /// A shot from this weapon.
    Shot(WeaponId),
    /// A footstep. Crouched, prone and slow movement makes none.
    Footstep,
    /// A landing after a jump or a fall.
    Landing,
    /// A swing of a melee weapon.
    Swing,
}

impl SoundKind {
    /// The sound of an attack with `weapon`.
    pub(crate) fn of_attack(weapon: WeaponId, content: &Content) -> Self {
        if content.weapon(weapon).is_melee() { Self::Swing } else { Self::Shot(weapon) }
    }

    pub(crate) fn is_attack(self) -> bool {
        matches!(self, Self::Shot(_) | Self::Swing)
    }

    /// How far the sound carries. Walls make no difference.
    pub fn earshot_m(self) -> f32 {
        match self {
            Self::Shot(_) => 300.0,
            Self::Footstep | Self::Landing => 25.0,
            Self::Swing => 10.0,
        }
    }
}
