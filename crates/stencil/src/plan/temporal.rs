//! Blocking in time: several updates in one pass through memory.
//!
//! Each update but the last becomes a *level*, whose results are shared values and never reach memory. A level is
//! computed in as much of a halo as the later ones read. At a wall it stops, and the boundary condition makes its
//! ghosts from it, by the same expression as an ordinary fill. On a periodic axis it carries on into deep ghosts.
//!
//! ```text
//!   result           # # # #        | # # # #
//!   level 1        o o o o o o    g | o o o o o
//!   level 0      o o o o o o o o  g | o o o o o o
//!                 far from walls      at a wall
//! ```

use indexmap::IndexMap;
use itertools::Itertools;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Source, Value};
use rollwave_grid::{Axis, Grid, Location, Region, Side};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Parts;
use crate::demand::reads;
use crate::{Demand, Divider, Operation, Purpose, Result, Routine, Storage, Store, Work};

/// The most points next to a wall that its ghosts may be made from.
const MAX_CLOSURE: i64 = 6;

/// A routine whose updates are one kernel. Its operations are the periodic fills, the levels with the last update,
/// and the walls.
pub(super) struct Pass {
    pub routine: Routine,
    /// How many operations of the original routine it stands for.
    pub replaced: usize,
    pub fills: usize,
    /// Of each level and of the last update: the offsets at which it is needed.
    pub extents: Vec<Region>,
    /// The side of each wall.
    pub sides: Vec<Side>,
    pub swaps: Vec<(Field, Field)>,
}

impl Pass {
    /// Leaves this rank's part. Its levels carry on into deep halos as they do into periodic ghosts.
    pub fn divide(&mut self, divider: &mut Divider, storage: &mut Storage) -> Result<()> {
        let Parts { operations, walls: (walls, _), .. } = self.parts();
        let level_of = |wall: &Operation| operations.iter().position(|it| it.targets().contains(&wall.targets()[0]));
        let of_walls = walls.iter().map(|wall| self.extents[level_of(wall).expect("a wall is a level's")]);
        let extents = Vec::from_iter(self.extents.iter().copied().chain(of_walls));
        let levels = Vec::from_iter(operations.iter().rev().skip(1).flat_map(Operation::targets).cloned());
        let (fills, kept) = divider.pass(&mut self.routine, (self.fills, &extents), &levels, storage)?;
        let mut has_wall = kept.into_iter().skip(self.extents.len());
        self.sides.retain(|_| has_wall.next() == Some(true));
        self.fills = fills;
        Ok(())
    }

    pub fn parts(&self) -> Parts<'_> {
        let (operations, walls) = self.routine.operations[self.fills..].split_at(self.extents.len());
        Parts {
            operations,
            extents: &self.extents,
            walls: (walls, &self.sides),
            fill: None,
            swaps: &self.swaps,
            sweep: None,
            workspace: &[],
        }
    }
}

/// The pass that does up to `depth` of the updates at the start of `routine`, if they allow it. One update on its own
/// makes a pass only if that is the depth.
pub(super) fn fuse(routine: &Routine, depth: usize, storage: &mut Storage) -> Result<Option<Pass>> {
    let is_on_grid =
        |operation: &&Operation| operation.stores().first().is_some_and(|store| !store.target.field.is_scalar());
    let leading = routine.operations.iter().take_while(is_on_grid);
    let places = leading.positions(|operation| operation.purpose == Purpose::Update);
    // A pass ends with an assignment of the program's. What comes after that makes its own ghosts and defined fields.
    let is_assigned =
        |place: &usize| routine.operations[*place].targets().iter().all(|it| !routine.defined.contains(it));
    let Some(last) = places.take(depth).filter(is_assigned).last() else { return Ok(None) };
    let (operations, rest) = routine.operations.split_at(last + 1);
    let updates = || operations.iter().filter(|operation| operation.purpose == Purpose::Update);
    let watch = operations[last].watch().cloned();

    let grid = operations[last].stores()[0].target.field.grid().expect("it is no scalar").clone();
    let (graph, versions, walls, levels) = (routine.graph.clone(), FxHashMap::default(), IndexMap::new(), Vec::new());
    let mut builder =
        Builder { cells: grid.points(Location::CENTRE, grid.span()), grid, graph, storage, versions, walls, levels };
    let is_plain = operations.iter().all(|operation| operation.guard == routine.running)
        && (updates().count() > 1 || depth == 1)
        && operations[..last].iter().all(|operation| operation.watch().is_none());
    if !is_plain || builder.take(operations).is_none() {
        return Ok(None);
    }
    let read_later: FxHashSet<&Field> = routine.graph.fields(rest.iter().flat_map(Operation::values)).collect();
    let is_kept = |field: &&Field| {
        !routine.defined.contains(field) && (!routine.discarded.contains(field) || read_later.contains(field))
    };
    let written = updates().flat_map(Operation::stores).map(|store| &store.target.field);
    builder.finish(routine, written.filter(is_kept).collect(), watch, operations.len())
}

