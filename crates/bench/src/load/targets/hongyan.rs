use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt, TryStreamExt, future::try_join_all, stream};
use hongyan_client::Http;
use hongyan_protocol::{Id, Seq, groups::CreateGroup, socket::Connect};
use hongyan_testbed::{Nats, Node, Postgres};
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio_websockets::{ClientBuilder, Message, WebSocketStream};

use super::{Incoming, Link, Target};
use crate::{
    load::stamp::Stamp,
    server::{self, Launcher, SET_UP_CALLS},
};

pub(crate) struct Hongyan {
    nodes: Vec<Node>,
    backend: Http,
    store: Store,
}

enum Store {
    Embedded { _data: TempDir },
    Cluster(Box<(Postgres, Nats)>),
}

impl Hongyan {
    pub(crate) async fn embedded(launcher: &Launcher) -> Result<Self> {
        let data = TempDir::new()?;
        let node = launcher.embedded(data.path()).await?;
        let backend = launcher.backend(&node)?;
        server::lift_send_rate(&backend).await?;
        Ok(Self { nodes: vec![node], backend, store: Store::Embedded { _data: data } })
    }

    pub(crate) async fn cluster(launcher: &Launcher) -> Result<Self> {
        let (postgres, nats) = tokio::try_join!(Postgres::start(), Nats::start())?;
        let database = postgres.create_database("hongyan").await?;
        let first = launcher.clustered(&database, &nats.url()).await?;
        let backend = launcher.backend(&first)?;
        server::lift_send_rate(&backend).await?;
        let second = launcher.clustered(&database, &nats.url()).await?;
        Ok(Self { nodes: vec![first, second], backend, store: Store::Cluster(Box::new((postgres, nats))) })
    }

    /// Neighbours, and so the two ends of a pair, are on different nodes.
    fn node_of(&self, user: usize) -> &Node {
        &self.nodes[user % self.nodes.len()]
    }
}

impl Target for Hongyan {
    type Link = HongyanLink;

    fn processes(&self) -> Vec<u32> {
        let mut pids: Vec<_> = self.nodes.iter().map(|node| node.pid()).collect();
        if let Store::Cluster(services) = &self.store {
            pids.extend([services.0.pid(), services.1.pid()]);
        }
        pids
    }

