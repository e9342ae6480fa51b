//! Neighbour lists, stored slot by slot: all particles' first neighbours lie together, and so are loaded together.
//!
//! ```text
//!   particle   0 1 2 3
//!   slot 0     2 3 0 1
//!   slot 1     . 2 1 .
//! ```

use rollwave_expr::{Expr, Field, OnGrid, Type, min, select};
use rollwave_grid::{Axis, Grid, GridError};
use rollwave_solvers::Fault;
use rollwave_stencil::operators::maximum;
use rollwave_stencil::{Loop, Program};

use crate::sort::shell_sort;
use crate::store::counter;
use crate::{Cells, Particles, Vector};

/// The particles near each one.
#[derive(Clone, Debug)]
pub struct Neighbours {
    particles: Particles,
    slots: Grid,
    ids: Field,
    /// How many each has.
    pub count: Field,
    /// What a search raises: that a list is full, and that the box is too short for its range.
    pub faults: [Fault; 2],
}

/// A particle and one other, within a loop.
pub struct Pair {
    particles: Particles,
    /// The other's id.
    pub other: Expr,
    /// The indices of the pair in a field of [pairs](Neighbours::field).
    pub slot: [Expr; 2],
    /// The way from the particle to the other.
    pub offset: Vector,
}

impl Pair {
    /// A formula of attributes, for the other.
    pub fn theirs(&self, value: &Expr) -> Expr {
        self.particles.at(value, &self.other)
    }
}

impl Neighbours {
    /// Lists with so many `slots` for each particle.
    pub fn new(particles: &Particles, slots: usize) -> Result<Neighbours, GridError> {
        let faults = [
            format!("a particle has {{}} neighbours, and there is room for {slots}: raise `neighbours`"),
            "particles reach {} apart, which is more than half of a periodic axis: make that longer".into(),
        ];
        let slots = Grid::uniform([particles.count(), slots], [0.0..1.0, 0.0..1.0])?;
        let (ids, count) = (counter(&slots, "(neighbours)"), counter(particles.list(), "(neighbour count)"));
        Ok(Neighbours { particles: particles.clone(), slots, ids, count, faults: faults.map(Fault::new) })
    }

    /// A number for each pair.
    pub fn field(&self, name: &str) -> Field {
        self.slots.field(format!("{name} of a pair"))
    }

    fn pair(&self, other: Expr, slot: &Expr) -> Pair {
        let (particles, position) = (self.particles.clone(), self.particles.position());
        let offset = particles.shortest(&position.map(|_, x| particles.at(x, &other) - x));
        Pair { slot: [particles.id(), slot.clone()], particles, other, offset }
    }

    /// A loop with a turn for each of a particle's neighbours. It reads a field of pairs as a [column](Loop::column).
    pub fn each(&self) -> (Loop, Pair) {
        let mut each = Loop::over(self.particles.list());
        let (id, slot) = (each.variable(self.particles.id()), each.turn());
        let pair = self.pair(each.as_long_as(slot.lt(&self.count)).column(&self.ids), &slot);
        (each, Pair { slot: [id.into(), slot], ..pair })
    }

    /// The program that lists the pairs that are `wanted`, of which none may be further apart than a `range`.
    pub fn search(&self, range: &Expr, wanted: impl Fn(&Pair) -> Expr) -> Result<Program, GridError> {
        let (cells, mut each) = (Cells::as_wide_as(&self.particles, range)?, Loop::over(self.particles.list()));
        let home = cells.indices(&self.particles.position()).map(|index| each.variable(index));
        let [visited, place, end, found] = [(); 4].map(|()| each.variable(0_u32));

        // A turn looks at one particle. At the last of a cell, or at an empty one, it moves on to the next of those around.
        let (is_looking, pair) = (place.lt(&end), self.pair(cells.member(&place), &found));
        let is_wanted = &is_looking & !pair.other.equals(self.particles.id()) & wanted(&pair);
        each.put(&is_wanted, &self.ids, &pair.slot, &pair.other).next(&found, &found + is_wanted.cast(Type::U32));
        let (cell, exists) = self.cell_around(&cells, &home, &visited);
        let (first, around) = (cells.first.gather([&cell]), 3_u32.pow(self.particles.space().dimensions() as u32));
        let moves_on = (&place + 1_u32).ge(&end) & visited.lt(around);
        each.next(&end, select(&moves_on, &first + select(exists, cells.size.gather([&cell]), 0_u32), &end));
        each.next(&place, select(&moves_on, first, &place + 1_u32)).next(&visited, &visited + moves_on.cast(Type::U32));
        each.as_long_as(is_looking | visited.lt(around)).finally(&self.count, found);

        let space = self.particles.space();
        let rings = space.axes().map(|axis| space.line(axis)).filter(|line| line.is_periodic());
        let (most, shortest) = (maximum(&self.count), rings.map(|line| line.length()).fold(f64::INFINITY, f64::min));
        let mut program = self.faults[1].raise_if(range.gt(0.5 * shortest), range);
        program.append(&cells.sort()).repeat(&each);
        Ok(program.append(&self.faults[0].raise_if(most.gt(self.slots.line(Axis::Y).cells() as f64), most)).clone())
    }

    /// The loop that puts each list in the order of the ids. On a lattice, particles in a row then read neighbours in a row.
    pub fn sort(&self) -> Loop {
        let room = self.slots.line(Axis::Y).cells() as u32;
        shell_sort(&self.ids, self.particles.list(), &min(&self.count, room), |slot| vec![self.particles.id(), slot])
    }

    /// The cell with a `number` among those around `home`, and whether there is one.
    fn cell_around(&self, cells: &Cells, home: &[Field; 3], number: &Expr) -> (Expr, Expr) {
        // These products divide a number below 27 by 9 and by 3.
        let [planes, rows] = [(number * 57_u32) >> 9, (number * 43_u32) >> 7];
        let (digits, mut exists) = ([number - &rows * 3_u32, &rows - &planes * 3_u32, planes], Expr::from(true));
        let mut indices = home.each_ref().map(Expr::from);
        for axis in self.particles.space().axes() {
            let (count, index) = (cells.count(axis), &home[axis] + &digits[axis] - 1_u32);
            let (is_within, wraps) =
                (index.lt(&count), count.gt(1_u32) & self.particles.space().line(axis).is_periodic());
            exists = exists & (&is_within | wraps);
            indices[axis] = select(is_within, &index, select(index.equals(&count), 0_u32, count - 1_u32));
        }
        (cells.number(indices), exists)
    }
}
