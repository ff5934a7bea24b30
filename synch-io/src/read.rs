//! Opening a file and recognising its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use synch_groups::GroupName;

use crate::error::{Fault, in_file};
use crate::text::{Text, read_whole};
use crate::{
    Dataset, Fields, Format, Graph, GravityTable, HermitianMatrix, NodeTable, Problem, ReadError,
    ReadOptions, epipolar, matrix, open3d, pose_graph, table,
};

/// How much of a file shows whether it is a database or JSON.
const START_BYTES: u64 = 4096;

/// Reads a file of measurements in any [`Format`]. COLMAP databases need the feature `colmap`.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Dataset, ReadError> {
    in_file(path.as_ref(), |path| {
        let start = Instant::now();
        let mut dataset = OpenFile::open(path, options)?.read(options)?;
        dataset.read_time = start.elapsed();
        options.convention.into_iter().for_each(|convention| dataset.read_as(convention));
        dataset.check_line_convention()?;
        if options.needs_information() && dataset.information.is_none() {
            return Err(match dataset.group() {
                GroupName::Rotation(3) => Problem::NoInformation.into(),
                group => Problem::InformationGroup { group: group.clone() }.into(),
            });
        }
        Ok(dataset)
    })
}

/// Reads the edges of a file in any [`Format`], whatever they measure. Of a matrix, each row is a
/// node, and an entry on either side of the diagonal makes an edge.
pub fn read_graph(path: impl AsRef<Path>) -> Result<Graph, ReadError> {
    let options = ReadOptions { unit_weights: true, ..ReadOptions::default() };
    in_file(path.as_ref(), |path| {
        let dataset = match OpenFile::open(path, &options)? {
            OpenFile::Text(text, Format::Table) => table::read_graph(text)?,
            OpenFile::Text(text, Format::MatrixMarket) => {
                matrix::read_pattern(text)?.to_dataset(Some(&GroupName::Sign))?
            }
            source => source.read(&options)?,
        };
        Ok(Graph { nodes: dataset.labels.len(), edges: dataset.edges })
    })
}

/// Reads a Matrix Market file.
pub fn read_matrix(path: impl AsRef<Path>) -> Result<HermitianMatrix, ReadError> {
    in_file(path.as_ref(), |path| matrix::read(Text::new(File::open(path)?)?))
}

/// Reads a table with one element of `group` per row, such as a truth, anchors or earlier results.
pub fn read_nodes(path: impl AsRef<Path>, group: &GroupName) -> Result<NodeTable, ReadError> {
    in_file(path.as_ref(), |path| table::read_nodes(Text::new(File::open(path)?)?, group))
}

/// Reads a table of gravity readings: `node,gx,gy,gz`, and optionally `sigma_deg` or `sigma_rad`.
/// A row whose vector is left empty is skipped.
pub fn read_gravity(path: impl AsRef<Path>) -> Result<GravityTable, ReadError> {
    in_file(path.as_ref(), |path| table::read_gravity(Text::new(File::open(path)?)?))
}

/// Reads a table of any other kind, however it was saved. Its header is the first line that names
/// all of the columns `markers`, and `parse` is called in parallel, with each row.
pub fn read_table<T: Send>(
    path: impl AsRef<Path>,
    markers: &[&str],
    parse: impl Fn(&mut Fields<'_>) -> Result<T, Problem> + Sync,
) -> Result<Vec<T>, ReadError> {
    in_file(path.as_ref(), |path| table::read_fields(Text::new(File::open(path)?)?, markers, parse))
}

enum OpenFile<'a> {
    Text(Text<'a>, Format),
    Json(Vec<u8>),
    Database(&'a Path),
}

impl<'a> OpenFile<'a> {
    fn open(path: &'a Path, options: &ReadOptions) -> Result<Self, Fault> {
        const SQLITE: &[u8] = b"SQLite format 3\0";
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&mut file).take(START_BYTES).read_to_end(&mut start)?;
        if options.format.map_or(start.starts_with(SQLITE), |format| format == Format::Colmap) {
            return Ok(Self::Database(path));
        }
        let given = options.format.or(options.columns.as_ref().map(|_| Format::Table));
        let is_json =
            given.map_or_else(|| open3d::recognises(&start, path), |given| given == Format::Open3d);
        let contents = std::io::Cursor::new(start).chain(file);
        if is_json {
            // JSON need not have lines, so it cannot be read in pieces.
            return Ok(Self::Json(read_whole(contents)?));
        }
        let text = Text::new(contents)?;
        let format = given.unwrap_or_else(|| recognise(&text, path));
        Ok(Self::Text(text, format))
    }

    fn read(self, options: &ReadOptions) -> Result<Dataset, Fault> {
        match self {
            Self::Database(path) => cfg_select! {
                feature = "colmap" => Ok(crate::colmap::read(path, options)?),
                _ => Err(Problem::Database(format!("{} needs the feature `colmap`", path.display())).into()),
            },
            Self::Json(text) => open3d::read(&text, options),
            Self::Text(text, Format::G2o | Format::Toro) => pose_graph::read(text, options),
            Self::Text(text, Format::OneDSfm) => epipolar::read(text, options),
            Self::Text(text, Format::MatrixMarket) => {
                let mut dataset = matrix::read(text)?.to_dataset(options.group.as_ref())?;
                dataset.format = Some(Format::MatrixMarket);
                dataset.notes.push("nodes are numbered from 0".into());
                Ok(dataset)
            }
            Self::Text(text, _) => table::read_edges(text, options),
        }
    }
}

/// The contents decide. The name only picks who explains a file that is not recognised.
fn recognise(text: &Text<'_>, path: &Path) -> Format {
    if matrix::recognises(text.head()) {
        Format::MatrixMarket
    } else if let Some(format) = pose_graph::recognise(text.head()) {
        format
    } else if epipolar::recognises(text.head()) {
        Format::OneDSfm
    } else {
        let named = path.extension().and_then(|extension| extension.to_str()?.parse().ok());
        named.unwrap_or(Format::Table)
    }
}
