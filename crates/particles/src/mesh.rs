//! Between particles and the fields of the grid, with linear weights.

use itertools::Itertools;
use rollwave_expr::{Expr, Field, OnGrid, Type, clamp, floor, modulo, round, select};
use rollwave_grid::{Axis, Grid, Line, Stagger};
use rollwave_stencil::Loop;
use xxhash_rust::xxh3::xxh3_64;

use crate::Vector;
use crate::store::list_of;

/// The index that a position `x` has among the points of `line` with some `stagger`, with its fraction. It is kept within the line.
fn index_along(line: &Line, stagger: Stagger, x: &Expr) -> Expr {
    let (range, cells) = (line.range(), line.cells() as u32);
    let x = &match line.is_periodic() {
        true => range.start + modulo(x - range.start, line.length()),
        false => clamp(x, range.start, range.end),
    };
    let is_centred = stagger == Stagger::Centre;
    if line.uniform_width().is_some() {
        return (x - range.start) * (f64::from(cells) / line.length()) - if is_centred { 0.5 } else { 0.0 };
    }
    // Centres need a ghost at each end to cover the line.
    let (first, gaps) = (-i64::from(is_centred), cells + u32::from(is_centred));
    let points = Vec::from_iter((first..=cells.into()).map(|index| line.position(stagger.place(index))));
    let (name, list) = (format!("(points {:016x})", xxh3_64(bytemuck::cast_slice(&points))), list_of(points.len()));
    let table = Field::given(name, &list.expect("a stretched line is short"), move |_| Ok(points.clone()));
    let gap = (0..=gaps.ilog2()).rev().fold(Expr::from(0_u32), |gap, power| {
        let further = &gap + (1_u32 << power);
        select(further.lt(gaps) & table.gather([&further]).le(x), further, gap)
    });
    let [low, high] = [&gap, &(&gap + 1_u32)].map(|point| table.gather([point]));
    gap.cast(Type::Real) + first as f64 + (x - &low) / (high - low)
}

/// The indices of the cell of `grid` around a `position`, or of the nearest.
pub fn cell_of(grid: &Grid, position: &Vector) -> Vec<Expr> {
    let index = |axis: Axis| {
        clamp(index_along(grid.line(axis), Stagger::Face, &position[axis]), 0.0, grid.line(axis).cells() as f64 - 1.0)
    };
    grid.axes().map(|axis| index(axis).cast(Type::U32)).collect()
}

/// The points of `field` around a `position`, each with its weight.
fn corners(field: &Field, position: &Vector) -> impl Iterator<Item = (Vec<Expr>, Expr)> {
    let ends = |axis: Axis| {
        let (line, stagger) = (field.grid().expect("it spans an axis").line(axis), field.location().along(axis));
        let (place, points) = (index_along(line, stagger, &position[axis]), line.points(stagger) as f64);
        let (below, part) = (floor(&place), &place - floor(&place));
        let index =
            |point: Expr| if line.is_periodic() { modulo(point, points) } else { clamp(point, 0.0, points - 1.0) };
        [(index(below.clone()).cast(Type::U32), 1.0 - &part), (index(below + 1.0).cast(Type::U32), part)]
    };
    Vec::from_iter(field.axes().iter().map(ends)).into_iter().multi_cartesian_product().map(|corner| {
        let (indices, weights): (Vec<Expr>, Vec<Expr>) = corner.into_iter().unzip();
        (indices, weights.into_iter().fold(1.0.into(), |product: Expr, weight| product * weight))
    })
}

/// The value of `field` at a `position`. Beyond its last point before a side it is level.
pub fn interpolate(field: &Field, position: &Vector) -> Expr {
    corners(field, position).map(|(indices, weight)| weight * field.gather(indices)).sum()
}

/// Sums at the cells of a grid. They are kept as whole numbers of some unit, so they are the same in any order.
#[derive(Clone, Debug)]
pub struct Tally {
    /// Those numbers, with their sign in two's complement. Set it to `0_u64` to start afresh.
    pub field: Field,
    unit: f64,
}

/// Adding this to a whole number of up to 2^51, of either sign, adds that to its bits.
const MIDDLE: f64 = (3_u64 << 51) as f64;

impl Tally {
    /// A tally in some `unit`. One amount may be up to 2^51 of those, and a sum up to 2^63.
    pub fn new(name: &str, grid: &Grid, unit: f64) -> Tally {
        Tally { field: grid.field(name).with_type(Type::U64), unit }
    }

    /// In each turn of a loop in which `condition` holds, adds an `amount` to the `cell` with some indices.
    pub fn add(&self, each: &mut Loop, condition: &Expr, cell: &[Expr], amount: impl Into<Expr>) {
        let units = round(amount.into().cast(Type::F64) / self.unit);
        each.add(condition, &self.field, cell, (units + MIDDLE).reinterpret(Type::U64) - MIDDLE.to_bits());
    }

    /// Likewise shares it among the cells around a `position`, by the weights of [`interpolate`].
    pub fn deposit(&self, each: &mut Loop, condition: &Expr, position: &Vector, amount: &Expr) {
        corners(&self.field, position).for_each(|(cell, weight)| self.add(each, condition, &cell, weight * amount));
    }

    /// The sum in each cell, in `f64`.
    pub fn sum(&self) -> Expr {
        let is_negative = (&self.field >> 63).cast(Type::Bool);
        self.unit * select(is_negative, -(!&self.field + 1_u64).cast(Type::F64), self.field.cast(Type::F64))
    }
}
