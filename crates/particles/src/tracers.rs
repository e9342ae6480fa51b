//! Particles that a flow carries, and that do not act on it.
//!
//! Each part of the velocity is kept on the faces that it passes through, for the start and the end of each step. Between
//! those it is linear in space and in time. At the corners of cells, a sliding wall would drive particles into the next one.

use rollwave_expr::{Expr, Field, expm1, rarely, select, time_step};
use rollwave_grid::Location;
use rollwave_solvers::{Equations, Fault, Integrator, alarm};
use rollwave_stencil::operators::{maximum, minimum, relocate};
use rollwave_stencil::{Assignment, Herd, Program};

use crate::system::{POSITION, VELOCITY};
use crate::{Particles, System, Vector, cell_of, interpolate};

/// A flow through a side is rounding, if it explains less than this part of a particle's way beyond it.
const LEAK: f64 = 1e-3;

/// Tracers or inertial particles. They bounce off a side, unless the flow leaves there; then they stay where they left.
#[derive(Clone, Debug)]
pub struct Tracers {
    /// Where each starts.
    pub position: Vector,
    /// The flow's velocity, as formulas on the grid.
    pub flow: Vector,
    /// What moves tracers.
    pub integrator: Integrator,
    /// With none, they move with the flow.
    pub inertia: Option<Inertia>,
    /// The flow's [distance](rollwave_solvers::flow::Bodies::distance) from any bodies. One that starts in a body stays there.
    pub distance: Option<Field>,
}

/// Stokes drag: dv/dt = (flow - v) / response time + acceleration. It is integrated to second order, however short that time.
#[derive(Clone, Debug)]
pub struct Inertia {
    /// For each particle. This and its velocity may read where it starts.
    pub response_time: Expr,
    /// Such as gravity's, less buoyancy.
    pub acceleration: Vector,
    /// The first velocity, along any axes on which it is not the flow's.
    pub velocity: [Option<Expr>; 3],
}

/// The flow on the faces, before a step and after it.
struct Flow([Vec<Field>; 2]);

impl Flow {
    /// The velocity at a `position`, a `part` of the way through the step.
    fn at(&self, position: &Vector, part: f64) -> Vector {
        let [old, new] = self.0.each_ref().map(|fields| Vector::of(fields.iter().map(|it| interpolate(it, position))));
        if part == 1.0 { new } else { &old + &((new - &old) * part) }
    }
}

impl Tracers {
    /// Tracers that are scattered over the box.
    pub fn new(particles: &Particles, flow: Vector) -> Tracers {
        Tracers {
            position: particles.scattered(),
            flow,
            integrator: Integrator::default(),
            inertia: None,
            distance: None,
        }
    }

    /// Their system within the `equations` of the flow, whose fields must be set before its start. It has no step size of its
    /// own. Its values are `x`, `y`, `z`, `u`, `v`, `w` and `inside`, which is 0 once a particle has left the fluid.
    pub fn system(&self, particles: &Particles, equations: Equations) -> System {
        let space = particles.space();
        let on_faces = |when: &str| {
            let part =
                |axis| Field::new(format!("({} {when})", VELOCITY[axis]), space, Location::face(axis), space.span());
            Vec::from_iter(space.axes().map(part))
        };
        let (flow, coordinates, inside) =
            (Flow(["before", "after"].map(on_faces)), particles.coordinates(), particles.attribute("inside"));
        let (Flow([old, new]), present) = (&flow, self.flow.map(|axis, part| relocate(part, Location::face(axis))));
        let own = Vec::from_iter(space.axes().map(|axis| particles.attribute(VELOCITY[axis])));

        let (mut start, mut step, position) = (Program::default(), Program::default(), particles.position());
        start.observe(present.set(new)).set_watched(particles.wrapped(&self.position).set(&coordinates), &alarm());
        let faults @ [outside, unsound] =
            &["a tracer starts outside the box", "each response time must be above zero, and one is {}"]
                .map(Fault::new);
        start.set(&inside, 1.0).append(&outside.raise_if(maximum(!particles.is_within(&position)), 0.0));
        step.observe(present.set(new).chain(Vector::of(new).set(old)));
        old.iter().for_each(|field| _ = step.scratch(field));

        let scratch = |x: &Field| match self.inertia {
            None => self.integrator.companions(x),
            Some(_) => vec![x.companion("flow before")],
        };
        let herd = Herd {
            fields: [&coordinates[..], &own, std::slice::from_ref(&inside)].concat(),
            scratch: coordinates.iter().flat_map(scratch).collect(),
            cell: cell_of(space, &position),
        };
        // Each of these moves reads the flow only where it starts from.
        let (here, mut moves) = (flow.at(&position, 1.0), Vec::<Vec<Assignment>>::new());
        let first = match &self.inertia {
            None => {
                let mut part = 0.0;
                for stage in self.integrator.stages() {
                    let rate = flow.at(&position, std::mem::replace(&mut part, stage.reached)) * &inside;
                    let parts = coordinates.iter().zip(&rate.0);
                    moves.push(parts.flat_map(|(x, rate)| self.integrator.assignments(stage, x, rate)).collect());
                }
                moves.extend([confined(particles, &flow, None), here.set(&own).collect()]);
                here
            }
            Some(inertia) => {
                let response_time = particles.keep("response time", &inertia.response_time, &mut start);
                start.append(&unsound.raise_if(!minimum(&response_time).gt(0.0), minimum(&response_time)));
                moves.extend(Inertia { response_time, ..inertia.clone() }.moves(particles, &flow, &own, &herd.scratch));
                moves.push(confined(particles, &flow, Some(&own)));
                here.map(|axis, flow| inertia.velocity[axis].as_ref().unwrap_or(flow).clone())
            }
        };
        let is_in_the_fluid = |distance| Assignment::new(&inside, interpolate(distance, &position).gt(0.0));
        start.roam(&herd, first.set(&own).chain(self.distance.iter().map(is_in_the_fluid)), &alarm());
        moves.into_iter().for_each(|assignments| _ = step.roam(&herd, assignments, &alarm()));
        let system = System {
            particles: particles.clone(),
            equations: faults.iter().fold(equations.after_each_step(&step), Equations::failing_on),
            start,
            time_step: f64::INFINITY.into(),
            values: Vec::new(),
        };
        system.with_vector(POSITION, &position).with_vector(VELOCITY, &Vector::of(own)).with([("inside", inside)])
    }
}

