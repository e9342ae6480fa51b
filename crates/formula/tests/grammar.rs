//! What binds to what, and where mistakes are found.

use rollwave_formula::{Formula, FormulaError, Scope, is_name, suggest};

fn evaluate(text: &str) -> Result<f64, FormulaError> {
    let mut scope = Scope::default();
    for (name, value) in [("κ", 3.0), ("T₀", 5.0), ("order", 7.0), ("notch", 11.0), ("exp", 13.0)] {
        scope.define(name, value.into());
    }
    Ok(scope.translate(&Formula::parse(text)?)?.expr.as_constant().expect("it reads no field"))
}

fn assert_values(table: &[(&str, f64)]) {
    for &(text, expected) in table {
        assert_eq!(evaluate(text), Ok(expected), "{text}");
    }
}

#[test]
fn numbers_take_the_usual_forms() {
    assert_values(&[("12", 12.0), ("1.", 1.0), (".5", 0.5), ("2.5e2", 250.0), ("25E-2", 0.25), ("\t1e+1\r\n", 10.0)]);
}

#[test]
fn arithmetic_binds_as_in_mathematics() {
    assert_values(&[
        ("1 + 2 * 3", 7.0),
        ("(1 + 2) * 3", 9.0),
        ("8 - 4 - 2", 2.0),
        ("8 / 4 / 2", 1.0),
        ("1 / 2", 0.5),
        ("2 * 3^2", 18.0),
        ("2^3^2", 512.0),
        ("2**3**2", 512.0),
        ("-2^2", -4.0),
        ("2^-1 * 3", 1.5),
        ("2 - -+3", 5.0),
    ]);
}

#[test]
fn conditions_bind_more_loosely_and_count_as_one_or_zero() {
    assert_values(&[
        ("1 + 1 < 3", 1.0),
        ("2 < 2 or 2 > 2 or 2 != 2", 0.0),
        ("2 <= 2 and 2 >= 2 and 2 == 2", 1.0),
        ("1 < 2 or 1 < 2 and 2 < 1", 1.0),
        ("not 1 < 2 and 2 < 1", 0.0),
        ("not not 5", 1.0),
        ("4 * (1 < 2) + (1 < 2) - (2 < 1)", 5.0),
    ]);
}

#[test]
fn comparisons_chain() {
    assert_values(&[("3 > 2 > 1", 1.0), ("0 < 5 < 2", 0.0), ("0 < 1 < 2 < 2", 0.0)]);
}

#[test]
fn names_may_be_greek_start_like_a_keyword_or_be_those_of_functions() {
    assert_values(&[("κ * T₀", 15.0), ("order + notch", 18.0), ("exp * exp(0)", 13.0)]);
    assert_eq!(["_a1", "1a", "a-b", "and", "x²", ""].map(is_name), [true, false, false, false, false, false]);
    assert_eq!(Formula::parse("a + f(b, -c) * (not d)").unwrap().names(), ["a", "b", "c", "d"]);
}

#[test]
fn a_mistake_is_marked_and_explained() {
    for (text, marked, explanation) in [
        ("", "", "expected a number"),
        ("1 + * 2", "*", "expected a number"),
        ("(1 + 2", "", "expected an operator or `)`"),
        ("max(1; 2)", ";", "`,` or `)`"),
        ("2 κ", "κ", "a product needs a `*`"),
        ("κ(2)", "κ", "is a value"),
        ("1 < 2 && 2 < 3", "&", "`and`"),
        ("1 = 2", "=", "`==`"),
        ("5 % 2", "%", "`mod(a, b)`"),
        ("1,5", ",", "1.5"),
        ("κ²", "²", "`x^2`"),
        ("2 − 1", "−", "ASCII"),
        ("2 * 1e999", "1e999", "too large"),
        ("κ + ordre", "ordre", "did you mean `order`?"),
        ("κ + (( sqr(2)))", "sqr", "did you mean `sqrt`?"),
        ("(\tκκ(2))", "κκ", "unknown function"),
        ("2 * sin", "sin", "there is a function `sin(a)`"),
        ("1 + sin(1, 2)", "sin(1, 2)", "here it is `sin(a)`"),
        ("max(1)", "max(1)", "`maximum(f)`"),
        ("2 * x", "x", "must be a constant"),
        ("mean(1)", "mean", "must be a constant"),
    ] {
        let FormulaError { message, span, help } = evaluate(text).unwrap_err();
        let whole = format!("{message}: {}", help.unwrap_or_default());
        assert!(whole.contains(explanation), "{text}: {whole}");
        assert_eq!(&text[span], marked, "{text}");
    }
}

#[test]
fn nesting_and_length_are_limited() {
    for (open, close) in [("(", ")"), ("abs(", ")"), ("-", ""), ("not ", ""), ("1^", "")] {
        let nested = |depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(evaluate(&nested(100)), Ok(1.0), "{open}");
        assert!(evaluate(&nested(101)).unwrap_err().message.contains("at most 100 deep"), "{open}");
    }
    let sum = |terms: usize| vec!["1"; terms].join("+");
    assert_eq!(evaluate(&sum(50_000)), Ok(50_000.0));
    assert!(evaluate(&sum(50_001)).unwrap_err().message.contains("at most 100000 bytes"));
}

#[test]
fn only_a_near_spelling_is_offered() {
    let valid = ["kappa", "T", "normal_gradient"];
    for (typed, meant) in [("kapap", "kappa"), ("KAPPA", "kappa"), ("t", "T"), ("gradient", "normal_gradient")] {
        assert_eq!(suggest(typed, valid), format!("did you mean `{meant}`?"));
    }
    assert_eq!(suggest("b", valid), "valid here: `T`, `kappa`, `normal_gradient`");
}
