//! Named values that a simulation stores.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use rollwave_grid::{Axes, Axis, Grid, Layout, Location, Region, Transposition};

use crate::expr::Kind;
use crate::geometry::Profile;
use crate::graph::Reach;
use crate::{Expr, ExprError, OnGrid, Type, floor, max, min, modulo};

/// Stored values with a name: one for each point of a grid, or of some of its axes, or a single scalar.
///
/// A field is an [`Expr`] that reads itself. Two fields with the same name, type and points are the same field.
/// Most come from [`OnGrid`](crate::OnGrid).
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field(pub(crate) Expr);

#[derive(Clone, Hash)]
pub(crate) struct Definition {
    name: String,
    grid: Option<Grid>,
    axes: Axes,
    location: Location,
    contents: Contents,
}

type Values = dyn Fn(&Region) -> Result<Vec<f64>, String> + Send + Sync;

/// What a field holds before anything sets it.
#[derive(Clone)]
enum Contents {
    Zeros,
    Table(Profile),
    Given(Arc<Values>),
}

/// The name in a definition tells the contents apart.
impl Hash for Contents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
}

/// The simulated time. Within a step, it is the time of the stage.
pub fn time() -> Field {
    Field::scalar("(time)")
}

/// The size of the current step.
pub fn time_step() -> Field {
    Field::scalar("(time step)")
}

/// The number of steps that are complete.
pub fn step() -> Field {
    Field::scalar("(step)")
}

impl Field {
    /// A field at `location` that spans only `axes`: a profile, for instance, or the values on a side.
    pub fn new(name: impl Into<String>, grid: &Grid, location: Location, axes: Axes) -> Field {
        let axes: Axes = grid.axes().filter(|&axis| axes.contains(axis)).collect();
        let grid = (!axes.is_empty()).then(|| grid.clone());
        let location = Location(axes.keep(location.0));
        Field::define(Definition { name: name.into(), grid, axes, location, contents: Contents::Zeros }, Type::Real)
    }

    /// A field at cell centres that starts with some `values`. Once it is allocated, they are asked for a box of its
    /// points, x fastest: all of them, or a rank's share.
    /// Given fields of the same name on the same grid are taken to be the same.
    pub fn given(
        name: impl Into<String>,
        grid: &Grid,
        values: impl Fn(&Region) -> Result<Vec<f64>, String> + Send + Sync + 'static,
    ) -> Field {
        let plain = Field::new(name, grid, Location::CENTRE, grid.span());
        Field::define(
            Definition { contents: Contents::Given(Arc::new(values)), ..plain.definition().clone() },
            Type::Real,
        )
    }

    /// One `f64`, which can change during a run without any kernel being compiled again.
    pub fn scalar(name: impl Into<String>) -> Field {
        let name = name.into();
        Field::define(
            Definition { name, grid: None, axes: Axes::NONE, location: Location::CENTRE, contents: Contents::Zeros },
            Type::F64,
        )
    }

    pub(crate) fn tabulating(profile: &Profile, location: Location) -> Field {
        let field = Field::new(format!("({})", profile.name), &profile.grid, location, profile.axis.into());
        Field::define(
            Definition { contents: Contents::Table(profile.clone()), ..field.definition().clone() },
            Type::F64,
        )
    }

    fn define(definition: Definition, ty: Type) -> Field {
        let (grid, axes) = (definition.grid.clone(), definition.axes);
        let location = axes.keep(definition.location.0.map(Some));
        Field(Expr::leaf(Kind::Read(definition), ty, grid, axes, location))
    }

    fn definition(&self) -> &Definition {
        match &self.node.kind {
            Kind::Read(definition) => definition,
            _ => unreachable!("a field reads itself"),
        }
    }

    /// A field like this one that stores another type. A condition is stored as a `U32` that is 0 or 1.
    pub fn with_type(&self, ty: Type) -> Field {
        Field::define(self.definition().clone(), if ty == Type::Bool { Type::U32 } else { ty })
    }

    /// Another field with the same type and points, named for its `role`: `u (start)`.
    pub fn companion(&self, role: &str) -> Field {
        let name = format!("{} ({role})", self.name());
        Field::define(Definition { name, contents: Contents::Zeros, ..self.definition().clone() }, self.value_type())
    }

