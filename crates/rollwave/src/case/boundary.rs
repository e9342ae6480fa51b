//! `[boundary]`.

use rollwave_formula::Scope;

use super::document::{Entry, Value};
use super::read::{Read, entries_of};
use crate::boundary::Condition;
use crate::expr::Field;
use crate::grid::{Grid, Side};

/// The table, sorted by side. Its formulas wait until every name has a meaning.
pub(super) struct Sides<'a> {
    /// Each side that is not periodic, with its entry, and its patches followed by those of `others`.
    sides: Vec<(Side, &'a Entry, Vec<Patch<'a>>)>,
    all: Vec<Patch<'a>>,
}

#[derive(Clone, Copy)]
struct Patch<'a> {
    place: Option<&'a Entry>,
    entries: &'a [Entry],
}

impl<'a> Sides<'a> {
    /// `names` are those that may have a condition. `blame` stands in for the table if that is missing.
    pub fn read(table: Option<&'a Entry>, grid: &Grid, names: &[&str], blame: &Entry) -> Read<Sides<'a>> {
        let entries = entries_of(table)?;
        for entry in entries {
            entry.key_among(Side::ALL.map(Side::name).into_iter().chain(["others"]), "side")?;
            let problem = match Side::ALL.into_iter().find(|side| side.name() == entry.key).map(Side::axis) {
                Some(axis) if !grid.span().contains(axis) => {
                    format!("there is no `{}` on a grid in {}D", entry.key, grid.dimensions())
                }
                Some(axis) if grid.line(axis).is_periodic() => {
                    format!("`{axis}` is periodic, so `{}` takes no condition", entry.key)
                }
                None if grid.sides().next().is_none() => {
                    "every axis is periodic, so there are no other sides".to_owned()
                }
                _ => continue,
            };
            return Err(entry.key_span.error(problem));
        }

        let named = |name: &str| entries.iter().find(|entry| entry.key == name);
        let patches_of = |entries: &mut dyn Iterator<Item = &'a Entry>| {
            entries.map(|entry| patches(entry, names)).collect::<Read<Vec<_>>>()
        };
        let sides = grid.sides().map(|side| {
            let missing = || {
                let help = format!(
                    "add `{side} = {{ {} = 0 }}` or `others` to [boundary], or list \"{}\" in grid.periodic",
                    names[0],
                    side.axis()
                );
                table
                    .unwrap_or(blame)
                    .key_span
                    .error(format!("the side `{side}` has no boundary condition"))
                    .with_help(help)
            };
            let own = [named(side.name()), named("others")];
            Ok((side, own[0].or(own[1]).ok_or_else(missing)?, patches_of(&mut own.into_iter().flatten())?.concat()))
        });
        Ok(Sides { sides: sides.collect::<Read<_>>()?, all: patches_of(&mut entries.iter())?.concat() })
    }

    /// Whether there is a condition for `name` on any side.
    pub fn mention(&self, name: &str) -> bool {
        self.all.iter().any(|patch| patch.condition_of(name).is_some())
    }

