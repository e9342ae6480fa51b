//! The names that a case defines, and `[constants]`.

use std::collections::{HashMap, HashSet};

use rollwave_formula::{Formula, Scope, is_name};

use super::document::Entry;
use super::order::in_order_of_use;
use super::read::Read;

/// Checks that each name is one that formulas can use, and is given once.
pub(super) fn check_names<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Read<()> {
    let mut seen = HashSet::new();
    entries.into_iter().try_for_each(|Entry { key, key_span, .. }| match &key[..] {
        _ if !is_name(key) => {
            Err(key_span.error(format!("`{key}` cannot be a name: use letters, digits and `_`, with no digit first")))
        }
        _ if Scope::RESERVED.contains(&&key[..]) || key == "where" => {
            Err(key_span.error(format!("`{key}` has a meaning already; choose another name")))
        }
        _ if !seen.insert(key) => Err(key_span.error(format!("`{key}` is defined twice"))),
        _ => Ok(()),
    })
}

/// The entries, each after those that its formula names.
pub(super) fn sorted(entries: &[Entry]) -> Read<impl Iterator<Item = &Entry>> {
    let places: HashMap<&str, usize> = entries.iter().map(|entry| &entry.key[..]).zip(0..).collect();
    let uses = |place: usize| {
        Ok(entries[place].formula()?.names().iter().filter_map(|name| places.get(name).copied()).collect())
    };
    Ok(in_order_of_use(entries, uses)?.into_iter().map(|place| &entries[place]))
}

/// The first entry of `[initial]` whose formula has `name`, or leads to it through `[derived]` or `[poisson]`.
pub(super) fn initial_using<'a>(root: &'a Entry, name: &str) -> Option<&'a Entry> {
    let entries = |table| root.get(table).map_or(&[][..], Entry::children);
    let mut unread: HashMap<&str, &Entry> =
        entries("derived").iter().chain(entries("poisson")).map(|entry| (&entry.key[..], entry)).collect();
    entries("initial").iter().find(|&entry| {
        let mut pending = vec![entry];
        while let Some(entry) = pending.pop() {
            for used in entry.formula().iter().flat_map(Formula::names) {
                if used == name {
                    return true;
                }
                pending.extend(unread.remove(used));
            }
        }
        false
    })
}

pub(super) fn constants(entries: &[Entry]) -> Read<Scope> {
    let mut scope = Scope::default();
    // Until they have their values, this lets a slip be matched with those that come later.
    entries.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));
    for entry in sorted(entries)? {
        scope.define(&entry.key, entry.number(&scope)?.into());
    }
    Ok(scope)
}
