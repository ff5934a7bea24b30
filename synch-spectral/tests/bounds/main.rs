//! Tests of the perturbation bounds.

mod cases;
mod formulas;
mod pairs;
mod properties;
mod sparse;
