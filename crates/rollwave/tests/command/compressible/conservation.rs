//! What a closed or periodic box keeps, from a start that is rough enough to call on the limiter.

use super::SHOCK_SCHEMES;
use crate::support::{assert_below, drift, run};

const BOX: &str = r#"
[grid]
cells = [13, 11, 9]
x = { range = [0, 2], map = "s + 0.05 * sin(2 * pi * s)" }
y = { range = [0, 1], map = "s - 0.08 * sin(2 * pi * s)" }
z = [0, 1]

[compressible]
gas_constant = 1
dynamic_viscosity = "0.001 * sqrt(T)"
scalars = { dye = { diffusivity = 0.001 } }

[initial]
rho = "0.01 + random()^4"
u = "4 * random() - 1"
v = "4 * random() - 1"
w = "4 * random() - 3"
p = "0.001 + random()^8"
dye = "random()"

[time]
steps = 20

[monitor]
mass = "integral(rho)"
dye_mass = "integral(rho * dye)"
energy = "integral(p / (gamma - 1) + rho * (u^2 + v^2 + w^2) / 2)"
along_x = "integral(rho * u)"
along_y = "integral(rho * v)"
along_z = "integral(rho * w)"
"#;

fn check(sides: &[&str], momenta: &[&str]) {
    let central = ["numerics={ convection = 'central' }", "numerics={ convection = 'central', order = 6 }"];
    for scheme in SHOCK_SCHEMES.into_iter().step_by(2).chain(central) {
        let results = run(BOX, &[sides, &[scheme]].concat());
        for name in ["mass", "dye_mass", "energy"].iter().chain(momenta) {
            println!("{scheme}: {name}");
            assert_below(drift(&results.column(name)) / results.last(name), 1e-13);
        }
    }
}

#[test]
fn a_periodic_box_keeps_everything() {
    check(&["grid.periodic=[x,y,z]"], &["along_x", "along_y", "along_z"]);
}

#[test]
fn walls_keep_mass_and_energy() {
    check(&["boundary.others=wall", "grid.y={ range = [0, 1], stretch = 1.2 }"], &[]);
}

#[test]
fn slip_walls_keep_the_momentum_along_them() {
    check(&["boundary.others=slip", "grid.periodic=[x]"], &["along_x"]);
}
