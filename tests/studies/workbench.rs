//! Studies with the user's own noise, graph, scores and soft estimates.

use groupsynch::baselines::RandomStart;
use groupsynch::groups::{Orthogonal, Phase, Sign};
use groupsynch::models::{Design, GraphKind, Record, Shard, Study, Summary, Trial, overlap};
use groupsynch::prelude::*;
use groupsynch::rand::{Rng, RngExt};
use groupsynch::study::{read_records, write_records};
use groupsynch::{Error, Field, Method};

type Weights = Result<Option<Vec<f64>>, Error>;

fn student_t3(rng: &mut dyn Rng, ratios: &mut [f64], trial: &Trial) -> Weights {
    for entry in ratios {
        let [normal, rest @ ..] = [(); 4].map(|()| f64::standard_normal(rng));
        *entry +=
            trial.noise_level * normal / (rest.iter().map(|x| x * x).sum::<f64>() / 3.0).sqrt();
    }
    Ok(None)
}

fn uneven(rng: &mut dyn Rng, ratios: &mut [f64], trial: &Trial) -> Weights {
    let measure = |block: &mut [f64]| {
        let scale = 10f64.powf(rng.random_range(-1.0..1.0));
        block
            .iter_mut()
            .for_each(|entry| *entry += trial.noise_level * scale * f64::standard_normal(rng));
        scale.powi(-2)
    };
    Ok(Some(ratios.chunks_mut(4).map(measure).collect()))
}

fn untimed(mut records: Vec<Record>) -> Vec<Record> {
    records.iter_mut().for_each(|record| record.seconds = 0.0);
    records
}

fn through_a_file(records: &[Record]) -> Vec<Record> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_records(&mut file, records).unwrap();
    read_records(file.path()).unwrap()
}

#[test]
fn own_noise_keeps_its_pairing_and_its_shards() {
    let design = Design { trials: 12, ..Design::over_signal_to_noise([40], [0.5], [20.0, 40.0]) };
    for (name, noise) in
        [("t3", student_t3 as fn(&mut dyn Rng, &mut [f64], &Trial) -> Weights), ("uneven", uneven)]
    {
        let study = Study::new(Orthogonal::new(2), design.clone())
            .method(Gpm::new())
            .method(Mle::new())
            .function("unweighted", |data, _| {
                Ok(Mle::new()
                    .estimate(&data.with_weights(vec![1.0; data.edges().len()])?)?
                    .assignment)
            })
            .soft_score("overlap", overlap)
            .noise(name, noise);
        let whole = Summary::new(untimed(study.run().unwrap().records)).unwrap();
        // Both find the optimum of the same instance.
        assert!(whole.differences[0].mean.unwrap().abs() < 1e-5 * whole.rows[0].std_error.unwrap());
        let gain = whole.rows[2].mean_loss.unwrap() / whole.rows[1].mean_loss.unwrap();
        assert!(if name == "t3" { gain == 1.0 } else { gain > 20.0 }, "{name}: {gain}");
        assert!(whole.rows.iter().all(|row| row.ratio.is_none() && row.cramer_rao.is_none()));

        let shard = |index| design.trials(Shard::new(index, 3).unwrap()).unwrap();
        let parts =
            [0, 1, 2].map(|index| through_a_file(&study.run_trials(&shard(index), &()).unwrap()));
        let merged = Summary::new(untimed(parts.concat())).unwrap();
        assert_eq!((&merged.rows, &merged.differences), (&whole.rows, &whole.differences));
        assert!(merged.is_over_signal_to_noise() && merged.rows[0].signal_to_noise == Some(20.0));
        assert_eq!(merged.rows[0].noise_level, 20f64.sqrt() / 20.0);
        assert!(
            Study::new(Orthogonal::new(2), design.clone())
                .remaining(Shard::default(), &parts[0])
                .is_err()
        );
    }
}

