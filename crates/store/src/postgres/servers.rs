//! Finds the primary among the hosts of a URL.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_postgres::{Config, config::TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{driver::Postgres, tls, url};
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// For so long a failed search also answers those who come after it. Otherwise each queued call would wait out a
/// silent server in its turn.
const FAILURE_STANDS: Duration = Duration::from_millis(200);

pub(super) struct Servers {
    hosts: Vec<Config>,
    tls: MakeRustlsConnect,
    last_failure: Mutex<Option<(Instant, String)>>,
}

impl Servers {
    pub(super) fn new(url: &str) -> Result<Self> {
        let unusable = |cause: String| Error::Unusable(format!("cannot use the database URL: {cause}"));
        let (mut hosts, trust) = url::parse(url).map_err(unusable)?;
        for config in &mut hosts {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            config.tcp_user_timeout(config.get_tcp_user_timeout().copied().unwrap_or(Duration::from_secs(10)));
            config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
            if config.get_application_name().is_none() {
                config.application_name("hongyan");
            }
        }
        Ok(Self { hosts, tls: tls::connector(&trust).map_err(unusable)?, last_failure: Mutex::default() })
    }

    /// The error tells what each host said, in order.
    pub(super) fn connect(&self) -> Result<Postgres> {
        if let Some((_, causes)) = self.last_failure.lock().as_ref().filter(|(at, _)| at.elapsed() < FAILURE_STANDS) {
            return Err(Error::Unreachable(causes.as_str().into()));
        }
        let mut causes = Vec::new();
        for config in &self.hosts {
            match Postgres::connect(config, self.tls.clone()) {
                Ok(driver) => {
                    *self.last_failure.lock() = None;
                    return Ok(driver);
                }
                Err(Error::Unreachable(cause)) => causes.push(cause.to_string()),
                Err(other) => causes.push(other.to_string()),
            }
        }
        let causes = causes.join("; next host: ");
        *self.last_failure.lock() = Some((Instant::now(), causes.clone()));
        Err(Error::Unreachable(causes.into()))
    }
}
