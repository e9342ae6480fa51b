//! Storing particles cell by cell, so that those which collide are near in memory too. They mix, so that is done over and over.

use rollwave_expr::{Expr, Field, modulo, step};
use rollwave_stencil::{Loop, Program};

use crate::store::counter;
use crate::{Cells, Particles};

/// In so many steps a particle gets a few cells away.
const STEPS: f64 = 16.0;

pub(super) struct Order<'a> {
    particles: &'a Particles,
    cells: &'a Cells,
    attributes: Vec<Field>,
    /// That of the particle at each place.
    pub id: Field,
    /// That of the particle with each id.
    place: Field,
}

impl<'a> Order<'a> {
    pub fn new(particles: &'a Particles, cells: &'a Cells, attributes: Vec<Field>) -> Order<'a> {
        let [id, place] = ["(id)", "(place)"].map(|name| counter(particles.list(), name));
        Order { particles, cells, attributes, id, place }
    }

    /// It needs the cell lists, and leaves them out of date.
    pub fn start(&self) -> Program {
        Program::default().set(&self.id, self.particles.id()).append(&self.sort()).clone()
    }

    /// Likewise, at the end of each step.
    pub fn renew(&self) -> Program {
        Program::default().when(modulo(step() + 1.0, STEPS).equals(0.0), self.sort()).clone()
    }

    /// One attribute at a time, so that there is need for only one spare.
    fn sort(&self) -> Program {
        let (mut program, from) = (Program::default(), self.cells.member(&self.particles.id()));
        for field in self.attributes.iter().chain([&self.id]) {
            let spare =
                self.particles.attribute(&format!("spare {:?}", field.value_type())).with_type(field.value_type());
            program.scratch(&spare).set(&spare, field.gather([&from])).set(field, spare);
        }
        program
            .repeat(Loop::over(self.particles.list()).put(true, &self.place, &[(&self.id).into()], self.particles.id()))
            .clone()
    }

    /// A `value` of the particles, in the order of their ids.
    pub fn by_id(&self, value: &Expr) -> Expr {
        self.particles.at(value, &self.place)
    }
}
