//! One number from a whole grid, or from each line of it.

use rollwave_grid::{Axis, Location, Region};

use crate::expr::Kind;
use crate::{Expr, Field, Type, abs, max, round};

/// How a reduction combines two values. A NaN always comes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Their sum.
    Sum,
    /// The smaller.
    Min,
    /// The larger.
    Max,
}

impl Fold {
    /// The values are dealt in turn to this many running results, which are then combined in halves.
    pub const LANES: usize = 32;

    /// Each row of the grid is folded in pieces of this length, and the pieces' results likewise until one is left.
    /// Every backend keeps to this order, so sums agree to the bit.
    pub const PIECE: usize = 1024;

    /// The result for no values.
    pub fn identity(self) -> f64 {
        match self {
            Fold::Sum => 0.0,
            Fold::Min => f64::INFINITY,
            Fold::Max => f64::NEG_INFINITY,
        }
    }

    /// Folds one piece.
    #[inline]
    pub fn piece(self, values: &[f64]) -> f64 {
        match self {
            Fold::Sum => self.in_lanes(values, |a, b| a + b),
            Fold::Min => self.in_lanes(values, |a, b| if b < a || b.is_nan() { b } else { a }),
            Fold::Max => self.in_lanes(values, |a, b| if b > a || b.is_nan() { b } else { a }),
        }
    }

    #[inline(always)]
    fn in_lanes(self, values: &[f64], combine: impl Fn(f64, f64) -> f64) -> f64 {
        let mut lanes = [self.identity(); Fold::LANES];
        let (rounds, rest) = values.as_chunks::<{ Fold::LANES }>();
        for round in rounds {
            lanes = std::array::from_fn(|lane| combine(lanes[lane], round[lane]));
        }
        lanes.iter_mut().zip(rest).for_each(|(lane, &value)| *lane = combine(*lane, value));
        for half in [16, 8, 4, 2, 1] {
            (0..half).for_each(|lane| lanes[lane] = combine(lanes[lane], lanes[lane + half]));
        }
        lanes[0]
    }

    /// Folds the results of one or more pieces down to one value, using their memory as scratch.
    pub fn finish(self, mut pieces: &mut [f64]) -> f64 {
        loop {
            let count = pieces.len().div_ceil(Fold::PIECE);
            for number in 0..count {
                pieces[number] =
                    self.piece(&pieces[number * Fold::PIECE..pieces.len().min((number + 1) * Fold::PIECE)]);
            }
            pieces = &mut pieces[..count];
            if count == 1 {
                return pieces[0];
            }
        }
    }
}

/// A reduction within an expression, which has to be computed before the expression can be.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// How the values are combined.
    pub fold: Fold,
    /// The values, as `F64`.
    pub operand: Expr,
    /// If it is a sum along one axis alone, that axis.
    pub along: Option<Axis>,
    /// The scalar or the field from which the lowered expression reads the result.
    pub result: Field,
}

impl Reduction {
    /// The points whose values are combined.
    pub fn region(&self) -> Region {
        self.operand.grid().map_or(Region::ORIGIN, |grid| grid.points(self.operand.location(), self.operand.axes()))
    }

    /// A sum's result, from sums that do not round and so are the same in any order. It takes a second pass, for the
    /// largest value. Each value is cut into whole numbers, down to 64 bits below that.
    pub fn in_any_order(&self) -> Expr {
        const SMALLEST: f64 = f64::MIN_POSITIVE / f64::EPSILON;
        let count = self.along.map_or(self.region().len(), |axis| self.region().size()[axis]);
        let bits = 51_u32.saturating_sub(count.next_power_of_two().ilog2()).max(1);
        let (radix, largest) = (f64::from(bits).exp2(), max(abs(&self.operand).fold(Fold::Max), SMALLEST));
        let unit = (largest.reinterpret(Type::U64) & f64::INFINITY.to_bits()).reinterpret(Type::F64);
        let (mut rest, mut sums) = ((&self.operand * (1.0 / &unit)).rounded(), Vec::new());
        for _ in 0..64_u32.div_ceil(bits) {
            let whole = round(&rest * radix);
            sums.push(self.along.map_or_else(|| whole.fold(Fold::Sum), |axis| whole.sum_along(axis)));
            rest = rest * radix - whole;
        }
        unit * sums.into_iter().rfold(Expr::from(0.0), |lower, sum| (sum + lower) / radix)
    }
}

impl Expr {
    /// Combines the values at all points, along the axes on which they vary, in `f64` and with no weights.
    pub fn fold(&self, fold: Fold) -> Expr {
        let operand = self.cast(Type::F64);
        if self.axes().is_empty() { operand } else { Expr::node(Kind::Reduce(fold, None), Type::F64, vec![operand]) }
    }

    /// Adds up the values along `axis`, in `f64`, in order and with no weights. The result varies along the other axes.
    pub fn sum_along(&self, axis: Axis) -> Expr {
        match self.cast(Type::F64) {
            operand if !self.axes().contains(axis) => operand,
            operand if self.axes() == axis.into() => operand.fold(Fold::Sum),
            operand => Expr::node(Kind::Reduce(Fold::Sum, Some(axis)), Type::F64, vec![operand]),
        }
    }

    /// The reductions in this expression, without those nested in another.
    pub fn reductions(&self) -> Vec<Reduction> {
        let mut found = Vec::new();
        self.walk(|expr| {
            let Kind::Reduce(fold, along) = expr.node.kind else { return true };
            found.push(Reduction { fold, along, operand: expr.operand(0), result: expr.reduced_into() });
            false
        });
        found
    }

    pub(crate) fn reduced_into(&self) -> Field {
        let name = format!("(reduction {:032x})", self.node.id);
        let location = Location(self.node.location.map(Option::unwrap_or_default));
        match self.grid() {
            Some(grid) => Field::new(name, grid, location, self.axes()).with_type(Type::F64),
            None => Field::scalar(name),
        }
    }
}
