//! Case files. `docs/case-files.md` is their reference.

mod boundary;
mod document;
mod error;
mod grid;
mod model;
mod read;
mod run;
mod schedule;

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

pub use error::CaseError;
use rollwave_formula::{Numerics, Scope, suggest};
pub use run::Progress;

use self::boundary::Sides;
use self::document::Entry;
use self::error::Span;
use self::model::Model;
use self::read::{Read, entries_of, keys_of};
use self::schedule::Schedule;
use crate::expr::{Expr, Field, Precision};
use crate::grid::{Grid, Side};
use crate::operators::Convection;
use crate::solvers::{Equations, Goal, Integrator};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A case that has been read and checked.
///
/// ```
/// use rollwave::prelude::*;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let out = folder.path();
/// let case = Case::load("burgers", &["grid.cells=[100]", "time.end=0.5"])?;
/// let destination = Destination { name: case.name(), out: Some(out), overwrite: false };
/// let summary = case.run(Backend::auto()?, destination, |_| {})?;
/// assert_eq!(summary.time, 0.5);
/// # Ok::<(), rollwave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Case {
    name: String,
    title: String,
    /// As run, with the settings applied.
    text: String,
    precision: Precision,
    equations: Equations,
    initial: Vec<(Field, Expr)>,
    schedule: Schedule,
    /// Where to point when the engine refuses the case.
    cells: Span,
    rates: Span,
    sides: Vec<(Side, Span)>,
}

impl Case {
    /// Reads a file or, if there is none of that name, a bundled case. Each setting is a `KEY=VALUE`, as after `--set`.
    pub fn load(file_or_name: impl AsRef<Path>, settings: &[&str]) -> Result<Case, CaseError> {
        let (path, mut text) = (file_or_name.as_ref(), String::new());
        let shown = path.display().to_string();
        if let Some(bundled) = rollwave_cases::find(&shown).filter(|_| !path.is_file()) {
            return Case::parse(&shown, bundled, settings);
        }
        match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)) {
            Ok(bytes) if bytes as u64 > MAX_FILE_BYTES => {
                Err(CaseError::new(format!("{shown} is larger than the 1 MiB that a case may be")))
            }
            Ok(_) => Case::parse(&shown, &text, settings),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let help = path.extension().is_none().then(|| suggest(&shown, Case::bundled().map(|(name, _)| name)));
                Err(CaseError::new(format!("there is no file or bundled case called {shown}")).with_help(help))
            }
            Err(error) => Err(CaseError::new(format!("cannot read {shown}: {error}"))),
        }
    }

    /// The name and the text of each bundled case.
    pub fn bundled() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
        rollwave_cases::ALL.into_iter()
    }

    /// Reads the text of a case. Errors speak of it as `file_name`.
    pub fn parse(file_name: &str, text: &str, settings: &[&str]) -> Result<Case, CaseError> {
        let (root, text) = document::parse(file_name, text, settings)?;
        let tables = [
            "title",
            "constants",
            "grid",
            "equations",
            "derived",
            "initial",
            "boundary",
            "numerics",
            "time",
            "monitor",
            "output",
        ];
        let [title, constants, grid, equations, derived, initial, boundary, numerics, time, monitor, output] =
            root.keys(tables)?;
        let (grid, equations) = (root.needs(grid, "[grid]")?, root.needs(equations, "[equations]")?);
        let (constants, rates, derived) = (entries_of(constants)?, equations.entries()?, entries_of(derived)?);
        equations
            .needs(rates.first(), "T = \"lap(T)\"")
            .map_err(|_| equations.key_span.error("[equations] has no equation in it"))?;
        model::check_names(constants.iter().chain(rates).chain(derived))?;

        let mut scope = model::constants(constants)?;
        let (grid_table, (grid, cells)) = (grid, grid::read(grid, &scope)?);
        let (numerics, precision, hold) = read_numerics(numerics, &scope)?;
        scope.set_grid(&grid, numerics);
        let names: Vec<&str> = rates.iter().chain(derived).map(|entry| &entry.key[..]).collect();
        let sides = Sides::read(boundary, &grid, &names, grid_table)?;
        let model = Model::read(&grid, rates, derived, &sides, &mut scope)?;

        let name = Path::new(file_name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Case {
            title: title.map_or(Ok(&name[..]), Entry::text)?.to_owned(),
            name,
            text,
            precision,
            initial: model.initial(entries_of(initial)?, &scope)?,
            schedule: Schedule::read(root.needs(time, "[time]")?, entries_of(monitor)?, output, rates, derived, scope)?,
            equations: model.equations.boundary_order(numerics.order).hold_boundary_data(hold),
            cells: cells.span.clone(),
            rates: equations.key_span.clone(),
            sides: sides.entries().map(|(side, entry)| (side, entry.span.clone())).collect(),
        })
    }

    /// The file's name less its extension, or the bundled case's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The title, or if there is none the name.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        self.equations.grid()
    }

    /// The precision that the case asks for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The fields that evolve.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.equations.rates().map(|(field, _)| field)
    }

    /// The integrator.
    pub fn integrator(&self) -> Integrator {
        self.schedule.integrator
    }

    /// The step size: a number, or a formula.
    pub fn time_step(&self) -> &Expr {
        &self.schedule.dt
    }

    /// Where a run ends.
    pub fn goal(&self) -> Goal {
        self.schedule.goal
    }
}

/// `[numerics]`, with the precision and the steps for which boundary data is held.
fn read_numerics(table: Option<&Entry>, scope: &Scope) -> Read<(Numerics, Precision, u64)> {
    let [order, precision, convection, seed, hold] =
        keys_of(table, ["order", "precision", "convection", "seed", "boundary_data_every"])?;
    let order = order.map_or(Ok(2), |entry| {
        let order = entry.number(scope)?;
        if [2.0, 4.0, 6.0, 8.0].contains(&order) { Ok(order as usize) } else { Err(entry.must_be("2, 4, 6 or 8")) }
    })?;
    let schemes = [
        ("weno5z", Convection::Weno5Z),
        ("weno5", Convection::Weno5),
        ("upwind", Convection::Upwind),
        ("central", Convection::Central(order)),
    ];
    let numerics = Numerics {
        order,
        convection: convection.map_or(Ok(Convection::default()), |name| name.choice(&schemes))?,
        seed: seed.map_or(Ok(0), |seed| seed.count(scope, 0..=u32::MAX.into()))? as u32,
    };
    let precision = precision
        .map_or(Ok(Precision::F64), |name| name.choice(&[("f64", Precision::F64), ("f32", Precision::F32)]))?;
    Ok((numerics, precision, hold.map_or(Ok(1), |steps| steps.count(scope, 1..=u32::MAX.into()))?))
}
