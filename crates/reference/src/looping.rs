//! A loop, with all its points in step and its variables in fields.

use ndarray::Array3;
use rollwave_expr::Field;
use rollwave_expr::graph::Value;
use rollwave_stencil::{Change, Effect, Loop, Result, Turns};

use crate::evaluate::State;

pub fn run(turns: &Turns, state: &mut State) -> Result<()> {
    let compute = |state: &State, values: &[Value]| state.evaluate(values, turns.region);
    let mut outputs = compute(state, &turns.first)?;
    loop {
        store(state, &turns.variables, &outputs);
        if outputs[turns.variables.len() - 1].iter().all(|&is_running| is_running == 0) {
            break;
        }
        outputs = compute(state, &turns.turn)?;
        for ((Effect { field, change }, first, last), point) in
            itertools::iproduct!(turns.places().collect::<Vec<_>>(), 0..turns.region.len())
        {
            let (own, mut index) = ([0, 0, point], [0; 3]);
            index.iter_mut().zip(&outputs[first..last]).for_each(|(index, along)| *index = along[own] as i64);
            if index[0] == i64::from(Loop::NOWHERE) {
                continue;
            }
            let (old, value) = (state.reader(field)(index), outputs[last][own]);
            state.writer(field)(index, if *change == Change::Put { value } else { old.wrapping_add(value) });
            if let Change::Take(ticket) = change {
                outputs[*ticket][own] = old;
            }
        }
    }
    let (fields, values): (Vec<_>, Vec<_>) = turns.results.iter().map(|it| (it.target.field.clone(), it.value)).unzip();
    compute(state, &values).map(|results| store(state, &fields, &results))
}

fn store(state: &mut State, fields: &[Field], values: &[Array3<u64>]) {
    for (field, values) in fields.iter().zip(values) {
        let mut set = state.writer(field);
        values.iter().zip(0..).for_each(|(&bits, point)| set([point, 0, 0], bits));
    }
}
