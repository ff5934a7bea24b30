//! The certificate against dense eigenvalues and closed forms, from its verdicts down to its parts.

mod case;
mod dual;
mod lifted;
mod point;
mod verdicts;
