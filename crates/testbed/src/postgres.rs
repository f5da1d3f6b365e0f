use std::{
    fs,
    io::Write,
    net::SocketAddr,
    os::unix::{
        fs::{OpenOptionsExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::{Process, port::Port};

/// The superuser, who needs no password, and the database that always exists.
const POSTGRES: &str = "postgres";

/// A running PostgreSQL server with a data folder of its own. It fsyncs, unless a setting says otherwise.
pub struct Postgres {
    // Fields drop in this order: the server ends before its folder goes.
    process: Process,
    folder: DataFolder,
    port: Port,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shutdown {
    /// Rolls back open transactions and writes a checkpoint.
    Fast,
    /// As a crash: the next start replays the WAL.
    Immediate,
}

#[derive(Default)]
pub struct PostgresBuilder {
    settings: String,
    hba: String,
    files: Vec<(String, Vec<u8>)>,
}

impl PostgresBuilder {
    /// Adds a line to `postgresql.conf`.
    pub fn setting(mut self, name: &str, value: &str) -> Self {
        self.settings += &format!("{name} = '{}'\n", value.replace('\'', "''"));
        self
    }

    /// Adds a line to `pg_hba.conf`, ahead of those that trust loopback. It must leave the user `postgres` trusted.
    pub fn hba(mut self, line: &str) -> Self {
        self.hba += &format!("{line}\n");
        self
    }

    /// Puts a file that only the server can read in the data folder, such as `server.key`.
    pub fn file(mut self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.to_owned(), contents.into()));
        self
    }

    pub async fn start(self) -> Result<Postgres> {
        let folder = DataFolder::new().await?;
        let mut initdb = folder.command("initdb");
        initdb.args(["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username", POSTGRES]);
        output_of(initdb).await.context("is PostgreSQL installed?")?;

        let trust = "host all all 127.0.0.1/32 trust\nhost replication all 127.0.0.1/32 trust\n";
        fs::write(folder.path().join("pg_hba.conf"), self.hba + trust)?;
        folder.append("postgresql.conf", self.settings.as_bytes())?;
        for (name, contents) in &self.files {
            folder.append(name, contents)?;
        }
        Postgres::serve(folder).await
    }
}

impl Postgres {
    pub async fn start() -> Result<Self> {
        Self::builder().start().await
    }

    pub fn builder() -> PostgresBuilder {
        PostgresBuilder::default()
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    /// The superuser's URL for a database.
    pub fn url(&self, database: &str) -> String {
        Self::url_at(self.address(), database)
    }

    /// The same through another address, such as a [`Proxy`](crate::Proxy)'s.
    pub fn url_at(address: SocketAddr, database: &str) -> String {
        format!("postgres://{POSTGRES}@{address}/{database}")
    }

    /// The parent of all the server's processes.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// The data folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn log(&self) -> String {
        self.process.stderr()
    }

    /// Returns the new database's URL.
    pub async fn create_database(&self, name: &str) -> Result<String> {
        self.sql(POSTGRES, &format!("create database \"{name}\"")).await?;
        Ok(self.url(name))
    }

    /// Runs SQL, and returns the rows one a line, with `|` between columns.
    pub async fn sql(&self, database: &str, sql: &str) -> Result<String> {
        let args = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--dbname", database, "--command", sql];
        Ok(self.tool("psql", &args).await?.trim_end().to_owned())
    }

    /// Runs a client tool such as `psql` or `pg_dump` against this server as its superuser, and returns its stdout.
    pub async fn tool(&self, name: &str, args: &[&str]) -> Result<String> {
        let mut command = program(name);
        aim(&mut command, self.address()).args(args);
        output_of(command).await
    }

    pub async fn stop(&mut self, how: Shutdown) -> Result<()> {
        self.process.signal(match how {
            Shutdown::Fast => Signal::INT,
            Shutdown::Immediate => Signal::QUIT,
        })?;
        self.process.wait().await.map(drop)
    }

    /// Starts a stopped server on the same port, and waits until it has recovered.
    pub async fn start_again(&mut self) -> Result<()> {
        self.process.respawn()?;
        self.answers("select true").await
    }

    /// Starts a copy of this server. From then on, a commit here waits until the copy has it on disk.
    pub async fn synchronous_standby(&mut self) -> Result<Self> {
        let folder = DataFolder::new().await?;
        let mut backup = folder.command("pg_basebackup");
        aim(&mut backup, self.address()).args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]);
        backup.arg("--pgdata").arg(folder.path());
        output_of(backup).await?;
        let standby = Self::serve(folder).await?;

        // Set after the copy, or the standby would wait for one of its own once it is promoted.
        self.sql(POSTGRES, "alter system set synchronous_standby_names = '*'").await?;
        self.sql(POSTGRES, "select pg_reload_conf()").await?;
        self.answers("select bool_or(sync_state = 'sync') from pg_stat_replication").await?;
        Ok(standby)
    }

    /// Makes a standby the primary.
    pub async fn promote(&self) -> Result<()> {
        ensure!(self.sql(POSTGRES, "select pg_promote()").await? == "t", "the standby was not promoted in time");
        Ok(())
    }

    async fn serve(folder: DataFolder) -> Result<Self> {
        let port = Port::reserve()?;
        let mut command = folder.command("postgres");
        command.args(["-h", "127.0.0.1", "-p", &port.address.port().to_string(), "-k", ""]);
        // SIGKILL would leave its children and shared memory behind.
        let mut postgres = Self { process: Process::spawn(command)?.ended_by(Signal::QUIT), folder, port };
        postgres.answers("select true").await?;
        Ok(postgres)
    }

    /// Waits until the query returns true.
    async fn answers(&mut self, query: &str) -> Result<()> {
        let address = self.address();
        let ask = |_: &Process| async move {
            let mut psql = program("psql");
            aim(&mut psql, address).args(["--no-psqlrc", "--tuples-only", "--command", query]);
            output_of(psql).await.ok().filter(|answer| answer.trim() == "t")
        };
        self.process.poll_until(ask).await.map(drop)
    }
}

