//! Output files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// Why output files were not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum WriteError {
    #[error("cannot write {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is an input, and is never written over; choose another name", .0.display())]
    IsAnInput(PathBuf),
    #[error("{} is named for two outputs", .0.display())]
    NamedTwice(PathBuf),
    #[error("the plot is SVG, so {} must end in .svg", .0.display())]
    NotSvg(PathBuf),
    #[error("only a g2o file solved in so2, so3, se2 or se3 can be written as g2o")]
    NotG2o,
    #[error("only an Open3D pose graph solved in so3 or se3 can be written as .json")]
    NotOpen3d,
    /// The file that is to be rewritten could not be read.
    #[error(transparent)]
    Unreadable(#[from] crate::ReadError),
}

impl WriteError {
    /// Whether the names asked for are at fault, and not a file.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Io { .. } | Self::Unreadable(_))
    }
}

/// The temporary files to remove on an interrupt.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The output files of one run. Each is written beside its place, and committing
/// moves them all in; dropping this leaves the disk as it was.
pub struct Outputs(Vec<Output>);

struct Output {
    path: PathBuf,
    target: Target,
}

enum Target {
    /// A device or a pipe, which is written directly.
    Stream(File),
    /// A file's place, and the temporary file once it is written.
    Staged(PathBuf, Mutex<Option<TempPath>>),
}

impl Outputs {
    /// Tries every output now, so that a bad path fails before the work and not after it.
    pub fn new<'a>(
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, WriteError> {
        let inputs: Vec<_> = inputs.into_iter().flat_map(fs::canonicalize).collect();
        let mut opened: Vec<Output> = Vec::new();
        for path in outputs {
            let output = Output::open(path).map_err(|error| cannot_write(path, error))?;
            if let Some(place) = output.place() {
                if inputs.contains(place) {
                    return Err(WriteError::IsAnInput(path.clone()));
                }
                if opened.iter().any(|other| other.place() == Some(place)) {
                    return Err(WriteError::NamedTwice(path.clone()));
                }
            }
            opened.push(output);
        }
        Ok(Self(opened))
    }

    /// Writes the contents of `path`, one of the outputs given to [`new`](Self::new).
    pub fn write(
        &self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let output = self.0.iter().find(|output| output.path == path);
        let output = output.ok_or_else(|| cannot_write(path, ErrorKind::NotFound.into()))?;
        let written = output.begin().and_then(|file| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            contents(&mut writer).and_then(|()| writer.flush())
        });
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_write(path, error)),
            _ => Ok(()),
        }
    }

    /// Removes every unfinished file of the process. No other is begun or committed until `then`
    /// returns.
    pub fn discard_all<R>(then: impl FnOnce() -> R) -> R {
        let paths = lock(&UNFINISHED);
        paths.iter().for_each(|path| _ = fs::remove_file(path));
        then()
    }

    /// Refuses the name of a plot that has another extension than `svg`.
    pub fn check_plot(plot: Option<&Path>) -> Result<(), WriteError> {
        let is_other =
            |plot: &&Path| plot.extension().is_some_and(|given| !given.eq_ignore_ascii_case("svg"));
        plot.filter(is_other).map_or(Ok(()), |plot| Err(WriteError::NotSvg(plot.to_owned())))
    }

    /// Moves every file into its place.
    pub fn commit(self) -> Result<(), WriteError> {
        let mut paths = lock(&UNFINISHED);
        for Output { path, target } in self.0 {
            if let Target::Staged(place, temporary) = target
                && let Ok(Some(temporary)) = temporary.into_inner()
            {
                temporary.persist(place).map_err(|error| cannot_write(&path, error.error))?;
            }
        }
        paths.clear();
        Ok(())
    }
}

impl Output {
    fn open(path: &Path) -> io::Result<Self> {
        if let Ok(existing) = fs::metadata(path) {
            // Opening also refuses a folder or a read-only file, which a rename would replace.
            let file = OpenOptions::new().append(true).open(path)?;
            if !existing.is_file() || path.starts_with("/dev/fd") || path == "/dev/stdout" {
                return Ok(Self { path: path.to_owned(), target: Target::Stream(file) });
            }
        }
        let place = resolve(path)?;
        // Dropped at once, so that a process killed during the work leaves nothing behind.
        create_beside(&place)?;
        Ok(Self { path: path.to_owned(), target: Target::Staged(place, Mutex::default()) })
    }

    fn begin(&self) -> io::Result<File> {
        match &self.target {
            Target::Stream(file) => file.try_clone(),
            Target::Staged(place, slot) => {
                let (file, temporary) = create_beside(place)?;
                *lock(slot) = Some(temporary);
                Ok(file)
            }
        }
    }

    fn place(&self) -> Option<&PathBuf> {
        match &self.target {
            Target::Stream(_) => None,
            Target::Staged(place, _) => Some(place),
        }
    }
}

/// A temporary file that can be renamed to `place`, with the permissions of any file there.
fn create_beside(place: &Path) -> io::Result<(File, TempPath)> {
    let mut paths = lock(&UNFINISHED);
    let (file, temporary) = tempfile::Builder::new()
        .prefix(".groupsynch-")
        .make_in(place.parent().unwrap_or(place), |path| File::create_new(path))?
        .into_parts();
    paths.push(temporary.to_path_buf());
    if let Ok(existing) = fs::metadata(place) {
        file.set_permissions(existing.permissions())?;
    }
    Ok((file, temporary))
}

/// Where a file, which need not exist, lies once links are followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(error)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

fn cannot_write(path: &Path, cause: io::Error) -> WriteError {
    WriteError::Io { path: path.to_owned(), cause }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
