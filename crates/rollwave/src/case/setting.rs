//! `--set KEY=VALUE`. It changes the tree, which errors point into, and the text, which snapshots record.

use std::cell::LazyCell;
use std::sync::Arc;

use itertools::Itertools;
use rollwave_formula::suggest;
use toml_edit::{DocumentMut, InlineTable, Item, Key, TableLike};

use super::document::{Entry, Value, parse_source};
use super::error::{CaseError, Source};
use super::read::Read;

pub(super) fn apply(setting: &str, root: &mut Entry, text: &mut DocumentMut) -> Read<()> {
    let malformed =
        || CaseError::new(format!("`--set {setting}` is not of the form KEY=VALUE, as in grid.cells=[64,64]"));
    let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
    let keys = Key::parse(key.trim()).map_err(|_| malformed())?;
    let path: Vec<&str> = keys.iter().map(Key::get).collect();
    let line = format!("{} = {}", key.trim(), quoted(value.trim()));
    let (new_tree, mut new_text) = parse_source(&Arc::new(Source { name: "--set".into(), text: line }))?;
    if !new_tree.is_single(path.len()) {
        return Err(malformed());
    }

    if let ["grid", axis @ ("x" | "y" | "z"), _] = path[..] {
        name_the_range(axis, root, text);
    }
    if let (["initial", "file"], Some(table)) = (&path[..], root.get_mut("initial")) {
        table.value = Value::Table(Vec::new());
        text["initial"].as_table_like_mut().into_iter().for_each(TableLike::clear);
    }
    merge_tree(root, new_tree, path.len(), displaced(&path));
    merge_text(text.as_table_mut(), new_text.as_table_mut(), &path, displaced(&path));
    Ok(())
}

/// Refuses a name that a setting added and nothing uses, which is a slip for one in the `original` file.
pub(super) fn check_added_names(original: &Entry, root: &Entry) -> Read<()> {
    let used = LazyCell::new(|| root.names());
    for table in ["constants", "derived"] {
        let old = original.get(table).map_or(&[][..], Entry::children);
        let mut added = root.get(table).map_or(&[][..], Entry::children).iter().skip(old.len());
        if let Some(unused) = added.find(|entry| !used.contains(&entry.key)) {
            let error = unused.key_span.error(format!("[{table}] has no `{}`, and no formula uses it", unused.key));
            return Err(error.with_help(suggest(&unused.key, old.iter().map(|entry| &entry.key[..]))));
        }
    }
    Ok(())
}

/// The value as TOML. A shell strips the quotes from words, in a list too, so they are put back.
fn quoted(value: &str) -> String {
    let is_flat = |items: &&str| !items.contains(['[', '{', '(', '"', '\'']);
    if value.parse::<toml_edit::Value>().is_ok() {
        value.to_owned()
    } else if let Some(items) = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(is_flat) {
        format!("[{}]", items.trim_end().split_terminator(',').map(|item| quoted(item.trim())).join(", "))
    } else if value.starts_with(['[', '{', '"', '\'']) {
        value.to_owned()
    } else {
        toml_edit::Value::from(value).to_string()
    }
}

/// The keys that a setting removes from beside its own, because it stands in their place.
fn displaced(path: &[&str]) -> &'static [&'static str] {
    match path {
        ["time", "end"] => &["steps"],
        ["time", "steps"] => &["end"],
        ["grid", _, "stretch"] => &["map"],
        ["grid", _, "map"] => &["stretch", "cluster"],
        ["boundary", _, _, _] => &["value", "normal_gradient", "robin"],
        _ => &[],
    }
}

/// Turns `x = [0, 1]` into `x = { range = [0, 1] }`, so that a key can go beside the range.
fn name_the_range(axis: &str, root: &mut Entry, text: &mut DocumentMut) {
    let Some(entry) = root.get_mut("grid").and_then(|grid| grid.get_mut(axis)) else { return };
    if let Value::List(_) = entry.value {
        entry.value = Value::Table(vec![Entry { key: "range".into(), ..entry.clone() }]);
        let item = &mut text["grid"][axis];
        if let Ok(mut range) = item.clone().into_value() {
            range.decor_mut().clear();
            *item = InlineTable::from_iter([("range", range)]).into();
        }
    }
}

/// Puts the one value that is `depth` tables down in `new` into `old`.
fn merge_tree(old: &mut Entry, new: Entry, depth: usize, displaced: &[&str]) {
    match (&mut old.value, new.value) {
        (Value::Table(entries), Value::Table(mut added)) if depth > 0 => {
            let added = added.remove(0);
            entries.retain(|entry| depth > 1 || !displaced.contains(&&entry.key[..]));
            match entries.iter_mut().find(|entry| entry.key == added.key) {
                Some(entry) => merge_tree(entry, added, depth - 1, displaced),
                None => entries.push(added),
            }
        }
        (_, value) => *old = Entry { value, ..new },
    }
}

fn merge_text(old: &mut dyn TableLike, new: &mut dyn TableLike, path: &[&str], displaced: &[&str]) {
    let Some(mut item) = new.remove(path[0]) else { return };
    match (old.get_mut(path[0]).and_then(Item::as_table_like_mut), item.as_table_like_mut()) {
        (Some(old), Some(new)) if path.len() > 1 => merge_text(old, new, &path[1..], displaced),
        _ => {
            for other in displaced.iter().filter(|_| path.len() == 1) {
                old.remove(other);
            }
            old.insert(path[0], item.into_value().map_or_else(|item| item, Item::Value));
        }
    }
}

impl Entry {
    /// Whether it holds one value, `depth` tables down. A setting of several lines may hold more.
    fn is_single(&self, depth: usize) -> bool {
        depth == 0 || matches!(self.children(), [only] if only.is_single(depth - 1))
    }
}
