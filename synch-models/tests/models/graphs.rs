use std::assert_matches;

use synch_models::{Graph, GraphKind};
use synch_traits::Error;

fn degrees(nodes: usize, edges: &[[u32; 2]]) -> Vec<usize> {
    let mut degrees = vec![0; nodes];
    edges.as_flattened().iter().for_each(|&node| degrees[node as usize] += 1);
    degrees
}

#[test]
fn every_kind_gives_distinct_sorted_edges_at_any_size_and_density() {
    for kind in GraphKind::ALL {
        for nodes in [1, 2, 3, 4, 5, 10, 101] {
            for p in [0.0, 1e-300, 0.05, 0.6, 1.0] {
                let edges = Graph::new(kind, nodes, p).sample(1).unwrap();
                assert!(edges.is_sorted_by(|a, b| a < b), "{kind} {nodes} {p}");
                assert!(edges.iter().all(|&[i, j]| i < j && (j as usize) < nodes));
                if p == 1.0 && kind.is_random() {
                    assert_eq!(edges.len(), nodes * (nodes - 1) / 2, "{kind} {nodes}");
                }
            }
        }
    }
}

#[test]
fn every_kind_has_the_edges_that_it_expects() {
    for kind in GraphKind::ALL {
        for p in [0.04, 0.3, 0.99] {
            let graph = Graph::new(kind, 1001, p);
            let ratio = graph.sample(2).unwrap().len() as f64 / graph.expected_edges();
            let tolerance = if kind.is_random() { 0.04 } else { 0.0 };
            assert!((ratio - 1.0).abs() <= tolerance, "{kind} at {p}: {ratio}");
        }
    }
}

#[test]
fn each_pair_of_an_erdos_renyi_graph_is_equally_likely() {
    let mut counts = [[0.0_f64; 6]; 6];
    for seed in 0..4000 {
        for &[i, j] in Graph::erdos_renyi(6, 0.3).sample(seed).unwrap().iter() {
            counts[i as usize][j as usize] += 1.0;
        }
    }
    for (i, row) in counts.iter().enumerate() {
        assert!(row[i + 1..].iter().all(|count| (count / 4000.0 - 0.3).abs() < 0.03), "{row:?}");
    }
}

#[test]
fn kinds_have_their_own_shapes() {
    assert_eq!(degrees(7, &Graph::cycle(7).sample(0).unwrap()), [2; 7]);
    assert_eq!(degrees(8, &Graph::grid(8).sample(0).unwrap()), [2, 3, 2, 3, 4, 2, 2, 2]);
    let draw = |kind| Graph::new(kind, 2000, 0.005).sample(3).unwrap();
    assert!(degrees(2000, &draw(GraphKind::PowerLaw)).into_iter().max() > Some(80));
    let share = |kind, is_counted: fn(&&[u32; 2]) -> bool| {
        draw(kind).iter().filter(is_counted).count() as f64 / draw(kind).len() as f64
    };
    let across = share(GraphKind::TwoCommunities, |[i, j]| *i < 1000 && *j >= 1000);
    assert!((across - 1.0 / 21.0).abs() < 0.01, "{across}");
    let shortcuts = share(GraphKind::SmallWorld, |[i, j]| (6..1995).contains(&(j - i)));
    assert!((shortcuts - 0.1).abs() < 0.015, "{shortcuts}");
}

#[test]
fn a_sparse_graph_on_many_nodes_is_drawn_without_visiting_every_pair() {
    let edges = Graph::erdos_renyi(3_000_000, 1e-8).sample(4).unwrap().len();
    assert!((44_000..46_000).contains(&edges), "{edges}");
}

#[test]
fn bad_or_oversized_graphs_are_refused() {
    for graph in [Graph::erdos_renyi(1_000_000_000, 1.0), Graph::complete(100_000)] {
        assert_matches!(graph.sample(0), Err(Error::TooLarge { .. }));
    }
    for graph in [Graph::erdos_renyi(9, 1.5), Graph::erdos_renyi(9, f64::NAN), Graph::cycle(0)] {
        assert_matches!(graph.sample(0), Err(Error::InvalidParameter { .. }));
    }
    let stray = Graph::from_edges(2, vec![[0, 1], [2, 0]]).sample(0);
    assert_eq!(stray.unwrap_err(), Error::NodeOutOfRange { edge: 1, node: 2, nodes: 2 });
}

#[test]
fn kinds_parse_from_their_names_as_people_type_them() {
    for kind in GraphKind::ALL {
        assert_eq!(kind.to_string().to_uppercase().replace('-', "_").parse(), Ok(kind));
    }
    assert!("tree".parse::<GraphKind>().unwrap_err().to_string().contains("tree"));
}
