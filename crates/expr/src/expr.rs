//! The handle on a node of the graph, and how nodes are made.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rollwave_grid::{Axes, Axis, Grid, Index, Location, Stagger};
use xxhash_rust::xxh3::Xxh3Default;

use crate::elementary::Function;
use crate::field::Definition;
use crate::geometry::Profile;
use crate::{ExprError, Field, Fold, Op, Type};

pub(crate) const MAX_DEPTH: usize = 4000;
const MAX_SHIFT: i64 = 1 << 32;

/// A value at every point of a grid, as a formula. Cloning is cheap.
///
/// Two expressions are equal if they are built alike, and are then computed once. That holds across shifts too:
/// `f(u.shift(X, 1))` is `f(u).shift(X, 1)`, which is how the planner finds a flux that two cells share.
///
/// Operators never fail. A mistake, such as mixing locations, makes an expression that carries its error to wherever
/// it is used; [`check`](Self::check) shows it sooner.
#[derive(Clone)]
pub struct Expr {
    pub(crate) node: Arc<Node>,
    /// How far away the node is evaluated, in half cells.
    pub(crate) offset: Index,
}

pub(crate) struct Node {
    pub kind: Kind,
    pub ty: Type,
    /// Along each axis, the first operand that varies has no offset. That makes shifted copies one node.
    pub operands: Vec<Expr>,
    pub axes: Axes,
    /// `None` along an axis where the node can be evaluated at centres and faces alike.
    pub location: [Option<Stagger>; 3],
    pub grid: Option<Grid>,
    depth: usize,
    /// A digest of the whole subgraph, wide enough to stand for it.
    pub id: u128,
}

#[derive(Clone, Hash)]
pub(crate) enum Kind {
    Constant(u64),
    Read(Definition),
    Profile(Profile),
    /// With any bound on how far it is from the current point.
    Gather(Field, crate::graph::Reach),
    /// An operation, and the type that its operands are converted to.
    Apply(Op, Type),
    Function(Function),
    /// The operand, converted to the node's type. The simplifier does not look through it.
    Cast,
    /// The operand at one place along an axis.
    Pin(Axis, i64),
    /// Over all the points, or along one axis.
    Reduce(Fold, Option<Axis>),
    Invalid(ExprError),
}

impl Expr {
    pub(crate) fn leaf(kind: Kind, ty: Type, grid: Option<Grid>, axes: Axes, location: [Option<Stagger>; 3]) -> Expr {
        Node { kind, ty, operands: Vec::new(), axes, location, grid, depth: 0, id: 0 }.seal([0; 3])
    }

    pub(crate) fn constant(ty: Type, bits: u64) -> Expr {
        Expr::leaf(Kind::Constant(bits), ty, None, Axes::NONE, [None; 3])
    }

    /// An expression that fails with `error` wherever it is used, for operators that refuse an argument.
    pub fn invalid(error: ExprError) -> Expr {
        Expr::leaf(Kind::Invalid(error), Type::F64, None, Axes::NONE, [None; 3])
    }

    /// Makes a node as it is given, with no simplification.
    pub(crate) fn node(kind: Kind, ty: Type, operands: Vec<Expr>) -> Expr {
        Expr::try_node(kind, ty, operands).unwrap_or_else(Expr::invalid)
    }

    fn try_node(kind: Kind, ty: Type, mut operands: Vec<Expr>) -> Result<Expr, ExprError> {
        operands.iter().try_for_each(Expr::check)?;
        let depth = 1 + operands.iter().map(|operand| operand.node.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(ExprError::TooDeep);
        }
        let mut grids = operands.iter().filter_map(Expr::grid);
        let grid = grids.next().cloned();
        if grids.any(|other| Some(other) != grid.as_ref()) {
            return Err(ExprError::Grids);
        }

        let mut axes = operands.iter().fold(Axes::NONE, |axes, operand| axes | operand.axes());
        match kind {
            Kind::Pin(axis, _) | Kind::Reduce(_, Some(axis)) => axes = axes.without(axis),
            Kind::Reduce(_, None) => axes = Axes::NONE,
            _ => {}
        }
        let (mut anchor, mut location) = ([0; 3], [None; 3]);
        for axis in axes.iter() {
            let mut places = operands.iter().filter_map(|operand| operand.stagger(axis));
            let place = places.next();
            if let (Some(one), Some(other)) = (place, places.find(|&other| Some(other) != place)) {
                return Err(ExprError::Location { axis, one, other });
            }
            let mut varying = operands.iter_mut().filter(|operand| operand.axes().contains(axis)).peekable();
            anchor[axis] = varying.peek().map_or(0, |first| first.offset[axis]);
            varying.for_each(|operand| operand.offset[axis] -= anchor[axis]);
            // A sum along an axis is stored, and so needs a location.
            let stored = matches!(kind, Kind::Reduce(..)).then_some(Stagger::Centre);
            location[axis] = place.map(|place| place.moved(anchor[axis])).or(stored);
        }
        // A value that varies along no axis can meet values from any grid.
        let grid = grid.filter(|_| !axes.is_empty());
        Ok(Node { kind, ty, operands, axes, location, grid, depth, id: 0 }.seal(anchor))
    }

