//! The shared store: PostgreSQL 15 or newer.

mod bulk;
mod driver;
mod servers;
mod tls;
mod types;
mod url;

use tokio_postgres::error::Severity;

use self::{
    driver::{IDENTITY, Postgres},
    servers::Servers,
};
use crate::{
    Error, Lock, Result, Tx,
    driver::Driver,
    schema::{self, State},
};

/// The timeouts keep one frozen node from stalling the others with its locks. Every query here is a walk along an
/// index, and its plan is cached; so the planner is left no other choice, and is made to prefer the shortest walk.
/// A commit waits for the disk and for any synchronous standby, whatever the server's default.
const SESSION: &str = "
    SET lock_timeout = '5s';
    SET idle_in_transaction_session_timeout = '3s';
    SET tcp_user_timeout = '10s';
    SET client_min_messages = error;
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET cpu_index_tuple_cost = 10;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') <> 'remote_apply'";

/// A failover or a point-in-time recovery changes the timeline. A dump that is restored into another server changes
/// the system identifier, and one restored into the same server changes the table's object id. A copy made from a
/// template differs only in the database's.
const LINEAGE: &str = "
    SELECT system_identifier || '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8)
           || '/' || to_regclass('store_state')::oid || '/' || pg_database.oid
    FROM pg_control_system(), pg_database WHERE datname = current_database()";

/// More transactions than a server will ever run. Each epoch's stamps start this far above the last one's, since a
/// restored dump meets transaction ids that have started again.
const STAMPS_IN_AN_EPOCH: i64 = 1 << 44;

pub(crate) struct Database(Servers);

impl Database {
    pub(crate) fn new(url: &str) -> Result<Self> {
        Servers::new(url).map(Self)
    }

    /// Each new connection checks the schema and the epoch, and is good for as long as they stay the same.
    pub(crate) fn connect(&self) -> Result<Postgres> {
        let mut driver = self.0.connect()?;
        driver.run(SESSION)?;
        loop {
            if let Some((state, identity)) = current_state(&mut Tx::new(&mut driver, 0))? {
                driver.enter(state, identity);
                return Ok(driver);
            }
            bring_up_to_date(&mut driver)?;
        }
    }
}

/// The identity is read before the state, so that a change between the two shows at the next transaction.
fn current_state(tx: &mut Tx<'_>) -> Result<Option<(State, String)>> {
    let Some(lineage) = tx.one::<Option<String>>(LINEAGE, ())? else { return Ok(None) };
    let identity = tx.optional(IDENTITY, ())?;
    Ok(State::load(tx)?.filter(|state| state.is_current() && state.lineage == lineage).zip(identity))
}

/// Of nodes that start together, one does the work, and the rest find it done.
fn bring_up_to_date(driver: &mut Postgres) -> Result<()> {
    driver.begin_locked(&[Lock::new(0, "schema", "")])?;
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
    driver.commit()
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // The detail of a server's error quotes row values, which must stay out of the log.
        match error.as_db_error() {
            Some(refusal) if refusal.parsed_severity() == Some(Severity::Error) => {
                Self::Statement(refusal.message().into())
            }
            Some(farewell) => Self::Unreachable(farewell.message().into()),
            None => Self::Unreachable(describe(&error).into()),
        }
    }
}

fn describe(error: &tokio_postgres::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
