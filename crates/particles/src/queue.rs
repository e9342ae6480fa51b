//! Running totals, and the queue that they compact a list into.
//!
//! ```text
//!   wanted    1 0 0 1 1 0 1
//!   before    0 1 1 1 2 3 3       the totals of those before each
//!   queue     0 3 4 6
//! ```

use rollwave_expr::{Expr, Field, Type};
use rollwave_stencil::{Loop, Program};

use crate::Particles;
use crate::store::{counter, index, list_of};

/// The values that one point adds up in turn.
const CHUNK: u32 = 32;

/// Has `program` make the total of the `values` before each, in the field that this returns.
pub(crate) fn totals_before(values: &Field, program: &mut Program) -> Field {
    let list = values.grid().expect("the values are on a list");
    let chunks = list_of(list.cell_count().div_ceil(CHUNK as usize)).expect("it is shorter than the list");
    let (before, sums) = (values.companion("before"), counter(&chunks, format!("{values} (in chunks)")));
    let through_a_chunk = |from: Expr| {
        let (mut each, first) = (Loop::over(&chunks), index(&chunks) * CHUNK);
        let (place, total) = (each.variable(&first), each.variable(from));
        each.as_long_as(place.lt(first + CHUNK) & place.lt(list.cell_count() as u32));
        each.next(&place, &place + 1_u32).next(&total, &total + values.gather([&place]));
        (each, place, total)
    };

    let mut base = Expr::from(0_u32);
    if chunks.cell_count() > 1 {
        let (mut each, _, total) = through_a_chunk(base);
        base = totals_before(&sums, program.scratch(&sums).repeat(each.finally(&sums, total))).into();
    }
    let (mut each, place, total) = through_a_chunk(base);
    program.scratch(&before).repeat(each.put(true, &before, &[place.into()], total));
    before
}

/// The ids of some particles, in order. How many they are stays on the device.
#[derive(Clone, Debug)]
pub struct Queue {
    ids: Field,
    /// The scalar that counts them.
    pub count: Field,
}

impl Queue {
    /// Has `program` queue the particles for which `condition` holds. There is always room, and it lasts to that program's end.
    pub fn of(particles: &Particles, name: &str, condition: &Expr, program: &mut Program) -> Queue {
        let [wanted, ids] = ["wanted", "ids"].map(|part| counter(particles.list(), format!("({name}: {part})")));
        let count = Field::scalar(format!("({name}: count)"));
        let before =
            totals_before(&wanted, program.scratch(&wanted).scratch(&ids).set(&wanted, condition.cast(Type::Bool)));
        program.repeat(Loop::over(particles.list()).put(&wanted, &ids, &[(&before).into()], particles.id()));
        program.set(&count, particles.at(&(&before + &wanted), &(particles.count() as u32 - 1).into()));
        Queue { ids, count }
    }

    /// The id at a `place` in the queue.
    pub fn id(&self, place: &Expr) -> Expr {
        self.ids.gather([place])
    }
}
