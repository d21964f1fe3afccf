//! The reasons for which a shot is not fired.

/// Why the server refused to fire a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// The weapon was still cycling, reloading or being switched to.
    TooSoon,
    /// The magazine was empty.
    Empty,
    /// The shooter was dead, or the shot belonged to an earlier life.
    Dead,
    /// The player was not holding that weapon.
    NotHeld,
    /// The shot's number was not newer than that of the previous shot.
    Repeated,
    /// The server's bullet pool had no room for the shot.
    PoolFull,
    /// The rules had locked the player's firing.
    Locked,
}

impl Refusal {
    /// Every reason, in order of declaration, so that `reason as usize` is an index into this list.
    pub const ALL: &[Self] = &[
        Self::TooSoon,
        Self::Empty,
        Self::Dead,
        Self::NotHeld,
        Self::Repeated,
        Self::PoolFull,
        Self::Locked,
    ];

    /// The name that reports and metrics use for this reason.
    pub const fn name(self) -> &'static str {
        match self {
            Self::TooSoon => "too_soon",
            Self::Empty => "empty",
            Self::Dead => "dead",
            Self::NotHeld => "not_held",
            Self::Repeated => "repeated",
            Self::PoolFull => "pool_full",
            Self::Locked => "locked",
        }
    }
}
