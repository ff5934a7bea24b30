use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use synch_io::{Convention, Dataset, Format, ReadOptions};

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
    for (first, second, qvec, tvec) in pairs {
        let row = params![2147483647 * first + second, qvec.map(|qvec| blob(&qvec)), blob(tvec)];
        database.execute("INSERT INTO two_view_geometries VALUES (?, ?, ?)", row).unwrap();
    }
    path
}

fn blob(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|x| x.to_le_bytes()).collect()
}

/// A blob as SQL writes it.
fn literal(numbers: &[f64]) -> String {
    format!("x'{}'", blob(numbers).iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

/// Reads a database whose pairs all have a pose, after running `sql` on it.
fn read_changed(pairs: &[(i64, i64)], sql: &str) -> Result<Dataset, String> {
    let folder = tempfile::tempdir().unwrap();
    let posed = |&(first, second)| (first, second, Some([1.0, 0.0, 0.0, 1.0]), [1.0; 3]);
    let path = database(folder.path(), &pairs.iter().map(posed).collect::<Vec<_>>());
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    synch_io::read(path, &ReadOptions::default()).map_err(|error| error.to_string())
}

/// One rig with the cameras 1 and 2, and an IMU whose ids are those of a camera and an image.
/// Images 1 and 2 are one frame, and 3 and 4 another.
fn rig(sensor_from_rig: &str) -> String {
    format!(
        "CREATE TABLE rigs (rig_id, ref_sensor_id, ref_sensor_type);
        CREATE TABLE rig_sensors (rig_id, sensor_id, sensor_type, sensor_from_rig);
        CREATE TABLE frames (frame_id, rig_id);
        CREATE TABLE frame_data (frame_id, data_id, sensor_id, sensor_type);
        INSERT INTO rigs VALUES (5, 1, 0);
        INSERT INTO rig_sensors VALUES (5, 2, 0, {sensor_from_rig}), (5, 2, 1, NULL);
        INSERT INTO frames VALUES (7, 5), (9, 5);
        INSERT INTO frame_data VALUES (7, 1, 1, 0), (7, 2, 2, 0), (9, 3, 1, 0), (9, 4, 2, 0), (9, 1, 2, 1);"
    )
}

const IDENTITY: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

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
    assert!(error.to_string().contains("view graph calibration"), "{error}");
}

#[test]
fn a_database_from_before_poses_were_stored_gets_the_same_remedy() {
    let sql =
        "ALTER TABLE two_view_geometries DROP qvec; ALTER TABLE two_view_geometries DROP tvec";
    assert!(read_changed(&[(1, 2)], sql).unwrap_err().contains("view graph calibration"));
}

#[test]
fn unusable_pairs_are_left_out_and_uncalibrated_ones_are_counted() {
    let read_as = |config: i64| {
        let sql = format!(
            "ALTER TABLE two_view_geometries ADD config DEFAULT 2;
            UPDATE two_view_geometries SET config = {config} WHERE pair_id = 2147483647 + 3"
        );
        read_changed(&[(1, 2), (1, 3), (2, 3), (3, 4)], &sql).unwrap()
    };
    for config in 0..=9 {
        let (dataset, is_unusable) = (read_as(config), [1, 7, 8].contains(&config));
        assert_eq!(dataset.edges.len(), if is_unusable { 3 } else { 4 });
        assert_eq!(dataset.notes.concat().contains("degenerate"), is_unusable);
        assert_eq!(dataset.warnings.len(), usize::from(config == 3));
    }
    assert!(read_as(3).warnings[0].starts_with("uncalibrated image pairs: 1 of 4"));
    let all = read_changed(&[(1, 2)], "ALTER TABLE two_view_geometries ADD config DEFAULT 1");
    assert!(all.unwrap_err().contains("all 1 image pairs as degenerate"));
}

#[test]
fn a_rig_gives_frames_and_reaches_images_that_are_in_no_pair() {
    let sql = rig(&literal(&[0.5, 0.0, 0.0, 0.5, 1.0, 2.0, 3.0]));
    let dataset = read_changed(&[(1, 3), (2, 3)], &sql).unwrap();
    assert_eq!(labels(&dataset), ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]);
    assert!(dataset.notes.is_empty() && dataset.warnings.is_empty());
    let rigs = dataset.rigs.unwrap();
    assert_eq!(rigs.frames, [0, 1, 1, 0]);
    assert_close(&rigs.sensor_from_rig, &[IDENTITY, QUARTER_TURN, IDENTITY, QUARTER_TURN].concat());
}

#[test]
fn an_image_whose_place_on_the_rig_is_unknown_stands_alone() {
    let dataset = read_changed(&[(1, 3), (2, 3)], &rig("NULL")).unwrap();
    assert_eq!((dataset.labels.len(), dataset.rigs), (3, None));
    assert!(dataset.notes[0].ends_with("sensor-from-rig is unknown: 1"));
}

#[test]
fn a_broken_sensor_from_rig_is_refused_with_its_image() {
    for pose in [&[1.0, 0.0][..], &[0.0; 7], &[f64::NAN; 7]] {
        let error = read_changed(&[(1, 3)], &rig(&literal(pose))).unwrap_err();
        assert!(error.contains("the sensor_from_rig of image"), "{error}");
    }
}

#[test]
fn gravity_comes_from_the_priors_that_measure_it() {
    let [measured, absent, exif] =
        [[0.0, 3.0, 4.0], [f64::NAN; 3], [0.0, 1.0, 0.0]].map(|vector| literal(&vector));
    let sql = format!(
        "CREATE TABLE pose_priors (corr_data_id, corr_sensor_type, gravity);
        INSERT INTO pose_priors VALUES (1, 0, {measured}), (2, 0, {absent}), (3, 0, {exif}),
            (4, 0, {measured}), (2, 1, {measured}), (2, 0, NULL);"
    );
    let dataset = read_changed(&[(1, 2), (2, 3)], &sql).unwrap();
    let gravity = dataset.gravity.unwrap();
    assert_eq!((gravity.labels, gravity.sigmas), (vec!["c.jpg".to_owned()], None));
    assert_close(gravity.directions.as_flattened(), &[0.0, 0.6, 0.8]);
    assert!(dataset.notes[0].ends_with("EXIF orientation do: 1"));
    assert_eq!([Format::Colmap.down(), Format::G2o.down()], [[0.0, 1.0, 0.0], [0.0, 0.0, -1.0]]);
}

#[test]
fn priors_from_before_gravity_was_stored_are_passed_over() {
    let dataset = read_changed(&[(1, 2)], "CREATE TABLE pose_priors (image_id, position)").unwrap();
    assert_eq!((dataset.gravity, dataset.rigs), (None, None));
}
