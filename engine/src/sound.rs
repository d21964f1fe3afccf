//! The sounds that players make.

use tickshot_sim::weapon::WeaponId;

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
}

impl SoundKind {
    /// How far the sound carries. Walls make no difference.
    pub fn earshot_m(self) -> f32 {
        match self {
            Self::Shot(_) => 300.0,
            Self::Footstep | Self::Landing => 25.0,
        }
    }
}
