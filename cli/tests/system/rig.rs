//! Starting programs in a scratch directory, and watching them.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

pub const OUTPLY: &str = env!("CARGO_BIN_EXE_outply");
/// Generous: it only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(180);

/// A run that takes a few seconds.
const SMALL: &str = "
[model]
design = 'graph'
layers = 1
width = 16
heads = 2
[play]
games = 64
order_size = 8
[warm_start]
positions_per_step = 8
[grpo]
groups_per_step = 16
[checkpoint]
every_steps = 10
[evaluation]
games = 4
promotion_games = 4
final_games = 8
";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// `make test` builds it first.
pub fn light_worker() -> PathBuf {
    let path = Path::new(OUTPLY).with_file_name("outply-worker");
    assert!(path.exists(), "run `make worker` first");
    path
}

pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A port that no other test is given, from below those that the system hands out by itself.
pub fn free_port() -> u16 {
    static TRIED: AtomicUsize = AtomicUsize::new(0);
    let first = 97 * std::process::id() as usize;
    let next = || 20_000 + ((first + TRIED.fetch_add(1, Ordering::Relaxed)) % 12_000) as u16;
    std::iter::repeat_with(next)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

/// The processes whose parent is `pid`, with their command lines.
pub fn children(pid: u32) -> Vec<(u32, String)> {
    let child = |item: std::io::Result<fs::DirEntry>| {
        let folder = item.ok()?.path();
        let stat = fs::read_to_string(folder.join("stat")).ok()?;
        let parent: u32 = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        let line = fs::read_to_string(folder.join("cmdline")).ok()?.replace('\0', " ");
        (parent == pid).then_some((folder.file_name()?.to_str()?.parse().ok()?, line))
    };
    fs::read_dir("/proc").unwrap().filter_map(child).collect()
}

pub fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// A scratch directory that holds `small.toml`.
pub struct Scratch {
    folder: TempDir,
    started: AtomicUsize,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self { folder: TempDir::new().unwrap(), started: 0.into() };
        scratch.write("small.toml", SMALL);
        scratch
    }

    /// With a copy of the finished run `run`, of 30 steps.
    pub fn trained() -> Self {
        static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let scratch = Scratch::new();
            scratch.json("train --config small.toml --run run --steps 30");
            scratch.program("tar", "--create run").output().unwrap().stdout
        });
        let scratch = Self::new();
        scratch.write("run.tar", &*ARCHIVE);
        scratch.text(&mut scratch.program("tar", "--extract --file run.tar"));
        scratch
    }

    /// With a Python for `--model`, and `net.py`, whose classes are in `networks.py` here.
    pub fn with_classes() -> Self {
        let scratch = Self::new();
        let python = scratch.python("", "");
        let word = |word: &std::ffi::OsStr| outply_run::config::quoted(word.to_str().unwrap());
        let set = python
            .get_envs()
            .filter_map(|(name, value)| Some(format!("{}={} ", word(name), word(value?))));
        let variables: String = set.collect();
        scratch.script("python", &format!("{variables}exec {} \"$@\"", word(python.get_program())));
        scratch.write("net.py", include_str!("networks.py"));
        scratch.write("small.toml", &SMALL[SMALL.find("[play]").unwrap()..]);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a Bash script that can be run.
    pub fn script(&self, name: &str, body: &str) {
        // Another test's fork could inherit a file that this process has open for writing, and make it busy.
        self.write(&format!("{name}.text"), format!("#!/bin/bash\n{body}\n"));
        self.text(&mut self.program("install", &format!("{name}.text {name}")));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// `line` is split as a shell would split it.
    pub fn program(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["AWS_", "OUTPLY_", "OPENAI_", "PRIME_"].iter().any(|start| name.starts_with(start))
        }) {
            command.env_remove(name);
        }
        command.env("OUTPLY_PYTHON", self.path("python"));
        // Tests share the cores, and libtorch's idle threads would otherwise spin on them.
        command.env("OMP_WAIT_POLICY", "passive");
        command
    }

    pub fn command(&self, line: &str) -> Command {
        self.program(OUTPLY, line)
    }

    /// A script of this folder, with the project's Python package and libtorch's PyTorch on its path.
    pub fn python(&self, script: &str, line: &str) -> Command {
        let python =
            std::env::var("OUTPLY_TEST_PYTHON").expect("run the tests through `make test`");
        let mut command = self.program(&python, "");
        let torch = std::env::var_os("OUTPLY_TEST_TORCH").unwrap().into();
        command.arg(project("cli/tests/system").join(script)).args(shlex::split(line).unwrap());
        command
            .env("PYTHONPATH", std::env::join_paths([project("python"), torch]).unwrap())
            .env("OUTPLY", OUTPLY)
            .envs(
                std::env::var_os("OUTPLY_TEST_LIBRARIES").map(|folder| ("LD_LIBRARY_PATH", folder)),
            );
        command
    }

    pub fn spawn(&self, command: &mut Command) -> Process {
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] =
            ["out", "err"].map(|kind| self.path(&format!("process-{number}.{kind}")));
        command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap());
        let child =
            command.process_group(0).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Process { child, stdout, stderr }
    }

    pub fn start(&self, line: &str) -> Process {
        self.spawn(self.command(line).arg("--json"))
    }

    /// Runs `outply`, which must succeed.
    pub fn json(&self, line: &str) -> Value {
        self.start(line).json()
    }

    /// Runs a program, which must succeed, and returns its stdout.
    pub fn text(&self, command: &mut Command) -> String {
        self.spawn(command).output()
    }

    pub fn refuses(&self, line: &str, cause: &str) {
        self.start(line).fails(2, cause);
    }

    /// The gRPC and HTTP URLs of the learner of `run`, once it is up.
    pub fn endpoints(&self, run: &str) -> (String, String) {
        eventually("the learner", || {
            let at = outply_run::store::Run::open(&self.path(run))
                .ok()?
                .endpoints()
                .ok()
                .filter(|at| is_running(at.pid))?;
            Some((at.grpc, at.http))
        })
    }

    pub fn await_step(&self, run: &str, step: u64) {
        eventually("training", || {
            let status: Value =
                serde_json::from_str(&self.read(&format!("{run}/status.json"))).ok()?;
            (status["step"].as_u64()? >= step).then_some(())
        });
    }

    /// The status and the body of an HTTP request. `line` is curl's arguments.
    pub fn curl(&self, line: &str) -> (u16, String) {
        let output = self
            .program("curl", line)
            .args(["--silent", "--noproxy", "*", "--write-out", "%{http_code}"])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        let (body, status) = text.split_at(text.len() - 3);
        (status.parse().unwrap(), body.into())
    }

    pub fn metric(&self, request: &str, name: &str) -> Option<f64> {
        self.curl(request)
            .1
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }
}

