//! The values of a graph's nodes over a block of points.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ndarray::{Array3, ArrayView3, Zip, s};
use rayon::prelude::*;
use rollwave_expr::Field;
use rollwave_expr::graph::{Graph, Id, Source, Value};
use rollwave_grid::{Axis, Index, Region};
use rollwave_stencil::{Buffer, Demand, HostMemory, Result, Storage};

use crate::apply::apply;

/// The points that are evaluated together.
const BLOCK: [usize; 3] = [128, 16, 16];

/// Where a node is needed around a point, and the node after which it no longer is.
struct Need {
    extent: Region,
    last_user: Option<Id>,
}

/// All that an operation can read and write.
pub struct State<'a> {
    pub graph: &'a Graph,
    pub storage: &'a Storage,
    pub memory: &'a mut HostMemory,
    pub scalars: Buffer,
    pub fields: &'a [Field],
    pub buffers: &'a [Buffer],
}

impl State<'_> {
    /// The bits of each of the `roots` at every point of `region`, by z, y and x.
    pub fn evaluate(&self, roots: &[Value], region: Region) -> Result<Vec<Array3<u64>>> {
        let mut needs: BTreeMap<Id, Need> = BTreeMap::new();
        for &root in roots {
            let demand = Demand::of(self.graph, [root])?;
            for (id, extent) in demand.nodes().map(|id| (id, demand.extent(id))) {
                let need = needs.entry(id).or_insert(Need { extent, last_user: None });
                need.extent = need.extent.hull(&extent);
            }
        }
        for user in Vec::from_iter(needs.keys().copied()) {
            for operand in self.graph[user].operands.iter().filter(|it| roots.iter().all(|root| root.id != it.id)) {
                needs.entry(operand.id).and_modify(|need| need.last_user = Some(user));
            }
        }

        let (blocks, mut wholes) =
            (Vec::from_iter(region.tiles(BLOCK)), vec![Array3::zeros(shape(&region)); roots.len()]);
        let parts: Vec<_> = blocks.par_iter().map(|&block| self.block(roots, &needs, block)).collect();
        for (block, parts) in blocks.iter().zip(parts) {
            let [x, y, z] = within(block, &region);
            wholes
                .iter_mut()
                .zip(parts)
                .for_each(|(whole, part)| whole.slice_mut(s![z.clone(), y.clone(), x.clone()]).assign(&part));
        }
        Ok(wholes)
    }

    fn block(&self, roots: &[Value], needs: &BTreeMap<Id, Need>, block: Region) -> Vec<Array3<u64>> {
        let mut done: HashMap<Id, (Region, Array3<u64>)> = HashMap::new();
        for (&id, need) in needs {
            let node = &self.graph[id];
            let region = block.grown(&need.extent).projected(node.axes);
            let held = |number: usize| self.view(&done, node.operands[number], region);
            let held: Vec<ArrayView3<u64>> = (0..node.operands.len()).map(held).collect();
            let operand = |number: usize| held[number.min(held.len() - 1)].broadcast(shape(&region)).expect("it fits");
            let values = match &node.source {
                Source::Constant(bits) => Array3::from_elem(shape(&region), *bits),
                Source::Read(access) => {
                    let get = self.reader(&access.field);
                    let [x, y, z] = region.start;
                    Array3::from_shape_fn(shape(&region), |(k, j, i)| {
                        get(access.index([x + i as i64, y + j as i64, z + k as i64]))
                    })
                }
                Source::Gather(field, _) => {
                    let get = self.reader(field);
                    Zip::from(operand(0)).and(operand(1)).and(operand(2)).map_collect(|&a, &b, &c| {
                        let mut index = [0; 3];
                        field
                            .axes()
                            .iter()
                            .zip([a, b, c])
                            .for_each(|(axis, along)| index[axis] = i64::from(along as i32));
                        get(index)
                    })
                }
                Source::Apply(op) => apply(*op, self.graph[node.operands[0].id].ty, [0, 1, 2].map(operand)),
            };
            node.operands
                .iter()
                .filter(|it| needs[&it.id].last_user == Some(id))
                .for_each(|it| _ = done.remove(&it.id));
            done.insert(id, (region, values));
        }
        roots
            .iter()
            .map(|&root| self.view(&done, root, block).broadcast(shape(&block)).expect("it fits").to_owned())
            .collect()
    }

    /// The bits of `value` over `region`, with one point along each axis on which it does not vary.
    fn view<'a>(
        &self,
        done: &'a HashMap<Id, (Region, Array3<u64>)>,
        value: Value,
        region: Region,
    ) -> ArrayView3<'a, u64> {
        let (held, values) = &done[&value.id];
        let [x, y, z] = within(&region.shifted(value.offset).projected(self.graph[value.id].axes), held);
        values.slice(s![z, y, x])
    }

    pub fn reader(&self, field: &Field) -> impl Fn(Index) -> u64 {
        let (buffer, bytes_of) = self.locate(field);
        let contents = self.memory.bytes(buffer);
        move |index| match &contents[bytes_of(index)] {
            narrow @ [_, _, _, _] => bytemuck::pod_read_unaligned::<u32>(narrow).into(),
            wide => bytemuck::pod_read_unaligned(wide),
        }
    }

    pub fn writer(&mut self, field: &Field) -> impl FnMut(Index, u64) {
        let (buffer, bytes_of) = self.locate(field);
        let contents = self.memory.bytes_mut(buffer);
        move |index, bits| match &mut contents[bytes_of(index)] {
            narrow @ [_, _, _, _] => narrow.copy_from_slice(&(bits as u32).to_ne_bytes()),
            wide => wide.copy_from_slice(&bits.to_ne_bytes()),
        }
    }

    /// A field's buffer, and the bytes there of each of its points.
    fn locate(&self, field: &Field) -> (Buffer, impl Fn(Index) -> Range<usize> + use<>) {
        let (layout, size) = (self.storage.layout(field), self.storage.element(field).bytes());
        let listed = self.fields.iter().position(|listed| listed == field).map(|number| self.buffers[number]);
        let slot = listed.is_none().then(|| self.storage.slot(field));
        let bytes_of = move |index| match slot {
            Some(slot) => 8 * slot..8 * slot + 8,
            None => size * layout.element(index)..size * (layout.element(index) + 1),
        };
        (listed.unwrap_or(self.scalars), bytes_of)
    }
}

fn shape(region: &Region) -> (usize, usize, usize) {
    let [x, y, z] = region.size();
    (z, y, x)
}

/// The indices of `part` in an array that holds `whole`.
fn within(part: &Region, whole: &Region) -> [Range<usize>; 3] {
    Axis::ALL.map(|axis| (part.start[axis] - whole.start[axis]) as usize..(part.end[axis] - whole.start[axis]) as usize)
}