    /// The same values on the transposed grid.
    pub fn transposed(&self, transposition: Transposition) -> Field {
        let Definition { name, grid, axes, location, contents } = self.definition();
        let Some(grid) = grid.as_ref().filter(|_| transposition != Transposition::NONE) else { return self.clone() };
        let contents = match contents.clone() {
            Contents::Zeros => Contents::Zeros,
            Contents::Table(profile) => Contents::Table(profile.transposed(transposition)),
            Contents::Given(values) => Contents::Given(Arc::new(move |points| {
                let asked = transposition.region(*points);
                let (values, layout) = (values(&asked)?, Layout::unpadded(Axes::ALL, asked.size(), [0; 3]));
                let place = |point| layout.distance(transposition.each(point)) - layout.distance(asked.start);
                Ok(points.tiles([1; 3]).map(|point| values[place(point.start) as usize]).collect())
            })),
        };
        let (grid, axes) = (Some(grid.transposed(transposition)), transposition.axes(*axes));
        let location = Location(transposition.each(location.0));
        Field::define(Definition { name: name.clone(), grid, axes, location, contents }, self.value_type())
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    /// Whether this is a single value.
    pub fn is_scalar(&self) -> bool {
        self.axes().is_empty()
    }

    /// The field's points, without ghosts.
    pub fn points(&self) -> Region {
        self.grid().map_or(Region::ORIGIN, |grid| grid.points(self.location(), self.axes()))
    }

    /// For a table of the grid's geometry, which never changes and has values at ghost points too: its axis, and
    /// its value by index.
    pub fn table(&self) -> Option<(Axis, impl Fn(i64) -> f64 + Sync + '_)> {
        let Contents::Table(profile) = &self.definition().contents else { return None };
        let stagger = self.location().along(profile.axis);
        Some((profile.axis, move |index| profile.at(stagger.place(index))))
    }

    /// The values that a [given](Self::given) field starts with at some `points`.
    pub fn given_values(&self, points: &Region) -> Option<Result<Vec<f64>, String>> {
        if let Contents::Given(values) = &self.definition().contents { Some(values(points)) } else { None }
    }

    /// The value at a point that is computed: one index for each axis that the field spans, from x on.
    ///
    /// Indices are rounded down and kept within the field. They may come from another grid. On several ranks each
    /// needs a copy of the whole field for this, and for [`gather_near`](Self::gather_near) only a halo.
    pub fn gather(&self, indices: impl IntoIterator<Item = impl Into<Expr>>) -> Expr {
        self.gather_within(indices.into_iter().map(Into::into).collect(), Reach::Anywhere)
    }

    /// The value at a point that is some computed `offsets` from the current one, in cells. They are rounded down, and kept
    /// within `reach` along x, y and z. The point goes round a periodic axis, and stops at a side.
    pub fn gather_near(&self, offsets: impl IntoIterator<Item = impl Into<Expr>>, reach: [u32; 3]) -> Expr {
        let (offsets, mut axes) = (offsets.into_iter().map(Into::into), self.axes().iter());
        let index = |offset: Expr| {
            let Some((grid, axis)) = self.grid().zip(axes.next()) else { return offset };
            let (line, most) = (grid.line(axis), f64::from(reach[axis]));
            let index = grid.index(axis) + min(max(floor(offset), -most), most).cast(Type::F64);
            if line.is_periodic() { modulo(index, line.cells() as f64) } else { index }
        };
        self.gather_within(offsets.map(index).collect(), Reach::Near(reach.map(i64::from)))
    }

    fn gather_within(&self, indices: Vec<Expr>, reach: Reach) -> Expr {
        let needed = self.axes().iter().count();
        if indices.len() != needed {
            let message = format!("a gather from `{self}` takes {needed} indices, not {}", indices.len());
            return Expr::invalid(ExprError::Argument(message));
        }
        if self.is_scalar() {
            return self.into();
        }
        let within = |(index, axis): (Expr, Axis)| match (index.value_type(), self.points().end[axis] as u32 - 1) {
            (Type::U32, last) => min(index, last),
            (_, last) => min(max(index.cast(Type::F64), 0.0), f64::from(last)).cast(Type::U32),
        };
        let operands = indices.into_iter().zip(self.axes().iter()).map(within).collect();
        Expr::node(Kind::Gather(self.clone(), reach), self.value_type(), operands)
    }
}

impl Deref for Field {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.0
    }
}

impl From<&Field> for Field {
    fn from(field: &Field) -> Field {
        field.clone()
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
