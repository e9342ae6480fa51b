//! What a case's model comes to, whichever table states it.

use std::collections::HashMap;
use std::path::Path;

use super::document::Entry;
use super::error::Span;
use super::numerics::Choices;
use super::particles::{Cloud, MODELS};
use super::read::Read;
use crate::expr::{Expr, Field};
use crate::flow::Bodies;
use crate::grid::{Grid, Side};
use crate::solvers::Equations;
use crate::stencil::Program;

pub(super) const MAX_FIELDS: usize = 256;

/// What is known before the model is read.
pub(super) struct Tables<'a> {
    pub root: &'a Entry,
    /// That of the file, which paths start from.
    pub folder: &'a Path,
    pub grid: &'a Grid,
    /// With the data, which does not change either.
    pub constants: &'a [Entry],
    pub derived: &'a [Entry],
    pub numerics: Choices,
}

pub(super) type Pacer = dyn Fn(Option<f64>, f64) -> Expr;

pub(super) struct Model {
    pub equations: Equations,
    /// The fields that make up the state.
    pub state: Vec<Field>,
    pub bodies: Bodies,
    /// The programs that set the initial state, in order, each with the part of the file that it comes from.
    pub start: Vec<(Program, Span)>,
    pub requirements: Vec<Requirement>,
    /// A flow chooses its own steps, at any `cfl` that is given, and knowing the time of the end.
    pub adaptive_step: Option<Box<Pacer>>,
    /// The names that snapshots hold by default, and any others of the model's that they may.
    pub fields: Vec<(String, Span)>,
    pub predefined: Vec<String>,
    /// Where each field's condition on each side is.
    pub conditions: HashMap<(String, Side), Span>,
    pub cloud: Option<Cloud>,
    /// The steps, if it sets them itself.
    pub steps: Option<u64>,
}

/// A condition that must hold everywhere at the start.
#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub holds: Expr,
    pub span: Span,
    pub message: String,
    /// The remedy. With one, the message is whole, and no cell is named.
    pub help: Option<&'static str>,
}

/// The kinds of model.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Equations,
    Compressible,
    Incompressible,
    Particles,
}

/// The kind of model, and the one table that states it.
pub(super) fn table(root: &Entry) -> Read<(Kind, &Entry)> {
    let own = root.get("equations").or(root.get("poisson"));
    let tables = [
        (Kind::Equations, own),
        (Kind::Compressible, root.get("compressible")),
        (Kind::Incompressible, root.get("incompressible")),
    ];
    let mut given = tables
        .into_iter()
        .chain(MODELS.map(|name| (Kind::Particles, root.get(name))))
        .filter_map(|(kind, table)| Some((kind, table?)));
    match (given.next(), given.next(), root.get("bodies")) {
        (Some((_, one)), Some((_, other)), _) => {
            Err(other.key_span.error(format!("a case has [{}] or [{}], not both", one.key, other.key)))
        }
        (Some((Kind::Equations, _)), None, Some(bodies)) => {
            Err(bodies.key_span.error("[bodies] applies only to [compressible] and [incompressible]"))
        }
        (Some(only), ..) => Ok(only),
        (None, ..) => Err(root.key_span.error("the case has no `[equations]`").with_help(
            "add it, or for a flow add [compressible] or [incompressible], or for particles [dsmc] or its kin",
        )),
    }
}
