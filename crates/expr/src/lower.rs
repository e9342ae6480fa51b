//! From expressions to a [`Graph`].

use rollwave_grid::{Axis, Location, Stagger};
use rustc_hash::FxHashMap;

use crate::elementary::Function;
use crate::expr::Kind;
use crate::graph::{Access, Graph, Source, Value};
use crate::{Expr, ExprError, Field, Op, Precision, Type, with_stack};

/// Builds a [`Graph`] from expressions, for one precision.
#[derive(Debug)]
pub struct Lowering {
    /// The nodes so far.
    pub graph: Graph,
    precision: Precision,
    done: FxHashMap<(u128, Point), Value>,
}

/// Where a node is being evaluated along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Place {
    /// In half cells from the current point's lower face, or if `pinned` from the start of the axis.
    half_cells: i64,
    pinned: bool,
}

type Point = [Place; 3];

impl Lowering {
    /// Starts an empty graph.
    pub fn new(precision: Precision) -> Lowering {
        Lowering { graph: Graph::default(), precision, done: FxHashMap::default() }
    }

    /// The precision that `Real` stands for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Adds `expr`, as it is evaluated at points of `location`. Its reductions become reads of their results.
    pub fn lower(&mut self, expr: &Expr, location: Location) -> Result<Value, ExprError> {
        expr.check()?;
        for axis in Axis::ALL {
            if let Some(one) = expr.stagger(axis).filter(|&one| one != location.along(axis)) {
                return Err(ExprError::Location { axis, one, other: location.along(axis) });
            }
        }
        Ok(self.at(expr, location.0.map(|stagger| Place { half_cells: stagger.place(0), pinned: false })))
    }

    /// Adds a read of a field.
    pub fn read(&mut self, access: Access) -> Value {
        let ty = access.field.value_type().resolve(self.precision);
        self.graph.add(Source::Read(access), ty, Vec::new())
    }

    fn at(&mut self, expr: &Expr, mut point: Point) -> Value {
        let mut cells = [0; 3];
        for axis in Axis::ALL {
            let place = &mut point[axis];
            place.half_cells += expr.offset[axis];
            if !place.pinned {
                (cells[axis], place.half_cells) = (place.half_cells.div_euclid(2), place.half_cells.rem_euclid(2));
            }
            // A periodic cell that is alone is its own neighbour, and needs no ghosts.
            if expr.grid().map(|grid| grid.line(axis)).is_some_and(|line| line.is_periodic() && line.cells() == 1) {
                cells[axis] = 0;
            }
        }
        let key = (expr.node.id, expr.axes().keep(point));
        let value = self.done.get(&key).copied().unwrap_or_else(|| with_stack(|| self.node(expr, key.1)));
        self.done.insert(key, value);
        self.graph.moved(value, cells)
    }

    fn node(&mut self, expr: &Expr, mut point: Point) -> Value {
        let (node, ty) = (&expr.node, expr.value_type().resolve(self.precision));
        if let Kind::Pin(axis, half_cells) = node.kind {
            point[axis] = Place { half_cells, pinned: true };
        }
        let operands: Vec<Value> = match node.kind {
            Kind::Reduce(..) => Vec::new(),
            _ => node.operands.iter().map(|operand| self.at(operand, point)).collect(),
        };
        match &node.kind {
            Kind::Constant(bits) => self.graph.add(Source::Constant(*bits), ty, operands),
            Kind::Read(_) => {
                let pins = point.map(|place| place.pinned.then(|| Stagger::at(place.half_cells).1));
                self.read(Access { field: Field(Expr { node: node.clone(), offset: [0; 3] }), pins })
            }
            Kind::Profile(profile) => match point[profile.axis] {
                Place { half_cells, pinned: true } => self.at(&profile.at(half_cells).into(), point),
                Place { half_cells, .. } => {
                    let location = Location::CENTRE.with(profile.axis, Stagger::at(half_cells).0);
                    self.read(Access::here(&Field::tabulating(profile, location)))
                }
            },
            Kind::Gather(field, reach) => self.graph.add(Source::Gather(field.clone(), *reach), ty, operands),
            Kind::Apply(op, working) => {
                let operands = operands.into_iter().map(|operand| self.convert(operand, *working)).collect();
                self.graph.add(Source::Apply(*op), ty, operands)
            }
            Kind::Function(function) => self.inline(*function, ty, operands),
            Kind::Cast | Kind::Pin(..) => self.convert(operands[0], ty),
            Kind::Reduce(..) => self.at(&expr.reduced_into(), point),
            Kind::Invalid(_) => unreachable!("an invalid operand makes the whole expression invalid"),
        }
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let (to, node) = (to.resolve(self.precision), &self.graph[value.id]);
        if node.ty == to || node.ty == Type::Bool {
            return value;
        }
        // Narrowing the two numbers that are chosen between keeps an f32 kernel free of f64 vectors.
        let operands: Vec<Value> = self.graph.operands(value).collect();
        if node.source == Source::Apply(Op::Select)
            && operands[1..].iter().all(|side| self.graph[side.id].axes.is_empty())
        {
            let operands = operands.into_iter().map(|operand| with_stack(|| self.convert(operand, to))).collect();
            return self.graph.add(Source::Apply(Op::Select), to, operands);
        }
        self.graph.add(Source::Apply(Op::Convert), to, vec![value])
    }

    fn inline(&mut self, function: Function, ty: Type, arguments: Vec<Value>) -> Value {
        let parameters: Vec<Expr> = (arguments.iter().enumerate())
            .map(|(number, value)| Field::scalar(number.to_string()).with_type(self.graph[value.id].ty).into())
            .collect();
        let bound = parameters.iter().map(|parameter| (parameter.node.id, Point::default())).zip(arguments).collect();
        let outer = std::mem::replace(&mut self.done, bound);
        let value = self.at(&function.spell(ty, &parameters), Point::default());
        self.done = outer;
        self.convert(value, ty)
    }
}

impl Expr {
    /// This formula as a function of one scalar, to call on the host. It may depend on nothing else.
    pub fn function_of(&self, scalar: &Field, precision: Precision) -> Result<impl Fn(f64) -> f64 + use<>, ExprError> {
        let mut lowering = Lowering::new(precision);
        let result = lowering.lower(&self.cast(Type::F64), self.location())?;
        let graph = lowering.graph;
        if let Some(other) = graph.fields([result]).find(|&field| field != scalar) {
            return Err(ExprError::Argument(format!("this formula may depend on `{scalar}` alone, not on `{other}`")));
        }
        let order = Vec::from_iter(graph.cone([result]));
        Ok(move |argument| {
            let mut bits = Vec::with_capacity(order.len());
            for node in order.iter().map(|&id| &graph[id]) {
                let operand = |value: &Value| bits[order.partition_point(|&id| id < value.id)];
                bits.push(match node.source {
                    Source::Constant(constant) => constant,
                    Source::Read(_) | Source::Gather(..) => node.ty.encode(argument),
                    Source::Apply(op) => {
                        let operands = std::array::from_fn(|number| node.operands.get(number).map_or(0, operand));
                        op.evaluate(graph[node.operands[0].id].ty, operands)
                    }
                });
            }
            f64::from_bits(bits[order.len() - 1])
        })
    }
}
