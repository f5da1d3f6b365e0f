use std::{net::SocketAddr, process::Command};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, TryStreamExt, future::try_join_all, stream};
use hongyan_testbed::Process;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use super::{Incoming, Link, Target};
use crate::{
    load::{relay::LISTENING, stamp::Stamp},
    server::SET_UP_CALLS,
};

pub(crate) struct Relay {
    process: Process,
    address: SocketAddr,
}

impl Relay {
    pub(crate) async fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("relay");
        let mut process = Process::spawn(command)?;
        let address = process.line_after(LISTENING).await?.parse()?;
        Ok(Self { process, address })
    }

    async fn join(&self, room: usize) -> Result<RelayLink> {
        let mut stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        stream.write_u32(room.try_into()?).await?;
        stream.read_u8().await?;
        Ok(RelayLink(Framed::new(stream, LengthDelimitedCodec::new())))
    }
}

impl Target for Relay {
    type Link = RelayLink;

    fn processes(&self) -> Vec<u32> {
        vec![self.process.pid()]
    }

    async fn pairs(&self, count: usize) -> Result<Vec<Vec<RelayLink>>> {
        let pair = |room| try_join_all([self.join(room), self.join(room)]);
        stream::iter(0..count).map(pair).buffered(SET_UP_CALLS).try_collect().await
    }

    async fn room(&self, members: usize) -> Result<Vec<RelayLink>> {
        stream::iter(0..members).map(|_| self.join(0)).buffered(SET_UP_CALLS).try_collect().await
    }
}

/// A message is its bare text, and a receipt is an empty frame.
pub(crate) struct RelayLink(Framed<TcpStream, LengthDelimitedCodec>);

impl Link for RelayLink {
    const ACKS: bool = false;

    async fn send(&mut self, stamp: Stamp) -> Result<()> {
        Ok(self.0.send(Bytes::copy_from_slice(&stamp.text())).await?)
    }

    async fn confirm(&mut self) -> Result<()> {
        Ok(self.0.send(Bytes::new()).await?)
    }

    async fn next(&mut self) -> Result<Incoming> {
        let frame = self.0.next().await.context("the relay closed a connection")??;
        Ok(if frame.is_empty() { Incoming::Receipt } else { Incoming::Message(Stamp::parse(&frame)?) })
    }
}
