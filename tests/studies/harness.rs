use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use groupsynch::baselines::{Gpm, RandomStart};
use groupsynch::groups::Phase;
use groupsynch::models::{Design, Monitor, Record, Shard, Study, Summary, Trial};
use groupsynch::spectral::Spectral;
use groupsynch::study::{read_records, write_records};
use groupsynch::{Assignment, Error};

fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn design() -> Design {
    Design { trials: 5, seed: 9, ..Design::new([30, 60], [0.4], [0.3, 1.0]) }
}

fn study(design: Design) -> Study<'static, Phase> {
    let random = |trial: &Trial| Gpm::new().start_with(RandomStart::new(trial.seed));
    Study::new(Phase, design).method(Spectral::new()).method_for_trial("random", random)
}

fn untimed(records: Vec<Record>) -> Vec<Record> {
    let untime = |mut record: Record| {
        record.seconds = 0.0;
        record
    };
    records.into_iter().map(untime).collect()
}

fn whole() -> Vec<Record> {
    untimed(study(design()).run().unwrap().records)
}

#[test]
fn results_do_not_depend_on_threads_or_on_other_settings() {
    let records = on_threads(1, whole);
    assert_eq!((records.len(), &records), (40, &on_threads(3, whole)));
    let alone = Design { nodes: vec![60, 60], noise_levels: vec![1.0], trials: 2, ..design() };
    assert_eq!(untimed(study(alone).run().unwrap().records), records[30..34]);
    let reseeded = study(Design { seed: 10, ..design() }).run().unwrap().records;
    assert!(reseeded.iter().all(|other| records.iter().all(|record| record.loss != other.loss)));
}

#[test]
fn shards_counted_from_zero_or_one_make_up_the_whole() {
    let expected = Summary::new(whole()).unwrap();
    for names in [["0/3", "1/3", "2/3"], ["3/3", "1/3", "2/3"]] {
        let run = |name: &str| {
            study(design()).run_trials(&design().trials(name.parse().unwrap()).unwrap(), &())
        };
        let records = untimed(names.map(|name| run(name).unwrap()).concat());
        assert_eq!(records.len(), 40);
        let twice = Summary::new([records.clone(), records].concat()).unwrap();
        assert_eq!((&twice.rows, &twice.differences), (&expected.rows, &expected.differences));
    }
    assert!(["4/3", "0/0", "1", "-1/3"].iter().all(|name| name.parse::<Shard>().is_err()));
}

#[test]
fn a_trial_is_replayed_from_its_written_row() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_records(&mut file, &whole()).unwrap();
    let rows = read_records(file.path()).unwrap();
    assert_eq!(rows, whole());
    assert_eq!(untimed(study(design()).run_trial(&rows[27].trial()).unwrap()), rows[26..28]);
}

