//! A plain bounding volume hierarchy and segment test. They share no code with the server's ray queries, so that a
//! fault in those cannot hide itself from the lab.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec3A};

const LEAF_TRIANGLES: usize = 4;
/// Boxes are enlarged by this much, so that rounding never excludes a triangle.
const BOX_MARGIN_M: f32 = 0.002;

struct Node {
    min: Vec3A,
    max: Vec3A,
    content: NodeContent,
}

enum NodeContent {
    Triangles(Range<usize>),
    /// The first child has the lower coordinates along `axis`.
    Children {
        axis: usize,
        children: [usize; 2],
    },
}

/// Triangles, sorted into a tree by repeated splits at the median.
pub(super) struct TriangleTree {
    triangles: Vec<[Vec3; 3]>,
    /// The root is last.
    nodes: Vec<Node>,
}

impl TriangleTree {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        let count = triangles.len();
        let mut tree = Self { triangles, nodes: Vec::new() };
        if count > 0 {
            tree.add_node(0..count);
        }
        tree
    }

    /// Builds the subtree of these triangles, and returns the index of its root.
    fn add_node(&mut self, range: Range<usize>) -> usize {
        let triangles = &mut self.triangles[range.clone()];
        let [min, max] = extremes(triangles.iter().flatten().copied());
        let content = if triangles.len() <= LEAF_TRIANGLES {
            NodeContent::Triangles(range)
        } else {
            let corner_sum = |[a, b, c]: &[Vec3; 3]| a + b + c;
            let [lowest, highest] = extremes(triangles.iter().map(corner_sum));
            let axis = (highest - lowest).max_position();
            let half = triangles.len() / 2;
            triangles
                .select_nth_unstable_by(half, |a, b| corner_sum(a)[axis].total_cmp(&corner_sum(b)[axis]));
            let middle = range.start + half;
            let children = [self.add_node(range.start..middle), self.add_node(middle..range.end)];
            NodeContent::Children { axis, children }
        };
        self.nodes.push(Node { min: (min - BOX_MARGIN_M).into(), max: (max + BOX_MARGIN_M).into(), content });
        self.nodes.len() - 1
    }

    /// Returns the corners of the triangle with an index that [`Self::blocker`] gave.
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle]
    }

    /// Returns the index of a triangle that the segment crosses. It is usually the one nearest to `from`.
    pub fn blocker(&self, from: Vec3, to: Vec3) -> Option<usize> {
        // A finite inverse avoids multiplying zero by infinity.
        let inverse = Vec3A::from(to - from).recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
        self.blocker_under(self.nodes.len().checked_sub(1)?, from, to, inverse)
    }

    fn blocker_under(&self, node: usize, from: Vec3, to: Vec3, inverse: Vec3A) -> Option<usize> {
        let node = &self.nodes[node];
        let at_min = (node.min - Vec3A::from(from)) * inverse;
        let at_max = (node.max - Vec3A::from(from)) * inverse;
        if at_min.min(at_max).max_element().max(0.0) > at_min.max(at_max).min_element().min(1.0) {
            return None;
        }
        match &node.content {
            NodeContent::Triangles(range) => {
                range.clone().find(|&triangle| crosses(self.triangles[triangle], from, to))
            }
            &NodeContent::Children { axis, children } => {
                let nearer = usize::from(inverse[axis] < 0.0);
                self.blocker_under(children[nearer], from, to, inverse)
                    .or_else(|| self.blocker_under(children[1 - nearer], from, to, inverse))
            }
        }
    }
}

fn extremes(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[min, max], point| [min.min(point), max.max(point)])
}

/// Whether the segment crosses the triangle, from either side. A segment through an edge crosses both of the triangles
/// that share it.
pub(super) fn crosses(corners: [Vec3; 3], from: Vec3, to: Vec3) -> bool {
    let origin = DVec3::from(from);
    let a = DVec3::from(corners[0]) - origin;
    let b = DVec3::from(corners[1]) - origin;
    let c = DVec3::from(corners[2]) - origin;
    let path = DVec3::from(to) - origin;
    // By Cramer's rule, the path is a sum of the three corners with these weights, each divided by `volume`. It
    // reaches the triangle if no weight is negative and they add up to at least 1.
    let volume = a.dot(b.cross(c));
    let weights =
        DVec3::new(path.dot(b.cross(c)), path.dot(c.cross(a)), path.dot(a.cross(b))) * volume.signum();
    volume != 0.0 && weights.min_element() >= 0.0 && weights.element_sum() >= volume.abs()
}

#[cfg(test)]
mod tests {
    use glam::vec3;
    use tickshot_sim::random::Random;

    use super::*;

    #[test]
    fn a_segment_crosses_a_triangle_only_inside_its_edges_and_between_its_ends() {
        let triangle = [vec3(0.0, 0.0, 5.0), vec3(2.0, 0.0, 5.0), vec3(0.0, 2.0, 5.0)];
        for (x, y, end_z, expected) in [
            (0.5, 0.5, 6.0, true),
            (1.0, 1.0, 6.0, true),
            (1.01, 1.0, 6.0, false),
            (-0.01, 1.0, 6.0, false),
            (1.0, -0.01, 6.0, false),
            (0.5, 0.5, 4.99, false),
            (0.5, 0.5, -6.0, false),
        ] {
            let ends = [vec3(x, y, 0.0), vec3(x, y, end_z)];
            assert_eq!(crosses(triangle, ends[0], ends[1]), expected, "{ends:?}");
            assert_eq!(crosses(triangle, ends[1], ends[0]), expected, "{ends:?}");
        }
    }

    #[test]
    fn the_tree_agrees_with_a_loop_over_all_triangles() {
        let mut random = Random::new(1);
        let mut point = |size_m: f32| Vec3::from([(); 3].map(|()| random.range(-size_m, size_m)));
        let mut triangles = Vec::new();
        for _ in 0..500 {
            let center = point(20.0);
            triangles.push([(); 3].map(|()| center + point(3.0)));
        }
        let tree = TriangleTree::new(triangles.clone());
        let mut blocked = 0;
        for case in 0..2_000 {
            let from = point(20.0);
            let to = from + point(25.0) * [Vec3::ONE, Vec3::X, vec3(0.0, 1.0, 1.0)][case % 3];
            let expected = triangles.iter().any(|&triangle| crosses(triangle, from, to));
            let found = tree.blocker(from, to).map(|triangle| crosses(tree.corners(triangle), from, to));
            assert_eq!(found, expected.then_some(true), "{from} to {to}");
            blocked += usize::from(expected);
        }
        assert!((200..1_800).contains(&blocked), "{blocked}");
    }
}
