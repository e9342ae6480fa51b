//! `[boundary]`: which entry speaks for which part of which side.

use super::document::Entry;
use super::error::CaseError;
use super::model::Tables;
use super::read::{Read, at_most, entries_of};
use crate::grid::{Grid, Side};

const MAX_PATCHES: usize = 100;

/// The table, sorted by side. A patch holds where its `where` does. Its formulas wait until every name has a meaning.
pub(super) struct Sides<'a> {
    /// Those that are not periodic.
    pub sides: Vec<Covered<'a>>,
    /// Every patch of the table, once.
    pub patches: Vec<&'a Entry>,
}

pub(super) struct Covered<'a> {
    pub side: Side,
    /// Its own entry, or else `others`.
    pub entry: &'a Entry,
    /// Its own patches, followed by those of `others`.
    pub patches: Vec<&'a Entry>,
}

impl<'a> Sides<'a> {
    /// Each patch must pass the model's `check`, as the `example` does.
    pub fn read(tables: &Tables<'a>, example: &str, check: impl Fn(&Entry) -> Read<()>) -> Read<Sides<'a>> {
        let (table, mut listed) = (tables.root.get("boundary"), Vec::new());
        for entry in entries_of(table)? {
            check_side(entry, tables.grid)?;
            listed.push((entry, patches(entry, &check)?));
        }

        let named = |name: &str| listed.iter().find(|(entry, _)| entry.key == name);
        let mut sides = Vec::new();
        for side in tables.grid.sides() {
            let own: Vec<_> = [side.name(), "others"].into_iter().filter_map(named).collect();
            let Some(&&(entry, _)) = own.first() else {
                let (blame, axis) = (table.or(tables.root.get("grid")).unwrap_or(tables.root), side.axis());
                let error = blame.key_span.error(format!("the side `{side}` has no boundary condition"));
                return Err(error.with_help(format!(
                    "add `{side} = {example}` or `others` to [boundary], or list \"{axis}\" in grid.periodic"
                )));
            };
            sides.push(Covered { side, entry, patches: own.iter().flat_map(|(_, patches)| *patches).collect() });
        }
        Ok(Sides { sides, patches: listed.into_iter().flat_map(|(_, patches)| patches).collect() })
    }
}

impl Covered<'_> {
    /// The error for patches that leave a part of the side with no condition.
    pub fn falls_short(&self, message: String) -> CaseError {
        self.entry.span.error(message).with_help("end the list with a patch that has no `where`")
    }
}

/// Checks that the key is a side that takes a condition.
fn check_side(entry: &Entry, grid: &Grid) -> Read<()> {
    entry.key_among(Side::ALL.map(Side::name).into_iter().chain(["others"]), "side")?;
    let key = &entry.key;
    let problem = match Side::ALL.into_iter().find(|side| side.name() == key).map(Side::axis) {
        Some(axis) if !grid.span().contains(axis) => format!("there is no `{key}` on a grid in {}D", grid.dimensions()),
        Some(axis) if grid.line(axis).is_periodic() => format!("`{axis}` is periodic, so `{key}` takes no condition"),
        None if grid.sides().next().is_none() => "every axis is periodic, so there are no other sides".to_owned(),
        _ => return Ok(()),
    };
    Err(entry.key_span.error(problem))
}

fn patches(side: &Entry, check: impl Fn(&Entry) -> Read<()>) -> Read<&[Entry]> {
    let patches = side.one_or_more();
    at_most(MAX_PATCHES, "patches on a side", patches)?;
    let mut types = patches.iter().map(|patch| patch.get("type").unwrap_or(patch));
    if let Some(word) = types.find(|word| word.text().is_ok_and(|word| word.eq_ignore_ascii_case("periodic"))) {
        let error = word.span.error("a side has no type `periodic`");
        return Err(error.with_help("list the axis in grid.periodic, and give its sides no condition"));
    }
    // An empty list is checked as if it were a patch, which says what one should be.
    patches.iter().chain(patches.is_empty().then_some(side)).try_for_each(check)?;
    match patches.windows(2).find(|pair| pair[0].get("where").is_none()) {
        Some(pair) => Err(pair[1].span.error("this patch is never reached, because the one before it has no `where`")),
        None => Ok(patches),
    }
}
