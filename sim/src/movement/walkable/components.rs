//! The strongly connected components of the walkable area, found by Tarjan's algorithm. Within one component, a
//! player can get from any place to any other.

use super::WalkableArea;

const UNSET: u32 = u32::MAX;

/// The components of an area. A link never leads to a component with a higher number.
pub(in crate::movement) struct Components {
    /// The component of each place.
    pub of_place: Vec<u32>,
    /// The places, grouped by component.
    members: Vec<u32>,
    /// Where each component ends in `members`.
    ends: Vec<usize>,
}

impl Components {
    pub fn new(area: &WalkableArea) -> Self {
        let count = area.places.len();
        let mut found = Self { of_place: vec![UNSET; count], members: Vec::new(), ends: Vec::new() };
        // The stack holds the places that have no component yet. A place's low link is the lowest position on that
        // stack that it is known to reach.
        let mut stack = Vec::new();
        let mut low_links = vec![UNSET; count];
        // Each entry is a place, its position on the stack, and the next direction to follow.
        let mut path: Vec<(u32, u32, usize)> = Vec::new();
        for root in area.indices() {
            if low_links[root as usize] == UNSET {
                path.push((root, 0, 0));
            }
            while let Some((index, position, direction)) = path.pop() {
                if low_links[index as usize] == UNSET {
                    low_links[index as usize] = position;
                    stack.push(index);
                }
                let Some(link) = area.place(index).links.get(direction) else {
                    if low_links[index as usize] == position {
                        found.add(stack.drain(position as usize..));
                    }
                    continue;
                };
                if let Some(link) = link {
                    let to = link.to as usize;
                    if low_links[to] == UNSET {
                        // This link is looked at again when the search returns from it.
                        path.push((index, position, direction));
                        path.push((link.to, stack.len() as u32, 0));
                        continue;
                    }
                    if found.of_place[to] == UNSET {
                        low_links[index as usize] = low_links[index as usize].min(low_links[to]);
                    }
                }
                path.push((index, position, direction + 1));
            }
        }
        found
    }

    /// The places of each component, in the order of the components' numbers.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> + '_ {
        (0..self.ends.len() as u32).map(|component| self.members(component))
    }

    pub fn members(&self, component: u32) -> &[u32] {
        let component = component as usize;
        let start = if component == 0 { 0 } else { self.ends[component - 1] };
        &self.members[start..self.ends[component]]
    }

    /// Returns, for each component, the largest one that can be reached from it. That may be itself.
    pub fn largest_reachable(&self, area: &WalkableArea) -> Vec<u32> {
        let mut largest: Vec<u32> = Vec::with_capacity(self.ends.len());
        for (members, component) in self.iter().zip(0..) {
            let mut best = component;
            for link in members.iter().flat_map(|&index| area.place(index).links).flatten() {
                if let Some(&other) = largest.get(self.of_place[link.to as usize] as usize)
                    && self.members(other).len() > self.members(best).len()
                {
                    best = other;
                }
            }
            largest.push(best);
        }
        largest
    }

    fn add(&mut self, places: impl Iterator<Item = u32>) {
        for index in places {
            self.of_place[index as usize] = self.ends.len() as u32;
            self.members.push(index);
        }
        self.ends.push(self.members.len());
    }
}
