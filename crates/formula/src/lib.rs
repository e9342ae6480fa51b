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

mod functions;
mod parse;
mod scope;
mod syntax;

use std::ops::Range;

pub use scope::{Meaning, Numerics, Scope};
pub use syntax::{Formula, is_name};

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

    fn with_help(self, help: impl Into<String>) -> FormulaError {
        FormulaError { help: Some(help.into()), ..self }
    }
}

/// Names the valid spelling that is nearest to `word`. If none is near, it lists some as well.
pub fn suggest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let typed: String = word.to_lowercase().chars().take(64).collect();
    let mut ranked: Vec<(usize, f64, &str)> = (valid.into_iter())
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), -strsim::jaro_winkler(word, name), name))
        .collect();
    ranked.sort_by(|a, b| a.partial_cmp(b).expect("similarities are finite"));
    let is_near = |(distance, likeness, _): &&(usize, f64, &str)| *distance <= 1 + typed.len() / 4 || -likeness > 0.82;
    match (ranked.iter().find(is_near), &ranked[..ranked.len().min(12)]) {
        (Some((.., nearest)), _) => format!("did you mean `{nearest}`?"),
        (None, []) => "nothing is valid here".to_owned(),
        (None, some) => {
            let names: Vec<String> = some.iter().map(|(.., name)| format!("`{name}`")).collect();
            format!("the nearest that are valid here: {}", names.join(", "))
        }
    }
}
