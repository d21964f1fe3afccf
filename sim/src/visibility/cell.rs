//! A convex set of rays in a shaft, and the linear program that finds the ray farthest from its boundaries.
//!
//! Every ray in a shaft is a weighted sum of the sixteen rays between its corners. The distance at which a ray passes
//! an edge is linear in those weights, so a constraint is just that distance for each of the sixteen.
//!
//! The program minimises the sum of the weights, while every constraint's weighted sum is at least 1. The least
//! distance from the resulting ray to any boundary is then one over that sum. It is solved by the dual simplex
//! method, so a new constraint costs only a pivot or two, and each row of the tableau is two SIMD vectors.

use arrayvec::ArrayVec;
use glam::Vec4;

use crate::simd::{LANES, Lanes};

/// The number of rays between the four corners of one outline and the four of another.
pub(super) const CORNER_RAYS: usize = 2 * LANES;
pub(super) const MAX_CONSTRAINTS: usize = 40;
const MAX_PIVOTS: usize = 24;
/// This is added to each reduced cost. Of the columns that tie, the one with the largest pivot then wins.
const TIE_BREAK: f32 = 1e-4;
/// A row that is violated by less than this counts as satisfied.
const TOLERANCE: f32 = 0.01;
/// Stands for any slack variable, where a weight has the index of its corner ray.
const SLACK: u8 = CORNER_RAYS as u8;

/// One value for each corner ray. Ray `4 * i + j` joins corner `i` of one outline to corner `j` of the other.
pub(super) type PerRay = [[f32; LANES]; 2];

const COLUMNS: PerRay = [[0., 1., 2., 3., 4., 5., 6., 7.], [8., 9., 10., 11., 12., 13., 14., 15.]];

/// A row of the tableau, which gives a basic variable as a linear function of the non-basic ones.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Row {
    coefficients: PerRay,
    value: f32,
    variable: u8,
}

/// The rays of a shaft that satisfy some constraints, held as a simplex tableau.
pub(super) struct Cell {
    rows: ArrayVec<Row, MAX_CONSTRAINTS>,
    objective: Row,
    /// The non-basic variable in each column.
    columns: [u8; CORNER_RAYS],
}

pub(super) enum Solution {
    /// No ray clears every boundary by the required distance.
    Empty,
    /// [`Cell::corner_weights`] gives the best ray.
    Found,
    /// The pivots did not converge.
    Unknown,
}

