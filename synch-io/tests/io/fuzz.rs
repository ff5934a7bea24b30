//! Seeded mutation of valid files. `GROUPSYNCH_FUZZ_SECONDS=600` makes each test run that long.

use std::io::{Seek, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use synch_groups::{GroupName, NamedGroup};
use synch_io::{Dataset, Format, PoseFile, ReadOptions, read_graph, read_gravity, read_nodes};

use crate::open3d;
use crate::support::*;

const SHORT_RUN: u64 = 3000;

/// Any of these small files taking longer is a hang, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

const TOKENS: &[&str] = &[
    "\n",
    "\r",
    "\r\n",
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\"",
    "\"\"",
    "#",
    "%",
    "'",
    "=",
    "-",
    "−",
    ".",
    "_",
    "\0",
    "\u{feff}",
    "é",
    "0",
    "1",
    "2",
    "-1",
    "-0",
    "0,5",
    "1,000",
    "256",
    "257",
    "2147483648",
    "4294967296",
    "18446744073709551616",
    "199999999",
    "1e100",
    "-1e100",
    "1e-320",
    "1e999",
    "nan",
    "inf",
    "m1_10",
    "m11_re",
    "sigma",
    "weight",
    "perm",
    "line_i_rad",
    "h11",
    "h21",
    "sigma_deg",
    "NA",
    "sign",
    "shift",
    "angle",
    "node",
    "# convention:",
    "EDGE3",
    "EDGE2",
    "EDGE_SE2",
    "VERTEX",
    "VERTEX_SE2",
    "VERTEX_SE3:QUAT",
    "FIX",
    "position_weight",
    "x",
    "null",
    "[",
    "}",
    "pattern",
    "array",
    "general",
    "skew-symmetric",
];

const GROUPS: &[&str] = &[
    "u1", "z2", "z5", "o1", "o2", "so2", "so3", "su2", "u2", "s3", "so3xz2", "s3xu1", "se2", "se3",
];

fn mutate(text: &mut Vec<u8>, other: &[u8], rng: &mut Random) {
    // Most changes to a first line end the reading there, so it is spared half of the time.
    let spared = text.iter().position(|&byte| byte == b'\n').filter(|_| rng.random());
    let start = rng.random_range(spared.unwrap_or(0)..=text.len());
    let word = text[start..].iter().take_while(|byte| !b",; \t\n".contains(byte)).count();
    let length = *[0, 1, word, word, rng.random_range(0..40)].choose(rng).unwrap();
    let end = text.len().min(start + length);
    let replacement = match rng.random_range(0..20) {
        0 => return text.truncate(start),
        1..=3 => Vec::new(),
        4..=5 => vec![rng.random()],
        6..=8 => other
            .iter()
            .skip(rng.random_range(0..other.len()))
            .take(rng.random_range(1..60))
            .copied()
            .collect(),
        // Now and then, long enough to cross the borders between pieces and between batches.
        9 => text[start..end].repeat(if rng.random_ratio(1, 500) { 60_000 } else { 2 }),
        10..=12 => vec![rng.random_range(b'0'..=b'9')],
        _ => TOKENS.choose(rng).unwrap().as_bytes().to_vec(),
    };
    text.splice(start..end, replacement);
}

/// Whatever a reader accepts must be valid for the solvers.
fn assert_valid(dataset: Dataset) {
    // Only a table's matrices are left unchecked until they are split.
    let mut dataset = match dataset.split_poses() {
        Err(_) if dataset.format == Some(Format::Table) => return,
        split => split.unwrap(),
    };
    if let Some(translations) = &dataset.translations {
        assert_eq!(translations.len(), dataset.edges.len() * dataset.group().dim());
        assert!(translations.iter().all(|part| part.is_finite()));
    }
    if let Some(weights) = &dataset.position_weights {
        assert_eq!(weights.len(), dataset.edges.len());
        assert!(weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0));
    }
    if let Some(information) = &dataset.information {
        assert_eq!(information.len(), 9 * dataset.edges.len());
        assert!(information.iter().all(|entry| entry.is_finite()));
        assert!(information.chunks(9).all(|h| [h[1], h[2], h[5]] == [h[3], h[6], h[7]]));
    }
    dataset.convention.get_or_insert_default();
    match dataset.group().build() {
        NamedGroup::Real(group) => drop(dataset.to_measurements(group).unwrap()),
        NamedGroup::Complex(group) => drop(dataset.to_measurements(group).unwrap()),
    }
}

