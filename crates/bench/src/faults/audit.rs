//! Reading what the servers hold once the run is over. Nothing is broken by then, so any failure is final.

use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use hongyan_client::Http;

use super::{
    cast::{Cast, Conversation},
    history::{Log, State},
    mirror::{Mirror, advance, events_after},
    session::Session,
};

const AT_ONCE: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) async fn logs(backend: &Http, cast: &Cast) -> Result<Vec<Log>> {
    let logs = stream::iter(&cast.chats).map(|chat| log(backend, cast, chat));
    logs.buffered(AT_ONCE).try_collect().await.context("cannot read the logs")
}

/// A new device for each user, on each node in turn.
pub(super) async fn fresh_devices(urls: &[String], cast: &Cast) -> Result<Vec<State>> {
    let devices = stream::iter(cast.tokens.iter().zip(urls.iter().cycle()));
    let states = devices.map(|(token, url)| fresh_device(url, token, cast));
    states.buffered(AT_ONCE).try_collect().await.context("a fresh device cannot sync")
}

async fn log(backend: &Http, cast: &Cast, chat: &Conversation) -> Result<Log> {
    let (mut events, mut after) = (Vec::new(), 0);
    loop {
        let page = backend.call(&events_after(&chat.id, after)).await?;
        events.extend(page.events.iter().map(|event| (event.seq, cast.entry(event))));
        after = advance(after, &page)?;
        if after >= page.head {
            return Ok(Log { founders: chat.founders.iter().copied().collect(), events });
        }
    }
}

async fn fresh_device(url: &str, token: &str, cast: &Cast) -> Result<State> {
    let session = Session::open(url, token, "fresh", PATIENCE).await?;
    let mut mirror = Mirror::default();
    mirror.sync(&session, cast).await?;
    mirror.catch_up(&session, cast).await?;
    mirror.into_state()
}
