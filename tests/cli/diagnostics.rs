use std::fmt::Write;

use groupsynch::groups::{GroupName, Rotation};
use groupsynch::io::{Convention, Dataset, Labels};
use groupsynch::models::Model;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::solve::{Options, solve};
use groupsynch::{Components, Method};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

#[test]
fn a_bridge_is_an_edge_whose_removal_splits_a_component() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let options = Options { method: Some(Method::Spectral), ..Options::default() };
    for count in 1..60 {
        let random = (0..count).map(|_| [(); 2].map(|()| rng.random_range(0..25)));
        let edges: Vec<[u32; 2]> = random.chain([[0, 1]]).collect();
        let without = |gone: usize| {
            Components::new(25, [&edges[..gone], &edges[gone + 1..]].concat()).count()
        };
        let whole = Components::new(25, edges.clone()).count();
        let expected: Vec<_> = (0..edges.len()).filter(|&edge| without(edge) > whole).collect();
        let dataset = Dataset::new(
            &GroupName::Sign,
            Labels::Indices(25),
            edges.clone(),
            vec![1.0; count + 1].into(),
        );
        assert_eq!(solve(dataset, &options, None).unwrap().inspect().bridges, expected);
    }
}

#[test]
fn components_and_bridges_are_put_in_words() {
    let folder = Folder::new();
    folder.write("in.csv", "i,j,sign\na,b,1\nb,c,1\nc,a,1\nc,d,-1\nx,y,1\nx,y,1\n");
    let ending = folder.run("solve in.csv").expect(0).says("2 components");
    assert!(
        ending.stdout.contains("1 edge on no cycle, which nothing can check: (c, d)"),
        "{ending:?}"
    );
    folder.write("in.csv", "i,j,sign\na,a,1\na,b,0\n");
    folder.run("solve in.csv").expect(1).says("nothing to solve");
}

#[test]
fn a_convention_that_fits_far_better_is_named_and_results_are_still_written() {
    let folder = Folder::new();
    // Thin and dense graphs, and rotations so small that they nearly commute.
    for (nodes, reach, spread, noise) in
        [(300, 2, 2.0, 0.01), (40, 40, 2.0, 0.1), (100, 4, 0.1, 0.001)]
    {
        folder.write(
            "in.csv",
            rotation_table(&Turn::random(nodes, spread, 3), "j_invi", reach, noise),
        );
        folder
            .run("solve in.csv --convention i_invj --output out.csv")
            .expect(3)
            .says("j_invi or invj_i");
        assert_eq!(folder.column("out.csv", "node").len(), nodes);
        folder.run("solve in.csv --convention invi_j").expect(3).says("invj_i or j_invi");
        assert_eq!(folder.run("solve in.csv --convention j_invi").expect(0).stderr, "");
    }
}

#[test]
fn on_few_cycles_a_better_convention_is_offered_as_the_cause_of_a_poor_fit() {
    let (folder, mut offered) = (Folder::new(), 0);
    for seed in 0..20 {
        folder.write("in.csv", rotation_table(&Turn::random(5, 2.0, seed), "j_invi", 2, 0.2));
        assert_eq!(folder.run("solve in.csv --convention j_invi").expect(0).stderr, "");
        let wrong = folder.run("solve in.csv --convention i_invj");
        assert_eq!(wrong.stderr.contains("perhaps by luck"), wrong.stderr.contains("too noisy"));
        offered += usize::from(wrong.stderr.contains("by luck, under the convention j_invi"));
    }
    assert!(offered > 0);
}

#[test]
fn degrees_are_suggested_only_for_large_angles_that_fit_badly() {
    let folder = Folder::new();
    let table = |scale: f64, wrap: f64| {
        let mut table = String::from("# convention: i-j\ni,j,angle_rad\n");
        for (i, j) in (0..20).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let difference =
                scale * f64::from(i * i - j * j) + 0.002 * scale * f64::from((i * j) % 7);
            writeln!(table, "{i},{j},{}", difference % wrap).unwrap();
        }
        table
    };
    folder.write("in.csv", table(17.3, 360.0));
    folder.run("solve in.csv").expect(3).says("angle_deg");
    folder.write("in.csv", table(0.3, f64::INFINITY));
    assert!(
        !folder.run("solve in.csv").expect(0).says("exceed one turn").stderr.contains("angle_deg")
    );
    folder.write("in.csv", table(0.001, 1.0));
    assert_eq!(folder.run("solve in.csv").expect(0).stderr, "");
}

#[test]
fn pure_noise_is_not_trusted_and_heavy_noise_above_the_threshold_is() {
    let folder = Folder::new();
    for group in ["z2", "u1", "so3"] {
        for (sigma, is_noise) in [(2, false), (300, true)] {
            folder.json(&format!(
                "simulate --group {group} --n 100 --p 0.6 --sigma {sigma} --output in.csv"
            ));
            let ending = folder.run(&format!("solve in.csv --group {group}")).expect(if is_noise {
                3
            } else {
                0
            });
            assert_eq!(ending.stderr.contains("too noisy"), is_noise, "{group}: {ending:?}");
        }
    }
}

