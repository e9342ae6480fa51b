//! Conversion from and to an array of structs, which is how other programs often hold particles.
//!
//! ```text
//!   structs      x0 y0 m0  x1 y1 m1  x2 y2 m2
//!   attributes   x0 x1 x2      y0 y1 y2      m0 m1 m2
//! ```

use rollwave_expr::{Field, OnGrid};
use rollwave_grid::GridError;
use rollwave_stencil::Program;

use crate::Particles;
use crate::store::list_of;

/// An array with a struct for each particle.
#[derive(Clone, Debug)]
pub struct Structs {
    members: Vec<Field>,
    /// All their numbers in a row, to write or read as any field.
    pub field: Field,
}

impl Structs {
    /// Structs of these attributes, in this order.
    pub fn new(particles: &Particles, name: &str, members: &[Field]) -> Result<Structs, GridError> {
        let field = list_of(particles.count().saturating_mul(members.len()))?.field(name);
        Ok(Structs { members: members.to_vec(), field })
    }

    /// The program that sets the attributes from the structs.
    pub fn unpack(&self) -> Program {
        Program::default().unpack(&self.field, &self.members).clone()
    }

    /// The program that sets the structs from the attributes.
    pub fn pack(&self) -> Program {
        Program::default().pack(&self.field, &self.members).clone()
    }
}
