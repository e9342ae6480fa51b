//! A case's TOML as a tree that knows where each key and value came from, with any `--set` merged in.

use std::ops::Range;
use std::sync::Arc;

use toml_edit::{Document, Item, Key, TableLike};

use super::error::{CaseError, Source, Span};

/// A key and its value. An item of a list has the list's key.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: String,
    pub key_span: Span,
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(f64),
    Text(String),
    List(Vec<Entry>),
    /// In the order of the file.
    Table(Vec<Entry>),
    /// A boolean or a date, which no key takes.
    Other,
}

/// The tree of `text` with each `KEY=VALUE` of `settings` applied, and the text of that.
pub(super) fn parse(name: &str, text: &str, settings: &[impl AsRef<str>]) -> Result<(Entry, String), CaseError> {
    let source = Arc::new(Source { name: name.to_owned(), text: text.to_owned() });
    let document = parse_source(&source)?;
    let (mut root, mut edited) = (entry(&source, "", 0..0, document.as_item()), document.into_mut());
    for setting in settings {
        let (path, source) = parse_setting(setting.as_ref())?;
        let new = parse_source(&source)?;
        let alternatives = displaced(&path);
        merge(&mut root, entry(&source, "", 0..0, new.as_item()), path.len(), alternatives);
        merge_text(edited.as_table_mut(), new.into_mut().as_table_mut(), &path, alternatives);
    }
    Ok((root, if settings.is_empty() { text.to_owned() } else { edited.to_string() }))
}

fn parse_source(source: &Arc<Source>) -> Result<Document<&str>, CaseError> {
    Document::parse(&source.text[..]).map_err(|error| {
        let span = Span { source: source.clone(), range: error.span().unwrap_or(0..0) };
        let line = source.text[..span.range.start].rsplit('\n').next().unwrap_or_default();
        let help = (line.contains('=') && !line.contains(['"', '\'']))
            .then(|| "a formula or a word needs double quotes".to_owned());
        span.error(format!("this is not valid TOML: {}", error.message())).with_help(help)
    })
}

/// The keys that a setting goes through, and the setting as a line of TOML.
fn parse_setting(setting: &str) -> Result<(Vec<Key>, Arc<Source>), CaseError> {
    let malformed =
        || CaseError::new(format!("`--set {setting}` is not of the form KEY=VALUE, as in grid.cells=[64,64]"));
    let (key, value) = setting.split_once('=').map(|(key, value)| (key.trim(), value.trim())).ok_or_else(malformed)?;
    let is_word = value.parse::<toml_edit::Value>().is_err() && !value.starts_with(['[', '{', '"', '\'']);
    let value = if is_word { toml_edit::Value::from(value).to_string() } else { value.to_owned() };
    Ok((
        Key::parse(key).map_err(|_| malformed())?,
        Arc::new(Source { name: "--set".into(), text: format!("{key} = {value}") }),
    ))
}

/// The keys that a setting removes from beside its own, because it stands in their place.
fn displaced(path: &[Key]) -> &'static [&'static str] {
    match path.iter().map(Key::get).collect::<Vec<_>>()[..] {
        ["time", "end"] => &["steps"],
        ["time", "steps"] => &["end"],
        ["grid", _, "stretch"] => &["map"],
        ["grid", _, "map"] => &["stretch", "cluster"],
        _ => &[],
    }
}

fn merge_text(old: &mut dyn TableLike, new: &mut dyn TableLike, path: &[Key], displaced: &[&str]) {
    let Some(mut item) = new.remove(&path[0]) else { return };
    match (old.get_mut(&path[0]).and_then(Item::as_table_like_mut), item.as_table_like_mut()) {
        (Some(old), Some(new)) if path.len() > 1 => merge_text(old, new, &path[1..], displaced),
        _ => {
            displaced.iter().for_each(|other| drop(old.remove(other)));
            old.insert(&path[0], item.into_value().map_or_else(|item| item, Item::Value));
        }
    }
}

/// Puts the one value that is `depth` tables down in `new` into `old`.
fn merge(old: &mut Entry, new: Entry, depth: usize, displaced: &[&str]) {
    match (&mut old.value, new.value) {
        (Value::Table(entries), Value::Table(mut added)) if depth > 0 => {
            let added = added.remove(0);
            entries.retain(|entry| depth > 1 || !displaced.contains(&&entry.key[..]));
            match entries.iter_mut().find(|entry| entry.key == added.key) {
                Some(entry) => merge(entry, added, depth - 1, displaced),
                None => entries.push(added),
            }
        }
        (_, value) => *old = Entry { value, ..new },
    }
}

fn entry(source: &Arc<Source>, key: &str, key_range: Range<usize>, item: &Item) -> Entry {
    let element = |item: Item| entry(source, key, key_range.clone(), &item);
    let value = if let Some(table) = item.as_table_like() {
        let child =
            |(name, item)| entry(source, name, table.key(name).and_then(Key::span).unwrap_or(key_range.clone()), item);
        Value::Table(table.iter().map(child).collect())
    } else if let Some(list) = item.as_array() {
        Value::List(list.iter().cloned().map(Item::Value).map(element).collect())
    } else if let Some(tables) = item.as_array_of_tables() {
        Value::List(tables.iter().cloned().map(Item::Table).map(element).collect())
    } else {
        let number = item.as_float().or(item.as_integer().map(|whole| whole as f64)).map(Value::Number);
        number.or(item.as_str().map(|text| Value::Text(text.to_owned()))).unwrap_or(Value::Other)
    };
    let span = |range| Span { source: source.clone(), range };
    let own = item.span().filter(|_| item.is_value()).unwrap_or(key_range.clone());
    Entry { key: key.to_owned(), span: span(own), key_span: span(key_range), value }
}
