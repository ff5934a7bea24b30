//! The groups: their laws, the kit that checks them, and how estimators fare on each.

/// One test per built-in group and per kind of product, each calling `$check(group)`.
/// Types are erased so that a check compiles once per scalar.
macro_rules! for_every_group {
    ($check:ident) => {
        for_every_group!($check: u1 o1 o2 o3 o5 so1 so2 so3 so4 u2 u3 su2 z2 z3 z8 s2 s5 so3xz2 so2xso2 u1xs3 su2xz4xo2);
    };
    ($check:ident: $($name:ident)*) => {
        mod $check {
            $(#[test]
            fn $name() {
                match stringify!($name).parse::<groupsynch::groups::GroupName>().unwrap().build() {
                    groupsynch::groups::NamedGroup::Real(group) => super::$check(group),
                    groupsynch::groups::NamedGroup::Complex(group) => super::$check(group),
                }
            })*
        }
    };
}

mod elements;
mod law_kit;
#[path = "../outside/src/lib.rs"]
mod outside;
mod properties;
mod risk;
mod strategies;
mod structure;
