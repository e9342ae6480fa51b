//! Compressible flows, whose updates are large, have rare branches, and on a GPU are cut into sweeps.

use rollwave::prelude::*;

use super::{Contender, compare_case, each};

/// It has some of everything.
const DUCT: &str = r#"
[grid]
cells = [35, 13, 11]
x = [0, 2]
y = { range = [0, 1], stretch = 1.1 }
z = [0, 1]
periodic = ["z"]

[compressible]
gas_constant = 287
dynamic_viscosity = "1.458e-3 * T^1.5 / (T + 110.4)"
acceleration = { y = -9.81 }
scalars = { dye = { diffusivity = 0.02, source = "-dye" } }

[initial]
u = "60 + 20 * random()"
w = "20 * random()"
p = "if(abs(x - 1) < 0.1 and y < 0.4, 4e5, 1e5)"
T = "300 + x"
dye = "y"

[boundary]
x_min = { type = "inflow", u = "70 + 1e4 * t * y", T = 310, dye = 1 }
x_max = "outflow"
y_min = [{ where = "x < 0.5", type = "slip" }, { type = "wall", T = "320 + z" }]
y_max = { type = "wall", u = 30, T = { robin = [1, 0.1, 300] }, dye = 0 }

[time]
steps = 3

[monitor]
shear = "mean(ddy(u), y_min)"
"#;

/// Two streams that part so fast that the limiter has to step in.
const PARTING: &str = "initial={ rho = 1, p = 1e-3, u = 'if(x < 0.5, -9, 9) + random()' }";
/// This makes a third as many kernels to compile.
const EULER: &str = "time.integrator=euler";

/// Each flow meets one of the rolling strategy's guesses, and one in so many of the other contenders.
pub fn check(contenders: &[Contender], one_in: usize) {
    let bundled = |name: &str| Case::bundled().find(|(known, _)| *known == name).unwrap().1;
    let flows: [(&str, &[&str]); 8] = [
        (bundled("sod"), &["grid.cells=[301]", PARTING, "numerics.precision=f32"]),
        (bundled("double-mach"), &["grid.cells=[67,23]", "numerics.convection=teno5", "numerics.riemann=hll", EULER]),
        (bundled("sedov"), &["grid.cells=[35,13,11]", PARTING]),
        (bundled("taylor-green"), &["grid.cells=[35,13,11]", "numerics.precision=f32", EULER]),
        (DUCT, &["numerics.reconstruct=primitive", EULER]),
        (DUCT, &["numerics.convection=hybrid", "numerics.order=4", "numerics.precision=f32", EULER]),
        (DUCT, &["numerics.convection=muscl", "numerics.riemann=rusanov", "numerics.boundary_data_every=2", EULER]),
        (
            bundled("wedge"),
            &["grid.cells=[37,23]", "compressible.dynamic_viscosity=0.01", "monitor.drag=force_x(wedge)", EULER],
        ),
    ];
    each(&flows, |number, (text, settings)| {
        let tiling = Tiling { guess: number.saturating_sub(3) % 4, ..Strategy::Rolling.into() };
        let rolling = [Contender { tiling, ..contenders[0].clone() }];
        let others = contenders.iter().skip(number % one_in).step_by(one_in);
        let chosen: Vec<Contender> = rolling.iter().chain(others).cloned().collect();
        compare_case(&chosen, &format!("flow {number}"), &Case::parse("flow", text, settings).unwrap());
    });
}
