//! A failover or a restore puts the nodes on another history, and devices must be told.

use hongyan_testbed::{Node, Postgres, Proxy, Shutdown, Signal};
use tempfile::NamedTempFile;

use super::{load::*, rig::*};
use crate::harness::*;

#[tokio::test]
async fn a_failover_to_a_synchronous_standby_loses_nothing() {
    let mut primary = Postgres::start().await.unwrap();
    let standby = primary.synchronous_standby().await.unwrap();
    // The standby comes first, so the nodes must pass it over until it is promoted.
    let url = format!("postgres://postgres@{},{}/{DB}", standby.address(), primary.address());
    let nodes = [node(&url).await, node(&url).await];
    let (alice, bob, chat) = pair(&nodes[0], &nodes[1]).await;
    let (before, cursor) = (epoch(&bob, &chat).await, ok!(bob, "sync")["cursor"].take());
    let mut phone = bob.device("phone").await;

    let failover = async {
        primary.stop(Shutdown::Immediate).await.unwrap();
        standby.promote().await.unwrap();
    };
    loses_nothing(&[alice.clone(), via(&nodes[1], &alice)], &bob, &chat, failover).await;

    assert_eq!(closes(&mut phone).await, OUT_OF_TOUCH);
    let after = epoch(&bob, &chat).await;
    assert!(after != before && after == epoch(&alice, &chat).await);
    assert_eq!(ok!(bob, "sync", {"cursor": cursor})["reset"], true);
}

#[tokio::test]
async fn no_ack_leaves_before_the_standby_has_the_message() {
    let mut primary = Postgres::start().await.unwrap();
    let mut standby = primary.synchronous_standby().await.unwrap();
    // An operator's default that would otherwise break the first promise.
    primary.sql(DB, "ALTER ROLE postgres SET synchronous_commit = local").await.unwrap();
    let node = node(&primary.url(DB)).await;
    let (alice, bob, chat) = pair(&node, &node).await;
    let mut phone = alice.device("phone").await;

    standby.stop(Shutdown::Fast).await.unwrap();
    let send = phone.start("messages.send", json!({"to": "bob", "text": "second"})).await;
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    eventually("the commit waits", async || primary.sql(DB, waiting).await.unwrap() != "0").await;
    assert_eq!(bob.texts(&chat).await, json!(["first"]));
    assert!(phone.drain().iter().all(|frame| frame["id"] != send));

    standby.start_again().await.unwrap();
    assert_eq!(phone.answer(send).await.unwrap()["seq"], 2);
}

/// A backup was taken at seq 100, and Bob's phone has synced to 120.
struct Ahead {
    alice: Api,
    bob: Api,
    chat: Value,
    epoch: Value,
    replica: Replica,
    phone: Device,
    backup: NamedTempFile,
}

impl Ahead {
    async fn of_a_backup(postgres: &Postgres, node: &Node) -> Self {
        let (alice, bob, chat) = pair(node, node).await;
        let backup = NamedTempFile::new().unwrap();
        while alice.say(&chat, "kept").await < 100 {}
        postgres.tool("pg_dump", &["--format=custom", "--file", backup.path().to_str().unwrap(), DB]).await.unwrap();
        while alice.say(&chat, "lost").await < 120 {}
        let (epoch, replica, phone) = (epoch(&bob, &chat).await, Replica::fresh(&bob).await, bob.device("phone").await);
        Self { alice, bob, chat, epoch, replica, phone, backup }
    }

    async fn restore_into(&self, postgres: &Postgres) {
        let file = self.backup.path().to_str().unwrap();
        let args = ["--clean", "--if-exists", "--single-transaction", "--dbname", DB, file];
        postgres.tool("pg_restore", &args).await.unwrap();
    }

    async fn resets_and_converges(self, node: &Node) {
        let Self { alice, bob, chat, epoch, mut replica, mut phone, .. } = self;
        for seq in 101..=130 {
            assert_eq!(send_until_acked(&alice, &format!("new {seq}")).await, seq);
        }
        assert_eq!(closes(&mut phone).await, OUT_OF_TOUCH);
        ready(node).await;
        assert_eq!(ok!(bob, "events.list", {"conversation": chat, "after": 120, "epoch": epoch})["reset"], true);
        replica.catch_up(&bob).await;
        replica.assert_equals(&Replica::fresh(&bob).await);

        // Restored rows must count as old and new ones as new, though transaction ids may have started again.
        let cursor = ok!(bob, "sync")["cursor"].take();
        assert_has!(ok!(bob, "sync", {"cursor": cursor}), {"conversations": [], "users": [], "reset": false});
        alice.say(&chat, "one more").await;
        assert_eq!(each(&ok!(bob, "sync", {"cursor": cursor})["conversations"], "head"), json!([131]));
    }
}

#[tokio::test]
async fn a_dump_restored_into_another_server_resets_devices() {
    let (old, new) = tokio::try_join!(Postgres::start(), Postgres::start()).unwrap();
    let proxy = Proxy::start(old.address()).await.unwrap();
    let node = node(&Postgres::url_at(proxy.address(), DB)).await;
    let ahead = Ahead::of_a_backup(&old, &node).await;
    ahead.restore_into(&new).await;
    proxy.retarget(new.address());
    proxy.cut();
    ahead.resets_and_converges(&node).await;
}

#[tokio::test]
async fn a_dump_restored_under_open_connections_resets_devices() {
    let postgres = Postgres::start().await.unwrap();
    let mut node = node(&postgres.url(DB)).await;
    let ahead = Ahead::of_a_backup(&postgres, &node).await;
    // A node that ran meanwhile could deadlock with the restore, and make it fail.
    node.signal(Signal::STOP).unwrap();
    ahead.restore_into(&postgres).await;
    node.signal(Signal::CONT).unwrap();
    ahead.resets_and_converges(&node).await;
}

#[tokio::test]
async fn a_copy_of_the_database_and_a_cleared_lineage_each_start_an_epoch() {
    let postgres = Postgres::start().await.unwrap();
    let mut original = node(&postgres.create_database("original").await.unwrap()).await;
    let (_, bob, chat) = pair(&original, &original).await;
    let first = epoch(&bob, &chat).await;
    original.kill().await.unwrap();

    postgres.sql(DB, "CREATE DATABASE copy TEMPLATE original").await.unwrap();
    let copy = node(&postgres.url("copy")).await;
    let bob = via(&copy, &bob);
    let second = epoch(&bob, &chat).await;
    assert_ne!(second, first);

    postgres.sql("copy", "UPDATE store_state SET lineage = ''").await.unwrap();
    assert_ne!(epoch(&bob, &chat).await, second);
}
