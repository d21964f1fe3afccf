//! The three properties of a surface: whether it blocks players, meets bullets and blocks sight.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

/// A set of the things that a surface blocks. Combine them with `|`.
///
/// A query that takes a set finds the surfaces that block at least one of its members.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Blocks(u8);

impl Blocks {
    /// Nothing, as with foliage.
    pub const NONE: Self = Self(0);
    /// Players collide with the surface, and can stand on it.
    pub const PLAYERS: Self = Self(1);
    /// Bullets meet the surface. Its material decides whether they get through.
    pub const BULLETS: Self = Self(2);
    /// Players cannot see through the surface.
    pub const SIGHT: Self = Self(4);
    /// All three, as with a wall.
    pub const ALL: Self = Self(7);

    /// The set as a number, in which players are 1, bullets 2 and sight 4.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// The inverse of [`Self::bits`]. Returns `None` if any other bit is set.
    pub const fn from_bits(bits: u8) -> Option<Self> {
        if bits <= Self::ALL.0 { Some(Self(bits)) } else { None }
    }

    /// Whether every member of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether any member of `other` is in this set.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// This set and the members of `other`. It is `|` for constants.
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// This set without the members of `other`.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Blocks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitOrAssign for Blocks {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.with(other);
    }
}

impl BitAnd for Blocks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl From<Blocks> for u8 {
    fn from(blocks: Blocks) -> Self {
        blocks.0
    }
}

impl TryFrom<u8> for Blocks {
    type Error = &'static str;

    fn try_from(bits: u8) -> Result<Self, Self::Error> {
        Self::from_bits(bits).ok_or("a surface has only three properties")
    }
}

/// Lists the members in words, such as `players and bullets`, or `nothing`.
impl fmt::Display for Blocks {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self.0 {
            0 => "nothing",
            1 => "players",
            2 => "bullets",
            3 => "players and bullets",
            4 => "sight",
            5 => "players and sight",
            6 => "bullets and sight",
            _ => "players, bullets and sight",
        })
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Blocks({self})")
    }
}

/// A change to what a surface's material blocks. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockOverride {
    /// What the surface blocks whatever its material is. This wins over `clear`.
    pub set: Blocks,
    /// What the surface lets through whatever its material is.
    pub clear: Blocks,
}

impl BlockOverride {
    /// Changes nothing.
    pub const NONE: Self = Self { set: Blocks::NONE, clear: Blocks::NONE };
    /// Makes a player clip or a collision hull. Such a surface only shapes movement, and is not drawn.
    pub const COLLISION_ONLY: Self = Self::exactly(Blocks::PLAYERS);

    /// The override that gives `blocks` whatever the material is.
    pub const fn exactly(blocks: Blocks) -> Self {
        Self { set: blocks, clear: Blocks::ALL.without(blocks) }
    }

    /// Applies the change to `blocks`.
    pub const fn apply(self, blocks: Blocks) -> Blocks {
        blocks.without(self.clear).with(self.set)
    }

    /// The one override that has the effect of this one followed by `later`.
    #[must_use]
    pub const fn followed_by(self, later: Self) -> Self {
        let set = later.apply(self.set);
        Self { set, clear: self.clear.with(later.clear).without(set) }
    }
}
