//! Step control. It all runs on the device, so the host never waits to learn the next step's size.

use std::ops::{Add, Sub};

use rollwave_expr::{Expr, Field, Type, abs, is_finite, max, min, select, step, time, time_step};
use rollwave_stencil::{Assignment, Machine, Program};

use crate::integrator::step_start;
use crate::{Result, alarm};

/// Where a run is to stop: at this time or after this step, whichever comes first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The last step is shortened so as to end here exactly.
    pub time: f64,
    /// Counted from the start of the simulation.
    pub step: u64,
}

impl Goal {
    /// Stop at `time`.
    pub fn time(time: f64) -> Goal {
        Goal { time, step: u64::MAX }
    }

    /// Stop once `step` steps are complete.
    pub fn step(step: u64) -> Goal {
        Goal { time: f64::INFINITY, step }
    }
}

/// The clock after a step of size `dt`.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub step: u64,
    pub time: f64,
    carry: f64,
    pub dt: f64,
}

impl Reading {
    /// This reading and each up to the `last`, where all the steps but the last have the size `dt`.
    pub fn followed_until(self, last: Reading, dt: f64) -> impl Iterator<Item = Reading> {
        std::iter::successors(Some(self), move |reading| {
            let (step, (time, carry)) = (reading.step + 1, sum(reading.time, reading.carry, dt));
            (step <= last.step).then_some(if step == last.step { last } else { Reading { step, time, carry, dt } })
        })
    }
}

/// The time and the carry after a step. Compensated summation lets a million equal steps add up to what they should.
fn sum<V: Clone + Add<Output = V> + Sub<Output = V>>(time: V, carry: V, dt: V) -> (V, V) {
    let rise = dt + carry;
    let end = time.clone() + rise.clone();
    (end.clone(), rise - (end - time))
}

/// Where the equations have a pace, a step that is this part of the longest so far has collapsed.
const COLLAPSED: f64 = 1e-6;

/// The scalars of step control.
pub(crate) struct Clock {
    pub goal_time: Field,
    pub goal_step: Field,
    /// The step size that is asked for.
    pub wanted: Field,
    /// The size of the next step.
    pub next: Field,
    /// Whether the next step ends at the goal.
    landing: Field,
    /// What rounding has left out of the time.
    pub carry: Field,
    /// Whether the condition for stopping early holds.
    pub converged: Field,
    /// The number of the last steps, if they were a pass of several, and otherwise 0.
    pub passed: Field,
    /// The longest step that has been asked for.
    pub longest: Field,
    /// Whether the next step is too short to take.
    pub stalled: Field,
    is_paced: bool,
}

impl Clock {
    pub fn new(is_paced: bool) -> Clock {
        let names = ["goal time", "goal step", "wanted step", "next step", "landing", "carry", "converged", "passed"];
        let [goal_time, goal_step, wanted, next, landing, carry, converged, passed] =
            names.map(|name| Field::scalar(format!("({name})")));
        let [longest, stalled] = ["(longest step)", "(stalled)"].map(Field::scalar);
        Clock { goal_time, goal_step, wanted, next, landing, carry, converged, passed, longest, stalled, is_paced }
    }

    /// Chooses the first step on the way to a goal. With no formula, the host has set `wanted`.
    pub fn start(&self, dt: Option<&Expr>) -> Program {
        let mut program = self.choose(dt, &false.into());
        program.set(&time_step(), select(step().equals(0.0), &self.next, time_step()));
        program
    }

    /// Takes a step with `body`, moves the clock, runs `after`, and chooses the next step.
    pub fn step(&self, body: &Program, after: &Program, dt: Option<&Expr>, stop: &Expr) -> Program {
        let mut program = self.tick(body, &self.landing);
        program.set(&self.passed, 0.0).append(after).append(&self.choose(dt, stop));
        program
    }

    /// Takes several `steps` of the size that the host has set, none of which may end at the goal's time.
    pub fn pass(&self, body: &Program, steps: u64) -> Program {
        let mut program = Program::default();
        let saved = self.state().map(|scalar| Assignment::new(&scalar.companion("before"), &scalar));
        program.set_together(saved).set(&self.passed, steps as f64);
        // A value that is not finite stays so until the last step.
        let unwatched = self.tick(&body.unwatched(), &false.into());
        (1..steps).for_each(|_| _ = program.append(&unwatched));
        program.append(&self.tick(body, &false.into())).append(&self.choose(None, &false.into()));
        program
    }

    /// Puts the clock back to before the last pass.
    pub fn rewind(&self) -> Program {
        let mut program = Program::default();
        program.set_together(self.state().map(|scalar| Assignment::new(&scalar, scalar.companion("before"))));
        program.set(&alarm(), 0.0);
        program
    }

    /// Waits for the machine, and looks at its clock.
    pub fn read(&self, machine: &mut Machine) -> Result<Reading> {
        let (time, carry, dt) = (machine.scalar(&time())?, machine.scalar(&self.carry)?, machine.scalar(&time_step())?);
        Ok(Reading { step: machine.scalar(&step())? as u64, time, carry, dt })
    }

    fn state(&self) -> [Field; 3] {
        [time(), step(), self.carry.clone()]
    }

    fn tick(&self, body: &Program, landing: &Expr) -> Program {
        let (end, carry) = sum::<Expr>(step_start().into(), (&self.carry).into(), (&self.next).into());
        let mut program = Program::default();
        program.set_together([Assignment::new(&step_start(), time()), Assignment::new(&time_step(), &self.next)]);
        program.append(body).set_together([
            Assignment::new(&time(), select(landing, &self.goal_time, &end)),
            Assignment::new(&self.carry, select(landing, 0.0, carry)),
            Assignment::new(&step(), step() + 1.0),
        ]);
        program
    }

    fn choose(&self, dt: Option<&Expr>, stop: &Expr) -> Program {
        let Clock { goal_time, goal_step, wanted, next, landing, carry, converged, longest, stalled, .. } = self;
        let remaining = goal_time - time() - carry;
        let slack = 1e-9 * min(wanted, &remaining) + 4.0 * f64::EPSILON * abs(goal_time);
        let lands = remaining.le(wanted + &slack) & is_finite(goal_time + wanted);
        // A step that may vary shares the last stretch with the one after it, and leaves no sliver.
        let halves = !&lands & remaining.lt(2.0 * wanted) & is_finite(wanted) & dt.is_some();
        // An infinite step is a fault, and must not be cut down to one that looks right.
        let overshoots = remaining.lt(wanted - slack) & is_finite(wanted);
        let size = select(overshoots, &remaining, select(halves, 0.5 * &remaining, wanted));

        let mut program = Program::default();
        let asked = dt.map(|dt| Assignment::new(wanted, dt));
        program.observe(asked.into_iter().chain([Assignment::new(converged, stop.cast(Type::Bool))]));
        program.set_together([Assignment::new(next, size), Assignment::new(landing, lands)]);
        let mut advances = is_finite(next) & next.gt(0.0) & ((time() + next).gt(time()) | landing.cast(Type::Bool));
        if self.is_paced && dt.is_some() {
            program.set(longest, max(wanted, longest));
            advances = advances & wanted.ge(COLLAPSED * longest);
        }
        program.set(stalled, !advances);
        program.halt_if(step().ge(goal_step) | (stalled + converged + alarm()).gt(0.0));
        program
    }
}
