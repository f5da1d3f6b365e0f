use std::{
    net::{Ipv4Addr, SocketAddr},
    pin::pin,
};

use anyhow::Result;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

/// Forwards TCP connections, and breaks them on demand. It runs on the runtime that started it.
pub struct Proxy {
    address: SocketAddr,
    route: watch::Sender<Route>,
}

#[derive(Clone, Copy)]
struct Route {
    target: SocketAddr,
    black_hole: bool,
    /// A connection lives only until the next cut.
    cuts: u64,
}

impl Proxy {
    pub async fn start(target: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let (route, watched) = watch::channel(Route { target, black_hole: false, cuts: 0 });
        tokio::spawn(accept(listener, watched));
        Ok(Self { address, route })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes the present connections, and loses whatever is in transit. New ones work.
    pub fn cut(&self) {
        self.route.send_modify(|route| route.cuts += 1);
    }

    /// Forwards nothing and closes nothing, on present and new connections, as a partition does.
    pub fn black_hole(&self) {
        self.route.send_modify(|route| route.black_hole = true);
    }

    /// Ends a black hole. What was held up arrives late, unless it was [`cut`](Self::cut).
    pub fn restore(&self) {
        self.route.send_modify(|route| route.black_hole = false);
    }

    /// Sends new connections elsewhere. The present ones stay until they are [`cut`](Self::cut).
    pub fn retarget(&self, target: SocketAddr) {
        self.route.send_modify(|route| route.target = target);
    }
}

async fn accept(listener: TcpListener, mut route: watch::Receiver<Route>) {
    loop {
        tokio::select! {
            Ok((client, _)) = listener.accept() => {
                let accepted_on = *route.borrow();
                tokio::spawn(forward(client, accepted_on, route.clone()));
            }
            changed = route.changed() => if changed.is_err() {
                return;
            }
        }
    }
}

async fn forward(mut client: TcpStream, accepted_on: Route, mut route: watch::Receiver<Route>) {
    let mut copy = pin!(async {
        let mut server = TcpStream::connect(accepted_on.target).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut server).await
    });
    loop {
        let Route { black_hole, cuts, .. } = *route.borrow_and_update();
        if cuts != accepted_on.cuts {
            return;
        }
        tokio::select! {
            biased;
            changed = route.changed() => if changed.is_err() {
                return;
            },
            _ = &mut copy, if !black_hole => return,
        }
    }
}