#[test]
fn own_noise_is_drawn_on_the_built_in_graph_truth_and_outliers() {
    let design = Design { outlier_rate: 0.2, ..Design::new([30], [0.5], [0.0]) };
    let trial = design.trials(Shard::default()).unwrap()[0];
    let built_in = Study::new(Phase, design.clone()).instance(&trial).unwrap();
    let halved = |_: &mut dyn Rng, ratios: &mut [c64], _: &Trial| {
        ratios.iter_mut().for_each(|ratio| *ratio *= 0.5);
        Ok(None)
    };
    let own = Study::new(Phase, design).noise("halved", halved).instance(&trial).unwrap();
    assert!(own.outliers == built_in.outliers && own.outliers.len() > 20);
    for edge in 0..own.measurements.edges().len() {
        let factor = if own.outliers.contains(&edge) { 1.0 } else { 0.5 };
        assert_eq!(own.measurements.block(edge)[0], built_in.measurements.block(edge)[0] * factor);
    }
}

#[test]
fn an_own_graph_gets_its_cramer_rao_loss() {
    let star =
        |_: &mut dyn Rng, trial: &Trial| Ok((1..trial.nodes as u32).map(|j| [0, j]).collect());
    let study =
        Study::new(Phase, Design::new([50], [], [0.1])).method(Mle::new()).graph("star", star);
    let row = &study.run().unwrap().rows[0];
    // A star's Laplacian has the eigenvalues 0, n and n − 2 ones.
    assert!(
        (row.cramer_rao.unwrap() / (0.5 * 0.01 * (48.0 + 1.0 / 50.0) / 50.0) - 1.0).abs() < 1e-12
    );
    assert_eq!(row.ratio, None);
    let outside = study.graph("bad", |_, _| Ok(vec![[0, 50]]));
    assert!(matches!(outside.run(), Err(Error::NodeOutOfRange { .. })));
}

#[test]
fn soft_estimates_get_the_scores_that_allow_them() {
    let study = || {
        Study::new(Phase, Design { trials: 3, ..Design::new([40], [1.0], [1.0]) })
            .method(Spectral::plain())
            .soft_function("vector", |data, _, _| {
                Ok(Spectral::plain().eigenspace(data, 1)?.vectors)
            })
            .score("worst_node", |estimate, truth| {
                let aligned = estimate.aligned_to(truth)?;
                Ok(aligned
                    .blocks()
                    .iter()
                    .zip(truth.blocks())
                    .map(|(a, b)| (a - b).norm())
                    .fold(0.0, f64::max))
            })
    };
    assert_eq!(study().run().unwrap().rows[1].failed, 3);
    let summary = study().soft_score("overlap", overlap).run().unwrap();
    let [hard, soft] = &summary.rows[..] else { panic!("two methods give two rows") };
    assert_eq!((soft.failed, soft.mean_loss, soft.scores["worst_node"].value), (0, None, None));
    assert!(
        soft.scores["overlap"].value > Some(0.95) && hard.scores["worst_node"].value > Some(0.1)
    );
    // For phases the loss is 2 − 2·overlap.
    assert!(
        (hard.mean_loss.unwrap() - 2.0 + 2.0 * hard.scores["overlap"].value.unwrap()).abs() < 1e-12
    );
    assert_eq!(through_a_file(&summary.records), summary.records);
    for name in ["Overlap", "a b", "", "loss", "a__b", "worst_node"] {
        assert!(study().soft_score(name, overlap).run().is_err(), "{name}");
    }
}

#[test]
fn a_new_score_reruns_the_trials_that_lack_it() {
    let study = || {
        Study::new(Sign, Design { trials: 3, ..Design::new([20], [1.0], [2.0]) }).method(Gpm::new())
    };
    let earlier = study().run().unwrap().records;
    let scored = study().soft_score("overlap", overlap);
    let again =
        scored.run_trials(&scored.remaining(Shard::default(), &earlier).unwrap(), &()).unwrap();
    let summary = Summary::new([earlier, again].concat()).unwrap();
    assert!(summary.rows[0].trials == 3 && summary.rows[0].scores["overlap"].value > Some(0.5));
}

#[test]
fn overlap_is_free_of_scale_and_of_any_unitary_factor() {
    let design = Design::new([500], [0.01], [0.0]);
    let trial = design.trials(Shard::default()).unwrap()[0];
    let instance = Study::new(Orthogonal::new(2), design).instance(&trial).unwrap();
    let truth = &instance.truth;
    let turned = |[a, b]: [f64; 2]| {
        truth.blocks().chunks(2).flat_map(|row| [a * row[1], b * row[0]]).collect::<Vec<_>>()
    };
    assert!((overlap(&turned([1e-200; 2]), truth).unwrap() - 1.0).abs() < 1e-12);
    assert!((overlap(&turned([7.0, 0.0]), truth).unwrap() - 0.5f64.sqrt()).abs() < 1e-12);
    assert_eq!(overlap(&turned([0.0; 2]), truth), Ok(0.0));
    let guess = RandomStart::new(0).estimate(&instance.measurements).unwrap().assignment;
    assert!(overlap(guess.blocks(), truth).unwrap() < 0.15);
}

