//! No closure lets a mode grow, for diffusion, advection or waves.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind::{Even, Extrapolate, Gradient, Odd, Robin, Value};
use crate::manufactured::between;
use crate::spectrum::Spectrum;
use crate::support::{Spacing, largest, simulate};

const ORDERS: [usize; 4] = [2, 4, 6, 8];

/// The usual spacings, and harsh ones: a strong stretching of few cells, and a map that starts with no slope.
fn grids() -> Result<Vec<(String, Grid)>> {
    let usual = Spacing::BOUNDED.map(|spacing| (format!("{spacing:?}"), spacing.line(25)));
    let harsh = [
        ("stretch 2.5".to_owned(), Line::stretched(13, 0.0..1.0, 2.5)?),
        ("s^2".to_owned(), Line::mapped(25, 0.0..1.0, |s| s * s)?),
    ];
    usual.into_iter().chain(harsh).map(|(name, line)| Ok((name, Grid::new([line])?))).collect()
}

/// Waves need more than diffusion does: eigenvalues that are real as well as negative.
#[test]
fn the_laplacian_is_stable_for_diffusion_and_waves() -> Result<()> {
    let ends = [[Value; 2], [Gradient; 2], [Robin; 2], [Even; 2], [Odd; 2], [Value, Gradient], [Robin, Value]];
    for ((name, grid), order, ends) in iproduct!(&grids()?, ORDERS, ends) {
        let f = grid.field("f");
        let spectrum = Spectrum::of(between(Equations::new(grid).evolve(&f, laplacian(&f, order)), &f, ends))?;
        spectrum.assert_stable(("diffusion", name, order, ends));
        spectrum.of_waves().assert_stable(("waves", name, order, ends));
    }
    Ok(())
}

#[test]
fn diffusion_and_waves_are_stable_wherever_k_jumps_by_1000() -> Result<()> {
    for ((name, grid), order, kind) in iproduct!(&grids()?, ORDERS, [Value, Gradient, Robin, Even]) {
        let (f, [x], faces) = (grid.field("f"), grid.coordinates(), grid.line(Axis::X).faces());
        let [joint, low, high] = ["joint", "low", "high"].map(Field::scalar);
        let rate = diffuse(&f, select(x.lt(&joint), &low, &high), order);
        let equations = between(Equations::new(grid).evolve(&f, rate), &f, [kind; 2]);
        let mut run = simulate(equations.clone(), Integrator::Euler)?;

        for (face, k) in iproduct!([1, 2, 3, 4, 5, 7, faces.len() - 3], [[1.0, 1000.0], [1000.0, 1.0]]) {
            for (scalar, value) in [(&joint, faces[face]), (&low, k[0]), (&high, k[1])] {
                run.set(scalar, value)?;
            }
            let spectrum = Spectrum::within(&mut run, &equations)?;
            spectrum.assert_stable(("diffusion", name, order, kind, face, k));
            // The manual lists this limit: above fourth order, waves can grow in a fast layer of one cell on a side.
            if order <= 4 || (face, k) != (1, [1000.0, 1.0]) {
                spectrum.of_waves().assert_stable(("waves", name, order, kind, face, k));
            }
        }
    }
    Ok(())
}

#[test]
fn diffusion_is_stable_for_a_stored_k_that_is_1_or_1000_at_random() -> Result<()> {
    for ((name, grid), order, kind) in iproduct!(&grids()?, ORDERS, [Value, Gradient, Even]) {
        let (f, k) = (grid.field("f"), grid.field("k"));
        let equations = Equations::new(grid).evolve(&f, diffuse(&f, &k, order));
        let equations = between(between(equations, &f, [kind; 2]), &k, [Even; 2]);
        let mut run = simulate(equations.clone(), Integrator::Euler)?;
        for draw in 0..6 {
            run.set(&step(), draw)?;
            run.set(&k, select(grid.random(3, 0).lt(0.5), 1.0, 1000.0))?;
            Spectrum::within(&mut run, &equations)?.assert_stable((name, order, kind, draw));
        }
    }
    Ok(())
}

