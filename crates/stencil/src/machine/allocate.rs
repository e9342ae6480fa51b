//! Catching up with the programs that were planned: memory first, then kernels, then tables.

use std::iter::once;

use rollwave_expr::Field;
use rollwave_grid::{Axis, Layout};

use super::{Machine, kernels};
use crate::queue::Queue;
use crate::{Error, Result, Storage};

impl Machine {
    /// The bytes of the backend's memory that the programs planned so far need.
    pub fn memory_needed(&mut self) -> u64 {
        self.needed_from(0)
    }

    /// Checks that the fields that are not allocated yet will fit.
    pub fn check_memory(&mut self) -> Result<()> {
        let needed = self.needed_from(self.layouts.len());
        let available = self.backend.memory().available()?;
        if needed > available { Err(Error::Memory { needed, available }) } else { Ok(()) }
    }

    fn needed_from(&mut self, slot: usize) -> u64 {
        let sizes = || self.storage.fields().skip(slot).map(|field| self.storage.bytes(field) as u64);
        let copy = sizes().max().filter(|_| self.backend.memory().is_host());
        sizes().chain(copy).fold(0, u64::saturating_add)
    }

    /// Allocates, compiles and sets up all that is planned, if that is not done yet.
    pub fn prepare(&mut self) -> Result<()> {
        let counts = (self.storage.fields().len(), self.storage.scalar_count(), self.programs.len());
        if counts == (self.layouts.len(), self.scalars.len(), self.ready.0) {
            return Ok(());
        }
        self.wait()?;
        self.scalars.resize(self.storage.scalar_count(), 0);
        if counts.0 > self.layouts.len() {
            self.check_memory()?;
        }
        let moved = self.storage.fields().zip(&self.layouts).any(|(field, old)| self.storage.layout(field) != *old);
        let kept = if moved { self.evacuate()? } else { Vec::new() };
        self.allocate(kept)?;

        self.backend.compile(self.ready.1, &self.storage)?;
        let queue = self.queue.as_mut().expect("allocating makes the queue");
        for (number, loaded) in self.programs.values().enumerate().skip(self.ready.0) {
            if !loaded.plan.setup.is_empty() {
                queue.submit(once((2 * number + 1, &loaded.plan.setup[..])), 1, &self.storage, &mut *self.backend)?;
            }
            let last = kernels(&loaded.plan.setup).chain(kernels(&loaded.plan.actions)).max();
            self.ready = (number + 1, last.map_or(self.ready.1, |last| last + 1));
        }
        self.wait().map(drop)
    }

    /// Moves every field to the host and frees its buffer, because a new program reads deeper ghosts.
    fn evacuate(&mut self) -> Result<Vec<(Layout, Vec<u8>)>> {
        let (memory, mut kept) = (self.backend.memory(), Vec::new());
        let binding = self.queue.as_ref().map_or(&[][..], Queue::binding);
        for ((field, layout), &buffer) in self.storage.fields().zip(&self.layouts).zip(binding) {
            let mut bytes = vec![0; layout.allocation() * self.storage.element(field).bytes()];
            memory.download(buffer, &mut bytes)?;
            kept.push((*layout, bytes));
        }
        memory.free_all()?;
        (self.queue, self.layouts, self.ready) = (None, Vec::new(), (0, 0));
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
        for field in self.storage.fields().skip(self.layouts.len()) {
            let buffer = memory.allocate(self.storage.bytes(field))?;
            let old = kept.next();
            if let Some(bytes) =
                table(field, &self.storage).or_else(|| old.map(|old| relaid(field, &self.storage, old)))
            {
                memory.upload(buffer, 0, &bytes)?;
            }
            queue.bind(buffer);
            self.layouts.push(self.storage.layout(field));
        }
        Ok(())
    }
}

/// The contents of a table of the grid's geometry.
fn table(field: &Field, storage: &Storage) -> Option<Vec<u8>> {
    let (axis, value) = field.table()?;
    let (extent, mut bytes) = (storage.extent(field), vec![0; storage.bytes(field)]);
    let elements = bytes[8 * storage.layout(field).element(extent.start)..].chunks_exact_mut(8);
    elements.zip(extent.along(axis)).for_each(|(element, index)| element.copy_from_slice(&value(index).to_ne_bytes()));
    Some(bytes)
}

/// A field's points, moved from an old layout to the current one.
fn relaid(field: &Field, storage: &Storage, (old, contents): (Layout, Vec<u8>)) -> Vec<u8> {
    let (new, size, mut bytes) = (storage.layout(field), storage.element(field).bytes(), vec![0; storage.bytes(field)]);
    for row in field.points().tiles([usize::MAX, 1, 1]) {
        let length = row.size()[Axis::X] * size;
        bytes[new.element(row.start) * size..][..length]
            .copy_from_slice(&contents[old.element(row.start) * size..][..length]);
    }
    bytes
}