#[test]
fn a_start_at_the_truth_helps_below_the_threshold_and_auto_rejects_outliers() {
    let few_steps = || Gpm::new().max_iterations(2);
    let design = Design::over_signal_to_noise([100], [1.0], [0.9]);
    let rows = Study::new(Phase, design)
        .method(few_steps())
        .method(few_steps())
        .starting_at_truth()
        .run()
        .unwrap()
        .rows;
    assert!(
        rows[1].method == "gpm@truth"
            && rows[1].mean_loss.unwrap() < 0.7 * rows[0].mean_loss.unwrap()
    );

    let design = Design { outlier_rate: 0.2, trials: 4, ..Design::new([60], [0.5], [0.05]) };
    let rows = Study::new(Phase, design)
        .method(Mle::new())
        .method(Method::Auto.estimator())
        .run()
        .unwrap()
        .rows;
    assert!(rows[1].mean_loss.unwrap() < 0.05 * rows[0].mean_loss.unwrap());
}

#[test]
fn no_ratio_shows_a_limit_being_beaten() {
    fn check<G: CompactGroup>(group: G, graph: GraphKind, nodes: &[usize], p: &[f64]) {
        let levels = [0.05, 0.3, 1.0, 3.0, 6.0, 30.0];
        let design = Design { graph: graph.into(), trials: 12, ..Design::new(nodes, p, levels) };
        let summary =
            Study::new(group, design).method(Spectral::new().max_iterations(100)).run().unwrap();
        let limits =
            summary.rows.iter().flat_map(|row| Some((row, row.minimax_risk.or(row.cramer_rao)?)));
        assert!(limits.clone().count() >= 1);
        for (row, limit) in limits {
            assert!(
                row.mean_loss.unwrap() + 3.0 * row.std_error.unwrap() > 0.95 * limit,
                "{row:?}"
            );
        }
    }
    check(Phase, GraphKind::ErdosRenyi, &[2, 5, 50], &[0.01, 0.3, 1.0]);
    check(Orthogonal::new(3), GraphKind::Complete, &[3, 50], &[]);
    check(Phase, GraphKind::Cycle, &[50], &[]);
    check(Orthogonal::new(2), GraphKind::SmallWorld, &[50], &[0.001]);
}

#[test]
fn a_released_table_of_trials_opens_and_shows_no_risk_that_does_not_apply() {
    let table = "group,graph,noise,outlier_rate,n,p,sigma,trial,seed,method,loss,cost,seconds,converged,\
                 certified,components,minimax_risk,cramer_rao,error\n\
                 u1,erdos-renyi,gaussian,0.0,50,1.0,30.0,0,11,gpm,1.62,1e6,0.001,true,,1,9.0,,\n\
                 u1,erdos-renyi,gaussian,0.0,50,1.0,1.0,0,12,gpm,0.011,1e3,0.001,true,,1,0.01,,\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, table).unwrap();
    let summary = Summary::new(read_records(&file).unwrap()).unwrap();
    assert_eq!([summary.rows[0].ratio, summary.rows[1].ratio], [None, Some(0.011 / 0.01)]);
    assert_eq!(summary.records[0].minimax_risk, Some(9.0));
    let mut written = Vec::new();
    write_records(&mut written, &summary.records).unwrap();
    assert_eq!(String::from_utf8(written).unwrap().lines().next(), table.lines().next());
}

#[test]
#[cfg(feature = "plot")]
fn message_passing_leads_just_above_the_threshold() {
    let summary = crate::message_passing::compare(&[1.2, 1.5]).unwrap();
    let leads = summary.differences.iter().filter(|pair| pair.method == "amp");
    assert_eq!(leads.clone().count(), 4);
    for lead in leads.map(|pair| pair.scores["overlap"]) {
        assert!(lead.value.unwrap() > 3.0 * lead.std_error.unwrap(), "{summary}");
    }
}
