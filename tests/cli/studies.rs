//! `simulate`, `compare` and `bound`.

use crate::support::{Folder, assert_close, number};

const STUDY: &str =
    "compare --group so3 --n 30 --p 0.5 --sigma 0.1,0.4 --methods spectral,gpm --trials 5";

#[test]
fn a_row_of_a_study_is_replayed_by_simulate_and_solve() {
    let folder = Folder::new();
    folder.run(&format!("{STUDY} --output trials.csv")).expect(0);
    let seed = &folder.column("trials.csv", "seed")[12];
    let model = format!("--group so3 --n 30 --p 0.5 --sigma 0.4 --seed {seed}");
    folder.run(&format!("simulate {model} --output edges.csv --truth truth.csv")).expect(0);
    let solved = folder.json("solve edges.csv --group so3 --method spectral --truth truth.csv");
    assert_close(&[number(&solved, "loss")], &folder.numbers("trials.csv", "loss")[12..13], 1e-9);
}

#[test]
fn merged_shards_and_a_resumed_run_give_the_whole_study() {
    let folder = Folder::new();
    let losses = |arguments: &str| -> Vec<f64> {
        let rows = folder.json(arguments)["rows"].take();
        rows.as_array().unwrap().iter().map(|row| number(row, "mean_loss")).collect()
    };
    for shard in 1..=3 {
        folder
            .run(&format!("{STUDY} --shard {shard}/3 --output {shard}.csv --threads {shard}"))
            .expect(0);
    }
    let whole = losses(STUDY);
    assert_eq!(losses("compare --merge 1.csv 2.csv 3.csv --plot loss.svg"), whole);
    assert_eq!(losses(&format!("{STUDY} --merge 3.csv")), whole);
    assert!(
        ["spectral", "gpm", "minimax risk"]
            .iter()
            .all(|name| folder.read("loss.svg").contains(name))
    );
    folder.run(&format!("{STUDY} --merge 3.csv --output 3.csv")).expect(2).says("is an input");
    folder.run(&format!("{STUDY} --merge 3.csv --noise group")).expect(2).says("the same in all");
}

#[test]
fn compare_reports_the_documented_keys_even_without_a_risk() {
    let folder = Folder::new();
    let row = &folder.json("compare --group z2 --n 20 --p 1 --sigma 0 --trials 1 --plot loss.svg")
        ["rows"][0];
    for key in ["n", "p", "sigma", "trials", "mean_loss", "seconds", "failed", "disconnected"] {
        assert!(number(row, key) >= 0.0);
    }
    assert!(
        ["std_error", "minimax_risk", "ratio"].iter().all(|key| row.get(key).unwrap().is_null())
    );
    assert!(!folder.read("loss.svg").contains("NaN"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_study_keeps_its_finished_trials() {
    use std::process::{Command, Stdio};

    let folder = Folder::new();
    // The first trial ends at once, and the others would take far longer than the test waits.
    let study = "compare --group u1 --n 10,3000 --p 1 --sigma 60 --trials 40 --output trials.csv";
    let mut child =
        folder.command(study).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.files(), ["trials.csv"]);
    let rows = folder.numbers("trials.csv", "loss").len();
    assert!((3..240).contains(&rows) && rows.is_multiple_of(3), "{rows}");
}

#[test]
fn a_files_graph_takes_the_place_of_n_and_p() {
    let folder = Folder::new();
    folder.write("ring.csv", "from,to\na,b\nb,c\nc,d\nd,a\n");
    let row = &folder.json("compare --group u1 --graph ring.csv --sigma 0.1 --trials 2")["rows"][0];
    // On a ring, tr(L⁺) = (n² − 1)/12.
    assert_close(
        &[number(row, "n"), number(row, "cramer_rao")],
        &[4.0, 0.5 * 0.01 * 1.25 / 4.0],
        1e-15,
    );
    let simulate = "simulate --group u1 --graph ring.csv --sigma 0.1 --output";
    assert_eq!(folder.json(&format!("{simulate} edges.csv"))["edges"], 4);
    folder.run(&format!("{simulate} ring.csv")).expect(2).says("is an input");
}

#[test]
fn bad_and_oversized_requests_are_refused_and_leave_no_file() {
    let folder = Folder::new();
    for command in ["simulate --output out.csv", "compare --output out.csv", "bound"] {
        for (model, status, message) in [
            ("--group u1 --n 1000000000 --p 1 --sigma 1", 1, "past the limit"),
            ("--group u1 --n 9 --p 1.5 --sigma 1", 2, "1.5"),
            ("--group u1 --n 9 --p 1 --sigma -1", 2, "-1"),
            ("--group u1 --n 9 --sigma 1", 2, "p is missing"),
            ("--group u1 --n 9 --p 1 --sigma 1 --graph tree", 2, "small-world"),
        ] {
            folder.run(&format!("{command} {model}")).expect(status).says(message);
        }
        if cfg!(target_os = "linux") {
            let line = format!(
                "ulimit -v 2000000; groupsynch {command} --group o3 --n 10000 --p 1 --sigma 1 --threads 2"
            );
            folder.shell(&line).expect(1).says("memory");
        }
    }
    assert!(folder.files().is_empty());
}

#[test]
fn bound_reads_a_real_and_a_complex_matrix_and_refuses_one_that_is_not_hermitian() {
    let folder = Folder::new();
    folder.write(
        "y.mtx",
        "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 4 0\n2 1 0 1\n",
    );
    folder.write("star.mtx", "%%MatrixMarket matrix array real general\n2 2\n4\n0\n0\n0\n");
    folder.write("skew.mtx", "%%MatrixMarket matrix array real general\n2 2\n4\n1\n-1\n0\n");
    let report = folder.json("bound --matrix y.mtx --reference star.mtx");
    let bounds = ["lemma", "sharp", "davis_kahan", "residual"].map(|name| &report[name]);
    assert!(bounds.iter().all(|bound| bound["applies"] == true && bound["holds"] == true));
    assert_close(
        &bounds.map(|bound| number(bound, "value")),
        &[2.3570226, 0.0893164, 0.26794919, 0.01818182],
        1e-8,
    );
    assert_close(
        &[number(&report, "epsilon"), number(&report, "distance")],
        &[1.0, 0.01315476],
        1e-8,
    );
    folder.run("bound --matrix skew.mtx --reference star.mtx").expect(1).says("Hermitian");
    folder.run("bound --matrix y.mtx").expect(2);
}

#[test]
fn bound_says_by_how_much_a_hypothesis_fails() {
    let report = Folder::new().json("bound --group u1 --n 100 --p 1 --sigma 2");
    let (lemma, epsilon) = (&report["lemma"], number(&report, "epsilon"));
    assert!(lemma["applies"] == false && lemma["value"].is_null() && lemma["holds"].is_null());
    // The complete graph's eigenvalues are 99 and −1.
    assert_close(&[number(lemma, "excess")], &[epsilon - 99.0 / 4.0], 1e-9);
}
