use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use groupsynch::rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_groupsynch");

/// An empty folder to run commands in.
pub struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ending {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `examples/data`, as the checkout does.
    pub fn with_samples() -> Self {
        let folder = Self::new();
        fs::create_dir_all(folder.path("examples/data")).unwrap();
        for entry in fs::read_dir(in_checkout("examples/data")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path("examples/data").join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of the files here, hidden or not, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The cells of one column of a table that has no quotes.
    pub fn column(&self, name: &str, column: &str) -> Vec<String> {
        let table = self.read(name);
        let mut rows =
            table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(','));
        let place = rows.next().unwrap().position(|name| name == column).unwrap();
        rows.map(|mut cells| cells.nth(place).unwrap().to_owned()).collect()
    }

    pub fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.column(name, column).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// `groupsynch` with arguments that are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    pub fn run(&self, arguments: &str) -> Ending {
        Ending::of(&mut self.command(arguments))
    }

    /// Runs a line of `sh`, in which `groupsynch` is the program under test.
    pub fn shell(&self, line: &str) -> Ending {
        let script = format!("groupsynch() {{ \"$0\" \"$@\"; }}; {line}");
        Ending::of(Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(&self.0))
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).expect(0).json()
    }
}

impl Ending {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert!(self.status == status && !self.stderr.contains("panicked"), "{self:#?}");
        self
    }

    /// Asserts that standard error holds some text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in {self:#?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("no number {key} in {object:#}"))
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// A unit quaternion `[x, y, z, w]`, with arithmetic that owes nothing to the library.
#[derive(Clone, Copy)]
pub struct Turn(pub [f64; 4]);

impl Turn {
    /// Random rotations. A small `spread` keeps them near the identity.
    pub fn random(count: usize, spread: f64, seed: u64) -> Vec<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |_| {
            let [x, y, z] = [(); 3].map(|()| spread * rng.random_range(-1.0..1.0));
            Self([x, y, z, 1.0].map(|part| part / (x * x + y * y + z * z + 1.0).sqrt()))
        };
        (0..count).map(&mut draw).collect()
    }

    pub fn times(self, Self([e, f, g, h]): Self) -> Self {
        let Self([a, b, c, d]) = self;
        Self([
            d * e + a * h + b * g - c * f,
            d * f - a * g + b * h + c * e,
            d * g + a * f - b * e + c * h,
            d * h - a * e - b * f - c * g,
        ])
    }

    pub fn inverse(self) -> Self {
        let Self([x, y, z, w]) = self;
        Self([-x, -y, -z, w])
    }

    /// What an edge from `i` to `j` measures.
    pub fn ratio(convention: &str, i: Self, j: Self) -> Self {
        match convention {
            "i_invj" => i.times(j.inverse()),
            "j_invi" => j.times(i.inverse()),
            "invi_j" => i.inverse().times(j),
            _ => j.inverse().times(i),
        }
    }

    /// About half the angle between two rotations.
    pub fn distance(self, other: Self) -> f64 {
        self.times(other.inverse()).0[..3].iter().map(|part| part * part).sum::<f64>().sqrt()
    }

    pub fn text(self, separator: &str) -> String {
        self.0.map(|part| part.to_string()).join(separator)
    }

    pub fn read_all(folder: &Folder, name: &str) -> Vec<Self> {
        let parts = ["qx", "qy", "qz", "qw"].map(|column| folder.numbers(name, column));
        (0..parts[0].len()).map(|row| Self(parts.each_ref().map(|part| part[row]))).collect()
    }
}

/// A table that joins each node to the next `reach`, with noise of about the given size.
pub fn rotation_table(truth: &[Turn], convention: &str, reach: usize, noise: f64) -> String {
    let mut table = String::from("i,j,qx,qy,qz,qw\n");
    let mut noise = Turn::random(truth.len() * reach, noise, 99).into_iter();
    for i in 0..truth.len() {
        for j in (i + 1..truth.len()).take(reach) {
            let measured = Turn::ratio(convention, truth[i], truth[j]).times(noise.next().unwrap());
            writeln!(table, "{i},{j},{}", measured.text(",")).unwrap();
        }
    }
    table
}

pub fn node_table(rows: impl IntoIterator<Item = (usize, Turn)>) -> String {
    let rows = rows.into_iter().map(|(node, turn)| format!("{node},{}\n", turn.text(",")));
    rows.fold("node,qx,qy,qz,qw\n".into(), |table, row| table + &row)
}