fn fuzz(format: Format, samples: &[&str], also: fn(&Path, &GroupName, Option<&Dataset>)) {
    let seconds = std::env::var("GROUPSYNCH_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (start, mut scratch, mut accepted, mut seed) = (Instant::now(), file(""), 0, 0);
    while seed < SHORT_RUN || start.elapsed().as_secs() < seconds {
        let rng = &mut Random::seed_from_u64(seed);
        let mut text = samples.choose(rng).unwrap().as_bytes().to_vec();
        for _ in 0..*[1, 1, 1, 2, 2, 3, 8].choose(rng).unwrap() {
            mutate(&mut text, samples.choose(rng).unwrap().as_bytes(), rng);
        }
        scratch.rewind().and_then(|()| scratch.write_all(&text)).unwrap();
        scratch.as_file().set_len(text.len() as u64).unwrap();
        let group: GroupName = GROUPS.choose(rng).unwrap().parse().unwrap();
        let options = ReadOptions {
            group: rng.random_bool(0.4).then(|| group.clone()),
            format: rng.random_bool(0.5).then_some(format),
            unit_weights: rng.random_bool(0.2),
            full_weights: rng.random_bool(0.15),
            ..if format == Format::Table && rng.random_bool(0.2) {
                columns("i,j,sign")
            } else {
                ReadOptions::default()
            }
        };
        let began = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let dataset =
                synch_io::read(&scratch, &options).map_err(|error| error.to_string()).ok();
            also(scratch.path(), &group, dataset.as_ref());
            accepted += u64::from(dataset.map(assert_valid).is_some());
        }));
        let shown = text[..text.len().min(2000)].escape_ascii();
        assert!(outcome.is_ok() && began.elapsed() < PATIENCE, "seed {seed}, {options:?}: {shown}");
        seed += 1;
    }
    println!("{format}: {seed} files, {accepted} accepted");
    assert!(accepted > seed / 50, "too few files get past the first checks to test the rest");
}

#[test]
fn no_table_makes_a_reader_panic() {
    let samples = [
        "# convention: i_invj\ni,j,re,im,weight\n0,1,0.5,-1,2\n1,2,1e-3,0,1\n",
        "Title\n\nfrom;to;Angle (deg);sigma;note\n\"a\";b;10,5;0,1;\"x\ny\"\nb;'=c;400;2;\n",
        "i\tj\tqw\tqx\tqy\tqz\tsign\n5\t-9\t1\t0\t0\t0\t-1\n",
        ",a,b,m11,m12,m21,m22\n0,x,y,1,0,0,1\n",
        "i,j,perm,shift\n0,1,2 0 1,3\n1,2,0 1 2,4\n",
        "i,j,qw,qx,qy,qz,x,y,z,position_weight\n0,1,1,0,0,0,1,2,3,4\n1,2,0,1,0,0,0,0,0,1\n",
        "i,j,angle_rad,x,y,weight\n0,1,1,2,3,0\n",
        "# i j sign\n0 1 -3\n1 2 4\n",
        "node,component,m11_re,m11_im\na,0,1,0\nb,0,0,1\n",
    ];
    fuzz(Format::Table, &samples, |path, group, _| {
        drop((read_nodes(path, group), read_graph(path)))
    });
}

#[test]
fn no_table_of_partial_measurements_makes_the_reader_panic() {
    let samples = [
        "i,j,line_i_deg,line_j_deg,weight\n0,1,20,278,1\n0,2,48.5,-80,2\n",
        "# convention: invi_j\na;b;line_j_rad;line_i_rad\nx;y;0,5;3\n",
        "i,j,qw,qx,qy,qz,h11,h12,h13,h22,h23,h33\n0,1,1,0,0,0,4,1,0,3,1,2\n1,2,0,1,0,0,0,0,0,0,0,0\n",
        "i,j,qw,qx,qy,qz,x,y,z,h11,h12,h13,h21,h22,h23,h33\n0,1,1,0,0,0,1,2,3,1,1,0,1,1,0,0\n",
        "i,j,perm\n0,1,2 -1 0\n1,2,-1 -1 1\n0,2,'-1 0 2\n",
        "i,j,perm\n0,1,1 0\n1,2,2\n",
    ];
    fuzz(Format::Table, &samples, |path, group, _| drop(read_nodes(path, group)));
}

