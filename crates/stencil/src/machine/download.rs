//! Copies of fields that another thread works through while the machine runs on.

use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use ndarray::{ArrayViewD, aview0};
use rollwave_expr::{Field, Type};
use rollwave_grid::{Layout, Region};

use super::Machine;
use crate::{HostBuffer, Result};

/// Buffers to use again. A new one costs far more than the copy that fills it.
pub(super) type Pool = Arc<Mutex<Vec<HostBuffer>>>;

/// The values that a field or a scalar had, or a slab of them.
pub struct Download(Contents);

enum Contents {
    Scalar(f64),
    Field { buffer: Option<HostBuffer>, element: Type, layout: Layout, points: Region, whole: Region, pool: Pool },
}

impl Machine {
    /// Copies a field or a scalar to the host as fast as that can be done. Unlike [`read`](Self::read), it leaves the rows
    /// apart. Every rank gets all of it.
    pub fn download(&mut self, field: &Field) -> Result<Download> {
        let own = self.download_share(field)?;
        if self.storage.share().cuts(field).is_empty() {
            return Ok(own);
        }
        Ok(self.collect(field, &own, &field.points(), self.ranks().count())?.expect("every rank takes it"))
    }

    pub(super) fn download_share(&mut self, field: &Field) -> Result<Download> {
        if field.is_scalar() {
            return Ok(Download(Contents::Scalar(self.scalar(field)?)));
        }
        self.make_current(field, false)?;
        let (from, mut copy) = (self.buffer(field), self.blank(field, self.layout(field), self.storage.points(field))?);
        self.backend.memory().download(from, copy.parts_mut().0).map(|()| copy)
    }

    /// Room for some `points` of a field, in a `layout`.
    pub(super) fn blank(&mut self, field: &Field, layout: Layout, points: Region) -> Result<Download> {
        let (element, pool) = (self.storage.element(field), self.idle_buffers.clone());
        let bytes = layout.allocation() * element.bytes();
        let idle = pool.lock().unwrap_or_else(PoisonError::into_inner).extract_if(.., |it| it.len() == bytes).next();
        let buffer = Some(idle.map_or_else(|| self.backend.memory().allocate_on_host(bytes), Ok)?);
        Ok(Download(Contents::Field { buffer, element, layout, points, whole: field.points(), pool }))
    }
}

impl Download {
    /// The type of the values. That of a scalar is `F64`.
    pub fn element(&self) -> Type {
        if let Contents::Field { element, .. } = self.0 { element } else { Type::F64 }
    }

    /// The memory that it takes up.
    pub fn bytes(&self) -> usize {
        self.parts().map_or(0, |(bytes, _)| bytes.len())
    }

    /// The shape of the whole field.
    pub fn whole_shape(&self) -> Vec<usize> {
        if let Contents::Field { layout, whole, .. } = &self.0 { layout.shape(whole) } else { Vec::new() }
    }

    /// The values, in the shape that [`Machine::read`] gives.
    ///
    /// # Panics
    /// If `T` is not of the size of an [element](Self::element).
    pub fn view<T: Pod>(&self) -> ArrayViewD<'_, T> {
        assert_eq!(size_of::<T>(), self.element().bytes(), "the values are {}", self.element());
        match &self.0 {
            Contents::Scalar(value) => aview0(bytemuck::cast_ref(value)).into_dyn(),
            Contents::Field { buffer, layout, points, .. } => layout
                .view(bytemuck::cast_slice(buffer.as_deref().expect("it has its buffer until it is dropped")), points),
        }
    }

    pub(super) fn parts(&self) -> Option<(&[u8], Layout)> {
        if let Contents::Field { buffer: Some(buffer), layout, .. } = &self.0 { Some((buffer, *layout)) } else { None }
    }

    pub(super) fn parts_mut(&mut self) -> (&mut [u8], Layout) {
        let Contents::Field { buffer: Some(buffer), layout, .. } = &mut self.0 else { unreachable!("it is a field's") };
        (buffer, *layout)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Contents::Field { buffer, pool, .. } = &mut self.0 {
            pool.lock().unwrap_or_else(PoisonError::into_inner).extend(buffer.take());
        }
    }
}
