//! `[grid]`.

use rollwave_formula::Scope;

use super::document::{Entry, Value};
use super::read::Read;
use crate::expr::{Field, Precision};
use crate::grid::{Axis, Grid, GridError, Line};

const MAX_CELLS: u64 = 1 << 30;

/// The grid, and the entry that gives its size.
pub(super) fn read<'a>(table: &'a Entry, scope: &Scope) -> Read<(Grid, &'a Entry)> {
    let [cells, periodic, ranges @ ..] = table.keys(["cells", "periodic", "x", "y", "z"])?;
    let cells = table.needs(cells, "cells = [64, 32]")?;
    let counts = cells.one_or_more();
    if !(1..=3).contains(&counts.len()) {
        return Err(cells.must_be("one, two or three counts"));
    }
    let sizes = counts.iter().map(|count| count.count(scope, 1..=MAX_CELLS)).collect::<Read<Vec<u64>>>()?;
    if let Some(extra) = ranges[counts.len()..].iter().flatten().next() {
        return Err(extra.key_span.error(format!("there is no `{}` on a grid in {}D", extra.key, counts.len())));
    }

    let mut lines = Vec::new();
    for ((size, count), axis) in sizes.into_iter().zip(counts).zip(Axis::ALL) {
        lines.push(line(size as usize, count, table.needs(ranges[axis], &format!("{axis} = [0, 1]"))?, scope)?);
    }
    let grid = Grid::new(lines).map_err(|error| cells.span.error(error))?;
    let axes: Vec<(&str, Axis)> = grid.axes().map(|axis| (axis.name(), axis)).collect();
    let axis = |name: &Entry| {
        name.text().map_err(|_| name.must_be("a list of axes, as in [\"x\"]")).and_then(|_| name.choice(&axes))
    };
    let periodic = periodic.map_or(&[][..], Entry::one_or_more).iter().map(axis);
    Ok((grid.periodic(periodic.collect::<Read<Vec<Axis>>>()?), cells))
}

fn line(cells: usize, count: &Entry, axis: &Entry, scope: &Scope) -> Read<Line> {
    let [range, stretch, cluster, map] = match axis.value {
        Value::Table(_) => axis.keys(["range", "stretch", "cluster", "map"])?,
        _ => [Some(axis), None, None, None],
    };
    let (ends, shape) = (axis.needs(range, "range = [0, 1]")?, "a start and an end, as in [0, 1]");
    let [start, end] = ends.list(shape)? else { return Err(ends.must_be(shape)) };
    let range = start.number(scope)?..end.number(scope)?;

    let line = match (stretch, cluster, map) {
        (None, None, None) => Line::uniform(cells, range),
        (Some(stretch), cluster, None) => {
            let curves = [
                ("both", Line::stretched as fn(_, _, _) -> _),
                ("min", Line::clustered_at_min),
                ("max", Line::clustered_at_max),
            ];
            cluster.map_or(Ok(curves[0].1), |cluster| cluster.choice(&curves))?(cells, range, stretch.number(scope)?)
        }
        (None, None, Some(map)) => {
            let (s, mut scope) = (Field::scalar("s"), scope.clone());
            scope.define("s", (&s).into());
            let fraction = map.meaning(&scope)?.expr.function_of(&s, Precision::F64);
            Line::mapped(cells, range, fraction.map_err(|error| map.span.error(error))?)
        }
        (None, Some(cluster), None) => return Err(cluster.key_span.error("`cluster` needs a `stretch` beside it")),
        (.., Some(map)) => return Err(map.key_span.error("`map` cannot be used together with `stretch` or `cluster`")),
    };
    line.map_err(|error| match error {
        GridError::Cells { .. } => count.span.error(error),
        GridError::Range(..) => ends.span.error(error),
        _ => map.or(stretch).unwrap_or(axis).span.error(error),
    })
}