impl Cell {
    /// The whole shaft.
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            rows: ArrayVec::new(),
            objective: Row { coefficients: [[1.0; LANES]; 2], value: 0.0, variable: SLACK },
            columns: std::array::from_fn(|ray| ray as u8),
        }
    }

    /// The least distance from the solution's ray to a boundary.
    pub fn clearance_m(&self) -> f32 {
        1.0 / self.objective.value
    }

    /// Returns the constraint that the weighted sum of `distances_m` is positive, in terms of this cell's tableau.
    #[inline(always)]
    pub fn constraint<L: Lanes>(&self, distances_m: &PerRay) -> Row {
        // The second half is for the slack variables, whose distance is zero.
        let mut by_variable = [0.0; 2 * CORNER_RAYS];
        by_variable[..CORNER_RAYS].copy_from_slice(distances_m.as_flattened());
        let mut by_column = [[0.0; LANES]; 2];
        for (coefficient, &variable) in by_column.as_flattened_mut().iter_mut().zip(&self.columns) {
            *coefficient = by_variable[usize::from(variable) % (2 * CORNER_RAYS)];
        }
        let mut low = L::load(&by_column[0]);
        let mut high = L::load(&by_column[1]);
        let mut value = 0.0;
        for row in &self.rows {
            let factor = by_variable[usize::from(row.variable) % (2 * CORNER_RAYS)];
            low = low + L::load(&row.coefficients[0]) * L::splat(factor);
            high = high + L::load(&row.coefficients[1]) * L::splat(factor);
            value += row.value * factor;
        }
        Row { coefficients: [low.to_array(), high.to_array()], value: value - 1.0, variable: SLACK }
    }

    /// Keeps only the rays that are on the other side of `constraint`.
    #[inline(always)]
    pub fn exclude<L: Lanes>(&mut self, constraint: &Row) {
        let coefficients = negated::<L>(&constraint.coefficients);
        self.rows.push(Row { coefficients, value: -constraint.value - 2.0, variable: SLACK });
    }

    /// Becomes the part of `parent` that satisfies `constraint`, and solves it.
    #[inline(always)]
    pub fn solve_from<L: Lanes>(
        &mut self,
        parent: &Self,
        constraint: &Row,
        min_clearance_m: f32,
    ) -> Solution {
        // Most cells are shown to be empty by their first pivot, so that one is chosen before the tableau is copied.
        let max_objective = 1.0 / min_clearance_m;
        let (entering, ratio) = parent.ratio_test::<L>(constraint);
        if parent.objective.value - constraint.value * ratio > max_objective {
            return Solution::Empty;
        }
        self.rows.clear();
        for row in &parent.rows {
            self.rows.push(*row);
        }
        self.rows.push(*constraint);
        self.objective = parent.objective;
        self.columns = parent.columns;
        if constraint.value < -TOLERANCE {
            self.pivot::<L>(parent.rows.len(), entering);
        }
        self.solve::<L>(min_clearance_m)
    }

    /// Adds a constraint to a cell that has not been solved yet.
    #[inline(always)]
    pub fn add(&mut self, distances_m: PerRay) {
        self.rows.push(Row { coefficients: distances_m, value: -1.0, variable: SLACK });
    }

    /// Looks for the ray that is farthest from every boundary. The cell counts as empty if that distance is less than
    /// `min_clearance_m`.
    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, min_clearance_m: f32) -> Solution {
        let max_objective = 1.0 / min_clearance_m;
        for _ in 0..MAX_PIVOTS {
            let mut leaving = 0;
            let mut lowest = 0.0;
            for (index, row) in self.rows.iter().enumerate() {
                if row.value < lowest {
                    lowest = row.value;
                    leaving = index;
                }
            }
            if lowest > -TOLERANCE {
                return Solution::Found;
            }
            let (entering, ratio) = self.ratio_test::<L>(&self.rows[leaving]);
            if self.objective.value - lowest * ratio > max_objective {
                return Solution::Empty;
            }
            self.pivot::<L>(leaving, entering);
        }
        Solution::Unknown
    }

    /// The solution's weights on the four corners of each outline. Each four add up to 1.
    #[inline(always)]
    pub fn corner_weights(&self) -> [Vec4; 2] {
        let mut weights = [Vec4::ZERO; 2];
        for row in &self.rows {
            let ray = usize::from(row.variable);
            let weight = if row.variable == SLACK { 0.0 } else { row.value.max(0.0) };
            weights[0] += Vec4::AXES[ray / 4 % 4] * weight;
            weights[1] += Vec4::AXES[ray % 4] * weight;
        }
        let scale = weights[0].element_sum().recip();
        [weights[0] * scale, weights[1] * scale]
    }

    /// Returns the column that raises `row` at the least cost, and that cost for each unit.
    #[inline(always)]
    fn ratio_test<L: Lanes>(&self, row: &Row) -> (usize, f32) {
        let mut ratios = [[0.0; LANES]; 2];
        for (half, ratios) in ratios.iter_mut().enumerate() {
            let gains = L::load(&row.coefficients[half]).max(L::splat(1e-12));
            let costs = L::load(&self.objective.coefficients[half]).max(L::splat(0.0)) + L::splat(TIE_BREAK);
            *ratios = (costs / gains).to_array();
        }
        // The ratios are positive, so their bits sort as they do. The low bits carry the column.
        let mut least = u32::MAX;
        for (column, ratio) in ratios.as_flattened().iter().enumerate() {
            least = least.min(ratio.to_bits() & !15 | column as u32);
        }
        (least as usize % CORNER_RAYS, f32::from_bits(least))
    }

    /// Exchanges the basic variable of row `leaving` with the variable of column `entering`.
    #[inline(always)]
    fn pivot<L: Lanes>(&mut self, leaving: usize, entering: usize) {
        let old = self.rows[leaving];
        let scale = -1.0 / old.coefficients.as_flattened()[entering];
        let mut new = Row {
            coefficients: old.coefficients,
            value: old.value * scale,
            variable: self.columns[entering],
        };
        let mut others = [L::splat(0.0); 2];
        for half in 0..2 {
            others[half] = L::splat(0.5).lt((L::load(&COLUMNS[half]) - L::splat(entering as f32)).abs());
            let negated = others[half].select(L::load(&old.coefficients[half]), L::splat(-1.0));
            new.coefficients[half] = (negated * L::splat(scale)).to_array();
        }
        self.objective.substitute(entering, &new, others);
        for row in &mut self.rows {
            row.substitute(entering, &new, others);
        }
        self.rows[leaving] = new;
        self.columns[entering] = old.variable;
    }
}

#[inline(always)]
pub(super) fn negated<L: Lanes>([low, high]: &PerRay) -> PerRay {
    [(L::splat(0.0) - L::load(low)).to_array(), (L::splat(0.0) - L::load(high)).to_array()]
}

impl Row {
    /// Replaces the variable in `column` by `definition`. `others` masks all the other columns.
    #[inline(always)]
    fn substitute<L: Lanes>(&mut self, column: usize, definition: &Self, others: [L; 2]) {
        let factor = self.coefficients.as_flattened()[column];
        for (half, others) in others.into_iter().enumerate() {
            let added = L::load(&definition.coefficients[half]) * L::splat(factor);
            self.coefficients[half] = ((L::load(&self.coefficients[half]) & others) + added).to_array();
        }
        self.value += definition.value * factor;
    }
}
