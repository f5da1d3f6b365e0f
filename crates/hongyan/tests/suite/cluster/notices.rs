//! The `notices` table does not grow.

use std::time::Duration;

use hongyan_testbed::Postgres;

use super::rig::*;
use crate::harness::*;

#[tokio::test]
async fn old_notices_go_even_beside_an_open_transaction() {
    let postgres = Postgres::start().await.unwrap();
    let node = node(&postgres.url(DB)).await;
    let count = async |sql: &str| postgres.sql(DB, &format!("SELECT count(*) FROM {sql}")).await.unwrap();
    let forgotten = postgres.sql(DB, "SELECT pg_current_xact_id(), pg_sleep(100)");
    let watch = async {
        eventually("it is open", async || count("pg_stat_activity WHERE wait_event = 'PgSleep'").await == "1").await;
        backend_of(&node).enrol("alice").await.tell("alice", "marker").await;
        tokio::time::sleep(Duration::from_secs(20)).await;
        assert_eq!(count("notices WHERE batch LIKE '%marker%'").await, "1", "a slow node may still need it");
        eventually("it is gone", async || count("notices WHERE batch LIKE '%marker%'").await == "0").await;
    };
    tokio::select! {
        ended = forgotten => panic!("the transaction ended: {ended:?}"),
        () = watch => {}
    }
}
