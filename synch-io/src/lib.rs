//! Readers and writers of measurement files for groupsynch.
