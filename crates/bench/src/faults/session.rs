//! One signed-in socket, on which a failure is either [`Lost`], as faults will cause, or the end of the run.

use std::{error, fmt, time::Duration};

use anyhow::Result;
use futures_util::FutureExt;
use hongyan_client::{Error, Push, Pushes, Socket};
use hongyan_protocol::{
    Method,
    socket::{CloseCode, Connect},
};
use tokio::{task::unconstrained, time::timeout};

pub(super) struct Session {
    socket: Socket,
    pushes: Pushes,
    /// How long it waits for an answer.
    patience: Duration,
}

/// The call may or may not have run. A device answers this by trying again, on a new socket.
#[derive(Debug)]
pub(super) struct Lost;

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the server is unavailable, or did not answer in time")
    }
}

impl error::Error for Lost {}

impl Session {
    pub(super) async fn open(url: &str, token: &str, device: &str, patience: Duration) -> Result<Self> {
        let (socket, pushes) = timeout(patience, Socket::open(url)).await.map_err(|_| Lost)?.map_err(|_| Lost)?;
        let session = Self { socket, pushes, patience };
        session.call(&Connect { token: token.to_owned(), device: device.into(), ..Default::default() }).await?;
        Ok(session)
    }

    pub(super) async fn call<M: Method>(&self, params: &M) -> Result<M::Output> {
        self.try_call(params).await?.map_err(|refusal| classify(refusal.into()).context(M::NAME))
    }

    /// Leaves a refusal to the caller. The call takes its place in the socket's order when it is first polled.
    pub(super) async fn try_call<M: Method>(&self, params: &M) -> Result<Result<M::Output, hongyan_protocol::Error>> {
        // Made to yield by tokio's budget, a call could be overtaken by a later one.
        match timeout(self.patience, unconstrained(self.socket.call(params))).await.map_err(|_| Lost)? {
            Ok(output) => Ok(Ok(output)),
            Err(Error::Refused(refusal)) => Ok(Err(refusal)),
            Err(error) => Err(classify(error).context(M::NAME)),
        }
    }

    /// Safe to cancel.
    pub(super) async fn next_push(&mut self) -> Result<Push> {
        self.pushes.next().await.map_err(classify)
    }

    /// A push that has arrived already.
    pub(super) fn waiting_push(&mut self) -> Result<Option<Push>> {
        unconstrained(self.next_push()).now_or_never().transpose()
    }
}

fn classify(error: Error) -> anyhow::Error {
    match &error {
        Error::Refused(refusal) if refusal.retryable => Lost.into(),
        // No fault is a reason to send a device for a new token, or to stop it.
        Error::Closed(code) if code.is_none_or(|code| code.0 < CloseCode::TOKEN_EXPIRED.0) => Lost.into(),
        _ => error.into(),
    }
}
