//! A step of three stages, each with a projection.
//!
//! A stage leaves a *provisional* velocity, and the *potential* whose gradient is its *excess* over one with no
//! divergence. Only the end of the step takes that away. A later stage does so as it reads, and takes the divergence of
//! what it writes, so that it is one pass through memory beside the Poisson solve.
//!
//! With bodies, each stage starts from the pressure so far and only corrects it. A whole gradient would push fluid
//! through their walls.

use rollwave_expr::{Expr, Field, OnGrid, is_finite, max, select, time, time_step};
use rollwave_grid::{Axis, Location, Side};
use rollwave_stencil::operators::{difference, relocate};
use rollwave_stencil::{Assignment, Program};

use super::Incompressible;
use crate::flow::vector;
use crate::{Integrator, Stage, alarm, step_start};

/// A step that is this much shorter than those before it is too short to tell the pressure from rounding.
const SLIVER: f64 = 1e-3;
/// With bodies: the times that the first velocity is projected, and that the first pressure is corrected.
const ITERATIONS: [usize; 2] = [10, 6];
/// The weights of the stages' pressures in that at the end of a step, to second order: with a steady flow through the
/// sides, and with any.
const WEIGHTS: [[f64; 3]; 2] = [[0.0, 1.0, 0.0], [-4.0 / 3.0, -1.0 / 3.0, 8.0 / 3.0]];

/// The time in which a body brings the fluid to its own values. It is the size of the step, unless that is cut short.
pub(super) fn relaxation() -> Field {
    Field::scalar("(relaxation)")
}

fn next(field: &Field) -> Field {
    field.companion("next")
}

impl Incompressible {
    pub(super) fn provisional(&self, axis: Axis) -> Field {
        self.velocity(axis).companion("provisional")
    }

    pub(super) fn potential(&self) -> Field {
        self.grid.field("(potential)")
    }

    /// What the provisional velocity along `axis` lacks of the bulk velocity.
    fn shortfall(&self, axis: Axis) -> Field {
        Field::scalar(format!("(shortfall along {axis})"))
    }

    pub(super) fn excess(&self, axis: Axis) -> Expr {
        let gradient = difference(self.potential(), axis);
        if self.bulk[axis].is_some() { gradient - self.shortfall(axis) } else { gradient }
    }

    fn projected(&self, axis: Axis) -> Expr {
        self.provisional(axis) - self.excess(axis)
    }

    pub(super) fn step(&self) -> Program {
        let mut program = Program::default();
        program.set(&step_start(), time()).set(&relaxation(), max(time_step(), 0.5 * relaxation()));
        let mut pressures = Vec::new();
        for stage in Integrator::Rk3.stages() {
            // The fields stand for what the last stage made of them.
            let projected =
                self.grid.axes().filter(|_| stage.number > 0).map(|axis| (self.velocity(axis), self.projected(axis)));
            let changes = Vec::from_iter(projected.chain(pressures.clone()).map(|(old, new)| (old.into(), new)));
            let current = |value: Expr| value.substitute(changes.iter().cloned());

            let mut together = Vec::new();
            for (number, scalar) in self.scalars.iter().enumerate() {
                together.extend(Integrator::Rk3.assignments(
                    stage,
                    &self.scalar(&scalar.name),
                    &current(self.scalar_rate(number)),
                ));
            }
            together.extend(self.advance(&mut program, stage, &current));
            together.extend(pressures.iter().map(|(field, value)| Assignment::new(field, value)));
            for through in self.open_sides().map(|side| self.through(side)) {
                together.extend((stage.number == 0).then(|| Assignment::new(&through.companion("start"), &through)));
                together.push(Assignment::new(&through, next(&through)));
            }
            match stage.is_last && !self.scalars.is_empty() {
                true => program.set_watched(together, &alarm()),
                false => program.set_together(together),
            };
            program.set(&time(), step_start() + stage.reached * time_step());
            self.project(&mut program);
            pressures = self.pressures_after(stage);
        }
        program.set_watched(self.commit(&pressures), &alarm());
        program
    }

    /// Adds to `program` the next flow through the sides, and returns what sets the provisional velocity and its divergence.
    fn advance(&self, program: &mut Program, stage: Stage, current: &dyn Fn(Expr) -> Expr) -> Vec<Assignment> {
        self.open(program, &(step_start() + stage.reached * time_step()), |side| {
            let through = self.through(side);
            stage.blend(&through.companion("start"), &through, &current(self.leaving_rate(side)))
        });
        self.provide(|axis| {
            let pressure = if self.has_bodies() { self.pressure_push(axis) } else { 0.0.into() };
            let (start, rate) = (self.velocity(axis), self.gripped(self.push(axis) + pressure, axis));
            stage.blend(&start, &current((&start).into()), &current(rate))
        })
    }

    /// Adds to `program` the flow through the sides at the time `when`, with what is `leaving` on the outflows.
    fn open(&self, program: &mut Program, when: &Expr, leaving: impl Fn(Side) -> Expr) {
        let openings = Vec::from_iter(self.open_sides().map(|side| self.opening(side, when, &leaving(side))));
        let balanced = openings.iter().zip(self.balanced(&openings));
        program
            .set_together(balanced.map(|(opening, value)| Assignment::new(&next(&self.through(opening.side)), value)));
    }

