//! Catching up with the programs that were planned: memory first, then kernels, then tables.

use std::iter::once;

use rollwave_expr::Field;
use rollwave_grid::{Axis, Layout};

use super::{Machine, State, kernels};
use crate::queue::Queue;
use crate::{Error, Memory, Result, Storage};

impl Machine {
    /// The bytes of the backend's memory that the programs planned so far need.
    pub fn memory_needed(&mut self) -> u64 {
        needed(&self.storage, 0, self.backend.memory())
    }

    /// Checks that the fields that are not allocated yet will fit.
    pub fn check_memory(&mut self) -> Result<()> {
        let needed = needed(&self.storage, self.bound(), self.backend.memory());
        let own = [[needed, self.available()?]];
        let short = self.ranks().gather(&own).into_iter().find(|[needed, available]| needed > available);
        short.map_or(Ok(()), |[needed, available]| Err(Error::Memory { needed, available }))
    }

    /// The bytes that this rank may still take.
    pub(super) fn available(&mut self) -> Result<u64> {
        let (sharing, memory) = (self.ranks().on_node().count as u64, self.backend.memory());
        Ok(memory.available()? / if memory.is_host() { sharing } else { 1 })
    }

    /// The number of fields that have a buffer.
    pub(super) fn bound(&self) -> usize {
        self.queue.as_ref().map_or(0, |queue| queue.binding().len())
    }

    /// Allocates, compiles and sets up all that is planned, if that is not done yet. If the memory does not suffice, the
    /// machine carries on with the fields that it has.
    pub fn prepare(&mut self) -> Result<()> {
        let counts = (self.storage.fields().len(), self.storage.scalar_count());
        if self.is_current && counts == (self.bound(), self.scalars.len()) {
            return Ok(());
        }
        self.wait()?;
        self.scalars.resize(self.storage.scalar_count(), 0);
        if self.ranks().any(counts.0 > self.bound()) {
            self.check_memory().inspect_err(|_| self.withdraw())?;
        }
        let moved = |old: &Storage| old.fields().any(|field| old.layout(field) != self.storage.layout(field));
        let kept = match self.allocated.take_if(|old| moved(old)) {
            Some(old) => self.evacuate(&old)?,
            None => Vec::new(),
        };
        self.allocate(kept)?;
        self.allocated = Some(self.storage.clone());

        self.backend.compile(self.compiled, &self.storage)?;
        let queue = self.queue.as_mut().expect("allocating makes the queue");
        for (number, loaded) in
            self.programs.values_mut().enumerate().filter(|(_, loaded)| loaded.state == State::Planned)
        {
            if !loaded.plan.setup.is_empty() {
                queue.submit(once((2 * number + 1, &loaded.plan.setup[..])), 1, &self.storage, &mut *self.backend)?;
            }
            let own = kernels(&loaded.plan.setup).chain(kernels(&loaded.plan.actions));
            (self.compiled, loaded.state) =
                (own.map(|kernel| kernel + 1).fold(self.compiled, usize::max), State::Ready);
        }
        self.is_current = true;
        self.wait().map(drop)
    }

    /// Gives up the fields that are not allocated, and the programs that are waiting for them.
    fn withdraw(&mut self) {
        self.storage.keep_fields_of(self.allocated.as_ref());
        let waiting = self.programs.values_mut().filter(|loaded| loaded.state == State::Planned);
        waiting.for_each(|loaded| loaded.state = State::Withdrawn);
    }

    /// Moves every field to the host and frees its buffer, because a new program reads deeper ghosts.
    fn evacuate(&mut self, old: &Storage) -> Result<Vec<(Layout, Vec<u8>)>> {
        let (memory, mut kept) = (self.backend.memory(), Vec::new());
        let binding = self.queue.as_ref().map_or(&[][..], Queue::binding);
        for (field, &buffer) in old.fields().zip(binding) {
            let mut bytes = vec![0; old.bytes(field)];
            memory.download(buffer, &mut bytes)?;
            kept.push((old.layout(field), bytes));
        }
        memory.free_all()?;
        (self.queue, self.compiled) = (None, 0);
        let ready = self.programs.values_mut().filter(|loaded| loaded.state == State::Ready);
        ready.for_each(|loaded| loaded.state = State::Planned);
        Ok(kept)
    }

    fn allocate(&mut self, kept: Vec<(Layout, Vec<u8>)>) -> Result<()> {
        let memory = self.backend.memory();
        let queue = match &mut self.queue {
            Some(queue) => queue,
            none => {
                let scalars = memory.allocate(8 * Storage::MAX_SCALARS)?;
                memory.upload(scalars, 0, bytemuck::cast_slice(&self.scalars))?;
                none.insert(Queue::new(scalars))
            }
        };
        let mut kept = kept.into_iter();
        for field in self.storage.fields().skip(queue.binding().len()) {
            let buffer = memory.allocate(self.storage.bytes(field))?;
            let old = kept.next();
            let known = table(field, &self.storage).or_else(|| old.map(|old| relaid(field, &self.storage, old)));
            if let Some(bytes) = known.map(Ok).or_else(|| given(field, &self.storage)).transpose()? {
                memory.upload(buffer, 0, &bytes)?;
            }
            queue.bind(buffer);
        }
        Ok(())
    }
}

/// The bytes of the fields from `slot` on.
pub(super) fn needed(storage: &Storage, slot: usize, memory: &dyn Memory) -> u64 {
    let sizes = || storage.fields().skip(slot).map(|field| storage.bytes(field) as u64);
    sizes().chain(sizes().max().filter(|_| memory.is_host())).fold(0, u64::saturating_add)
}

/// The contents of a table of the grid's geometry.
fn table(field: &Field, storage: &Storage) -> Option<Vec<u8>> {
    let (axis, value) = field.table()?;
    let (extent, mut bytes) = (storage.extent(field), vec![0; storage.bytes(field)]);
    let corner = storage.share().corner(field)[axis];
    let elements = bytes.as_chunks_mut().0.iter_mut().skip(storage.layout(field).element(extent.start));
    elements.zip(extent.along(axis)).for_each(|(element, index)| *element = value(corner + index).to_ne_bytes());
    Some(bytes)
}

/// The contents of a field that is given.
fn given(field: &Field, storage: &Storage) -> Option<Result<Vec<u8>>> {
    let values = field.given_values(&storage.share().points(field))?;
    Some(values.map_err(Error::Program).map(|values| {
        let (element, points, mut bytes) =
            (storage.element(field), storage.points(field), vec![0; storage.bytes(field)]);
        let (layout, size) = (storage.layout(field), element.bytes());
        for (row, values) in points.tiles([usize::MAX, 1, 1]).zip(values.chunks(points.size()[Axis::X])) {
            for (place, &value) in bytes[layout.element(row.start) * size..].chunks_mut(size).zip(values) {
                place.copy_from_slice(&element.encode(value).to_le_bytes()[..size]);
            }
        }
        bytes
    }))
}

/// A field's points, moved from an old layout to the current one.
fn relaid(field: &Field, storage: &Storage, (old, contents): (Layout, Vec<u8>)) -> Vec<u8> {
    let (new, size, mut bytes) = (storage.layout(field), storage.element(field).bytes(), vec![0; storage.bytes(field)]);
    for row in storage.points(field).tiles([usize::MAX, 1, 1]) {
        let length = row.size()[Axis::X] * size;
        bytes[new.element(row.start) * size..][..length]
            .copy_from_slice(&contents[old.element(row.start) * size..][..length]);
    }
    bytes
}
