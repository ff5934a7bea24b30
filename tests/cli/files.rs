//! Usage, limits, and what is left on the disk when something goes wrong.

use crate::support::*;

const SIGNS: &str = "i,j,sign\n0,1,-1\n";

fn chain(edges: usize) -> String {
    (0..edges).fold("i,j,sign\n".into(), |table, i| table + &format!("{i},{},1\n", i + 1))
}

#[test]
fn wrong_usage_and_refused_input_have_their_own_statuses() {
    let folder = Folder::new();
    folder.write("in.csv", SIGNS);
    for options in [
        "--group o100000",
        "--method best",
        "--threads 0",
        "--threads 9999999",
        "--plot a.png",
        "--output a.g2o",
    ] {
        folder.run(&format!("solve in.csv {options}")).expect(2);
    }
    folder.run("solve absent.csv").expect(1).says("absent.csv");
    folder.write("bad.csv", "i,j,sign\n0,1,1\n1,2,NaN\n");
    assert_eq!(folder.run("solve bad.csv --json").expect(1).says("bad.csv, line 3").stdout, "");
    assert_eq!(folder.files(), ["bad.csv", "in.csv"]);
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let folder = Folder::new();
    for command in ["", "solve", "simulate", "compare", "bound", "completions"] {
        assert!(folder.run(&format!("{command} --help")).expect(0).stdout.contains("Examples:"));
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&format!("completions {shell}")).expect(0).stdout.contains("residuals"));
    }
}

#[test]
fn an_input_is_never_written_over_and_a_failure_keeps_old_outputs() {
    let folder = Folder::new();
    folder.write("in.csv", SIGNS);
    folder.write("old.csv", "old");
    folder.run("solve in.csv --output ./in.csv").expect(2).says("is an input");
    folder.run("solve in.csv --truth old.csv --residuals old.csv").expect(2).says("is an input");
    folder.run("solve in.csv --output a.csv --residuals ./a.csv").expect(2).says("two outputs");
    folder
        .run("solve in.csv --output old.csv --residuals absent/a.csv")
        .expect(1)
        .says("cannot write");
    folder.run("solve in.csv --output old.csv --group so3").expect(1);
    assert_eq!([folder.read("in.csv"), folder.read("old.csv")], [SIGNS, "old"]);
    assert_eq!(folder.files(), ["in.csv", "old.csv"]);
}

#[test]
fn a_node_named_na_is_written_so_that_it_reads_back() {
    let folder = Folder::new();
    folder.write("in.csv", "i,j,sign\nEU,\"NA\",-1\n");
    folder.json("solve in.csv --output out.csv");
    assert_eq!(folder.read("out.csv"), "node,component,sign\nEU,0,1\n\"NA\",0,-1\n");
    assert_eq!(number(&folder.json("solve in.csv --truth out.csv"), "loss"), 0.0);
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn links_are_followed_and_pipes_are_read_and_written() {
        let folder = Folder::new();
        folder.write("in.csv", SIGNS);
        folder
            .shell("ln -s in.csv link.csv && groupsynch solve in.csv --output link.csv")
            .expect(2);
        let piped =
            folder.shell("cat in.csv | groupsynch solve /dev/stdin --output /dev/stdout").expect(0);
        assert!(piped.stdout.starts_with("node,component,sign\n0,0,1\n1,0,-1\n"));
    }

    #[test]
    fn a_closed_pipe_is_no_error() {
        let folder = Folder::new();
        folder.write("in.csv", SIGNS);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Ending::of(folder.command("solve in.csv --output out.csv").stdout(writer))
                .expect(0)
                .stderr,
            ""
        );
        assert_eq!(folder.column("out.csv", "sign"), ["1", "-1"]);
    }

    #[test]
    fn a_write_that_fails_midway_leaves_nothing() {
        let folder = Folder::new();
        folder.write("in.csv", chain(2000));
        folder
            .shell("trap '' XFSZ; ulimit -f 4; groupsynch solve in.csv --output out.csv")
            .expect(1)
            .says("cannot write out.csv");
        assert_eq!(folder.files(), ["in.csv"]);
    }

    #[test]
    fn an_interrupt_leaves_nothing() {
        let folder = Folder::new();
        let mut command = folder.command("solve /dev/stdin --output out.csv");
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // This is more than a pipe holds, so the command is reading by the time it returns.
        let mut input = child.stdin.take().unwrap();
        input.write_all(chain(50_000).as_bytes()).unwrap();
        folder.shell(&format!("kill -INT {}", child.id())).expect(0);
        let ending = child.wait_with_output().unwrap();
        assert_eq!((ending.status.code(), ending.stderr), (Some(130), Vec::new()));
        assert_eq!(folder.files(), [""; 0]);
    }

    #[test]
    fn input_past_the_limits_is_refused_within_two_gigabytes() {
        let folder = Folder::new();
        folder.write(
            "huge.mtx",
            "%%MatrixMarket matrix coordinate real general\n1000000 1000000 1000000000000\n",
        );
        for (line, cause) in [
            ("groupsynch solve huge.mtx --threads 2", "past the limit"),
            (
                "yes 1 | tr -d '\\n' | groupsynch solve /dev/stdin --threads 2",
                "longer than the limit",
            ),
        ] {
            folder.shell(&format!("ulimit -v 2000000; {line}")).expect(1).says(cause);
        }
    }
}
