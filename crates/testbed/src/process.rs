use std::{
    fs,
    process::{Child, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;
use tokio::time::sleep;

const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);

/// A child process whose output is captured. Dropping it kills it.
pub struct Process {
    command: Command,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    /// Where the present run's output begins in `stdout`.
    stdout_start: usize,
    last_signal: Signal,
}

impl Process {
    pub fn spawn(mut command: Command) -> Result<Self> {
        // Files, unlike pipes, never fill up and block the child.
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        let child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self { command, child, stdout, stderr, stdout_start: 0, last_signal: Signal::KILL })
    }

    /// For a process that must clean up after itself: it gets this signal on drop, in place of SIGKILL.
    pub(crate) fn ended_by(mut self, signal: Signal) -> Self {
        self.last_signal = signal;
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The output of the latest run.
    pub fn stdout(&self) -> String {
        read_from(&self.stdout, self.stdout_start)
    }

    /// The log of every run so far.
    pub fn stderr(&self) -> String {
        read_from(&self.stderr, 0)
    }

    /// The last so many lines of the log.
    pub fn log_end(&self, count: usize) -> String {
        let log = self.stderr();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }

    /// `None` while it runs.
    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// Fails if the process has exited, since its id may be another's by now.
    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        self.ensure_running()?;
        Ok(kill_process(Pid::from_child(&self.child), signal)?)
    }

    /// Fails, with the end of the log, if the process has exited.
    pub fn ensure_running(&mut self) -> Result<()> {
        match self.exit_status()? {
            Some(status) => bail!(self.describe(&format!("has ended ({status})"))),
            None => Ok(()),
        }
    }

    /// Sends SIGKILL, unless it has exited, and waits.
    pub async fn kill(&mut self) -> Result<ExitStatus> {
        self.child.kill()?;
        self.wait().await
    }

    /// Waits up to a minute for it to exit.
    pub async fn wait(&mut self) -> Result<ExitStatus> {
        let started = Instant::now();
        loop {
            if let Some(status) = self.exit_status()? {
                return Ok(status);
            }
            ensure!(started.elapsed() < PATIENCE, self.describe("did not exit"));
            sleep(POLL).await;
        }
    }

    /// Waits up to a minute for a whole line of stdout that starts with `prefix`, and returns the rest of it.
    pub async fn line_after(&mut self, prefix: &str) -> Result<String> {
        self.poll_until(|process| {
            let stdout = process.stdout();
            let rest = stdout.split_inclusive('\n').find_map(|line| line.strip_prefix(prefix)?.strip_suffix('\n'));
            std::future::ready(rest.map(str::to_owned))
        })
        .await
    }

    /// Runs the same command again, once it has exited.
    pub(crate) fn respawn(&mut self) -> Result<()> {
        ensure!(self.exit_status()?.is_some(), self.describe("is still running"));
        self.stdout_start = self.stdout.as_file().metadata()?.len().try_into()?;
        self.child = self.command.spawn()?;
        Ok(())
    }

    /// Repeats `probe` until it gives something. Fails if the process exits first.
    pub(crate) async fn poll_until<T, F>(&mut self, probe: impl Fn(&Self) -> F) -> Result<T>
    where
        F: Future<Output = Option<T>>,
    {
        let started = Instant::now();
        loop {
            if let Ok(Some(found)) = tokio::time::timeout(PATIENCE, probe(self)).await {
                return Ok(found);
            }
            self.ensure_running()?;
            ensure!(started.elapsed() < PATIENCE, self.describe("did not become ready"));
            sleep(POLL).await;
        }
    }

    fn describe(&self, trouble: &str) -> String {
        format!("{} {trouble}. Its log ends:\n{}", self.command.get_program().display(), self.log_end(30))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.signal(self.last_signal).is_ok() {
            // A frozen process acts on nothing but SIGKILL.
            let _ = self.signal(Signal::CONT);
            let _ = self.child.wait();
        }
    }
}

fn read_from(file: &NamedTempFile, start: usize) -> String {
    let bytes = fs::read(file).expect("the capture file lives as long as its process");
    String::from_utf8_lossy(&bytes[start..]).into_owned()
}
