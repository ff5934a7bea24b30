//! The files that a study is written to.

use std::path::PathBuf;

use synch_io::{Outputs, WriteError};
use synch_models::Summary;

use super::{score_figure, write_records};
use crate::plot::Look;

/// Where a study's results go.
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct StudyFiles {
    /// Where to write a row per trial and method; if interrupted, of the finished trials
    #[cfg_attr(feature = "cli", arg(long, value_name = "TRIALS.csv", display_order = 20))]
    pub output: Option<PathBuf>,

    /// Where to draw the scores against noise
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE.svg", display_order = 20))]
    pub plot: Option<PathBuf>,

    /// How to draw them
    #[cfg_attr(feature = "cli", command(flatten))]
    pub look: Look,
}

impl StudyFiles {
    /// Checks before the work that each file can be written, and is none of the `inputs`.
    pub fn open<'a>(
        &'a self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Outputs, WriteError> {
        Outputs::check_plot(self.plot.as_deref())?;
        Outputs::new(self.output.iter().chain(&self.plot), inputs)
    }

    /// Writes every file, or none. The plot shows these `scores`, or all if none is named.
    pub fn write(
        &self,
        summary: &Summary,
        scores: &[&str],
        outputs: Outputs,
    ) -> Result<(), WriteError> {
        if let Some(path) = &self.output {
            outputs.write(path, |out| write_records(out, &summary.records))?;
        }
        if let Some(path) = &self.plot {
            outputs
                .write(path, |out| score_figure(summary, scores).write_svg_with(&self.look, out))?;
        }
        outputs.commit()
    }
}