#[test]
fn no_table_of_gravity_makes_the_reader_panic() {
    // Each is a table of edges too, so that the count of accepted files means something.
    let samples = [
        "node,to,sign,gx,gy,gz,sigma_deg\na,b,1,0,0,-9.8,0.5\nb,c,1,,,,\nc,a,1,1,2,3,1\n",
        "# i j sign gx gy gz\n0 1 1 1e-320 0 0\n1 2 1 1e100 1e100 0\n",
    ];
    fuzz(Format::Table, &samples, |path, _, _| {
        let Ok(table) = read_gravity(path) else { return };
        assert_eq!(table.labels.len(), table.directions.len());
        for direction in &table.directions {
            assert_close(&[direction.iter().map(|part| part * part).sum()], &[1.0]);
        }
        let sigmas = table.sigmas.unwrap_or_else(|| vec![1.0; table.labels.len()]);
        assert!(sigmas.len() == table.labels.len() && sigmas.iter().all(|&sigma| sigma > 0.0));
    });
}

#[test]
fn no_pose_graph_makes_a_reader_panic() {
    let samples = [
        "VERTEX_SE2 0 0 0 0.1\nVERTEX_SE2 1 1 0 0\nFIX 0\nEDGE_SE2 0 1 1 0 0.2 5 0 0 5 0 9\n",
        "VERTEX_SE3:QUAT 7 0 0 0 0 0 0 1\nEDGE_SE3:QUAT 7 8 1 0 0 0 0.6 0 0.8 1 0 0 0 0 0 1 0 0 0 0 1 0 0 0 4 0 0 4 0 4\n",
        "VERTEX2 0 0 0 0\nEDGE2 0 1 1 0 0.2 5 0 5 9 0 0\nEQUIV 0 1\n",
        "PARAMS_SE2OFFSET 0 0 0 1\nEDGE_SE2_OFFSET 0 1 0 0 1 0 2 5 0 0 5 0 9\nODOMETRY 1 2 1 0 1 5 0 0 5 0 9\n",
        "PARAMS_SE3OFFSET 0 0 0 0 1 0 0 1\nVERTEX_SE3:EXPMAP 1 0 0 0 0 0 0 1\nFIX 1 2\nEDGE_SE3_OFFSET 1 2 0 0 1 0 0 0 1 0 1\n",
        "PARAMS_SE3OFFSET 0 0 0 0 1 0 0 1\nEDGE_SE3_OFFSET 1 2 0 0 1 0 0 0 1 0 1 1 0 0 0 0 0 1 0 0 0 0 1 0 0 0 4 1 0 4 0 0\n",
        "# graph\nEDGE3 0 1 1 0 0 0.1 0.2 0.3\nEDGE3 1 2 1 0 0 0 0 0\n",
    ];
    fuzz(Format::G2o, &samples, rewrite);
}

#[test]
fn no_json_makes_a_reader_panic() {
    let edges = [open3d::edge(1, [2.0; 6]), open3d::edge(2, [0.0; 6])];
    fuzz(Format::Open3d, &[&open3d::graph(&edges), &open3d::graph(&edges[..1])], rewrite);
}

fn rewrite(path: &Path, _: &GroupName, dataset: Option<&Dataset>) {
    let Some(dataset) = dataset else { return };
    let Ok(file) = PoseFile::read(path, dataset) else { return };
    let length = if dataset.group().rotations().dim() == 3 { 16 } else { 9 };
    let poses = vec![0.5; length * dataset.labels.len()];
    file.write(&mut Vec::new(), &dataset.labels, &poses, &[0]).unwrap();
}

#[test]
fn no_list_of_epipolar_geometries_makes_the_reader_panic() {
    let samples = ["0 1 1 0 0 0 1 0 0 0 1 0.6 0.8 0\n1 25 0 -1 0 1 0 0 0 0 1 1e-3 0 -1\n"];
    fuzz(Format::OneDSfm, &samples, |path, _, _| drop(read_graph(path)));
}

#[test]
fn no_matrix_makes_the_reader_panic() {
    let samples = [
        "%%MatrixMarket matrix coordinate complex hermitian\n% note\n4 4 3\n1 1 2 0\n3 1 0.5 -1\n4 2 1 0\n",
        "%%MatrixMarket matrix coordinate real general\n6 6 2\n1 4 2\n4 1 2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n6 6 2\n2 1\n6 1\n",
        "%%MatrixMarket matrix array complex general\n2 2\n1 0\n0 1\n0 -1\n1 0\n",
        "%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
    ];
    fuzz(Format::MatrixMarket, &samples, |path, _, _| drop(read_graph(path)));
}
