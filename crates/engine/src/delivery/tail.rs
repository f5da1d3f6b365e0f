//! How notices reach every node of a cluster.
//!
//! A write stores its notices in its own transaction, and each node, the writer's included, reads them back in order.
//! The bus only rings a bell to say that there is something to read. So delivery has one path, and a bus that is down
//! or drops messages changes nothing but the latency.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use hongyan_protocol::events::EventType;
use hongyan_store::{Connection, Json, Position, Result, Tx};
use tokio::sync::oneshot;

use super::{Bus, Hub, Notice};
use crate::Engine;

const POLL: Duration = Duration::from_secs(1);
/// A node that could not read for this long gives up its place and closes its sockets.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Tail {
    bell: flume::Sender<()>,
    rung: flume::Receiver<()>,
    bus: Option<Arc<Bus>>,
}

impl Tail {
    /// How long a notice must be kept, with a wide margin, for a node that has not given up its place.
    pub(crate) const KEEP: Duration = PATIENCE.saturating_mul(3);

    pub(crate) fn new(bus: Option<Bus>) -> Self {
        let (bell, rung) = flume::bounded(1);
        Self { bell, rung, bus: bus.map(Arc::new) }
    }

    /// The key is drawn while the write holds its locks, so it orders the notices of one conversation.
    ///
    /// A row is stored even with no notices. That makes every commit wait for the synchronous standby, so the ack of a
    /// duplicate also vouches for the first copy.
    pub(crate) fn record(tx: &mut Tx<'_>, notices: &[Notice]) -> Result<()> {
        tx.execute("INSERT INTO notices (stamp, batch) VALUES ($1, $2)", (tx.stamp(), Json(notices))).map(drop)
    }

    pub(crate) fn ring_everywhere(&self) {
        let _ = self.bell.try_send(());
        if let Some(bus) = &self.bus {
            bus.ring();
        }
    }

    /// Delivers notices until the engine stops. Returns after the first attempt to find a place.
    pub(crate) async fn follow(&self, engine: &Engine) {
        if let Some(bus) = self.bus.clone() {
            let bell = self.bell.clone();
            engine.spawn(async move { bus.run(|| _ = bell.try_send(())).await });
        }
        let (engine, rung) = (engine.clone(), self.rung.clone());
        let (tried, first_try) = oneshot::channel();
        let follow = move || {
            let mut follower = Follower { connection: engine.store.connection(), place: None };
            follower.step(&engine.hub);
            let _ = tried.send(());
            while !engine.is_stopped() {
                let _ = rung.recv_timeout(POLL);
                follower.step(&engine.hub);
            }
        };
        std::thread::Builder::new().name("tail".into()).spawn(follow).expect("a thread can be started");
        let _ = first_try.await;
    }
}

struct Follower {
    connection: Connection,
    /// The hub is open exactly while there is one.
    place: Option<Place>,
}

struct Place {
    epoch: String,
    position: Position,
    /// Wall time, which unlike a monotonic clock also counts a suspended machine's absence.
    taken_at: SystemTime,
}

impl Place {
    fn is_fresh(&self) -> bool {
        self.taken_at.elapsed().is_ok_and(|age| age < PATIENCE)
    }
}

impl Follower {
    fn step(&mut self, hub: &Hub) {
        match self.read() {
            Ok((place, Some(notices))) => {
                self.place = Some(place);
                drop(hub.deliver(notices));
            }
            // Notices may have been missed. Sockets that sign in from here on are promised only later ones.
            Ok((place, None)) => {
                self.place = Some(place);
                hub.shut();
                hub.open();
            }
            Err(error) => {
                tracing::warn!(%error, "cannot read what has been committed");
                let is_lasting = matches!(error, hongyan_store::Error::Unusable(_));
                if self.place.take_if(|place| is_lasting || !place.is_fresh()).is_some() {
                    hub.shut();
                }
            }
        }
    }

    /// The present place, and the notices since the last one if they can all still be had and understood.
    fn read(&mut self) -> Result<(Place, Option<Vec<Notice>>)> {
        const SINCE: &str = "SELECT key, batch FROM notices WHERE stamp >= $1 OR stamp = ANY($2)";
        let taken_at = SystemTime::now();
        self.connection.read(|tx| {
            let place = Place { epoch: tx.epoch().to_owned(), position: tx.position()?, taken_at };
            let Some(last) = self.place.as_ref().filter(|last| last.epoch == place.epoch && last.is_fresh()) else {
                return Ok((place, None));
            };
            let mut batches: Vec<(i64, String)> = tx.all(SINCE, (last.position.next, &last.position.pending))?;
            // With ORDER BY, the planner may walk the whole table in key order.
            batches.sort_unstable_by_key(|(key, _)| *key);
            let notices = decode(&batches);
            if notices.is_none() {
                tracing::warn!("a notice comes from another release: closing the sockets, so that they sync");
            }
            Ok((place, notices))
        })
    }
}

/// During a rolling upgrade, a later release may write what this one has no name for.
fn decode(batches: &[(i64, String)]) -> Option<Vec<Notice>> {
    let mut notices = Vec::new();
    for (_, batch) in batches {
        notices.extend(serde_json::from_str::<Vec<Notice>>(batch).ok()?);
    }
    let is_foreign =
        |notice: &Notice| matches!(notice, Notice::Event { event, .. } if event.kind == EventType::Unknown);
    (!notices.iter().any(is_foreign)).then_some(notices)
}
