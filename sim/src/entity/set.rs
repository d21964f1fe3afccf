//! A set of entities, stored as one bit for each index.

use std::ops::{BitAnd, BitOr, Sub};

use super::INDEX_LIMIT;

const WORD_BITS: usize = u64::BITS as usize;

/// A set of entity indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntitySet([u64; INDEX_LIMIT / WORD_BITS]);

impl Default for EntitySet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl EntitySet {
    /// The set with no entity in it.
    pub const EMPTY: Self = Self([0; INDEX_LIMIT / WORD_BITS]);

    /// Whether `index` is in the set.
    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / WORD_BITS).is_some_and(|word| word >> (index % WORD_BITS) & 1 != 0)
    }

    /// Adds or removes `index`, which must be below [`INDEX_LIMIT`].
    #[inline]
    pub fn set(&mut self, index: usize, is_in: bool) {
        let word = &mut self.0[index / WORD_BITS];
        *word = *word & !(1 << (index % WORD_BITS)) | u64::from(is_in) << (index % WORD_BITS);
    }

    /// Adds `index`.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.set(index, true);
    }

    /// Removes `index`.
    #[inline]
    pub fn remove(&mut self, index: usize) {
        self.set(index, false);
    }

    /// Whether the set has no entity in it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The number of entities in the set.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// Iterates over the indices in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        let mut words = self.0.iter();
        let mut bits = 0;
        let mut end = 0;
        std::iter::from_fn(move || {
            while bits == 0 {
                bits = *words.next()?;
                end += WORD_BITS;
            }
            let index = end - WORD_BITS + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(index)
        })
    }

    #[inline]
    fn combine(mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = operation(*own, other);
        }
        self
    }
}

/// The union of two sets.
impl BitOr for EntitySet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.combine(&other, |own, other| own | other)
    }
}

/// The intersection of two sets.
impl BitAnd for EntitySet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.combine(&other, |own, other| own & other)
    }
}

/// The entities that are in the first set and not in the second.
impl Sub for EntitySet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(&other, |own, other| own & !other)
    }
}

impl FromIterator<usize> for EntitySet {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Self {
        let mut set = Self::EMPTY;
        for index in indices {
            set.insert(index);
        }
        set
    }
}