impl Inertia {
    /// A step, exact where the flow along the way is linear in time. The first move is as if the flow stayed as it was
    /// `before`, and the second allows for its change.
    fn moves(&self, particles: &Particles, flow: &Flow, velocity: &[Field], before: &[Field]) -> [Vec<Assignment>; 2] {
        let (settling, steps) = (&self.acceleration * &self.response_time, time_step() / &self.response_time);
        // With s in response times, these are the mean of e^-s over the step, and that of 1 - e^-s over its length.
        let kept = -expm1(-&steps) / &steps;
        let series = |first: f64| {
            (1.0 - &steps / (first + 1.0) * (1.0 - &steps / (first + 2.0) * (1.0 - &steps / (first + 3.0)))) / first
        };
        let ramp = select(steps.lt(0.01), series(2.0), (1.0 - &kept) / &steps);
        let (position, coordinates, own) = (particles.position(), particles.coordinates(), Vector::of(velocity));
        let is_inside = particles.attribute("inside").gt(0.0);
        let moved = |speed: Vector| (&position + &(speed * time_step())).or_unless(&is_inside, &position);

        let first = flow.at(&position, 0.0) + &settling;
        let guess = moved(&first + &((&own - &first) * &kept));
        let change = flow.at(&position, 1.0) + &settling - &Vector::of(before);
        let slip = (&own - &Vector::of(before)) * (1.0 - &kept * steps);
        let last = (Vector::of(before) + &slip + &(&change * (1.0 - kept))).or_unless(&is_inside, &own);
        [
            guess.set(&coordinates).chain(first.set(before)).collect(),
            moved(change * (0.5 - ramp)).set(&coordinates).chain(last.set(velocity)).collect(),
        ]
    }
}

/// Brings the particles back into the box, with any `velocity` of their own.
fn confined(particles: &Particles, flow: &Flow, velocity: Option<&[Field]>) -> Vec<Assignment> {
    let (space, inside, position) = (particles.space(), particles.attribute("inside"), &particles.position());
    let leaves = space.sides().map(|side| {
        let (beyond, outwards) = (-particles.clearance(position, side), side.outward() as f64 * time_step());
        let passing = interpolate(&flow.0[1][side.axis() as usize], position) * outwards;
        select(rarely(beyond.gt(0.0)), passing.gt(LEAK * beyond), false)
    });
    let stays = leaves.fold(inside.gt(0.0), |stays, leaves| stays & !leaves);
    let mut assignments = vec![Assignment::new(&inside, &stays)];
    for (axis, x) in space.axes().zip(particles.coordinates()) {
        let (bounced, is_turned) = match space.line(axis).is_periodic() {
            true => (particles.wrapped(position)[axis].clone(), false.into()),
            false => particles.bounced(axis, &position[axis]),
        };
        assignments.push(Assignment::new(&x, select(&stays, bounced, &position[axis])));
        let part = velocity.map(|parts| &parts[axis as usize]);
        assignments.extend(part.map(|part| Assignment::new(part, select(&stays & is_turned, -part, part))));
    }
    assignments
}