    /// The entry that speaks for `side`.
    pub fn entries(&self) -> impl Iterator<Item = (Side, &'a Entry)> + '_ {
        self.sides.iter().map(|(side, entry, _)| (*side, *entry))
    }

    /// The sides all over which `name` is even.
    pub fn even_sides(&self, name: &str) -> Vec<Side> {
        let is_even = |patches: &[Patch]| {
            let mut own = patches.iter().filter_map(|patch| Some((patch.place, patch.condition_of(name)?)));
            own.next().is_some_and(|(place, condition)| place.is_none() && condition.choice(&[("even", ())]).is_ok())
        };
        self.sides.iter().filter(|(.., patches)| is_even(patches)).map(|(side, ..)| *side).collect()
    }

    /// The conditions of `field`, on the sides where it has any.
    pub fn conditions(&self, field: &Field, scope: &Scope) -> Read<Vec<(Side, Condition)>> {
        // Those that no side comes to use are checked all the same.
        for patch in &self.all {
            patch.place.map(|place| place.meaning(scope)).transpose()?;
            patch.condition_of(field.name()).map(|entry| condition(entry, scope)).transpose()?;
        }

        let mut conditions = Vec::new();
        for (side, entry, patches) in &self.sides {
            let own: Vec<(Option<&Entry>, &Entry)> =
                patches.iter().filter_map(|patch| Some((patch.place, patch.condition_of(field.name())?))).collect();
            match own.iter().position(|(place, _)| place.is_none()) {
                Some(last) => {
                    let within = |elsewhere, (place, here): &(Option<&Entry>, &Entry)| match place {
                        Some(place) => Ok(condition(here, scope)?.within(place.meaning(scope)?.expr, elsewhere)),
                        None => Ok(elsewhere),
                    };
                    conditions
                        .push((*side, own[..last].iter().rev().try_fold(condition(own[last].1, scope)?, within)?));
                }
                None if own.is_empty() => {}
                None => {
                    let help = "end the list with a patch that has no `where`".to_owned();
                    return Err(entry
                        .span
                        .error(format!("`{field}` has no condition on the rest of `{side}`"))
                        .with_help(help));
                }
            }
        }
        Ok(conditions)
    }
}

impl<'a> Patch<'a> {
    fn condition_of(&self, name: &str) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| entry.key == name)
    }
}

fn patches<'a>(side: &'a Entry, names: &[&str]) -> Read<Vec<Patch<'a>>> {
    let mut patches: Vec<Patch> = Vec::new();
    let malformed =
        |at: &Entry| at.must_be(&format!("a table of conditions, as in {{ {} = 0 }}, or a list of those", names[0]));
    for patch in side.one_or_more() {
        let entries = patch.entries().map_err(|_| malformed(patch))?;
        entries.iter().try_for_each(|entry| entry.key_among(names.iter().copied().chain(["where"]), "field"))?;
        if patches.last().is_some_and(|earlier| earlier.place.is_none()) {
            return Err(patch.span.error("this patch is never reached, because the one before it has no `where`"));
        }
        patches.push(Patch { place: entries.iter().find(|entry| entry.key == "where"), entries });
    }
    if patches.is_empty() { Err(malformed(side)) } else { Ok(patches) }
}

fn condition(entry: &Entry, scope: &Scope) -> Read<Condition> {
    let datum = |entry: &Entry| entry.meaning(scope).map(|meaning| meaning.expr);
    if let Value::Table(_) = entry.value {
        return match entry.keys(["value", "normal_gradient", "robin"])? {
            [Some(value), None, None] => Ok(Condition::value(datum(value)?)),
            [None, Some(gradient), None] => Ok(Condition::gradient(datum(gradient)?)),
            [None, None, Some(robin)] => match robin.list("a list")? {
                [a, b, c] => Ok(Condition::robin(datum(a)?, datum(b)?, datum(c)?)),
                _ => Err(robin.must_be("[a, b, c], for a f + b df/dn = c")),
            },
            _ => Err(entry.must_be("given by just one of `value`, `normal_gradient` and `robin`")),
        };
    }

    let by_word = entry.choice(&[
        ("even", Condition::even()),
        ("odd", Condition::odd()),
        ("extrapolate", Condition::extrapolate()),
    ]);
    match entry.text() {
        // A lone word that names nothing is more likely a slip for one of these than for a value.
        Ok(word) if rollwave_formula::is_name(word) && scope.get(word).is_none() => by_word.map_err(|_| {
            let valid = scope.names().chain(["even", "odd", "extrapolate"]);
            entry.span.error(format!("unknown name `{word}`")).with_help(rollwave_formula::suggest(word, valid))
        }),
        _ => Ok(Condition::value(datum(entry)?)),
    }
}
