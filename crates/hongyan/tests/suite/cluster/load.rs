//! Senders that retry as a client must, and the check that what they were told is what is stored.

use std::time::Duration;

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::harness::*;

const SENDERS_EACH: usize = 4;

/// Sends to Bob, with the text as the `client_id`, until it is acked. Returns the seq.
pub(super) async fn send_until_acked(alice: &Api, text: &str) -> i64 {
    let mut seq = None;
    eventually("the send is acked", async || {
        match alice.call("messages.send", json!({"to": "bob", "client_id": text, "text": text})).await {
            Ok(ack) => seq = ack["seq"].as_i64(),
            Err(error) => assert_has!(error, {"code": "unavailable", "retryable": true}),
        }
        seq.is_some()
    })
    .await;
    seq.unwrap()
}

/// Keeps `senders` sending to Bob before, during and after `fault`, and asserts that the chat then holds exactly
/// what was acked, at the seqs that were acked.
pub(super) async fn loses_nothing(senders: &[Api], bob: &Api, chat: &Value, fault: impl Future<Output = ()>) {
    let before = items(&bob.history(chat).await).len();
    let done = &CancellationToken::new();
    let sending = senders.iter().cycle().take(senders.len() * SENDERS_EACH).map(|alice| async move {
        let mut acked = Vec::new();
        while !done.is_cancelled() {
            let text = rand::random::<u64>().to_string();
            acked.push((send_until_acked(alice, &text).await, text));
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        acked
    });
    let disturbing = async {
        grows(bob, chat).await;
        fault.await;
        grows(bob, chat).await;
        done.cancel();
    };
    let mut acked = tokio::join!(join_all(sending), disturbing).0.concat();
    acked.sort();

    let history = bob.history(chat).await;
    assert_eq!(each(&history, "seq"), json!(Vec::from_iter(1..=before + acked.len())));
    for ((seq, text), stored) in acked.iter().zip(&items(&history)[before..]) {
        assert_has!(stored, {"seq": seq, "text": text});
    }
}

async fn grows(bob: &Api, chat: &Value) {
    let mut goal = None;
    eventually("the chat grows", async || {
        let Ok(row) = bob.call("conversations.get", json!({"conversation": chat})).await else { return false };
        let head = row["head"].as_i64().unwrap();
        head >= *goal.get_or_insert(head + 50)
    })
    .await;
}

/// Asserts that a socket got every event in `seqs`, in order.
pub(super) async fn hears_in_order(device: &mut Device, seqs: std::ops::RangeInclusive<i64>) {
    for seq in seqs.clone() {
        assert_eq!(device.until("event", |event| event["seq"].as_i64() >= Some(*seqs.start())).await["seq"], seq);
    }
}
