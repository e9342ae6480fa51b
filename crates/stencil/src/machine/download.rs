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

/// The values that a field or a scalar had.
pub struct Download(Contents);

enum Contents {
    Scalar(f64),
    Field { buffer: Option<HostBuffer>, element: Type, layout: Layout, points: Region, pool: Pool },
}

impl Machine {
    /// Copies a field or a scalar to the host as fast as that can be done. Unlike [`read`](Self::read), it leaves the rows apart.
    pub fn download(&mut self, field: &Field) -> Result<Download> {
        if field.is_scalar() {
            return Ok(Download(Contents::Scalar(self.scalar(field)?)));
        }
        self.make_current(field, false)?;
        let (from, bytes, pool) = (self.buffer(field), self.storage.bytes(field), self.idle_buffers.clone());
        let idle = pool.lock().unwrap_or_else(PoisonError::into_inner).extract_if(.., |it| it.len() == bytes).next();
        let mut buffer = idle.map_or_else(|| self.backend.memory().allocate_on_host(bytes), Ok)?;
        self.backend.memory().download(from, &mut buffer)?;
        let (element, layout) = (self.storage.element(field), self.storage.layout(field));
        Ok(Download(Contents::Field { buffer: Some(buffer), element, layout, points: field.points(), pool }))
    }
}

impl Download {
    /// The type of the values. That of a scalar is `F64`.
    pub fn element(&self) -> Type {
        if let Contents::Field { element, .. } = self.0 { element } else { Type::F64 }
    }

    /// The memory that it takes up.
    pub fn bytes(&self) -> usize {
        if let Contents::Field { buffer: Some(buffer), .. } = &self.0 { buffer.len() } else { 0 }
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
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Contents::Field { buffer, pool, .. } = &mut self.0 {
            pool.lock().unwrap_or_else(PoisonError::into_inner).extend(buffer.take());
        }
    }
}
