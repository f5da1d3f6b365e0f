//! The limit on each user's sends. Each node counts for itself.

use foldhash::HashMap;
use hongyan_protocol::{Code, Millis};
use parking_lot::Mutex;

use crate::{access::UserKey, error::Reply};

const NANOS_IN_A_MILLI: i64 = 1_000_000;
/// A user may be this far ahead of their rate: ten seconds' worth is the burst.
const BURST_NANOS: i64 = 10_000_000_000;
const SWEEP_EVERY_MS: Millis = 10_000;

/// The generic cell rate algorithm. It holds only those who have sent in the last twenty seconds.
#[derive(Default)]
pub(crate) struct SendRates(Mutex<Debts>);

#[derive(Default)]
struct Debts {
    /// When each user's sends so far will have been paid for, in nanoseconds.
    paid_at: HashMap<UserKey, i64>,
    swept_at: Millis,
}

impl SendRates {
    /// Counts one send against `rate` a second, or says when to try again. A rate of 0 is no limit.
    pub(super) fn take(&self, user: UserKey, rate: u32, now: Millis) -> Reply<()> {
        if rate == 0 {
            return Ok(());
        }
        let (mut debts, now_nanos) = (self.0.lock(), now * NANOS_IN_A_MILLI);
        if now - debts.swept_at >= SWEEP_EVERY_MS {
            debts.paid_at.retain(|_, paid_at| *paid_at > now_nanos);
            debts.swept_at = now;
        }
        let paid_at = debts.paid_at.entry(user).or_default();
        let with_this = (*paid_at).max(now_nanos) + 1_000_000_000 / i64::from(rate);
        if let Ok(excess @ 1..) = u64::try_from(with_this - now_nanos - BURST_NANOS) {
            let error = Code::RateLimited.because(format!("the limit is {rate} messages a second"));
            return Err(error.retry_after(excess.div_ceil(NANOS_IN_A_MILLI.unsigned_abs())));
        }
        *paid_at = with_this;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_burst_is_ten_times_the_rate_and_the_wait_is_exact(rate in 1_u32..300, now in 1_i64 << 40..1 << 41) {
            let rates = SendRates::default();
            let take = |at| rates.take(UserKey { app: 1, id: "a".into() }, rate, at);
            prop_assert!((0..rate * 10).all(|_| take(now).is_ok()));
            let wait = take(now).unwrap_err().retry_after_ms.unwrap() as i64;
            prop_assert!(take(now + wait - 1).is_err());
            prop_assert!(take(now + wait).is_ok());
        }
    }
}
