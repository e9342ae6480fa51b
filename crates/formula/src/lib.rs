//! The formula language of case files: text in, an expression out.
//!
//! ```
//! use rollwave_expr::OnGrid;
//! use rollwave_formula::{Formula, Scope};
//! use rollwave_grid::Grid;
//!
//! let grid = Grid::uniform([64], [0.0..1.0])?;
//! let mut scope = Scope::default();
//! scope.set_grid(&grid, Default::default());
//! scope.define("T", grid.field("T").into());
//! assert!(scope.translate(&Formula::parse("0.01 * lap(T) + sin(pi * x)")?).is_ok());
//!
//! let typo = scope.translate(&Formula::parse("0.01 * lapp(T)")?).unwrap_err();
//! assert_eq!((typo.span, typo.help.as_deref()), (7..11, Some("did you mean `lap`?")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod functions;
mod measure;
mod parse;
mod scope;
mod stencil;
mod suggest;
mod syntax;

use std::ops::Range;

pub use functions::function_names;
use rollwave_grid::Grid;
pub use scope::{Meaning, Numerics, Scope};
pub use suggest::suggest;
pub use syntax::{Formula, is_name};

type Translated<T = Meaning> = Result<T, FormulaError>;

/// A mistake in a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormulaError {
    /// What is wrong.
    pub message: String,
    /// Where, in bytes of the formula.
    pub span: Range<usize>,
    /// What to do about it.
    pub help: Option<String>,
}

impl FormulaError {
    fn new(message: impl Into<String>, span: &Range<usize>) -> FormulaError {
        FormulaError { message: message.into(), span: span.clone(), help: None }
    }

    fn not_constant(name: &str, span: &Range<usize>) -> FormulaError {
        FormulaError::new(format!("this must be a constant, so it cannot use `{name}`"), span)
    }

    fn not_on_grid(name: &str, grid: &Grid, span: &Range<usize>) -> FormulaError {
        FormulaError::new(format!("there is no `{name}` on a grid in {}D", grid.dimensions()), span)
    }

    fn with_help(self, help: impl Into<String>) -> FormulaError {
        FormulaError { help: Some(help.into()), ..self }
    }
}