    async fn pairs(&self, count: usize) -> Result<Vec<Vec<HongyanLink>>> {
        let (users, tokens) = server::enrol(&self.backend, 2 * count).await?;
        let open = |user: usize| {
            HongyanLink::open(self.node_of(user), &users[user], &tokens[user], format!(r#""to":"{}""#, users[user ^ 1]))
        };
        // Each node has half of the senders.
        let pair = |pair: usize| try_join_all([open(2 * pair + pair % 2), open(2 * pair + 1 - pair % 2)]);
        stream::iter(0..count).map(pair).buffered(SET_UP_CALLS).try_collect().await
    }

    async fn room(&self, members: usize) -> Result<Vec<HongyanLink>> {
        let (users, tokens) = server::enrol(&self.backend, members).await?;
        let group =
            CreateGroup { name: "Room".into(), members: Some(users.iter().cloned().collect()), ..Default::default() };
        let address = format!(r#""conversation":"{}""#, self.backend.call(&group).await?.id);
        let open = |user: usize| HongyanLink::open(self.node_of(user), &users[user], &tokens[user], address.clone());
        stream::iter(0..members).map(open).buffered(SET_UP_CALLS).try_collect().await
    }
}

/// Drives the WebSocket itself, since the typed client's channels and owned values would take CPU from the server.
pub(crate) struct HongyanLink {
    socket: WebSocketStream<TcpStream>,
    user: Id,
    /// The JSON field that says where its messages go.
    address: String,
    /// The frame of the message that `next` has just returned.
    latest: Option<Message>,
    peer_delivered: Seq,
}

/// A send's id is its number, from 0. Other calls have negative ids.
#[derive(Deserialize)]
struct Frame<'a> {
    id: Option<i64>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    method: Option<&'a str>,
    #[serde(borrow, default)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    conversation: &'a str,
    seq: Seq,
    user: &'a str,
    delivered: Seq,
}

impl HongyanLink {
    async fn open(node: &Node, user: &Id, token: &str, address: String) -> Result<Self> {
        let stream = TcpStream::connect(node.address()).await?;
        stream.set_nodelay(true)?;
        let builder = ClientBuilder::new().uri(&format!("ws://{}/v1/ws", node.address()))?;
        let (socket, _) = builder.connect_on(stream).await?;
        let mut link = Self { socket, user: user.clone(), address, latest: None, peer_delivered: 0 };

        let params = Connect { token: token.to_owned(), device: "bench".into(), ..Default::default() };
        link.write(json!({"jsonrpc": "2.0", "id": -1, "method": "connect", "params": params}).to_string()).await?;
        while parse(&link.read().await?)?.id.is_none() {}
        Ok(link)
    }

    async fn write(&mut self, frame: String) -> Result<()> {
        Ok(self.socket.send(Message::text(frame)).await?)
    }

    async fn read(&mut self) -> Result<Message> {
        loop {
            let message = self.socket.next().await.context("the server dropped a connection")??;
            if message.is_text() {
                return Ok(message);
            }
            if let Some((code, reason)) = message.as_close() {
                bail!("the server closed a connection with {}: {reason}", u16::from(code));
            }
        }
    }
}

impl Link for HongyanLink {
    const ACKS: bool = true;

    async fn send(&mut self, stamp: Stamp) -> Result<()> {
        let (number, address, text) = (stamp.number, &self.address, stamp.text());
        let text = str::from_utf8(&text)?;
        // As long and as scattered as the UUID that a real client sends: ids that count up would flatter the index.
        let client_id: u128 = rand::random();
        self.write(format!(
            r#"{{"jsonrpc":"2.0","id":{number},"method":"messages.send","params":{{{address},"client_id":"{client_id:032x}","text":"{text}"}}}}"#
        ))
        .await
    }

    async fn confirm(&mut self) -> Result<()> {
        let event = self.latest.take().context("there is no message to confirm")?;
        let Params { conversation, seq, .. } = parse(&event)?.params;
        self.write(format!(
            r#"{{"jsonrpc":"2.0","id":-{seq},"method":"conversations.mark_delivered","params":{{"conversation":"{conversation}","seq":{seq}}}}}"#
        ))
        .await
    }

    async fn next(&mut self) -> Result<Incoming> {
        // It shares the read buffer, which can't be reused while it lives.
        self.latest = None;
        loop {
            let message = self.read().await?;
            if let Some(text) = new_message_text(message.as_payload()) {
                let stamp = Stamp::parse(text)?;
                self.latest = Some(message);
                return Ok(Incoming::Message(stamp));
            }
            let Frame { id, method, params, .. } = parse(&message)?;
            if id.is_some_and(|id| id >= 0) {
                return Ok(Incoming::Ack);
            }
            if method == Some("receipt") && params.user != &*self.user && params.delivered > self.peer_delivered {
                self.peer_delivered = params.delivered;
                return Ok(Incoming::Receipt);
            }
        }
    }
}

fn parse(message: &Message) -> Result<Frame<'_>> {
    let frame: Frame = serde_json::from_str(message.as_text().context("a frame is not text")?)?;
    ensure!(frame.error.is_none(), "the server refused a call: {}", frame.error.map_or("", RawValue::get));
    Ok(frame)
}

/// In a `message.created` event, the bytes from its text on. Nearly every frame is one, so it is searched, not parsed.
fn new_message_text(frame: &[u8]) -> Option<&[u8]> {
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| [r#""message.created""#, r#""text":""#].map(Finder::new));
    let [created, text] = &*FINDERS;
    created.find(frame)?;
    Some(&frame[text.find(frame)? + text.needle().len()..])
}
