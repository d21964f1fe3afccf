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
