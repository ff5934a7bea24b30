//! The commands in the manual.

use crate::support::*;

/// How much of each line of output must match; the last digits differ between machines.
const MATCHED_CHARACTERS: usize = 18;

/// Runs the `$` lines of a page in one folder, and checks the output shown under them. A closing
/// `# exit N` gives the status to expect.
fn run_page(page: &str) {
    let (text, folder) =
        (std::fs::read_to_string(in_checkout(page)).unwrap(), Folder::with_samples());
    let blocks = text.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
    let sessions: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!sessions.is_empty(), "{page} has no commands");
    for session in sessions.iter().map(|session| session.replace("\\\n", " ")) {
        let (command, shown) = session.split_once('\n').unwrap_or((&session, ""));
        let status =
            command.rsplit_once("# exit ").map_or(0, |(_, status)| status.parse().unwrap());
        let ending = folder.shell(command).expect(status);
        let printed = ending.stdout + &ending.stderr;
        for line in shown.lines().filter(|line| !line.starts_with("time")) {
            let start: String = line.chars().take(MATCHED_CHARACTERS).collect();
            assert!(
                printed.contains(&start),
                "{page}: {command}\ndoes not print\n{line}\nbut\n{printed}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn the_commands_in_the_manual_do_what_it_shows() {
    for page in [
        "command-line",
        "conventions",
        "formats",
        "limits",
        "paper",
        "studies",
        "bounds",
        "errors",
        "poses",
        "cryo-em",
        "matching",
        "signed-networks",
        "../README",
    ] {
        run_page(&format!("docs/{page}.md"));
    }
}
