//! What a case's model comes to, whichever table states it.

use std::collections::HashMap;

use super::document::Entry;
use super::error::Span;
use super::numerics::Choices;
use super::read::Read;
use crate::expr::Expr;
use crate::grid::{Grid, Side};
use crate::solvers::Equations;
use crate::stencil::Program;

pub(super) const MAX_FIELDS: usize = 256;

/// What is known before the model is read.
pub(super) struct Tables<'a> {
    pub root: &'a Entry,
    pub grid: &'a Grid,
    pub constants: &'a [Entry],
    pub derived: &'a [Entry],
    pub numerics: Choices,
}

pub(super) struct Model {
    pub equations: Equations,
    /// The programs that set the initial state, in order, each with the part of the file that it comes from.
    pub start: Vec<(Program, Span)>,
    pub requirements: Vec<Requirement>,
    /// A flow chooses its own steps.
    pub step_at_unit_cfl: Option<Expr>,
    /// The names that snapshots hold by default, and any others of the model's that they may.
    pub fields: Vec<(String, Span)>,
    pub predefined: Vec<&'static str>,
    /// Where each field's condition on each side is.
    pub conditions: HashMap<(String, Side), Span>,
}

/// A condition that must hold everywhere at the start.
#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub holds: Expr,
    pub span: Span,
    pub message: String,
}

/// The one table that states the model.
pub(super) fn table(root: &Entry) -> Read<&Entry> {
    match (root.get("equations"), root.get("compressible")) {
        (Some(_), Some(flow)) => Err(flow.key_span.error("a case has [equations] or [compressible], not both")),
        (equations, flow) => root
            .needs(equations.or(flow), "[equations]")
            .map_err(|error| error.with_help("add it, or for the flow of a gas add [compressible]")),
    }
}
