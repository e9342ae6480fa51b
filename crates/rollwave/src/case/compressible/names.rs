//! The names that a flow gives to formulas.

use itertools::iproduct;
use rollwave_formula::Scope;

use super::given::THERMAL;
use crate::case::document::Entry;
use crate::case::error::Span;
use crate::case::model::Tables;
use crate::case::names::{check_names, sorted};
use crate::case::read::Read;
use crate::compressible::{Compressible, Observed};
use crate::expr::{Expr, sqrt};
use crate::grid::Axis;
use crate::operators::derivative;

pub(super) const VELOCITY: [&str; 3] = ["u", "v", "w"];
pub(super) const NEEDS_GAS_CONSTANT: &str = "`T` needs `gas_constant` in [compressible], as in `gas_constant = 287`";
const PREDEFINED: [&str; 4] = ["vorticity", "divergence", "q_criterion", "mach"];

pub(super) struct Names<'a> {
    tables: &'a Tables<'a>,
    pub scalars: &'a [Entry],
    pub has_temperature: bool,
}

impl<'a> Names<'a> {
    pub fn new(tables: &'a Tables, scalars: &'a [Entry], has_temperature: bool) -> Read<Names<'a>> {
        let names = Names { tables, scalars, has_temperature };
        check_names(names.users())?;
        let is_taken = |name: &str| THERMAL.iter().chain(names.velocity()).any(|taken| *taken == name);
        let clash =
            names.users().find(|entry| is_taken(&entry.key)).or(scalars.iter().find(|entry| entry.key == "type"));
        match clash {
            Some(Entry { key, key_span, .. }) => {
                Err(key_span.error(format!("`{key}` has a meaning in [compressible]; choose another name")))
            }
            None => Ok(names),
        }
    }

    fn users(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.tables.constants.iter().chain(self.scalars).chain(self.tables.derived)
    }

    /// Where the case defines `name`, if it does.
    pub fn span_of(&self, name: &str) -> Option<&'a Span> {
        self.users().find(|entry| entry.key == name).map(|entry| &entry.key_span)
    }

    pub fn is_free(&self, name: &str) -> bool {
        self.span_of(name).is_none()
    }

    pub fn velocity(&self) -> &'static [&'static str] {
        &VELOCITY[..self.tables.grid.dimensions()]
    }

    pub fn scalars(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.scalars.iter().map(|entry| &entry.key[..])
    }

    /// The fields, in the order of a snapshot.
    pub fn fields(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let thermal = ["p"].into_iter().chain(self.has_temperature.then_some("T"));
        ["rho"].into_iter().chain(self.velocity().iter().copied()).chain(thermal).chain(self.scalars())
    }

    /// Those that the case has not taken for something else.
    pub fn predefined(&self) -> impl Iterator<Item = &'static str> {
        PREDEFINED.into_iter().filter(|name| self.is_free(name))
    }

    /// Gives `scope` the fields, the predefined names and the derived ones.
    pub fn define(&self, flow: &Compressible, scope: &mut Scope) -> Read<()> {
        let (state, observed) = (flow.state(), &flow.observed());
        for (name, value) in self.fields().zip(self.in_order(state.density.clone(), state.pressure.clone(), observed)) {
            scope.define(name, value.into());
        }

        let slope =
            |of: Axis, along: Axis| derivative(&observed.velocity[of], along, self.tables.numerics.formulas.order);
        let [x, y, z] = Axis::ALL;
        let curl = [(y, z), (z, x), (x, y)].map(|(one, other)| slope(other, one) - slope(one, other));
        let strength = || sqrt(curl.iter().map(Expr::square).sum::<Expr>());
        let values = [
            if self.tables.grid.dimensions() == 3 { strength() } else { curl[z].clone() },
            Axis::ALL.into_iter().map(|axis| slope(axis, axis)).sum(),
            -0.5 * iproduct!(Axis::ALL, Axis::ALL).map(|(i, j)| slope(i, j) * slope(j, i)).sum::<Expr>(),
            flow.gas().mach_number(&state),
        ];
        for (name, value) in PREDEFINED.into_iter().zip(values).filter(|(name, _)| self.is_free(name)) {
            scope.define(name, value.into());
        }
        for entry in sorted(self.tables.derived)? {
            scope.define(&entry.key, entry.meaning(scope)?);
        }
        Ok(())
    }

    /// Lets `ddt` take the fields.
    pub fn define_rates(&self, flow: &Compressible, scope: &mut Scope) {
        let (gas, state) = (flow.gas(), flow.state());
        let rates = gas.primitive_rates(&state, &flow.rates());
        let temperature =
            gas.temperature(&state) * (&rates.pressure / &state.pressure - &rates.density / &state.density);
        let observed = Observed { velocity: rates.velocity, temperature, scalars: rates.scalars };
        let values = self.in_order(state.density, state.pressure, &flow.observed());
        for (value, rate) in values.iter().zip(self.in_order(rates.density, rates.pressure, &observed)) {
            scope.set_rate(value, rate.into());
        }
    }

    /// A value for each of the [fields](Self::fields).
    fn in_order(
        &self,
        density: Expr,
        pressure: Expr,
        Observed { velocity, temperature, scalars }: &Observed,
    ) -> Vec<Expr> {
        let thermal = [pressure, temperature.clone()];
        [&[density], &velocity[..self.velocity().len()], &thermal[..1 + usize::from(self.has_temperature)], scalars]
            .concat()
    }
}
