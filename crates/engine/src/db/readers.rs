use std::panic::{AssertUnwindSafe, catch_unwind};

use hongyan_store::{Connection, Store, Tx};
use tokio::sync::oneshot;

use crate::error::{Failure, Reply, Result, internal, overloaded};

const QUEUED_READS: usize = 65_536;

type Read = Box<dyn FnOnce(&mut Connection) + Send>;

/// A pool of threads, each with a connection of its own.
pub(crate) struct Readers {
    queue: flume::Sender<Read>,
}

impl Readers {
    pub(crate) fn start(store: &Store) -> Self {
        let (queue, reads) = flume::bounded::<Read>(QUEUED_READS);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for _ in 0..cores.clamp(4, 12) {
            let (store, reads) = (store.clone(), reads.clone());
            super::spawn_thread("reader", move || {
                let mut connection = store.connection();
                for read in reads {
                    // A panic drops the reply, which fails that call and no other.
                    let _ = catch_unwind(AssertUnwindSafe(|| read(&mut connection)));
                }
            });
        }
        Self { queue }
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let (reply, answer) = oneshot::channel();
        let read = move |connection: &mut Connection| {
            if !reply.is_closed() {
                let _ = reply.send(connection.read(work).map_err(Failure::into_reply));
            }
        };
        self.queue.try_send(Box::new(read)).map_err(|_| overloaded())?;
        answer.await.map_err(|_| internal())?
    }
}
