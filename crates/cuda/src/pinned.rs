//! Memory on the host that the GPU writes to directly.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use cust::context::{Context, CurrentContext};
use cust::error::CudaResult;
use cust::memory::LockedBuffer;

/// It keeps its context alive, since it may outlive the backend, and on another thread.
pub struct Pinned {
    buffer: ManuallyDrop<LockedBuffer<u8>>,
    context: Context,
}

// SAFETY: It owns the memory, and makes its context current on whichever thread frees that.
unsafe impl Send for Pinned {}

impl Pinned {
    /// The `context` must be current.
    pub fn new(bytes: usize, context: &Context) -> CudaResult<Pinned> {
        Ok(Pinned { buffer: ManuallyDrop::new(LockedBuffer::new(&0, bytes)?), context: context.clone() })
    }
}

impl Deref for Pinned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.buffer
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if CurrentContext::set_current(&self.context).is_ok() {
            // SAFETY: Nothing uses the buffer after this.
            unsafe { ManuallyDrop::drop(&mut self.buffer) };
        }
    }
}
