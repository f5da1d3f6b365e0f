//! `hongyan serve`.

use std::{
    io::{self, IsTerminal},
    pin::pin,
    time::Duration,
};

use anyhow::{Result, anyhow};
use futures_util::future::maybe_done;
use hongyan_engine::{Bus, Engine, Options};
use tracing_subscriber::{filter::Targets, prelude::*};

use super::welcome;
use crate::{
    config::Config,
    server::{self, Listeners},
};

/// Connections wait this long for the store. If it is later still, they are told so.
const QUICK_START: Duration = Duration::from_secs(3);

pub(super) async fn run(config: Config) -> Result<()> {
    config.check()?;
    start_log(config.log);
    raise_open_files();
    let stop = stop_signal()?;
    let _lock = config.database.is_none().then(|| config.lock_data()).transpose()?;
    let listeners = Listeners::bind(config.listen, config.listen_tcp)?;
    let address = listeners.http.local_addr()?;
    let bus = match &config.nats {
        Some(urls) => Some(Bus::nats(urls).await.map_err(|error| anyhow!("cannot use the NATS URL: {error}"))?),
        None => None,
    };
    let heartbeat = Duration::from_secs(config.heartbeat_seconds);
    let engine = Engine::new(config.store()?, Options { heartbeat, bus, ..Options::default() });

    let mut start = pin!(maybe_done(engine.start(config.keys())));
    let _ = tokio::time::timeout(QUICK_START, start.as_mut()).await;
    welcome::print_addresses(&listeners)?;
    let started = async {
        start.as_mut().await;
        let secrets = start.take_output().expect("it has just ended").map_err(|error| anyhow!(error))?;
        welcome::print_first_steps(address, &secrets);
        std::future::pending().await
    };
    tokio::select! {
        biased;
        failed = started => failed,
        () = server::serve(engine.clone(), listeners, stop) => Ok(()),
    }
}

/// Libraries are heard only when they warn: at `debug` they would log statements with their values.
fn start_log(level: tracing::Level) {
    let filter = Targets::new().with_default(level.min(tracing::Level::WARN)).with_target("hongyan", level);
    let format = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    tracing_subscriber::registry().with(format.with_ansi(io::stderr().is_terminal())).with(filter).init();
}

/// Each socket is an open file, and the usual soft limit is 1,024.
fn raise_open_files() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

/// SIGTERM or Ctrl-C. It is caught from this call on.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        tracing::info!("stopping");
    })
}
