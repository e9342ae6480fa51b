//! Fields from HDF5 files: `[data]`, and `file` in `[initial]`.

use std::path::{Path, PathBuf};

use super::document::{Entry, Value};
use super::flow::VELOCITY;
use super::model::{Kind, MAX_FIELDS};
use super::read::{Read, at_most, entries_of};
use crate::expr::Field;
use crate::grid::Grid;
use crate::io::Input;

/// Puts the fields in the place of the entries that ask for them, and returns them all, with their files.
pub(super) fn load(root: &mut Entry, kind: Kind, folder: &Path, grid: &Grid) -> Read<(Vec<Field>, Vec<PathBuf>)> {
    at_most(MAX_FIELDS, "entries in [data]", entries_of(root.get("data"))?)?;
    let (mut all, mut paths) = (Vec::new(), Vec::new());
    let mut open = |file: &Entry| {
        paths.push(folder.join(file.text()?));
        Input::open(&paths[paths.len() - 1]).map_err(|error| file.span.error(error))
    };
    let mut given = |input: &Input, dataset: &str, place: &Entry| {
        let (source, own) = (input.read(dataset, grid).map_err(|error| place.span.error(error))?, grid.clone());
        all.push(Field::given(format!("(data {:016x})", source.digest()), grid, move |cells| source.on(&own, cells)));
        Read::Ok(Value::Given(all[all.len() - 1].clone()))
    };

    let data = entries_of(root.get("data"))?.iter().map(|entry| {
        entry.entries().map_err(|error| error.with_help("as in `{ file = \"data.h5\" }`"))?;
        let [file, dataset] = entry.keys(["file", "dataset"])?;
        let input = open(entry.needs(file, "file = \"data.h5\"")?)?;
        let value = given(&input, dataset.map_or(Ok(&entry.key[..]), Entry::text)?, dataset.unwrap_or(entry))?;
        Ok(Entry { value, ..entry.clone() })
    });
    let data = data.collect::<Read<_>>()?;
    root.get_mut("data").into_iter().zip([data]).for_each(|(table, data)| table.value = Value::Table(data));

    let has_such_a_field = fields(root, kind, grid).contains(&"file");
    if let Some(table) = root.get("initial").filter(|_| !has_such_a_field && kind != Kind::Particles)
        && let Some(file) = table.get("file")
    {
        let (input, mut entries) = (open(file)?, table.children().to_vec());
        if input.is_checkpoint() {
            return Err(file
                .span
                .error("this is a checkpoint, and not a snapshot")
                .with_help("go on from it with --resume"));
        }
        entries.retain(|entry| entry.key != "file");
        let wanted = [fields(root, kind, grid), thermal(table, kind, &input)].concat().into_iter();
        for name in wanted.filter(|name| table.get(name).is_none()) {
            let help = (!input.has(name)).then(|| format!("give it a value beside `file`, as in `{name} = 0`"));
            let value = given(&input, name, file).map_err(|error| error.with_any_help(help))?;
            entries.push(Entry { key: name.into(), value, ..file.clone() });
        }
        if entries.len() < table.children().len() {
            return Err(file
                .span
                .error("[initial] gives every field, so none would come from this file")
                .with_help("remove those that should"));
        }
        root.get_mut("initial").expect("it was just found").value = Value::Table(entries);
    }
    Ok((all, paths))
}

/// The fields that start from values of their own, but for a gas's thermal ones.
fn fields<'a>(root: &'a Entry, kind: Kind, grid: &Grid) -> Vec<&'a str> {
    let keys = |table: Option<&'a Entry>| table.into_iter().flat_map(Entry::children).map(|entry| &entry.key[..]);
    let flow = root.get("compressible").or(root.get("incompressible"));
    let velocity = VELOCITY.into_iter().take(if kind == Kind::Equations { 0 } else { grid.dimensions() });
    velocity.chain(keys(root.get("equations"))).chain(keys(flow.and_then(|flow| flow.get("scalars")))).collect()
}

/// The two of those that a gas starts from: any that `table` gives, and then any that the file has.
fn thermal(table: &Entry, kind: Kind, input: &Input) -> Vec<&'static str> {
    let mut names = ["p", "rho", "T"];
    names.sort_by_key(|name| (table.get(name).is_none(), !input.has(name)));
    names.into_iter().take(if kind == Kind::Compressible { 2 } else { 0 }).collect()
}
