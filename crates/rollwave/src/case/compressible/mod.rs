//! `[compressible]`.

mod given;
mod sides;

use std::sync::Arc;

use rollwave_formula::Scope;

use self::given::{Reader, THERMAL};
use super::document::Entry;
use super::flow::{Checks, Names, bodies, kinematics};
use super::model::{Model, Tables};
use super::read::{Read, entries_of};
use crate::compressible::{Compressible, Gas, Observed};
use crate::expr::Expr;
use crate::flow::{Flow, Scalar};
use crate::operators::derivative;

const NEEDS_GAS_CONSTANT: &str = "`T` needs `gas_constant` in [compressible], as in `gas_constant = 287`";

/// Reads the flow, and gives `scope` the names of its fields and the derived values.
pub(super) fn read(table: &Entry, tables: &Tables, scope: &mut Scope) -> Read<Model> {
    let [_, gas_constant, viscosity, _, acceleration, _] =
        table.keys(["gamma", "gas_constant", "dynamic_viscosity", "prandtl", "acceleration", "scalars"])?;
    let thermal = &THERMAL[1..2 + usize::from(gas_constant.is_some())];
    let names = Names::new(tables, table, [&["rho"], thermal], vec!["mach"])?;
    names.refuse(names.entry_of("T"), table)?;
    let (gas, prandtl) = gas(table, &names, scope)?;
    let (reader, mut checks) = (Reader { names: &names, gas }, Checks { positive: &THERMAL, ..Checks::default() });

    let flow = Compressible::new(tables.grid, gas).scheme(tables.numerics.scheme).order(tables.numerics.formulas.order);
    let flow =
        flow.scalars(names.scalars().map(|name| Scalar::new(name, 0.0))).hold_boundary_data(tables.numerics.hold);
    let initial = tables.root.needs(tables.root.get("initial"), "[initial]")?;
    let state = reader.initial(initial, flow.state(), &mut checks, scope)?;

    define(&flow, reader, scope)?;
    let flow = flow.scalars(checks.scalars(names.scalars, scope)?);
    let flow = flow.viscosity(checks.coefficient(viscosity, scope)?, prandtl);
    let flow = flow.acceleration(checks.vector(acceleration, tables.grid, scope)?);
    for body in entries_of(tables.root.get("bodies"))? {
        reader.check_thermal(body).and_then(|()| sides::check_felt(body, &flow, reader))?;
    }
    let diffusing = Vec::from_iter(names.scalars().chain(thermal[1..].iter().copied()));
    let flow = flow.immersing(bodies::read(&names, &diffusing, &mut checks, scope)?);
    let flow = sides::read(flow, reader, &mut checks, scope)?;

    scope.set_flow(Arc::new(flow.clone()));
    define(&flow, reader, scope)?;
    define_rates(&flow, reader, scope);
    let swamped = "the pressure must be large enough not to be lost in the rounding of the kinetic energy";
    checks.require(flow.state().pressure.gt(0.0), initial, swamped.into())?;
    let equations = flow.equations().map_err(|error| table.key_span.error(error))?;
    Ok(Model {
        cloud: None,
        steps: None,
        state: equations.rates().map(|(field, _)| field.clone()).collect(),
        equations,
        start: vec![(flow.start(&state), initial.key_span.clone())],
        requirements: checks.requirements,
        fields: names.placed_fields(table),
        predefined: names.predefined().map(String::from).collect(),
        conditions: Default::default(),
        bodies: flow.bodies().clone(),
        adaptive_step: Some(Box::new(move |cfl, _| flow.time_step(cfl.unwrap_or(Compressible::CFL)))),
    })
}

/// The gas and its Prandtl number. Formulas may use those three keys too.
fn gas(table: &Entry, names: &Names, scope: &mut Scope) -> Read<(Gas, f64)> {
    let mut property = |name: &str, default: Option<f64>| {
        let value = table.get(name).map(|entry| entry.positive(scope)).transpose()?.or(default);
        match (value, names.entry_of(name)) {
            (Some(value), None) => scope.define(name, value.into()),
            (Some(value), Some(other)) if scope.get(name).is_some_and(|own| own.expr != value.into()) => {
                let error =
                    other.key_span.error(format!("this `{name}` differs from that of the gas, which is {value}"));
                return Err(
                    error.with_help(format!("write `{name} = \"{name}\"` in [compressible], or rename this one"))
                );
            }
            _ => {}
        }
        Read::Ok(value.unwrap_or(1.0))
    };
    let gas = Gas { gamma: property("gamma", Some(1.4))?, gas_constant: property("gas_constant", None)? };
    let prandtl = property("prandtl", Some(0.71))?;
    match table.get("gamma").filter(|_| gas.gamma <= 1.0) {
        Some(gamma) => Err(gamma.must_be(&format!("above 1, and it is {}", gas.gamma))),
        None => Ok((gas, prandtl)),
    }
}

fn define(flow: &Compressible, reader: Reader, scope: &mut Scope) -> Read<()> {
    let (state, observed, tables) = (flow.state(), flow.observed(), reader.names.tables);
    let slope = |of, along| derivative(&observed.velocity[of], along, tables.numerics.formulas.order);
    let predefined = [kinematics(tables.grid.dimensions(), slope), vec![flow.gas().mach_number(&state)]].concat();
    reader.names.define(in_order(reader, state.density, state.pressure, &observed), predefined, scope)
}

/// Lets `ddt` take the fields.
fn define_rates(flow: &Compressible, reader: Reader, scope: &mut Scope) {
    let (gas, state) = (flow.gas(), flow.state());
    let rates = gas.primitive_rates(&state, &flow.rates());
    let temperature = gas.temperature(&state) * (&rates.pressure / &state.pressure - &rates.density / &state.density);
    let observed = Observed { velocity: rates.velocity, temperature, scalars: rates.scalars };
    let values = in_order(reader, state.density, state.pressure, &flow.observed());
    for (value, rate) in values.iter().zip(in_order(reader, rates.density, rates.pressure, &observed)) {
        scope.set_rate(value, rate.into());
    }
}

/// A value for each of the fields.
fn in_order(reader: Reader, density: Expr, pressure: Expr, observed: &Observed) -> Vec<Expr> {
    let (velocity, thermal) =
        (&observed.velocity[..reader.names.velocity().len()], [pressure, observed.temperature.clone()]);
    [&[density], velocity, &thermal[..1 + usize::from(reader.has_temperature())], &observed.scalars].concat()
}
