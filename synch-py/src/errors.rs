//! The library's errors as Python's exceptions.

use std::fmt::Display;
use std::io;
use std::str::FromStr;

use groupsynch::Error;
use groupsynch::groups::{GroupName, require_compact};
use groupsynch::io::{Problem, ReadError, WriteError};
use groupsynch::solve::SolveError;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

pub(crate) fn refused(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(crate) fn failed(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => refused(error),
    }
}

pub(crate) fn unsolved(error: SolveError) -> PyErr {
    match error {
        SolveError::Solver(error) => failed(error),
        _ => refused(error),
    }
}

pub(crate) fn unreadable(error: ReadError) -> PyErr {
    match &*error.problem {
        Problem::Io(cause) => io::Error::new(cause.kind(), error.to_string()).into(),
        _ => refused(error),
    }
}

pub(crate) fn unwritable(error: WriteError) -> PyErr {
    if error.is_usage() { refused(error) } else { PyOSError::new_err(error.to_string()) }
}

pub(crate) fn parse<T: FromStr<Err: Display>>(name: &str) -> PyResult<T> {
    name.parse().map_err(refused)
}

pub(crate) fn compact_group(name: &str) -> PyResult<GroupName> {
    require_compact(parse(name)?).map_err(refused)
}

pub(crate) fn parse_optional<T: FromStr<Err: Display>>(name: Option<&str>) -> PyResult<Option<T>> {
    name.map(parse).transpose()
}
