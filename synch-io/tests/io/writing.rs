use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_groups::{GroupName, NamedGroup};
use synch_io::{Convention, Layout, read_nodes, write_measurements, write_table};
use synch_traits::{Assignment, CompactGroup, Measurements};

use crate::support::*;

fn random<G: CompactGroup>(group: G, count: usize) -> Assignment<G> {
    Assignment::random(group, count, &mut Xoshiro256PlusPlus::seed_from_u64(1))
}

fn elements_come_back<G: CompactGroup>(group: G, layout: &Layout) {
    let (elements, mut out) = (random(group, 50), Vec::new());
    let columns = [vec!["node".to_owned()], layout.columns()].concat();
    write_table(&mut out, &columns, 50, &|node, row| {
        row.integer(node as i64);
        layout.encode(elements.block(node), row);
    })
    .unwrap();
    let table = read_nodes(file(out), layout.group()).unwrap();
    assert_close(&numbers(&table.blocks), &numbers(&elements.blocks().to_vec().into()));
}

#[test]
fn elements_come_back_from_every_family_of_columns() {
    for (name, header, row) in [
        ("u1", "re,im", "1,0"),
        ("u1", "angle_deg", "0"),
        ("so2", "angle_rad", "0"),
        ("o2", "angle_rad", "0"),
        ("so3", "qx,qy,qz,qw", "0,0,0,1"),
        ("o3", "qw,qx,qy,qz", "1,0,0,0"),
        ("su2", "qw,qx,qy,qz", "1,0,0,0"),
        ("u2", "m11,m12,m21,m22", "1,0,0,1"),
        ("z2", "shift", "1"),
        ("z7", "shift", "1"),
        ("s4", "perm", "0 1 2 3"),
        ("so3xz5xz2", "sign,qw,qx,qy,qz,re,im", "1,1,0,0,0,1,0"),
    ] {
        let layout = read_with(format!("i,j,{header}\n0,1,{row}\n"), &group(name))
            .unwrap()
            .layout
            .for_results();
        match layout.group().build() {
            NamedGroup::Real(group) => elements_come_back(group, &layout),
            NamedGroup::Complex(group) => elements_come_back(group, &layout),
        }
    }
}

fn measurements_come_back<G: CompactGroup>(any: G, name: &GroupName) {
    let blocks = random(any.clone(), 2).into_blocks();
    let data = Measurements::new(any, 3, vec![[2, 0], [0, 1]], blocks.clone()).unwrap();
    let mut out = Vec::new();
    write_measurements(&mut out, name, &data.with_weights(vec![0.1, 3e20]).unwrap()).unwrap();
    let dataset = read_with(out, &group(&name.to_string())).unwrap();
    assert_eq!(numbers(&dataset.blocks), numbers(&blocks.into()));
    assert_eq!(
        (&dataset.edges[..], &dataset.weights.unwrap()[..]),
        (&data.edges()[..], &[0.1, 3e20][..])
    );
    assert_eq!(dataset.convention, Some(Convention::IInvJ));
}

#[test]
fn measurements_come_back_to_the_last_bit() {
    for name in
        ["u1", "z2", "so3", "o12", "u2", "s3xu1"].map(|name| name.parse::<GroupName>().unwrap())
    {
        match name.build() {
            NamedGroup::Real(group) => measurements_come_back(group, &name),
            NamedGroup::Complex(group) => measurements_come_back(group, &name),
        }
    }
}

#[test]
fn a_label_is_never_a_formula_and_comes_back_as_it_was() {
    let labels = ["=1+1", "-5", "@a", "'=b", "c;=d", "#e", "f \"g\", h", "i\nj"];
    let mut out = Vec::new();
    write_table(&mut out, &["node".into(), "sign".into()], labels.len(), &|index, row| {
        row.text(labels[index]);
        row.number(1.0);
    })
    .unwrap();
    assert!(out.starts_with(b"node,sign\n'=1+1,1\n-5,1\n'@a,1\n''=b,1\n\"c;=d\",1\n"));
    assert_eq!(read_nodes(file(out), &GroupName::Sign).unwrap().labels, labels);
}
