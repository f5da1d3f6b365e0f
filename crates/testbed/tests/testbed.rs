use std::{net::SocketAddr, path::Path, process::Command, time::Duration};

use anyhow::Result;
use hongyan_testbed::{Process, Proxy, Signal};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};

/// A server that answers every byte with `answer`.
async fn answering(answer: u8) -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            tokio::spawn(
                async move { while stream.read_u8().await.is_ok() && stream.write_u8(answer).await.is_ok() {} },
            );
        }
    });
    Ok(address)
}

async fn ask(stream: &mut TcpStream) -> Result<u8> {
    stream.write_u8(0).await?;
    Ok(stream.read_u8().await?)
}

#[tokio::test]
async fn a_proxy_holds_up_retargets_and_cuts() -> Result<()> {
    let proxy = Proxy::start(answering(1).await?).await?;
    let mut old = TcpStream::connect(proxy.address()).await?;
    assert_eq!(ask(&mut old).await?, 1);

    proxy.black_hole();
    assert!(timeout(Duration::from_millis(100), ask(&mut old)).await.is_err());
    proxy.restore();
    assert_eq!(old.read_u8().await?, 1);

    proxy.retarget(answering(2).await?);
    assert_eq!(ask(&mut old).await?, 1);
    proxy.cut();
    assert!(ask(&mut old).await.is_err());
    assert_eq!(ask(&mut TcpStream::connect(proxy.address()).await?).await?, 2);
    Ok(())
}

#[tokio::test]
async fn a_dropped_process_ends_even_if_frozen() -> Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", "echo trouble >&2; echo port 7; exec sleep 60"]);
    let mut process = Process::spawn(command)?;
    assert_eq!(process.line_after("port ").await?, "7");
    assert_eq!(process.stderr(), "trouble\n");
    process.signal(Signal::STOP)?;
    let entry = format!("/proc/{}", process.pid());
    drop(process);
    assert!(!Path::new(&entry).exists());
    Ok(())
}

#[cfg(feature = "cluster")]
mod cluster {
    use hongyan_testbed::{Nats, Postgres, Shutdown};

    use super::*;

    #[tokio::test]
    async fn postgres_keeps_its_rows_through_restarts_and_a_failover() -> Result<()> {
        let builder = Postgres::builder().setting("work_mem", "7MB").hba("host all outsider 127.0.0.1/32 reject");
        let mut primary = builder.start().await?;
        primary.create_database("app").await?;
        assert_eq!(primary.sql("app", "show work_mem").await?, "7MB");
        let refusal = primary.tool("psql", &["--username", "outsider"]).await.unwrap_err();
        assert!(refusal.to_string().contains("pg_hba.conf rejects"), "{refusal}");

        primary.sql("app", "create table t as select 1 as n").await?;
        for how in [Shutdown::Fast, Shutdown::Immediate] {
            primary.stop(how).await?;
            assert!(primary.sql("app", "select 1").await.is_err());
            primary.start_again().await?;
        }

        let standby = primary.synchronous_standby().await?;
        primary.sql("app", "insert into t values (2)").await?;
        let folder = primary.path().to_owned();
        drop(primary);
        assert!(!folder.exists());
        standby.promote().await?;
        assert_eq!(standby.sql("app", "insert into t values (4); select sum(n) from t").await?, "7");
        Ok(())
    }

    #[tokio::test]
    async fn nats_comes_back_on_its_port() -> Result<()> {
        let mut nats = Nats::start().await?;
        nats.kill().await?;
        assert!(TcpStream::connect(nats.address()).await.is_err());
        nats.restart().await?;
        assert_eq!(TcpStream::connect(nats.address()).await?.read_u8().await?, b'I');
        Ok(())
    }
}
