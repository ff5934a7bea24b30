//! The files that a solution is written to.

use std::path::{Path, PathBuf};

use synch_groups::GroupName;
use synch_io::{Blocks, Dataset, Format, G2oFile, NodeTable, Outputs, WriteError};

use super::Solution;
use crate::plot::Look;

/// Where a solution goes.
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct SolutionFiles {
    /// Where to write the elements: a table, or for a name in .g2o the input with new rotations
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub output: Option<PathBuf>,

    /// Where to write each edge's residual, and whether it was rejected
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub residuals: Option<PathBuf>,

    /// Where to draw the residuals and, with --errors, the nodes' errors
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE.svg"))]
    pub plot: Option<PathBuf>,

    /// How to draw it
    #[cfg_attr(feature = "cli", command(flatten))]
    pub look: Look,
}

impl SolutionFiles {
    /// Checks before the work that each file can be written, and is none of the `inputs`.
    pub fn open<'a>(
        &'a self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Outputs, WriteError> {
        Outputs::check_plot(self.plot.as_deref())?;
        Outputs::new([&self.output, &self.residuals, &self.plot].into_iter().flatten(), inputs)
    }

    /// The `source` of the dataset, if the output is that g2o file with new rotations.
    pub fn g2o_to_rewrite(
        &self,
        dataset: &Dataset,
        source: &Path,
    ) -> Result<Option<G2oFile>, WriteError> {
        let extension = self.output.as_ref().and_then(|output| output.extension());
        if !extension.is_some_and(|extension| extension.eq_ignore_ascii_case("g2o")) {
            return Ok(None);
        }
        if dataset.format != Some(Format::G2o) || !matches!(dataset.group(), GroupName::Rotation(_))
        {
            return Err(WriteError::NotG2o);
        }
        Ok(Some(G2oFile::read(source, &dataset.labels, &dataset.layout)?))
    }

    /// The `given` anchors, joined by the fixed vertices of the `g2o` file that is to be rewritten.
    /// A node that is both takes its given anchor, with a warning if that turns it.
    pub fn anchors_for(
        g2o: Option<&G2oFile>,
        dataset: &mut Dataset,
        given: Option<NodeTable>,
    ) -> Option<NodeTable> {
        let Some(file) = g2o else { return given };
        let Dataset { labels, warnings, layout, .. } = dataset;
        let mut is_held: Vec<_> = (0..labels.len()).map(|node| file.is_fixed(node)).collect();
        let (mut names, mut blocks) = match &given {
            Some(NodeTable { labels, blocks: Blocks::Real(blocks) }) => {
                (labels.clone(), blocks.to_vec())
            }
            // The first vertex keeps its rotation anyway.
            None if is_held.iter().skip(1).any(|&held| held) => Default::default(),
            _ => return given,
        };
        let mut turned = Vec::new();
        for (name, block) in names.iter().zip(blocks.chunks(layout.group().dim().pow(2))) {
            if let Some(node) = labels.find(name).filter(|&node| file.is_fixed(node)) {
                is_held[node] = false;
                turned.extend((!file.is_fixed_at(node, block)).then_some(name));
            }
        }
        if let [first, ..] = turned[..] {
            let count = turned.len();
            warnings.push(format!(
                "the anchors turn {count} of the FIX vertices, the first being {first}"
            ));
        }
        for node in (0..labels.len()).filter(|&node| is_held[node]) {
            names.push(labels.get(node).into());
            blocks.extend(file.rotation(node).unwrap_or_default());
        }
        Some(NodeTable { labels: names, blocks: blocks.into() })
    }

    /// Writes every file, or none. The plot is named after the `source`.
    pub fn write(
        &self,
        solution: &Solution,
        source: &Path,
        g2o: Option<G2oFile>,
        outputs: Outputs,
    ) -> Result<(), WriteError> {
        if let Some(path) = &self.output {
            outputs.write(path, |out| match &g2o {
                Some(file) => solution.write_g2o(file, out),
                None => solution.write_nodes(out),
            })?;
        }
        if let Some(path) = &self.residuals {
            outputs.write(path, |out| solution.write_residuals(out))?;
        }
        if let Some(path) = &self.plot {
            let title = source.file_name().unwrap_or_default().to_string_lossy();
            outputs.write(path, |out| solution.figure(&title).write_svg_with(&self.look, out))?;
        }
        outputs.commit()
    }
}
