//! Makes edges that nearly match into edges that match exactly: welds close vertices, and splits T-junctions.

use glam::Vec3;

use super::edges::{Groups, HalfEdge, IndexedMesh};
use super::tolerance_m;
use super::vertex_table::{RepeatFilter, VertexTable};
use crate::disjoint_sets::DisjointSets;

/// The cell size of the grid in which close vertices are looked for. It is over twice the largest tolerance.
const CELL_M: f32 = 0.04;
/// At one vertex, each edge is compared with this many of the following edges.
const MAX_NEIGHBOURS: usize = 32;
/// How many vertices may be tried as splits of a line's edges, on average for each edge. A crack needs two at
/// most, and the limit keeps the work proportional to the mesh if many edges overlap.
const SPLITS_PER_EDGE: usize = 16;

/// Returns `edges` with their ends welded, and split wherever an edge that runs along one of them ends.
pub(super) fn close_cracks(mesh: &IndexedMesh, mut edges: Vec<HalfEdge>) -> Vec<HalfEdge> {
    weld(mesh, &mut edges);

    // A line is a set of collinear edges that are connected by their ends. Both sides of a crack are one
    // line.
    let ends = edges.iter().zip(0..).flat_map(|(edge, index)| [(edge.from, index), (edge.to, index)]);
    let mut lines = DisjointSets::new(edges.len());
    let mut is_in_line = vec![false; edges.len()];
    for at_vertex in Groups::<u32>::new(mesh.positions.len(), ends).iter() {
        for (index, &a) in at_vertex.iter().enumerate() {
            for &b in at_vertex[index + 1..].iter().take(MAX_NEIGHBOURS) {
                if are_collinear(mesh.ends(&edges[a as usize]), mesh.ends(&edges[b as usize])) {
                    lines.join(a, b);
                    is_in_line[a as usize] = true;
                    is_in_line[b as usize] = true;
                }
            }
        }
    }

    let mut by_line = Vec::new();
    let mut index = 0;
    edges.retain(|edge| {
        let is_alone = !is_in_line[index as usize];
        if !is_alone {
            by_line.push((lines.root(index), *edge));
        }
        index += 1;
        is_alone
    });
    by_line.sort_by_key(|&(line, _)| line);
    let mut line = Vec::new();
    for members in by_line.chunk_by(|a, b| a.0 == b.0) {
        line.clear();
        line.extend(members.iter().map(|&(_, edge)| edge));
        split_line(mesh, &line, &mut edges);
    }
    edges
}

/// Moves each end of an edge to an earlier end within the tolerance, if any, and drops the edges that
/// collapse.
fn weld(mesh: &IndexedMesh, edges: &mut Vec<HalfEdge>) {
    let mut is_end = vec![false; mesh.positions.len()];
    for edge in edges.iter() {
        is_end[edge.from as usize] = true;
        is_end[edge.to as usize] = true;
    }
    let mut cells = Vec::new();
    for (&position, vertex) in mesh.positions.iter().zip(0_u32..) {
        if is_end[vertex as usize] {
            for_each_cell_near(position, |cell| cells.push((RepeatFilter::hash(cell), vertex)));
        }
    }

    // Two close vertices have a cell in common, so a vertex that shares none of its cells needs no search.
    let mut filter = RepeatFilter::new(cells.len());
    for &(cell, _) in &cells {
        filter.add(cell);
    }
    let mut vertices: Vec<u32> =
        cells.into_iter().filter(|&(cell, _)| filter.may_repeat(cell)).map(|(_, vertex)| vertex).collect();
    vertices.dedup();

    let mut table = VertexTable::new(vertices.len());
    // The mesh's number for each vertex in the table.
    let mut kept = Vec::new();
    let mut welded: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    for vertex in vertices {
        let position = mesh.positions[vertex as usize];
        let is_close = |other: Vec3| other.distance(position) <= tolerance_m(position);
        let mut neighbour = None;
        for_each_cell_near(position, |cell| neighbour = neighbour.or_else(|| table.find(cell, is_close)));
        if let Some(index) = neighbour {
            welded[vertex as usize] = kept[index as usize];
        } else {
            table.insert(cell_of(position), position);
            kept.push(vertex);
        }
    }
    edges.retain_mut(|edge| {
        edge.from = welded[edge.from as usize];
        edge.to = welded[edge.to as usize];
        edge.from != edge.to
    });
}

fn cell_of(point: Vec3) -> [u32; 3] {
    // The offset makes every coordinate positive, so that truncation rounds down. The extra half cell puts
    // whole-number coordinates well inside a cell, so that most searches look at one cell only.
    (point * (1.0 / CELL_M) + 262_144.5).to_array().map(|index| index as i32 as u32)
}

/// Visits the cells that have a point within the tolerance of `position`.
fn for_each_cell_near(position: Vec3, mut visit: impl FnMut([u32; 3])) {
    let low = cell_of(position - tolerance_m(position));
    let high = cell_of(position + tolerance_m(position));
    if low == high {
        return visit(low);
    }
    for x in low[0]..=high[0] {
        for y in low[1]..=high[1] {
            for z in low[2]..=high[2] {
                visit([x, y, z]);
            }
        }
    }
}

fn are_collinear(a: [Vec3; 2], b: [Vec3; 2]) -> bool {
    let is_a_longer = a[0].distance_squared(a[1]) > b[0].distance_squared(b[1]);
    let (long, short) = if is_a_longer { (a, b) } else { (b, a) };
    is_on_line(long, short[0]) && is_on_line(long, short[1])
}

fn is_on_line([from, to]: [Vec3; 2], point: Vec3) -> bool {
    let path = to - from;
    let tolerance_m = tolerance_m(point);
    (point - from).cross(path).length_squared() <= tolerance_m * tolerance_m * path.length_squared()
}

/// Adds the edges of one line to `split`, each cut at the line's vertices that lie on it.
fn split_line(mesh: &IndexedMesh, line: &[HalfEdge], split: &mut Vec<HalfEdge>) {
    let [from, to] = mesh.ends(&line[0]);
    let axis = (to - from).abs().max_position();
    let coordinate = |vertex: u32| mesh.positions[vertex as usize][axis];
    let mut vertices: Vec<u32> = line.iter().flat_map(|edge| [edge.from, edge.to]).collect();
    vertices.sort_unstable_by(|&a, &b| coordinate(a).total_cmp(&coordinate(b)).then(a.cmp(&b)));
    vertices.dedup();

    let mut budget = SPLITS_PER_EDGE * line.len();
    for edge in line {
        let is_rising = coordinate(edge.from) < coordinate(edge.to);
        let (mut start, end) = if is_rising { (edge.from, edge.to) } else { (edge.to, edge.from) };
        let mut add = |low, high| {
            let (from, to) = if is_rising { (low, high) } else { (high, low) };
            split.push(HalfEdge { from, to, ..*edge });
        };
        let first = vertices.partition_point(|&vertex| coordinate(vertex) <= coordinate(start));
        let between = vertices[first..].iter().take_while(|&&vertex| coordinate(vertex) < coordinate(end));
        for &vertex in between.take(budget) {
            budget -= 1;
            if is_on_line(mesh.ends(edge), mesh.positions[vertex as usize]) {
                add(start, vertex);
                start = vertex;
            }
        }
        add(start, end);
    }
}