    /// What sets the provisional `velocity`, and the potential to its divergence. All go over the cells, as one kernel.
    fn provide(&self, velocity: impl Fn(Axis) -> Expr) -> Vec<Assignment> {
        let across = |side: Side| self.crossing(side, next(&self.through(side)));
        let (velocity, potential) =
            (self.along_axes(|axis| self.sealed(velocity(axis), axis, across)), self.potential());
        let divergence: Expr = self.grid.axes().map(|axis| difference(&velocity[axis], axis)).sum();
        let own =
            self.grid.axes().map(|axis| Assignment::new(&self.provisional(axis), &velocity[axis]).like(&potential));
        own.chain([Assignment::new(&potential, divergence)]).collect()
    }

    /// Adds to `program` what finds the excess.
    fn project(&self, program: &mut Program) {
        program.invert_laplacian(&self.potential());
        program.set_together(self.grid.axes().filter_map(|axis| {
            // Over a whole period, a gradient has no mean.
            let gradient = if self.has_bodies() { difference(self.potential(), axis) } else { 0.0.into() };
            let mean = self.bodies.mean(&(self.provisional(axis) - gradient), None, 2);
            Some(Assignment::new(&self.shortfall(axis), self.bulk[axis].as_ref()? - mean))
        }));
    }

    /// The stored pressure and the bulk forces, with what the potential and the shortfalls add to `kept` of them.
    fn pressures(&self, kept: &Expr, gain: &Expr) -> Vec<(Field, Expr)> {
        let held = self.grid.axes().filter(|&axis| self.bulk[axis].is_some());
        let parts = held.map(|axis| (self.bulk_force(axis), self.shortfall(axis)));
        let sum = |(field, part): (Field, Field)| (field.clone(), kept * field + (gain * part).rounded());
        parts.chain([(self.stored_pressure(), self.potential())]).map(sum).collect()
    }

    fn pressures_after(&self, stage: Stage) -> Vec<(Field, Expr)> {
        let weights = if self.has_bodies() { [1.0; 3] } else { WEIGHTS[usize::from(self.is_pumped())] };
        let is_first = !self.has_bodies() && weights[..stage.number].iter().all(|&weight| weight == 0.0);
        let is_sliver = time_step().lt(SLIVER * relaxation());
        let gain = select(&is_sliver, 0.0, weights[stage.number] / stage.weight / time_step());
        let kept = select(is_sliver, 1.0, f64::from(!is_first));
        if weights[stage.number] == 0.0 { Vec::new() } else { self.pressures(&kept, &gain) }
    }

    /// What takes the excess from the velocity, and stores some `pressures`.
    fn commit(&self, pressures: &[(Field, Expr)]) -> Vec<Assignment> {
        let velocity = self.grid.axes().map(|axis| Assignment::new(&self.velocity(axis), self.projected(axis)));
        velocity.chain(pressures.iter().map(|(field, value)| Assignment::new(field, value))).collect()
    }

    /// The programs that start a simulation of this flow, in order, from a `velocity` and the `scalars`' values.
    /// Any that are left out are 0. They project the velocity, and find its pressure.
    pub fn start(
        &self,
        velocity: impl IntoIterator<Item = impl Into<Expr>>,
        scalars: impl IntoIterator<Item = impl Into<Expr>>,
    ) -> Vec<Program> {
        let (velocity, mut fields) = (vector(velocity), self.place_bodies());
        let scalars = scalars.into_iter().map(Into::into).chain(std::iter::repeat(0.0.into()));
        let scalars = self
            .scalars
            .iter()
            .zip(scalars)
            .map(|(it, value)| self.first_scalar(&it.name, relocate(value, Location::CENTRE)));
        let own = |axis: Axis| Assignment::new(&self.velocity(axis), relocate(&velocity[axis], Location::face(axis)));
        fields.set_together(self.grid.axes().map(own).chain(scalars));

        let mut projection = Program::default();
        self.open(&mut projection, &time(), |side| self.within(side));
        projection.set_together(
            self.open_sides().map(|side| Assignment::new(&self.through(side), next(&self.through(side)))),
        );
        projection.set_together(
            self.provide(|axis| select(self.is_solid(axis), self.body_velocity(axis), self.velocity(axis))),
        );
        self.project(&mut projection);
        projection.set_together(self.commit(&[]));

        let [projections, corrections] = if self.has_bodies() { ITERATIONS } else { [1, 1] };
        let mut at_rest = Program::default();
        at_rest.set_together(
            self.pressures(&0.0.into(), &0.0.into()).iter().map(|(field, _)| Assignment::new(field, 0.0)),
        );
        [vec![fields], vec![projection; projections], vec![at_rest], vec![self.first_pressure(); corrections]].concat()
    }

    /// The program that finds the pressure from a first stage, which it does not keep.
    fn first_pressure(&self) -> Program {
        let (mut program, size) = (Program::default(), self.time_step(Incompressible::CFL));
        program.observe([Assignment::new(&relaxation(), select(is_finite(&size), size, 1.0))]);
        program.set(&step_start(), time()).set(&time_step(), relaxation());
        let stage = Integrator::Rk3.stages().next().expect("there are three");
        let together = self.advance(&mut program, stage, &|value| value);
        program.set_together(together).set(&time(), step_start() + time_step());
        self.project(&mut program);
        let pressures = self.pressures(&1.0.into(), &(1.0 / time_step()));
        program.set_together(pressures.iter().map(|(field, value)| Assignment::new(field, value)));
        program.set(&time(), step_start());
        program
    }
}
