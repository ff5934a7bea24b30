//! Arrays that NumPy and the library share.

#![allow(unsafe_code, reason = "copying the measurements takes about as long as a spectral solve")]

use std::any::Any;

use groupsynch::Shared;
use groupsynch::c64;
use groupsynch::io::Blocks;
use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

/// A NumPy array's memory, which the reference to the array keeps in place.
struct Borrowed<T> {
    _array: Py<PyAny>,
    entries: *const [T],
}

// SAFETY: the pointer is only read through, as a `&[T]` would be.
unsafe impl<T: Sync> Send for Borrowed<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Borrowed<T> {}

impl<T> AsRef<[T]> for Borrowed<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: NumPy neither frees nor resizes an array that is referred to. As with NumPy's own
        // routines, other threads must not write to it during a call; no result keeps it.
        unsafe { &*self.entries }
    }
}

/// The entries of a flat, contiguous array.
pub(crate) fn borrow<T: Element + 'static>(array: &Bound<'_, PyAny>) -> PyResult<Shared<T>> {
    let entries = array.cast::<PyArray1<T>>()?.try_readonly()?.as_slice()? as *const [T];
    Ok(Shared::new(Borrowed { _array: array.clone().unbind(), entries }))
}

pub(crate) fn borrow_blocks(array: &Bound<'_, PyAny>) -> PyResult<Blocks> {
    if array.is_instance_of::<PyArray1<c64>>() {
        borrow(array).map(Blocks::Complex)
    } else {
        borrow(array).map(Blocks::Real)
    }
}

/// Keeps the library's memory alive under a NumPy array.
#[pyclass(frozen)]
struct Owner {
    _entries: Box<dyn Any + Send + Sync>,
}

/// A read-only NumPy array of the same memory.
pub(crate) fn lend<'py, T: Element + 'static>(
    py: Python<'py>,
    entries: &Shared<T>,
) -> PyResult<Bound<'py, PyAny>> {
    let owner = Bound::new(py, Owner { _entries: Box::new(entries.clone()) })?.into_any();
    // SAFETY: the owner keeps the entries in place, and the array cannot write to them.
    let array = unsafe { PyArray1::borrow_from_array(&ArrayView1::from(&entries[..]), owner) };
    array.readwrite().make_nonwriteable();
    Ok(array.into_any())
}

pub(crate) fn lend_blocks<'py>(py: Python<'py>, blocks: &Blocks) -> PyResult<Bound<'py, PyAny>> {
    match blocks {
        Blocks::Real(entries) => lend(py, entries),
        Blocks::Complex(entries) => lend(py, entries),
    }
}

pub(crate) fn copy_blocks<'py>(py: Python<'py>, blocks: &Blocks) -> Bound<'py, PyAny> {
    match blocks {
        Blocks::Real(entries) => PyArray1::from_slice(py, entries).into_any(),
        Blocks::Complex(entries) => PyArray1::from_slice(py, entries).into_any(),
    }
}

pub(crate) fn give<T: Element>(py: Python<'_>, entries: Vec<T>) -> Py<PyAny> {
    PyArray1::from_vec(py, entries).into_any().unbind()
}

pub(crate) fn indices<'py>(py: Python<'py>, indices: &[usize]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, indices.iter().map(|&index| index as i64))
}
