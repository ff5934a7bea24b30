//! Random models, risk and the comparison harness of groupsynch.
