use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use synch_io::{Convention, ReadOptions};

use crate::support::*;

type Pair = (i64, i64, Option<[f64; 4]>, [f64; 3]);

fn database(folder: &Path, pairs: &[Pair]) -> PathBuf {
    let path = folder.join("a 100% odd?name.db");
    let database = Connection::open(&path).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE images (image_id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE two_view_geometries (pair_id INTEGER PRIMARY KEY, qvec BLOB, tvec BLOB);
        INSERT INTO images VALUES (1, 'c.jpg'), (2, 'b.jpg'), (3, 'a.jpg'), (4, 'd.jpg');";
    database.execute_batch(schema).unwrap();
    let blob =
        |numbers: &[f64]| -> Vec<u8> { numbers.iter().flat_map(|x| x.to_le_bytes()).collect() };
    for (first, second, qvec, tvec) in pairs {
        let row = params![2147483647 * first + second, qvec.map(|qvec| blob(&qvec)), blob(tvec)];
        database.execute("INSERT INTO two_view_geometries VALUES (?, ?, ?)", row).unwrap();
    }
    path
}

const NO_POSE: [Pair; 3] = [
    (1, 3, None, [0.0; 3]),
    (1, 4, Some([0.0; 4]), [0.0; 3]),
    (2, 4, Some([1.0, 0.0, 0.0, 0.0]), [0.0; 3]),
];

#[test]
fn pairs_with_a_pose_become_edges_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    let posed = [
        (1, 2, Some([1.0, 0.0, 0.0, 1.0]), [0.0; 3]),
        (2, 3, Some([1.0, 0.0, 0.0, 0.0]), [1.0; 3]),
    ];
    let path = database(folder.path(), &[&NO_POSE[..], &posed].concat());
    let dataset = synch_io::read(path, &ReadOptions::default()).unwrap();
    assert_eq!(labels(&dataset), ["a.jpg", "b.jpg", "c.jpg"]);
    assert_eq!(
        (dataset.convention, &dataset.edges[..]),
        (Some(Convention::JInvI), &[[2, 1], [1, 0]][..])
    );
    assert_close(&numbers(&dataset.blocks)[..9], &QUARTER_TURN);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_database_without_poses_is_refused_with_the_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let error =
        synch_io::read(database(folder.path(), &NO_POSE), &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().contains("compute_relative_pose"), "{error}");
}
