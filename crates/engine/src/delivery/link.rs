//! One signed-in socket, as the hub sees it.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use hongyan_protocol::{Id, Notification, limits, socket::CloseCode, tokens::Platform};
use parking_lot::Mutex;
use serde::Serialize;

use crate::access::{Grant, UserKey};

pub(crate) struct Link {
    /// Unique on this node.
    pub(super) id: u64,
    pub(crate) user: UserKey,
    pub(crate) device: Id,
    pub(crate) platform: Platform,
    /// What its latest token allows.
    pub(crate) grant: Mutex<Grant>,
    tenure: Mutex<Tenure>,
    outbox: Mutex<Outbox>,
}

/// An eviction closes only the sockets that signed in before it, and its notice may come on either side of their answer.
#[derive(Default)]
struct Tenure {
    signed_in_at: Option<i64>,
    evicted_at: Option<(i64, CloseCode)>,
}

/// What a socket must do next.
pub enum Outgoing {
    Frames(Vec<Bytes>),
    Close(CloseCode),
}

#[derive(Default)]
struct Outbox {
    frames: Vec<Bytes>,
    bytes: usize,
    close: Option<CloseCode>,
    waker: Option<Waker>,
}

/// Sockets that have news. They are woken when this is dropped, once each, however many frames they got.
#[derive(Default)]
pub(crate) struct Wakeups(Vec<Waker>);

impl Drop for Wakeups {
    fn drop(&mut self) {
        self.0.drain(..).for_each(Waker::wake);
    }
}

impl Link {
    pub(crate) fn new(user: UserKey, device: Id, platform: Platform, grant: Grant) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, grant) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), Mutex::new(grant));
        Self { id, user, device, platform, grant, tenure: Mutex::default(), outbox: Mutex::default() }
    }

    /// Records the user's generation at the sign-in.
    pub(super) fn sign_in(&self, generation: i64, wakeups: &mut Wakeups) {
        self.tenure.lock().signed_in_at = Some(generation);
        self.close_if_evicted(wakeups);
    }

    pub(super) fn evict(&self, generation: i64, code: CloseCode, wakeups: &mut Wakeups) {
        self.tenure.lock().evicted_at = Some((generation, code));
        self.close_if_evicted(wakeups);
    }

    fn close_if_evicted(&self, wakeups: &mut Wakeups) {
        if let Tenure { signed_in_at: Some(signed_in), evicted_at: Some((evicted, code)) } = *self.tenure.lock()
            && signed_in < evicted
        {
            self.close(code, wakeups);
        }
    }

    /// Queues a frame. A socket that has no room for it is closed, so that it never misses one unawares.
    pub(crate) fn push(&self, frame: &Bytes, wakeups: &mut Wakeups) {
        let mut outbox = self.outbox.lock();
        if outbox.close.is_some() {
            return;
        }
        wakeups.0.extend(outbox.waker.take());
        outbox.bytes += frame.len();
        outbox.frames.push(frame.clone());
        if outbox.bytes > limits::QUEUED_BYTES {
            *outbox = Outbox { close: Some(CloseCode::TOO_SLOW), ..Outbox::default() };
        }
    }

    /// Closes the socket after the frames that are already queued. The first code given stands.
    pub(crate) fn close(&self, code: CloseCode, wakeups: &mut Wakeups) {
        let mut outbox = self.outbox.lock();
        outbox.close.get_or_insert(code);
        wakeups.0.extend(outbox.waker.take());
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.outbox.lock().close.is_some()
    }

    /// A socket that is not `writable` leaves its frames queued, where they count against its limit, and hears only
    /// that it is to close.
    pub(crate) fn poll(&self, cx: &Context<'_>, writable: bool) -> Poll<Outgoing> {
        let mut outbox = self.outbox.lock();
        if writable && !outbox.frames.is_empty() {
            outbox.bytes = 0;
            return Poll::Ready(Outgoing::Frames(std::mem::take(&mut outbox.frames)));
        }
        if let Some(code) = outbox.close {
            return Poll::Ready(Outgoing::Close(code));
        }
        outbox.waker.get_or_insert_with(|| cx.waker().clone());
        Poll::Pending
    }
}

/// Encodes a notification once, for any number of sockets.
pub fn notification<N: Notification>(params: &N) -> Bytes {
    #[derive(Serialize)]
    struct Frame<'a, N> {
        jsonrpc: &'static str,
        method: &'static str,
        params: &'a N,
    }
    let mut frame = Vec::with_capacity(512);
    serde_json::to_writer(&mut frame, &Frame { jsonrpc: "2.0", method: N::NAME, params }).expect("wire types encode");
    frame.into()
}
