use std::sync::{Arc, Weak};

use hongyan_testbed::{Nats, Postgres};
use tokio::sync::Mutex;

/// One PostgreSQL and one NATS, shared by the tests that run at one time. They end with the last of those.
pub(super) struct Services {
    pub(super) postgres: Postgres,
    pub(super) nats: Nats,
}

impl Services {
    pub(super) async fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Services>> = Mutex::const_new(Weak::new());
        let mut running = RUNNING.lock().await;
        if let Some(services) = running.upgrade() {
            return services;
        }
        let postgres = Postgres::builder().setting("max_connections", "1000").start().await.unwrap();
        let services = Arc::new(Self { postgres, nats: Nats::start().await.unwrap() });
        *running = Arc::downgrade(&services);
        services
    }
}
