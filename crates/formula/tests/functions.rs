//! Each function that needs no grid, against the standard library or a table; and what the others take note of.

use rollwave_expr::OnGrid;
use rollwave_formula::{Formula, FormulaError, Meaning, Numerics, Scope};
use rollwave_grid::Grid;

fn translate(text: &str) -> Result<Meaning, FormulaError> {
    let (grid, mut scope) = (Grid::uniform([9, 7], [0.0..2.0, 0.0..1.0]).unwrap(), Scope::default());
    scope.set_grid(&grid, Numerics::default());
    scope.define("f", grid.field("f").into());
    scope.translate(&Formula::parse(text)?)
}

fn assert_close(text: &str, expected: f64) {
    let value = translate(text).unwrap().expr.as_constant().unwrap();
    assert!((value - expected).abs() <= 1e-14 * expected.abs(), "{text} is {value}, not {expected}");
}

#[test]
fn functions_of_one_argument_agree_with_the_standard_library() {
    let functions = [
        ("abs", f64::abs as fn(f64) -> f64),
        ("sign", f64::signum),
        ("floor", f64::floor),
        ("ceil", f64::ceil),
        ("round", f64::round_ties_even),
        ("sqrt", f64::sqrt),
        ("cbrt", f64::cbrt),
        ("exp", f64::exp),
        ("expm1", f64::exp_m1),
        ("log", f64::ln),
        ("ln", f64::ln),
        ("log2", f64::log2),
        ("log10", f64::log10),
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tan", f64::tan),
        ("asin", f64::asin),
        ("acos", f64::acos),
        ("atan", f64::atan),
        ("arcsin", f64::asin),
        ("arccos", f64::acos),
        ("arctan", f64::atan),
        ("sinh", f64::sinh),
        ("cosh", f64::cosh),
        ("tanh", f64::tanh),
        ("sech", |x| x.cosh().recip()),
    ];
    for (name, function) in functions {
        for x in [-0.7, 0.3, 2.5].into_iter().filter(|&x| function(x).is_finite()) {
            assert_close(&format!("{name}({x})"), function(x));
        }
    }
}

#[test]
fn the_others_give_known_values() {
    for (text, expected) in [
        ("erf(0.5)", 0.520_499_877_813_046_5),
        ("erfc(2)", 0.004_677_734_981_047_266),
        ("atan2(1, -1) / pi", 0.75),
        ("arctan2(-1, 0) / pi", -0.5),
        ("pow(2, 0.3)", 2f64.powf(0.3)),
        ("2^0.3 < 2", 1.0),
        ("mod(-1, 3)", 2.0),
        ("hypot(2, 3, 6)", 7.0),
        ("min(3, 1, 2)", 1.0),
        ("max(1, 2, 3)", 3.0),
        ("clamp(5, 1, 2) + clamp(-5, 10, 20)", 12.0),
        ("if(1 < 2, 3, 4) + if(2 < 1, 10, 20)", 23.0),
        ("sign(0)", 0.0),
        ("dx / dy_min", 14.0 / 9.0),
        ("integral(3)", 6.0),
        ("integral(3, x_min) + 10 * integral(3, y_max)", 63.0),
    ] {
        assert_close(text, expected);
    }
}

#[test]
fn the_order_of_derivatives_of_fields_is_counted_along_each_axis() {
    for (text, expected) in [
        ("ddx(ddy(f)) + d2dx(f)", [2, 1]),
        ("lap(sin(lap(f)))", [4, 4]),
        ("lap(lap(x^4))", [0, 0]),
        ("diffuse(f, d2dx(f))", [3, 2]),
        ("advect(f, d2dy(f), 1)", [1, 2]),
        ("div_flux(f, d2dx(f), f, 1)", [3, 1]),
        ("lap(f * mean(lap(f)))", [2, 2]),
    ] {
        assert_eq!(translate(text).unwrap().derivatives[..2], expected, "{text}");
    }
}

#[test]
fn a_probe_is_noticed_wherever_it_is() {
    let probes =
        ["mean(f)", "2 * abs(at(f, 1, 0.5))", "mean(f - at(f, 1, 0.5))"].map(|text| translate(text).unwrap().probes);
    assert_eq!(probes, [false, true, true]);
}

#[test]
fn arguments_must_suit_the_grid() {
    for (text, explanation) in [
        ("ddz(f)", "there is no `z` on a grid in 2D"),
        ("dz", "there is no `dz` on a grid in 2D"),
        ("mean(f, z_min)", "there is no `z_min` on a grid in 2D"),
        ("mean(f, xmin)", "did you mean `x_min`?"),
        ("advect(f, 1, 1, 0)", "`advect(f, u, v)`"),
        ("div_flux(f, f, 1)", "`div_flux(q, Fx, Fy, speed)`"),
        ("random(1)", "`random()`"),
        ("shift(f, 0.5, 0)", "a whole number of cells"),
        ("shift(f, 0, 33)", "from -32 to 32"),
        ("at(f, t, 0)", "must be a constant"),
        ("at(f, 3, 0)", "x = 3 is outside the grid"),
        ("ddt(f)", "no rate of change"),
    ] {
        let FormulaError { message, help, .. } = translate(text).unwrap_err();
        let whole = format!("{message}: {}", help.unwrap_or_default());
        assert!(whole.contains(explanation), "{text}: {whole}");
    }
}
