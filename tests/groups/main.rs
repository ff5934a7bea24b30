//! The groups: their laws, the kit that checks them, and how estimators fare on each.

mod elements;
mod law_kit;
mod strategies;
