//! Output files that appear whole or not at all.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use super::Failure;

/// The status by which shells report an interrupt.
const INTERRUPTED: i32 = 130;

/// The temporary files to remove on an interrupt.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Told of an interrupt, by a command that has results to save before it exits.
static LISTENER: Mutex<Option<Sender<()>>> = Mutex::new(None);

/// Runs `work`. An interrupt meanwhile runs `save` on another thread, and then exits.
pub(super) fn saving_on_interrupt<R>(save: impl FnOnce() + Send, work: impl FnOnce() -> R) -> R {
    let (sender, interrupts) = mpsc::channel();
    *lock(&LISTENER) = Some(sender);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if interrupts.recv().is_ok() {
                save();
                discard_and_exit();
            }
        });
        let result = std::panic::catch_unwind(AssertUnwindSafe(work));
        *lock(&LISTENER) = None;
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(super) fn discard_on_interrupt() {
    // This fails only where an earlier run in the same process has set the handler.
    let _ = ctrlc::set_handler(|| {
        if lock(&LISTENER).as_ref().is_none_or(|listener| listener.send(()).is_err()) {
            discard_and_exit();
        }
    });
}

fn discard_and_exit() -> ! {
    // Held until the exit, so that no file is begun or committed meanwhile.
    let paths = lock(&UNFINISHED);
    for path in paths.iter() {
        let _ = fs::remove_file(path);
    }
    std::process::exit(INTERRUPTED)
}

/// A command's output files. Each is written beside its place, and committing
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
    pub(super) fn new<'a>(
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, Failure> {
        let inputs: Vec<_> = inputs.into_iter().flat_map(fs::canonicalize).collect();
        let mut opened: Vec<Output> = Vec::new();
        for path in outputs {
            let output = Output::open(path).map_err(|error| cannot_write(path, error))?;
            if let Some(place) = output.place() {
                let name = path.display();
                if inputs.contains(place) {
                    return Err(Failure::usage(format_args!(
                        "{name} is an input, and is never written over; choose another name"
                    )));
                }
                if opened.iter().any(|other| other.place() == Some(place)) {
                    return Err(Failure::usage(format_args!("{name} is named for two outputs")));
                }
            }
            opened.push(output);
        }
        Ok(Self(opened))
    }

    /// Writes the contents of `path`, one of the outputs given to [`new`](Self::new).
    pub(super) fn write(
        &self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let output = self.0.iter().find(|output| output.path == path);
        let output = output.expect("every output is opened first");
        let written = output.begin().and_then(|file| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            contents(&mut writer).and_then(|()| writer.flush())
        });
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_write(path, error)),
            _ => Ok(()),
        }
    }

    pub(super) fn commit(self) -> Result<(), Failure> {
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

fn cannot_write(path: &Path, error: impl Display) -> Failure {
    Failure::refused(format_args!("cannot write {}: {error}", path.display()))
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
