//! Setting and looking at the fields.

use bytemuck::Pod;
use itertools::Itertools;
use ndarray::{ArrayD, ArrayViewD, AsArray, Dimension};
use rollwave_expr::{Expr, Field, Real, Type, is_finite, select, step, time};
use rollwave_grid::Axes;
use rollwave_stencil::operators::maximum;
use rollwave_stencil::{Assignment, Download, Program};

use super::{Simulation, same_everywhere};
use crate::integrator::step_start;
use crate::{Error, Place, Result, alarm, refuse};

impl<T: Real> Simulation<T> {
    /// Sets a field or a scalar from a formula, which must give finite values.
    pub fn set(&mut self, field: &Field, value: impl Into<Expr>) -> Result<()> {
        let value = value.into();
        if let Some(number) = value.as_constant().filter(|number| field.is_scalar() && number.is_finite()) {
            self.machine.set_scalar(field, number)?;
        } else {
            let setting = self.machine.load_occasional(&setting(field, value))?;
            self.renew()?;
            self.machine.submit(&[setting], 1)?;
        }
        if *field == time() {
            self.machine.set_scalar(&self.clock.carry, 0.0)?;
        }
        self.after_change(std::slice::from_ref(field))
    }

    /// Sets a field from an array of the shape that [`read`](Self::read) gives.
    pub fn write<'a, D: Dimension>(&mut self, field: &Field, values: impl AsArray<'a, T, D>) -> Result<()>
    where
        T: 'a,
    {
        self.check_type(field)?;
        self.machine.write(field, values.into().into_dyn())?;
        self.after_change(&[])
    }

    /// Runs a program once, between steps.
    pub fn execute(&mut self, program: &Program) -> Result<()> {
        self.renew()?;
        self.machine.run(program)?;
        self.after_change(&program.watched())
    }

    /// The values of a field, as an array of shape (nz, ny, nx) less the axes that it does not span.
    pub fn read(&mut self, field: &Field) -> Result<ArrayD<T>> {
        self.check_type(field)?;
        self.renew()?;
        Ok(self.machine.read(field)?)
    }

    /// The values of any formula at every cell, or on the faces if that is where it is.
    pub fn sample(&mut self, value: impl Into<Expr>) -> Result<ArrayD<T>> {
        let field = self.sampled(value, Axes::ALL)?;
        self.read(&field)
    }

    /// The same along some `axes`, beyond which it must not vary, as a copy that another thread can take its time over.
    pub fn download(&mut self, value: impl Into<Expr>, axes: Axes) -> Result<Download> {
        let field = self.sampled(value, axes)?;
        Ok(self.machine.download(&field)?)
    }

    /// A field that holds such a value until the next is sampled, for the [`machine`](Self::machine) to copy.
    pub fn sampled(&mut self, value: impl Into<Expr>, axes: Axes) -> Result<Field> {
        let (field, program) = self.sampling(value.into(), axes);
        self.renew()?;
        if !program.is_empty() {
            self.machine.run(&program)?;
        }
        Ok(field)
    }

    /// The fields and scalars that each step of size `dt` hands on to the next. They are what a checkpoint must hold.
    pub fn carried(&mut self, dt: impl Into<Expr>) -> Result<Vec<Field>> {
        let dt = dt.into();
        self.best_stepper(&dt)?;
        let programs = [self.clock.start(dt.as_constant().is_none().then_some(&dt)), self.stepping().work.step.clone()];
        let carried = self.machine.carried(&programs)?.into_iter().chain([step_start()]);
        Ok(carried.chain(self.monitor.as_ref().map(|monitor| monitor.recorded.clone())).unique().collect())
    }

    /// Gives one of those the values that a [download](rollwave_stencil::Machine::download) of it had, or this rank's share
    /// of them. Once all have theirs, a simulation that was set up alike goes on bit for bit.
    pub fn restore<U: Pod>(&mut self, field: &Field, values: ArrayViewD<U>) -> Result<()> {
        self.renew()?;
        match values.first().filter(|_| field.is_scalar()) {
            Some(value) => self.machine.set_scalar(
                field,
                bytemuck::try_cast(*value).or_else(|_| refuse(format!("`{field}` is restored from an f64")))?,
            )?,
            None => self.machine.write(field, values)?,
        }
        self.read_clock()
    }

    fn read_clock(&mut self) -> Result<()> {
        self.now = (self.machine.scalar(&step())? as u64, self.machine.scalar(&time())?);
        Ok(())
    }

    /// The value of a formula that is the same everywhere, such as a scalar, a reduction or a probe.
    pub fn evaluate(&mut self, value: impl Into<Expr>) -> Result<f64> {
        let (value, result) = (same_everywhere(value.into(), "the value to evaluate")?, Field::scalar("(result)"));
        self.renew()?;
        self.machine.run(Program::default().observe([Assignment::new(&result, value)]))?;
        Ok(self.machine.scalar(&result)?)
    }

    /// The first point at which `condition` holds, if there is any.
    pub fn locate(&mut self, condition: impl Into<Expr>) -> Result<Option<Place>> {
        let marks = select(condition, f64::NAN, 0.0);
        let scratch = Field::new("(sample)", marks.grid().unwrap_or(&self.grid), marks.location(), marks.axes());
        self.renew()?;
        self.machine.run(Program::default().observe([Assignment::new(&scratch, marks)]))?;
        Ok(self.first_not_finite(&scratch)?.map(|(.., place)| place))
    }

    /// Plans a later [`sample`](Self::sample), so that its memory is counted and its kernels are compiled with the rest.
    pub fn plan_sampling(&mut self, value: impl Into<Expr>) -> Result<()> {
        self.plan_download(value, Axes::ALL)
    }

    /// Plans a later [`download`](Self::download) likewise.
    pub fn plan_download(&mut self, value: impl Into<Expr>, axes: Axes) -> Result<()> {
        let (field, program) = self.sampling(value.into(), axes);
        if !program.is_empty() {
            self.machine.load_occasional(&program)?;
        }
        Ok(self.machine.load_settling(&field).map(drop)?)
    }

    /// The field that holds `value` once the program has run.
    fn sampling(&self, value: Expr, axes: Axes) -> (Field, Program) {
        let (grid, mut program) = (value.grid().unwrap_or(&self.grid), Program::default());
        let scratch = Field::new("(sample)", grid, value.location(), axes);
        let is_itself =
            |field: &Field| **field == value && field.axes() == scratch.axes() && field.value_type() == Type::Real;
        let field = value.fields().into_iter().find(is_itself).unwrap_or_else(|| {
            program.observe([Assignment::new(&scratch, &value)]);
            scratch
        });
        (field, program)
    }

    fn check_type(&self, field: &Field) -> Result<()> {
        let (own, asked) = (field.value_type().resolve(T::PRECISION), Type::Real.resolve(T::PRECISION));
        if own == asked { Ok(()) } else { refuse(format!("`{field}` holds {own}, not {asked}")) }
    }

    fn after_change(&mut self, suspects: &[Field]) -> Result<()> {
        self.disturbed = true;
        self.read_clock()?;
        if self.machine.scalar(&alarm())? == 0.0 { self.check_faults() } else { Err(self.explain_alarm(suspects)) }
    }

    /// Clears any faults that are raised, and gives the error of the first.
    pub(super) fn check_faults(&mut self) -> Result<()> {
        let mut first = None;
        for fault in &self.faults {
            if self.machine.scalar(&fault.is_raised)? != 0.0 {
                self.machine.set_scalar(&fault.is_raised, 0.0)?;
                first = first.or(Some(fault.words(self.machine.scalar(&fault.figure)?)));
            }
        }
        first.map_or(Ok(()), |message| Err(Error::Fault { message, step: self.steps() }))
    }

    /// Clears the alarm, and finds the first value among `suspects` that is not finite.
    pub(super) fn explain_alarm(&mut self, suspects: &[Field]) -> Error {
        let found = self
            .machine
            .set_scalar(&alarm(), 0.0)
            .map_err(Error::from)
            .and_then(|()| suspects.iter().find_map(|field| self.first_not_finite(field).transpose()).transpose());
        let unknown = || ("a watched field".to_owned(), f64::NAN, Place::default());
        found.map(|found| found.unwrap_or_else(unknown)).map_or_else(
            |error| error,
            |(field, value, place)| Error::NotFinite { field, value, place, step: self.steps(), time: self.time() },
        )
    }

    /// The error for a step of size `dt` that cannot be taken.
    pub(super) fn explain_stall(&mut self, dt: f64) -> Result<Error> {
        let (step, time) = self.now;
        let limit = self.pace.clone().map(|pace| self.locate(!is_finite(&pace) | pace.ge(maximum(&pace))));
        Ok(match limit.transpose()?.flatten() {
            Some(place) => Error::Collapse { dt, place, step, time },
            None => Error::TimeStep { dt, step, time },
        })
    }

    fn first_not_finite(&mut self, field: &Field) -> Result<Option<(String, f64, Place)>> {
        fn search<U: Real>(values: ArrayD<U>) -> Option<(usize, f64)> {
            values.iter().map(|&value| value.into()).enumerate().find(|(_, value): &(_, f64)| !value.is_finite())
        }
        let found = match field.value_type().resolve(T::PRECISION) {
            _ if field.is_scalar() => Some((0, self.machine.scalar(field)?)).filter(|(_, value)| !value.is_finite()),
            Type::F32 => search(self.machine.read_share::<f32>(field)?),
            Type::F64 => search(self.machine.read_share::<f64>(field)?),
            _ => None,
        };
        let own = found.map_or([i64::MAX; 4], |(number, value)| {
            let [x, y, z] = self.machine.storage().share().points(field).tile([1; 3], number).start;
            [z, y, x, value.to_bits() as i64]
        });
        let first = self.machine.ranks().gather(&[own]).into_iter().min().filter(|&first| first != [i64::MAX; 4]);
        Ok(first.map(|[z, y, x, bits]| {
            let (indices, value) =
                (field.axes().iter().map(|axis| [x, y, z][axis] as usize), f64::from_bits(bits as u64));
            let grid = field.grid().unwrap_or(&self.grid);
            let position =
                |axis, index: usize| grid.line(axis).position(field.location().along(axis).place(index as i64));
            let place = field.axes().iter().zip(indices).map(|(axis, index)| (axis, index, position(axis, index)));
            (field.name().to_owned(), value, Place(place.collect()))
        }))
    }
}

fn setting(field: &Field, value: Expr) -> Program {
    let mut program = Program::default();
    program.set_watched([Assignment::new(field, value)], &alarm());
    program
}
