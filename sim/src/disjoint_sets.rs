//! A union-find structure.

/// Disjoint sets of the numbers from 0 up to a count. The root of each set is its smallest member.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Puts each number in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// Returns the root of the set that holds `member`.
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges the sets that hold `a` and `b`.
    pub fn join(&mut self, a: u32, b: u32) {
        let a = self.root(a);
        let b = self.root(b);
        self.parents[a.max(b) as usize] = a.min(b);
    }
}
