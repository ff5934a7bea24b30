//! The built-in groups of groupsynch.
