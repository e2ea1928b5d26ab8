//! Finding Stockfish.

use std::env;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::EngineError;

/// Where `scripts/setup.sh` unpacks Debian's package, below the user's cache directory.
const IN_CACHE: &str = "outply/stockfish/usr/games";

/// The absolute path of Stockfish: the one `given`, else the first on `PATH`, in `/usr/games` or
/// in the set-up's cache. A given name with no slash is looked for here, then in those places.
pub fn find_stockfish(given: Option<&Path>) -> Result<PathBuf, EngineError> {
    let Some(given) = given else {
        return installed(Path::new("stockfish")).ok_or(EngineError::NotFound);
    };
    let bare = given.parent() == Some(Path::new(""));
    runnable(given).or_else(|| bare.then(|| installed(given))?).ok_or_else(|| {
        let reason = match given.metadata() {
            Ok(found) if found.is_dir() => "it is a directory; name the program in it".into(),
            Ok(_) => "it is not executable; mend that with `chmod +x`".into(),
            Err(error) => format!("{error}; check the path"),
        };
        EngineError::Command { command: given.display().to_string(), reason }
    })
}

fn installed(name: &Path) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin".into());
    let caches = [
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute()),
        env::home_dir().map(|home| home.join(".cache")),
    ];
    env::split_paths(&path)
        .chain([PathBuf::from("/usr/games")])
        .chain(caches.into_iter().flatten().map(|cache| cache.join(IN_CACHE)))
        .find_map(|directory| runnable(&directory.join(name)))
}

fn runnable(path: &Path) -> Option<PathBuf> {
    let executable = path.is_file() && access(path, Access::EXEC_OK).is_ok();
    executable.then(|| std::path::absolute(path).ok())?
}