#[test]
fn advection_is_stable_from_an_inflow_to_any_outflow() -> Result<()> {
    let schemes = ORDERS.map(Convection::Central).into_iter().chain([Convection::Upwind]);
    for ((name, grid), scheme, outflow) in iproduct!(&grids()?, schemes, [Extrapolate, Gradient, Even]) {
        for (speed, ends) in [(1.0, [Value, outflow]), (-1.0, [outflow, Value])] {
            let f = grid.field("f");
            let equations = between(Equations::new(grid).evolve(&f, -advect(&f, [speed], scheme)), &f, ends);
            let spectrum = Spectrum::of(equations)?;
            if (scheme, outflow) == (Convection::Central(8), Even) {
                // A mirror sends everything back as a sawtooth, which this stencil alone amplifies, very slowly.
                assert!(spectrum.growth() < 0.01, "{name} grows at {}", spectrum.growth());
            } else {
                spectrum.assert_stable((name, scheme, ends));
            }
        }
    }
    Ok(())
}

#[test]
fn advection_with_diffusion_is_stable_between_given_values() -> Result<()> {
    for ((name, grid), order, speed) in iproduct!(&grids()?, ORDERS, [1.0, -1.0]) {
        let (f, line) = (grid.field("f"), grid.line(Axis::X));
        // A cell Péclet number of 2 at the outflow, where the boundary layer is.
        let kappa = line.width(if speed > 0.0 { line.cells() as i64 - 1 } else { 0 }) / 2.0;
        let rate = kappa * laplacian(&f, order) - speed * derivative(&f, Axis::X, order);
        Spectrum::of(between(Equations::new(grid).evolve(&f, rate), &f, [Value; 2]))?
            .assert_stable((name, order, speed));
    }
    Ok(())
}

/// WENO has no matrix, so it has to show that noise leaves the grid.
#[test]
fn weno_carries_noise_out_through_any_outflow() -> Result<()> {
    let schemes = [Convection::Weno5Z, Convection::Weno5];
    for ((name, grid), scheme, outflow) in iproduct!(&grids()?, schemes, [Extrapolate, Gradient]) {
        for (speed, ends) in [(1.0, [Value, outflow]), (-1.0, [outflow, Value])] {
            let f = grid.field("f");
            let equations = between(Equations::new(grid).evolve(&f, -advect(&f, [speed], scheme)), &f, ends);
            let mut run = simulate::<f64>(equations, Integrator::Rk3)?;
            run.set(&f, grid.random(5, 0) - 0.5)?;
            run.advance_to(4.0, 0.4 * grid.line(Axis::X).min_width())?;
            let left = largest(&mut run, &f)?;
            assert!(left < 1e-3, "{scheme:?} on {name} with {ends:?} leaves {left:e}");
        }
    }
    Ok(())
}

#[test]
fn staggered_acoustics_is_stable_at_rigid_and_open_ends() -> Result<()> {
    let ends = [[Value, Extrapolate], [Odd, Even], [Value, Gradient], [Even, Odd], [Extrapolate, Value]];
    for ((name, grid), [of_u, of_p]) in iproduct!(&grids()?, ends) {
        let (u, p) = (grid.face_field("u", Axis::X), grid.field("p"));
        let sound = Equations::new(grid).evolve(&u, -difference(&p, Axis::X)).evolve(&p, -difference(&u, Axis::X));
        Spectrum::of(between(between(sound, &u, [of_u; 2]), &p, [of_p; 2]))?.assert_stable((name, of_u, of_p));
    }
    Ok(())
}

/// With both fields at centres nothing damps the sawtooth, and only some closures leave it neutral.
#[test]
fn collocated_acoustics_is_stable_at_mirrors_and_grows_slowly_at_worst() -> Result<()> {
    let mut worst = 0.0f64;
    for ((name, grid), order) in iproduct!(&grids()?, ORDERS) {
        let (u, p) = (grid.field("u"), grid.field("p"));
        let rate = |other: &Field| -derivative(other, Axis::X, order);
        let sound = Equations::new(grid).evolve(&u, rate(&p)).evolve(&p, rate(&u));
        let with = |of_u, of_p| Spectrum::of(between(between(sound.clone(), &u, [of_u; 2]), &p, [of_p; 2]));

        with(Odd, Even)?.assert_stable((name, order, "mirrors"));
        let one_sided = with(Value, Extrapolate)?;
        if name == "Uniform" {
            one_sided.assert_stable((name, order, "one-sided"));
        }
        worst = worst.max(one_sided.growth()).max(with(Value, Gradient)?.growth());
    }
    println!("collocated acoustics between polynomial closures grows at up to {worst:.2} c / L");
    assert!(worst < 1.0);
    Ok(())
}
