//! `rollwave check` and `rollwave explain`.

use bytesize::ByteSize;
use itertools::Itertools;
use rollwave::prelude::*;

use super::Outcome;

/// The first lines of a command's output.
pub fn introduce(case: &Case, backend: &Backend) {
    let grid = case.grid();
    say!("backend  {backend}");
    say!("case     {}", case.title().replace(char::is_control, " "));
    let cells = grid.axes().map(|axis| grid.line(axis).cells()).join(" x ");
    say!("grid     {cells} cells, {}, {}", Type::Real.resolve(case.precision()), case.integrator().name());
}

pub fn check(case: &Case, backend: Backend) -> Outcome {
    introduce(case, &backend);
    in_precision!(check_in(case, backend))
}

fn check_in<T: Real>(case: &Case, backend: Backend) -> Outcome {
    let mut run = case.simulation::<T>(backend)?;
    for axis in case.grid().axes() {
        let line = case.grid().line(axis);
        let widest = || (0..line.cells() as i64).map(|cell| line.width(cell)).fold(0.0, f64::max) as f32;
        let spacing = line
            .uniform_width()
            .map_or_else(|| format!("{} to {}", line.min_width() as f32, widest()), |width| (width as f32).to_string());
        let ends = if line.is_periodic() { ", periodic" } else { "" };
        say!("{axis:9}from {} to {}, spacing {spacing}{ends}", line.range().start, line.range().end);
    }

    let step = run.plan(case.time_step())?;
    let machine = run.machine();
    let stored = machine.storage().fields().filter(|field| rollwave_formula::is_name(field.name()));
    let widths = stored.map(|field| {
        format!("{field} {}", machine.ghost_width(step, field)[..case.grid().dimensions()].iter().join(" x "))
    });
    say!("ghosts   {}", widths.format(", "));
    case.check_memory(&mut run)?;
    say!("memory   {}", ByteSize(run.machine().memory_needed()));

    let (first, kind) = match case.time_step().as_constant() {
        Some(dt) => (dt, ""),
        None => {
            case.initialise(&mut run)?;
            (run.next_step_size(case.goal(), case.time_step())?, " at first")
        }
    };
    let steps = ((case.goal().time / first * (1.0 - 1e-12)).ceil() as u64).min(case.goal().step);
    say!("dt       {:e}{kind}, which makes {steps} steps", first as f32);
    say!("The case is valid.");
    Ok(())
}

pub fn explain(case: &Case, backend: Backend, source: bool) -> Outcome {
    introduce(case, &backend);
    in_precision!(explain_in(case, backend, source))
}

fn explain_in<T: Real>(case: &Case, backend: Backend, source: bool) -> Outcome {
    let mut run = case.simulation::<T>(backend)?;
    let step = run.plan(case.time_step())?;
    let kernels = run.machine().explain(step);
    say!("\nThe kernels of a step:");
    kernels.iter().zip(1..).for_each(|(kernel, number)| say!("{number:4}  {kernel}"));
    if source {
        run.machine()
            .sources(step)
            .iter()
            .zip(1..)
            .for_each(|(text, number)| say!("\n// ======== Kernel {number} ========\n\n{text}"));
    }
    Ok(())
}
