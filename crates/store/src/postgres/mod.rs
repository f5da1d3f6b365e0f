//! The shared store: PostgreSQL 15 or newer.

mod bulk;
mod driver;
mod tls;
mod types;
mod url;

use std::time::Duration;

use tokio_postgres::{Config, config::TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::driver::Postgres;
use crate::{
    Error, Lock, Result, Tx,
    driver::Driver,
    schema::{self, State},
};

/// The timeouts keep one frozen node from stalling the others with its locks. Every query here is a walk along an
/// index, and its plan is cached, perhaps from when the table was empty; so the planner is left no other choice.
const SESSION: &str = "
    SET lock_timeout = '5s';
    SET idle_in_transaction_session_timeout = '3s';
    SET tcp_user_timeout = '10s';
    SET client_min_messages = error;
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A failover or a point-in-time recovery changes the timeline. A dump that is restored into another server changes
/// the system identifier, and one restored into the same server changes the table's object id.
const LINEAGE: &str = "
    SELECT system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8)
           || '/' || to_regclass('store_state')::oid
    FROM pg_control_system()";

/// More transactions than a server will ever run. Each epoch's stamps start this far above the last one's, since a
/// restored dump meets transaction ids that have started again.
const STAMPS_IN_AN_EPOCH: i64 = 1 << 44;

pub(crate) struct Database {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Database {
    pub(crate) fn new(url: &str) -> Result<Self> {
        let unusable = |cause: String| Error::Unusable(format!("cannot use the database URL: {cause}"));
        let (mut config, trust) = url::parse(url).map_err(unusable)?;
        // Of several hosts, use the primary.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(3)));
        config.tcp_user_timeout(config.get_tcp_user_timeout().copied().unwrap_or(Duration::from_secs(10)));
        if config.get_application_name().is_none() {
            config.application_name("hongyan");
        }
        Ok(Self { config, tls: tls::connector(&trust).map_err(unusable)? })
    }

    /// Every way to another history breaks all connections, so each new one checks the epoch, and keeps it.
    pub(crate) fn connect(&self) -> Result<Postgres> {
        let mut driver = Postgres::connect(&self.config, self.tls.clone())?;
        driver.run(SESSION)?;
        let state = match current_state(&mut Tx::new(&mut driver, 0))? {
            Some(state) => state,
            None => bring_up_to_date(&mut driver)?,
        };
        driver.enter(state);
        Ok(driver)
    }
}

fn current_state(tx: &mut Tx<'_>) -> Result<Option<State>> {
    let Some(lineage) = tx.one::<Option<String>>(LINEAGE, ())? else { return Ok(None) };
    Ok(State::load(tx)?.filter(|state| state.is_current() && state.lineage == lineage))
}

/// Of nodes that start together, one does the work, and the rest find it done.
fn bring_up_to_date(driver: &mut Postgres) -> Result<State> {
    driver.begin_write(&[Lock::new(0, "schema", "")])?;
    let tx = &mut Tx::new(driver, 0);
    let (version, encoding): (i64, String) =
        tx.one("SELECT current_setting('server_version_num')::bigint / 10000, current_setting('server_encoding')", ())?;
    if version < 15 || encoding != "UTF8" {
        return Err(Error::Unusable(format!(
            "PostgreSQL 15 or newer with a UTF8 database is needed, and this is {version} with {encoding}"
        )));
    }
    let mut state = schema::migrate(tx)?;
    let lineage: String = tx.one(LINEAGE, ())?;
    if state.lineage != lineage {
        state.epoch = schema::new_epoch();
        state.stamp += STAMPS_IN_AN_EPOCH;
        tx.execute(
            "UPDATE store_state SET epoch = $1, stamp = $2, lineage = $3",
            (&state.epoch, state.stamp, lineage),
        )?;
        tracing::info!(epoch = state.epoch, "the database is new, restored or failed over: starting a new epoch");
    }
    driver.commit()?;
    Ok(state)
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // The detail of a server's error quotes row values, which must stay out of the log.
        match error.as_db_error() {
            Some(refusal) if refusal.severity() == "ERROR" => Self::Statement(refusal.message().into()),
            Some(farewell) => Self::Unreachable(farewell.message().into()),
            None => Self::Unreachable(describe(&error).into()),
        }
    }
}

fn describe(error: &tokio_postgres::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
