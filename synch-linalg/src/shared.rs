//! Read-only arrays with any owner.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;

/// A read-only array that is cheap to clone. Made from a `Vec`, or from any other owner of
/// memory so that nothing is copied.
pub struct Shared<T>(Arc<dyn AsRef<[T]> + Send + Sync>);

impl<T> Shared<T> {
    /// Shares the array that `owner` holds.
    pub fn new(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(owner))
    }
}

impl<T: Pod> Shared<T> {
    /// The same memory as entries of another type, whose size and alignment must fit.
    pub fn cast<O: Pod>(self) -> Shared<O> {
        struct Cast<T>(Shared<T>);
        impl<T: Pod, O: Pod> AsRef<[O]> for Cast<T> {
            fn as_ref(&self) -> &[O] {
                bytemuck::cast_slice(&self.0)
            }
        }
        Shared::new(Cast(self))
    }
}

impl<T: Send + Sync + 'static> From<Vec<T>> for Shared<T> {
    fn from(entries: Vec<T>) -> Self {
        Self::new(entries)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        (*self.0).as_ref()
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{} entries]", self.len())
    }
}
