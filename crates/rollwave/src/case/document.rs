//! A case's TOML as a tree that knows where each key and value came from.

use std::ops::Range;
use std::sync::Arc;

use toml_edit::{Document, DocumentMut, Item, Key};

use super::error::{Source, Span};
use super::read::Read;
use super::setting;
use crate::expr::Field;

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
    /// A field from a file, in the place of what asked for it.
    Given(Field),
    /// A boolean or a date, which no key takes.
    Other,
}

impl Entry {
    /// The items of a list or the entries of a table. Any other value has none.
    pub fn children(&self) -> &[Entry] {
        match &self.value {
            Value::List(children) | Value::Table(children) => children,
            _ => &[],
        }
    }

    /// The entry under `key`, if this is a table that has one.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Entry> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|entry| entry.key == key)
    }
}

/// The tree of `text` with each `KEY=VALUE` of `settings` applied, and the text of that.
pub(super) fn parse(name: &str, text: &str, settings: &[&str]) -> Read<(Entry, String)> {
    let (original, mut edited) = parse_source(&Arc::new(Source { name: name.to_owned(), text: text.to_owned() }))?;
    if settings.is_empty() {
        return Ok((original, text.to_owned()));
    }
    let mut root = original.clone();
    settings.iter().try_for_each(|each| setting::apply(each, &mut root, &mut edited))?;
    setting::check_added_names(&original, &root)?;
    Ok((root, edited.to_string()))
}

pub(super) fn parse_source(source: &Arc<Source>) -> Read<(Entry, DocumentMut)> {
    let document = Document::parse(&source.text[..]).map_err(|error| {
        let span = Span { source: source.clone(), range: error.span().unwrap_or(0..0) };
        span.error(format!("this is not valid TOML: {}", error.message())).with_any_help(advice(&span))
    })?;
    Ok((entry(source, "", 0..0, document.as_item()), document.into_mut()))
}

/// What probably led to a mistake in the TOML.
fn advice(span: &Span) -> Option<&'static str> {
    let (before, after) = span.source.text.split_at(span.range.start);
    let (before, after) = (before.rsplit('\n').next()?, after.split('\n').next()?);
    if [before, after].concat().contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        return Some("this line has a no-break or other special space; type a plain one");
    }
    match (before.contains('='), before.contains(['"', '\''])) {
        (true, false) => Some("a formula or a word goes in straight double quotes, as in \"2 * pi\""),
        (false, false) if !span.text().is_ascii() => Some("a key that is not ASCII goes in quotes, as in \"κ\" = 1"),
        _ => None,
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
