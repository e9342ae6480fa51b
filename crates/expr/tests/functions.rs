//! The elementary functions against `libm`, in both precisions.

use rollwave_expr::*;

/// The worst error over `range`, in units of the last place.
fn worst(ours: fn(Expr) -> Expr, exact: fn(f64) -> f64, precision: Precision, points: &[f64]) -> f64 {
    let (x, ty) = (Field::scalar("x").with_type(Type::Real), Type::Real.resolve(precision));
    let ours = ours((&x).into()).function_of(&x, precision).unwrap();
    let nearest = |value: f64| ty.decode(ty.encode(value));
    let error = |&x: &f64| {
        let (got, expected) = (ours(x), nearest(exact(nearest(x))));
        let ulp = ty.decode(ty.encode(expected.abs()) + 1) - expected.abs();
        let same = got == expected || (got.is_nan() && expected.is_nan());
        if same { 0.0 } else { ((got - expected).abs() / ulp).min(f64::INFINITY) }
    };
    points.iter().map(error).fold(0.0, f64::max)
}

/// Numbers of both signs and every size up to `largest`, and a dense set near 0.
fn points(largest: f64) -> Vec<f64> {
    let wide = (0..3000).map(|i| largest * (-0.013 * f64::from(i) * largest.ln().max(2.0) / 10.0).exp());
    let dense = (0..3000).map(|i| f64::from(i) * 0.003_71);
    wide.chain(dense).chain([1.0, 1e-20, 1e-40, 1e-310, f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]).collect()
}

#[test]
fn functions_are_right_to_a_few_units_in_the_last_place() {
    type Row = (&'static str, fn(Expr) -> Expr, fn(f64) -> f64, f64, f64);
    let table: [Row; 21] = [
        ("exp", exp, libm::exp, 800.0, 1.0),
        ("expm1", expm1, libm::expm1, 800.0, 2.0),
        ("log", log, libm::log, 1e300, 2.0),
        ("log2", log2, libm::log2, 1e300, 3.0),
        ("log10", log10, libm::log10, 1e300, 3.0),
        ("sin", sin, libm::sin, 1e6, 2.0),
        ("cos", cos, libm::cos, 1e6, 2.0),
        ("tan", tan, libm::tan, 1e6, 4.0),
        ("atan", atan, libm::atan, 1e30, 3.0),
        ("asin", asin, libm::asin, 1.0, 4.0),
        ("acos", acos, libm::acos, 1.0, 4.0),
        ("atan2", |x| atan2(-0.75, x), |x| libm::atan2(-0.75, x), 1e30, 3.0),
        ("sinh", sinh, libm::sinh, 800.0, 4.0),
        ("cosh", cosh, libm::cosh, 800.0, 4.0),
        ("tanh", tanh, libm::tanh, 800.0, 4.0),
        ("erf", erf, libm::erf, 40.0, 4.0),
        ("erfc", erfc, libm::erfc, 40.0, 8.0),
        ("cbrt", cbrt, libm::cbrt, 1e300, 2.0),
        ("hypot", |x| hypot(x, 3.0), |x| libm::hypot(x, 3.0), 1e300, 2.0),
        ("x^1.375", |x| pow(abs(x), 1.375), |x| libm::pow(x.abs(), 1.375), 1e300, 3.0),
        ("(-2)^x", |x| pow(-2.0, floor(x)), |x| libm::pow(-2.0, x.floor()), 1200.0, 0.0),
    ];
    let mut failures = Vec::new();
    for (name, ours, exact, largest, allowed) in table {
        for precision in [Precision::F32, Precision::F64] {
            let ulps = worst(ours, exact, precision, &points(largest));
            if ulps > allowed {
                failures.push(format!("{name} in {precision:?}: {ulps}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn the_sine_holds_far_out_in_double_precision() {
    assert!(worst(sin, libm::sin, Precision::F64, &points(1e14)) <= 2.0);
}

#[test]
fn casts_agree_with_rust() {
    for value in [0.0, -3.0, 0.9, 7.5, 4e9, 5e9, 1.234_567_890_123e15, 1.8e19, 1e30, f64::NAN] {
        assert_eq!(Expr::from(value).cast(Type::U32), (value as u32).into());
        let x = Field::scalar("x");
        let there_and_back = x.cast(Type::U64).cast(Type::F64).function_of(&x, Precision::F64).unwrap();
        assert_eq!(there_and_back(value), value as u64 as f64);
    }
}

#[test]
fn the_remainder_has_the_sign_of_the_divisor() {
    assert_eq!(modulo(-1.0, 3.0).as_constant(), Some(2.0));
    assert_eq!(modulo(7.0, -3.0).as_constant(), Some(-2.0));
    assert_eq!(modulo(1.0, 0.1).as_constant(), Some(1.0 % 0.1));
}

#[test]
fn logarithms_of_exact_powers_are_whole() {
    for power in 0..=22 {
        assert_eq!(log10(10f64.powi(power)).as_constant(), Some(power.into()));
        assert_eq!(log2(2f64.powi(-power)).as_constant(), Some((-power).into()));
    }
}
