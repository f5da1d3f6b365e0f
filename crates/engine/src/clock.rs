use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::{Duration, SystemTime},
};

use hongyan_protocol::Millis;

/// The system's time, which a test can move forward. Clones move together.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    ahead_ms: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Millis {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        since_1970.as_millis() as Millis + self.ahead_ms.load(Ordering::Relaxed)
    }

    pub fn advance(&self, by: Duration) {
        self.ahead_ms.fetch_add(by.as_millis() as Millis, Ordering::Relaxed);
    }

    /// How long it is until `time`, or zero if that has passed.
    pub fn until(&self, time: Millis) -> Duration {
        Duration::from_millis(u64::try_from(time - self.now()).unwrap_or(0))
    }
}