struct DataFolder {
    dir: TempDir,
    /// The user and group ids to run as. PostgreSQL refuses to run as root.
    owner: Option<(u32, u32)>,
}

impl DataFolder {
    async fn new() -> Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new().prefix("hongyan-postgres-").permissions(private).tempdir()?;
        let owner = if geteuid().is_root() { Some((account_id("-u").await?, account_id("-g").await?)) } else { None };
        let folder = Self { dir, owner };
        folder.hand_over(folder.path())?;
        Ok(folder)
    }

    fn path(&self) -> &Path {
        self.dir.path()
    }

    fn command(&self, name: &str) -> Command {
        let mut command = program(name);
        command.env("PGDATA", self.path()).current_dir("/");
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    fn append(&self, name: &str, contents: &[u8]) -> Result<()> {
        let path = self.path().join(name);
        fs::File::options().create(true).append(true).mode(0o600).open(&path)?.write_all(contents)?;
        self.hand_over(&path)
    }

    fn hand_over(&self, path: &Path) -> Result<()> {
        let (user, group) = self.owner.unzip();
        Ok(chown(path, user, group)?)
    }
}

async fn account_id(flag: &str) -> Result<u32> {
    let mut id = Command::new("id");
    id.args([flag, POSTGRES]);
    Ok(output_of(id).await.context("as root, PostgreSQL needs the `postgres` account")?.trim().parse()?)
}

/// A PostgreSQL program, from Debian's newest version or else from `PATH`, blind to the caller's `PG*` variables.
fn program(name: &str) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("postgres").exists()).max();
    let mut command = Command::new(newest.unwrap_or_default().join(name));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
        command.env_remove(name);
    }
    command
}

fn aim(command: &mut Command, server: SocketAddr) -> &mut Command {
    command.env("PGHOST", server.ip().to_string()).env("PGPORT", server.port().to_string()).env("PGUSER", POSTGRES)
}

async fn output_of(command: Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = tokio::process::Command::from(command).kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
