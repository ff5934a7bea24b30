//! The relative poses, rigs and gravity in a COLMAP database.

mod database;
mod frames;
mod pairs;
mod priors;

use std::path::Path;

use foldhash::HashMap;
use rusqlite::Connection;

use crate::{Dataset, Format, LabelList, Labels, Layout, Problem, ReadOptions};
use frames::Frames;
use pairs::Pairs;

pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<Dataset, Problem> {
    let layout = Layout::spatial(options.group.as_ref())?;
    let database = database::open(path)?;
    let names = read_names(&database)?;
    let pairs = Pairs::read(&database)?;
    let frames = Frames::read(&database)?;
    let mut images = pairs.images.as_flattened().to_vec();
    images.extend(frames.companions(&images));
    let Nodes { labels, images, by_image } = Nodes::new(images, &names)?;
    let edges: Vec<_> = pairs.images.iter().map(|pair| pair.map(|id| by_image[&id])).collect();
    let mut dataset = Dataset {
        convention: Format::Colmap.convention(),
        format: Some(Format::Colmap),
        rigs: frames.to_table(&images),
        layout: layout.clone(),
        ..Dataset::new(layout.group(), labels, edges, pairs.rotations.into())
    };
    pairs.counts.report(&mut dataset);
    priors::add_gravity(&database, &images, &mut dataset)?;
    if let unknown @ 1.. = frames.count_unknown(&images) {
        let note = "images solved apart from their rig, since their sensor-from-rig is unknown";
        dataset.notes.push(format!("{note}: {unknown}"));
    }
    if let unseen @ 1.. = names.len() - images.len() {
        let warning = format!("images left out for being in no pair with a pose: {unseen}");
        dataset.warnings.push(warning);
    }
    Ok(dataset)
}

fn read_names(database: &Connection) -> Result<HashMap<i64, String>, Problem> {
    let mut query = database.prepare("SELECT image_id, name FROM images")?;
    let names = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(names.collect::<Result<_, _>>()?)
}

/// The images that are nodes.
struct Nodes {
    labels: Labels,
    /// Each node's image id.
    images: Vec<i64>,
    by_image: HashMap<i64, u32>,
}

impl Nodes {
    /// `ids` may have repeats.
    fn new(mut ids: Vec<i64>, names: &HashMap<i64, String>) -> Result<Self, Problem> {
        ids.sort_unstable();
        ids.dedup();
        let mut list = LabelList::default();
        for id in &ids {
            let absent = || Problem::Database(format!("a pair names the absent image {id}"));
            list.push_text(names.get(id).ok_or_else(absent)?);
        }
        let (labels, nodes) = list.finish()?;
        let mut images = vec![0; labels.len()];
        ids.iter().zip(&nodes).for_each(|(&id, &node)| images[node as usize] = id);
        Ok(Self { labels, images, by_image: ids.into_iter().zip(nodes).collect() })
    }
}
