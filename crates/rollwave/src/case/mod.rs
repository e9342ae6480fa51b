//! Case files. `docs/case-files.md` is their reference.

mod boundary;
mod compressible;
mod condition;
mod data;
mod document;
mod equations;
mod error;
mod flow;
mod grid;
mod identity;
mod incompressible;
mod model;
mod names;
mod numerics;
mod order;
mod output;
mod particles;
mod patches;
mod read;
mod run;
mod schedule;
mod setting;
mod simulation;
mod statistics;

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

pub use error::CaseError;
pub use output::wall_time;
use rollwave_formula::{Scope, suggest};
pub use run::Progress;

use self::document::Entry;
use self::error::Span;
use self::model::{Kind, Requirement, Tables};
use self::output::Output;
use self::particles::Cloud;
use self::read::{Read, entries_of};
use self::schedule::Schedule;
use self::simulation::Places;
use crate::boundary::Condition;
use crate::expr::{Expr, Field, Precision, time_step};
use crate::grid::Grid;
use crate::io::Subject;
use crate::particles::Particles;
use crate::solvers::{Equations, Goal, Integrator, Statistics};
use crate::stencil::Program;

const TABLES: [&str; 21] = [
    "constants",
    "data",
    "grid",
    "equations",
    "poisson",
    "compressible",
    "incompressible",
    "transport",
    "discs",
    "peridynamics",
    "dsmc",
    "tracers",
    "derived",
    "initial",
    "boundary",
    "bodies",
    "numerics",
    "time",
    "monitor",
    "statistics",
    "output",
];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// A case that has been read and checked.
///
/// ```
/// use rollwave::prelude::*;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let out = folder.path();
/// let case = Case::load("burgers", &["grid.cells=[100]", "time.end=0.5"])?;
/// let destination = Destination { name: case.name(), out: Some(out), earlier: Earlier::Resume };
/// let summary = case.run(Backend::auto()?, destination, |_| std::ops::ControlFlow::Continue(()))?;
/// assert_eq!(summary.time, 0.5);
/// # Ok::<(), rollwave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Case {
    name: String,
    subject: Subject,
    precision: Precision,
    equations: Equations,
    state: Vec<Field>,
    cloud: Option<Cloud>,
    solves_poisson: bool,
    statistics: Option<Statistics>,
    start: Vec<(Program, Span)>,
    requirements: Vec<Requirement>,
    schedule: Schedule,
    output: Output,
    places: Places,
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
                let stem = shown.strip_suffix(".toml").filter(|stem| rollwave_cases::find(stem).is_some());
                let name = stem.or(path.extension().is_none().then_some(&shown));
                let help = name.map(|name| suggest(name, Case::bundled().map(|(name, _)| name)));
                Err(CaseError::new(format!("there is no file or bundled case called {shown}")).with_any_help(help))
            }
            Err(error) => Err(CaseError::new(format!("cannot read {shown}: {error}"))),
        }
    }

    /// The name and the text of each bundled case.
    pub fn bundled() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
        rollwave_cases::ALL.into_iter()
    }

    /// Reads the text of a case. Errors speak of it as `file_name`, and its paths start from the folder of that.
    pub fn parse(file_name: &str, text: &str, settings: &[&str]) -> Result<Case, CaseError> {
        let (mut root, text) = document::parse(file_name, text, settings)?;
        check_tables(&root)?;
        let (grid_table, (kind, _)) = (root.needs(root.get("grid"), "[grid]")?.clone(), model::table(&root)?);
        names::check_names(entries_of(root.get("constants"))?)?;
        let mut scope = names::constants(entries_of(root.get("constants"))?)?;
        let (grid, cells) = grid::read(&grid_table, &scope)?;
        let numerics = numerics::read(root.get("numerics"), kind, &scope)?;
        scope.set_grid(&grid, numerics.formulas);

        let folder = Path::new(file_name).parent().unwrap_or(Path::new(""));
        let (given, mut inputs) = data::load(&mut root, kind, folder, &grid)?;
        let (table, (_, model_table)) = (|name: &str| entries_of(root.get(name)), model::table(&root)?);
        let constants = &[table("constants")?, table("data")?].concat();
        names::check_names(constants)?;
        table("data")?.iter().try_for_each(|entry| entry.meaning(&scope).map(|it| scope.define(&entry.key, it)))?;
        let tables = Tables { root: &root, folder, grid: &grid, constants, derived: table("derived")?, numerics };
        let mut model = match kind {
            Kind::Equations => equations::read(model_table, &tables, &mut scope),
            Kind::Compressible => compressible::read(model_table, &tables, &mut scope),
            Kind::Incompressible => incompressible::read(model_table, &tables, &mut scope),
            Kind::Particles => particles::read(model_table, &tables, &mut scope),
        }?;
        check_initial(&root, &scope)?;
        if let Some(tracers) = root.get("tracers") {
            model = particles::carry(tracers, &tables, model, &mut scope)?;
        }

        let (time, output) = (root.get("time"), root.get("output"));
        if model_table.key != "poisson" && model.steps.is_none() {
            root.needs(time, "[time]")?;
        }
        let monitor_every = output.and_then(|output| output.get("monitor_every"));
        let schedule = Schedule::read(time, table("monitor")?, monitor_every, &model, &mut scope)?;
        let statistics =
            root.get("statistics").map(|table| statistics::read(table, &model, schedule.goal, &scope)).transpose()?;
        let equations = statistics.iter().fold(model.equations.clone(), |equations, means| means.gather(equations));
        let equations =
            given.iter().fold(equations, |all, field| all.boundary_elsewhere(field, Condition::extrapolate()));
        let name = Path::new(file_name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let title = root.get("title").map_or(Ok(&name[..]), Entry::text)?.to_owned();
        let [mut settings, additions] = identity::settings(&root, &model.bodies);
        if let Some((path, digest)) = model.cloud.as_ref().and_then(|cloud| cloud.file.clone()) {
            settings.insert("the file of points".into(), format!("{digest:016x}"));
            inputs.push(path);
        }
        let columns = schedule.monitors.iter().map(|(name, _)| name.clone()).collect();
        let output = Output::read(&tables, &model, &schedule, &scope)?;
        let has_checkpoints = output.checkpoint_every.is_some();
        Ok(Case {
            subject: Subject {
                grid: grid.clone(),
                title,
                case: text,
                settings,
                additions,
                columns,
                inputs,
                has_checkpoints,
            },
            name,
            precision: numerics.precision,
            output,
            schedule,
            places: Places::new(&root, cells, model_table, model.conditions),
            equations: equations.boundary_order(numerics.formulas.order).hold_boundary_data(numerics.hold),
            state: model.state,
            cloud: model.cloud,
            solves_poisson: kind == Kind::Incompressible || root.get("poisson").is_some(),
            statistics,
            start: model.start,
            requirements: model.requirements,
        })
    }

    /// The file's name less its extension, or the bundled case's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The title, or if there is none the name.
    pub fn title(&self) -> &str {
        &self.subject.title
    }

    /// The case as it is run: its text, with the settings applied.
    pub fn text(&self) -> &str {
        &self.subject.case
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        self.equations.grid()
    }

    /// The precision that the case asks for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The fields that make up the state.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.state.iter()
    }

    /// The particles, if they are its model. In `[transport]` they are one batch.
    pub fn particles(&self) -> Option<&Particles> {
        self.cloud.as_ref().filter(|cloud| !cloud.is_carried).map(|cloud| &cloud.particles)
    }

    /// Whether it solves Poisson's equation, so that a GPU's results differ from a CPU's by rounding.
    pub fn solves_poisson(&self) -> bool {
        self.solves_poisson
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

/// The first step is chosen from the initial state, which therefore cannot know it.
fn check_initial(root: &Entry, scope: &Scope) -> Read<()> {
    let is_the_step = scope.get("dt").is_some_and(|meaning| meaning.expr == time_step().into());
    match names::initial_using(root, "dt").filter(|_| is_the_step) {
        Some(entry) => Err(entry
            .span
            .error("[initial] cannot use `dt`, nor a name that follows from it")
            .with_help("put the step in [constants]")),
        None => Ok(()),
    }
}

/// Checks the keys at the top. One that belongs in a table, as in `--set dt=0.1`, is sent there.
fn check_tables(root: &Entry) -> Read<()> {
    root.children().iter().try_for_each(|entry| {
        entry.key_among(TABLES.into_iter().chain(["title"]), "key").map_err(|error| {
            match root.children().iter().find(|table| table.get(&entry.key).is_some()) {
                Some(table) => error.with_help(format!("did you mean `{}.{}`?", table.key, entry.key)),
                None => error,
            }
        })
    })
}
