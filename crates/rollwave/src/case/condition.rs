//! One field's entry on a side.

use rollwave_formula::{Scope, is_name, suggest};

use super::document::{Entry, Value};
use super::read::Read;
use crate::boundary::Condition;

pub(super) fn read(entry: &Entry, scope: &Scope) -> Read<Condition> {
    let datum = |entry: &Entry| entry.meaning(scope).map(|meaning| meaning.expr);
    if let Some(word) = word(entry, scope) {
        return named(entry, word, scope);
    }
    let Value::Table(_) = entry.value else { return Ok(Condition::value(datum(entry)?)) };
    match entry.keys(["value", "normal_gradient", "robin"])? {
        [Some(value), None, None] => Ok(Condition::value(datum(value)?)),
        [None, Some(gradient), None] => Ok(Condition::gradient(datum(gradient)?)),
        [None, None, Some(robin)] => match robin.one_or_more() {
            [a, b, c] => Ok(Condition::robin(datum(a)?, datum(b)?, datum(c)?)),
            _ => Err(robin.must_be("[a, b, c], for a f + b df/dn = c")),
        },
        _ => Err(entry.must_be("given by just one of `value`, `normal_gradient` and `robin`")),
    }
}

pub(super) fn is_even(entry: &Entry, scope: &Scope) -> bool {
    word(entry, scope).is_some_and(|word| word.eq_ignore_ascii_case("even"))
}

/// The entry's text, if that is a lone word that names no value.
fn word<'a>(entry: &'a Entry, scope: &Scope) -> Option<&'a str> {
    entry.text().ok().filter(|word| is_name(word) && scope.get(word).is_none() && !Scope::RESERVED.contains(word))
}

fn named(entry: &Entry, word: &str, scope: &Scope) -> Read<Condition> {
    let help = match &word.to_ascii_lowercase()[..] {
        "even" => return Ok(Condition::even()),
        "odd" => return Ok(Condition::odd()),
        "extrapolate" => return Ok(Condition::extrapolate()),
        "periodic" => "list the axis in grid.periodic, and give its sides no condition".to_owned(),
        "dirichlet" | "neumann" | "robin" | "insulated" => {
            "write a value, { normal_gradient = 0 } or { robin = [a, b, c] }".to_owned()
        }
        _ => suggest(word, scope.names().chain(["even", "odd", "extrapolate"])),
    };
    Err(entry.span.error(format!("unknown condition or name `{word}`")).with_help(help))
}
