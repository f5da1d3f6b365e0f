use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use futures_util::{SinkExt, StreamExt, stream::SplitSink};
use hongyan_protocol::{Method, limits, socket::CloseCode};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::{
    net::TcpStream,
    sync::{mpsc, oneshot},
};
use tokio_websockets::{ClientBuilder, MaybeTlsStream, Message, WebSocketStream};

use crate::{Error, Push};

/// Pushes that may wait unread before the socket ends as too slow.
const UNREAD_PUSHES: usize = 65_536;

/// Calls methods over a WebSocket. The first call must be `connect`. The socket closes when its last clone is dropped.
#[derive(Clone)]
pub struct Socket {
    calls: mpsc::Sender<Call>,
    shared: Arc<Shared>,
}

/// The notifications of one [`Socket`]. Drop it to ignore them.
pub struct Pushes {
    queue: mpsc::Receiver<Push>,
    shared: Arc<Shared>,
}

impl Socket {
    /// `url` is the server's address, such as `http://127.0.0.1:8420`.
    pub async fn open(url: &str) -> Result<(Self, Pushes), Error> {
        let url = format!("{}/v1/ws", url.trim_end_matches('/').replacen("http", "ws", 1));
        let builder = ClientBuilder::new().uri(&url).map_err(Error::transport)?;
        let (stream, _) = builder.connect().await.map_err(Error::transport)?;
        if let MaybeTlsStream::Plain(tcp) = stream.get_ref() {
            tcp.set_nodelay(true).map_err(Error::transport)?;
        }
        let (calls, waiting_calls) = mpsc::channel(limits::CALLS_IN_FLIGHT);
        let (pushes, queue) = mpsc::channel(UNREAD_PUSHES);
        let shared = Arc::new(Shared::default());
        tokio::spawn(drive(stream, waiting_calls, pushes, shared.clone()));
        Ok((Self { calls, shared: shared.clone() }, Pushes { queue, shared }))
    }

    /// Calls a method. Calls are written in the order in which their futures are first polled, so several sends may
    /// be in flight and still be stored in order.
    pub async fn call<M: Method>(&self, params: &M) -> Result<M::Output, Error> {
        let id = self.shared.next_id.fetch_add(1, Ordering::Relaxed);
        let request = Request { jsonrpc: "2.0", id, method: M::NAME, params };
        let frame = serde_json::to_string(&request).map_err(Error::transport)?;
        let (reply, answer) = oneshot::channel();
        self.calls.send(Call { id, frame, reply }).await.map_err(|_| self.shared.closed())?;
        let result = answer.await.map_err(|_| self.shared.closed())??;
        serde_json::from_str(result.get()).map_err(Error::transport)
    }
}

impl Pushes {
    /// The next notification, or [`Error::Closed`] after the last. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Push, Error> {
        self.queue.recv().await.ok_or_else(|| self.shared.closed())
    }
}

#[derive(Default)]
struct Shared {
    next_id: AtomicU64,
    close_code: OnceLock<CloseCode>,
}

impl Shared {
    fn closed(&self) -> Error {
        Error::Closed(self.close_code.get().copied())
    }
}

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;
type Reply = oneshot::Sender<Result<Box<RawValue>, hongyan_protocol::Error>>;
type Pending = std::sync::Mutex<HashMap<u64, Reply>>;

struct Call {
    id: u64,
    frame: String,
    reply: Reply,
}

#[derive(Serialize)]
struct Request<'a, M> {
    jsonrpc: &'static str,
    id: u64,
    method: &'static str,
    params: &'a M,
}

#[derive(Deserialize)]
struct Frame<'a> {
    id: Option<u64>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<RpcError>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct RpcError {
    data: hongyan_protocol::Error,
}

/// Reads and writes side by side, so that a full send buffer never stops the reading that would empty it.
async fn drive(stream: Stream, mut calls: mpsc::Receiver<Call>, pushes: mpsc::Sender<Push>, shared: Arc<Shared>) {
    let (sink, mut frames) = stream.split();
    let pending = Pending::default();
    let read = async {
        while let Some(Ok(message)) = frames.next().await {
            let close_code = match message.as_text() {
                Some(text) => receive(text, &pending, &pushes).err(),
                None => message.as_close().map(|(code, _)| CloseCode(code.into())),
            };
            if let Some(code) = close_code {
                return shared.close_code.set(code).unwrap_or(());
            }
        }
    };
    let write = async {
        // After a failed write, the server's close frame may still be waiting to be read.
        if write(sink, &mut calls, &pending).await.is_err() {
            std::future::pending().await
        }
    };
    tokio::select! {
        biased;
        () = write => {}
        () = read => {}
    }
}

async fn write(
    mut sink: SplitSink<Stream, Message>,
    calls: &mut mpsc::Receiver<Call>,
    pending: &Pending,
) -> Result<(), tokio_websockets::Error> {
    while let Some(call) = calls.recv().await {
        pending.lock().expect("no holder panics").insert(call.id, call.reply);
        sink.feed(Message::text(call.frame)).await?;
        if calls.is_empty() {
            sink.flush().await?;
        }
    }
    sink.send(Message::close(Some(tokio_websockets::CloseCode::NORMAL_CLOSURE), "")).await
}

fn receive(text: &str, pending: &Pending, pushes: &mpsc::Sender<Push>) -> Result<(), CloseCode> {
    let frame: Frame = serde_json::from_str(text).map_err(|_| CloseCode::BAD_FRAME)?;
    if let (Some(name), Some(params)) = (frame.method, frame.params) {
        let push = Push::parse(name, params).map_err(|_| CloseCode::BAD_FRAME)?;
        return match push.map(|push| pushes.try_send(push)) {
            Some(Err(mpsc::error::TrySendError::Full(_))) => Err(CloseCode::TOO_SLOW),
            _ => Ok(()),
        };
    }
    let answer = match (frame.result, frame.error) {
        (Some(result), _) => Ok(result.to_owned()),
        (None, Some(error)) => Err(error.data),
        (None, None) => return Err(CloseCode::BAD_FRAME),
    };
    if let Some(reply) = frame.id.and_then(|id| pending.lock().expect("no holder panics").remove(&id)) {
        let _ = reply.send(answer);
    }
    Ok(())
}
