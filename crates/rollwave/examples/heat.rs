//! A plate that is held at zero on two sides, insulated on the third, and cooled by the air on the fourth.
//!
//! ∂T/∂t = κ ∇²T. It starts in its slowest mode, which keeps its shape and decays at a known rate.
//!
//! Run it with `cargo run --release --example heat`, and open `out/heat/fields.xdmf` in ParaView.

use std::f64::consts::PI;

use rollwave::prelude::*;

const KAPPA: f64 = 0.05;

/// Solves the problem, writes five snapshots, and returns the largest error.
fn cool(destination: Destination) -> rollwave::Result<f64> {
    let grid = Grid::new([Line::uniform(65, 0.0..2.0)?, Line::clustered_at_max(33, 0.0..1.0, 1.0)?])?;
    let (temperature, [x, y]) = (grid.field("T"), grid.coordinates());

    // cos(y) meets Newton's law of cooling, h T + dT/dn = 0, at y = 1 for this h.
    let transfer = f64::tan(1.0);
    let exact = sin(PI / 2.0 * x) * cos(y) * exp(-KAPPA * (PI * PI / 4.0 + 1.0) * time());

    let heat = Equations::new(&grid)
        .evolve(&temperature, KAPPA * laplacian(&temperature, 4))
        .boundary(&temperature, Side::YMin, Condition::gradient(0.0))
        .boundary(&temperature, Side::YMax, Condition::robin(transfer, 1.0, 0.0))
        .boundary_elsewhere(&temperature, Condition::value(0.0));
    let mut run = Simulation::<f64>::new(heat, Integrator::Rk3, Backend::auto()?)?;
    run.set(&temperature, &exact)?;

    let dt = 0.15 * grid.line(Axis::Y).min_width().powi(2) / KAPPA;
    let mut results = Results::create(destination, Subject::new(&grid))?;
    for time in [0.0, 1.0, 2.0, 3.0, 4.0] {
        run.advance_to(time, dt)?;
        let mut snapshot = results.snapshot(&Series::new(&grid), run.steps(), run.time())?;
        snapshot.write("T", run.read(&temperature)?.view())?;
        println!("t = {time}: wrote {}", snapshot.finish()?.display());
    }
    Ok(run.evaluate(maximum(abs(&temperature - exact)))?)
}

fn main() -> rollwave::Result<()> {
    let error = cool(Destination { name: "heat", out: None, earlier: Earlier::Keep })?;
    println!("largest error: {error:.1e}");
    Ok(())
}

#[test]
fn the_plate_cools_at_the_exact_rate() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    assert!(cool(Destination { name: "heat", out: Some(folder.path()), earlier: Earlier::Keep })? < 1e-7);

    let last = hdf5::File::open(folder.path().join("fields_000004.h5"))?;
    let hottest = last.dataset("T")?.read_2d::<f64>()?[[0, 32]];
    assert!((hottest - (-4.0 * KAPPA * (PI * PI / 4.0 + 1.0)).exp()).abs() < 1e-3);
    Ok(())
}
