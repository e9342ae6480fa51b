//! Errors that a solver finds on the device.

use rollwave_expr::{Expr, Field, Type, select};
use rollwave_stencil::{Assignment, Program};

/// Something that can go wrong in a step, in words that may hold one figure. See [`Equations::failing_on`](crate::Equations::failing_on).
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) is_raised: Field,
    pub(crate) figure: Field,
    message: String,
}

impl Fault {
    /// A fault with a `message`, in which `{}` stands for the figure.
    pub fn new(message: impl Into<String>) -> Fault {
        let message = message.into();
        let name = format!("(fault {:016x})", xxhash_rust::xxh3::xxh3_64(message.as_bytes()));
        Fault { figure: Field::scalar(&name).companion("figure"), is_raised: Field::scalar(name), message }
    }

    /// The program that raises it if `condition` holds. That and the `figure` are the same everywhere.
    pub fn raise_if(&self, condition: impl Into<Expr>, figure: impl Into<Expr>) -> Program {
        let (holds, mut program) = (condition.into().cast(Type::Bool), Program::default());
        let figure = Assignment::new(&self.figure, select(&holds, figure.into().cast(Type::F64), &self.figure));
        program.set_together([Assignment::new(&self.is_raised, select(holds, 1.0, &self.is_raised)), figure]);
        program.halt_if(self.is_raised.gt(0.0)).clone()
    }

    pub(crate) fn words(&self, figure: f64) -> String {
        let figure =
            if figure.fract() == 0.0 && figure.abs() < 1e9 { figure.to_string() } else { format!("{figure:.3e}") };
        self.message.replace("{}", &figure)
    }
}
