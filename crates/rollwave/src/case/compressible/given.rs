//! A state that a case gives, at the start or on a side.

use rollwave_formula::Scope;

use super::NEEDS_GAS_CONSTANT;
use crate::case::document::Entry;
use crate::case::flow::{Applies, Checks, Names, initial};
use crate::case::read::Read;
use crate::compressible::{Gas, Primitive};
use crate::expr::Expr;

pub(super) const THERMAL: [&str; 3] = ["rho", "p", "T"];

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub names: &'a Names<'a>,
    pub gas: Gas,
}

impl Reader<'_> {
    pub fn has_temperature(self) -> bool {
        self.names.fields().any(|name| name == "T")
    }

    /// Checks that `table` has no more than two of rho, p and T, and T only if the gas has one.
    pub fn check_thermal(self, table: &Entry) -> Read<()> {
        if let Some(temperature) = table.get("T").filter(|_| !self.has_temperature()) {
            return Err(temperature.key_span.error(NEEDS_GAS_CONSTANT));
        }
        match table.children().iter().filter(|entry| THERMAL.contains(&&entry.key[..])).nth(2) {
            Some(third) => Err(third.key_span.error("give two of `rho`, `p` and `T`: the third follows from them")),
            None => Ok(()),
        }
    }

    /// The state that `table` gives, whose density and pressure fall back on `otherwise`. The rest falls back on 0.
    pub fn state(
        self,
        table: &Entry,
        otherwise: &Primitive,
        (checks, applies): (&mut Checks, Applies),
        scope: &Scope,
    ) -> Read<Primitive> {
        let mut values = Vec::new();
        for entry in table.children().iter().filter(|entry| entry.key != "type" && entry.key != "where") {
            values.push((&entry.key[..], checks.value(Some(entry), applies, scope)?));
        }
        Ok(self.assemble(|name| values.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone()), otherwise))
    }

    /// The state of `[initial]`, whose formulas may also use whichever of rho, p and T it leaves out.
    pub fn initial(
        self,
        table: &Entry,
        mut state: Primitive,
        checks: &mut Checks,
        scope: &mut Scope,
    ) -> Read<Primitive> {
        let own = table.entries()?;
        self.check_thermal(table)?;
        self.names.check_keys(table, self.names.fields())?;
        check_complete(table, "[initial]")?;

        scope.withhold("T", NEEDS_GAS_CONSTANT);
        let is_thermal = |name: &str| THERMAL.contains(&name) && self.names.fields().any(|field| field == name);
        let sources = |name: &str| if is_thermal(name) { &THERMAL[..] } else { &[] };
        initial::define(own, (self.names, checks), scope, sources, |scope| {
            state = self.assemble(|name| Some(scope.get(&table.get(name)?.key)?.expr.clone()), &state);
            let thermal = [state.density.clone(), state.pressure.clone(), self.gas.temperature(&state)];
            let left_out =
                THERMAL.into_iter().zip(thermal).filter(|(name, _)| table.get(name).is_none() && is_thermal(name));
            left_out.for_each(|(name, value)| scope.define(name, value.into()));
        })?;
        Ok(state)
    }

    /// The state with the `given` values, which falls back likewise.
    fn assemble(self, given: impl Fn(&str) -> Option<Expr>, otherwise: &Primitive) -> Primitive {
        let [density, pressure, temperature] = THERMAL.map(&given);
        let from_temperature = density.as_ref().zip(temperature.as_ref()).map(|(rho, t)| self.gas.pressure(rho, t));
        let pressure = pressure.or(from_temperature).unwrap_or_else(|| otherwise.pressure.clone());
        let from_temperature = temperature.map(|temperature| self.gas.density(&pressure, &temperature));
        let density = density.or(from_temperature).unwrap_or_else(|| otherwise.density.clone());

        let or_zero = |name: &str| given(name).unwrap_or_else(|| 0.0.into());
        let state = Primitive::new(density, self.names.velocity().iter().map(|name| or_zero(name)), pressure);
        Primitive { scalars: self.names.scalars().map(or_zero).collect(), ..state }
    }
}

/// Checks that `table` has enough for a whole state.
pub(super) fn check_complete(table: &Entry, what: &str) -> Read<()> {
    if THERMAL.iter().filter_map(|name| table.get(name)).count() == 2 {
        return Ok(());
    }
    Err(table.span.error(format!("{what} needs two of `rho`, `p` and `T`")))
}
