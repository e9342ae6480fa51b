//! What the skeleton of a loop has to know.

use std::fmt::{self, Write};

use rollwave_expr::Field;
use rollwave_expr::graph::Access;
use rollwave_stencil::plan::{Instruction, Step};
use rollwave_stencil::{Change, Effect, Turns};

use super::{Printer, type_name};

impl<'a> Printer<'a> {
    pub(super) fn turns(&mut self, turns: &Turns) -> fmt::Result {
        let (kernel, variables) = (self.kernel, turns.variables.len());
        let outputs =
            Vec::from_iter(kernel.shared().map(|(_, ty)| ty).chain(self.steady_loads().map(|(_, step)| step.ty)));
        constants!(self, "constexpr int": VARIABLES = variables, OUTPUTS = outputs.len(), EFFECTS = turns.effects.len())?;
        let packs = self.tiled().map(|_| !turns.effects.is_empty());
        constants!(self, "constexpr int": UNPACKS = u8::from(packs == Some(false)), PACKS = u8::from(packs == Some(true)))?;
        if let Some((structs, _)) = self.tiled().cloned() {
            let way = self.way(kernel.buffer(&structs), &Access::here(&structs));
            writeln!(self.text, "template <> struct Tiled<0> : {way} {{}};")?;
        }
        for (number, ty) in outputs.into_iter().enumerate() {
            writeln!(self.text, "template <> struct Output<{number}> {{ using Type = {}; }};", type_name(ty))?;
        }
        for (number, (Effect { field, change }, indices, value)) in turns.places().enumerate() {
            let (way, ticket) = (
                self.way(kernel.buffer(field), &Access::here(field)),
                if let Change::Take(it) = change { *it as i64 } else { -1 },
            );
            writeln!(self.text, "template <> struct Effect<{number}> : {way} {{")?;
            constants!(self, "  static constexpr int": INDICES = variables + indices, VALUE = variables + value, TICKET = ticket)?;
            constants!(self, "  static constexpr bool": ADDS = *change != Change::Put)?;
            writeln!(self.text, "}};")?;
        }
        Ok(())
    }

    /// The array of structs that goes through shared memory, and the members of each.
    pub(super) fn tiled(&self) -> Option<&(Field, usize)> {
        self.kernel.turns.as_ref()?.structs.as_ref().filter(|_| self.shape.shared_bytes() > 0)
    }

    /// The loads that are the same in every turn, each with the number of the output that keeps it. The compiler would repeat them.
    pub(super) fn steady_loads(&self) -> impl Iterator<Item = (usize, &'a Step)> + use<'a> {
        let kernel = self.kernel;
        let steady = kernel.turns.iter().filter(|turns| !turns.is_single).flat_map(|turns| {
            kernel.stages[1].code.iter().filter(|step| match &step.instruction {
                Instruction::Load { access, .. } => turns.effects.iter().all(|effect| effect.field != access.field),
                _ => false,
            })
        });
        (kernel.shared().count()..).zip(steady)
    }
}
