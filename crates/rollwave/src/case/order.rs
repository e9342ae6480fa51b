//! Putting entries that use each other in order.

use super::document::Entry;
use super::error::CaseError;
use super::read::Read;

/// The most names of a cycle that a message shows.
const SHOWN: usize = 10;

/// The places of `entries`, in an order where each comes after those that it `uses`.
pub(super) fn in_order_of_use(entries: &[Entry], uses: impl Fn(usize) -> Read<Vec<usize>>) -> Read<Vec<usize>> {
    let (mut order, mut visits) = (Vec::new(), vec![Visit::NotYet; entries.len()]);
    // A chain of names may be too long for recursion. This holds each entry on the way, and what it still waits for.
    let mut path: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut roots = 0..entries.len();
    loop {
        let next = match path.last_mut() {
            Some((_, waiting)) => waiting.pop(),
            None => roots.next(),
        };
        match next.map(|next| (next, visits[next])) {
            Some((next, Visit::NotYet)) => {
                visits[next] = Visit::OnPath;
                path.push((next, uses(next)?));
            }
            Some((next, Visit::OnPath)) => {
                let members = path.iter().map(|(place, _)| *place).skip_while(|&place| place != next);
                return Err(cycle(&entries[next], members.map(|place| &entries[place].key[..]).collect()));
            }
            Some((_, Visit::Placed)) => {}
            None => {
                let Some((done, _)) = path.pop() else { return Ok(order) };
                visits[done] = Visit::Placed;
                order.push(done);
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    OnPath,
    Placed,
}

fn cycle(first: &Entry, mut names: Vec<&str>) -> CaseError {
    if names.len() > SHOWN {
        names.splice(SHOWN - 1..names.len() - 1, ["..."]);
    }
    first.span.error(format!("`{0}` depends on itself: {1} -> {0}", first.key, names.join(" -> ")))
}
