//! What makes two cases the same run, so that one may resume the other.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::document::{Entry, Value};
use crate::flow::Bodies;
use crate::io::Settings;

/// The tables that count only as far as others use their names, and those that do not count.
const NAMES: [&str; 3] = ["constants", "derived", "data"];
const FREE: [&str; 4] = ["title", "time", "output", "statistics"];

/// The settings that may never change, and those that a resumed run may add.
pub(super) fn settings(root: &Entry, bodies: &Bodies) -> [Settings; 2] {
    let counts = |table: &&Entry| !NAMES.contains(&&table.key[..]) && !FREE.contains(&&table.key[..]);
    let mut fixed = with_names(root, root.children().iter().filter(counts).collect());
    let order = root.get("monitor").into_iter().flat_map(Entry::children).map(|entry| &entry.key).join(", ");
    fixed.insert("the list of monitors".into(), format!("[{order}]"));
    // The name of a surface's field has a digest of its triangles.
    for (body, field) in bodies.list().iter().filter_map(|body| Some((body, body.distance.fields().pop()?))) {
        fixed.insert(format!("bodies.{}.stl", body.name), field.to_string());
    }
    let statistics = root.get("statistics").map(|table| with_names(root, vec![table]));
    let line = |settings: Settings| settings.iter().map(|(key, value)| format!("{key} = {value}")).join("; ");
    [fixed, statistics.map(|settings| ("[statistics]".into(), line(settings))).into_iter().collect()]
}

/// The values in `tables`, and those of the names that they use.
fn with_names(root: &Entry, tables: Vec<&Entry>) -> Settings {
    let named = NAMES.into_iter().filter_map(|table| root.get(table));
    let named: HashMap<&str, _> =
        named.flat_map(|table| table.children().iter().map(move |it| (&it.key[..], (table, it)))).collect();
    let mut pending = Vec::from_iter(tables.into_iter().map(|table| (table.key.clone(), table)));
    let (mut settings, mut seen) = (Settings::new(), HashSet::new());
    while let Some((key, entry)) = pending.pop() {
        if let Value::Table(entries) = &entry.value {
            pending.extend(entries.iter().map(|child| (format!("{key}.{}", child.key), child)));
            continue;
        }
        let new =
            entry.names().into_iter().filter_map(|name| named.get(&name[..]).filter(|_| seen.insert(name.clone())));
        pending.extend(new.map(|(table, used)| (format!("{}.{}", table.key, used.key), *used)));
        settings.insert(key, shown(entry));
    }
    settings
}

fn shown(entry: &Entry) -> String {
    match &entry.value {
        Value::Number(number) => crate::io::short(*number, 17),
        Value::Text(text) => text.clone(),
        Value::Given(field) => field.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(shown).join(", ")),
        Value::Table(entries) => {
            format!("{{ {} }}", entries.iter().map(|it| format!("{} = {}", it.key, shown(it))).sorted().join(", "))
        }
        Value::Other => String::new(),
    }
}
