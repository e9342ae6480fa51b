//! What an author asks a machine to do.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rollwave_boundary::Boundaries;
use rollwave_expr::{Expr, Field};
use rollwave_grid::Region;

use crate::{Error, Herd, Loop, Result};

/// What holds whenever a program reads a field. A program never has to ask for it.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// The values beyond the sides.
    pub boundaries: Boundaries,
    /// Fields that are formulas of other fields. They are stored so that they can have boundary conditions.
    pub definitions: IndexMap<Field, Expr>,
    /// Those among them whose formula gives their Laplacian, and not their value.
    pub potentials: IndexSet<Field>,
    /// The herds that are spread over several ranks. A machine finds them in its usual program.
    pub herds: Vec<Herd>,
}

impl Constraints {
    pub(crate) fn check_settable(&self, field: &Field) -> Result<()> {
        if self.definitions.contains_key(field) {
            return Err(Error::Program(format!("`{field}` is defined by a formula, and cannot be set")));
        }
        Ok(())
    }
}

/// A sequence of assignments to fields and scalars.
///
/// Ghost points, reductions and defined fields are brought up to date wherever an assignment reads them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub(crate) statements: Vec<Statement>,
    pub(crate) scratch: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statement {
    Set {
        assignments: Vec<Assignment>,
        watch: Option<Field>,
    },
    Observe(Vec<Assignment>),
    When(Expr, Program),
    HaltIf(Expr),
    Settle(Field),
    Invert(Field),
    Loop(Loop),
    Roam {
        herd: Herd,
        assignments: Vec<Assignment>,
        alarm: Field,
    },
    /// Gives every rank the entries that all have sent, each of some `width`.
    Pool {
        parcels: [Field; 2],
        width: usize,
    },
}

/// A new value for a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assignment {
    pub(crate) field: Field,
    pub(crate) value: Expr,
    pub(crate) points: Points,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Points {
    /// Those that no boundary condition of this field sets.
    FreeIn(Field),
    Within(Region),
}

impl Assignment {
    /// Sets every point of `field` that no boundary condition sets.
    pub fn new(field: &Field, value: impl Into<Expr>) -> Assignment {
        Assignment { field: field.clone(), value: value.into(), points: Points::FreeIn(field.clone()) }
    }

    /// Sets only the points in `region`, and keeps the others.
    pub fn within(self, region: Region) -> Assignment {
        Assignment { points: Points::Within(region), ..self }
    }

    /// Sets the points that an assignment to `other` would, and leaves the rest undefined. It suits scratch fields.
    pub fn like(self, other: &Field) -> Assignment {
        Assignment { points: Points::FreeIn(other.clone()), ..self }
    }
}

impl Program {
    /// Sets `field` to `value`, which sees the field's old values everywhere.
    pub fn set(&mut self, field: &Field, value: impl Into<Expr>) -> &mut Program {
        self.set_together([Assignment::new(field, value)])
    }

    /// Makes several assignments at once, each of which sees the old values of all the fields.
    ///
    /// They share one pass through memory, and saving a field's old value as it is replaced costs nothing.
    pub fn set_together(&mut self, assignments: impl IntoIterator<Item = Assignment>) -> &mut Program {
        self.push(Statement::Set { assignments: assignments.into_iter().collect(), watch: None })
    }

    /// [`set_together`](Self::set_together), which also sets the scalar `alarm` to 1 if a new value is not finite.
    pub fn set_watched(&mut self, assignments: impl IntoIterator<Item = Assignment>, alarm: &Field) -> &mut Program {
        self.push(Statement::Set { assignments: assignments.into_iter().collect(), watch: Some(alarm.clone()) })
    }

    /// [`set_together`](Self::set_together), for values that are only looked at, such as monitors. Where a field has no
    /// boundary condition it is extrapolated, which in a solver would be an error.
    pub fn observe(&mut self, assignments: impl IntoIterator<Item = Assignment>) -> &mut Program {
        self.push(Statement::Observe(assignments.into_iter().collect()))
    }

    /// Replaces `field` by the one whose second-order Laplacian it is, through the direct Poisson solver.
    ///
    /// The field's conditions say which sides hold its value and which its gradient, and their data counts as zero. If
    /// none holds the value, it must have no mean, and the result's level is arbitrary. It becomes [scratch](Self::scratch).
    pub fn invert_laplacian(&mut self, field: &Field) -> &mut Program {
        self.scratch(field).push(Statement::Invert(field.clone()))
    }

    /// Has each point of a list run a loop.
    pub fn repeat(&mut self, each: &Loop) -> &mut Program {
        self.push(Statement::Loop(each.clone()))
    }

    /// Runs `body` only if `condition`, which is the same everywhere, holds. The device decides; the host does not wait.
    pub fn when(&mut self, condition: impl Into<Expr>, body: Program) -> &mut Program {
        self.scratch.extend(body.scratch.iter().cloned());
        if body.is_empty() { self } else { self.push(Statement::When(condition.into(), body)) }
    }

    /// If `condition` holds, the machine finishes this program and skips all else that is queued.
    pub fn halt_if(&mut self, condition: impl Into<Expr>) -> &mut Program {
        self.push(Statement::HaltIf(condition.into()))
    }

    /// Declares that `field` only carries values within this program. It may then never reach memory, and what it
    /// holds afterwards is undefined.
    pub fn scratch(&mut self, field: &Field) -> &mut Program {
        self.scratch.push(field.clone());
        self
    }

    /// Adds the statements of `other`.
    pub fn append(&mut self, other: &Program) -> &mut Program {
        self.statements.extend(other.statements.iter().cloned());
        self.scratch.extend(other.scratch.iter().cloned());
        self
    }

    /// The same program, watching nothing. Only the last update of a pass through memory can be watched.
    pub fn unwatched(&self) -> Program {
        let unwatched = |statement: &Statement| match statement {
            Statement::Set { assignments, .. } => Statement::Set { assignments: assignments.clone(), watch: None },
            Statement::When(condition, body) => Statement::When(condition.clone(), body.unwatched()),
            other => other.clone(),
        };
        Program { statements: self.statements.iter().map(unwatched).collect(), scratch: self.scratch.clone() }
    }

    /// The fields that it sets through [`set_watched`](Self::set_watched).
    pub fn watched(&self) -> Vec<Field> {
        let watched = |statement: &Statement| match statement {
            Statement::Set { assignments, watch: Some(_) } | Statement::Roam { assignments, .. } => {
                assignments.iter().map(|set| set.field.clone()).collect()
            }
            Statement::When(_, body) => body.watched(),
            _ => Vec::new(),
        };
        self.statements.iter().flat_map(watched).collect()
    }

    pub(crate) fn herds(&self) -> Vec<Herd> {
        let herds = |statement: &Statement| match statement {
            Statement::Roam { herd, .. } => vec![herd.clone()],
            Statement::When(_, body) => body.herds(),
            _ => Vec::new(),
        };
        self.statements.iter().flat_map(herds).unique().collect()
    }

    pub(crate) fn inverts(&self) -> bool {
        self.statements.iter().any(|statement| match statement {
            Statement::When(_, body) => body.inverts(),
            other => matches!(other, Statement::Invert(_)),
        })
    }

    /// Whether the program does nothing.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    pub(crate) fn push(&mut self, statement: Statement) -> &mut Program {
        if !matches!(&statement, Statement::Set { assignments, .. } if assignments.is_empty()) {
            self.statements.push(statement);
        }
        self
    }
}
