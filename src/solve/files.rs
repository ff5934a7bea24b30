//! The files that a solution is written to.

use std::io;
use std::path::{Path, PathBuf};

use synch_groups::GroupName;
use synch_io::{Blocks, Dataset, Format, NodeTable, Outputs, PoseFile, WriteError};

use super::Solution;
use super::frame::corner;
use crate::plot::Look;

/// Where a solution goes.
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct SolutionFiles {
    /// Where to write the elements: a table, or for a name in .g2o or .json the input with new poses
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub output: Option<PathBuf>,

    /// Where to write each edge's residual, and whether it was rejected
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub residuals: Option<PathBuf>,

    /// Where to draw a pose graph's trajectory, the residuals and, with --errors, the nodes' errors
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

    /// The `source` of the dataset, if the output is that pose graph with new poses.
    pub fn pose_file_to_rewrite(
        &self,
        dataset: &Dataset,
        source: &Path,
    ) -> Result<Option<PoseFile>, WriteError> {
        let extension = self.output.as_ref().and_then(|output| output.extension());
        let (format, refusal) = match extension.unwrap_or_default() {
            name if name.eq_ignore_ascii_case("g2o") => (Format::G2o, WriteError::NotG2o),
            name if name.eq_ignore_ascii_case("json") => (Format::Open3d, WriteError::NotOpen3d),
            _ => return Ok(None),
        };
        let is_rigid = matches!(dataset.group(), GroupName::Rotation(_) | GroupName::Pose(_));
        if dataset.format != Some(format) || !is_rigid {
            return Err(refusal);
        }
        Ok(Some(PoseFile::read(source, dataset)?))
    }

    /// The `given` anchors, joined by the fixed vertices of the `file` that is to be rewritten.
    /// A node that is both takes its given anchor, with a warning if that moves it.
    pub fn anchors_for(
        file: Option<&PoseFile>,
        dataset: &mut Dataset,
        given: Option<NodeTable>,
    ) -> Option<NodeTable> {
        let Some(file) = file else { return given };
        let Dataset { labels, warnings, layout, gravity, .. } = dataset;
        let mut is_held: Vec<_> = (0..labels.len()).map(|node| file.is_fixed(node)).collect();
        let (mut names, mut blocks) = match &given {
            Some(NodeTable { labels, blocks: Blocks::Real(blocks) }) => {
                (labels.clone(), blocks.to_vec())
            }
            // The first vertex keeps its pose anyway, unless gravity turns it.
            None if is_held.iter().skip(gravity.is_none().into()).any(|&held| held) => {
                Default::default()
            }
            _ => return given,
        };
        let (dim, mut moved) = (layout.group().dim(), Vec::new());
        let size = layout.group().rotations().dim() + 1;
        for (name, block) in names.iter().zip(blocks.chunks(dim * dim)) {
            if let Some(node) = labels.find(name).filter(|&node| file.is_fixed(node)) {
                is_held[node] = false;
                moved.extend((!file.is_fixed_at(node, block)).then_some(name));
            }
        }
        if let [first, ..] = moved[..] {
            let (count, verb) = (moved.len(), if dim == size { "move" } else { "turn" });
            warnings.push(format!(
                "the anchors {verb} {count} of the FIX vertices, the first being {first}"
            ));
        }
        for node in (0..labels.len()).filter(|&node| is_held[node]) {
            names.push(labels.get(node).into());
            blocks.extend(corner(file.pose(node).unwrap_or_default(), size, dim));
        }
        Some(NodeTable { labels: names, blocks: blocks.into() })
    }

    /// Writes every file, or none. The plot is named after the `source`.
    pub fn write(
        &self,
        solution: &Solution,
        source: &Path,
        pose_file: Option<PoseFile>,
        outputs: Outputs,
    ) -> Result<(), WriteError> {
        if let Some(path) = &self.output {
            outputs.write(path, |out| match &pose_file {
                Some(file) => solution.write_pose_file(file, out),
                None => solution.write_nodes(out),
            })?;
        }
        if let Some(path) = &self.residuals {
            outputs.write(path, |out| solution.write_residuals(out))?;
        }
        if let Some(path) = &self.plot {
            let title = source.file_name().unwrap_or_default().to_string_lossy();
            outputs.write(path, |out| {
                solution.figure(&title).map_err(io::Error::other)?.write_svg_with(&self.look, out)
            })?;
        }
        outputs.commit()
    }
}
