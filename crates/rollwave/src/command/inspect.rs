//! `rollwave check` and `rollwave explain`.

use bytesize::ByteSize;
use itertools::Itertools;
use rollwave::grid::Transposition;
use rollwave::prelude::*;
use rollwave::stencil::Share;

use super::{Outcome, count_of_steps, short};

/// The first lines of a command's output.
pub fn introduce(case: &Case, backend: &Backend) {
    let grid = case.grid();
    say!("backend  {backend}");
    say!("case     {}", case.title().replace(char::is_control, " "));
    let cells = grid.axes().map(|axis| grid.line(axis).cells()).join(" x ");
    let method = case.particles().map_or(case.integrator().name().into(), |it| format!("{} particles", it.count()));
    say!("grid     {cells} cells, {}, {}", Type::Real.resolve(case.precision()), method);
}

pub fn describe_ranks(share: &Share) {
    if share.ranks().count() > 1 {
        say!("ranks    {share}");
    }
}

pub fn check(case: &Case, backend: Backend) -> Outcome {
    introduce(case, &backend);
    in_precision!(check_in(case, backend))
}

fn check_in<T: Real>(case: &Case, backend: Backend) -> Outcome {
    let mut run = case.simulation::<T>(backend)?;
    describe_ranks(run.machine().storage().share());
    for axis in case.grid().axes() {
        say!("{axis:9}{}", describe(case.grid().line(axis)));
    }

    let step = run.plan(case.time_step())?;
    if case.particles().is_none() {
        let (routine, dimensions) = (run.machine().routine(step)?, case.grid().dimensions());
        let named = routine.ghost_widths().filter(|(field, _)| rollwave_formula::is_name(field.name()));
        let widths = named.map(|(field, widths)| format!("{field} {}", widths[..dimensions].iter().join(" x ")));
        say!("ghosts   {}", widths.format(", "));
    }
    case.check_memory(&mut run)?;
    let (ranks, own) = (run.machine().ranks(), run.machine().memory_needed());
    say!("memory   {}{}", ByteSize(ranks.largest(own as f64) as u64), if ranks.count() > 1 { " a rank" } else { "" });

    case.initialise(&mut run)?;
    let dt = case.first_time_step(&mut run)?;
    let kind = if case.time_step().as_constant().is_some() { "" } else { " at first" };
    // Rounding must not add a step to an end that is a multiple of dt.
    let steps = ((case.goal().time / dt * (1.0 - 1e-12)).ceil() as u64).min(case.goal().step);
    say!("dt       {}{kind}, which makes about {}", short(dt), count_of_steps(steps));
    say!("The case is valid.");
    Ok(())
}

fn describe(line: &Line) -> String {
    let widths = || format!("{} to {}", short(line.min_width()), short(line.max_width()));
    let spacing = line.uniform_width().map_or_else(widths, short);
    let ends = if line.is_periodic() { ", periodic" } else { "" };
    format!("from {} to {}, spacing {spacing}{ends}", short(line.range().start), short(line.range().end))
}

pub fn explain(case: &Case, backend: Backend, source: bool) -> Outcome {
    introduce(case, &backend);
    in_precision!(explain_in(case, backend, source))
}

fn explain_in<T: Real>(case: &Case, backend: Backend, source: bool) -> Outcome {
    let mut run = case.simulation::<T>(backend)?;
    describe_ranks(run.machine().storage().share());
    if let Transposition(axis @ (Axis::Y | Axis::Z)) = run.machine().transposition() {
        say!("layout   x and {axis} change places, in memory and in these kernels");
    }
    let step = ("a step".to_owned(), run.plan(case.time_step())?);
    let pass =
        run.plan_passes(case.time_step())?.into_iter().map(|(pass, steps)| (format!("a pass of {steps} steps"), pass));
    for (name, program) in [step].into_iter().chain(pass) {
        say!("\nThe kernels of {name}:");
        for (kernel, number) in run.machine().explain(program).iter().zip(1..) {
            say!("{number:4}  {kernel}");
        }
        if source {
            for (text, number) in run.machine().sources(program).iter().zip(1..) {
                say!("\n// ======== Source {number} ========\n\n{text}");
            }
        }
    }
    Ok(())
}
