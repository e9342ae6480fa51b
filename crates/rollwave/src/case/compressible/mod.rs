//! `[compressible]`.
//!
//! The names of the flow have three meanings in turn. In `[initial]` they are that table's own formulas. In coefficients
//! and boundary data they are the state. In monitors and output they are the same, but meet the walls' conditions.

mod given;
mod initial;
mod names;
mod sides;

use rollwave_formula::Scope;

use self::given::Reader;
use self::names::Names;
use super::document::Entry;
use super::model::{MAX_FIELDS, Model, Tables};
use super::read::{Read, at_most, entries_of, keys_of};
use crate::compressible::{Compressible, Gas, Scalar};
use crate::expr::Expr;
use crate::grid::Axis;

/// Reads the flow, and gives `scope` the names of its fields and the derived values.
pub(super) fn read(table: &Entry, tables: &Tables, scope: &mut Scope) -> Read<Model> {
    let [gamma, gas_constant, viscosity, prandtl, acceleration, scalars] =
        table.keys(["gamma", "gas_constant", "dynamic_viscosity", "prandtl", "acceleration", "scalars"])?;
    let scalars = entries_of(scalars).map_err(|error| error.with_help("as in `{ dye = { diffusivity = 0.01 } }`"))?;
    at_most(MAX_FIELDS, "scalars", scalars)?;
    let names = Names::new(tables, scalars, gas_constant.is_some())?;

    // Formulas may use these three too.
    let mut property = |name: &str, entry: Option<&Entry>, default: Option<f64>| {
        let value = entry.map(|entry| entry.positive(scope)).transpose()?.or(default);
        match (value, names.span_of(name)) {
            (Some(value), None) => scope.define(name, value.into()),
            (Some(value), Some(span)) if scope.get(name).is_some_and(|own| own.expr != value.into()) => {
                let error = span.error(format!("this `{name}` differs from that of the gas, which is {value}"));
                return Err(
                    error.with_help(format!("write `{name} = \"{name}\"` in [compressible], or rename this one"))
                );
            }
            _ => {}
        }
        Read::Ok(value.unwrap_or(1.0))
    };
    let gas = Gas {
        gamma: property("gamma", gamma, Some(1.4))?,
        gas_constant: property("gas_constant", gas_constant, None)?,
    };
    let prandtl = property("prandtl", prandtl, Some(0.71))?;
    if let Some(gamma) = gamma.filter(|_| gas.gamma <= 1.0) {
        return Err(gamma.must_be(&format!("above 1, and it is {}", gas.gamma)));
    }

    let plain = |entry: &Entry| Scalar { name: entry.key.clone(), diffusivity: 0.0.into(), source: 0.0.into() };
    let flow = Compressible::new(tables.grid, gas).scheme(tables.numerics.scheme).order(tables.numerics.formulas.order);
    let flow = flow.scalars(scalars.iter().map(plain)).hold_boundary_data(tables.numerics.hold);
    let mut reader = Reader { names: &names, gas, requirements: Vec::new() };
    let (state, initial) = initial::read(tables, &flow, &mut reader, scope)?;

    names.define(&flow, scope)?;
    let carried = scalars.iter().map(|entry| {
        let [diffusivity, source] = entry.keys(["diffusivity", "source"])?;
        Ok(Scalar {
            diffusivity: coefficient(diffusivity, &mut reader, scope)?,
            source: reader.finite(source, &|holds| holds, scope)?,
            ..plain(entry)
        })
    });
    let flow = flow.scalars(carried.collect::<Read<Vec<_>>>()?);
    let flow = flow.viscosity(coefficient(viscosity, &mut reader, scope)?, prandtl);
    let flow = flow.acceleration(vector(acceleration, tables, &mut reader, scope)?);
    let flow = sides::read(tables, flow, &mut reader, scope)?;

    names.define(&flow, scope)?;
    names.define_rates(&flow, scope);
    let swamped = "the pressure must be large enough not to be lost in the rounding of the kinetic energy";
    reader.require(flow.state().pressure.gt(0.0), initial, swamped.into())?;
    Ok(Model {
        equations: flow.equations().map_err(|error| table.key_span.error(error))?,
        start: vec![(flow.start(&state), initial.key_span.clone())],
        requirements: reader.requirements,
        step_at_unit_cfl: Some(flow.time_step(1.0)),
        fields: names
            .fields()
            .map(|name| (name.to_owned(), names.span_of(name).unwrap_or(&table.key_span).clone()))
            .collect(),
        predefined: names.predefined().collect(),
        conditions: Default::default(),
    })
}

fn coefficient(entry: Option<&Entry>, reader: &mut Reader, scope: &Scope) -> Read<Expr> {
    let value = reader.finite(entry, &|holds| holds, scope)?;
    if let Some(entry) = entry {
        reader.require(value.ge(0.0), entry, format!("`{}` must be zero or more", entry.key))?;
    }
    Ok(value)
}

fn vector(table: Option<&Entry>, tables: &Tables, reader: &mut Reader, scope: &Scope) -> Read<Vec<Expr>> {
    entries_of(table).map_err(|error| error.with_help("as in `{ y = -9.81 }`"))?;
    let (components, dimensions) = (keys_of(table, Axis::ALL.map(Axis::name))?, tables.grid.dimensions());
    match components[dimensions..].iter().flatten().next() {
        Some(extra) => Err(extra.key_span.error(format!("there is no `{}` on a grid in {dimensions}D", extra.key))),
        None => components.into_iter().map(|component| reader.finite(component, &|holds| holds, scope)).collect(),
    }
}
