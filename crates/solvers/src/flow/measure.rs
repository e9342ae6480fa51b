//! Means, integrals and extremes over the fluid, and over what it touches.
//!
//! A body's wall is met where the link between two neighbouring points goes from the fluid into it.

use rollwave_expr::{Expr, Fold, OnGrid, abs, max, min, rarely, select};
use rollwave_grid::{Axis, Location, Side, Stagger};
use rollwave_stencil::operators::{difference, mean, on_side, relocate};

use super::{Bodies, Surface, beside, is_zero};

/// Values, each with the weight that it has in a mean. They count only where that is above zero.
struct Weighted {
    values: Expr,
    weights: Expr,
}

impl Weighted {
    fn sum(&self) -> Expr {
        mean(select(self.weights.gt(0.0), &self.weights * &self.values, 0.0))
    }
}

impl Bodies {
    /// The part of the cell around each point of `location` that is fluid.
    pub fn fluid_part(&self, location: Location) -> Expr {
        match self.list.is_empty() {
            true => 1.0.into(),
            false => relocate(self.open_part(Location::CENTRE, self.grid.axes()), location),
        }
    }

    /// The integral of `f` over the fluid, or `over` a surface. On a side, it is interpolated to `order`.
    pub fn integral(&self, f: &Expr, over: Option<Surface>, order: usize) -> Expr {
        let axes =
            if let Some(Surface::Side(side)) = over { self.grid.span().without(side.axis()) } else { self.grid.span() };
        self.grid.measure(axes) * self.parts(f, over, order).iter().map(Weighted::sum).sum::<Expr>()
    }

    /// Its mean likewise, weighted by volume or by area.
    pub fn mean(&self, f: &Expr, over: Option<Surface>, order: usize) -> Expr {
        let parts = self.parts(f, over, order);
        parts.iter().map(Weighted::sum).sum::<Expr>() / parts.iter().map(|part| mean(&part.weights)).sum::<Expr>()
    }

    /// Its least value likewise, or its greatest.
    pub fn extreme(&self, fold: Fold, f: &Expr, over: Option<Surface>, order: usize) -> Expr {
        let least = if over.is_none() { 0.5 } else { 0.0 };
        let own = |part: Weighted| select(part.weights.gt(least), part.values, fold.identity()).fold(fold);
        let combine = |one, other| if fold == Fold::Min { min(one, other) } else { max(one, other) };
        self.parts(f, over, order).into_iter().map(own).reduce(combine).expect("a grid has an axis")
    }

    fn parts(&self, f: &Expr, over: Option<Surface>, order: usize) -> Vec<Weighted> {
        match over {
            None => vec![Weighted { values: f.clone(), weights: self.fluid_part(f.location()) }],
            Some(Surface::Side(side)) => {
                vec![Weighted { values: on_side(f, side, order), weights: self.wetted(side, f.location()) }]
            }
            Some(Surface::Body(body)) => self.grid.axes().map(|axis| self.on_links(f, body, axis)).collect(),
        }
    }

    fn wetted(&self, side: Side, location: Location) -> Expr {
        beside(&self.grid, &self.fluid_part(location.with(side.axis(), Stagger::Centre)), side)
    }

    /// `f` where the links along `axis` meet a wall. What it reads is carried on from the fluid, and not its result, which
    /// may have a kink at the wall. The wall's area is shared among the axes as the squares of its normal are.
    fn on_links(&self, f: &Expr, body: usize, axis: Axis) -> Weighted {
        let (f, distance) = (relocate(f, Location::CENTRE), self.distance());
        let from = |sign: i64| {
            let gap = abs(difference(&distance, axis) * self.grid.spacing(axis));
            let share = distance.shift_half_cells(axis, sign) / gap;
            f.map_inputs(|input| {
                let [near, far] = [1, 3].map(|away| input.shift_half_cells(axis, sign * away));
                &near + &share * (&near - far)
            })
        };
        let area =
            abs(relocate(&self.normal()[axis], Location::face(axis)) * self.entering(body, &distance.gt(0.0), axis));
        let values = select(rarely(area.gt(0.0)), select(distance.below(axis).gt(0.0), from(-1), from(1)), 0.0);
        Weighted { values, weights: area }
    }

    /// On the links along `axis` between points that are `fluid` and points in one `body`: one over their length, with
    /// the sign of the way to the fluid. It is zero elsewhere.
    fn entering(&self, body: usize, fluid: &Expr, axis: Axis) -> Expr {
        let step = difference(select(fluid, 1.0, 0.0), axis);
        self.is_nearest(body, step.location()) * step
    }

    /// What a `body` that has some `motion` lacks of its buoyancy's power, because points are either `fluid` or not, and its wall
    /// passes between them. `weight` is the force on a unit of the fluid's volume. It means nothing in a cell with no fluid.
    pub(crate) fn lacking_buoyancy(&self, body: usize, fluid: &Expr, weight: &Expr, motion: &Expr) -> Expr {
        if is_zero(weight) {
            return 0.0.into();
        }
        let (location, counted) = (fluid.location(), select(fluid, 1.0, 0.0));
        let whole = relocate(self.fluid_part(Location::CENTRE) * relocate(weight, Location::CENTRE), location);
        let lacking = self.is_nearest(body, location) * motion * (whole - &counted * relocate(weight, location));
        let is_cut = rarely(!self.fluid_part(location).equals(counted));
        self.grid.measure(self.grid.span()) * mean(select(is_cut, lacking, 0.0))
    }

    /// The force on `surface` along one axis, or any sum like that. `stress` gives what pulls across each axis of the
    /// grid, between the points that are `fluid` or not.
    pub(crate) fn load(&self, surface: Surface, fluid: &Expr, stress: impl Fn(Axis) -> Expr) -> Expr {
        let across = |body: usize, axis: Axis| {
            let entering = self.entering(body, fluid, axis);
            mean(select(rarely(!entering.equals(0.0)), entering * stress(axis), 0.0))
        };
        match surface {
            Surface::Side(side) => -side.outward() as f64 * self.integral(&stress(side.axis()), Some(surface), 2),
            Surface::Body(body) => {
                self.grid.measure(self.grid.span()) * self.grid.axes().map(|axis| across(body, axis)).sum::<Expr>()
            }
        }
    }
}
