//! Whole poses, against dense least squares and the truth.

mod optimum;
mod outliers;
mod scene;