/// A program in a process group of its own, all of which is killed when this is dropped.
pub struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into()
    }

    pub fn printed(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    /// Waits for a server to print its address.
    pub fn url(&self) -> String {
        let printed = eventually("the URL", || serde_json::from_str::<Value>(&self.printed()).ok());
        printed["url"].as_str().unwrap().into()
    }

    pub fn signal_group(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    pub fn status(&mut self) -> Option<i32> {
        eventually("a process to exit", || self.child.try_wait().unwrap()).code()
    }

    pub fn output(&mut self) -> String {
        assert_eq!(self.status(), Some(0), "{}{}", self.printed(), self.log());
        self.printed()
    }

    pub fn json(&mut self) -> Value {
        serde_json::from_str(&self.output()).unwrap()
    }

    pub fn fails(&mut self, status: i32, cause: &str) {
        assert_eq!(self.status(), Some(status), "{}", self.log());
        assert!(self.log().contains(cause), "{cause:?} is not in: {}", self.log());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // Its folder may have gone first, and a second panic would end every test.
            let log = fs::read_to_string(&self.stderr).unwrap_or_default();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!(
                "--- {}\n{}",
                self.stderr.display(),
                lines[lines.len().saturating_sub(12)..].join("\n")
            );
        }
        self.signal_group(Signal::KILL);
        let _ = self.child.wait();
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}