struct Builder<'a> {
    grid: Grid,
    cells: Region,
    graph: Graph,
    storage: &'a mut Storage,
    /// The field that holds each field's latest value, if that is not itself.
    versions: FxHashMap<Field, Field>,
    /// The ghosts of each version on each side, by their index.
    walls: IndexMap<(Field, Side), IndexMap<i64, Store>>,
    /// The first copies the fields that have walls, so that all ghosts are made in the same way.
    levels: Vec<Vec<Store>>,
}

impl Builder<'_> {
    fn take(&mut self, operations: &[Operation]) -> Option<()> {
        let fills_walls = |operation: &&Operation| matches!(operation.purpose, Purpose::Ghosts(axis) if !self.grid.line(axis).is_periodic());
        let walled: Vec<&Store> = operations.iter().filter(fills_walls).flat_map(Operation::stores).collect();
        let mut copies = Vec::new();
        for field in walled.into_iter().map(|store| &store.target.field) {
            if !self.versions.contains_key(field) {
                let value = self.read(field);
                copies.push(self.version(field, value)?);
            }
        }
        self.levels.push(copies);
        operations.iter().try_for_each(|operation| match operation.purpose {
            Purpose::Ghosts(axis) if self.grid.line(axis).is_periodic() => Some(()),
            Purpose::Ghosts(axis) => operation.stores().iter().try_for_each(|store| self.ghost(store, axis)),
            _ => self.update(operation.stores()),
        })
    }

    fn update(&mut self, stores: &[Store]) -> Option<()> {
        let moves_freely = |id| match &self.graph[id].source {
            Source::Read(access) => access.pins == [None; 3],
            source => !matches!(source, Source::Gather(..)),
        };
        let is_whole = stores.iter().all(|store| store.region == self.cells && store.replaces);
        (is_whole && self.graph.cone(stores.iter().map(|store| store.value)).into_iter().all(moves_freely))
            .then_some(())?;

        let values: Vec<Value> = stores.iter().map(|store| self.renamed(store.value)).collect();
        let mut level = Vec::new();
        for (Store { target: Access { field, .. }, .. }, value) in stores.iter().zip(values) {
            match &self.graph[value.id].source {
                Source::Read(same) if value.offset == [0; 3] && same.axes() == field.axes() => {
                    self.versions.insert(field.clone(), same.field.clone());
                }
                _ => level.push(self.version(field, value)?),
            }
        }
        self.levels.push(level);
        Some(())
    }

    /// The store that makes a new version of `field`.
    fn version(&mut self, field: &Field, value: Value) -> Option<Store> {
        let fits =
            field.points() == self.cells && field.axes() == self.grid.span() && field.location() == Location::CENTRE;
        let version = field.companion(&format!("level {}", self.levels.len()));
        self.versions.insert(field.clone(), version.clone());
        (fits && field.value_type().is_float()).then(|| Store {
            target: Access::here(&version),
            value,
            region: self.cells,
            replaces: true,
        })
    }

    /// A ghost may be made from its own row of its own field, from tables and from scalars.
    fn ghost(&mut self, store: &Store, axis: Axis) -> Option<()> {
        let (version, index) = (self.versions[&store.target.field].clone(), store.target.pins[axis]?);
        let value = self.renamed(store.value);
        let demand = Demand::of(&self.graph, [value]).ok()?;
        let is_near = |x: i64| (0..MAX_CLOSURE).contains(&if index < 0 { x } else { self.cells.end[axis] - 1 - x });
        let is_at_hand = demand.reads(&self.graph).all(|(access, offset)| match access.pins[axis] {
            _ if access.field.is_scalar() || access.field.table().is_some() => true,
            pin => {
                access.field == version
                    && offset == [0; 3]
                    && access.axes() == version.axes().without(axis)
                    && pin.is_some_and(is_near)
            }
        });
        let gathers = demand.nodes().any(|id| matches!(self.graph[id].source, Source::Gather(..)));
        // Backends make walls from x to z, so a corner must be the later axis's. On a transposed grid it may not be.
        let mut later = self.grid.sides().map(Side::axis).filter(|&later| later > axis);
        let is_in_order = later.all(|later| self.cells.contains(&self.cells.with(later, store.region.along(later))));
        let is_level = self.levels.iter().flatten().any(|made| made.target.field == version);

        let ghosts = self.walls.entry((version.clone(), axis.sides()[usize::from(index >= 0)])).or_default();
        let ghost = ghosts.entry(index).or_insert(Store {
            target: Access { field: version, pins: store.target.pins },
            value,
            ..*store
        });
        ghost.region = ghost.region.hull(&store.region);
        // A field that does not change has one version, so its conditions must not change either.
        (is_at_hand && is_in_order && is_level && !gathers && ghost.value == value).then_some(())
    }

    fn read(&mut self, field: &Field) -> Value {
        self.graph.add(Source::Read(Access::here(field)), self.storage.element(field), Vec::new())
    }

    /// `value`, of the latest versions.
    fn renamed(&mut self, value: Value) -> Value {
        let mut replacements = FxHashMap::default();
        for id in self.graph.cone([value]) {
            if let Source::Read(Access { field, pins }) = &self.graph[id].source
                && let Some(version) = self.versions.get(field)
            {
                let (source, ty) = (Source::Read(Access { field: version.clone(), pins: *pins }), self.graph[id].ty);
                replacements.insert(id, self.graph.add(source, ty, Vec::new()));
            }
        }
        self.graph.substitute(value, &replacements)
    }

    fn periodic_axes(&self) -> impl Iterator<Item = Axis> {
        self.grid.axes().filter(|&axis| self.grid.line(axis).is_periodic())
    }

    /// `region`, grown by `extent` along the periodic axes.
    fn widened(&self, region: Region, extent: &Region) -> Region {
        self.periodic_axes().fold(region, |region, axis| region.with(axis, self.cells.grown(extent).along(axis)))
    }

    fn finish(
        mut self,
        routine: &Routine,
        results: Vec<&Field>,
        watch: Option<Field>,
        replaced: usize,
    ) -> Result<Option<Pass>> {
        // The last update stores to spare buffers, so the fields are as they were until the trades.
        let (made_last, mut last, mut swaps) = (self.levels.pop().unwrap_or_default(), Vec::new(), Vec::new());
        for field in indexmap::IndexSet::<&Field>::from_iter(results) {
            let (version, spare) = (self.versions[field].clone(), field.companion("spare"));
            let made = made_last.iter().find(|store| store.target.field == version).map(|store| store.value);
            let value = made.unwrap_or_else(|| self.read(&version));
            self.storage.reserve_ghosts(&spare, self.cells)?;
            last.push(Store { target: Access::here(&spare), value, region: self.cells, replaces: true });
            swaps.push((field.clone(), spare));
        }

        // From the result backwards, each level is needed wherever a later one reads it.
        let (mut needed, mut levels) = (FxHashMap::<Field, Region>::default(), Vec::new());
        for mut stores in std::mem::take(&mut self.levels).into_iter().chain([last]).rev() {
            stores.retain(|store| levels.is_empty() || needed.contains_key(&store.target.field));
            let extent = stores
                .iter()
                .filter_map(|store| needed.get(&store.target.field))
                .fold(Region::ORIGIN, |all, own| all.hull(own));
            for (access, offset) in Demand::of(&self.graph, stores.iter().map(|store| store.value))?.reads(&self.graph)
            {
                let own = needed.entry(access.field.clone()).or_insert(Region::ORIGIN);
                *own = own.hull(&extent.shifted(offset));
            }
            stores.iter_mut().for_each(|store| store.region = self.widened(self.cells, &extent));
            levels.extend((!stores.is_empty()).then_some((stores, extent)));
        }
        // Only the rank at a wall makes its ghosts, from its own points, so no other may reach them.
        let (share, reach) = (self.storage.share(), needed.values().fold(Region::ORIGIN, |all, own| all.hull(own)));
        let is_thin = |axis: Axis| {
            let thinnest = self.cells.end[axis] / share.counts()[axis] as i64;
            thinnest < MAX_CLOSURE.max(-reach.start[axis]).max(reach.end[axis] - 1)
        };
        if levels.len() < 2 || swaps.is_empty() || share.cuts(&swaps[0].0).iter().any(is_thin) {
            return Ok(None);
        }

        let operation =
            |purpose, stores, watch| Operation { purpose, guard: routine.running, work: Work::Store { stores, watch } };
        let versions: FxHashSet<Field> =
            levels[1..].iter().flat_map(|(stores, _)| stores).map(|store| store.target.field.clone()).collect();
        let (mut operations, mut extents, mut sides) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (stores, extent)) in levels.into_iter().enumerate().rev() {
            operations.push(operation(Purpose::Update, stores, watch.clone().filter(|_| number == 0)));
            extents.push(extent);
        }
        let mut walls = std::mem::take(&mut self.walls);
        walls.retain(|(version, _), _| versions.contains(version));
        walls.sort_by_key(|(_, side), _| *side);
        for ((version, side), mut ghosts) in walls {
            ghosts.sort_keys();
            let rows = self.widened(
                ghosts.values().fold(ghosts[0].region, |all, ghost| all.hull(&ghost.region)),
                &needed[&version],
            );
            operations.push(operation(
                Purpose::Ghosts(side.axis()),
                ghosts.into_values().map(|ghost| Store { region: rows, ..ghost }).collect(),
                None,
            ));
            sides.push(side);
        }

        let mut inputs: IndexMap<Field, Region> = IndexMap::new();
        for operation in &operations {
            for (field, read) in
                reads(&self.graph, &operation.values_over())?.into_iter().filter(|(field, _)| !versions.contains(field))
            {
                self.storage.reserve_ghosts(&field, read)?;
                inputs.entry(field).and_modify(|all| *all = all.hull(&read)).or_insert(read);
            }
        }
        let periodic = Vec::from_iter(self.periodic_axes());
        let fills = periodic
            .into_iter()
            .map(|axis| (axis, self.deep_ghosts(&inputs, axis)))
            .filter(|(_, stores)| !stores.is_empty());
        let fills: Vec<Operation> =
            fills.map(|(axis, stores)| operation(Purpose::Ghosts(axis), stores, None)).collect();
        let routine = Routine { graph: self.graph, operations: [&fills[..], &operations].concat(), ..routine.clone() };
        Ok(Some(Pass { routine, replaced, fills: fills.len(), extents, sides, swaps }))
    }

    /// The copies that fill what is read of `inputs` beyond the ends of a periodic `axis`.
    fn deep_ghosts(&mut self, inputs: &IndexMap<Field, Region>, axis: Axis) -> Vec<Store> {
        let mut stores = Vec::new();
        for (field, read) in inputs.iter().filter(|(field, _)| field.table().is_none() && field.axes().contains(axis)) {
            let own = field.points();
            let rows = Axis::ALL
                .into_iter()
                .filter(|&later| later > axis)
                .fold(*read, |rows, later| rows.with(later, own.along(later)));
            for index in read.along(axis).filter(|index| !own.along(axis).contains(index)) {
                let at = |index: i64| Access {
                    field: field.clone(),
                    pins: Axis::ALL.map(|other| (other == axis).then_some(index)),
                };
                let value = self.graph.add(
                    Source::Read(at(index.rem_euclid(own.end[axis]))),
                    self.storage.element(field),
                    Vec::new(),
                );
                stores.push(Store { target: at(index), value, region: rows.with(axis, 0..1), replaces: false });
            }
        }
        stores
    }
}