    /// The error that this expression carries, if any.
    pub fn check(&self) -> Result<(), ExprError> {
        match &self.node.kind {
            Kind::Invalid(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// The type of the value.
    pub fn value_type(&self) -> Type {
        self.node.ty
    }

    /// The axes along which the value may vary.
    pub fn axes(&self) -> Axes {
        self.node.axes
    }

    /// The grid on which the value varies, unless it is the same everywhere.
    pub fn grid(&self) -> Option<&Grid> {
        self.node.grid.as_ref()
    }

    /// Where the value is along `axis`; `None` if it reads no field there, and so fits centres and faces alike.
    pub fn stagger(&self, axis: Axis) -> Option<Stagger> {
        self.node.location[axis].map(|stagger| stagger.moved(self.offset[axis]))
    }

    /// Where the value is, taking centres along the axes where it could be either.
    pub fn location(&self) -> Location {
        Location(Axis::ALL.map(|axis| self.stagger(axis).unwrap_or_default()))
    }

    /// The value, if it is a number known now.
    pub fn as_constant(&self) -> Option<f64> {
        match self.node.kind {
            Kind::Constant(bits) if !self.node.ty.is_integer() => Some(self.node.ty.decode(bits)),
            _ => None,
        }
    }

    /// The value `cells` further along `axis`.
    pub fn shift(&self, axis: Axis, cells: i64) -> Expr {
        self.shift_half_cells(axis, cells.saturating_mul(2))
    }

    /// The value half a cell further along `axis`. For a value at centres, the result is on faces, and the reverse.
    pub fn above(&self, axis: Axis) -> Expr {
        self.shift_half_cells(axis, 1)
    }

    /// The value half a cell back along `axis`. For a value at centres, the result is on faces, and the reverse.
    pub fn below(&self, axis: Axis) -> Expr {
        self.shift_half_cells(axis, -1)
    }

    /// The value `half_cells` further along `axis`.
    pub fn shift_half_cells(&self, axis: Axis, half_cells: i64) -> Expr {
        if !(-MAX_SHIFT..=MAX_SHIFT).contains(&half_cells) {
            return Expr::invalid(ExprError::Argument(format!("a shift of {} cells is too long", half_cells / 2)));
        }
        self.moved(Axes::from(axis).keep([half_cells; 3]))
    }

    pub(crate) fn moved(&self, by: Index) -> Expr {
        let offset = self.axes().keep(Axis::ALL.map(|axis| self.offset[axis] + by[axis]));
        Expr { node: self.node.clone(), offset }
    }

    /// The value at one place along `axis`, counted in half cells (see [`Stagger`]). It no longer varies along `axis`.
    pub fn pin(&self, axis: Axis, place: i64) -> Expr {
        let other = Stagger::at(place).0;
        match self.stagger(axis) {
            Some(one) if one != other => Expr::invalid(ExprError::Location { axis, one, other }),
            _ if !self.axes().contains(axis) => self.clone(),
            _ => Expr::node(Kind::Pin(axis, place), self.node.ty, vec![self.clone()]),
        }
    }

    /// An operand of this expression's node, moved as the expression is.
    pub(crate) fn operand(&self, number: usize) -> Expr {
        self.node.operands[number].moved(self.offset)
    }
}

impl Node {
    fn seal(mut self, offset: Index) -> Expr {
        let mut digest = Xxh3Default::new();
        (&self.kind, self.ty, &self.operands).hash(&mut digest);
        self.id = digest.digest128();
        Expr { node: Arc::new(self), offset }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        (self.node.id, self.offset) == (other.node.id, other.offset)
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.node.id, self.offset).hash(state);
    }
}

/// Written out in full, a graph may be exponentially long, so this shows its type and what it reads.
impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.check(), self.as_constant()) {
            (Err(error), _) => write!(f, "Expr({error})"),
            (_, Some(value)) => write!(f, "Expr({value})"),
            _ => write!(f, "Expr({} of {:?})", self.node.ty, self.fields()),
        }
    }
}
