//! A set of players, stored as one bit for each id.

use std::ops::{BitAnd, BitOr, Sub};

use crate::input::PlayerId;

const WORD_BITS: usize = u64::BITS as usize;

/// A set that can hold any [`PlayerId`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct PlayerSet([u64; 4]);

impl PlayerSet {
    /// The set with no player in it.
    pub const EMPTY: Self = Self([0; 4]);

    /// Whether `player` is in the set.
    #[inline]
    pub fn contains(&self, player: PlayerId) -> bool {
        self.0[player.index() / WORD_BITS] >> (player.index() % WORD_BITS) & 1 != 0
    }

    /// Adds `player`.
    #[inline]
    pub fn insert(&mut self, player: PlayerId) {
        self.0[player.index() / WORD_BITS] |= 1 << (player.index() % WORD_BITS);
    }

    /// Removes `player`.
    #[inline]
    pub fn remove(&mut self, player: PlayerId) {
        self.0[player.index() / WORD_BITS] &= !(1 << (player.index() % WORD_BITS));
    }

    /// Whether the set has no player in it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    /// The number of players in the set.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Iterates over the players in order of id.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = PlayerId> + use<> {
        let mut words = self.0;
        let mut index = 0;
        std::iter::from_fn(move || {
            while *words.get(index)? == 0 {
                index += 1;
            }
            let bit = words[index].trailing_zeros() as usize;
            words[index] &= words[index] - 1;
            Some(PlayerId((index * WORD_BITS + bit) as u8))
        })
    }

    #[inline]
    fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| operation(self.0[index], other.0[index])))
    }
}

/// The union of two sets.
impl BitOr for PlayerSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.combine(other, |own, other| own | other)
    }
}

/// The intersection of two sets.
impl BitAnd for PlayerSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |own, other| own & other)
    }
}

/// The players who are in the first set and not in the second.
impl Sub for PlayerSet {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, |own, other| own & !other)
    }
}

impl FromIterator<PlayerId> for PlayerSet {
    fn from_iter<I: IntoIterator<Item = PlayerId>>(players: I) -> Self {
        let mut set = Self::EMPTY;
        for player in players {
            set.insert(player);
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::random::Random;

    #[test]
    fn set_operations_agree_with_the_standard_set() {
        let mut random = Random::new(1);
        for case in 0..200 {
            let mut ids = || (0..case % 90).map(|_| random.range(0.0, 256.0) as u8).collect::<BTreeSet<_>>();
            let first = ids();
            let second = ids();
            let set = |ids: &BTreeSet<u8>| ids.iter().map(|&id| PlayerId(id)).collect::<PlayerSet>();
            let listed = |set: PlayerSet| set.iter().map(|player| player.0).collect::<BTreeSet<_>>();
            assert_eq!(set(&first).len(), first.len());
            assert_eq!(listed(set(&first) | set(&second)), &first | &second);
            assert_eq!(listed(set(&first) & set(&second)), &first & &second);
            assert_eq!(listed(set(&first) - set(&second)), &first - &second);
        }
    }
}