#[test]
fn regions_that_have_lost_their_bearing_on_each_other_are_not_trusted() {
    let folder = Folder::new();
    for (group, seed) in ["z2", "u1"].into_iter().flat_map(|group| (0..3).map(move |k| (group, k)))
    {
        for (sigma, status) in [(0.8, 0), (1.3, 3)] {
            folder.json(&format!(
                "simulate --group {group} --graph geometric --n 1000 --p 0.008 --sigma {sigma} \
                 --seed {seed} --output in.csv"
            ));
            let ending = folder.run(&format!("solve in.csv --group {group}")).expect(status);
            assert_eq!(ending.stderr.contains("too noisy"), status == 3, "{group}: {ending:?}");
        }
    }
}

#[test]
fn random_permutations_are_not_trusted_though_they_share_a_mean() {
    let folder = Folder::new();
    for (rate, status) in [(0.6, 0), (1.0, 3)] {
        folder.json(&format!(
            "simulate --group s4 --n 80 --p 1 --sigma 0 --outlier-rate {rate} --output in.csv"
        ));
        folder.run("solve in.csv --group s4 --method gpm").expect(status);
    }
}

#[test]
fn exact_measurements_of_any_modulus_are_trusted() {
    let folder = Folder::new();
    for scale in ["e-30", "e30"] {
        let rows = format!("a,b,0,1{scale}\nb,c,0,900{scale}\na,c,-2{scale},0\n");
        folder.write("in.csv", format!("# convention: i_invj\ni,j,re,im\n{rows}"));
        assert_eq!(folder.run("solve in.csv --output out.csv").expect(0).stderr, "");
        assert_close(&folder.numbers("out.csv", "im"), &[0.0, -1.0, 0.0], 1e-7);
    }
}

#[test]
fn the_plain_estimator_admits_failure_on_a_clique_with_a_tail() {
    let folder = Folder::new();
    let clique = (0..20).flat_map(|i| (0..i).map(move |j| (i, j)));
    let rows: String =
        clique.chain((20..60).map(|i| (i - 1, i))).map(|(i, j)| format!("{i},{j},1,0\n")).collect();
    folder.write("in.csv", format!("# convention: i_invj\ni,j,re,im\n{rows}"));
    assert_eq!(
        folder.run("solve in.csv --method spectral-plain --json").expect(3).json()["converged"],
        false
    );
}

#[test]
fn a_wall_between_regions_that_each_fit_exactly_is_not_trusted() {
    let folder = Folder::new();
    let grid = (0..400).flat_map(|k| [(k % 20 < 19, k, k + 1), (k < 380, k, k + 20)]);
    let rows: String = grid.filter(|edge| edge.0).map(|(_, i, j)| format!("{i},{j},1\n")).collect();
    folder.write("in.csv", format!("i,j,sign\n{rows}"));
    for (flipped, status) in [(0, 0), (140, 3)] {
        let rows: String =
            (0..400).map(|k| format!("{k},{}\n", if k < flipped { -1 } else { 1 })).collect();
        folder.write("start.csv", format!("node,sign\n{rows}"));
        let ending = folder.run("solve in.csv --method gpm --start start.csv").expect(status);
        assert_eq!(ending.stderr.contains("differ at 35% of the nodes"), status == 3, "{ending:?}");
    }
}

#[test]
fn no_named_method_is_trusted_with_whole_regions_of_permutations_wrong() {
    let (folder, mut counts) = (Folder::new(), [0, 0]);
    for seed in 0..5 {
        folder.json(&format!(
            "simulate --group s4 --graph geometric --n 500 --p 0.04 --sigma 1 --seed {seed} \
             --output in.csv --truth truth.csv"
        ));
        for method in ["gpm", "spectral", "spectral-plain"] {
            let command =
                format!("solve in.csv --group s4 --method {method} --output out.csv --json");
            let is_trusted = folder.run(&command).json()["trusted"] == true;
            // Chance has a loss of six. The truth is given apart, since it would cast doubt itself.
            let loss = number(&folder.run(&format!("{command} --truth truth.csv")).json(), "loss");
            assert!(!is_trusted || loss < 1.0, "{method} on seed {seed}: {loss}");
            counts[usize::from(is_trusted)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
}

#[test]
fn a_wrong_convention_is_named_at_any_scale_of_the_measurements() {
    let data = Model::paper(Rotation::new(3), 40, 0.5, 0.05).sample(1).unwrap().measurements;
    for scale in [1e-20, 1e-5, 1.0, 1e5, 1e20] {
        for (convention, is_right) in [(Convention::IInvJ, true), (Convention::JInvI, false)] {
            let blocks = Vec::from_iter(data.blocks().iter().map(|entry| scale * entry));
            let (group, labels) = (GroupName::Rotation(3), Labels::Indices(40));
            let mut dataset = Dataset::new(&group, labels, data.edges().clone(), blocks.into());
            dataset.convention = Some(convention);
            let report = solve(dataset, &Options::default(), None).unwrap().report;
            let is_named = report.warnings.iter().any(|text| text.contains("far better under"));
            assert_eq!([report.trusted, is_named], [is_right, !is_right], "{scale}: {report:?}");
        }
    }
}