#[test]
fn a_table_of_trials_survives_a_spreadsheet_and_has_a_header_when_empty() {
    let written = |records: &[Record]| {
        let mut table = Vec::new();
        write_records(&mut table, records).unwrap();
        String::from_utf8(table).unwrap()
    };
    let (table, file) = (written(&whole()), tempfile::NamedTempFile::new().unwrap());
    assert_eq!(written(&[]).lines().collect::<Vec<_>>(), [table.lines().next().unwrap()]);
    let saved =
        format!("\u{feff}{table}{}", ",".repeat(18)).replace(',', ";").replace("true", "TRUE");
    std::fs::write(&file, saved.replace('\n', "\r\n").replacen("loss", "Loss", 1)).unwrap();
    assert_eq!(read_records(&file).unwrap(), whole());
    std::fs::write(&file, format!("Noise study, May\n\n{}", table.replacen('\n', "\n  \n", 2)))
        .unwrap();
    assert_eq!(read_records(&file).unwrap(), whole());
    let seed = whole()[0].seed;
    std::fs::write(&file, table.replace(&format!("{seed},"), &format!("{seed}.0,"))).unwrap();
    assert_eq!(read_records(&file).unwrap(), whole());
    let with_commas = table.replace(',', "\t").replace('.', ",");
    let units = format!("\u{feff}{with_commas}{with_commas}").encode_utf16().collect::<Vec<_>>();
    std::fs::write(&file, units.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(read_records(&file).unwrap(), [whole(), whole()].concat());
}

#[test]
fn any_text_and_any_finite_number_in_a_record_read_back() {
    let mut records = whole()[..3].to_vec();
    for (record, text) in records.iter_mut().zip(["=1+1", "#a, \"b\"\nc", "'-x"]) {
        (record.group, record.method, record.error) = (text.into(), text.into(), Some(text.into()));
        (record.cost, record.loss, record.seed) = (Some(1e200), None, u64::MAX);
        record.minimax_risk = Some(-1e308);
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_records(&mut file, &records).unwrap();
    assert_eq!(read_records(&file).unwrap(), records);
}

#[test]
fn a_damaged_table_of_trials_is_refused_with_its_cause() {
    let (mut table, file) = (Vec::new(), tempfile::NamedTempFile::new().unwrap());
    write_records(&mut table, &whole()[..1]).unwrap();
    let (table, seed) = (String::from_utf8(table).unwrap(), whole()[0].seed.to_string());
    for (text, cause) in [
        // What a job that died leaves is no table of zero trials.
        ("", "empty"),
        (&table[..table.len() - 5], "line 2: found"),
        ("i,j,sign\n0,1,1\n", "no lines that name the columns"),
        (&table.replace(&seed, "7.03687E+13"), "line 2: seed is \"7.03687E+13\""),
        (&table.replace("true", "yes"), "line 2: converged is \"yes\""),
        (&table.replace("seconds", "time"), "the column seconds is missing"),
    ] {
        std::fs::write(&file, text).unwrap();
        let message = read_records(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_stopped_study_keeps_its_finished_trials_and_resumes() {
    struct StopAfterThree(AtomicUsize);
    impl Monitor for StopAfterThree {
        fn finished(&self, _: &[Record]) {
            self.0.fetch_add(1, Relaxed);
        }
        fn should_stop(&self) -> bool {
            self.0.load(Relaxed) >= 3
        }
    }
    let (study, all) = (study(design()), design().trials(Shard::default()).unwrap());
    let first = on_threads(1, || study.run_trials(&all, &StopAfterThree(0.into())).unwrap());
    assert_eq!(first.len(), 6);
    let rest = study.run_trials(&study.remaining(Shard::default(), &first).unwrap(), &()).unwrap();
    assert_eq!(untimed([first.clone(), rest].concat()), whole());
    let other = self::study(Design { outlier_rate: 0.1, ..design() });
    assert!(other.remaining(Shard::default(), &first).is_err());
}

#[test]
fn failures_panics_and_disconnected_graphs_are_counted() {
    let design = Design { trials: 6, ..Design::new([20], [0.02], [0.1]) };
    let study =
        Study::new(Phase, design).method(Spectral::new()).function("=flaky", |data, trial| {
            match trial.number {
                0 => Err(Error::Other("gave up".into())),
                1 => panic!("broke"),
                2 => Ok(Assignment::identity(Phase, 3)),
                _ => Ok(Assignment::identity(Phase, data.nodes())),
            }
        });
    let summary = study.run().unwrap();
    let counts =
        [0, 1].map(|k| &summary.rows[k]).map(|row| (row.trials, row.failed, row.disconnected));
    assert_eq!((counts, summary.differences[0].trials), ([(6, 0, 6), (6, 3, 6)], 3));
    assert_eq!(summary.records[3].error.as_deref(), Some("panicked: broke"));
    assert!(
        summary.warnings[0].contains("gave up")
            && summary.warnings[1].contains("disconnected in 6")
    );
    let mut table = Vec::new();
    write_records(&mut table, &summary.records).unwrap();
    assert!(!String::from_utf8(table).unwrap().contains(",=flaky"));
}

#[test]
fn means_errors_and_paired_differences_match_a_hand_calculation() {
    let mut records = whole()[..6].to_vec();
    for (record, loss) in records.iter_mut().zip([1.0, 2.0, 2.0, 4.0, 6.0, 12.0]) {
        record.loss = Some(loss);
    }
    let summary = Summary::new(records).unwrap();
    let (first, pair, error) = (&summary.rows[0], &summary.differences[0], (7.0_f64 / 3.0).sqrt());
    assert_eq!((first.mean_loss, first.std_error), (Some(3.0), Some(error)));
    assert!((first.ratio.unwrap() - 3.0 / (0.5 * 0.09 / 12.0)).abs() < 1e-9);
    assert_eq!(
        (pair.baseline.as_str(), pair.mean, pair.std_error),
        ("spectral", Some(3.0), Some(error))
    );
    assert_eq!(summary.to_string().matches("3.000e0 ± 1.5e0").count(), 2, "{summary}");
}

#[test]
fn a_bad_design_is_refused_before_any_trial_runs() {
    let calls = AtomicUsize::new(0);
    for design in [
        Design { edge_probabilities: vec![0.5, 1.5], ..design() },
        Design { nodes: vec![30, 1_000_000_000], ..design() },
        Design { edge_probabilities: vec![], ..design() },
        Design { trials: usize::MAX, ..design() },
        Design { trials: 0, ..design() },
    ] {
        let study = Study::new(Phase, design).function("counted", |data, _| {
            calls.fetch_add(1, Relaxed);
            Ok(Assignment::identity(Phase, data.nodes()))
        });
        assert!(study.run().is_err());
    }
    assert_eq!(calls.into_inner(), 0);
    assert!(study(design()).method(Spectral::new()).run().is_err());
}
