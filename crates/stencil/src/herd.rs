//! Points of a list that move through a grid, and so from rank to rank.
//!
//! Each rank has a place for every point, and keeps up those that are in its own cells. One that leaves is handed to all the
//! others, so no rank's old copy is ever in that rank's cells. The copies are made alike only when something else needs them.

use rollwave_expr::{Expr, Field, OnGrid, Type, rarely, select};
use rollwave_grid::{Axis, Grid, Region};

use crate::program::Statement;
use crate::{Assignment, Error, Loop, Program, Result, Share};

/// What moves with each point of a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Herd {
    /// The numbers that last from step to step. There is at least one.
    pub fields: Vec<Field>,
    /// Those that only carry values within a program.
    pub scratch: Vec<Field>,
    /// The indices of the cell that each is in, as formulas of the fields.
    pub cell: Vec<Expr>,
}

impl Program {
    /// [`set_watched`](Self::set_watched), for fields of a `herd` that moves through a simulation's grid. Each point is left
    /// to the rank that it is on, so its values may gather from that grid only within one cell of its own.
    pub fn roam(
        &mut self,
        herd: &Herd,
        assignments: impl IntoIterator<Item = Assignment>,
        alarm: &Field,
    ) -> &mut Program {
        self.scratch.extend(herd.scratch.iter().cloned());
        self.push(Statement::Roam {
            herd: herd.clone(),
            assignments: assignments.into_iter().collect(),
            alarm: alarm.clone(),
        })
    }
}

impl Herd {
    fn list(&self) -> Result<&Grid> {
        self.fields
            .first()
            .and_then(|field| field.grid())
            .ok_or_else(|| Error::Program("a herd needs a field on its list".into()))
    }

    fn is_in(&self, share: &Share) -> Expr {
        let within =
            self.cell.iter().zip(Axis::ALL).filter(|(_, axis)| share.axes().contains(*axis)).map(|(index, axis)| {
                let own = share.cells(axis, share.position()[axis]);
                (index.cast(Type::U32) - own.start as u32).lt(own.count() as u32)
            });
        within.fold(true.into(), |all: Expr, within| all & within)
    }

    /// The part of some `assignments` that falls to the rank with a `share`, and the program that then hands on those that left.
    pub(crate) fn divide(&self, assignments: &[Assignment], share: &Share) -> Result<(Vec<Assignment>, Program)> {
        let (is_here, was_here) = (self.is_in(share), self.list()?.field("(was here)").with_type(Type::U32));
        let own = |set: &Assignment| {
            let value = select(rarely(&is_here), set.value.cast(set.field.value_type()), &set.field);
            Assignment { value, ..set.clone() }
        };
        let own = assignments.iter().map(own).chain([Assignment::new(&was_here, &is_here)]).collect();
        let moves = assignments.iter().any(|set| is_here.fields().contains(&set.field));
        let all = [&self.fields[..], &self.scratch].concat();
        let mut handing =
            if moves { self.publish(&(was_here.cast(Type::Bool) & !is_here), &all)? } else { Program::default() };
        Ok((own, handing.scratch(&was_here).clone()))
    }

    /// The program after which every rank has the present values of all points.
    pub(crate) fn round_up(&self, share: &Share) -> Result<Program> {
        self.publish(&self.is_in(share), &self.fields)
    }

    /// Gives every rank some `fields` of the points that are `chosen` on any. A parcel has their count, and then for each its
    /// id and its values.
    fn publish(&self, chosen: &Expr, fields: &[Field]) -> Result<Program> {
        let (list, width) = (self.list()?, 1 + self.fields.len() + self.scratch.len());
        let room = Grid::uniform([1 + width * list.cell_count()], [0.0..1.0]).map_err(|_| {
            Error::Program("so many particles cannot pass between ranks: use fewer, or one rank".into())
        })?;
        let parcels @ [sent, received] =
            &["(parcel sent)", "(parcel received)"].map(|it| room.field(it).with_type(Type::U64));
        let (id, place) = (list.index(Axis::X).cast(Type::U32), |entry: &Expr, number: usize| {
            [entry.cast(Type::U32) * width as u32 + (1 + number as u32)]
        });

        let mut packing = Loop::over(list);
        let (turn, ticket) = (packing.turn(), packing.variable(0_u64));
        packing.as_long_as(turn.lt(2_u32) & chosen).take(turn.equals(0_u32), sent, &[0_u32.into()], &ticket);
        let words = fields.iter().map(|field| field.cast(Type::F64).reinterpret(Type::U64));
        for (number, word) in [id.clone()].into_iter().chain(words).enumerate() {
            packing.put(turn.equals(1_u32), sent, &place(&ticket, number), word);
        }

        let (mut unpacking, word) = (Loop::over(list), |number| received.gather(place(&id, number)));
        let turn = unpacking.turn();
        unpacking.as_long_as(turn.equals(0_u32) & id.lt(received.gather([0_u32]).cast(Type::U32)));
        for (field, number) in fields.iter().zip(1..) {
            unpacking.put(true, field, &[word(0)], word(number).reinterpret(Type::F64));
        }

        let mut program = Program::default();
        program.scratch(sent).scratch(received).set_together([Assignment::new(sent, 0_u64).within(Region::ORIGIN)]);
        Ok(program
            .repeat(&packing)
            .push(Statement::Pool { parcels: parcels.clone(), width })
            .repeat(&unpacking)
            .clone())
    }
}
